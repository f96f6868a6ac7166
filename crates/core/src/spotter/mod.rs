//! Finds the signs in a stream of frames: timestamps in, events out, in fixed memory.
//!
//! This module follows the hands up and down. While they are up, `phrase.rs` has a few windows
//! judged at every hop, so the cost of a frame does not grow with how long they have been up.

mod lattice;
mod phrase;

use core::time::Duration;

use crate::body::{RAISED_ABOVE, Shoulders};
use crate::landmarks::{Frame, Point, Side};
use crate::pause::{Clock, Tick};
use crate::vocabulary::Fit;
use crate::{Posture, Take};
use phrase::{Ending, Phrase};

/// A hand that is up for less than this made no sign.
pub const MIN_SIGN_LENGTH: Duration = Duration::from_millis(250);
/// Signing is over once the hands have been down for this long, ...
pub const WAIT_WHEN_LOWERED: Duration = Duration::from_millis(160);
/// ... or this long if they vanished high up, when they are probably blurred or hidden, ...
pub const WAIT_WHEN_LOST: Duration = Duration::from_millis(450);
/// ... or once they have been still for this long.
pub const LONGEST_PAUSE: Duration = Duration::from_millis(2500);

/// Still hands may have finished after this long, or a third of the usual sign if that is longer.
const SHORTEST_PAUSE: Duration = Duration::from_millis(430);
/// A hand or wrist above this line is not on its way down.
const HIGH_ABOVE: f32 = 0.6;

/// Knows the taught signs.
pub trait Judge {
    /// Why it could not judge.
    type Error;

    /// How well a movement fits the nearest sign. `None` if none is taught.
    fn fit(&mut self, take: &Take) -> Result<Option<Fit>, Self::Error>;

    /// How long a sign usually takes.
    fn usual_length(&self) -> Duration;
}

/// A sign, or a movement that is none of those taught.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spotted {
    /// The sign, if it is a taught one.
    pub fit: Option<Fit>,
    /// Its first frame.
    pub start: Duration,
    /// Its last frame.
    pub end: Duration,
}

/// ```text
///          a hand is raised            the hands stop
///  Down ──────────────────► Moving ◄──────────────────► Still
///    ▲                       │  ▲      they move again    │
///    │       no raised hand  ▼  │ one is raised again     │ no raised hand
///    └───────────────────── Sinking ◄─────────────────────┘
///       after the wait, or at the end of input
/// ```
///
/// In every state but `Down`, a sign is reported as soon as it is sure enough for how likely the
/// signer is to have finished.
#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Down,
    Moving,
    Still(Ending),
    /// Whether a mark has been set where the hands were last up.
    Sinking {
        marked: bool,
    },
}

/// The last frame with a raised hand.
#[derive(Clone, Copy, Default)]
struct Raised {
    at: Duration,
    real: Duration,
    depth: f32,
}

/// Finds signs in frames that come in order of time. It takes 400 kB.
#[derive(Default)]
pub struct Spotter {
    /// How the signer's hands are read.
    pub posture: Posture,
    state: State,
    raised: Raised,
    lost: bool,
    clock: Clock,
    phrase: Phrase,
    /// Stand in when a frame has hands but no shoulders.
    last_shoulders: Option<[Point; 2]>,
    newest: Duration,
}

impl Spotter {
    /// Takes the next frame, and reports what it decides.
    pub fn push<J: Judge>(
        &mut self,
        frame: &Frame,
        judge: &mut J,
        mut report: impl FnMut(Spotted),
    ) -> Result<(), J::Error> {
        if frame.at < self.newest {
            return Ok(());
        }
        self.newest = frame.at;
        let mut frame = self.with_shoulders(frame);
        self.posture.apply(&mut frame);
        let (real, tick, shoulders) = (frame.at, self.clock.push(&mut frame), Shoulders::of_frame(&frame));
        let depth = shoulders.and_then(|shoulders| shoulders.top_hand(&frame)).filter(|&y| y < RAISED_ABOVE);
        self.lost = depth.is_none()
            && self.raised.depth < HIGH_ABOVE
            && shoulders.is_none_or(|s| wrist_high(&s, &frame));
        match (self.state, depth) {
            (State::Down, None) => return Ok(()),
            (State::Down, Some(_)) => self.phrase.start(tick.at, real),
            (State::Sinking { marked: true }, Some(_))
                if tick.still_for < SHORTEST_PAUSE && !tick.resting =>
            {
                self.phrase.resume()
            }
            _ => {}
        }
        if !tick.is_skipped() {
            self.phrase.keep(Frame { at: tick.at, ..frame });
        }
        let Some(depth) = depth else { return self.sink(judge, &mut report) };
        self.raised = Raised { at: tick.at, real, depth };
        self.follow(&tick, judge, &mut report)
    }

    /// A hand is raised.
    fn follow<J: Judge>(
        &mut self,
        tick: &Tick,
        judge: &mut J,
        report: &mut impl FnMut(Spotted),
    ) -> Result<(), J::Error> {
        let (Raised { at, real, .. }, pause) = (self.raised, SHORTEST_PAUSE.max(judge.usual_length() / 3));
        let ending = match tick.still_for {
            time if time >= LONGEST_PAUSE.max(pause * 3) => Ending::Certain,
            time if time >= pause * 2 => Ending::Likely,
            time if time >= pause || tick.resting => Ending::Possible,
            _ => Ending::None,
        };
        let state = if ending == Ending::None { State::Moving } else { State::Still(ending) };
        match (core::mem::replace(&mut self.state, state), state) {
            (_, State::Moving) if !self.phrase.is_due(at, judge) => return Ok(()),
            (State::Still(_) | State::Sinking { marked: true }, State::Still(_)) => {
                self.phrase.linger(at, real)
            }
            _ => self.phrase.mark(at, real, state != State::Moving, judge)?,
        }
        self.phrase.decide(ending, judge, report)
    }

    /// No hand is raised.
    fn sink<J: Judge>(&mut self, judge: &mut J, report: &mut impl FnMut(Spotted)) -> Result<(), J::Error> {
        let down_for = self.newest - self.raised.real;
        if down_for >= if self.lost { WAIT_WHEN_LOST } else { WAIT_WHEN_LOWERED } {
            return self.finish(judge, report);
        }
        if self.lost {
            self.state = State::Sinking { marked: self.is_marked() };
            return Ok(());
        }
        self.mark_end(judge)?;
        self.phrase.decide(Ending::Possible, judge, report)
    }

    fn is_marked(&self) -> bool {
        matches!(self.state, State::Still(_) | State::Sinking { marked: true })
    }

    fn mark_end<J: Judge>(&mut self, judge: &mut J) -> Result<(), J::Error> {
        if !self.is_marked() {
            self.phrase.mark(self.raised.at, self.raised.real, true, judge)?;
        }
        self.state = State::Sinking { marked: true };
        Ok(())
    }

    /// Decides what is still open, as at the end of input.
    pub fn finish<J: Judge>(
        &mut self,
        judge: &mut J,
        mut report: impl FnMut(Spotted),
    ) -> Result<(), J::Error> {
        if self.state == State::Down {
            return Ok(());
        }
        self.mark_end(judge)?;
        self.state = State::Down;
        self.phrase.decide(Ending::Certain, judge, &mut report)
    }

    /// Drops what is still open, when only part of it was seen or the taught signs have changed.
    pub fn abandon(&mut self) {
        self.state = State::Down;
    }

    /// Whether the last movement ended with a hand vanishing high up.
    pub fn lost_a_hand(&self) -> bool {
        self.lost
    }

    /// Whether the signer is in the middle of something.
    pub fn is_busy(&self) -> bool {
        match self.state {
            State::Down => false,
            State::Still(_) => self.phrase.is_open(),
            State::Moving | State::Sinking { .. } => true,
        }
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
