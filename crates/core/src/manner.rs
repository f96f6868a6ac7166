//! What an example leaves out of a sign: how long it takes, and on which side it is made.

use core::time::Duration;

use nalgebra::Vector3;

use crate::features::centre;
use crate::motion::{STEPS, presence};
use crate::{Side, Take};

/// A sign with less lean than this is its own mirror image.
const LEAST_LEAN: f32 = 0.3;
/// Two leans are the same, or opposite, when their cosine is this far from 0.
const AGREEMENT: f32 = 0.5;

/// How a sign is made.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Manner {
    /// How long it takes, without long pauses.
    pub length: Duration,
    /// Which hand is up more, where the hands are, and where they go. A mirror negates each.
    lean: Vector3<f32>,
}

impl Manner {
    /// Its size as bytes.
    pub const BYTES: usize = 16;

    /// Of one take.
    pub fn of(take: &Take) -> Self {
        let (mut sum, mut total) = (Vector3::zeros(), f32::EPSILON);
        for (step, hands) in take.motion().steps.iter().enumerate() {
            let late = 2.0 * (step as f32 + 0.5) / STEPS as f32 - 1.0;
            for (side, hand) in Side::BOTH.into_iter().zip(hands) {
                let Some(hand) = hand else { continue };
                let (place, left) = (centre(hand), if side == Side::Left { 1.0 } else { -1.0 });
                let weight = presence(hand) * (1.5 - place.y);
                sum += Vector3::new(left, place.x, 3.0 * late * place.x) * weight;
                total += weight;
            }
        }
        let lean = (sum / total).map(|value| if value.is_finite() { value } else { 0.0 });
        Self { length: take.length(), lean }
    }

    /// Of a sign with these examples. It leans only if they all lean the same way.
    pub fn of_all(examples: impl ExactSizeIterator<Item = Self> + Clone) -> Self {
        let count = examples.len().max(1);
        let mean = Self {
            length: examples.clone().map(|one| one.length).sum::<Duration>() / count as u32,
            lean: examples.clone().map(|one| one.lean).sum::<Vector3<f32>>() / count as f32,
        };
        let agreed = examples.into_iter().all(|one| one.agreement(&mean) > AGREEMENT);
        Self { lean: if agreed { mean.lean } else { Vector3::zeros() }, ..mean }
    }

    /// Whether the two are made on opposite sides.
    pub fn opposes(&self, other: &Self) -> bool {
        self.agreement(other) < -AGREEMENT
    }

    fn agreement(&self, other: &Self) -> f32 {
        let directions = self.lean.try_normalize(LEAST_LEAN).zip(other.lean.try_normalize(LEAST_LEAN));
        directions.map_or(0.0, |(own, other)| own.dot(&other))
    }

    /// The form in which it is stored.
    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        bytemuck::cast(
            [self.length.as_secs_f32(), self.lean.x, self.lean.y, self.lean.z].map(f32::to_le_bytes),
        )
    }

    /// The inverse of [`Self::to_bytes`].
    pub fn from_bytes(bytes: [u8; Self::BYTES]) -> Option<Self> {
        let [seconds, lean @ ..] = bytemuck::cast::<_, [[u8; 4]; 4]>(bytes).map(f32::from_le_bytes);
        let length = Duration::try_from_secs_f32(seconds)
            .ok()
            .filter(|&length| length <= crate::limits::MAX_CLIP_LENGTH)?;
        Some(Self { length, lean: lean.into() })
    }
}
