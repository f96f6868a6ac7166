//! A camera that is piped in as Y4M. Frames are stamped as they arrive, and the newest wins.

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::image::Geometry;
use super::{Picture, Pixels, Source, y4m};
use crate::mailbox::Mailbox;

struct Arrival {
    at: Duration,
    geometry: Geometry,
    bytes: Vec<u8>,
}

pub struct Piped {
    arrivals: Arc<Mailbox<Result<Arrival>>>,
    /// Buffers on their way back to the reader.
    spares: Arc<Mailbox<Vec<u8>>>,
    current: Option<Arrival>,
}

impl Piped {
    pub fn new(stream: impl Read + Send + 'static) -> Self {
        let piped =
            Self { arrivals: Arc::new(Mailbox::new(1)), spares: Arc::new(Mailbox::new(2)), current: None };
        let (arrivals, spares) = (piped.arrivals.clone(), piped.spares.clone());
        std::thread::spawn(move || {
            if let Err(error) = pump(stream, &arrivals, &spares) {
                arrivals.post(Err(error));
            }
            arrivals.close();
        });
        piped
    }
}

fn pump(stream: impl Read, arrivals: &Mailbox<Result<Arrival>>, spares: &Mailbox<Vec<u8>>) -> Result<()> {
    let mut reader = y4m::Reader::new(stream)?;
    let (geometry, started) = (reader.geometry, Instant::now());
    while let Some(frame) = reader.frame()? {
        let mut bytes = spares.try_take().unwrap_or_default();
        bytes.clear();
        for plane in [frame.get_y_plane(), frame.get_u_plane(), frame.get_v_plane()] {
            bytes.extend_from_slice(plane);
        }
        if let Some(Ok(stale)) = arrivals.post(Ok(Arrival { at: started.elapsed(), geometry, bytes })) {
            spares.post(stale.bytes);
        }
    }
    Ok(())
}

impl Source for Piped {
    fn next(&mut self) -> Result<Option<Picture<'_>>> {
        if let Some(done) = self.current.take() {
            self.spares.post(done.bytes);
        }
        self.current = self.arrivals.take().transpose()?;
        let Some(Arrival { at, geometry, bytes }) = &self.current else { return Ok(None) };
        Ok(Some(Picture {
            at: *at,
            pixels: Pixels::Yuv(geometry.view(bytes).context("a frame is too small")?),
        }))
    }
}
