//! Decodes one stretch with the hands up: finds the signs in it, once each and in order.
//!
//! The constants were chosen on signs held out of training, played one by one and spliced into slow and fast phrases.

use core::time::Duration;

use heapless::Vec;

use super::lattice::{
    Boundary, Hypothesis, MAX_BOUNDARIES, MAX_HYPOTHESES, Segment, best_path, mark_hidden_signs, signs_across,
};
use super::neighbours::{BELONGS_WITHIN, REPEAT_LENGTH, Sequel, Spotted, is_separate_sign};
use super::{Detection, Scorer};
use crate::buffer::FrameBuffer;
use crate::limits::MAX_SIGN_LENGTH;

/// A hop is the time between two boundaries. The usual sign has this many. More hops place signs more
/// exactly, and cost more runs of the encoder.
const HOPS_IN_A_SIGN: u32 = 10;
/// The shortest and the longest hop.
const HOPS: [Duration; 2] = [Duration::from_millis(90), Duration::from_millis(600)];
/// The lengths, in hops, of the sliding windows that end at each boundary.
const WINDOWS: [u32; MAX_HYPOTHESES - 2] = [3, 4, 6, 8, 11, 15];

/// Part of a movement must be above the threshold, because many parts of an untaught sign are tested. It needs the
/// first margin if the movement is surely one sign, and the second if it is surely a phrase, as it is after a first sign.
const PARTIAL_MARGINS: [f32; 2] = [0.12, 0.035];
/// A sign this far above the threshold is reported without waiting to see what follows. A lower margin
/// answers sooner, but reports more beginnings of other signs.
const CONFIDENT_MARGIN: f32 = 0.1;
/// While the hands move on, a sign waits this many hops for a better path: the first if it is confident,
/// and otherwise the second.
const WAIT_HOPS: [u32; 2] = [3, 6];

/// How likely it is that the signer has finished.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Endpoint {
    /// The hands are moving.
    None,
    /// They have only just stopped or gone down.
    Possible,
    /// They have been still for a while.
    Likely,
    /// They are down, or have been still for longer than anyone pauses in a sign.
    Certain,
}

#[derive(Default)]
pub struct Phrase {
    pub frames: FrameBuffer,
    /// Whether the phrase has ended because the hands vanished.
    pub cut_off: bool,
    /// What lies before the first has been decided.
    boundaries: Vec<Boundary, MAX_BOUNDARIES>,
    /// The last sign that was reported.
    last: Option<Spotted>,
    /// Since when, in the source's time, movement has gone unexplained and its boundaries were dropped.
    unexplained: Option<Duration>,
}

fn hop(scorer: &(impl Scorer + ?Sized)) -> Duration {
    (scorer.usual_length() / HOPS_IN_A_SIGN).clamp(HOPS[0], HOPS[1])
}

impl Phrase {
    /// Starts a new phrase. `at` is the time with long pauses removed, and `real` is the source's time.
    pub fn start(&mut self, at: Duration, real: Duration) {
        self.frames.clear();
        self.boundaries.clear();
        self.boundaries.extend([Boundary {
            at,
            reached: real,
            left: real,
            at_rest: true,
            hypotheses: Vec::new(),
        }]);
        (self.last, self.unexplained, self.cut_off) = (None, None, false);
    }

    /// Whether there is movement that has not been decided.
    pub fn is_open(&self) -> bool {
        self.boundaries.len() > 1
    }

    /// Whether it is time for the next boundary.
    pub fn is_due(&self, at: Duration, scorer: &(impl Scorer + ?Sized)) -> bool {
        // Frames may come a little early.
        self.boundaries
            .last()
            .is_some_and(|boundary| at.saturating_sub(boundary.at) >= hop(scorer).mul_f32(0.85))
    }

    /// Moves the last boundary forward, because the hands are still where they were then.
    pub fn extend_rest(&mut self, at: Duration, real: Duration) {
        if let Some(boundary) = self.boundaries.last_mut() {
            (boundary.at, boundary.left) = (at, real);
        }
    }

    /// The hands did not come down at the last boundary after all.
    pub fn resume(&mut self) {
        self.boundaries.last_mut().into_iter().for_each(|boundary| boundary.at_rest = false);
    }

    /// Adds a boundary, and scores the hypotheses that end at it.
    pub fn add_boundary<J: Scorer + ?Sized>(
        &mut self,
        at: Duration,
        real: Duration,
        at_rest: bool,
        scorer: &mut J,
    ) -> Result<(), J::Error> {
        let hop = hop(scorer);
        if self.is_open()
            && self
                .boundaries
                .last()
                .is_some_and(|last| !last.at_rest && at.saturating_sub(last.at) < hop / 2)
        {
            self.boundaries.pop();
        }
        let too_old =
            self.boundaries.partition_point(|boundary| at.saturating_sub(boundary.at) > MAX_SIGN_LENGTH);
        let dropped = too_old.max(self.boundaries.is_full().into()).min(self.boundaries.len() - 1);
        if dropped > 0 {
            self.unexplained.get_or_insert(self.boundaries[0].left);
            self.boundaries.drain(..dropped);
        }
        let nearest = |hops: &u32| {
            let errors =
                self.boundaries.iter().map(|boundary| at.saturating_sub(boundary.at).abs_diff(hop * *hops));
            errors.enumerate().min_by_key(|error| error.1).filter(|error| error.1 <= hop).map(|error| error.0)
        };
        let rests = || {
            self.boundaries
                .iter()
                .enumerate()
                .filter(|(_, boundary)| at_rest && boundary.at_rest)
                .map(|boundary| boundary.0)
        };
        let mut hypotheses: Vec<Hypothesis, MAX_HYPOTHESES> = Vec::new();
        for from in
            rests().next().into_iter().chain(rests().next_back()).chain(WINDOWS.iter().filter_map(nearest))
        {
            let (span, start) = (self.boundaries.len() - from, self.boundaries[from].at);
            if hypotheses.iter().all(|hypothesis| hypothesis.span != span) {
                let Some(take) = self.frames.take(start, at) else { continue };
                hypotheses.extend(
                    scorer.best_match(&take)?.map(|matched| Hypothesis::new(matched, span, take.length())),
                );
            }
        }
        self.boundaries.extend([Boundary { at, reached: real, left: real, at_rest, hypotheses }]);
        mark_hidden_signs(&mut self.boundaries);
        Ok(())
    }

    /// Reports the signs that later frames are unlikely to change.
    pub fn decide<J: Scorer + ?Sized>(
        &mut self,
        endpoint: Endpoint,
        scorer: &mut J,
        report: &mut impl FnMut(Detection),
    ) -> Result<(), J::Error> {
        let (path, hop) = (best_path(&self.boundaries), hop(scorer));
        let mut decided = 0;
        for (index, segment) in path.iter().enumerate() {
            if !self.is_accepted(segment) {
                continue;
            }
            if !self.is_final(segment, path.get(index + 1), endpoint, hop) {
                break;
            }
            // A short sign may hide in a window that its neighbour matches.
            let segment = segment.trimmed(&self.boundaries, BELONGS_WITHIN);
            self.commit(&segment, decided, scorer, report)?;
            decided = segment.to;
        }
        if endpoint == Endpoint::Certain {
            self.give_up(decided, scorer, report)?;
            decided = self.boundaries.len() - 1;
        }
        self.boundaries.drain(..decided);
        Ok(())
    }

    /// Whether a segment scores high enough to be reported.
    fn is_accepted(&self, segment: &Segment) -> bool {
        let ([alone, in_a_phrase], matched) = (PARTIAL_MARGINS, segment.hypothesis.matched);
        let partial = || match self.last {
            Some(_) => in_a_phrase,
            None => alone + (in_a_phrase - alone) * segment.in_a_phrase(&self.boundaries),
        };
        matched.passes() && (segment.whole || matched.margin >= partial())
    }

    /// Reports the movement from a boundary on as unknown.
    pub fn give_up<J: Scorer + ?Sized>(
        &mut self,
        from: usize,
        scorer: &mut J,
        report: &mut impl FnMut(Detection),
    ) -> Result<(), J::Error> {
        self.report_unknown(from, self.boundaries.len() - 1, [self.last, None], scorer, report)
    }

    /// Whether later frames are unlikely to change a segment.
    fn is_final(&self, segment: &Segment, next: Option<&Segment>, endpoint: Endpoint, hop: Duration) -> bool {
        let (now, hypothesis) = (self.boundaries[self.boundaries.len() - 1].at, segment.hypothesis);
        let (start, end, confident) = (
            self.boundaries[segment.from].at,
            self.boundaries[segment.to].at,
            hypothesis.score >= CONFIDENT_MARGIN,
        );
        let may_go_on =
            hypothesis.matched.longer_sign.is_some_and(|length| now < start + length.mul_f32(1.25));
        // While the same sign seems to follow, this may be only its first half.
        let is_repeating = next.is_some_and(|next| next.hypothesis.matched.sign == hypothesis.matched.sign)
            && now < start + hypothesis.matched.length.mul_f32(REPEAT_LENGTH);
        match endpoint {
            Endpoint::Certain => true,
            Endpoint::None if is_repeating => false,
            _ if may_go_on => false,
            Endpoint::Likely => true,
            Endpoint::Possible if confident => true,
            _ => now - end >= hop * WAIT_HOPS[usize::from(!confident)],
        }
    }

    /// Reports a segment, unless it continues the last sign. The boundaries before `decided` are already
    /// dealt with.
    fn commit<J: Scorer + ?Sized>(
        &mut self,
        segment: &Segment,
        decided: usize,
        scorer: &mut J,
        report: &mut impl FnMut(Detection),
    ) -> Result<(), J::Error> {
        let (hypothesis, start, end) =
            (segment.hypothesis, self.boundaries[segment.from].at, self.boundaries[segment.to].at);
        let next = Spotted { matched: hypothesis.matched, start, end };
        if let Some(last) = &mut self.last
            && let sequel = last.sequel(&next, &self.frames, scorer)?
            && sequel != Sequel::NewSign
        {
            last.end = end;
            if sequel == Sequel::Unclear && hypothesis.is_evidence() {
                self.unexplained.get_or_insert(self.boundaries[segment.from].left);
            }
            return Ok(());
        }
        let before = self.last.replace(next);
        self.report_unknown(decided, segment.from, [before, self.last], scorer, report)?;
        let n_best = self.frames.take(start, end).map(|take| scorer.n_best(&take)).transpose()?;
        report(Detection {
            matched: Ok(hypothesis.matched),
            n_best: n_best.unwrap_or_default(),
            start: self.boundaries[segment.from].left,
            end: self.boundaries[segment.to].reached,
        });
        Ok(())
    }

    /// Reports the movement between two boundaries as unknown, if it is a sign of its own or a third sign matches there.
    fn report_unknown<J: Scorer + ?Sized>(
        &mut self,
        from: usize,
        to: usize,
        neighbours: [Option<Spotted>; 2],
        scorer: &mut J,
        report: &mut impl FnMut(Detection),
    ) -> Result<(), J::Error> {
        let cut_off = self.cut_off && to + 1 == self.boundaries.len();
        let is_third = |sign| neighbours.iter().flatten().all(|beside| beside.matched.sign != sign);
        let has_third = from < to && signs_across(&self.boundaries, from, to).any(is_third);
        let (from, to) = (&self.boundaries[from], &self.boundaries[to]);
        let is_sign = is_separate_sign([from.at, to.at], neighbours, &self.frames, scorer)?;
        let take = self.frames.take(from.at, to.at).filter(|_| self.unexplained.is_none());
        if let Some(start) = self.unexplained.take().or((is_sign || has_third).then_some(from.left)) {
            report(Detection::unknown(take, cut_off, [start, to.reached], scorer)?);
        }
        Ok(())
    }
}
