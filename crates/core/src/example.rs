/// A sign in the form in which it is kept and compared.
pub trait Example: Clone {
    /// The form in which it is stored.
    fn as_bytes(&self) -> &[u8];

    /// The inverse of [`Self::as_bytes`]. `None` if the length is wrong.
    fn from_bytes(bytes: &[u8]) -> Option<Self>;

    /// How alike two signs are, up to 1. It behaves as the cosine between unit vectors does.
    fn similarity(&self, other: &Self) -> f32;

    /// The length of the sum of those unit vectors.
    fn sum_norm(examples: &[Self]) -> f32;
}
