//! Decides whether the movement beside a reported sign is more of that sign, or another sign.
//!
//! The constants were chosen on signs held out of training and on simulated ones, alone and in phrases.

use core::time::Duration;

use super::Scorer;
use super::lattice::margin_as_one_sign;
use crate::buffer::FrameBuffer;
use crate::rejection::sum;
use crate::vocabulary::Match;

/// Two matches in a row may be one sign if the two together score within this much of the better one. A larger value
/// gives fewer needless `unknown`s, and lets more short signs vanish without one.
pub const BELONGS_WITHIN: f32 = 0.14;
/// A sign that is made twice takes over this many times its taught length. It is under 2, because the hands rise and
/// fall only once.
pub const REPEAT_LENGTH: f32 = 1.7;
/// There is a break between two matches of a sign if a window across their join scores this much less than both.
const BREAK_DEPTH: f32 = 0.05;
/// The log odds that leftover movement is a sign of its own are the sum of these times the terms in
/// [`Spotted::is_apart_from`], as logistic regression fitted them. The first is raised above its fitted value, because a
/// lost sign is worse than a needless `unknown`.
const LEFTOVER_WEIGHTS: [f32; 5] = [0.8, 2.4, 7.5, 2.8, -1.7];

/// A match, with its times. They skip pauses.
#[derive(Clone, Copy)]
pub struct Spotted {
    pub matched: Match,
    pub start: Duration,
    pub end: Duration,
}

/// What a match is to the sign before it.
#[derive(PartialEq, Eq)]
pub enum Sequel {
    /// It is more of that sign.
    Continuation,
    /// It may be more of that sign, or a sign of its own.
    Unclear,
    NewSign,
}

impl Spotted {
    /// Scores another window. Returns `None` if its best match is not this sign.
    fn rescored<J: Scorer + ?Sized>(
        &self,
        frames: &FrameBuffer,
        [start, end]: [Duration; 2],
        scorer: &mut J,
    ) -> Result<Option<Match>, J::Error> {
        let Some(take) = frames.take(start, end) else { return Ok(None) };
        Ok(scorer.best_match(&take)?.filter(|other| other.sign == self.matched.sign))
    }

    /// Judges the next match.
    pub fn sequel<J: Scorer + ?Sized>(
        &self,
        next: &Self,
        frames: &FrameBuffer,
        scorer: &mut J,
    ) -> Result<Sequel, J::Error> {
        let same = self.matched.sign == next.matched.sign;
        if same && frames.take(next.start, next.end).is_some_and(|take| take.motion().is_still()) {
            return Ok(Sequel::Continuation);
        }
        if next.start > self.end + self.matched.length {
            return Ok(Sequel::NewSign);
        }
        let [own, following] = [self, next].map(|one| margin_as_one_sign(&one.matched));
        let mut scores_above = |window, least: f32| {
            Ok(self.rescored(frames, window, scorer)?.is_some_and(|other| margin_as_one_sign(&other) > least))
        };
        if !same {
            let is_one_sign = scores_above([self.start, next.end], own.max(following) - BELONGS_WITHIN)?;
            return Ok(if is_one_sign { Sequel::Unclear } else { Sequel::NewSign });
        }
        let middles = [self, next].map(|one| (one.start + one.end) / 2);
        let has_break = !scores_above(middles, own.min(following) - BREAK_DEPTH)?;
        let is_long = next.end - self.start >= self.matched.length.mul_f32(REPEAT_LENGTH);
        Ok(match (has_break, is_long) {
            (true, true) => Sequel::NewSign,
            (false, false) => Sequel::Continuation,
            _ => Sequel::Unclear,
        })
    }

    /// Whether leftover movement beside this sign is likely to be a sign of its own, and not its rise, fall or hold.
    pub fn is_apart_from<J: Scorer + ?Sized>(
        &self,
        leftover @ [start, end]: [Duration; 2],
        frames: &FrameBuffer,
        scorer: &mut J,
    ) -> Result<bool, J::Error> {
        let Some(joined) = self.rescored(frames, [self.start.min(start), self.end.max(end)], scorer)? else {
            return Ok(true);
        };
        let terms = [
            1.0,
            libm::logf((end - start).as_secs_f32()),
            self.matched.margin - joined.margin,
            joined.several_signs - self.matched.several_signs,
            f32::from(self.rescored(frames, leftover, scorer)?.is_some()),
        ];
        Ok(sum(LEFTOVER_WEIGHTS, terms) > 0.0)
    }
}
