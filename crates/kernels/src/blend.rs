//! Weighted sums of pixels: addition, enlargement and the mean.

use crate::epilogue::Narrowing;
use crate::isa::Simd;
use crate::{Blend, Mix, Shape};

/// Calls `tap(input, pixel, weight)` for each input pixel that goes into an output pixel. The
/// order fixes the rounding, and each input's weights add up to its scale.
#[inline(always)]
pub fn for_each_tap(blend: &Blend, pixel: usize, mut tap: impl FnMut(usize, usize, f32)) {
    let Shape { height, width, .. } = blend.input;
    for (input, term) in blend.terms.iter().enumerate() {
        match blend.mix {
            Mix::Same => tap(input, pixel, term.scale),
            Mix::Mean => {
                (0..height * width).for_each(|p| tap(input, p, term.scale / (height * width) as f32))
            }
            Mix::Double => {
                let nearest = |at: usize, len: usize| {
                    let next = if at.is_multiple_of(2) {
                        (at / 2).saturating_sub(1)
                    } else {
                        (at / 2 + 1).min(len - 1)
                    };
                    [(at / 2, 0.75), (next, 0.25)]
                };
                for (y, down) in nearest(pixel / (2 * width), height) {
                    for (x, across) in nearest(pixel % (2 * width), width) {
                        tap(input, y * width + x, term.scale * (down * across));
                    }
                }
            }
        }
    }
}

pub struct Blender<S> {
    simd: S,
    blend: Blend,
    narrowing: Narrowing,
}

/// Where a tap's pixel starts, as an input and an offset into it, and its weight.
pub type Tap = (usize, usize, f32);

impl<S: Simd> Blender<S> {
    pub fn new(simd: S, blend: Blend) -> Self {
        Self { simd, narrowing: Narrowing::new(&blend.requantise), blend }
    }

    pub fn run(&self, inputs: &[&[i8]], output: &mut [i8], taps: &mut Vec<Tap>) {
        let Self { simd, blend, narrowing } = self;
        let (channels, start) = (blend.input.channels, blend.requantise.start(&blend.terms));
        simd.enter(
            #[inline(always)]
            || {
                for (pixel, output) in output.chunks_exact_mut(channels).enumerate() {
                    taps.clear();
                    for_each_tap(blend, pixel, |input, pixel, weight| {
                        taps.push((input, pixel * channels, weight))
                    });
                    for (vector, output) in output.chunks_mut(S::LANES).enumerate() {
                        let (channel, count) = (vector * S::LANES, output.len());
                        let mut sum = [simd.splat(start)];
                        // SAFETY: each pointer comes from a slice of `count` bytes, and `channel` exists.
                        unsafe {
                            for &(input, offset, weight) in taps.iter() {
                                let values =
                                    simd.widen(inputs[input][offset + channel..][..count].as_ptr(), count);
                                sum[0] = simd.mul_add(values, simd.splat(weight), sum[0]);
                            }
                            narrowing.activate(*simd, &mut sum, channel);
                            simd.narrow(sum[0], output.as_mut_ptr(), count);
                        }
                    }
                }
            },
        );
    }
}
