use crate::Example;
use crate::limits::EMBEDDING_LEN;

/// What an encoder makes of a sign: a direction, kept as bytes so that a full support set is
/// small and a comparison gives the same answer on every processor.
#[derive(Clone, Debug, PartialEq)]
pub struct Embedding {
    values: [i8; EMBEDDING_LEN],
    inverse_norm: f32,
}

impl Embedding {
    /// The direction of `values`. Numbers past [`EMBEDDING_LEN`] are left out.
    pub fn new(values: &[f32]) -> Self {
        let scale = 127.0 / values.iter().fold(1e-30, |most, value| value.abs().max(most));
        Self::of_values(core::array::from_fn(|i| values.get(i).map_or(0, |v| libm::rintf(v * scale) as i8)))
    }

    fn of_values(values: [i8; EMBEDDING_LEN]) -> Self {
        Self { values, inverse_norm: 1.0 / libm::sqrtf(dot(&values, &values).max(1) as f32) }
    }
}

impl Example for Embedding {
    fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.values)
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytemuck::cast_slice(bytes).try_into().ok().map(Self::of_values)
    }

    fn similarity(&self, other: &Self) -> f32 {
        dot(&self.values, &other.values) as f32 * (self.inverse_norm * other.inverse_norm)
    }

    fn sum_norm(examples: &[Self]) -> f32 {
        let mut sum = [0.0; EMBEDDING_LEN];
        for Self { values, inverse_norm } in examples {
            sum.iter_mut().zip(values).for_each(|(sum, &value)| *sum += f32::from(value) * inverse_norm);
        }
        libm::sqrtf(sum.iter().map(|value| value * value).sum())
    }
}

pub(crate) fn dot<const N: usize>(a: &[i8; N], b: &[i8; N]) -> i32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}
