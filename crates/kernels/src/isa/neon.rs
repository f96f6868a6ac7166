//! NEON, with dot-product instructions (`DOT`) or without. A vector is a pair of registers.
//!
//! Without them, a dot product is `smull`, `smlal2` and `sadalp`. Two products fit 16 bits because
//! no weight is −128. That sequence pairs a register's low half with its high half, so the even
//! bytes of each word go in the low half and the odd ones in the high half. With [bounded](crate::bounded)
//! weights four products fit, and two words share one `sadalp`.

// Every block rests on the same two facts: `self` proves the instruction set, and the caller
// vouches for the pointers.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use super::{Simd, read_eight, write_eight};

#[derive(Clone, Copy)]
pub struct Neon<const DOT: bool>(());

/// As a table index, gives zero in `tbl` and keeps the old byte in `tbx`.
const NONE: u8 = 0xff;

impl<const DOT: bool> Neon<DOT> {
    /// Where `place` in the word of `lane` is, among the bytes of a register.
    const fn byte(lane: usize, place: usize) -> usize {
        if DOT { lane * 4 + place } else { place % 2 * 8 + lane * 2 + place / 2 }
    }

    /// Byte tables that spread one word over the lanes, move each word's bytes along by one, and
    /// append the first or the last four of eight bytes.
    const TABLES: [[u8; 16]; 4] = {
        let mut tables = [[NONE; 16]; 4];
        let mut index = 0;
        while index < 16 {
            let (lane, place) = (index / 4, index % 4);
            let byte = Self::byte(lane, place);
            tables[0][byte] = place as u8;
            if place < 3 {
                tables[1][byte] = Self::byte(lane, place + 1) as u8;
            } else {
                (tables[2][byte], tables[3][byte]) = (lane as u8, lane as u8 + 4);
            }
            index += 1;
        }
        tables
    };

    #[inline(always)]
    fn table(index: usize) -> uint8x16_t {
        unsafe { vld1q_u8(Self::TABLES[index].as_ptr()) }
    }

    #[inline(always)]
    fn dot_half(sums: int32x4_t, activations: int32x4_t, weights: int32x4_t) -> int32x4_t {
        unsafe {
            if DOT {
                return sdot(sums, activations, weights);
            }
            let (a, w) = (vreinterpretq_s8_s32(activations), vreinterpretq_s8_s32(weights));
            vpadalq_s16(sums, vmlal_high_s8(vmull_s8(vget_low_s8(a), vget_low_s8(w)), a, w))
        }
    }
}

/// Stable Rust has no intrinsic for this instruction.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sums: int32x4_t, a: int32x4_t, b: int32x4_t) -> int32x4_t {
    unsafe {
        asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) sums, in(vreg) a, in(vreg) b,
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    sums
}

impl<const DOT: bool> Simd for Neon<DOT> {
    const LANES: usize = 8;
    const GROUP: usize = 4;
    type Ints = [int32x4_t; 2];
    type Recent = Self::Ints;
    type Floats = [float32x4_t; 2];

    fn detect() -> Option<Self> {
        (!DOT || is_aarch64_feature_detected!("dotprod")).then_some(Self(()))
    }

    #[inline(always)]
    fn enter(self, body: impl FnOnce()) {
        #[inline(never)]
        #[target_feature(enable = "dotprod")]
        fn with_dot(body: impl FnOnce()) {
            body();
        }
        #[inline(never)]
        fn plain(body: impl FnOnce()) {
            body();
        }
        if DOT { unsafe { with_dot(body) } } else { plain(body) }
    }

    #[inline(always)]
    fn place_weight(vector: &mut [i8], lane: usize, place: usize, weight: i8) {
        vector[lane / 4 * 16 + Self::byte(lane % 4, place)] = weight;
    }

    #[inline(always)]
    unsafe fn stage(self, activations: &[i8], words: *mut i32, offset: usize) {
        unsafe {
            words.cast::<i8>().add(offset).copy_from_nonoverlapping(activations.as_ptr(), activations.len())
        }
    }

    #[inline(always)]
    unsafe fn broadcast(self, from: *const i32) -> Self::Ints {
        unsafe {
            if DOT {
                return [vld1q_dup_s32(from); 2];
            }
            let word = vreinterpretq_s8_s32(vsetq_lane_s32::<0>(*from, vdupq_n_s32(0)));
            [vreinterpretq_s32_s8(vqtbl1q_s8(word, Self::table(0))); 2]
        }
    }

    #[inline(always)]
    unsafe fn slide(self, words: Self::Ints, bytes: *const i8, count: usize) -> Self::Ints {
        unsafe {
            let newest = vcombine_s8(vld1_s8(read_eight(bytes, count).as_ptr()), vdup_n_s8(0));
            [0, 1].map(|half| {
                let older = vqtbl1q_s8(vreinterpretq_s8_s32(words[half]), Self::table(1));
                vreinterpretq_s32_s8(vqtbx1q_s8(older, newest, Self::table(2 + half)))
            })
        }
    }

    #[inline(always)]
    fn to_words(self, recent: Self::Ints) -> Self::Ints {
        recent
    }

    #[inline(always)]
    fn dot(self, sums: Self::Ints, activations: Self::Ints, weights: Self::Ints) -> Self::Ints {
        [
            Self::dot_half(sums[0], activations[0], weights[0]),
            Self::dot_half(sums[1], activations[1], weights[1]),
        ]
    }

    #[inline(always)]
    fn dot_bounded(
        self,
        sums: Self::Ints,
        activations: [Self::Ints; 2],
        weights: [Self::Ints; 2],
    ) -> Self::Ints {
        if DOT {
            return self.dot(self.dot(sums, activations[0], weights[0]), activations[1], weights[1]);
        }
        let half = |half: usize| unsafe {
            let (a, v) = (vreinterpretq_s8_s32(activations[0][half]), vreinterpretq_s8_s32(weights[0][half]));
            let (b, w) = (vreinterpretq_s8_s32(activations[1][half]), vreinterpretq_s8_s32(weights[1][half]));
            let pairs = vmlal_high_s8(vmull_s8(vget_low_s8(a), vget_low_s8(v)), a, v);
            vpadalq_s16(sums[half], vmlal_high_s8(vmlal_s8(pairs, vget_low_s8(b), vget_low_s8(w)), b, w))
        };
        [half(0), half(1)]
    }

    #[inline(always)]
    fn to_floats(self, sums: Self::Ints) -> Self::Floats {
        unsafe { [vcvtq_f32_s32(sums[0]), vcvtq_f32_s32(sums[1])] }
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::Floats {
        unsafe { [vdupq_n_f32(value); 2] }
    }

    #[inline(always)]
    fn mul_add(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats {
        unsafe { [vfmaq_f32(c[0], a[0], b[0]), vfmaq_f32(c[1], a[1], b[1])] }
    }

    #[inline(always)]
    fn split_sign(self, [low, high]: Self::Floats) -> [Self::Floats; 2] {
        let [zero, _] = self.splat(0.0);
        unsafe {
            [[vminq_f32(low, zero), vminq_f32(high, zero)], [vmaxq_f32(low, zero), vmaxq_f32(high, zero)]]
        }
    }

    #[inline(always)]
    unsafe fn widen(self, from: *const i8, count: usize) -> Self::Floats {
        unsafe {
            let shorts = vmovl_s8(vld1_s8(read_eight(from, count).as_ptr()));
            self.to_floats([vmovl_s16(vget_low_s16(shorts)), vmovl_high_s16(shorts)])
        }
    }

    #[inline(always)]
    unsafe fn narrow(self, [low, high]: Self::Floats, to: *mut i8, count: usize) {
        unsafe {
            let shorts = vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(low)), vcvtnq_s32_f32(high));
            write_eight(std::mem::transmute::<int8x8_t, [i8; 8]>(vqmovn_s16(shorts)), to, count);
        }
    }
}
