//! Matching with no learned weights: dynamic time warping on hand shape and position.

use crate::embedding::dot;
use crate::features::{centre, direction, size};
use crate::landmarks::{FINGERTIPS, Hand, KNUCKLE, KNUCKLES, Point, Side, WRIST};
use crate::motion::{Motion, STEPS, presence};
use crate::rejection::Rejection;
use crate::{Example, Take};

/// Names this matcher in a store. Any change to a trace's numbers needs a new one.
pub const NAME: &str = "trace-1";
/// Fitted by `fewsign-train calibrate`.
pub const REJECTION: Rejection = Rejection { weights: [0.0, 0.2, 0.0] };

const PER_HAND: usize = 48;
const PER_STEP: usize = 2 * PER_HAND;
/// A step may be matched with one this far before or after it.
const BAND: usize = 4;

/// A sign as a path: the shape, place and heading of its leading hand and then of the other, at
/// each step. Each step has length 1, so two steps compare by their cosine.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    steps: [[i8; PER_STEP]; STEPS],
}

#[doc(hidden)]
pub static KNOBS: [core::sync::atomic::AtomicU32; 12] = [const { core::sync::atomic::AtomicU32::new(0) }; 12];
fn k(i: usize) -> f32 {
    f32::from_bits(KNOBS[i].load(core::sync::atomic::Ordering::Relaxed))
}

impl Trace {
    /// Describes a sign.
    pub fn new(take: &Take) -> Self {
        let motion = take.motion();
        let motion =
            [motion.mirrored(), motion].into_iter().max_by(|a, b| lead(a).total_cmp(&lead(b))).unwrap();
        let mirrored = motion.mirrored();
        Self {
            steps: core::array::from_fn(|step| {
                let rows = [(&motion, 1.0), (&mirrored, k(0))]
                    .map(|(seen, weight)| row(seen, step).map(|v| v * weight));
                let values = rows.as_flattened();
                let scale = 127.0 / libm::sqrtf(values.iter().map(|v| v * v).sum::<f32>()).max(1e-6);
                core::array::from_fn(|i| libm::rintf(values[i] * scale) as i8)
            }),
        }
    }
}

fn right_hand(motion: &Motion, step: usize) -> Option<&Hand> {
    motion.steps[step][Side::Right as usize].as_ref()
}

/// How much the right hand leads: the higher it is and the more it moves, the more.
fn lead(motion: &Motion) -> f32 {
    let of_step = |step: usize| {
        let hand = right_hand(motion, step)?;
        let travel = right_hand(motion, step.saturating_sub(1))
            .map_or(0.0, |last| (centre(hand) - centre(last)).norm());
        Some(presence(hand) * (1.5 - centre(hand).y - centre(hand).x * k(9) + travel * k(10)))
    };
    (0..STEPS).filter_map(of_step).sum()
}

fn row(motion: &Motion, step: usize) -> [f32; PER_HAND] {
    let mut values = heapless::Vec::<f32, PER_HAND>::new();
    let hand = right_hand(motion, step);
    let weight = hand.map_or(0.0, presence);
    if let Some(hand) = hand {
        let (middle, size) = (centre(hand), size(hand));
        let mut point = |point: Point, weight: f32| values.extend((point * weight).iter().copied());
        let along = direction(hand[KNUCKLE] - hand[WRIST], 0.1 * size);
        point(along - Point::new(0.3, -0.5), k(1));
        point(direction(hand[KNUCKLES[0]] - hand[KNUCKLES[3]], 0.2 * size), k(2));
        for tip in FINGERTIPS {
            point(direction(hand[tip] - hand[tip - 2], 0.15 * size) - along * 0.3, k(3));
        }
        let place = (hand[KNUCKLE] + hand[FINGERTIPS[1]]) / 2.0 - motion.mouth - Point::new(-0.25, 0.55);
        for phase in [place.x * 2.5, place.y * 2.2] {
            point(Point::new(libm::sinf(phase), libm::cosf(phase) - 0.5), k(4));
        }
        let [before, after] = [step.saturating_sub(1), (step + 1).min(STEPS - 1)]
            .map(|s| right_hand(motion, s).unwrap_or(hand));
        point(direction(centre(after) - centre(before), 0.08), k(5));
        let reach = |a: usize, b: usize| (hand[a] - hand[b]).norm() / size;
        for (tip, usual) in FINGERTIPS.into_iter().zip([0.75, 1.05, 0.9, 0.75, 0.75]) {
            values.extend([((hand[tip] - middle).norm() / size - usual) * k(6)]);
            let straight = reach(tip, tip - 3)
                / (reach(tip, tip - 1) + reach(tip - 1, tip - 2) + reach(tip - 2, tip - 3) + 0.05);
            values.extend([(straight - 0.75) * k(7)]);
        }
        for (finger, &tip) in FINGERTIPS.iter().enumerate() {
            values.extend(
                FINGERTIPS[..finger].iter().map(|&other| {
                    (reach(tip, other) - if finger - other / 4 == 0 { 0.4 } else { 0.65 }) * k(8)
                }),
            );
        }
    }
    core::array::from_fn(|i| {
        if i + 1 == PER_HAND { (weight - 0.5) * k(11) } else { values.get(i).map_or(0.0, |v| v * weight) }
    })
}

impl Example for Trace {
    fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.steps.as_flattened())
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

    /// From a few of the pairs, so that the time grows no faster than the examples.
    fn sum_norm(examples: &[Self]) -> f32 {
        let count = examples.len() as f32;
        let pairs = || (1..examples.len()).flat_map(|i| (i.saturating_sub(4)..i).map(move |j| (i, j)));
        let usual = pairs().map(|(i, j)| examples[i].similarity(&examples[j])).sum::<f32>()
            / pairs().count().max(1) as f32;
        libm::sqrtf(count + count * (count - 1.0) * usual.max(0.0))
    }
}
