//! Checks the threshold against the taught signs themselves, by leaving out one sign at a time.
//!
//! The fitted threshold suits signs that are drawn from a whole language. A real vocabulary may be full of near twins, such as
//! the words for a family, and then the signs that were not taught have twins in it too. An example whose own sign is left out
//! stands in for such an impostor, as in conformal prediction.

use heapless::Vec;

use crate::Example;
use crate::rejection::{DEFAULT_SLIP, Rejection};
use crate::support::{Nearest, SupportSet};

/// At most this many examples are tried.
const MAX_TRIALS: usize = 512;
/// The trials compare at most this many bytes of examples in all, so that a full store still loads quickly.
const MAX_BYTES: usize = 200_000_000;
/// This many signs may always be taken for others. One pair of twins says little about the rest of a vocabulary.
const ALLOWED_SIGNS: f32 = 2.0;

/// What the examples are taken for when their own sign is left out.
#[derive(Default)]
pub struct Impostors {
    /// The matches that only the threshold can reject, strongest first.
    matches: Vec<Nearest, MAX_TRIALS>,
    trials: usize,
    signs: usize,
}

impl Impostors {
    /// Tries the same number of examples of each sign that `is_typical`, or of evenly spaced ones in a large set.
    pub fn of<E: Example>(
        set: &SupportSet<E>,
        rejection: &Rejection,
        is_typical: impl Fn(usize) -> bool,
    ) -> Self {
        let (all, examples) = set.size();
        let typical = || (0..all).filter(|&sign| is_typical(sign));
        let signs = typical().count();
        let most = (MAX_BYTES / (examples * E::BYTES).max(1)).clamp(1, MAX_TRIALS);
        let (rounds, step) = ((examples.min(most) / all.max(1)).max(1), signs.div_ceil(most).max(1));
        let tried = typical().step_by(step);
        let trials = signs.div_ceil(step) * rounds;
        let found = tried.flat_map(|sign| (0..rounds).filter_map(move |round| set.as_untaught(sign, round)));
        let mut matches: Vec<_, MAX_TRIALS> = found.filter(Rejection::is_unambiguous).collect();
        let margin = |found: &Nearest| rejection.margin(found, DEFAULT_SLIP);
        matches.sort_unstable_by(|a, b| margin(b).total_cmp(&margin(a)));
        Self { matches, trials, signs }
    }

    /// The match at which the threshold must stand, if only `slip` of the trials may be taken for a sign on the menu.
    pub fn at_threshold(&self, slip: f32, is_listed: impl Fn(usize) -> bool) -> Option<&Nearest> {
        let allowed = slip.max(ALLOWED_SIGNS / self.signs.max(1) as f32) * self.trials as f32;
        self.matches.iter().filter(|found| is_listed(found.sign)).nth(libm::roundf(allowed) as usize)
    }
}
