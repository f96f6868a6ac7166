//! Sign spotting: finds the signs in a stream of frames, in fixed memory.
//!
//! This module does the endpointing, by following the hands up and down. While they are up, `phrase.rs`
//! scores a few sliding windows at every hop, so the cost of a frame does not grow with how long they have
//! been up.
//!
//! Each wait trades delay against splitting a sign in two. They were chosen on signs held out of training.

mod detection;
mod lattice;
mod neighbours;
mod phrase;

use core::time::Duration;

use crate::body::{LastShoulders, RAISED_ABOVE, Shoulders};
use crate::landmarks::{Frame, Side};
use crate::motion::Motion;
use crate::stillness::{Clock, Tick};
use crate::vocabulary::{Match, NBest};
use crate::{Embedding, Posture, Take};
pub use detection::Detection;
use phrase::{Endpoint, Phrase};

/// A hand that is up for less than this made no sign.
pub const MIN_SIGN_LENGTH: Duration = Duration::from_millis(250);
/// Signing is over once the hands have been down for this long.
pub const WAIT_WHEN_LOWERED: Duration = Duration::from_millis(160);
/// Hands that vanish high up are probably blurred or hidden, so they are given this long to come back.
pub const WAIT_WHEN_LOST: Duration = Duration::from_millis(450);
/// Signing is also over once the hands have been still for this long.
pub const LONGEST_PAUSE: Duration = Duration::from_millis(2500);

/// Still hands may have finished after this long, or a third of the usual sign if that is longer.
const SHORTEST_PAUSE: Duration = Duration::from_millis(430);
/// A hand or wrist above this line is not on its way down, nor lying on a desk.
const HIGH_ABOVE: f32 = 0.6;
/// An arm that has been that high is still up while its wrist is above this line, which is lower by the length of a palm.
const STILL_UP_ABOVE: f32 = 0.85;

/// Matches movements against the taught signs.
pub trait Scorer {
    /// Why a movement could not be scored.
    type Error;

    /// Finds the nearest sign to a movement. Returns `None` if no sign is taught.
    fn best_match(&mut self, take: &Take) -> Result<Option<Match>, Self::Error>;

    /// How long a sign usually takes.
    fn usual_length(&self) -> Duration;

    /// Lists the likeliest signs on the menu.
    fn n_best(&mut self, _take: &Take) -> Result<NBest, Self::Error> {
        Ok(NBest::new())
    }

    /// Whether a sign is on the menu.
    fn is_listed(&self, _sign: usize) -> bool {
        true
    }

    /// Embeds a moment of fingerspelling. Returns `None` if there is no encoder that can.
    fn embed(&mut self, _motion: &Motion) -> Result<Option<Embedding>, Self::Error> {
        Ok(None)
    }
}

/// Where the hands are.
///
/// ```text
///          a hand is raised            the hands stop
///  Down ──────────────────► Moving ◄──────────────────► Still
///    ▲                       │  ▲      they move again    │
///    │       no raised hand  ▼  │ one is raised again     │ no raised hand
///    └───────────────────── Lowering ◄────────────────────┘
///       after the wait, or at the end of input
/// ```
///
/// In every state but `Down`, a sign is reported as soon as its score is high enough for how likely
/// the signer is to have finished.
#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Down,
    Moving,
    Still(Endpoint),
    /// Whether a boundary has been set where the hands were last up.
    Lowering {
        has_boundary: bool,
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
    /// Since when an arm has been up with no raised hand to be seen.
    unseen_since: Option<Duration>,
    /// Whether that has lasted for [`WAIT_WHEN_LOST`], and has been reported.
    has_missed_a_sign: bool,
    /// Whether the hands lie low and still.
    resting: bool,
    clock: Clock,
    phrase: Phrase,
    shoulders: LastShoulders,
    newest: Duration,
}

impl Spotter {
    /// Takes the next frame, and reports what it decides.
    pub fn push<J: Scorer + ?Sized>(
        &mut self,
        frame: &Frame,
        scorer: &mut J,
        mut report: impl FnMut(Detection),
    ) -> Result<(), J::Error> {
        if frame.at < self.newest {
            return Ok(());
        }
        self.newest = frame.at;
        let mut frame = self.shoulders.fill_in(frame);
        self.posture.apply(&mut frame);
        let (real, tick, shoulders) = (frame.at, self.clock.push(&mut frame), Shoulders::of_frame(&frame));
        let depth = shoulders.and_then(|shoulders| shoulders.top_hand(&frame)).filter(|&y| y < RAISED_ABOVE);
        let wrist = shoulders.and_then(|shoulders| top_wrist(&shoulders, &frame));
        self.lost =
            depth.is_none() && self.raised.depth < HIGH_ABOVE && wrist.is_none_or(|y| y < RAISED_ABOVE);
        self.resting = tick.resting;
        if let Some(since) = self.follow_unseen_arm(wrist.filter(|_| depth.is_none())) {
            return self.report_unseen(since, scorer, report);
        }
        match (self.state, depth) {
            (State::Down, None) => return Ok(()),
            (State::Down, Some(_)) => self.phrase.start(tick.at, real),
            (State::Lowering { has_boundary: true }, Some(_))
                if tick.still_for < SHORTEST_PAUSE && !tick.resting =>
            {
                self.phrase.resume()
            }
            _ => {}
        }
        if !tick.is_skipped() {
            self.phrase.frames.push(Frame { at: tick.at, ..frame });
        }
        let Some(depth) = depth else { return self.lower(scorer, &mut report) };
        self.raised = Raised { at: tick.at, real, depth };
        self.follow(&tick, scorer, &mut report)
    }

    /// Handles a frame in which a hand is raised.
    fn follow<J: Scorer + ?Sized>(
        &mut self,
        tick: &Tick,
        scorer: &mut J,
        report: &mut impl FnMut(Detection),
    ) -> Result<(), J::Error> {
        let (Raised { at, real, .. }, pause) = (self.raised, SHORTEST_PAUSE.max(scorer.usual_length() / 3));
        let endpoint = match tick.still_for {
            time if time >= LONGEST_PAUSE.max(pause * 3) => Endpoint::Certain,
            time if time >= pause * 2 => Endpoint::Likely,
            time if time >= pause || tick.resting => Endpoint::Possible,
            _ => Endpoint::None,
        };
        let state = if endpoint == Endpoint::None { State::Moving } else { State::Still(endpoint) };
        match (core::mem::replace(&mut self.state, state), state) {
            (_, State::Moving) if !self.phrase.is_due(at, scorer) => return Ok(()),
            (State::Still(_) | State::Lowering { has_boundary: true }, State::Still(_)) => {
                self.phrase.extend_rest(at, real)
            }
            _ => self.phrase.add_boundary(at, real, state != State::Moving, scorer)?,
        }
        self.phrase.decide(endpoint, scorer, report)
    }

    /// Handles a frame in which no hand is raised.
    fn lower<J: Scorer + ?Sized>(
        &mut self,
        scorer: &mut J,
        report: &mut impl FnMut(Detection),
    ) -> Result<(), J::Error> {
        let down_for = self.newest - self.raised.real;
        if down_for >= if self.lost { WAIT_WHEN_LOST } else { WAIT_WHEN_LOWERED } {
            return self.finish(scorer, report);
        }
        if self.lost {
            self.state = State::Lowering { has_boundary: self.has_boundary() };
            return Ok(());
        }
        self.add_last_boundary(scorer)?;
        self.phrase.decide(Endpoint::Possible, scorer, report)
    }

    /// Takes the depth of the higher wrist, if no raised hand is seen. Once an arm has been up like that for long enough to
    /// make a sign, returns when that began. It does so once, until the arm comes down or a hand is found.
    fn follow_unseen_arm(&mut self, wrist: Option<f32>) -> Option<Duration> {
        let is_open = self.state != State::Down;
        let is_up = wrist.is_some_and(|depth| match self.unseen_since.is_some() || (is_open && self.lost) {
            true => depth < STILL_UP_ABOVE,
            // A taught rest may be high, and the tracker may lose a hand that lies there.
            false => depth < HIGH_ABOVE && self.posture.rests == [None; 2],
        });
        let last_seen = if is_open { self.raised.real } else { self.newest };
        self.unseen_since = is_up.then(|| self.unseen_since.unwrap_or(last_seen));
        let missed = self.unseen_since.filter(|&since| self.newest - since >= WAIT_WHEN_LOST);
        let was_reported = core::mem::replace(&mut self.has_missed_a_sign, missed.is_some());
        missed.filter(|_| !was_reported)
    }

    /// Ends the phrase with an unknown sign, because an arm may be signing while its hand cannot be seen.
    fn report_unseen<J: Scorer + ?Sized>(
        &mut self,
        since: Duration,
        scorer: &mut J,
        mut report: impl FnMut(Detection),
    ) -> Result<(), J::Error> {
        let mut ends_unknown = false;
        self.lost = true;
        self.finish(scorer, |found| {
            ends_unknown = found.matched.is_err();
            report(found);
        })?;
        if !ends_unknown {
            report(Detection::unknown(None, true, [since, self.newest], scorer)?);
        }
        Ok(())
    }

    fn has_boundary(&self) -> bool {
        matches!(self.state, State::Still(_) | State::Lowering { has_boundary: true })
    }

    fn add_last_boundary<J: Scorer + ?Sized>(&mut self, scorer: &mut J) -> Result<(), J::Error> {
        if !self.has_boundary() {
            self.phrase.add_boundary(self.raised.at, self.raised.real, true, scorer)?;
        }
        self.state = State::Lowering { has_boundary: true };
        Ok(())
    }

    /// Decides what is still open, as at the end of input.
    pub fn finish<J: Scorer + ?Sized>(
        &mut self,
        scorer: &mut J,
        mut report: impl FnMut(Detection),
    ) -> Result<(), J::Error> {
        if self.state == State::Down {
            return Ok(());
        }
        self.add_last_boundary(scorer)?;
        self.state = State::Down;
        self.phrase.cut_off = self.lost;
        self.phrase.decide(Endpoint::Certain, scorer, &mut report)
    }

    /// Reports what is still open as unknown. Only part of it was seen, and that part may look like another sign.
    pub fn interrupt<J: Scorer + ?Sized>(
        &mut self,
        scorer: &mut J,
        mut report: impl FnMut(Detection),
    ) -> Result<(), J::Error> {
        if self.state == State::Down {
            return Ok(());
        }
        self.add_last_boundary(scorer)?;
        self.state = State::Down;
        self.phrase.cut_off = true;
        self.phrase.give_up(0, scorer, &mut report)
    }

    /// Drops what is still open, when the taught signs have changed.
    pub fn abandon(&mut self) {
        self.state = State::Down;
    }

    /// Whether the last movement ended with a hand vanishing high up.
    pub fn lost_a_hand(&self) -> bool {
        self.lost
    }

    /// Whether everything is decided, and the hands are down or lie still on a desk.
    pub fn is_at_rest(&self) -> bool {
        self.state == State::Down || (self.resting && !self.is_busy())
    }

    /// Whether the signer is in the middle of something.
    pub fn is_busy(&self) -> bool {
        match self.state {
            State::Down => false,
            State::Still(_) => self.phrase.is_open(),
            State::Moving | State::Lowering { .. } => true,
        }
    }
}

/// How far below the shoulders the body's higher wrist is.
fn top_wrist(shoulders: &Shoulders, frame: &Frame) -> Option<f32> {
    let depths = Side::BOTH.into_iter().filter_map(|side| frame.square(side.wrist()));
    depths.map(|wrist| shoulders.locate(wrist).y).reduce(f32::min)
}
