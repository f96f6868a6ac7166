//! Fingerspelling: reads a whole word against a list.
//!
//! A single letter is often misread, so no letter is decided alone. While the hand is up, each step is scored
//! against every taught letter, and `lexicon.rs` aligns every word of the list to those scores. The word is
//! decided when the hand goes down.

mod letters;
mod lexicon;

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use crate::body::{LastShoulders, Shoulders};
use crate::buffer::FrameBuffer;
use crate::reader::Finding;
use crate::spotter::{Detection, MIN_SIGN_LENGTH, Scorer};
use crate::stillness::Clock;
use crate::{Frame, Posture, Take, UnknownReason};
pub use letters::Letter;
use letters::{Observation, WINDOW};
pub use lexicon::{Lexicon, Word};

/// A word is over once no hand has been raised for this long. It outlasts a hand that is lost between letters.
const WAIT_WHEN_LOWERED: Duration = Duration::from_millis(700);
/// A word is also over once the hand has been still for this long. A learner may hold a letter for seconds.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// After such a pause, a shorter movement than this is only the hand going down.
const LONGEST_FALL: Duration = Duration::from_secs(1);
/// The usual time between two steps. Frames may come a little early.
const STEP: Duration = Duration::from_millis(66);
const SHORTEST_STEP: Duration = Duration::from_millis(55);
/// A hand is holding one letter while it stays this similar to how the hold began.
const SAME_HOLD: f32 = 0.95;
/// A step that comes this far into a hold brings half as much evidence, and later ones less still. So a slow
/// word and a fast one score nearly alike.
const HALF_EVIDENCE: Duration = Duration::from_millis(100);
/// A word is reported if it is at least this likely to be right.
const MIN_CONFIDENCE: f32 = 0.6;
/// An unknown word was between two of the list if the second is at least this likely.
const RIVAL_CONFIDENCE: f32 = 0.2;
/// A movement that takes over this many times as long as a sign is not that sign.
const LONGEST_STRETCH: u32 = 2;

/// A time in the source, and on the clock that skips long pauses.
#[derive(Clone, Copy)]
struct Moment {
    real: Duration,
    at: Duration,
}

/// The word in progress.
struct Open {
    start: Moment,
    /// The last frame with a raised hand.
    end: Moment,
    /// It is nothing at all unless it lasts this long.
    shortest: Duration,
    last_step: Duration,
    /// How the current hold began, and when.
    hold: Option<(Observation, Duration)>,
}

/// Finds words in frames that come in order of time.
pub(crate) struct Speller {
    pub lexicon: Lexicon,
    frames: FrameBuffer,
    clock: Clock,
    shoulders: LastShoulders,
    open: Option<Open>,
    newest: Duration,
    /// Whether the last frame was part of a long pause.
    is_paused: bool,
}

impl Speller {
    pub fn new(lexicon: Lexicon) -> Self {
        let (frames, clock, shoulders, open, newest) = Default::default();
        Self { lexicon, frames, clock, shoulders, open, newest, is_paused: false }
    }

    /// Whether a word is in progress.
    pub fn is_busy(&self) -> bool {
        self.open.is_some()
    }

    /// Forgets the word in progress and every time that it has seen.
    pub fn restart(&mut self) {
        (self.clock, self.shoulders, self.open, self.newest) = Default::default();
    }

    /// Takes the next frame.
    pub fn push<J: Scorer + ?Sized>(
        &mut self,
        frame: &Frame,
        posture: &Posture,
        scorer: &mut J,
    ) -> Result<Option<Finding>, J::Error> {
        if frame.at < self.newest {
            return Ok(None);
        }
        self.newest = frame.at;
        let mut frame = self.shoulders.fill_in(frame);
        posture.apply(&mut frame);
        let tick = self.clock.push(&mut frame);
        let now = Moment { real: frame.at, at: tick.at };
        let was_paused =
            core::mem::replace(&mut self.is_paused, tick.still_for >= LONGEST_PAUSE && !tick.resting);
        if self.is_paused {
            return self.finish(false, scorer);
        }
        if tick.resting || !Shoulders::of_frame(&frame).is_some_and(|shoulders| shoulders.hand_raised(&frame))
        {
            let is_over =
                self.open.as_ref().is_some_and(|open| now.real >= open.end.real + WAIT_WHEN_LOWERED);
            return if is_over { self.finish(false, scorer) } else { Ok(None) };
        }
        let open = self.open.get_or_insert_with(|| {
            self.frames.clear();
            self.lexicon.restart();
            let shortest = if was_paused { LONGEST_FALL } else { MIN_SIGN_LENGTH };
            Open { start: now, end: now, shortest, last_step: now.real, hold: None }
        });
        open.end = now;
        // Frames keep their own times, because a finger that moves is not enough to restart the clock.
        self.frames.push(frame);
        let elapsed = now.real - open.last_step;
        if elapsed < SHORTEST_STEP {
            return Ok(None);
        }
        open.last_step = now.real;
        let window = Take::new(self.frames.span(now.real.saturating_sub(WINDOW), now.real));
        let observed =
            window.ok().map(|take| Observation::new(&take.motion(), |motion| scorer.embed(motion)));
        let Some(observed) = observed.transpose()?.flatten() else { return Ok(None) };
        open.hold.take_if(|(first, _)| first.similarity(&observed) < SAME_HOLD);
        let (_, since) = open.hold.get_or_insert_with(|| (observed.clone(), now.real));
        let age = (now.real - *since).div_duration_f32(HALF_EVIDENCE);
        self.lexicon.step(&observed, elapsed.min(STEP * 2).div_duration_f32(STEP) / (1.0 + age));
        Ok(None)
    }

    /// Decides the word in progress. If it was `cut_off`, part of it may look like another, so it is unknown.
    pub fn finish<J: Scorer + ?Sized>(
        &mut self,
        cut_off: bool,
        scorer: &mut J,
    ) -> Result<Option<Finding>, J::Error> {
        let Some(open) = self.open.take() else { return Ok(None) };
        let (start, end, length) = (open.start.real, open.end.real, open.end.at - open.start.at);
        if length < open.shortest {
            return Ok(None);
        }
        if let Some(take) = self.frames.take(start, end).filter(|_| !cut_off)
            && let Some(matched) = scorer.best_match(&take)?
            && (matched.passes() && scorer.is_listed(matched.sign))
            && length <= matched.length * LONGEST_STRETCH
        {
            let n_best = scorer.n_best(&take)?;
            return Ok(Some(Finding::Sign(Detection { matched: Ok(matched), n_best, start, end })));
        }
        let mut others: Vec<(String, f32)> =
            self.lexicon.n_best().map(|(word, chance)| (self.lexicon.text(word).into(), chance)).collect();
        let matched = match others[..] {
            _ if cut_off => Err(UnknownReason::HandsLost),
            [(_, first), ..] if first >= MIN_CONFIDENCE => Ok(others.remove(0)),
            [_, (_, second), ..] if second >= RIVAL_CONFIDENCE => Err(UnknownReason::BetweenSigns),
            [] => Err(UnknownReason::TooShort),
            _ => Err(UnknownReason::UnlikeAnything),
        };
        Ok(Some(Finding::Word { matched, others, start, end }))
    }
}
