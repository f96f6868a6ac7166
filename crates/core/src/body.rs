//! Body-centred coordinates, which remove the signer's distance and the camera's tilt.
//!
//! The origin is midway between the shoulders, and the unit is their width. The x axis runs along the
//! shoulders towards the signer's left, and y points down.

use crate::landmarks::{Frame, Hand, KNUCKLE, Point, Side};

/// A hand is raised when its middle knuckle is above this line, which is at about the waist. A lower line
/// catches lower signs, but also more resting hands.
pub const RAISED_ABOVE: f32 = 1.05;
/// A hand below this line is not part of any sign, so a tracker need not follow it.
pub const IGNORED_BELOW: f32 = 1.25;

/// [`median_over`] samples at most this many frames, spread evenly, so that it needs no allocation.
const MEDIAN_SAMPLES: usize = 64;

/// Where a signer's shoulders are.
#[derive(Clone, Copy, Debug)]
pub struct Shoulders {
    middle: Point,
    /// The vector from the shoulder on the image's left to the one on its right.
    span: Point,
}

impl Shoulders {
    /// Takes the two shoulders in any unit that is the same for x and y. Returns `None` if they coincide.
    pub fn new(left: Point, right: Point) -> Option<Self> {
        let span = if left.x < right.x { right - left } else { left - right };
        span.norm_squared().is_normal().then_some(Self { middle: (left + right) / 2.0, span })
    }

    /// Finds the shoulders in one frame.
    pub fn of_frame(frame: &Frame) -> Option<Self> {
        let [left, right] = Side::BOTH.map(|side| frame.square(side.shoulder()));
        Self::new(left?, right?)
    }

    /// Finds the median position of the shoulders over a clip.
    pub fn of_clip(frames: &[Frame]) -> Option<Self> {
        let [left, right] = Side::BOTH.map(|side| median_over(frames, |f| f.square(side.shoulder())));
        Self::new(left?, right?)
    }

    /// The point midway between the shoulders.
    pub fn middle(&self) -> Point {
        self.middle
    }

    /// The distance between the shoulders.
    pub fn width(&self) -> f32 {
        self.span.norm()
    }

    /// Converts a point to body-centred coordinates.
    pub fn locate(&self, point: Point) -> Point {
        let offset = point - self.middle;
        Point::new(self.span.dot(&offset), self.span.perp(&offset)) / self.span.norm_squared()
    }

    /// The inverse of [`Self::locate`], in fractions of an image of this aspect ratio.
    pub fn to_image(&self, place: Point, aspect: f32) -> Point {
        let square = self.middle + self.span * place.x + Point::new(-self.span.y, self.span.x) * place.y;
        Point::new(square.x / aspect, square.y)
    }

    /// Converts one hand of a frame to body-centred coordinates.
    pub fn hand(&self, frame: &Frame, side: Side) -> Option<Hand> {
        Some(frame.hand(side)?.map(|point| self.locate(point)))
    }

    /// How far below the shoulders the frame's higher hand is.
    pub fn top_hand(&self, frame: &Frame) -> Option<f32> {
        let depth = |side| Some(self.locate(frame.hand(side)?[KNUCKLE]).y);
        Side::BOTH.into_iter().filter_map(depth).reduce(f32::min)
    }

    /// Whether the frame has a raised hand.
    pub fn hand_raised(&self, frame: &Frame) -> bool {
        self.top_hand(frame).is_some_and(|depth| depth < RAISED_ABOVE)
    }
}

/// The last shoulders that were seen, which stand in when a frame has none.
#[derive(Default)]
pub(crate) struct LastShoulders(Option<[Point; 2]>);

impl LastShoulders {
    /// Takes the next frame, and returns it with shoulders if any have been seen.
    pub fn fill_in(&mut self, frame: &Frame) -> Frame {
        let mut frame = frame.clone();
        let [left, right] = Side::BOTH.map(Side::shoulder);
        if Shoulders::of_frame(&frame).is_some() {
            self.0 = Some([frame.points[left], frame.points[right]]);
        } else if let Some(last) = self.0 {
            [frame.points[left], frame.points[right]] = last;
        }
        frame
    }
}

/// The median of a point, over the frames that have it.
pub(crate) fn median_over(frames: &[Frame], point: impl Fn(&Frame) -> Option<Point>) -> Option<Point> {
    let seen = || frames.iter().filter_map(&point);
    let step = seen().count().div_ceil(MEDIAN_SAMPLES);
    if step == 0 {
        return None;
    }
    let mut samples: heapless::Vec<Point, MEDIAN_SAMPLES> = seen().step_by(step).collect();
    Some(Point::from_fn(|axis, _| {
        samples.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        (samples[samples.len() / 2][axis] + samples[(samples.len() - 1) / 2][axis]) / 2.0
    }))
}
