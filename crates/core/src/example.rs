/// A sign in the form in which it is kept and compared.
pub trait Example: Clone {
    /// The length of its stored form.
    const BYTES: usize;
    /// Two takes that are at least this similar show the same movement.
    const SAME_MOVEMENT: f32;
    /// Two takes by one person that are less similar than this show different movements.
    const OTHER_MOVEMENT: f32;

    /// Appends the form in which it is stored.
    fn write(&self, bytes: &mut impl Extend<u8>);

    /// Reads what [`Self::write`] wrote. Returns `None` if the length is wrong.
    fn from_bytes(bytes: &[u8]) -> Option<Self>;

    /// How similar two signs are, up to 1. It behaves like the cosine between unit vectors.
    fn similarity(&self, other: &Self) -> f32;

    /// The length of the sum of the examples, taken as unit vectors.
    fn sum_norm(examples: &[Self]) -> f32;

    /// How similar the sign is to movements that the user has not taught.
    fn cohort(&self) -> Cohort {
        Cohort::default()
    }

    /// The probability that the movement holds more than one sign, or 0 if that is not known.
    fn several_signs(&self) -> f32 {
        0.0
    }
}

/// A sign's similarity to a fixed set of other movements, which is built into its encoder.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cohort {
    /// The mean similarity to the nearest few training signs. Different signs have close embeddings near
    /// those, so a high similarity there is weaker evidence.
    pub training_signs: f32,
    /// The similarity to the nearest idle movement, such as scratching. These play the part of a filler
    /// model in keyword spotting.
    pub idle_movements: f32,
}
