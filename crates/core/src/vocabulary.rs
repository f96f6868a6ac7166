//! Everything that has been taught, and how well a movement fits it.

use core::time::Duration;

use crate::classifier::Classifier;
use crate::limits::MAX_SIGNS;
use crate::rejection::{DEFAULT_SLIP, Rejection};
use crate::support::{Full, Match, Review, SupportSet};
use crate::{Example, Manner};

/// Beside a recognised sign in a phrase, the threshold is that for this many times the slip.
pub const PHRASE_SLIP: f32 = 4.0;
/// The spotter looks at several parts of a movement, so each look gets this share of the slip.
const SLIP_OF_ONE_LOOK: f32 = 0.8;
/// Part of a movement is judged as if at least this many signs were taught. Fewer could afford a
/// lower threshold against untaught signs, but it would let through scraps that are no sign at all.
const FEWEST_SIGNS_FOR_A_PART: usize = 20;
/// A movement may be the start of a sign whose opening scores no more than this below the best.
const OPENING_MARGIN: f32 = 0.1;
/// The nearest sign and its runners-up.
const RUNNERS: usize = 3;
/// How long a sign takes, until some are taught.
const USUAL_LENGTH: Duration = Duration::from_millis(1300);

/// A user's choices.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// How the sign is picked.
    pub classifier: Classifier,
    /// The share of untaught signs that may be taken for taught ones.
    pub slip: f32,
}

impl Default for Policy {
    fn default() -> Self {
        Self { classifier: Classifier::default(), slip: DEFAULT_SLIP }
    }
}

/// What a matcher makes of a take.
#[derive(Clone, Debug, PartialEq)]
pub struct Description<E> {
    /// How it was made.
    pub manner: Manner,
    /// All of it.
    pub whole: E,
    /// Its first half. A query needs none.
    pub opening: Option<E>,
}

impl<E: Example> Description<E> {
    /// Appends the form in which it is stored.
    pub fn write(&self, bytes: &mut impl Extend<u8>) {
        bytes.extend(self.manner.to_bytes());
        [&self.whole].into_iter().chain(&self.opening).for_each(|example| example.write(bytes));
    }

    /// The inverse of [`Self::write`].
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (manner, examples) = bytes.split_first_chunk()?;
        let (whole, opening) = examples.split_at_checked(E::BYTES)?;
        let opening = if opening.is_empty() { None } else { Some(E::from_bytes(opening)?) };
        Some(Self { manner: Manner::from_bytes(*manner)?, whole: E::from_bytes(whole)?, opening })
    }
}

/// How well a movement fits the nearest sign.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    /// The sign, counted in the order of teaching.
    pub sign: usize,
    /// The chance that it is right.
    pub chance: f32,
    /// How far its score is above the threshold.
    pub excess: f32,
    /// How much higher the threshold is for part of a movement.
    pub caution: f32,
    /// How much lower the threshold is in a phrase. At 0 the sign takes no part in phrases.
    pub leeway: f32,
    /// Whether nothing else fits about as well.
    pub clear: bool,
    /// How long the sign's examples take.
    pub length: Duration,
    /// The length of another sign that starts with this movement.
    pub longer: Option<Duration>,
}

impl Fit {
    /// Whether to report it, if the movement stands alone.
    pub fn is_accepted(&self) -> bool {
        self.clear && self.excess >= 0.0
    }
}

/// The taught signs. It takes megabytes, so keep it off small stacks.
pub struct Vocabulary<E> {
    signs: SupportSet<E>,
    openings: SupportSet<E>,
    /// Of each sign, in ascending order.
    lengths: heapless::Vec<Duration, MAX_SIGNS>,
    rejection: Rejection,
}

impl<E: Example> Vocabulary<E> {
    /// It knows no signs yet.
    pub fn new(rejection: Rejection) -> Self {
        Self {
            signs: SupportSet::default(),
            openings: SupportSet::default(),
            lengths: heapless::Vec::new(),
            rejection,
        }
    }

    /// Adds a sign with all its examples, or changes nothing.
    pub fn add_sign(&mut self, examples: &[Description<E>]) -> Result<(), Full> {
        let manner = Manner::of_all(examples.iter().map(|example| example.manner));
        self.signs.add_sign(examples.iter().map(|example| example.whole.clone()), manner)?;
        self.openings.add_sign(examples.iter().filter_map(|example| example.opening.clone()), manner)?;
        let place = self.lengths.partition_point(|&length| length < manner.length);
        self.lengths.insert(place, manner.length).or(Err(Full))
    }

    /// Forgets every sign.
    pub fn clear(&mut self) {
        self.signs.clear();
        self.openings.clear();
        self.lengths.clear();
    }

    /// How long the median sign takes.
    pub fn usual_length(&self) -> Duration {
        self.lengths.get(self.lengths.len() / 2).copied().unwrap_or(USUAL_LENGTH)
    }

    /// The sign that a query is taken for. `None` if none is taught.
    pub fn classify(&self, query: &Description<E>, classifier: Classifier) -> Option<Match> {
        self.signs.classify(&query.whole, &query.manner, classifier, |_| true)
    }

    /// The few nearest signs, nearest first, each with the chance that it is the right one.
    pub fn runners(&self, query: &Description<E>) -> heapless::Vec<(usize, f32), RUNNERS> {
        let mut runners: heapless::Vec<Match, RUNNERS> = heapless::Vec::new();
        for _ in 0..RUNNERS {
            let unlisted = |sign: usize| runners.iter().all(|listed| listed.sign != sign);
            let found = self.signs.classify(&query.whole, &query.manner, Classifier::Blend, unlisted);
            let best = runners.first().map(|best| best.score);
            runners.extend(found.map(|found| Match { rival: best.or(found.rival), ..found }));
        }
        runners.iter().map(|found| (found.sign, self.rejection.chance(found))).collect()
    }

    /// How well a query fits the sign that it is taken for.
    pub fn fit(&self, query: &Description<E>, policy: Policy) -> Option<Fit> {
        let found = self.classify(query, policy.classifier)?;
        let [excess, in_phrase] = [1.0, PHRASE_SLIP]
            .map(|times| self.rejection.excess(&found, policy.slip * times * SLIP_OF_ONE_LOOK));
        let opened = || {
            self.openings.classify(&query.whole, &query.manner, Classifier::Blend, |sign| sign != found.sign)
        };
        let longer = (in_phrase >= 0.0)
            .then(opened)
            .flatten()
            .filter(|other| other.score > found.score - OPENING_MARGIN);
        Some(Fit {
            sign: found.sign,
            chance: self.rejection.chance(&found),
            excess,
            caution: excess
                - self.rejection.excess(
                    &Match { among: found.among.max(FEWEST_SIGNS_FOR_A_PART), ..found },
                    policy.slip * SLIP_OF_ONE_LOOK,
                ),
            leeway: in_phrase - excess,
            clear: Rejection::is_clear(&found),
            length: found.manner.length,
            longer: longer.map(|other| other.manner.length),
        })
    }

    /// See [`SupportSet::review`].
    pub fn review(&mut self, sign: usize, example: usize) -> Option<Review> {
        self.signs.review(sign, example)
    }
}
