//! A camera that is piped in as Y4M. Frames are stamped as they arrive, and the newest wins.

use std::io::Read;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::image::Geometry;
use super::{PATIENCE, Picture, Pixels, Source, y4m};
use crate::mailbox::Mailbox;

struct Arrival {
    at: Duration,
    /// Counted from 1.
    number: u32,
    geometry: Geometry,
    bytes: Vec<u8>,
}

pub struct Piped {
    arrivals: Arc<Mailbox<Result<Arrival>>>,
    /// Buffers on their way back to the reader.
    spares: Arc<Mailbox<Vec<u8>>>,
    current: Option<Arrival>,
    last_number: u32,
    /// Whether the pipe is open, but has given nothing for a while.
    stalled: bool,
}

impl Piped {
    pub fn new(stream: impl Read + Send + 'static) -> Self {
        let piped = Self {
            arrivals: Arc::new(Mailbox::new(1)),
            spares: Arc::new(Mailbox::new(2)),
            current: None,
            last_number: 0,
            stalled: false,
        };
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

fn pump(
    stream: impl Read + 'static,
    arrivals: &Mailbox<Result<Arrival>>,
    spares: &Mailbox<Vec<u8>>,
) -> Result<()> {
    let mut reader = y4m::Reader::new(y4m::Bytes::stream(stream))?;
    let (geometry, started, mut number) = (reader.geometry, Instant::now(), 0u32);
    while let Some(frame) = reader.frame()? {
        let mut bytes = spares.take(Duration::ZERO).unwrap_or_default();
        bytes.clear();
        number = number.wrapping_add(1);
        for plane in [frame.get_y_plane(), frame.get_u_plane(), frame.get_v_plane()] {
            bytes.extend_from_slice(plane);
        }
        if let Some(Ok(stale)) = arrivals.post(Ok(Arrival { at: started.elapsed(), number, geometry, bytes }))
        {
            spares.post(stale.bytes);
        }
    }
    Ok(())
}

impl Source for Piped {
    fn next(&mut self, _wanted_from: Duration) -> Result<Option<Picture<'_>>> {
        if let Some(done) = self.current.take() {
            self.spares.post(done.bytes);
        }
        let arrival = self.arrivals.take(PATIENCE);
        self.stalled = matches!(arrival, Err(RecvTimeoutError::Timeout));
        ensure!(!self.stalled, "the camera gives no pictures: check the program that pipes it in");
        self.current = arrival.ok().transpose()?;
        let Some(Arrival { at, number, geometry, bytes }) = &self.current else { return Ok(None) };
        Ok(Some(Picture {
            at: *at,
            arrivals: number.wrapping_sub(std::mem::replace(&mut self.last_number, *number)),
            pixels: Pixels::Yuv(geometry.view(bytes).context("a frame is too small")?),
        }))
    }

    fn is_live(&self) -> bool {
        true
    }

    fn recover(&mut self) -> Option<Result<()>> {
        self.stalled.then_some(Ok(()))
    }
}
