//! The steps that every kernel shares: where a sum starts, and how it becomes an output.

use crate::isa::{MAX_LANES, Simd};
use crate::{Conv, Requantise};

/// One number for each channel, padded so that a vector can be read at any channel.
pub struct PerChannel<T>(Vec<T>);

impl<T: Copy + Default> PerChannel<T> {
    pub fn new(values: impl IntoIterator<Item = T>) -> Self {
        Self(values.into_iter().chain([T::default(); MAX_LANES]).collect())
    }

    /// The vector `V` of these numbers that starts at `channel`.
    ///
    /// # Safety
    /// `channel` must exist, and `V` must be a vector of `T`.
    #[inline(always)]
    pub unsafe fn vector<V>(&self, channel: usize) -> V {
        // SAFETY: the padding is as long as the longest vector.
        unsafe { self.0.as_ptr().add(channel).cast::<V>().read_unaligned() }
    }
}

/// A [`Requantise`], ready for vectors.
pub struct Narrowing {
    slopes: Option<PerChannel<f32>>,
    zero: f32,
}

impl Narrowing {
    pub fn new(how: &Requantise) -> Self {
        Self {
            slopes: how.slopes.as_ref().map(|s| PerChannel::new(s.iter().copied())),
            zero: how.zero.into(),
        }
    }

    /// Applies the PReLU, if there is one, to vectors that all start at `channel`.
    ///
    /// # Safety
    /// `channel` must exist.
    #[inline(always)]
    pub unsafe fn activate<S: Simd>(&self, simd: S, values: &mut [S::Floats], channel: usize) {
        let Some(slopes) = &self.slopes else { return };
        // SAFETY: the caller's promise.
        let slopes = unsafe { slopes.vector(channel) };
        for value in values {
            let [negative, positive] = simd.split_sign(*value);
            *value = simd.mul_add(
                simd.mul_add(negative, slopes, positive),
                simd.splat(1.0),
                simd.splat(self.zero),
            );
        }
    }
}

/// Where a convolution's results go.
#[derive(Clone, Copy)]
pub struct Sink {
    /// The first channel of the first pixel: `i8`, or `f32` if the layer gives floats.
    pub output: *mut u8,
    /// The same place in the residual input, which is read only if the layer has one.
    pub skip: *const i8,
    /// Numbers from one pixel to the next.
    pub stride: usize,
    /// Where the next results go, counted in numbers.
    pub offset: usize,
}

impl Sink {
    /// The same tensor, so many pixels and channels on.
    #[inline(always)]
    pub fn at(self, pixel: usize, channel: usize) -> Self {
        Self { offset: self.offset + pixel * self.stride + channel, ..self }
    }
}

/// Everything about a convolution but its weights.
pub struct Epilogue {
    pub channels: usize,
    /// The bias, less what the input's zero point will add to the sum.
    initial_sums: PerChannel<i32>,
    scales: PerChannel<f32>,
    start: f32,
    skip_scale: Option<f32>,
    narrowing: Option<Narrowing>,
    /// The channels that end in a whole vector of bytes, if there is no residual input and no PReLU.
    plain_channels: usize,
}

impl Epilogue {
    pub fn new<S: Simd>(conv: &Conv) -> Self {
        let plain = conv.skip.is_none() && conv.requantise.as_ref().is_some_and(|how| how.slopes.is_none());
        let zero = i32::from(conv.input_zero) + S::OFFSET;
        let totals =
            conv.weights.chunks_exact(conv.fan_in()).map(|w| w.iter().map(|&w| i32::from(w)).sum::<i32>());
        Self {
            channels: conv.bias.len(),
            initial_sums: PerChannel::new(
                conv.bias.iter().zip(totals).map(|(bias, total)| bias - zero * total),
            ),
            scales: PerChannel::new(conv.scales.iter().copied()),
            start: conv.start(),
            skip_scale: conv.skip.map(|skip| skip.scale),
            narrowing: conv.requantise.as_ref().map(Narrowing::new),
            plain_channels: if plain { conv.bias.len() / S::LANES * S::LANES } else { 0 },
        }
    }

    /// # Safety
    /// `channel` must exist.
    #[inline(always)]
    pub unsafe fn initial_sums<S: Simd>(&self, channel: usize) -> S::Ints {
        // SAFETY: the caller's promise.
        unsafe { self.initial_sums.vector(channel) }
    }

    /// Whether the vectors up to `channel` may skip the tests that [`Self::finish`] makes.
    #[inline(always)]
    pub fn is_plain(&self, channel: usize) -> bool {
        channel < self.plain_channels
    }

    /// Writes out the sums of `N` consecutive pixels, for the two vectors that start at `channel`.
    ///
    /// # Safety
    /// Both vectors must be [plain](Self::is_plain), and `sink` must have room for them.
    #[inline(always)]
    pub unsafe fn finish_pair<S: Simd, const N: usize>(
        &self,
        simd: S,
        sums: [[S::Ints; N]; 2],
        channel: usize,
        sink: Sink,
    ) {
        let start = simd.splat(self.start);
        let mut values = [[start; N]; 2];
        // SAFETY: the caller's promise.
        unsafe {
            for vector in 0..2 {
                let scales = self.scales.vector(channel + vector * S::LANES);
                for pixel in 0..N {
                    values[vector][pixel] = simd.mul_add(simd.to_floats(sums[vector][pixel]), scales, start);
                }
            }
            simd.narrow_pairs(values, sink.output.cast::<i8>().add(sink.offset), sink.stride);
        }
    }

    /// Writes out the sums of `N` consecutive pixels, for the vector that starts at `channel`.
    ///
    /// # Safety
    /// `channel` must exist, and `sink` must have room for those pixels and channels.
    #[inline(always)]
    pub unsafe fn finish<S: Simd, const N: usize>(
        &self,
        simd: S,
        sums: [S::Ints; N],
        plain: bool,
        channel: usize,
        sink: Sink,
    ) {
        let count = self.channels - channel;
        // SAFETY: the caller's promise. Nothing past `count` channels is touched.
        unsafe {
            let (scales, start) = (self.scales.vector(channel), simd.splat(self.start));
            let mut values = [start; N];
            for pixel in 0..N {
                values[pixel] = simd.mul_add(simd.to_floats(sums[pixel]), scales, start);
            }
            if plain {
                return simd.narrow_all(values, sink.output.cast::<i8>().add(sink.offset), sink.stride);
            }
            if let Some(scale) = self.skip_scale {
                for (pixel, value) in values.iter_mut().enumerate() {
                    let skip = simd.widen(sink.skip.add(sink.at(pixel, 0).offset), count);
                    *value = simd.mul_add(skip, simd.splat(scale), *value);
                }
            }
            let Some(narrowing) = &self.narrowing else {
                for (pixel, value) in values.into_iter().enumerate() {
                    let to = sink.output.cast::<f32>().add(sink.at(pixel, 0).offset);
                    to.copy_from_nonoverlapping((&raw const value).cast(), count.min(S::LANES));
                }
                return;
            };
            narrowing.activate(simd, &mut values, channel);
            let output = sink.output.cast::<i8>().add(sink.offset);
            // With a constant count, whole vectors are stored without a test each.
            if count >= S::LANES {
                simd.narrow_all(values, output, sink.stride);
            } else {
                for (pixel, &value) in values.iter().enumerate() {
                    simd.narrow(value, output.add(pixel * sink.stride), count);
                }
            }
        }
    }
}
