//! The ways of cutting a movement into signs, and the best of them.
//!
//! A mark is a moment at which a sign may start or end. A window is the movement between two
//! marks, with the sign that fits it. The best cut is the chain of windows that is worth most.

use core::time::Duration;

use heapless::Vec;

use crate::vocabulary::Fit;

/// Marks that are kept. Older ones are given up.
pub const MAX_MARKS: usize = 128;
/// Windows that end at one mark.
pub const MAX_WINDOWS: usize = 7;

/// A window this far below the threshold is worth no more than a gap.
const WORTHLESS_BELOW: f32 = 0.15;
/// A window that starts and ends with the hands at rest is worth this much more.
const WHOLE_BONUS: f32 = 1.4;
/// A window loses this much for the square of how far, in log length, it is outside the range of
/// its sign's length, ...
const LENGTH_PENALTY: f32 = 0.2;
const LENGTH_RANGE: core::ops::Range<f32> = -0.4..0.2;
/// ... up to this.
const MOST_PENALTY: f32 = 0.1;

#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub fit: Fit,
    /// The fit's excess, less its caution, and less a penalty if the window is of an odd length for that sign.
    pub quality: f32,
    /// How many marks back it starts.
    pub span: usize,
    length: Duration,
}

impl Window {
    pub fn new(fit: Fit, span: usize, length: Duration) -> Self {
        let stretch = libm::logf(length.div_duration_f32(fit.length));
        let outside = (LENGTH_RANGE.start - stretch).max(stretch - LENGTH_RANGE.end).max(0.0);
        Self {
            fit,
            quality: fit.excess - fit.caution - (LENGTH_PENALTY * outside * outside).min(MOST_PENALTY),
            span,
            length,
        }
    }

    pub fn at_least(self, quality: f32) -> Self {
        Self { quality: self.quality.max(quality), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Mark {
    /// On the clock that skips pauses.
    pub at: Duration,
    /// When the hands got here, and when they moved on, in the source's time.
    pub reached: Duration,
    pub left: Duration,
    /// Whether the hands were down or still here.
    pub at_rest: bool,
    pub windows: Vec<Window, MAX_WINDOWS>,
}

/// A window of the best cut.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub from: usize,
    pub to: usize,
    pub window: Window,
    /// Whether the hands were at rest at both ends.
    pub whole: bool,
}

/// The segments of the best cut from the first mark to the last, in order.
pub fn best_cut(marks: &[Mark]) -> Vec<Segment, MAX_MARKS> {
    let mut best = [(0.0, None::<Segment>); MAX_MARKS];
    for (to, mark) in marks.iter().enumerate().skip(1) {
        best[to] = best[to - 1];
        for &window in &mark.windows {
            let Some(from) = to.checked_sub(window.span) else { continue };
            let whole = mark.at_rest && marks[from].at_rest;
            let worth = (window.quality + window.fit.caution + WORTHLESS_BELOW) * window.length.as_secs_f32();
            let total = best[from].0 + if whole { worth * WHOLE_BONUS } else { worth };
            if total > best[to].0 {
                best[to] = (total, Some(Segment { from, to, window, whole }));
            }
        }
    }
    let last = best[marks.len().saturating_sub(1)].1;
    let mut cut: Vec<_, MAX_MARKS> = core::iter::successors(last, |segment| best[segment.from].1).collect();
    cut.reverse();
    cut
}
