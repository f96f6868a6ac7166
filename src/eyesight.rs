//! Watches a live camera's pictures for what no driver reports: their real rate, their light, a
//! covered lens and a frozen sensor.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::capture::Picture;
use crate::capture::image::Image;
use crate::tracker::Thumbnail;

/// Rates are measured over this long.
const PERIOD: Duration = Duration::from_secs(1);
/// A picture that stays blank or the same for this long is a fault.
const TROUBLE_AFTER: Duration = Duration::from_secs(4);
/// A picture is blank if its brightness varies less than this, ...
const FLAT: f32 = 0.01;
/// ... or less than this while it is this dark, when a camera's gain brings up its noise.
const DARK: [f32; 2] = [0.04, 0.22];

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Vitals {
    /// Pictures a second from the camera.
    pub fps: f32,
    /// Those of them that were tracked.
    pub tracked_fps: f32,
    /// The mean brightness, from 0 to 1.
    pub light: f32,
    /// MJPEG frames that could not be decoded, since the start.
    pub damaged_frames: u64,
    covered: bool,
    frozen: bool,
}

impl Vitals {
    /// The name of each fault that it can show, whether it does, and the message.
    pub fn faults(&self) -> [(&'static str, bool, &'static str); 3] {
        [
            (
                "camera",
                self.tracked_fps == 0.0,
                "the camera's pictures are all damaged: try a shorter cable or another port",
            ),
            ("covered", self.covered, "the camera is covered, or it is dark: clear the lens, or add light"),
            ("frozen", self.frozen, "the camera's picture is frozen: unplug the camera and plug it in again"),
        ]
    }
}

#[derive(Default)]
pub struct Eyesight {
    /// When this period began, and the pictures that have arrived and been tracked since.
    period: Option<(Duration, u32, u32)>,
    last: Option<Thumbnail>,
    light: f32,
    blank_since: Option<Duration>,
    same_since: Option<Duration>,
}

impl Eyesight {
    /// Takes each picture that is tracked.
    pub fn look(&mut self, image: &Image, at: Duration) {
        let thumbnail = Thumbnail::of(image);
        let [light, spread] = thumbnail.light();
        let blank = spread < FLAT || (spread < DARK[0] && light < DARK[1]);
        // A real sensor's noise makes every picture differ.
        let same = self.last.as_ref() == Some(&thumbnail);
        self.blank_since = blank.then(|| self.blank_since.unwrap_or(at));
        self.same_since = (same && !blank).then(|| self.same_since.unwrap_or(at));
        (self.last, self.light) = (Some(thumbnail), light);
        self.period.iter_mut().for_each(|period| period.2 += 1);
    }

    /// For how long the picture has not changed, if the last was the same as the one before.
    pub fn same_for(&self, at: Duration) -> Option<Duration> {
        self.same_since.map(|since| at.saturating_sub(since))
    }

    /// Takes every picture, and reports at the end of each period.
    pub fn count(&mut self, picture: &Picture, damaged_frames: u64) -> Option<Vitals> {
        let Some((start, arrived, tracked)) = &mut self.period else {
            self.period = Some((picture.at, 0, 0));
            return None;
        };
        *arrived = arrived.saturating_add(picture.arrivals);
        let length = picture.at.checked_sub(*start).filter(|&length| length >= PERIOD)?;
        let [fps, tracked_fps] = [*arrived, *tracked].map(|count| count as f32 / length.as_secs_f32());
        let [covered, frozen] = [self.blank_since, self.same_since]
            .map(|since| since.is_some_and(|since| picture.at >= since + TROUBLE_AFTER));
        self.period = Some((picture.at, 0, 0));
        Some(Vitals { fps, tracked_fps, light: self.light, damaged_frames, covered, frozen })
    }
}
