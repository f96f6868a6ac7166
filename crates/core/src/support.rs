//! The taught examples, in fixed memory, and the search for the nearest sign.

use heapless::Vec;

use crate::Example;
use crate::classifier::{Candidate, Classifier, SHORTLIST};
use crate::limits::{MAX_EXAMPLES, MAX_SIGNS};

/// The set has no room for a sign. Nothing is evicted to make some.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is room for {MAX_SIGNS} signs and {MAX_EXAMPLES} examples")]
pub struct Full;

/// Whether a support set can hold so many signs and examples.
pub fn check_room(signs: usize, examples: usize) -> Result<(), Full> {
    if signs <= MAX_SIGNS && examples <= MAX_EXAMPLES { Ok(()) } else { Err(Full) }
}

/// The taught sign that a query is taken for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// The sign's place in the order in which signs were added.
    pub sign: usize,
    /// Half the similarity to the sign's mean, and half that to its nearest example.
    pub score: f32,
    /// The best score of any other sign.
    pub rival: Option<f32>,
    /// How many examples the sign has.
    pub examples: usize,
    /// How many signs it was chosen from.
    pub among: usize,
}

struct Sign {
    examples: core::ops::Range<usize>,
    /// With this, the similarity to the mean follows from those to the examples, so the mean
    /// itself is not kept.
    sum_norm: f32,
}

/// The taught signs. It takes megabytes, so keep it off small stacks.
pub struct SupportSet<E> {
    signs: Vec<Sign, MAX_SIGNS>,
    examples: Vec<E, MAX_EXAMPLES>,
}

impl<E> Default for SupportSet<E> {
    fn default() -> Self {
        Self { signs: Vec::new(), examples: Vec::new() }
    }
}

impl<E: Example> SupportSet<E> {
    /// Adds a sign with all its examples, or changes nothing.
    pub fn add_sign(&mut self, examples: &[E]) -> Result<(), Full> {
        let range = self.examples.len()..self.examples.len() + examples.len();
        check_room(self.signs.len() + 1, range.end)?;
        self.examples.extend(examples.iter().cloned());
        self.signs.extend([Sign { examples: range, sum_norm: E::sum_norm(examples).max(f32::EPSILON) }]);
        Ok(())
    }

    /// Forgets every sign.
    pub fn clear(&mut self) {
        self.signs.clear();
        self.examples.clear();
    }

    /// The sign that `classifier` picks from the shortlist. `None` if the set is empty.
    pub fn classify(&self, query: &E, classifier: Classifier) -> Option<Match> {
        let mut shortlist: Vec<Candidate<E>, SHORTLIST> = Vec::new();
        for (index, sign) in self.signs.iter().enumerate().filter(|(_, sign)| !sign.examples.is_empty()) {
            let candidate =
                Candidate::new(index, &self.examples[sign.examples.clone()], sign.sum_norm, query);
            let place =
                shortlist.partition_point(|listed| classifier.rank(listed) >= classifier.rank(&candidate));
            if place < SHORTLIST {
                shortlist.truncate(SHORTLIST - 1);
                shortlist.insert(place, candidate).ok()?;
            }
        }
        let chosen = classifier.choose(&shortlist, query)?;
        let others = shortlist.iter().filter(|other| other.sign != chosen.sign);
        Some(Match {
            sign: chosen.sign,
            score: chosen.score(),
            rival: others.map(Candidate::score).reduce(f32::max),
            examples: chosen.examples.len(),
            among: self.signs.len(),
        })
    }
}
