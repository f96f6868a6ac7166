//! Tells a taught sign from one that is merely nearest, and says how likely it is to be right.
//!
//! The more signs and examples there are, the nearer an untaught sign comes to one of them by
//! chance. So the threshold depends on both. The trainer fits it for each matcher.

use crate::support::Match;

/// The share of untaught signs that is let through by default.
pub const DEFAULT_SLIP: f32 = 0.04;
/// The least and the most that a user may ask for.
pub const SLIPS: core::ops::RangeInclusive<f32> = 0.001..=0.5;
/// Two signs whose scores are closer than this fit about equally, so neither is reported.
pub const LEAST_MARGIN: f32 = 0.03;

/// The threshold is level past this many examples of a sign, ...
const MOST_EXAMPLES: usize = 10;
/// ... and below this many signs.
const FEWEST_SIGNS: usize = 3;
/// However much is taught, a query that is this like an example clears the threshold.
const REPEAT: f32 = 0.95;
/// A wider margin than this makes a match no likelier.
const WIDEST_MARGIN: f32 = 0.3;

/// A matcher's calibration.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rejection {
    /// The threshold is the sum of these times [`Rejection::threshold_terms`].
    pub threshold: [f32; 3],
    /// The log odds of being right are the sum of these times [`Rejection::chance_terms`].
    pub chance: [f32; 5],
}

impl Rejection {
    /// To let `slip` of untaught signs past `signs` taught ones, each of those may let through
    /// about `slip / signs`. The square root of that share's logarithm is how far out it lies in a
    /// bell curve's tail.
    pub fn threshold_terms(signs: usize, examples: usize, slip: f32) -> [f32; 3] {
        let rarity = libm::logf(signs.max(FEWEST_SIGNS) as f32 / slip);
        [1.0, libm::sqrtf(rarity), libm::logf(examples.clamp(1, MOST_EXAMPLES) as f32)]
    }

    /// What the chance depends on.
    pub fn chance_terms(found: &Match) -> [f32; 5] {
        let [one, signs, examples] = Self::threshold_terms(found.among, found.examples, DEFAULT_SLIP);
        let margin = found.rival.map_or(WIDEST_MARGIN, |rival| (found.score - rival).min(WIDEST_MARGIN));
        [one, signs, examples, found.score, margin]
    }

    /// How far a match is above the threshold that lets `slip` of untaught signs through.
    pub fn excess(&self, found: &Match, slip: f32) -> f32 {
        let threshold = sum(self.threshold, Self::threshold_terms(found.among, found.examples, slip));
        let excess = found.score - threshold;
        if found.nearest >= REPEAT { excess.max(0.0) } else { excess }
    }

    /// The chance that a match is right, where half of the signs that are shown are taught.
    pub fn chance(&self, found: &Match) -> f32 {
        1.0 / (1.0 + libm::expf(-sum(self.chance, Self::chance_terms(found))))
    }

    /// Whether neither another sign nor an idle movement fits about as well.
    pub fn is_clear(found: &Match) -> bool {
        !found.idle && found.rival.is_none_or(|rival| (found.score - rival).abs() >= LEAST_MARGIN)
    }
}

fn sum<const N: usize>(weights: [f32; N], terms: [f32; N]) -> f32 {
    weights.iter().zip(terms).map(|(weight, term)| weight * term).sum()
}
