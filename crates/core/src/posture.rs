//! Settings for a signer with limited movement: which hands are read, and where they rest.
//!
//! The constants were chosen on simulated signing with a tremor, as in `tests/limited_movement.rs`.

use alloc::vec::Vec;

use crate::body::{IGNORED_BELOW, Shoulders, median_over};
use crate::landmarks::{Frame, HAND_POINTS, Hand, KNUCKLE, MISSING, Point, Side};
use crate::stillness::Clock;
use crate::{Take, Unusable};

/// A hand is at rest when its points are, on average, at least this near to the taught rest. A larger
/// tolerance absorbs more drift, but hides small signs.
const MIN_TOLERANCE: f32 = 0.07;
/// The tolerance grows to this many times the distance that the hand usually strayed while its rest was
/// taught.
const TREMOR_ALLOWANCE: f32 = 2.5;
/// A hand that would need a larger tolerance than this was not resting.
const MAX_TOLERANCE: f32 = 0.3;
/// A hand that rests below this line is read as if it rested on it, so that small signs near a
/// lap count as raised.
const LOWEST_REST: f32 = 0.75;
/// A hand was waved if it strayed this far from its usual place for a quarter of the time, and [`WAVE_LEAD`] times as
/// far as the other hand, which may tremble.
const MIN_WAVE: f32 = 0.06;
const WAVE_LEAD: f32 = 2.0;

/// Where a hand lies when it is not signing, in the signer's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rest {
    /// The hand's points at rest.
    pub hand: Hand,
    /// How far the points may be from there on average, in shoulder widths.
    pub tolerance: f32,
}

impl Rest {
    /// Learns a rest from frames of a resting signer. Returns `None` if the hand is mostly out of view, or
    /// moves about.
    pub fn of(frames: &[Frame], side: Side) -> Option<Self> {
        let seen = |frame: &Frame| Shoulders::of_frame(frame)?.hand(frame, side);
        if frames.iter().filter_map(seen).count() * 2 <= frames.len() {
            return None;
        }
        let mut hand = [MISSING; HAND_POINTS];
        for (joint, point) in hand.iter_mut().enumerate() {
            *point = median_over(frames, |frame| Some(seen(frame)?[joint]))?;
        }
        let strayed = median_over(frames, |frame| Some(Point::repeat(distance(&hand, &seen(frame)?))))?.x;
        let tolerance = (strayed * TREMOR_ALLOWANCE).max(MIN_TOLERANCE);
        (tolerance <= MAX_TOLERANCE).then_some(Self { hand, tolerance })
    }

    fn lift(&self) -> f32 {
        (self.hand[KNUCKLE].y - LOWEST_REST).max(0.0)
    }
}

/// Finds the one hand that the signer waves. The side is the camera's, so it is the right one to read even if the camera
/// mirrors its picture.
pub fn waved_hand(frames: &[Frame]) -> Option<Side> {
    let strayed = Side::BOTH.map(|side| {
        let seen = |frame: &Frame| Some(Shoulders::of_frame(frame)?.hand(frame, side)?[KNUCKLE]);
        let usual = median_over(frames, seen);
        let strayed = |frame| seen(frame).zip(usual).map_or(0.0, |(place, usual)| (place - usual).norm());
        let mut distances: Vec<f32> = frames.iter().map(strayed).collect();
        distances.sort_by(f32::total_cmp);
        distances.get(distances.len() * 3 / 4).copied().unwrap_or(0.0)
    });
    Side::BOTH
        .into_iter()
        .find(|&side| strayed[side as usize] > MIN_WAVE.max(WAVE_LEAD * strayed[side.other() as usize]))
}

fn distance(a: &Hand, b: &Hand) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).norm()).sum::<f32>() / HAND_POINTS as f32
}

/// How a signer's hands are read. The default reads both hands, and expects them to rest below the waist.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Posture {
    /// The only hand that is read, or `None` for both.
    pub only: Option<Side>,
    /// The left and the right hand's taught rest.
    pub rests: [Option<Rest>; 2],
}

impl Posture {
    /// The depth below the shoulders, in shoulder widths, past which no hand is part of a sign.
    pub fn reach(&self) -> f32 {
        IGNORED_BELOW + self.rests.iter().flatten().map(Rest::lift).fold(0.0, f32::max)
    }

    /// Takes out of a frame each hand that is not read or is at rest, with its wrist.
    pub(crate) fn apply(&self, frame: &mut Frame) {
        let Some(shoulders) = Shoulders::of_frame(frame) else { return };
        for side in Side::BOTH {
            let seen = self.rests[side as usize].zip(shoulders.hand(frame, side));
            if self.only == Some(side.other())
                || seen.is_some_and(|(rest, hand)| distance(&rest.hand, &hand) < rest.tolerance)
            {
                frame.points[side.hand()].fill(MISSING);
                frame.points[side.wrist()] = shoulders.to_image(Point::new(0.0, 2.0), frame.aspect);
            } else if let Some((rest, hand)) = seen {
                let lifted =
                    hand.map(|point| shoulders.to_image(point - Point::y() * rest.lift(), frame.aspect));
                frame.points[side.hand()].copy_from_slice(&lifted);
            }
        }
    }

    /// Calls `work` with the sign in a clip, read in this posture.
    pub fn with_take<T>(&self, frames: &[Frame], work: impl FnOnce(&Take) -> T) -> Result<T, Unusable> {
        Ok(work(&Take::new(&self.read(frames).collect::<Vec<_>>())?))
    }

    /// A clip's frames as the spotter would keep them: read in this posture, with long pauses cut
    /// short. A [`crate::Take`] is made of these.
    pub fn read(&self, frames: &[Frame]) -> impl Iterator<Item = Frame> {
        let mut clock = Clock::default();
        frames.iter().cloned().filter_map(move |mut frame| {
            self.apply(&mut frame);
            let tick = clock.push(&mut frame);
            (!tick.is_skipped()).then_some(Frame { at: tick.at, ..frame })
        })
    }
}
