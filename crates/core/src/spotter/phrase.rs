//! One stretch with the hands up: finds the signs in it, once each and in order.

use core::time::Duration;

use heapless::Vec;

use super::lattice::{MAX_MARKS, MAX_WINDOWS, Mark, Segment, Window, best_cut};
use super::{Judge, MIN_SIGN_LENGTH, Spotted};
use crate::limits::MAX_SIGN_LENGTH;
use crate::vocabulary::Fit;
use crate::{Frame, Take};

/// Frames are kept no closer together than this, which bounds their number at any frame rate.
const CLOSEST_FRAMES: Duration = Duration::from_millis(25);
/// The longest sign, and room to go on before old frames must be dropped.
const MAX_FRAMES: usize = (MAX_SIGN_LENGTH.as_millis() / CLOSEST_FRAMES.as_millis()) as usize + 64;
/// A hop, which is the time between marks, is this share of the usual sign, ...
const HOPS_IN_A_SIGN: u32 = 10;
/// ... within these bounds.
const HOPS: [Duration; 2] = [Duration::from_millis(90), Duration::from_millis(600)];
/// The lengths of the windows that end at each mark, in hops.
const WINDOWS: [u32; MAX_WINDOWS - 2] = [5, 7, 9, 12, 16];

/// A part of a movement must be this far above the threshold, because there are many parts.
const PART_BAR: f32 = 0.06;
/// A sign this far above the threshold is reported without waiting to see what follows.
const SURE: f32 = 0.1;
/// While the hands move on, a sign waits this many hops for a better cut: if sure, and if not.
const PATIENCE: [u32; 2] = [3, 6];
/// A sign was signed twice if it took twice its taught length. Each point by which both halves
/// score above the whole counts as this much more log length.
const REPEAT_GAIN: f32 = 7.0;

/// How likely it is that the signer has finished.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// The hands are moving.
    None,
    /// They have only just stopped or gone down.
    Possible,
    /// They have been still for a while.
    Likely,
    /// They are down, or have been still for longer than anyone pauses in a sign.
    Certain,
}

/// The last sign that was reported. Its times skip pauses.
#[derive(Clone, Copy)]
struct Reported {
    window: Window,
    start: Duration,
    end: Duration,
}

#[derive(Default)]
pub struct Phrase {
    frames: Vec<Frame, MAX_FRAMES>,
    /// What lies before the first has been decided.
    marks: Vec<Mark, MAX_MARKS>,
    last: Option<Reported>,
    /// Since when, in the source's time, movement has gone unexplained and its marks were dropped.
    unexplained: Option<Duration>,
    /// The last sign that was sure enough to vouch for its neighbours, and when it ended.
    voucher: Option<(usize, Duration)>,
}

fn hop(judge: &impl Judge) -> Duration {
    (judge.usual_length() / HOPS_IN_A_SIGN).clamp(HOPS[0], HOPS[1])
}

impl Phrase {
    /// Starts afresh. `at` skips pauses, and `real` does not.
    pub fn start(&mut self, at: Duration, real: Duration) {
        self.frames.clear();
        self.marks.clear();
        self.marks.extend([Mark { at, reached: real, left: real, at_rest: true, windows: Vec::new() }]);
        (self.last, self.unexplained, self.voucher) = (None, None, None);
    }

    pub fn keep(&mut self, frame: Frame) {
        if self.frames.last().is_some_and(|last| frame.at - last.at < CLOSEST_FRAMES) {
            return;
        }
        if self.frames.is_full() {
            self.frames.retain(|kept| frame.at - kept.at <= MAX_SIGN_LENGTH);
        }
        self.frames.extend([frame]);
    }

    /// Whether there is movement that has not been decided.
    pub fn is_open(&self) -> bool {
        self.marks.len() > 1
    }

    /// Whether it is time for the next mark.
    pub fn is_due(&self, at: Duration, judge: &impl Judge) -> bool {
        // Frames may come a little early.
        self.marks.last().is_some_and(|mark| at.saturating_sub(mark.at) >= hop(judge).mul_f32(0.85))
    }

    /// The hands are still where they were at the last mark.
    pub fn linger(&mut self, at: Duration, real: Duration) {
        if let Some(mark) = self.marks.last_mut() {
            (mark.at, mark.left) = (at, real);
        }
    }

    /// The hands did not come down at the last mark after all.
    pub fn resume(&mut self) {
        self.marks.last_mut().into_iter().for_each(|mark| mark.at_rest = false);
    }

    /// Sets a mark, and judges the windows that end at it.
    pub fn mark<J: Judge>(
        &mut self,
        at: Duration,
        real: Duration,
        at_rest: bool,
        judge: &mut J,
    ) -> Result<(), J::Error> {
        let hop = hop(judge);
        if self.is_open()
            && self.marks.last().is_some_and(|last| !last.at_rest && at.saturating_sub(last.at) < hop / 2)
        {
            self.marks.pop();
        }
        let too_old = self.marks.partition_point(|mark| at.saturating_sub(mark.at) > MAX_SIGN_LENGTH);
        let dropped = too_old.max(self.marks.is_full().into()).min(self.marks.len() - 1);
        if dropped > 0 {
            self.unexplained.get_or_insert(self.marks[0].left);
            self.marks.drain(..dropped);
        }
        let nearest = |hops: &u32| {
            let errors = self.marks.iter().map(|mark| at.saturating_sub(mark.at).abs_diff(hop * *hops));
            errors.enumerate().min_by_key(|error| error.1).filter(|error| error.1 <= hop).map(|error| error.0)
        };
        let rests =
            || self.marks.iter().enumerate().filter(|(_, mark)| at_rest && mark.at_rest).map(|mark| mark.0);
        let mut windows: Vec<Window, MAX_WINDOWS> = Vec::new();
        for from in
            rests().next().into_iter().chain(rests().next_back()).chain(WINDOWS.iter().filter_map(nearest))
        {
            let (span, start) = (self.marks.len() - from, self.marks[from].at);
            if windows.iter().all(|window| window.span != span) {
                let Some(take) = self.take(start, at) else { continue };
                windows.extend(judge.fit(&take)?.map(|fit| Window::new(fit, span, take.length())));
            }
        }
        self.marks.extend([Mark { at, reached: real, left: real, at_rest, windows }]);
        Ok(())
    }

    /// `None` if the hands only rest, or it is too short or too long to be a sign.
    fn take(&self, start: Duration, end: Duration) -> Option<Take<'_>> {
        let (from, to) =
            (self.frames.partition_point(|f| f.at < start), self.frames.partition_point(|f| f.at <= end));
        let frames = self.frames.get(from..to).filter(|_| end.saturating_sub(start) <= MAX_SIGN_LENGTH)?;
        Take::new(frames).ok().filter(|take| !take.is_resting() && take.length() >= MIN_SIGN_LENGTH)
    }

    fn fit<J: Judge>(&self, start: Duration, end: Duration, judge: &mut J) -> Result<Option<Fit>, J::Error> {
        self.take(start, end).map_or(Ok(None), |take| judge.fit(&take))
    }

    /// Reports the signs that later frames are unlikely to change.
    pub fn decide<J: Judge>(
        &mut self,
        ending: Ending,
        judge: &mut J,
        report: &mut impl FnMut(Spotted),
    ) -> Result<(), J::Error> {
        let (cut, hop) = (best_cut(&self.marks), hop(judge));
        // A sign vouches for others within this time of it.
        let reach = hop * HOPS_IN_A_SIGN;
        let mut decided = 0;
        for (index, segment) in cut.iter().enumerate() {
            let (Window { fit, quality, .. }, start) = (segment.window, self.marks[segment.from].at);
            let vouches = |later: &Segment| {
                Self::can_vouch(&later.window)
                    && later.window.fit.sign != fit.sign
                    && self.is_ripe(later, ending, hop)
                    && self.marks[later.from].at <= self.marks[segment.to].at + reach * 2
            };
            let in_phrase = fit.leeway > 0.0
                && (self.voucher.is_some_and(|(sign, end)| sign != fit.sign && start <= end + reach * 2)
                    || cut[index + 1..].iter().any(vouches));
            let passes = (segment.whole && fit.excess >= 0.0)
                || quality >= if in_phrase { -fit.leeway } else { PART_BAR };
            if !(fit.clear && passes) {
                continue;
            }
            if !self.is_ripe(segment, ending, hop) {
                break;
            }
            self.settle(segment, decided, judge, report)?;
            decided = segment.to;
        }
        if ending == Ending::Certain {
            let last = self.marks.len() - 1;
            self.give_up(decided, last, judge, report);
            decided = last;
        }
        self.marks.drain(..decided);
        if ending >= Ending::Likely {
            self.voucher = None;
        }
        Ok(())
    }

    fn can_vouch(window: &Window) -> bool {
        window.fit.clear && window.fit.leeway > 0.0 && window.quality >= PART_BAR
    }

    fn is_ripe(&self, segment: &Segment, ending: Ending, hop: Duration) -> bool {
        let (now, window) = (self.marks[self.marks.len() - 1].at, segment.window);
        let (start, end, sure) =
            (self.marks[segment.from].at, self.marks[segment.to].at, window.quality >= SURE);
        let may_go_on = window.fit.longer.is_some_and(|length| now < start + length.mul_f32(1.25));
        match ending {
            Ending::Certain => true,
            _ if may_go_on => false,
            Ending::Likely => true,
            Ending::Possible if sure => true,
            _ => now - end >= hop * PATIENCE[usize::from(!sure)],
        }
    }

    /// Reports a segment, unless it is more of the last sign. Marks before `decided` are done with.
    fn settle<J: Judge>(
        &mut self,
        segment: &Segment,
        decided: usize,
        judge: &mut J,
        report: &mut impl FnMut(Spotted),
    ) -> Result<(), J::Error> {
        let (window, start, end) = (segment.window, self.marks[segment.from].at, self.marks[segment.to].at);
        if let Some(last) = self.last
            && let Some(quality) = self.continued(&last, &Reported { window, start, end }, judge)?
        {
            self.last = Some(Reported { end, window: last.window.at_least(quality), ..last });
            return Ok(());
        }
        self.last = Some(Reported { window, start, end });
        self.give_up(decided, segment.from, judge, report);
        if Self::can_vouch(&window) {
            self.voucher = Some((window.fit.sign, end));
        }
        report(Spotted {
            fit: Some(window.fit),
            start: self.marks[segment.from].left,
            end: self.marks[segment.to].reached,
        });
        Ok(())
    }

    /// If `next` is more of the last sign, the quality of the two together.
    fn continued<J: Judge>(
        &self,
        last: &Reported,
        next: &Reported,
        judge: &mut J,
    ) -> Result<Option<f32>, J::Error> {
        let (taught, parts) = (last.window.fit, [last.window.quality, next.window.quality]);
        let same = taught.sign == next.window.fit.sign;
        if same && self.take(next.start, next.end).is_some_and(|take| take.motion().is_still()) {
            return Ok(Some(parts[0]));
        }
        if next.start > last.end + taught.length {
            return Ok(None);
        }
        let joined = self.fit(last.start, next.end, judge)?.filter(|joined| joined.sign == taught.sign);
        Ok(joined.map(|joined| joined.excess - joined.caution).filter(|&joined| match same {
            true => {
                let stretch = libm::logf((next.end - last.start).div_duration_f32(taught.length * 2));
                stretch + REPEAT_GAIN * (parts[0].min(parts[1]) - joined) < 0.0
            }
            false => joined > parts[0].max(parts[1]),
        }))
    }

    /// Reports the movement between two marks as unknown, if there is enough of it to be a sign.
    fn give_up(&mut self, from: usize, to: usize, judge: &impl Judge, report: &mut impl FnMut(Spotted)) {
        let (from, to) = (&self.marks[from], &self.marks[to]);
        let shortest = if self.last.is_some() { judge.usual_length().mul_f32(0.8) } else { Duration::ZERO };
        let enough = self.take(from.at, to.at).is_some_and(|take| take.length() >= shortest);
        if let Some(start) = self.unexplained.take().or(enough.then_some(from.left)) {
            report(Spotted { fit: None, start, end: to.reached });
        }
    }
}
