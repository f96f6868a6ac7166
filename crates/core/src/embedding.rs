use crate::limits::EMBEDDING_LEN;
use crate::{Cohort, Example};

/// An encoder's output for one sign. It is a direction, quantised to bytes so that a full support set is
/// small and a comparison gives the same answer on every processor.
#[derive(Clone, Debug, PartialEq)]
pub struct Embedding {
    values: [i8; EMBEDDING_LEN],
    inverse_norm: f32,
    cohort: Cohort,
    several_signs: f32,
}

impl Embedding {
    /// Quantises the direction of `values`. Numbers past [`EMBEDDING_LEN`] are left out.
    pub fn new(values: &[f32]) -> Self {
        let scale = 127.0 / values.iter().fold(1e-30, |most, value| value.abs().max(most));
        Self::of_values(core::array::from_fn(|i| values.get(i).map_or(0, |v| libm::rintf(v * scale) as i8)))
    }

    /// Attaches the embedding's similarities to its encoder's cohort.
    pub fn with_cohort(self, cohort: Cohort) -> Self {
        Self { cohort, ..self }
    }

    /// Attaches the probability that the movement holds more than one sign.
    pub fn with_several_signs(self, several_signs: f32) -> Self {
        Self { several_signs, ..self }
    }

    /// The embedding as a unit vector.
    pub fn direction(&self) -> [f32; EMBEDDING_LEN] {
        self.values.map(|value| f32::from(value) * self.inverse_norm)
    }

    fn of_values(values: [i8; EMBEDDING_LEN]) -> Self {
        Self {
            values,
            inverse_norm: 1.0 / libm::sqrtf(dot(&values, &values).max(1) as f32),
            cohort: Cohort::default(),
            several_signs: 0.0,
        }
    }
}

impl Example for Embedding {
    const BYTES: usize = EMBEDDING_LEN + 12;
    const SAME_MOVEMENT: f32 = 0.8;
    const OTHER_MOVEMENT: f32 = 0.6;

    fn write(&self, bytes: &mut impl Extend<u8>) {
        bytes.extend(self.values.map(i8::cast_unsigned));
        let Cohort { training_signs, idle_movements } = self.cohort;
        bytes.extend(
            [training_signs, idle_movements, self.several_signs].into_iter().flat_map(f32::to_le_bytes),
        );
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (values, rest) = bytes.split_first_chunk()?;
        let (numbers, []) = rest.as_chunks() else { return None };
        let [training_signs, idle_movements, several_signs] =
            <[_; 3]>::try_from(numbers).ok()?.map(f32::from_le_bytes);
        let cohort = Cohort { training_signs, idle_movements };
        Some(Self { cohort, several_signs, ..Self::of_values(values.map(u8::cast_signed)) })
    }

    fn cohort(&self) -> Cohort {
        self.cohort
    }

    fn several_signs(&self) -> f32 {
        self.several_signs
    }

    fn similarity(&self, other: &Self) -> f32 {
        dot(&self.values, &other.values) as f32 * (self.inverse_norm * other.inverse_norm)
    }

    fn sum_norm(examples: &[Self]) -> f32 {
        let mut sum = [0.0; EMBEDDING_LEN];
        for example in examples {
            sum.iter_mut().zip(example.direction()).for_each(|(sum, value)| *sum += value);
        }
        libm::sqrtf(sum.iter().map(|value| value * value).sum())
    }
}

/// In runs of 32, the compiler unrolls the products and fills whole vectors with them.
pub(crate) fn dot<const N: usize>(a: &[i8; N], b: &[i8; N]) -> i32 {
    const { assert!(N.is_multiple_of(32)) };
    let run = |(a, b): (&[i8; 32], &[i8; 32])| {
        a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>()
    };
    a.as_chunks().0.iter().zip(b.as_chunks().0).map(run).sum()
}
