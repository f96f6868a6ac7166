//! The lattice of sign hypotheses, and the search for the best path through it.
//!
//! A boundary is a moment at which a sign may start or end. A hypothesis is the movement between two
//! boundaries, with the sign that matches it best. Dynamic programming finds the chain of hypotheses and
//! gaps with the highest total, as in Viterbi decoding.
//!
//! The constants were chosen on signs held out of training, played one by one and spliced into slow and fast phrases.

use core::ops::RangeInclusive;
use core::time::Duration;

use heapless::Vec;

use crate::vocabulary::Match;

/// The lattice keeps this many boundaries, and gives up older ones.
pub const MAX_BOUNDARIES: usize = 128;
/// At most this many hypotheses end at one boundary.
pub const MAX_HYPOTHESES: usize = 8;

/// A gap in the path scores like a hypothesis that is this far below the threshold. A larger value lets
/// poor hypotheses compete with parts of good ones.
const FILLER_SCORE: f32 = 0.3;
/// A hypothesis's gain grows with its length to this power. Above 1, a window beats its own halves if they match no
/// better. A larger power splits fewer signs, and misses more short ones.
const LENGTH_POWER: f32 = 1.3;
/// A window that surely holds several signs loses this much, wherever it is compared with its parts. A larger penalty
/// lets fewer signs vanish in their neighbours, and gives more needless `unknown`s.
const SEVERAL_SIGNS_PENALTY: f32 = 0.25;
/// A part of a window is evidence of a sign of its own from this score.
const SEPARATE_SIGN_SCORE: f32 = 0.05;
/// A hypothesis that starts and ends with the hands at rest gains this many times as much. A larger bonus
/// splits fewer single signs, but merges more short phrases.
const WHOLE_BONUS: f32 = 1.4;
/// A hypothesis whose log length ratio to the taught sign is below this loses [`SHORT_PENALTY`] for each unit below it.
const SHORT_BELOW: f32 = -0.3;
/// A sign in a phrase may take a third of its taught time, but a short window is also more often like a sign by chance.
const SHORT_PENALTY: f32 = 0.07;

/// A match's margin, less the penalty for a movement that may hold several signs.
pub fn margin_as_one_sign(matched: &Match) -> f32 {
    matched.margin - SEVERAL_SIGNS_PENALTY * matched.several_signs
}

/// The guess that the movement between two boundaries is one sign.
#[derive(Clone, Copy, Debug)]
pub struct Hypothesis {
    pub matched: Match,
    /// The margin over the threshold, less the duration penalty.
    pub score: f32,
    /// How many boundaries back it starts.
    pub span: usize,
    length: Duration,
}

impl Hypothesis {
    pub fn new(matched: Match, span: usize, length: Duration) -> Self {
        let stretch = libm::logf(length.div_duration_f32(matched.length));
        Self {
            matched,
            score: matched.margin - SHORT_PENALTY * (SHORT_BELOW - stretch).max(0.0),
            span,
            length,
        }
    }

    /// Whether it is evidence of a sign of its own, even where another hypothesis wins the path.
    pub fn is_evidence(&self) -> bool {
        self.matched.unambiguous && self.score_as_one_sign() >= SEPARATE_SIGN_SCORE
    }

    fn score_as_one_sign(&self) -> f32 {
        self.score - SEVERAL_SIGNS_PENALTY * self.matched.several_signs
    }
}

#[derive(Clone, Debug)]
pub struct Boundary {
    /// Its time with long pauses removed.
    pub at: Duration,
    /// When the hands got here, and when they moved on, in the source's time.
    pub reached: Duration,
    pub left: Duration,
    /// Whether the hands were down or still here.
    pub at_rest: bool,
    pub hypotheses: Vec<Hypothesis, MAX_HYPOTHESES>,
}

/// A hypothesis, with its place in the lattice.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub from: usize,
    pub to: usize,
    pub hypothesis: Hypothesis,
    /// Whether the hands were at rest at both ends.
    pub whole: bool,
}

/// Lists the segments that end at some of the boundaries.
fn segments(boundaries: &[Boundary], ends: RangeInclusive<usize>) -> impl Iterator<Item = Segment> + Clone {
    ends.flat_map(move |to| {
        boundaries[to].hypotheses.iter().filter_map(move |&hypothesis| {
            let from = to.checked_sub(hypothesis.span)?;
            Some(Segment { from, to, hypothesis, whole: boundaries[from].at_rest && boundaries[to].at_rest })
        })
    })
}

impl Segment {
    /// The part of this segment that matches its sign best, if that is better than the whole by more than `gain`.
    pub fn trimmed(self, boundaries: &[Boundary], gain: f32) -> Self {
        let margin = |part: &Self| margin_as_one_sign(&part.hypothesis.matched);
        self.parts(boundaries)
            .filter(|part| part.sign() == self.sign() && margin(part) > margin(&self) + gain)
            .max_by(|a, b| margin(a).total_cmp(&margin(b)))
            .unwrap_or(self)
    }

    /// The probability that this segment is part of a phrase, and not of one longer sign.
    pub fn in_a_phrase(self, boundaries: &[Boundary]) -> f32 {
        let around =
            segments(boundaries, self.to..=boundaries.len() - 1).filter(|outer| outer.from <= self.from);
        around.map(|outer| outer.hypothesis.matched.several_signs).fold(0.0, f32::max)
    }

    fn sign(&self) -> usize {
        self.hypothesis.matched.sign
    }

    fn parts(self, boundaries: &[Boundary]) -> impl Iterator<Item = Self> + Clone {
        segments(boundaries, self.from..=self.to).filter(move |part| part.from >= self.from)
    }

    /// Whether its own sign matches one part of it, and another sign matches a separate part.
    fn hides_a_sign(self, boundaries: &[Boundary]) -> bool {
        let signs = self.parts(boundaries).filter(|part| part.hypothesis.is_evidence());
        let [(own_end, own_start), (other_end, other_start)] = [true, false].map(|own| {
            let parts = signs.clone().filter(|part| (part.sign() == self.sign()) == own);
            parts.fold((usize::MAX, 0), |(end, start), part| (part.to.min(end), part.from.max(start)))
        });
        own_end <= other_start || other_end <= own_start
    }

    fn gain(&self) -> f32 {
        let (rate, seconds) =
            (self.hypothesis.score_as_one_sign() + FILLER_SCORE, self.hypothesis.length.as_secs_f32());
        rate * libm::powf(seconds, LENGTH_POWER) * if self.whole { WHOLE_BONUS } else { 1.0 }
    }
}

/// Marks the hypotheses at the last boundary that hide another sign as holding several, whatever the encoder said.
pub fn mark_hidden_signs(boundaries: &mut [Boundary]) {
    let Some(last) = boundaries.len().checked_sub(1) else { return };
    let hiding: Vec<usize, MAX_HYPOTHESES> = segments(boundaries, last..=last)
        .filter(|segment| segment.hides_a_sign(boundaries))
        .map(|segment| segment.hypothesis.span)
        .collect();
    for hypothesis in boundaries[last].hypotheses.iter_mut().filter(|one| hiding.contains(&one.span)) {
        hypothesis.matched.several_signs = 1.0;
    }
}

/// Lists the signs that match a window which overlaps the movement between two boundaries.
pub fn signs_across(boundaries: &[Boundary], from: usize, to: usize) -> impl Iterator<Item = usize> {
    boundaries.iter().enumerate().skip(from + 1).flat_map(move |(end, boundary)| {
        let across = boundary.hypotheses.iter().filter(move |one| end < to + one.span && one.is_evidence());
        across.map(|one| one.matched.sign)
    })
}

/// Finds the best path from the first boundary to the last, and returns its segments in order.
pub fn best_path(boundaries: &[Boundary]) -> Vec<Segment, MAX_BOUNDARIES> {
    let mut best = [(0.0, None::<Segment>); MAX_BOUNDARIES];
    for to in 1..boundaries.len() {
        best[to] = best[to - 1];
        for segment in segments(boundaries, to..=to) {
            let total = best[segment.from].0 + segment.gain();
            if total > best[to].0 {
                best[to] = (total, Some(segment));
            }
        }
    }
    let last = best[boundaries.len().saturating_sub(1)].1;
    let mut path: Vec<_, MAX_BOUNDARIES> =
        core::iter::successors(last, |segment| best[segment.from].1).collect();
    path.reverse();
    path
}
