//! The support set: the taught examples in fixed memory, and the search for the nearest sign.

use core::ops::Range;

use heapless::Vec;

use crate::classifier::{Candidate, Classifier, SHORTLIST};
use crate::limits::{MAX_EXAMPLES, MAX_SIGNS};
use crate::{Articulation, Example};

/// The mean similarity to the other signs is taken as if there were this many more, each unrelated to the query,
/// because a few signs say little about a vocabulary.
const UNRELATED_SIGNS: usize = 4;

/// The set has no room for a sign. Nothing is evicted to make some.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is room for {MAX_SIGNS} signs and {MAX_EXAMPLES} examples")]
pub struct Full;

/// Whether a support set can hold so many signs and examples.
pub fn check_room(signs: usize, examples: usize) -> Result<(), Full> {
    if signs <= MAX_SIGNS && examples <= MAX_EXAMPLES { Ok(()) } else { Err(Full) }
}

/// The taught sign that is nearest to a query, before any threshold is applied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearest {
    /// The sign's place in the order in which signs were added.
    pub sign: usize,
    /// The mean of the similarities to the sign's prototype and to its nearest example. It is raised if the
    /// examples differ from each other, and lowered by cohort normalisation.
    pub score: f32,
    /// The similarity to its nearest example.
    pub nearest: f32,
    /// The best score of any other sign.
    pub runner_up: Option<f32>,
    /// The query's mean similarity to the other signs.
    pub background: f32,
    /// Whether the query is more similar to an idle movement than to the sign.
    pub idle: bool,
    /// How much likelier the query is to hold several signs than the sign's examples are, from 0 to 1. A compound or a
    /// set phrase that was taught as one sign therefore counts as one.
    pub several_signs: f32,
    /// How many examples the sign has.
    pub examples: usize,
    /// How many signs it was chosen from.
    pub vocabulary_size: usize,
    /// The sign's usual duration and side.
    pub articulation: Articulation,
}

#[derive(Clone)]
pub(crate) struct Sign {
    examples: Range<usize>,
    /// The length of the sum of the examples. With it, the similarity to their mean follows from the
    /// similarities to each, so the mean itself is not kept.
    pub sum_norm: f32,
    pub training_signs: f32,
    several_signs: f32,
    pub articulation: Articulation,
}

/// The result of a leave-one-out test, in which one taught example is taken as the query.
#[derive(Clone, Copy, Debug)]
pub struct Review {
    /// Its match with the other examples of its sign, if there are any.
    pub own: Option<Nearest>,
    /// Its best match among the other signs, apart from a mirror image of its own.
    pub other: Option<Nearest>,
    /// The sign that is that mirror image, if there is one.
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
        articulation: Articulation,
    ) -> Result<(), Full> {
        let range = self.examples.len()..self.examples.len() + examples.clone().count();
        check_room(self.signs.len() + 1, range.end)?;
        self.examples.extend(examples);
        self.signs.extend([self.sign(range, articulation)]);
        Ok(())
    }

    fn sign(&self, range: Range<usize>, articulation: Articulation) -> Sign {
        let examples = &self.examples[range.clone()];
        let mean =
            |value: fn(&E) -> f32| examples.iter().map(value).sum::<f32>() / examples.len().max(1) as f32;
        Sign {
            examples: range,
            sum_norm: E::sum_norm(examples).max(f32::EPSILON),
            training_signs: mean(|example| example.cohort().training_signs),
            several_signs: mean(E::several_signs),
            articulation,
        }
    }

    /// Forgets every sign.
    pub fn clear(&mut self) {
        self.signs.clear();
        self.examples.clear();
    }

    /// The sign that `classifier` picks, or `None` if there is none to pick. `handicap` says how much to take
    /// off each sign's score, or `None` to leave the sign out. Of two mirror images, only that on the side of
    /// `articulation` is considered.
    pub fn classify(
        &self,
        query: &E,
        articulation: &Articulation,
        classifier: Classifier,
        handicap: impl Fn(usize) -> Option<f32>,
    ) -> Option<Nearest> {
        let (mut shortlist, similarities, count) = self.shortlist(query, classifier, handicap);
        let on_other_side = |one: &Candidate<E>| {
            one.taught.articulation.opposes(articulation) && shortlist.iter().any(|other| one.mirrors(other))
        };
        let dropped: Vec<usize, SHORTLIST> =
            shortlist.iter().filter(|one| on_other_side(one)).map(|one| one.sign).collect();
        let listed: f32 = shortlist.iter().map(|candidate| candidate.similarity).sum();
        shortlist.retain(|candidate| !dropped.contains(&candidate.sign));
        let chosen = classifier.choose(&shortlist, query)?;
        let others = shortlist.iter().filter(|other| other.sign != chosen.sign);
        let similarities = similarities - listed + others.clone().map(|other| other.similarity).sum::<f32>();
        Some(Nearest {
            runner_up: others.map(|other| other.score).reduce(f32::max),
            background: similarities / (count - dropped.len() - 1 + UNRELATED_SIGNS) as f32,
            ..self.as_match(chosen, query)
        })
    }

    /// The number of signs, and the number of examples.
    pub fn size(&self) -> (usize, usize) {
        (self.signs.len(), self.examples.len())
    }

    /// What one of a sign's examples would be taken for if that sign were not taught. The examples are counted round and
    /// round. A mirror image of the sign is the same movement, so it gives `None`.
    pub fn as_untaught(&self, sign: usize, example: usize) -> Option<Nearest> {
        let taught = self.signs.get(sign)?;
        let query = &self.examples[taught.examples.clone().cycle().nth(example)?];
        let others = |other| (other != sign).then_some(0.0);
        let found = self.classify(query, &taught.articulation, Classifier::Blend, others)?;
        let [own, other] = [sign, found.sign].map(|sign| self.candidate(sign, &self.signs[sign], query));
        (!own.mirrors(&other)).then_some(found)
    }

    /// Finds the example that is most similar to a query: its sign, its place among that sign's, and the similarity.
    pub fn nearest_example(&self, query: &E) -> Option<(usize, usize, f32)> {
        let similarities = self.examples.iter().map(|example| example.similarity(query));
        let (example, similarity) = similarities.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let sign = self.signs.partition_point(|sign| sign.examples.end <= example);
        Some((sign, example - self.signs[sign].examples.start, similarity))
    }

    /// Runs the leave-one-out test on one example. Returns `None` if the sign has no such example.
    pub fn review(&mut self, sign: usize, example: usize) -> Option<Review> {
        let taught = self.signs.get(sign)?.clone();
        let (place, last) = (taught.examples.clone().nth(example)?, taught.examples.end - 1);
        self.examples.swap(place, last);
        let (query, rest) =
            (&self.examples[last], self.sign(taught.examples.start..last, taught.articulation));
        let [whole, own] = [&taught, &rest].map(|taught| self.candidate(sign, taught, query));
        let (others, ..) = self.shortlist(query, Classifier::Blend, |other| (other != sign).then_some(0.0));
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

    /// Returns the nearest few signs, the sum of the similarities to all that were compared, and their number.
    fn shortlist(
        &self,
        query: &E,
        classifier: Classifier,
        handicap: impl Fn(usize) -> Option<f32>,
    ) -> (Vec<Candidate<'_, E>, SHORTLIST>, f32, usize) {
        let (mut shortlist, mut sum, mut count) = (Vec::<Candidate<E>, SHORTLIST>::new(), 0.0, 0);
        for (index, sign) in self.signs.iter().enumerate().filter(|(_, sign)| !sign.examples.is_empty()) {
            let Some(handicap) = handicap(index) else { continue };
            let candidate = self.candidate(index, sign, query).with_handicap(handicap);
            (sum, count) = (sum + candidate.similarity, count + 1);
            let place =
                shortlist.partition_point(|listed| classifier.rank(listed) >= classifier.rank(&candidate));
            if place < SHORTLIST {
                shortlist.truncate(SHORTLIST - 1);
                shortlist.extend([candidate]);
                shortlist[place..].rotate_right(1);
            }
        }
        (shortlist, sum, count)
    }

    fn as_match(&self, candidate: &Candidate<E>, query: &E) -> Nearest {
        Nearest {
            sign: candidate.sign,
            score: candidate.score,
            nearest: candidate.nearest,
            runner_up: None,
            background: 0.0,
            idle: query.cohort().idle_movements > candidate.similarity,
            several_signs: (query.several_signs() - candidate.taught.several_signs).max(0.0),
            examples: candidate.examples.len(),
            vocabulary_size: self.signs.len(),
            articulation: candidate.taught.articulation,
        }
    }
}
