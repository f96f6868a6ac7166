//! Template matching by dynamic time warping (DTW), which needs no learned weights.
//!
//! It uses the symmetric step pattern and the band of Sakoe and Chiba, on hand shape and position.

use crate::embedding::dot;
use crate::features::{centre, direction, size};
use crate::landmarks::{FINGERTIPS, Hand, KNUCKLE, KNUCKLES, Point, Side, WRIST};
use crate::motion::{Motion, STEPS, presence};
use crate::rejection::Rejection;
use crate::{Embedding, Example, Take};

/// Identifies this matcher's templates in a store. Any change to their numbers needs a new name.
pub const NAME: &str = "trace-1";
/// The calibration that `fewsign-train calibrate CORPUS dtw` prints.
pub const REJECTION: Rejection = Rejection {
    threshold: [0.0744, 0.2598, 0.0629],
    confidence: [-4.165, -1.963, -0.642, 11.867, 8.209],
    background: 0.0,
};

const PER_HAND: usize = 48;
const PER_STEP: usize = 2 * PER_HAND;
/// A step may be aligned with one this far before or after it. A wider band forgives more uneven timing,
/// but costs more and lets different signs align.
const BAND: usize = 4;

/// A sign as a sequence of steps. Each step holds the shape, place and heading of the dominant hand and
/// then of the other, as a unit vector, so that two steps compare by their cosine.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    steps: [[i8; PER_STEP]; STEPS],
}

impl Template {
    /// Makes the template of a take.
    pub fn new(take: &Take) -> Self {
        let motion = take.motion();
        let mut views = [motion.mirrored(), motion];
        views.sort_unstable_by(|a, b| lead(b).total_cmp(&lead(a)));
        let step = |step: usize| {
            let rows = [row(&views[0], step), row(&views[1], step).map(|value| value * weight::OTHER_HAND)];
            let values = rows.as_flattened();
            let scale = 127.0 / libm::sqrtf(values.iter().map(|value| value * value).sum());
            core::array::from_fn(|i| libm::rintf(values[i] * scale) as i8)
        };
        Self { steps: core::array::from_fn(step) }
    }
}

/// How much each part of a step counts. These were chosen on signs held out of the training corpus.
mod weight {
    pub const OTHER_HAND: f32 = 0.75;
    pub const PRESENCE: f32 = 0.8;
    pub const POINTING: f32 = 0.7;
    pub const FACING: f32 = 1.25;
    pub const FINGER_DIRECTION: f32 = 0.5;
    pub const PLACE: f32 = 0.9;
    pub const HEADING: f32 = 1.25;
    pub const REACH: f32 = 0.55;
    pub const STRAIGHTNESS: f32 = 1.0;
    pub const SPREAD: f32 = 1.1;
}

fn right_hand(motion: &Motion, step: usize) -> Option<&Hand> {
    motion.steps[step][Side::Right as usize].as_ref()
}

/// Scores how dominant the right hand is. A hand that is higher and moves more is more dominant.
fn lead(motion: &Motion) -> f32 {
    let of_step = |step: usize| {
        let hand = right_hand(motion, step)?;
        let last = right_hand(motion, step.saturating_sub(1)).unwrap_or(hand);
        Some(presence(hand) * (1.5 - centre(hand).y + (centre(hand) - centre(last)).norm() * 3.0))
    };
    (0..STEPS).filter_map(of_step).sum()
}

/// Describes the right hand at one step. Each number is measured from about its usual value, so that what
/// all signs share does not make them similar.
fn row(motion: &Motion, step: usize) -> [f32; PER_HAND] {
    let mut row = [0.0; PER_HAND];
    let hand = right_hand(motion, step);
    let share = hand.map_or(0.0, presence);
    row[0] = (share - 0.5) * weight::PRESENCE;
    if let Some(hand) = hand {
        let near = |step: usize| centre(right_hand(motion, step).unwrap_or(hand));
        let travel = near((step + 1).min(STEPS - 1)) - near(step.saturating_sub(1));
        let points = directions(hand)
            .chain(place(hand, motion.mouth))
            .chain([direction(travel, 0.08) * weight::HEADING]);
        let values = points.flat_map(<[f32; 2]>::from).chain(shape(hand));
        row[1..].iter_mut().zip(values).for_each(|(slot, value)| *slot = value * share);
    }
    row
}

/// The handshape in the middle of a motion, with the way that it faces and without. Two hands are summed, so it
/// does not matter which of them leads.
pub(crate) fn handshape(motion: &Motion) -> [Embedding; 2] {
    let (mut sums, mirrored) = ([[0.0; PER_HAND]; 2], motion.mirrored());
    for hand in [motion, &mirrored].into_iter().filter_map(|view| right_hand(view, STEPS / 2)) {
        let faced = directions(hand).flat_map(<[f32; 2]>::from).chain(shape(hand));
        sums[0].iter_mut().zip(faced).for_each(|(sum, value)| *sum += value);
        sums[1].iter_mut().zip(shape(hand)).for_each(|(sum, value)| *sum += value);
    }
    sums.map(|sum| Embedding::new(&sum))
}

/// Where the hand points, which way it faces, and where each finger points.
fn directions(hand: &Hand) -> impl Iterator<Item = Point> {
    let size = size(hand);
    let along = direction(hand[KNUCKLE] - hand[WRIST], 0.1 * size);
    let across = direction(hand[KNUCKLES[0]] - hand[KNUCKLES[3]], 0.2 * size);
    let finger = |tip: usize| {
        (direction(hand[tip] - hand[tip - 2], 0.15 * size) - along * 0.3) * weight::FINGER_DIRECTION
    };
    [(along - Point::new(0.3, -0.5)) * weight::POINTING, across * weight::FACING]
        .into_iter()
        .chain(FINGERTIPS.map(finger))
}

/// Encodes each axis of the hand's position as an angle, so that the cosine between two places falls with
/// their distance.
fn place(hand: &Hand, mouth: Point) -> [Point; 2] {
    let place = (hand[KNUCKLE] + hand[FINGERTIPS[1]]) / 2.0 - mouth - Point::new(-0.25, 0.55);
    [place.x * 2.5, place.y * 2.2]
        .map(|angle| Point::new(libm::sinf(angle), libm::cosf(angle) - 0.5) * weight::PLACE)
}

/// How far each finger reaches, how straight it is, and how far it is from each other one.
fn shape(hand: &Hand) -> impl Iterator<Item = f32> {
    const USUAL_REACH: [f32; 5] = [0.75, 1.05, 0.9, 0.75, 0.75];
    let (middle, size) = (centre(hand), size(hand));
    let apart = move |a: usize, b: usize| (hand[a] - hand[b]).norm() / size;
    FINGERTIPS.into_iter().enumerate().flat_map(move |(finger, tip)| {
        let reach = (hand[tip] - middle).norm() / size - USUAL_REACH[finger];
        let length: f32 = (tip - 3..tip).map(|joint| apart(joint, joint + 1)).sum();
        let straightness = apart(tip, tip - 3) / (length + 0.05) - 0.75;
        let spread =
            move |other: usize| apart(tip, FINGERTIPS[other]) - if other + 1 == finger { 0.4 } else { 0.65 };
        let spreads = (0..finger).map(move |other| spread(other) * weight::SPREAD);
        [reach * weight::REACH, straightness * weight::STRAIGHTNESS].into_iter().chain(spreads)
    })
}

impl Example for Template {
    const BYTES: usize = STEPS * PER_STEP;
    const SAME_MOVEMENT: f32 = 0.88;
    const OTHER_MOVEMENT: f32 = 0.7;

    fn write(&self, bytes: &mut impl Extend<u8>) {
        bytes.extend(self.steps.as_flattened().iter().map(|value| value.cast_unsigned()));
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (steps, []) = bytemuck::cast_slice(bytes).as_chunks() else { return None };
        Some(Self { steps: steps.try_into().ok()? })
    }

    /// The mean cosine along the best alignment. A diagonal move counts twice, so that every
    /// alignment has the same total weight.
    fn similarity(&self, other: &Self) -> f32 {
        const FAR: i32 = i32::MIN / 2;
        let mut above = [FAR; STEPS + 1];
        above[0] = 0;
        for (i, step) in self.steps.iter().enumerate() {
            let mut best = [FAR; STEPS + 1];
            for j in i.saturating_sub(BAND)..STEPS.min(i + BAND + 1) {
                let cosine = dot(step, &other.steps[j]);
                best[j + 1] = cosine + (above[j] + cosine).max(above[j + 1]).max(best[j]);
            }
            above = best;
        }
        (above[STEPS] as f32 / (2 * STEPS * 127 * 127) as f32).min(1.0)
    }

    /// This is estimated from a few of the pairs, so that the time is linear in the number of examples.
    fn sum_norm(examples: &[Self]) -> f32 {
        let count = examples.len() as f32;
        let pairs = || (1..examples.len()).flat_map(|i| (i.saturating_sub(4)..i).map(move |j| (i, j)));
        let usual = pairs().map(|(i, j)| examples[i].similarity(&examples[j])).sum::<f32>()
            / pairs().count().max(1) as f32;
        libm::sqrtf(count + count * (count - 1.0) * usual.max(0.0))
    }
}
