//! The taught examples, in fixed memory, and the search for the nearest sign.

use core::ops::Range;

use heapless::Vec;

use crate::classifier::{Candidate, Classifier, SHORTLIST};
use crate::limits::{MAX_EXAMPLES, MAX_SIGNS};
use crate::{Example, Manner};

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
    /// Half the similarity to the sign's mean and half that to its nearest example, raised if its
    /// examples differ, and lowered by [`crate::Background::crowding`].
    pub score: f32,
    /// The similarity to its nearest example.
    pub nearest: f32,
    /// The best score of any other sign.
    pub rival: Option<f32>,
    /// Whether the query is more like a movement that is no sign.
    pub idle: bool,
    /// How many examples the sign has.
    pub examples: usize,
    /// How many signs it was chosen from.
    pub among: usize,
    /// How the sign was taught.
    pub manner: Manner,
}

#[derive(Clone)]
pub(crate) struct Sign {
    examples: Range<usize>,
    /// With this, the similarity to the mean follows from those to the examples, so the mean
    /// itself is not kept.
    pub sum_norm: f32,
    pub crowding: f32,
    pub manner: Manner,
}

/// How one taught example would fare as a query.
#[derive(Clone, Copy, Debug)]
pub struct Review {
    /// Against the other examples of its sign, if there are any.
    pub own: Option<Match>,
    /// Against the other signs, less a mirror image of its own.
    pub other: Option<Match>,
    /// That mirror image.
    pub mirror: Option<usize>,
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
    pub fn add_sign(
        &mut self,
        examples: impl Iterator<Item = E> + Clone,
        manner: Manner,
    ) -> Result<(), Full> {
        let range = self.examples.len()..self.examples.len() + examples.clone().count();
        check_room(self.signs.len() + 1, range.end)?;
        self.examples.extend(examples);
        self.signs.extend([self.sign(range, manner)]);
        Ok(())
    }

    fn sign(&self, range: Range<usize>, manner: Manner) -> Sign {
        let examples = &self.examples[range.clone()];
        let crowding: f32 = examples.iter().map(|example| example.background().crowding).sum();
        Sign {
            examples: range,
            sum_norm: E::sum_norm(examples).max(f32::EPSILON),
            crowding: crowding / examples.len().max(1) as f32,
            manner,
        }
    }

    /// Forgets every sign.
    pub fn clear(&mut self) {
        self.signs.clear();
        self.examples.clear();
    }

    /// The sign that `classifier` picks, among the `wanted` ones. Of two mirror images, only that
    /// on the side of `manner` is considered. `None` if there is no sign to pick.
    pub fn classify(
        &self,
        query: &E,
        manner: &Manner,
        classifier: Classifier,
        wanted: impl Fn(usize) -> bool,
    ) -> Option<Match> {
        let mut shortlist = self.shortlist(query, classifier, wanted);
        let outsided = |one: &Candidate<E>| {
            one.taught.manner.opposes(manner) && shortlist.iter().any(|other| one.mirrors(other))
        };
        let dropped: Vec<usize, SHORTLIST> =
            shortlist.iter().filter(|one| outsided(one)).map(|one| one.sign).collect();
        shortlist.retain(|candidate| !dropped.contains(&candidate.sign));
        let chosen = classifier.choose(&shortlist, query)?;
        let others = shortlist.iter().filter(|other| other.sign != chosen.sign);
        Some(Match {
            rival: others.map(|other| other.score).reduce(f32::max),
            ..self.as_match(chosen, query)
        })
    }

    /// Takes one example of a sign for a query. `None` if the sign has no such example.
    pub fn review(&mut self, sign: usize, example: usize) -> Option<Review> {
        let taught = self.signs.get(sign)?.clone();
        let (place, last) = (taught.examples.clone().nth(example)?, taught.examples.end - 1);
        self.examples.swap(place, last);
        let (query, rest) = (&self.examples[last], self.sign(taught.examples.start..last, taught.manner));
        let [whole, own] = [&taught, &rest].map(|taught| self.candidate(sign, taught, query));
        let others = self.shortlist(query, Classifier::Blend, |other| other != sign);
        let review = Review {
            own: (!own.examples.is_empty()).then(|| self.as_match(&own, query)),
            other: others
                .iter()
                .find(|other| !other.mirrors(&whole))
                .map(|other| self.as_match(other, query)),
            mirror: others.iter().find(|other| other.mirrors(&whole)).map(|other| other.sign),
        };
        drop(others);
        self.examples.swap(place, last);
        Some(review)
    }

    fn candidate<'a>(&'a self, sign: usize, taught: &'a Sign, query: &E) -> Candidate<'a, E> {
        Candidate::new(sign, taught, &self.examples[taught.examples.clone()], query)
    }

    fn shortlist(
        &self,
        query: &E,
        classifier: Classifier,
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<Candidate<'_, E>, SHORTLIST> {
        let mut shortlist: Vec<Candidate<E>, SHORTLIST> = Vec::new();
        for (index, sign) in
            self.signs.iter().enumerate().filter(|(i, sign)| wanted(*i) && !sign.examples.is_empty())
        {
            let candidate = self.candidate(index, sign, query);
            let place =
                shortlist.partition_point(|listed| classifier.rank(listed) >= classifier.rank(&candidate));
            if place < SHORTLIST {
                shortlist.truncate(SHORTLIST - 1);
                shortlist.extend([candidate]);
                shortlist[place..].rotate_right(1);
            }
        }
        shortlist
    }

    fn as_match(&self, candidate: &Candidate<E>, query: &E) -> Match {
        Match {
            sign: candidate.sign,
            score: candidate.score,
            nearest: candidate.nearest,
            rival: None,
            idle: query.background().idleness > candidate.similarity,
            examples: candidate.examples.len(),
            among: self.signs.len(),
            manner: candidate.taught.manner,
        }
    }
}
