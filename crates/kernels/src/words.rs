//! Buffers of 32-bit words, and the packing of weights into them.

use crate::isa::Simd;

const LINE_WORDS: usize = 16;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([i32; LINE_WORDS]);

/// Words aligned to cache lines, so that no vector straddles two.
#[derive(Default)]
pub struct Words(Vec<Line>);

impl Words {
    /// Makes room for `len` words. It never shrinks, so a warm buffer does not allocate.
    pub fn reserve(&mut self, len: usize) -> *mut i32 {
        let lines = len.div_ceil(LINE_WORDS);
        if lines > self.0.len() {
            self.0.resize(lines, Line([0; LINE_WORDS]));
        }
        self.0.as_mut_ptr().cast()
    }

    pub fn as_ptr(&self) -> *const i32 {
        self.0.as_ptr().cast()
    }

    /// Packs weight vectors. `lanes(vector)` yields a slice for each lane, which starts with that
    /// lane's weights. Those that it lacks are zero.
    pub fn pack<'a, S: Simd, L: Iterator<Item = &'a [i8]>>(
        vectors: usize,
        lanes: impl Fn(usize) -> L,
    ) -> Self {
        let (mut words, len) = (Words::default(), S::LANES * S::GROUP);
        let start = words.reserve(vectors * len / 4);
        // SAFETY: that many words were just reserved, and any bytes make a valid word.
        let bytes = unsafe { std::slice::from_raw_parts_mut(start.cast::<i8>(), vectors * len) };
        for (vector, bytes) in bytes.chunks_exact_mut(len).enumerate() {
            for (lane, weights) in lanes(vector).take(S::LANES).enumerate() {
                for place in 0..S::GROUP {
                    S::place_weight(bytes, lane, place, weights.get(place).copied().unwrap_or(0));
                }
            }
        }
        words
    }
}
