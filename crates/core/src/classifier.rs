//! The classifiers, which pick a sign by comparing a query with the taught examples.
//!
//! Every sign is scored once, and the nearest few go on a shortlist. The costlier classifiers work on the
//! shortlist alone, so their cost stays flat as the support set grows.

use core::cmp::Reverse;

use heapless::Vec;
use nalgebra::{Const, SMatrix};

use crate::Example;
use crate::named_enum;
use crate::propagation::{Episode, Readout};
use crate::support::Sign;

/// The number of signs on the shortlist.
pub const SHORTLIST: usize = 5;
/// The costlier classifiers look at this many of each shortlisted sign's nearest examples.
const EXAMPLES_EACH: usize = 10;
/// The propagation graph has a node for each of those examples, and one for the query.
const NODES: usize = SHORTLIST * EXAMPLES_EACH + 1;
/// The weights of cohort normalisation, for the query and for the sign's examples. This is adaptive score
/// normalisation, as in speaker verification, with the means only. Higher weights reject more untaught
/// signs that resemble the training signs, and more taught ones too. They were chosen on signs held out of
/// training.
const COHORT_WEIGHTS: [f32; 2] = [0.6, 0.4];
/// A sign whose examples differ from each other has its score multiplied by up to this, because its queries
/// will differ from them too. A higher limit favours varied signs over consistent ones. It was chosen on
/// signs held out of training.
const MAX_SPREAD_FACTOR: f32 = 1.2;

named_enum! {
    /// A way of picking a sign. Embeddings have length 1, so a Euclidean distance and a cosine give
    /// the same order.
    #[derive(Default)]
    pub enum Classifier {
        /// The sign with the highest [`crate::support::Nearest::score`].
        #[default]
        Blend = "blend",
        /// The sign of the most similar example.
        Cosine = "cosine",
        /// A vote among the k nearest examples, where k is the nearest sign's number of examples.
        Neighbours = "knn",
        /// The sign whose mean is nearest, as in a prototypical network.
        Prototypes = "prototypes",
        /// Prototypes, after embedding propagation.
        PropagatedPrototypes = "prototypes-ep",
        /// Label propagation.
        Labels = "labels",
        /// Label propagation, after embedding propagation.
        PropagatedLabels = "labels-ep",
    }
}

impl Classifier {
    /// For the classifiers of [`crate::propagation`], says whether embeddings are propagated, and how the
    /// sign is then read out.
    pub fn propagation(self) -> Option<(bool, Readout)> {
        match self {
            Self::Blend | Self::Cosine | Self::Neighbours | Self::Prototypes => None,
            Self::PropagatedPrototypes => Some((true, Readout::Prototypes)),
            Self::Labels => Some((false, Readout::Labels)),
            Self::PropagatedLabels => Some((true, Readout::Labels)),
        }
    }

    /// The value by which the shortlist is sorted, highest first.
    pub(crate) fn rank<E>(self, candidate: &Candidate<E>) -> f32 {
        let Candidate { nearest, sum, handicap, taught: &Sign { sum_norm, .. }, .. } = *candidate;
        let count = candidate.examples.len() as f32;
        match self {
            Self::Cosine | Self::Neighbours => nearest - handicap,
            // Minus the squared distance to the mean, but for a constant.
            Self::Prototypes => 2.0 * (sum / count - handicap) - (sum_norm / count) * (sum_norm / count),
            _ => candidate.score,
        }
    }

    pub(crate) fn choose<'a, 'e, E: Example>(
        self,
        shortlist: &'a [Candidate<'e, E>],
        query: &E,
    ) -> Option<&'a Candidate<'e, E>> {
        let place = match self.propagation() {
            Some((smooth, readout)) => propagate(&neighbours(shortlist, query), query, smooth, readout),
            None if self == Self::Neighbours => {
                vote(&neighbours(shortlist, query), shortlist.first()?.examples.len())
            }
            None => None,
        };
        shortlist.get(place.unwrap_or(0))
    }
}

/// A sign, with its similarities to the query.
pub(crate) struct Candidate<'a, E> {
    pub sign: usize,
    pub taught: &'a Sign,
    pub examples: &'a [E],
    pub nearest: f32,
    sum: f32,
    handicap: f32,
    pub similarity: f32,
    pub score: f32,
}

impl<'a, E: Example> Candidate<'a, E> {
    pub fn new(sign: usize, taught: &'a Sign, examples: &'a [E], query: &E) -> Self {
        let similarities = examples.iter().map(|example| example.similarity(query));
        let (sum, nearest) = similarities.fold((0.0, -1.0), |(sum, most), next| (sum + next, next.max(most)));
        let similarity = (sum / taught.sum_norm + nearest) / 2.0;
        let spread_factor = libm::sqrtf(examples.len() as f32 / taught.sum_norm).min(MAX_SPREAD_FACTOR);
        let cohort =
            COHORT_WEIGHTS[0] * query.cohort().training_signs + COHORT_WEIGHTS[1] * taught.training_signs;
        let score = similarity * spread_factor - cohort;
        Self { sign, taught, examples, nearest, sum, handicap: 0.0, similarity, score }
    }

    /// Lowers its score and its rank.
    pub fn with_handicap(self, handicap: f32) -> Self {
        Self { handicap, score: self.score - handicap, ..self }
    }

    /// Whether the two are one movement, taught on opposite sides.
    pub fn mirrors(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|candidate| candidate.examples.iter().take(EXAMPLES_EACH));
        self.taught.articulation.opposes(&other.taught.articulation)
            && own.into_iter().any(|a| others.clone().any(|b| a.similarity(b) >= E::SAME_MOVEMENT))
    }
}

struct Neighbour<'a, E> {
    /// Its sign's place on the shortlist.
    place: usize,
    example: &'a E,
    similarity: f32,
}

/// Collects the nearest examples of each shortlisted sign, and sorts them nearest first.
fn neighbours<'a, E: Example>(shortlist: &[Candidate<'a, E>], query: &E) -> Vec<Neighbour<'a, E>, NODES> {
    let nearest_first = |a: &Neighbour<E>, b: &Neighbour<E>| b.similarity.total_cmp(&a.similarity);
    let mut all = Vec::<_, NODES>::new();
    for (place, candidate) in shortlist.iter().enumerate() {
        let start = all.len();
        for example in candidate.examples {
            all.extend([Neighbour { place, example, similarity: example.similarity(query) }]);
            all[start..].sort_unstable_by(nearest_first);
            all.truncate(start + EXAMPLES_EACH);
        }
    }
    all.sort_unstable_by(nearest_first);
    all
}

/// Takes a vote among the nearest examples. A tie goes to the sign that is higher on the shortlist.
fn vote<E>(neighbours: &[Neighbour<E>], voters: usize) -> Option<usize> {
    let voters = &neighbours[..voters.min(EXAMPLES_EACH).min(neighbours.len())];
    (0..SHORTLIST).max_by_key(|&place| (voters.iter().filter(|n| n.place == place).count(), Reverse(place)))
}

fn propagate<E: Example>(
    neighbours: &[Neighbour<E>],
    query: &E,
    smooth: bool,
    readout: Readout,
) -> Option<usize> {
    let node = |i: usize| neighbours.get(i).map_or(query, |neighbour| neighbour.example);
    let len = neighbours.len() + 1;
    let products =
        SMatrix::<f32, NODES, NODES>::from_fn(
            |i, j| if i.max(j) < len { node(i).similarity(node(j)) } else { 0.0 },
        );
    let labels: Vec<usize, NODES> = neighbours.iter().map(|neighbour| neighbour.place).collect();
    Episode::<Const<NODES>> { products, len, labels: &labels }.classify(smooth, readout)?.next()
}
