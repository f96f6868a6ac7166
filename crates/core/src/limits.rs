//! Every fixed capacity, in one place.

use core::time::Duration;

/// The most signs in a support set.
pub const MAX_SIGNS: usize = 2048;
/// The most examples in a support set, over all its signs.
pub const MAX_EXAMPLES: usize = 8192;
/// The length of an embedding. An encoder may give a shorter one.
pub const EMBEDDING_LEN: usize = 192;
/// The longest sign. Hands that stay up for longer are not making one sign.
pub const MAX_SIGN_LENGTH: Duration = Duration::from_secs(10);
/// A clip to teach, classify or train on may last this long.
pub const MAX_CLIP_LENGTH: Duration = Duration::from_secs(120);
/// The longest gloss, in bytes of UTF-8.
pub const MAX_GLOSS_BYTES: usize = 128;
/// The highest frame rate of any source.
pub const MAX_FPS: f64 = 1000.0;
/// The lowest frame rate of any source.
pub const MIN_FPS: f64 = 0.1;
/// The most words in a list for fingerspelling.
pub const MAX_WORDS: usize = 20_000;
/// The most letters in all of a list's words together.
pub const MAX_LIST_LETTERS: usize = 300_000;
/// The most letters in an alphabet.
pub const MAX_LETTERS: usize = 256;
/// The most field examples in a store, over all its signs.
pub const MAX_FIELD_EXAMPLES: usize = 256;
/// The most field examples that one sign may be allowed.
pub const MAX_FIELD_EXAMPLES_EACH: u8 = 10;
