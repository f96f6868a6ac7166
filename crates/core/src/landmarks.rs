//! The 75 points of a signer: MediaPipe's 33 of the body, then 21 of each hand.

use core::ops::Range;
use core::time::Duration;

/// A position. Its coordinates are NaN where it is missing.
pub type Point = nalgebra::Vector2<f32>;
/// The points of one hand: the wrist, then four for each finger, thumb first.
pub type Hand = [Point; HAND_POINTS];

/// A point that was not seen.
pub const MISSING: Point = Point::new(f32::NAN, f32::NAN);
/// The number of points on the body.
pub const BODY_POINTS: usize = 33;
/// The number of points on one hand.
pub const HAND_POINTS: usize = 21;
/// The number of points in a frame.
pub const POINTS: usize = BODY_POINTS + 2 * HAND_POINTS;

/// The tip of the nose, among the body's points.
pub const NOSE: usize = 0;
/// The corners of the mouth, among the body's points.
pub const MOUTH: [usize; 2] = [9, 10];
/// The wrist, among a hand's points.
pub const WRIST: usize = 0;
/// The middle finger's knuckle, among a hand's points.
pub const KNUCKLE: usize = 9;
/// The knuckles of the four fingers, among a hand's points.
pub const KNUCKLES: [usize; 4] = [5, 9, 13, 17];
/// The fingertips, thumb first, among a hand's points.
pub const FINGERTIPS: [usize; 5] = [4, 8, 12, 16, 20];

/// The joint that `joint` of a hand hangs from.
pub const fn parent_joint(joint: usize) -> usize {
    if joint % 4 == 1 { WRIST } else { joint - 1 }
}

/// Whether a point was seen.
pub fn is_present(point: &Point) -> bool {
    point.x.is_finite() && point.y.is_finite()
}

/// The signer's own left or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// On the right of an unmirrored image.
    Left,
    /// On the left of an unmirrored image.
    Right,
}

impl Side {
    /// Both sides, in the order of their points.
    pub const BOTH: [Side; 2] = [Side::Left, Side::Right];

    /// The word for it.
    pub const fn name(self) -> &'static str {
        ["left", "right"][self as usize]
    }

    /// The opposite side.
    pub const fn other(self) -> Side {
        Side::BOTH[1 - self as usize]
    }

    /// The index of this side's shoulder in a frame.
    pub const fn shoulder(self) -> usize {
        11 + self as usize
    }

    /// The index of this side's elbow in a frame.
    pub const fn elbow(self) -> usize {
        13 + self as usize
    }

    /// The index of this side's wrist among the body's points.
    pub const fn wrist(self) -> usize {
        15 + self as usize
    }

    /// The indices of this side's index and little knuckles among the body's points.
    pub const fn knuckles(self) -> [usize; 2] {
        [19 + self as usize, 17 + self as usize]
    }

    /// The indices of this side's hand in a frame.
    pub const fn hand(self) -> Range<usize> {
        let start = BODY_POINTS + self as usize * HAND_POINTS;
        start..start + HAND_POINTS
    }
}

/// The landmarks of a signer at one moment.
#[derive(Clone, Debug)]
pub struct Frame {
    /// Time since the start of the source.
    pub at: Duration,
    /// The image's width over its height.
    pub aspect: f32,
    /// Each point's x and y, as fractions of the unmirrored image's width and height.
    pub points: [Point; POINTS],
}

impl Frame {
    /// A frame with nobody in it.
    pub const fn empty(at: Duration, aspect: f32) -> Self {
        Self { at, aspect, points: [MISSING; POINTS] }
    }

    /// A point in image heights, so that x and y have the same unit.
    pub fn square(&self, index: usize) -> Option<Point> {
        let point = self.points[index];
        is_present(&point).then(|| Point::new(point.x * self.aspect, point.y))
    }

    /// A hand in image heights, if most of it was seen.
    ///
    /// A missing joint takes the place of the one that it hangs from.
    pub fn hand(&self, side: Side) -> Option<Hand> {
        let points = &self.points[side.hand()];
        // Nearly every hand is whole or absent, and these two cases need no search.
        match points.iter().filter(|point| is_present(point)).count() {
            HAND_POINTS => {
                return Some(core::array::from_fn(|i| Point::new(points[i].x * self.aspect, points[i].y)));
            }
            count if count <= HAND_POINTS / 2 => return None,
            _ => {}
        }
        let seen: [Option<Point>; HAND_POINTS] =
            core::array::from_fn(|joint| self.square(side.hand().start + joint));
        let mut hand = [*seen.iter().flatten().next()?; HAND_POINTS];
        for joint in 1..HAND_POINTS {
            hand[joint] = seen[joint].unwrap_or(hand[parent_joint(joint)]);
        }
        Some(hand)
    }

    /// Interpolates between this frame and `next`. A point that only one of them has is kept up to about
    /// half way.
    pub fn towards(&self, next: &Frame, at: Duration) -> Frame {
        let share = (at - self.at).div_duration_f32(next.at - self.at);
        let points = core::array::from_fn(|i| {
            let between = self.points[i].lerp(&next.points[i], share);
            let choices = [(between, true), (self.points[i], share < 0.55), (next.points[i], share > 0.45)];
            choices
                .into_iter()
                .find(|(point, near)| *near && is_present(point))
                .map_or(MISSING, |choice| choice.0)
        });
        Frame { at, aspect: self.aspect, points }
    }
}
