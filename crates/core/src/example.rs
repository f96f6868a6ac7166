/// A sign in the form in which it is kept and compared.
pub trait Example: Clone {
    /// Its size as bytes.
    const BYTES: usize;
    /// Two takes at least this alike are of one movement.
    const SAME_MOVEMENT: f32;

    /// Appends the form in which it is stored.
    fn write(&self, bytes: &mut impl Extend<u8>);

    /// The inverse of [`Self::write`]. `None` if the length is wrong.
    fn from_bytes(bytes: &[u8]) -> Option<Self>;

    /// How alike two signs are, up to 1. It behaves as the cosine between unit vectors does.
    fn similarity(&self, other: &Self) -> f32;

    /// The length of the sum of those unit vectors.
    fn sum_norm(examples: &[Self]) -> f32;

    /// How alike it is to things that nobody has taught.
    fn background(&self) -> Background {
        Background::default()
    }
}

/// How alike a sign is to what its encoder knows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Background {
    /// To the few nearest of the signs that it was trained on. Different signs crowd together
    /// near those, so a likeness there says less.
    pub crowding: f32,
    /// To the nearest movement that is no sign.
    pub idleness: f32,
}
