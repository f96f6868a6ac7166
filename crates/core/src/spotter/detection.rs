//! What the spotter reports about one movement: the sign, or why it is none, and the other guesses.

use core::time::Duration;

use super::Scorer;
use crate::vocabulary::{Match, NBest};
use crate::{Take, UnknownReason};

/// A movement that takes less than this share of its nearest sign's time was probably cut short.
const SHORT_SHARE: f32 = 0.4;

/// A sign, or a movement that is none of those taught.
#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    /// The sign, or why the movement was not taken for one.
    pub matched: Result<Match, UnknownReason>,
    /// The signs that it is most like.
    pub n_best: NBest,
    /// The time of its first frame.
    pub start: Duration,
    /// The time of its last frame.
    pub end: Duration,
}

impl Detection {
    /// Describes a movement that was not taken for a sign. `take` is `None` if it is too long to be one,
    /// and `cut_off` says that the hands vanished before its end.
    pub(crate) fn unknown<J: Scorer + ?Sized>(
        take: Option<Take>,
        cut_off: bool,
        [start, end]: [Duration; 2],
        scorer: &mut J,
    ) -> Result<Self, J::Error> {
        let (nearest, n_best) = match &take {
            Some(take) => (scorer.best_match(take)?, scorer.n_best(take)?),
            None => Default::default(),
        };
        let reason = match take.zip(nearest) {
            _ if cut_off => UnknownReason::HandsLost,
            Some((take, _)) if take.has_dropout() => UnknownReason::HandsLost,
            Some((_, nearest)) if nearest.net_margin() >= 0.0 && nearest.has_rival => {
                UnknownReason::BetweenSigns
            }
            Some((take, nearest)) if take.length() < nearest.length.mul_f32(SHORT_SHARE) => {
                UnknownReason::TooShort
            }
            _ => UnknownReason::UnlikeAnything,
        };
        Ok(Self { matched: Err(reason), n_best, start, end })
    }
}
