//! AVX2. Its byte multiply (`vpmaddubsw`) saturates, so words hold two 16-bit numbers instead. With
//! [bounded](crate::bounded) weights it cannot saturate, and then words hold four `BYTES`, each plus 128.

// Every block rests on the same two facts: `self` proves the instruction set, and the caller
// vouches for the pointers.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::arch::x86_64::*;

use super::{Simd, read_eight, write_eight};

#[derive(Clone, Copy)]
pub struct Avx2<const BYTES: bool>(());

impl<const BYTES: bool> Simd for Avx2<BYTES> {
    const LANES: usize = 8;
    const GROUP: usize = if BYTES { 4 } else { 2 };
    const OFFSET: i32 = if BYTES { 128 } else { 0 };
    type Ints = __m256i;
    type Recent = [__m128i; 2];
    type Floats = __m256;

    fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }

    #[inline(always)]
    fn enter(self, body: impl FnOnce()) {
        #[inline(never)]
        #[target_feature(enable = "avx2,fma")]
        fn with_features(body: impl FnOnce()) {
            body();
        }
        unsafe { with_features(body) }
    }

    #[inline(always)]
    unsafe fn weights(self, from: *const i8) -> __m256i {
        unsafe {
            if BYTES {
                from.cast::<__m256i>().read()
            } else {
                _mm256_cvtepi8_epi16(from.cast::<__m128i>().read())
            }
        }
    }

    #[inline(always)]
    unsafe fn stage(self, activations: &[i8], words: *mut i32, offset: usize) {
        if BYTES {
            let staged =
                unsafe { std::slice::from_raw_parts_mut(words.cast::<i8>().add(offset), activations.len()) };
            return staged.iter_mut().zip(activations).for_each(|(to, &from)| *to = from ^ i8::MIN);
        }
        let staged =
            unsafe { std::slice::from_raw_parts_mut(words.cast::<i16>().add(offset), activations.len()) };
        staged.iter_mut().zip(activations).for_each(|(to, &from)| *to = from.into());
    }

    #[inline(always)]
    unsafe fn broadcast(self, from: *const i32) -> __m256i {
        unsafe { _mm256_set1_epi32(*from) }
    }

    #[inline(always)]
    unsafe fn slide(self, recent: [__m128i; 2], bytes: *const i8, count: usize) -> [__m128i; 2] {
        const { assert!(!BYTES, "only dense layers have words of bytes") };
        [recent[1], unsafe { _mm_loadl_epi64(read_eight(bytes, count).as_ptr().cast()) }]
    }

    #[inline(always)]
    fn to_words(self, [older, newer]: [__m128i; 2]) -> __m256i {
        unsafe { _mm256_cvtepi8_epi16(_mm_unpacklo_epi8(older, newer)) }
    }

    #[inline(always)]
    fn dot(self, sums: __m256i, activations: __m256i, weights: __m256i) -> __m256i {
        unsafe {
            if BYTES {
                let pairs = _mm256_maddubs_epi16(activations, weights);
                return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
            }
            _mm256_add_epi32(sums, _mm256_madd_epi16(activations, weights))
        }
    }

    #[inline(always)]
    fn dot_bounded(self, sums: __m256i, [a, b]: [__m256i; 2], [v, w]: [__m256i; 2]) -> __m256i {
        if !BYTES {
            return self.dot(self.dot(sums, a, v), b, w);
        }
        unsafe {
            let fours = _mm256_add_epi16(_mm256_maddubs_epi16(a, v), _mm256_maddubs_epi16(b, w));
            _mm256_add_epi32(sums, _mm256_madd_epi16(fours, _mm256_set1_epi16(1)))
        }
    }

    #[inline(always)]
    fn to_floats(self, sums: __m256i) -> __m256 {
        unsafe { _mm256_cvtepi32_ps(sums) }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> __m256 {
        unsafe { _mm256_set1_ps(value) }
    }

    #[inline(always)]
    fn mul_add(self, a: __m256, b: __m256, c: __m256) -> __m256 {
        unsafe { _mm256_fmadd_ps(a, b, c) }
    }

    #[inline(always)]
    fn split_sign(self, values: __m256) -> [__m256; 2] {
        unsafe { [_mm256_min_ps(values, self.splat(0.0)), _mm256_max_ps(values, self.splat(0.0))] }
    }

    #[inline(always)]
    unsafe fn widen(self, from: *const i8, count: usize) -> __m256 {
        self.to_floats(unsafe {
            _mm256_cvtepi8_epi32(_mm_loadl_epi64(read_eight(from, count).as_ptr().cast()))
        })
    }

    #[inline(always)]
    unsafe fn narrow(self, values: __m256, to: *mut i8, count: usize) {
        unsafe {
            let ints = _mm256_cvtps_epi32(values);
            let shorts = _mm_packs_epi32(_mm256_castsi256_si128(ints), _mm256_extracti128_si256::<1>(ints));
            let bytes = _mm_cvtsi128_si64(_mm_packs_epi16(shorts, shorts));
            write_eight(std::mem::transmute::<i64, [i8; 8]>(bytes), to, count);
        }
    }

    /// Four vectors share their packing.
    #[inline(always)]
    unsafe fn narrow_all<const N: usize>(self, values: [__m256; N], to: *mut i8, stride: usize) {
        unsafe {
            for first in (0..N.div_ceil(4)).map(|group| group * 4) {
                let mut ints = [_mm256_setzero_si256(); 4];
                for index in 0..(N - first).min(4) {
                    ints[index] = _mm256_cvtps_epi32(values[first + index]);
                }
                let bytes = _mm256_packs_epi16(
                    _mm256_packs_epi32(ints[0], ints[1]),
                    _mm256_packs_epi32(ints[2], ints[3]),
                );
                let (low, high) = (_mm256_castsi256_si128(bytes), _mm256_extracti128_si256::<1>(bytes));
                let pairs = [_mm_unpacklo_epi32(low, high), _mm_unpackhi_epi32(low, high)];
                let vectors = std::mem::transmute::<[__m128i; 2], [f64; 4]>(pairs);
                for (index, vector) in vectors.into_iter().enumerate().take(N - first) {
                    to.add((first + index) * stride).cast::<f64>().write_unaligned(vector);
                }
            }
        }
    }

    /// Two pairs share their packing, and each is one store.
    #[inline(always)]
    unsafe fn narrow_pairs<const N: usize>(
        self,
        [first, second]: [[__m256; N]; 2],
        to: *mut i8,
        stride: usize,
    ) {
        unsafe {
            for index in (0..N.div_ceil(2)).map(|group| group * 2) {
                let next = (index + 1).min(N - 1);
                let bytes = _mm256_packs_epi16(
                    _mm256_packs_epi32(_mm256_cvtps_epi32(first[index]), _mm256_cvtps_epi32(second[index])),
                    _mm256_packs_epi32(_mm256_cvtps_epi32(first[next]), _mm256_cvtps_epi32(second[next])),
                );
                let pairs = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
                _mm256_storeu2_m128i(to.add(next * stride).cast(), to.add(index * stride).cast(), pairs);
            }
        }
    }
}
