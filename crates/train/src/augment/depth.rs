//! Guesses how deep each joint of a hand lies, so that it can be seen from another side.
//!
//! A bone that looks shorter than it should must lean towards the camera or away from it. Fingers
//! curl towards the palm, which says which.

use fastrand::Rng;
use fewsign_core::landmarks::{HAND_POINTS, KNUCKLES, WRIST, parent_joint};
use fewsign_core::{Hand, Point, Side};

/// The length of the bone that ends at each joint, in palm lengths.
const BONES: [f32; HAND_POINTS] = [
    0.0, 0.33, 0.36, 0.3, 0.25, 0.97, 0.42, 0.25, 0.21, 0.95, 0.46, 0.28, 0.22, 0.9, 0.43, 0.26, 0.21, 0.85,
    0.33, 0.2, 0.18,
];
const PALM_WIDTH: f32 = 0.6;
/// A bone that shows this share of its length is taken to lie flat, because hands differ.
const FLAT: f32 = 0.92;

/// Another point of view, for all of one hand's steps.
pub struct Turn {
    /// How far a joint moves for each unit of its depth.
    parallax: Point,
    /// Which way the palm leans cannot be told, so it is drawn by lot.
    lean: f32,
}

impl Turn {
    pub fn new(parallax: Point, rng: &mut Rng) -> Self {
        Self { parallax, lean: if rng.bool() { 1.0 } else { -1.0 } }
    }

    pub fn apply(&self, hand: &Hand, side: Side) -> Hand {
        let [index, little] = [KNUCKLES[0], KNUCKLES[3]].map(|knuckle| hand[knuckle] - hand[WRIST]);
        let sizes = KNUCKLES.iter().map(|&knuckle| (hand[knuckle] - hand[WRIST]).norm() / BONES[knuckle]);
        let size = sizes.fold((index - little).norm() / PALM_WIDTH, f32::max);
        let curl = index.perp(&little).signum() * if side == Side::Left { 1.0 } else { -1.0 };
        let mut depths = [0.0; HAND_POINTS];
        for joint in 1..HAND_POINTS {
            let parent = parent_joint(joint);
            let hidden = (BONES[joint] * size * FLAT).powi(2) - (hand[joint] - hand[parent]).norm_squared();
            depths[joint] =
                depths[parent] + hidden.max(0.0).sqrt() * if parent == WRIST { self.lean } else { curl };
        }
        let palm = KNUCKLES.iter().map(|&knuckle| depths[knuckle]).sum::<f32>() / 6.0;
        std::array::from_fn(|joint| hand[joint] + self.parallax * (depths[joint] - palm))
    }
}
