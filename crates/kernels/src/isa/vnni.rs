//! AVX-512 VNNI. Its dot product takes unsigned activations, so words hold them plus 128.

// Every block rests on the same two facts: `self` proves the instruction set, and the caller
// vouches for the pointers.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::arch::x86_64::*;

use super::Simd;

#[derive(Clone, Copy)]
pub struct Vnni(());

#[inline(always)]
fn mask(count: usize) -> __mmask16 {
    ((1u32 << count.min(Vnni::LANES)) - 1) as __mmask16
}

impl Simd for Vnni {
    const LANES: usize = 16;
    const GROUP: usize = 4;
    const OFFSET: i32 = 128;
    type Ints = __m512i;
    type Recent = Self::Ints;
    type Floats = __m512;

    fn detect() -> Option<Self> {
        let bytes = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl");
        (bytes && is_x86_feature_detected!("avx512vnni")).then_some(Self(()))
    }

    #[inline(always)]
    fn enter(self, body: impl FnOnce()) {
        #[inline(never)]
        #[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
        fn with_features(body: impl FnOnce()) {
            body();
        }
        unsafe { with_features(body) }
    }

    #[inline(always)]
    unsafe fn stage(self, activations: &[i8], words: *mut i32, offset: usize) {
        let staged =
            unsafe { std::slice::from_raw_parts_mut(words.cast::<i8>().add(offset), activations.len()) };
        staged.iter_mut().zip(activations).for_each(|(to, &from)| *to = from ^ i8::MIN);
    }

    #[inline(always)]
    unsafe fn broadcast(self, from: *const i32) -> __m512i {
        unsafe { _mm512_set1_epi32(*from) }
    }

    #[inline(always)]
    unsafe fn slide(self, words: __m512i, bytes: *const i8, count: usize) -> __m512i {
        const A_OR_B_XOR_C: i32 = 0x56;
        unsafe {
            let newest =
                _mm512_slli_epi32::<24>(_mm512_cvtepi8_epi32(_mm_maskz_loadu_epi8(mask(count), bytes)));
            _mm512_ternarylogic_epi32::<A_OR_B_XOR_C>(
                _mm512_srli_epi32::<8>(words),
                newest,
                _mm512_set1_epi32(i32::MIN),
            )
        }
    }

    #[inline(always)]
    fn to_words(self, recent: Self::Ints) -> Self::Ints {
        recent
    }

    #[inline(always)]
    fn dot(self, sums: __m512i, activations: __m512i, weights: __m512i) -> __m512i {
        unsafe { _mm512_dpbusd_epi32(sums, activations, weights) }
    }

    #[inline(always)]
    fn to_floats(self, sums: __m512i) -> __m512 {
        unsafe { _mm512_cvtepi32_ps(sums) }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> __m512 {
        unsafe { _mm512_set1_ps(value) }
    }

    #[inline(always)]
    fn mul_add(self, a: __m512, b: __m512, c: __m512) -> __m512 {
        unsafe { _mm512_fmadd_ps(a, b, c) }
    }

    #[inline(always)]
    fn split_sign(self, values: __m512) -> [__m512; 2] {
        unsafe { [_mm512_min_ps(values, self.splat(0.0)), _mm512_max_ps(values, self.splat(0.0))] }
    }

    #[inline(always)]
    unsafe fn widen(self, from: *const i8, count: usize) -> __m512 {
        self.to_floats(unsafe { _mm512_cvtepi8_epi32(_mm_maskz_loadu_epi8(mask(count), from)) })
    }

    #[inline(always)]
    unsafe fn narrow(self, values: __m512, to: *mut i8, count: usize) {
        unsafe { _mm_mask_storeu_epi8(to, mask(count), _mm512_cvtsepi32_epi8(_mm512_cvtps_epi32(values))) }
    }
}
