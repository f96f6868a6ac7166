//! The frames of the movement in progress, in fixed memory.

use core::time::Duration;

use heapless::Vec;

use crate::limits::MAX_SIGN_LENGTH;
use crate::spotter::MIN_SIGN_LENGTH;
use crate::{Frame, Take};

/// Frames are kept no closer together than this, which bounds their number at any frame rate.
const CLOSEST_FRAMES: Duration = Duration::from_millis(25);
/// The longest sign, and room to go on before old frames must be dropped.
const MAX_FRAMES: usize = (MAX_SIGN_LENGTH.as_millis() / CLOSEST_FRAMES.as_millis()) as usize + 64;

/// Holds at least the last [`MAX_SIGN_LENGTH`] of frames.
#[derive(Default)]
pub struct FrameBuffer(Vec<Frame, MAX_FRAMES>);

impl FrameBuffer {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn push(&mut self, frame: Frame) {
        if self.0.last().is_some_and(|last| frame.at - last.at < CLOSEST_FRAMES) {
            return;
        }
        if self.0.is_full() {
            self.0.retain(|kept| frame.at - kept.at <= MAX_SIGN_LENGTH);
        }
        self.0.extend([frame]);
    }

    /// The frames from `start` to `end`, both included.
    pub fn span(&self, start: Duration, end: Duration) -> &[Frame] {
        let (from, to) = (self.0.partition_point(|f| f.at < start), self.0.partition_point(|f| f.at <= end));
        self.0.get(from..to).unwrap_or_default()
    }

    /// Cuts out a movement. Returns `None` if the hands only rest, or if it is too short or too long to be
    /// a sign.
    pub fn take(&self, start: Duration, end: Duration) -> Option<Take<'_>> {
        let frames = (end.saturating_sub(start) <= MAX_SIGN_LENGTH).then(|| self.span(start, end))?;
        Take::new(frames).ok().filter(|take| !take.is_resting() && take.length() >= MIN_SIGN_LENGTH)
    }
}
