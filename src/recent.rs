//! The last few seconds of landmarks, from which a movement can be cut once it has ended.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Duration;

use fewsign_core::Frame;
use fewsign_core::limits::MAX_SIGN_LENGTH;

/// The longest sign, with its pauses.
const KEPT: Duration = MAX_SIGN_LENGTH.saturating_add(Duration::from_secs(5));

#[derive(Default)]
pub struct Recent(VecDeque<Frame>);

impl Recent {
    pub fn push(&mut self, frame: &Frame) {
        self.forget_before(frame.at.saturating_sub(KEPT));
        self.0.push_back(frame.clone());
    }

    pub fn forget_before(&mut self, time: Duration) {
        self.0.drain(..self.0.partition_point(|kept| kept.at < time));
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn cut(&self, span: RangeInclusive<Duration>) -> Vec<Frame> {
        self.0.iter().filter(|frame| span.contains(&frame.at)).cloned().collect()
    }
}
