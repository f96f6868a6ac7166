//! The lattice of sign hypotheses, and the search for the best path through it.
//!
//! A boundary is a moment at which a sign may start or end. A hypothesis is the movement between two
//! boundaries, with the sign that matches it best. Dynamic programming finds the chain of hypotheses and
//! gaps with the highest total, as in Viterbi decoding.
//!
//! The constants were chosen on signs held out of training, played one by one and spliced into slow and fast phrases.

use core::time::Duration;

use heapless::Vec;

use crate::vocabulary::Match;

/// The lattice keeps this many boundaries, and gives up older ones.
pub const MAX_BOUNDARIES: usize = 128;
/// At most this many hypotheses end at one boundary.
pub const MAX_HYPOTHESES: usize = 8;

/// A gap in the path scores like a hypothesis that is this far below the threshold. A larger value lets
/// poor hypotheses compete with parts of good ones.
const FILLER_SCORE: f32 = 0.15;
/// A hypothesis that starts and ends with the hands at rest gains this many times as much. A larger bonus
/// splits fewer single signs, but merges more short phrases.
const WHOLE_BONUS: f32 = 1.4;
/// The duration model. A hypothesis loses nothing while its log length ratio to the taught sign is in this range.
const LENGTH_RANGE: core::ops::Range<f32> = -0.3..0.2;
/// It loses this much for each unit below the range. A sign in a phrase may take a third of its taught time, but a
/// short window is also more often like a sign by chance.
const SHORT_PENALTY: f32 = 0.07;
/// It loses this much for the square of how far it is above the range, up to a limit that lets a very slow sign
/// still be recognised.
const LONG_PENALTY: f32 = 0.2;
const MAX_LONG_PENALTY: f32 = 0.1;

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
        let [short, long] = [LENGTH_RANGE.start - stretch, stretch - LENGTH_RANGE.end].map(|by| by.max(0.0));
        let penalty = SHORT_PENALTY * short + (LONG_PENALTY * long * long).min(MAX_LONG_PENALTY);
        Self { matched, score: matched.margin - penalty, span, length }
    }

    pub fn at_least(self, score: f32) -> Self {
        Self { score: self.score.max(score), ..self }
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

/// A hypothesis on the best path.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub from: usize,
    pub to: usize,
    pub hypothesis: Hypothesis,
    /// Whether the hands were at rest at both ends.
    pub whole: bool,
}

impl Segment {
    /// The part of this segment that matches its sign best, if that is better than the whole by more than `gain`.
    pub fn trimmed(self, boundaries: &[Boundary], gain: f32) -> Self {
        let parts = (self.from..=self.to).flat_map(|to| {
            let within = boundaries[to].hypotheses.iter().filter(move |part| part.span <= to - self.from);
            within.map(move |&hypothesis| Self { from: to - hypothesis.span, to, hypothesis, whole: false })
        });
        let (sign, margin) = (self.hypothesis.matched.sign, |part: &Self| part.hypothesis.matched.margin);
        parts
            .filter(|part| part.hypothesis.matched.sign == sign && margin(part) > margin(&self) + gain)
            .max_by(|a, b| margin(a).total_cmp(&margin(b)))
            .unwrap_or(self)
    }
}

/// Finds the best path from the first boundary to the last, and returns its segments in order.
pub fn best_path(boundaries: &[Boundary]) -> Vec<Segment, MAX_BOUNDARIES> {
    let mut best = [(0.0, None::<Segment>); MAX_BOUNDARIES];
    for (to, boundary) in boundaries.iter().enumerate().skip(1) {
        best[to] = best[to - 1];
        for &hypothesis in &boundary.hypotheses {
            let Some(from) = to.checked_sub(hypothesis.span) else { continue };
            let whole = boundary.at_rest && boundaries[from].at_rest;
            let gain = (hypothesis.score + FILLER_SCORE) * hypothesis.length.as_secs_f32();
            let total = best[from].0 + if whole { gain * WHOLE_BONUS } else { gain };
            if total > best[to].0 {
                best[to] = (total, Some(Segment { from, to, hypothesis, whole }));
            }
        }
    }
    let last = best[boundaries.len().saturating_sub(1)].1;
    let mut path: Vec<_, MAX_BOUNDARIES> =
        core::iter::successors(last, |segment| best[segment.from].1).collect();
    path.reverse();
    path
}
