//! Open-set rejection: tells a taught sign from one that is merely nearest, and estimates the confidence.
//!
//! The more signs and examples there are, the nearer an untaught sign comes to one of them by chance. So
//! the threshold depends on both. The trainer fits its weights for each matcher.

use crate::support::Nearest;

/// The default `slip`, which is the false acceptance rate for untaught signs.
pub const DEFAULT_SLIP: f32 = 0.04;
/// The range of `slip` that a user may ask for.
pub const SLIPS: core::ops::RangeInclusive<f32> = 0.001..=0.5;
/// A sign must lead the runner-up by this much to be reported. A larger lead turns more wrong glosses into
/// `unknown`, and more right ones too. It was chosen on signs held out of training.
pub const MIN_LEAD: f32 = 0.08;

/// The threshold stops rising past this many examples of a sign, which is as far as it is fitted.
const MAX_EXAMPLES: usize = 10;
/// The threshold stops falling below this many signs, which is as far as it is fitted.
const MIN_SIGNS: usize = 6;
/// The background moves a score by no more than this. Beyond it, as among the letters of an alphabet, the signs
/// share most of their parts, and their queries are hardly nearer to them than those of other signs are to theirs.
const MAX_BACKGROUND: f32 = 0.1;
/// A query that is this similar to an example always reaches the threshold. Without this rule, the
/// extrapolated threshold of a very large store would reject even a taught take.
const SAME_TAKE: f32 = 0.95;
/// Impostors raise the threshold by no more than this. Twins that score higher still cannot be told from the taught signs, so a
/// higher threshold would only reject both.
const MAX_RAISE: f32 = 0.1;
/// A lead over the runner-up that is larger than this adds no confidence.
const MAX_LEAD: f32 = 0.3;
/// However high a match scores, its log odds are at most this many times its lead, so a tie is never better than
/// even. It was chosen on signs held out of training.
const LEAD_SLOPE: f32 = 30.0;

/// A matcher's calibration.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rejection {
    /// The threshold is the sum of these times [`Rejection::threshold_terms`].
    pub threshold: [f32; 3],
    /// The log odds of being right are the sum of these times [`Rejection::confidence_terms`], as in Platt
    /// scaling.
    pub confidence: [f32; 5],
    /// The weight of [`Nearest::background`]. It is 1 for a matcher under which unrelated signs have a
    /// similarity of 0 on average, and otherwise 0.
    pub background: f32,
}

impl Rejection {
    /// To let `slip` of untaught signs past `signs` taught ones, each of those may let through
    /// about `slip / signs`. The square root of that share's logarithm is how far out it lies in a
    /// bell curve's tail.
    pub fn threshold_terms(signs: usize, examples: usize, slip: f32) -> [f32; 3] {
        let rarity = libm::logf(signs.max(MIN_SIGNS) as f32 / slip);
        [1.0, libm::sqrtf(rarity), libm::logf(examples.clamp(1, MAX_EXAMPLES) as f32)]
    }

    /// The score that is set against the threshold. Where the taught signs resemble each other, as one person's
    /// own gestures do, untaught ones resemble them too. So the score loses what the query has in common with
    /// the other signs, as in test normalisation.
    pub fn normalised(&self, found: &Nearest) -> f32 {
        found.score - self.background * found.background.clamp(-MAX_BACKGROUND, MAX_BACKGROUND)
    }

    /// The terms that the confidence depends on.
    pub fn confidence_terms(&self, found: &Nearest) -> [f32; 5] {
        let [one, signs, examples] =
            Self::threshold_terms(found.vocabulary_size, found.examples, DEFAULT_SLIP);
        let lead = found.runner_up.map_or(MAX_LEAD, |runner_up| (found.score - runner_up).min(MAX_LEAD));
        [one, signs, examples, self.normalised(found), lead]
    }

    /// How far a match is above the threshold that lets `slip` of untaught signs through.
    pub fn margin(&self, found: &Nearest, slip: f32) -> f32 {
        let threshold =
            sum(self.threshold, Self::threshold_terms(found.vocabulary_size, found.examples, slip));
        let margin = self.normalised(found) - threshold;
        if found.nearest >= SAME_TAKE { margin.max(0.0) } else { margin }
    }

    /// The margin that a match needs, if an impostor with a margin of `impostor` must not pass.
    pub fn needed_margin(found: &Nearest, impostor: f32) -> f32 {
        if found.nearest >= SAME_TAKE { 0.0 } else { impostor.clamp(0.0, MAX_RAISE) }
    }

    /// The probability that a match is right, if half of the signs that people make are taught ones.
    pub fn confidence(&self, found: &Nearest) -> f32 {
        let against_rival = found.runner_up.map(|runner_up| logistic(LEAD_SLOPE * (found.score - runner_up)));
        self.fitted_confidence(found).min(against_rival.unwrap_or(1.0))
    }

    /// The part of the confidence that the trainer fits.
    pub fn fitted_confidence(&self, found: &Nearest) -> f32 {
        logistic(sum(self.confidence, self.confidence_terms(found)))
    }

    /// Whether the sign is clearly ahead of every other sign, and of the idle movements.
    pub fn is_unambiguous(found: &Nearest) -> bool {
        !found.idle && !Self::has_rival(found)
    }

    /// Whether another sign is too near to tell the two apart.
    pub fn has_rival(found: &Nearest) -> bool {
        found.runner_up.is_some_and(|runner_up| (found.score - runner_up).abs() < MIN_LEAD)
    }
}

/// Turns log odds into a probability.
pub fn logistic(log_odds: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-log_odds))
}

fn sum<const N: usize>(weights: [f32; N], terms: [f32; N]) -> f32 {
    weights.iter().zip(terms).map(|(weight, term)| weight * term).sum()
}
