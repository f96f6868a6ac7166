//! YUV4MPEG2: raw frames behind a line of text.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use fewsign_corpus::Format;
use y4m::Colorspace;

use super::image::{Geometry, MAX_SIDE, Packing, check_size};
use super::{Picture, Pixels, Source};

const CONVERT: &str = "convert it with `ffmpeg -i VIDEO -pix_fmt yuv420p -f yuv4mpegpipe`";

pub enum Bytes {
    /// With its length. The pixels of a frame that nobody will look at are not read.
    File(BufReader<File>, u64),
    Stream(BufReader<Box<dyn Read>>),
}

impl Bytes {
    pub fn stream(stream: impl Read + 'static) -> Self {
        Self::Stream(BufReader::new(Box::new(stream)))
    }
}

/// What a [`Reader`] shares with the bytes that its decoder owns.
#[derive(Default)]
struct Shared {
    /// Whether something was read, which tells a stream that was cut short from one that ended.
    progressed: Cell<bool>,
    passing_over: Cell<bool>,
}

struct Watched(Bytes, Rc<Shared>);

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &mut self.0 {
            // The decoder reads a frame's header a byte at a time, and its pixels at once.
            Bytes::File(file, len) if self.1.passing_over.get() && buffer.len() > 1 => {
                let count = len.saturating_sub(file.stream_position()?).min(buffer.len() as u64);
                file.seek_relative(count as i64).map(|()| count as usize)
            }
            Bytes::File(file, _) => file.read(buffer),
            Bytes::Stream(stream) => stream.read(buffer),
        }?;
        self.1.progressed.update(|progressed| progressed || count > 0);
        Ok(count)
    }
}

pub struct Reader {
    decoder: y4m::Decoder<Watched>,
    shared: Rc<Shared>,
    pub geometry: Geometry,
    pub format: Format,
    frames: usize,
}

impl Reader {
    pub fn new(bytes: Bytes) -> Result<Self> {
        let shared = Rc::<Shared>::default();
        let watched = Watched(bytes, shared.clone());
        let limits = y4m::Limits { bytes: 3 * MAX_SIDE * MAX_SIDE };
        let decoder = y4m::Decoder::new_with_limits(watched, limits).map_err(|error| match error {
            y4m::Error::EOF if !shared.progressed.get() => {
                anyhow!("it is empty: check the program that makes it")
            }
            y4m::Error::OutOfMemory => anyhow!("its picture is over {MAX_SIDE} pixels on a side: scale it"),
            y4m::Error::IoError(error) => error.into(),
            _ => anyhow!("it is not Y4M video: {CONVERT}"),
        })?;
        let (width, height, rate) = (decoder.get_width(), decoder.get_height(), decoder.get_framerate());
        check_size(width, height)?;
        let packing = match decoder.get_colorspace() {
            Colorspace::Cmono => Packing::Grey,
            Colorspace::C420 | Colorspace::C420jpeg | Colorspace::C420paldv | Colorspace::C420mpeg2 => {
                Packing::Planar([1, 1])
            }
            Colorspace::C422 => Packing::Planar([1, 0]),
            Colorspace::C444 => Packing::Planar([0, 0]),
            _ => bail!("it has more than 8 bits a sample: {CONVERT}"),
        };
        let full_range =
            decoder.get_raw_params().split(|&byte| byte == b' ').any(|word| word == b"XCOLORRANGE=FULL");
        let geometry = Geometry { width, height, stride: width, packing, full_range };
        let format = Format::new(rate.num as f64 / rate.den as f64, width as u32, height as u32)?;
        Ok(Self { decoder, shared, geometry, format, frames: 0 })
    }

    /// The next frame, or `None` at the end.
    pub fn frame(&mut self) -> Result<Option<y4m::Frame<'_>>> {
        self.shared.progressed.set(false);
        let count = self.frames;
        self.frames += 1;
        match self.decoder.read_frame() {
            Ok(frame) => Ok(Some(frame)),
            Err(y4m::Error::EOF) if !self.shared.progressed.get() && count > 0 => Ok(None),
            Err(y4m::Error::IoError(error)) => Err(error.into()),
            Err(_) => bail!("it is cut short or damaged after {count} frames: record or copy it again"),
        }
    }
}

impl Source for Reader {
    fn next(&mut self, wanted_from: Duration) -> Result<Option<Picture<'_>>> {
        let (at, geometry) = (self.format.time_of(self.frames), self.geometry);
        self.shared.passing_over.set(at < wanted_from);
        let Some(frame) = self.frame()? else { return Ok(None) };
        if at < wanted_from {
            return Ok(Some(Picture { at, arrivals: 1, pixels: Pixels::Unread }));
        }
        let planes = [frame.get_y_plane(), frame.get_u_plane(), frame.get_v_plane()];
        // SAFETY: the planes lie in the decoder's buffer, which `self` stays borrowed for. The
        // crate's getters only tie them to `frame` by mistake.
        let planes = planes.map(|plane| unsafe { &*std::ptr::from_ref(plane) });
        Ok(Some(Picture {
            at,
            arrivals: 1,
            pixels: Pixels::Yuv(geometry.view_planes(planes).context("a frame is too small")?),
        }))
    }
}
