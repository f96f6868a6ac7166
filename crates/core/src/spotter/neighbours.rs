//! Decides whether the movement beside a reported sign is more of that sign, or another sign.
//!
//! The constants were chosen on signs held out of training and on simulated ones, alone and in phrases.

use core::time::Duration;

use super::Scorer;
use super::lattice::margin_as_one_sign;
use crate::buffer::FrameBuffer;
use crate::vocabulary::Match;

/// A movement belongs to the sign beside it if the two together score within this much of the sign alone. A
/// larger value gives fewer needless `unknown`s, and lets more short signs vanish without one.
pub const BELONGS_WITHIN: f32 = 0.1;
/// A leftover movement is forgiven more if it takes under this many seconds, and less if it takes longer.
const SHORT_LEFTOVER: f32 = 0.6;
/// A sign that is made twice takes over this many times its taught length. It is under 2, because the hands rise and
/// fall only once.
pub const REPEAT_LENGTH: f32 = 1.7;
/// There is a break between two matches of a sign if a window across their join scores this much less than both.
const BREAK_DEPTH: f32 = 0.05;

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
    /// Whether another window's best match is this sign too, with a margin of at least `least`.
    fn matches(&self, found: Option<Match>, least: f32) -> bool {
        found.is_some_and(|found| found.sign == self.matched.sign && margin_as_one_sign(&found) >= least)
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
        if !same {
            let both = best_match([self.start, next.end], frames, scorer)?;
            let is_one_sign = self.matches(both, own.max(following) - BELONGS_WITHIN);
            return Ok(if is_one_sign { Sequel::Unclear } else { Sequel::NewSign });
        }
        let middles = [self, next].map(|one| (one.start + one.end) / 2);
        let has_break = !self.matches(best_match(middles, frames, scorer)?, own.min(following) - BREAK_DEPTH);
        let is_long = next.end - self.start >= self.matched.length.mul_f32(REPEAT_LENGTH);
        Ok(match (has_break, is_long) {
            (true, true) => Sequel::NewSign,
            (false, false) => Sequel::Continuation,
            _ => Sequel::Unclear,
        })
    }
}

/// Whether the movement that is left over beside some signs is a sign of its own. It must be long enough for one, unless the
/// encoder finds several signs in it and a neighbour together. It is no sign if a neighbour matches nearly as well with it, as
/// a sign does with its own rise, fall or hold.
pub fn is_separate_sign<J: Scorer + ?Sized>(
    [start, end]: [Duration; 2],
    neighbours: [Option<Spotted>; 2],
    frames: &FrameBuffer,
    scorer: &mut J,
) -> Result<bool, J::Error> {
    let alone = best_match([start, end], frames, scorer)?;
    let mut is_sign = frames.take(start, end).is_some();
    for neighbour in neighbours.iter().flatten().filter(|_| start < end) {
        let both = best_match([neighbour.start.min(start), neighbour.end.max(end)], frames, scorer)?;
        let is_alike = alone.is_some_and(|alone| alone.sign == neighbour.matched.sign);
        let least = margin_as_one_sign(&neighbour.matched) - tolerance(end - start, is_alike);
        if both.is_some_and(|both| both.several_signs >= 0.5) {
            is_sign = true;
        } else if neighbour.matches(both, least) {
            return Ok(false);
        }
    }
    Ok(is_sign)
}

/// How much a leftover movement may spoil its neighbour's score, and still be part of it. A short one may spoil it more than
/// a long one, and so may one whose own best match is that neighbour.
fn tolerance(length: Duration, is_alike: bool) -> f32 {
    let shortness = (SHORT_LEFTOVER - length.as_secs_f32()).max(-SHORT_LEFTOVER / 2.0);
    BELONGS_WITHIN * (1.0 + 2.0 * shortness + f32::from(is_alike))
}

fn best_match<J: Scorer + ?Sized>(
    [start, end]: [Duration; 2],
    frames: &FrameBuffer,
    scorer: &mut J,
) -> Result<Option<Match>, J::Error> {
    frames.take(start, end).map_or(Ok(None), |take| scorer.best_match(&take))
}
