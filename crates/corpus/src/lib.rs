//! Reads and writes corpus folders and `.pose` files. `docs/formats.md` describes both.

#![forbid(unsafe_code)]

mod folder;
mod points;
pub mod pose;
mod table;
mod writer;

use std::time::Duration;

use anyhow::{Result, ensure};
use fewsign_core::landmarks::POINTS;
use fewsign_core::limits::{MAX_CLIP_LENGTH, MAX_FPS, MIN_FPS};
use fewsign_core::{Frame, Point};

pub use folder::{Content, Corpus, Entry};
pub use writer::Writer;

const TABLE_FILE: &str = "clips.csv";
const POINTS_FILE: &str = "points.npz";

/// What a corpus says about a clip. The gloss and the signer may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// The clip's name.
    pub clip: String,
    /// The sign in it.
    pub gloss: String,
    /// Who signs.
    pub signer: String,
}

/// The frame rate and the picture size of a recording.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    fps: f64,
    width: u32,
    height: u32,
}

impl Format {
    /// Checks that the rate and the size are possible.
    pub fn new(fps: f64, width: u32, height: u32) -> Result<Self> {
        ensure!(
            (MIN_FPS..=MAX_FPS).contains(&fps),
            "its frame rate is {fps}: it must be from {MIN_FPS} to {MAX_FPS} frames a second"
        );
        ensure!(width > 0 && height > 0, "its picture is {width}x{height}: give the real size in pixels");
        Ok(Self { fps, width, height })
    }

    /// The time of a frame, counted from 0.
    pub fn time_of(&self, frame: usize) -> Duration {
        Duration::from_secs_f64(frame as f64 / self.fps)
    }

    /// The picture's width over its height.
    pub fn aspect(&self) -> f32 {
        self.width as f32 / self.height as f32
    }
}

/// Refuses a clip that is too long.
pub fn check_length(length: Duration, longest: Duration) -> Result<()> {
    ensure!(length <= longest, "it is longer than {} seconds: cut it into shorter clips", longest.as_secs());
    Ok(())
}

/// Landmarks at a steady frame rate.
#[derive(Clone, Debug)]
pub struct Recording {
    /// Its rate and size.
    pub format: Format,
    /// The points of each frame.
    pub rows: Vec<[Point; POINTS]>,
}

impl Recording {
    /// How long it plays.
    pub fn length(&self) -> Duration {
        self.format.time_of(self.rows.len())
    }

    /// Its frames, from time 0.
    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        let (format, aspect) = (self.format, self.format.aspect());
        self.rows.iter().enumerate().map(move |(i, &points)| Frame { at: format.time_of(i), aspect, points })
    }

    /// Its frames, if it is short enough to be one sign.
    pub fn clip(&self) -> Result<Vec<Frame>> {
        check_length(self.length(), MAX_CLIP_LENGTH)?;
        Ok(self.frames().collect())
    }
}
