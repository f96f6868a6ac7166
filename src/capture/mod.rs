//! Where pictures come from: a V4L2 camera, Y4M, or any other video through ffmpeg.

pub mod camera;
mod ffmpeg;
pub mod image;
pub mod jpeg;
mod piped;
mod v4l2;
pub mod y4m;

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fewsign_corpus::Format;

use image::Image;
pub use piped::Piped;

/// A camera that gives no good picture for this long has failed.
const PATIENCE: Duration = Duration::from_secs(5);

/// A picture as it arrived. One that the tracker does not want is never decoded.
pub enum Pixels<'a> {
    Yuv(Image<'a>),
    Jpeg(&'a [u8]),
    Unread,
}

pub struct Picture<'a> {
    /// Since the start of the source.
    pub at: Duration,
    /// How many pictures have arrived since the last one that was read, this one included.
    pub arrivals: u32,
    pub pixels: Pixels<'a>,
}

pub trait Source {
    /// Waits for the next picture. A live source skips to the newest. `None` at the end.
    /// The pixels of a picture from before `wanted_from` may be left unread.
    fn next(&mut self, wanted_from: Duration) -> Result<Option<Picture<'_>>>;

    /// Whether it is a camera, whose pictures do not wait.
    fn is_live(&self) -> bool {
        false
    }

    /// Tries to get over a failure. `None` if it never will.
    fn recover(&mut self) -> Option<Result<()>> {
        None
    }
}

/// A source with a steady rate, which drops nothing.
pub struct Video {
    pub format: Format,
    /// How many pictures have been read.
    pub frames: usize,
    source: Box<dyn Source>,
}

impl Video {
    /// Opens a file, a named pipe of Y4M, or `-` for Y4M on stdin.
    pub fn open(path: &Path) -> Result<Self> {
        match (is_y4m(path)?, path.metadata()) {
            (true, Ok(file)) if file.is_file() && !is_stdin(path) => {
                Self::of(y4m::Bytes::File(BufReader::new(open(path)?), file.len()))
            }
            (true, _) => Self::of_y4m(stream(path)?),
            (false, _) => Self::of_y4m(ffmpeg::decode(path)?),
        }
    }

    pub fn of_y4m(stream: impl std::io::Read + 'static) -> Result<Self> {
        Self::of(y4m::Bytes::stream(stream))
    }

    fn of(bytes: y4m::Bytes) -> Result<Self> {
        let reader = y4m::Reader::new(bytes)?;
        Ok(Self { format: reader.format, frames: 0, source: Box::new(reader) })
    }

    /// How much of it has been read.
    pub fn length(&self) -> Duration {
        self.format.time_of(self.frames)
    }
}

impl Source for Video {
    fn next(&mut self, wanted_from: Duration) -> Result<Option<Picture<'_>>> {
        Ok(self.source.next(wanted_from)?.inspect(|_| self.frames += 1))
    }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn is_y4m(path: &Path) -> Result<bool> {
    if is_stdin(path) {
        return Ok(true);
    }
    ensure!(path.exists(), "it does not exist: check the path");
    ensure!(!path.is_dir(), "it is a folder: name a video file");
    ensure!(!path.is_file() || path.metadata()?.len() > 0, "it is empty: record or copy it again");
    Ok(!path.is_file() || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("y4m")))
}

/// The bytes of a file, or of stdin for `-`.
pub fn stream(path: &Path) -> Result<Box<dyn std::io::Read + Send>> {
    if is_stdin(path) {
        return Ok(Box::new(std::io::stdin()));
    }
    Ok(Box::new(open(path)?))
}

fn open(path: &Path) -> Result<File> {
    File::open(path).context("it cannot be opened, so check its path and permissions")
}
