//! Tells a taught sign from one that is merely nearest.
//!
//! The more signs and examples there are, the nearer an untaught sign comes to one of them by
//! chance. So the threshold rises with both. The trainer fits it for each encoder.

use crate::support::Match;

/// The share of untaught signs that the default threshold lets through.
pub const DEFAULT_SLIP: f32 = 0.04;
/// The threshold stops rising at this many examples of a sign.
const MOST_EXAMPLES: usize = 10;
/// Below this many signs the threshold stays level. So few could afford a lower one against
/// untaught signs, but it would let through movements that resemble no sign at all.
const FEWEST_SIGNS: usize = 10;
/// However much is taught, a repeat of an example is accepted.
const HIGHEST_THRESHOLD: f32 = 0.95;
/// Two signs whose scores are closer than this fit about equally, so neither is reported.
const LEAST_MARGIN: f32 = 0.03;

/// The rule that accepts a match.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rejection {
    /// The threshold is the sum of these times [`Rejection::terms`].
    pub weights: [f32; 3],
}

impl Rejection {
    /// What the threshold depends on. To let `slip` of untaught signs past `signs` taught ones,
    /// each of those may let through about `slip / signs`. The square root of that share's
    /// logarithm is how far out it lies in a bell curve's tail.
    pub fn terms(signs: usize, examples: usize, slip: f32) -> [f32; 3] {
        let rarity = libm::logf(signs as f32 / slip);
        [1.0, libm::sqrtf(rarity), libm::logf(examples.clamp(1, MOST_EXAMPLES) as f32)]
    }

    /// The lowest score that is accepted, with `signs` taught and `examples` of the nearest.
    pub fn threshold(&self, signs: usize, examples: usize) -> f32 {
        let terms = Self::terms(signs.max(FEWEST_SIGNS), examples, DEFAULT_SLIP);
        terms.iter().zip(self.weights).map(|(t, w)| t * w).sum::<f32>().min(HIGHEST_THRESHOLD)
    }

    /// Whether to report the match as that sign.
    pub fn accepts(&self, found: &Match) -> bool {
        found.score >= self.threshold(found.among, found.examples)
            && found.rival.is_none_or(|rival| (found.score - rival).abs() >= LEAST_MARGIN)
    }
}
