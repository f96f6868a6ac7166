//! Everything that has been taught, and how well a movement matches it.
//!
//! The constants were chosen on signs held out of training, played one by one and spliced into phrases.

use alloc::vec::Vec;
use core::time::Duration;

use crate::classifier::Classifier;
use crate::impostors::Impostors;
use crate::limits::{MAX_EXAMPLES, MAX_SIGNS};
use crate::rejection::{DEFAULT_SLIP, Rejection};
use crate::support::{Full, Nearest, Review, SupportSet};
use crate::{Articulation, Example};

/// The spotter tests several windows of one movement, so each test gets only this share of the slip.
const SLIP_PER_WINDOW: f32 = 0.8;
/// The threshold is set as if this many more signs were taught. The fewer signs there are, the more it is left to luck
/// whether one of them has a near twin, and the slip should hold for unlucky stores too.
const SPARE_SIGNS: usize = 12;
/// A movement may be the start of a longer sign whose first half scores within this much of the best match.
/// A wider margin cuts fewer long signs short, but delays more short ones.
const OPENING_MARGIN: f32 = 0.1;
/// The length of an N-best list: a match, and three alternatives.
pub const N_BEST: usize = 4;
/// A sign that is off the menu is less likely to be made than one on it, and the more so the shorter the menu
/// is. It loses this much score for each unit of the log ratio of all the signs to those on the menu. A larger
/// weight gets more signs of the menu right, and takes more of the others for them.
const OFF_MENU_WEIGHT: f32 = 0.04;
/// The assumed length of a sign while none is taught.
const USUAL_LENGTH: Duration = Duration::from_millis(1300);

/// One person's takes of a sign are usually at least this similar, and different people's seldom are.
/// Outliers are sought only among takes that agree this well, because among strangers a take that
/// differs is more often a real variant. It was set by hand. A lower value finds more
/// mistakes, and leaves out more real variants.
const ONE_SIGNER: f32 = 0.9;
/// In the search for outliers, an example is compared with this many on each side of it, which keeps
/// the time linear in the number of examples.
const COMPARED_EACH_WAY: usize = 16;

/// The likeliest signs, nearest first, each with the probability that it is the one that was made.
pub type NBest = heapless::Vec<(usize, f32), N_BEST>;

/// Takes each guess's chance of being right if those before it are wrong, and gives its chance outright. These
/// never add up to more than 1.
pub(crate) fn share_out<T>(guesses: impl Iterator<Item = (T, f32)>) -> impl Iterator<Item = (T, f32)> {
    guesses.scan(1.0, |left, (guess, chance)| {
        let share = *left * chance;
        *left -= share;
        Some((guess, share))
    })
}

/// The user's choices about matching.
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

/// The form in which a take is compared with others.
#[derive(Clone, Debug, PartialEq)]
pub struct Descriptor<E> {
    /// The take's duration and side.
    pub articulation: Articulation,
    /// The embedding or template of the whole take.
    pub whole: E,
    /// The embedding or template of its first half. A query needs none.
    pub opening: Option<E>,
}

/// The version of a descriptor's stored form. Stores make their cached descriptors again when it changes.
pub const DESCRIPTOR_VERSION: u32 = 2;

impl<E: Example> Descriptor<E> {
    /// Appends the form in which it is stored.
    pub fn write(&self, bytes: &mut impl Extend<u8>) {
        bytes.extend(self.articulation.to_bytes());
        [&self.whole].into_iter().chain(&self.opening).for_each(|example| example.write(bytes));
    }

    /// The inverse of [`Self::write`].
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (articulation, examples) = bytes.split_first_chunk()?;
        let (whole, opening) = examples.split_at_checked(E::BYTES)?;
        let opening = if opening.is_empty() { None } else { Some(E::from_bytes(opening)?) };
        Some(Self {
            articulation: Articulation::from_bytes(*articulation)?,
            whole: E::from_bytes(whole)?,
            opening,
        })
    }
}

/// The nearest sign to a movement, and how it stands against the threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// The sign, counted in the order of teaching.
    pub sign: usize,
    /// The probability that it is the right sign.
    pub confidence: f32,
    /// How far its score is above the fitted threshold.
    pub margin: f32,
    /// The least margin at which it may be reported. It is above 0 in a vocabulary with many near twins.
    pub needed_margin: f32,
    /// Whether it is clearly ahead of every other sign, and of the idle movements.
    pub unambiguous: bool,
    /// Whether another sign is too near to tell the two apart.
    pub has_rival: bool,
    /// How long the sign's examples take.
    pub length: Duration,
    /// The length of another sign that starts with this movement, if there is one.
    pub longer_sign: Option<Duration>,
    /// See [`Nearest::several_signs`].
    pub several_signs: f32,
}

impl Match {
    /// How far its margin is above the one that it needs.
    pub fn net_margin(&self) -> f32 {
        self.margin - self.needed_margin
    }

    /// Whether it passes every test of rejection, if it is a whole movement.
    pub fn passes(&self) -> bool {
        self.unambiguous && self.net_margin() >= 0.0
    }
}

/// The taught signs. It takes megabytes, so keep it off small stacks.
pub struct Vocabulary<E> {
    signs: SupportSet<E>,
    openings: SupportSet<E>,
    /// Of each sign, in ascending order.
    lengths: heapless::Vec<Duration, MAX_SIGNS>,
    /// The sign and the number of each example that is an outlier, in ascending order.
    outliers: heapless::Vec<(u16, u16), { MAX_EXAMPLES / 2 }>,
    /// The signs that are not being listened for, in ascending order.
    off_menu: heapless::Vec<u16, MAX_SIGNS>,
    rejection: Rejection,
    impostors: Impostors,
}

impl<E: Example> Vocabulary<E> {
    /// Makes a vocabulary with no signs.
    pub fn new(rejection: Rejection) -> Self {
        Self {
            signs: SupportSet::default(),
            openings: SupportSet::default(),
            lengths: heapless::Vec::new(),
            outliers: heapless::Vec::new(),
            off_menu: heapless::Vec::new(),
            rejection,
            impostors: Impostors::default(),
        }
    }

    /// Adds a sign, or changes nothing. An outlier among the first `checked` examples is left out of matching.
    /// The rest are always used, and never make an outlier of another.
    pub fn add_sign(&mut self, examples: &[Descriptor<E>], checked: usize) -> Result<(), Full> {
        let (sign, outliers) = (self.lengths.len(), outliers(&examples[..checked.min(examples.len())]));
        let used = examples.iter().enumerate().filter(|(index, _)| !outliers.contains(index));
        let used = used.map(|(_, example)| example);
        let articulation = Articulation::of_all(used.clone().map(|example| example.articulation));
        self.signs.add_sign(used.clone().map(|example| example.whole.clone()), articulation)?;
        self.openings.add_sign(used.filter_map(|example| example.opening.clone()), articulation)?;
        self.outliers.extend(outliers.iter().map(|&example| (sign as u16, example as u16)));
        let place = self.lengths.partition_point(|&length| length < articulation.length);
        self.lengths.insert(place, articulation.length).or(Err(Full))
    }

    /// Finds out how often the signs are taken for each other, and raises the threshold if that is more than the slip allows.
    /// Call it once every sign is added. `is_typical` says which signs may stand in for those that were not taught.
    pub fn calibrate(&mut self, is_typical: impl Fn(usize) -> bool) {
        self.impostors = Impostors::of(&self.signs, &self.rejection, is_typical);
    }

    /// Forgets every sign.
    pub fn clear(&mut self) {
        self.signs.clear();
        self.openings.clear();
        self.lengths.clear();
        self.outliers.clear();
        self.off_menu.clear();
        self.impostors = Impostors::default();
    }

    /// Says which signs are on the menu. The others still compete, so that they are not taken for those on it.
    pub fn set_menu(&mut self, is_listed: impl Fn(usize) -> bool) {
        self.off_menu =
            (0..self.lengths.len()).filter(|&sign| !is_listed(sign)).map(|sign| sign as u16).collect();
    }

    /// Whether a sign is on the menu, as every sign is until [`Self::set_menu`].
    pub fn is_listed(&self, sign: usize) -> bool {
        self.off_menu.binary_search(&(sign as u16)).is_err()
    }

    /// How long the median sign takes.
    pub fn usual_length(&self) -> Duration {
        self.lengths.get(self.lengths.len() / 2).copied().unwrap_or(USUAL_LENGTH)
    }

    /// The sign that a query is taken for. `None` if none is taught.
    pub fn classify(&self, query: &Descriptor<E>, classifier: Classifier) -> Option<Nearest> {
        self.search(&self.signs, query, classifier, |_| true)
    }

    /// Finds the nearest of the `wanted` signs, as the menu weighs them.
    fn search(
        &self,
        set: &SupportSet<E>,
        query: &Descriptor<E>,
        classifier: Classifier,
        wanted: impl Fn(usize) -> bool,
    ) -> Option<Nearest> {
        let vocabulary_size = (self.lengths.len() - self.off_menu.len()).max(1);
        let off_menu = OFF_MENU_WEIGHT * libm::logf(self.lengths.len() as f32 / vocabulary_size as f32);
        let handicap = |sign| wanted(sign).then(|| if self.is_listed(sign) { 0.0 } else { off_menu });
        let found = set.classify(&query.whole, &query.articulation, classifier, handicap)?;
        Some(Nearest { vocabulary_size, ..found })
    }

    /// Lists the likeliest signs on the menu.
    pub fn n_best(&self, query: &Descriptor<E>) -> NBest {
        // Signs that are off the menu take their share of the probability too.
        let mut ranked: heapless::Vec<usize, { 2 * N_BEST }> = heapless::Vec::new();
        let next = core::iter::from_fn(|| {
            let off_menu = ranked.iter().filter(|&&sign| !self.is_listed(sign)).count();
            let wanted = |sign| !ranked.contains(&sign) && (off_menu < N_BEST || self.is_listed(sign));
            let found = self.search(&self.signs, query, Classifier::Blend, wanted)?;
            ranked.push(found.sign).ok()?;
            Some((found.sign, self.rejection.confidence(&found)))
        });
        share_out(next).filter(|guess| self.is_listed(guess.0)).take(N_BEST).collect()
    }

    /// Finds the sign that a query is taken for, and sets it against the threshold.
    pub fn best_match(&self, query: &Descriptor<E>, policy: Policy) -> Option<Match> {
        let found = self.classify(query, policy.classifier)?;
        let signs = self.lengths.len();
        let vocabulary_size = (found.vocabulary_size * (signs + SPARE_SIGNS)).div_ceil(signs);
        let slip = policy.slip * SLIP_PER_WINDOW;
        let margin_of = |one: &Nearest| self.rejection.margin(&Nearest { vocabulary_size, ..*one }, slip);
        let margin = margin_of(&found);
        let impostor = self.impostors.at_threshold(slip, |sign| self.is_listed(sign));
        let opened = || self.search(&self.openings, query, Classifier::Blend, |sign| sign != found.sign);
        let longer =
            (margin >= 0.0).then(opened).flatten().filter(|other| other.score > found.score - OPENING_MARGIN);
        Some(Match {
            sign: found.sign,
            confidence: self.rejection.confidence(&found),
            margin,
            needed_margin: Rejection::needed_margin(&found, impostor.map_or(0.0, margin_of)),
            unambiguous: Rejection::is_unambiguous(&found),
            has_rival: Rejection::has_rival(&found),
            length: found.articulation.length,
            longer_sign: longer.map(|other| other.articulation.length),
            several_signs: found.several_signs,
        })
    }

    /// Finds the example in use that is most similar to a query. Returns its sign, its place among all that were
    /// given to [`Self::add_sign`], and the similarity.
    pub fn nearest_example(&self, query: &Descriptor<E>) -> Option<(usize, usize, f32)> {
        let (sign, used, similarity) = self.signs.nearest_example(&query.whole)?;
        let is_used = |example: &usize| !self.outliers.contains(&(sign as u16, *example as u16));
        Some((sign, (0..).filter(is_used).nth(used)?, similarity))
    }

    /// Runs the leave-one-out test on every example of a sign, in order. An outlier gives `None`.
    pub fn review(&mut self, sign: usize) -> Vec<Option<Review>> {
        let mut reviews: Vec<_> =
            (0..).map_while(|example| self.signs.review(sign, example)).map(Some).collect();
        for &(_, example) in self.outliers.iter().filter(|outlier| usize::from(outlier.0) == sign) {
            reviews.insert(example.into(), None);
        }
        reviews
    }
}

/// Finds the examples that show another movement than the rest, while most of the rest agree. Such
/// a take was made by mistake, and would make its movement give the sign's gloss. Two takes of a
/// real variant back each other up, so neither is an outlier.
fn outliers<E: Example>(examples: &[Descriptor<E>]) -> Vec<usize> {
    let nearest = |index: usize| {
        let first = index.saturating_sub(COMPARED_EACH_WAY);
        let others = examples.iter().enumerate().skip(first).take(2 * COMPARED_EACH_WAY + 1);
        let others = others.filter(|other| other.0 != index);
        others.map(|other| other.1.whole.similarity(&examples[index].whole)).fold(-1.0, f32::max)
    };
    let nearest: Vec<f32> = (0..examples.len()).map(nearest).collect();
    let most_agree = nearest.iter().filter(|&&value| value >= ONE_SIGNER).count() * 3 >= nearest.len() * 2;
    (0..nearest.len()).filter(|&index| most_agree && nearest[index] < E::OTHER_MOVEMENT).collect()
}
