//! Cuts a stream of frames into signs, where the hands go up and where they come down.

use core::time::Duration;

use heapless::Vec;

use crate::body::{RAISED_ABOVE, Shoulders};
use crate::landmarks::{Frame, Point, Side};
use crate::limits::MAX_SIGN_LENGTH;

/// A hand that is up for less than this made no sign.
pub const MIN_SIGN_LENGTH: Duration = Duration::from_millis(250);
/// A sign is over once the hands have been down for this long.
pub const WAIT_WHEN_LOWERED: Duration = Duration::from_millis(160);
/// A hand that vanished high up is probably blurred or hidden, and gets this long to return.
pub const WAIT_WHEN_LOST: Duration = Duration::from_millis(450);

/// A hand or wrist above this line is not on its way down.
const HIGH_ABOVE: f32 = 0.6;
/// Frames are kept no closer together than this, which bounds their number at any frame rate.
const CLOSEST_FRAMES: Duration = Duration::from_millis(25);
const CAPACITY: usize = (MAX_SIGN_LENGTH.as_millis() / CLOSEST_FRAMES.as_millis()) as usize + 1;

/// A stretch of time with a hand up.
#[derive(Debug)]
pub struct Spotted<'a> {
    /// The first frame with a raised hand.
    pub start: Duration,
    /// The last frame with a raised hand.
    pub end: Duration,
    /// The newest frame that the decision used.
    pub decided: Duration,
    /// Its frames, or `None` if it was too long to be a sign.
    pub frames: Option<&'a [Frame]>,
}

/// ```text
///             a hand is raised
///  Resting ─────────────────────► Signing ──┐ a hand is raised,
///     ▲                            │  ▲     │ or was a moment ago
///     └────────────────────────────┘  └─────┘
///      no raised hand for the wait, or the end of input:
///      reported, unless shorter than MIN_SIGN_LENGTH
/// ```
#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Resting,
    Signing {
        start: Duration,
        end: Duration,
        last_depth: f32,
    },
}

/// Finds signs in frames that come in order of time. It takes 250 kB.
#[derive(Default)]
pub struct Spotter {
    state: State,
    frames: Vec<Frame, CAPACITY>,
    /// Stand in when a frame has hands but no shoulders.
    last_shoulders: Option<[Point; 2]>,
    newest: Duration,
}

impl Spotter {
    /// Takes the next frame, and returns the sign that it closes.
    pub fn push(&mut self, frame: &Frame) -> Option<Spotted<'_>> {
        if frame.at < self.newest {
            return None;
        }
        self.newest = frame.at;
        let frame = self.with_shoulders(frame);
        let shoulders = Shoulders::of_frame(&frame);
        let depth = shoulders.and_then(|shoulders| shoulders.top_hand(&frame));
        match (self.state, depth) {
            (State::Resting, Some(depth)) if depth < RAISED_ABOVE => {
                self.frames.clear();
                self.state = State::Signing { start: frame.at, end: frame.at, last_depth: depth };
            }
            (State::Resting, _) => return None,
            (State::Signing { start, .. }, Some(depth)) if depth < RAISED_ABOVE => {
                self.state = State::Signing { start, end: frame.at, last_depth: depth };
            }
            (State::Signing { end, last_depth, .. }, _) => {
                let lost = last_depth < HIGH_ABOVE && shoulders.is_none_or(|s| wrist_high(&s, &frame));
                if frame.at - end >= if lost { WAIT_WHEN_LOST } else { WAIT_WHEN_LOWERED } {
                    return self.finish();
                }
            }
        }
        if !self.frames.is_full() && self.frames.last().is_none_or(|f| frame.at - f.at >= CLOSEST_FRAMES) {
            self.frames.extend([frame]);
        }
        None
    }

    /// Closes the open sign, as at the end of input.
    pub fn finish(&mut self) -> Option<Spotted<'_>> {
        let State::Signing { start, end, .. } = core::mem::take(&mut self.state) else { return None };
        let frames = (end - start <= MAX_SIGN_LENGTH).then_some(self.frames.as_slice());
        (end - start >= MIN_SIGN_LENGTH).then_some(Spotted { start, end, decided: self.newest, frames })
    }

    /// Drops the open sign, when frames have gone missing and only part of it was seen.
    pub fn abandon(&mut self) {
        self.state = State::Resting;
    }

    fn with_shoulders(&mut self, frame: &Frame) -> Frame {
        let mut frame = frame.clone();
        let [left, right] = Side::BOTH.map(Side::shoulder);
        if Shoulders::of_frame(&frame).is_some() {
            self.last_shoulders = Some([frame.points[left], frame.points[right]]);
        } else if let Some(last) = self.last_shoulders {
            [frame.points[left], frame.points[right]] = last;
        }
        frame
    }
}

/// Whether the body shows a wrist high up, or cannot tell.
fn wrist_high(shoulders: &Shoulders, frame: &Frame) -> bool {
    let depths = Side::BOTH.into_iter().filter_map(|side| frame.square(side.wrist()));
    depths.map(|wrist| shoulders.locate(wrist).y).reduce(f32::min).is_none_or(|y| y < RAISED_ABOVE)
}
