//! Splices single signs into phrases.

use std::ops::Range;
use std::time::Duration;

use fewsign_core::body::Shoulders;
use fewsign_core::landmarks::MISSING;
use fewsign_core::{Frame, Point};

use crate::dataset::Performance;

/// The number of signs in a phrase.
pub const LENGTH: usize = 3;
/// This share of a sign is its rise, and as much is its fall. They are cut off where it has a neighbour.
const EDGE: f32 = 0.15;
/// The hands move from one sign to the next in this many frames, of this length each.
const TRANSITION: (u32, Duration) = (4, Duration::from_millis(50));

/// How many times as fast as its recording a sign is made in a fast phrase. Signs in real phrases take about half
/// the time that they do alone, or less.
pub const FAST: Range<f32> = 1.3..2.3;

/// The clips as one person would sign them with the hands kept up, before one camera. `speed` says how many times as
/// fast as its recording each one is made.
pub fn splice(clips: &[&Performance], mut speed: impl FnMut() -> f32) -> Vec<Frame> {
    let mut phrase: Vec<Frame> = Vec::new();
    for (index, Performance { recording, take, .. }) in clips.iter().enumerate() {
        let frames: Vec<Frame> = recording.frames().collect();
        let Some(shoulders) = Shoulders::of_clip(&frames) else { continue };
        let edge = take.length().mul_f32(EDGE);
        let from = if index == 0 { Duration::ZERO } else { take.start() + edge };
        let to = if index + 1 == clips.len() { Duration::MAX } else { take.start() + take.length() - edge };
        let (steps, step) = TRANSITION;
        let (speed, mut offset) = (speed(), None);
        for frame in frames.iter().filter(|frame| (from..=to).contains(&frame.at)) {
            let place = |point: Point| shoulders.locate(point) * 0.25 + Point::repeat(0.5);
            let points = std::array::from_fn(|index| frame.square(index).map_or(MISSING, place));
            let last = phrase.last().filter(|_| offset.is_none()).cloned();
            let start = last.as_ref().map_or(Duration::ZERO, |last| last.at + step * steps);
            let (start, first) = *offset.get_or_insert((start, frame.at));
            let frame = Frame { at: start + (frame.at - first).div_f32(speed), aspect: 1.0, points };
            if let Some(last) = last {
                phrase.extend((1..steps).map(|count| last.towards(&frame, last.at + step * count)));
            }
            phrase.push(frame);
        }
    }
    phrase
}
