//! The part of a clip that holds its sign, readable at any moment.

use core::time::Duration;

use crate::body::{IGNORED_BELOW, Shoulders, median_over};
use crate::landmarks::{Frame, HAND_POINTS, Hand, MISSING, MOUTH, Point, Side};
use crate::limits::MAX_SIGN_LENGTH;
use crate::motion::{Motion, STEPS};
use crate::skeleton::Skeleton;
use crate::stillness;

/// Where the mouth is on an average signer.
pub(crate) const USUAL_MOUTH: Point = Point::new(0.0, -0.45);
/// A hand that vanishes for no longer than this is interpolated. A longer bridge survives more blur, but
/// invents more of the movement.
const LONGEST_BRIDGE: Duration = Duration::from_millis(500);
/// A hand is taken to be there for this long before it is first seen, and after it is last seen.
const LONGEST_HOLD: Duration = Duration::from_millis(70);
/// A take whose hands are out of view for longer than this lacks part of its sign.
const LONGEST_DROPOUT: Duration = Duration::from_millis(400);

/// Why a clip holds no sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    /// No frame has both shoulders.
    #[error("nobody is in it: record it again with the signer's head and both shoulders in view")]
    NoSigner,
    /// No frame has a hand above [`IGNORED_BELOW`].
    #[error("no raised hand is in it: record it again with the hands in view, above the waist")]
    NoHands,
    /// The hands are up for longer than any sign that the spotter can report.
    #[error("it lasts over {} seconds, which is too long for a sign: cut it to one sign", MAX_SIGN_LENGTH.as_secs())]
    TooLong,
    /// The hands rest in the middle, where the spotter would end the sign.
    #[error(
        "it holds more than one movement: cut it to one sign, or take each from it with `enroll GLOSS --input`"
    )]
    SeveralMovements,
}

/// The part of a clip that holds its sign.
#[derive(Clone)]
pub struct Take<'a> {
    frames: &'a [Frame],
    shoulders: Shoulders,
    mouth: Point,
    resting: bool,
}

impl<'a> Take<'a> {
    /// Trims `frames`, which are in order of time, to those from the first raised hand to the last,
    /// less any rest on a desk or in a lap at either end.
    pub fn new(frames: &'a [Frame]) -> Result<Self, Unusable> {
        let whole = Shoulders::of_clip(frames).ok_or(Unusable::NoSigner)?;
        let span = |wanted: &dyn Fn(&Frame) -> bool| {
            Some(&frames[frames.iter().position(wanted)?..=frames.iter().rposition(wanted)?])
        };
        let frames = span(&|frame| whole.hand_raised(frame))
            .or_else(|| span(&|frame| whole.top_hand(frame).is_some_and(|y| y < IGNORED_BELOW)))
            .ok_or(Unusable::NoHands)?;
        let shoulders = Shoulders::of_clip(frames).unwrap_or(whole);
        let [lead, tail] =
            [rest_frames(frames.iter(), &shoulders), rest_frames(frames.iter().rev(), &shoulders)];
        let resting = lead + tail + 2 >= frames.len() && lead + tail > 0;
        let frames = if resting { frames } else { &frames[lead..frames.len() - tail] };
        let mouth = median_over(frames, |f| Some((f.square(MOUTH[0])? + f.square(MOUTH[1])?) / 2.0));
        let mouth = mouth.map_or(USUAL_MOUTH, |mouth| shoulders.locate(mouth));
        Ok(Self { frames, shoulders, mouth, resting })
    }

    /// Whether the hands do nothing but lie low and still.
    pub fn is_resting(&self) -> bool {
        self.resting
    }

    /// The first half of the take.
    pub fn opening(&self) -> Self {
        Self {
            frames: &self.frames[..self.frames.partition_point(|frame| frame.at <= self.time_at(0.5))],
            ..*self
        }
    }

    /// Whether the hands are out of view for so long that part of the sign is missing.
    pub fn has_dropout(&self) -> bool {
        self.longest_without(|frame| self.shoulders.top_hand(frame).is_some()) > LONGEST_DROPOUT
    }

    /// The longest time for which no hand is raised.
    pub fn longest_rest(&self) -> Duration {
        self.longest_without(|frame| self.shoulders.hand_raised(frame))
    }

    fn longest_without(&self, wanted: impl Fn(&&Frame) -> bool + Copy) -> Duration {
        let seen = || self.frames.iter().filter(wanted);
        seen().zip(seen().skip(1)).map(|(before, after)| after.at - before.at).max().unwrap_or_default()
    }

    /// The sign at evenly spaced moments.
    pub fn motion(&self) -> Motion {
        self.motion_at(core::array::from_fn(|step| (step as f32 + 0.5) / STEPS as f32))
    }

    /// The sign at the given shares of its length, each from 0 to 1.
    pub fn motion_at(&self, shares: [f32; STEPS]) -> Motion {
        let steps = shares.map(|share| Side::BOTH.map(|side| self.hand_at(side, self.time_at(share))));
        Motion { steps, mouth: self.mouth }
    }

    /// When the sign starts.
    pub fn start(&self) -> Duration {
        self.frames[0].at
    }

    /// How long the sign lasts.
    pub fn length(&self) -> Duration {
        self.frames[self.frames.len() - 1].at - self.start()
    }

    /// All 75 points at a share of the sign's length.
    pub(crate) fn skeleton_at(&self, share: f32) -> Skeleton {
        let at = self.time_at(share);
        let next = self.frames.partition_point(|frame| frame.at <= at);
        let before = &self.frames[next - 1];
        let frame = self.frames.get(next).map_or(before.clone(), |next| before.towards(next, at));
        let mut points =
            core::array::from_fn(|i| frame.square(i).map_or(MISSING, |p| self.shoulders.locate(p)));
        for side in Side::BOTH {
            points[side.hand()].copy_from_slice(&self.hand_at(side, at).unwrap_or([MISSING; HAND_POINTS]));
        }
        points
    }

    fn time_at(&self, share: f32) -> Duration {
        self.start() + self.length().mul_f32(share.clamp(0.0, 1.0))
    }

    fn hand_at(&self, side: Side, at: Duration) -> Option<Hand> {
        let (earlier, later) = self.frames.split_at(self.frames.partition_point(|f| f.at <= at));
        let sighting = |frame: &Frame| Some((frame.at.abs_diff(at), self.shoulders.hand(frame, side)?));
        let near = |frame: &&Frame| frame.at.abs_diff(at) <= LONGEST_BRIDGE;
        let before = earlier.iter().rev().take_while(near).find_map(sighting);
        let after = later.iter().take_while(near).find_map(sighting);
        match (before, after) {
            (Some((since, from)), Some((until, to))) if since + until <= LONGEST_BRIDGE => {
                let share = since.div_duration_f32(since + until);
                Some(core::array::from_fn(|joint| from[joint].lerp(&to[joint], share)))
            }
            _ => [before, after].into_iter().flatten().find(|s| s.0 <= LONGEST_HOLD).map(|s| s.1),
        }
    }
}

/// How many of the first frames only show hands at rest. The last such frame is kept.
fn rest_frames<'a>(mut frames: impl Iterator<Item = &'a Frame>, shoulders: &Shoulders) -> usize {
    let Some(first) = frames.next() else { return 0 };
    let anchor = stillness::hands(shoulders, first);
    let rests = |frame: &&Frame| {
        let hands = stillness::hands(shoulders, frame);
        hands.iter().flatten().all(stillness::is_low) && stillness::are_still(&anchor, &hands)
    };
    let last = (1..).zip(frames.take_while(rests)).last();
    last.filter(|(_, frame)| frame.at.abs_diff(first.at) >= stillness::SHORTEST_REST).map_or(0, |last| last.0)
}
