//! Depthwise convolution, one vector of channels at a time.
//!
//! Each input row is first rewritten as *windows*: word `x` holds pixels `x`, `x + 1` and so on.
//! One dot product then covers several taps of a filter's row.

use std::ops::Range;

use crate::epilogue::{Epilogue, Sink};
use crate::isa::{MAX_LANES, Simd};
use crate::words::Words;
use crate::{Conv, Shape, Window};

/// Windows are built for a band of rows of about this size, which fits the first cache.
const BAND_BYTES: usize = 28 << 10;

/// Some channels of every pixel of a tensor.
#[derive(Clone, Copy)]
pub struct Plane {
    /// The first of those channels, in the first pixel.
    pub start: *const i8,
    /// Bytes from one pixel to the next.
    pub stride: usize,
}

pub struct Depthwise<S> {
    simd: S,
    input: Shape,
    output: Shape,
    window: Window,
    zeros: [i8; MAX_LANES],
    /// Windows in a row.
    row_len: usize,
    /// Output rows in a band.
    band_rows: usize,
    /// For each weight vector of a filter, its window's distance from the filter's first.
    taps: Vec<usize>,
    /// By vector of channels, then tap.
    weights: Words,
    epilogue: Epilogue,
}

impl<S: Simd> Depthwise<S> {
    pub fn new(simd: S, conv: &Conv) -> Self {
        let (input, window, output) = (conv.input, conv.window, conv.output());
        let groups = window.size.div_ceil(S::GROUP);
        let row_len = (output.width - 1) * window.stride + (groups - 1) * S::GROUP + 1;
        let rows_that_fit = (BAND_BYTES / (row_len * S::LANES * 4)).max(2 * window.size);
        let bands = output.height.div_ceil((rows_that_fit - window.size) / window.stride + 1);
        let taps: Vec<_> =
            (0..Self::taps(window.size)).map(|t| t / groups * row_len + t % groups * S::GROUP).collect();
        let weights = Words::pack::<S, _>(input.channels.div_ceil(S::LANES) * taps.len(), |vector| {
            let (first, tap) = (vector / taps.len() * S::LANES, vector % taps.len());
            let filters = conv.weights.chunks_exact(conv.fan_in()).skip(first);
            filters.map(move |filter| {
                &filter[tap / groups * window.size..][tap % groups * S::GROUP..window.size]
            })
        });
        let (zeros, epilogue) = ([conv.input_zero; MAX_LANES], Epilogue::new::<S>(conv));
        let band_rows = output.height.div_ceil(bands);
        Self { simd, input, output, window, zeros, row_len, band_rows, taps, weights, epilogue }
    }

    /// Weight vectors in a filter of this size.
    const fn taps(size: usize) -> usize {
        size * size.div_ceil(S::GROUP)
    }

    /// Computes `channels`. `input` and `sink` start at the first of them.
    ///
    /// # Safety
    /// `channels` must start a vector, and end one or the tensor. `input` and `sink` must hold
    /// them for every pixel.
    pub unsafe fn run(&self, input: Plane, channels: Range<usize>, sink: Sink, windows: &mut Words) {
        let Window { size, stride, .. } = self.window;
        let input_rows = |rows: usize| (rows - 1) * stride + size;
        let windows = windows.reserve(input_rows(self.band_rows) * self.row_len * S::LANES).cast::<S::Ints>();
        for top in (0..self.output.height).step_by(self.band_rows) {
            let rows = self.band_rows.min(self.output.height - top);
            for channel in channels.clone().step_by(S::LANES) {
                let offset = channel - channels.start;
                let sink = sink.at(top * self.output.width, offset);
                // SAFETY: the caller's promise, and the band's windows fit what was reserved.
                unsafe {
                    let input = Plane { start: input.start.add(offset), ..input };
                    let count = channels.end - channel;
                    // With a constant count, whole vectors are loaded without a test each.
                    self.simd.enter(
                        #[inline(always)]
                        || match count >= S::LANES {
                            true => self.build_windows(input, S::LANES, top, input_rows(rows), windows),
                            false => self.build_windows(input, count, top, input_rows(rows), windows),
                        },
                    );
                    // The networks' widths are multiples of 7 or of 8, or less than either.
                    match (stride, self.output.width % 7) {
                        (1, 0) => self.band::<1, 7>(windows, rows, channel, sink),
                        (1, _) => self.band::<1, 8>(windows, rows, channel, sink),
                        (_, 0) => self.band::<2, 7>(windows, rows, channel, sink),
                        (_, _) => self.band::<2, 8>(windows, rows, channel, sink),
                    }
                }
            }
        }
    }

    /// Builds `rows` rows of windows, from the first that output row `top` reads.
    #[inline(always)]
    unsafe fn build_windows(
        &self,
        input: Plane,
        count: usize,
        top: usize,
        rows: usize,
        windows: *mut S::Ints,
    ) {
        let Self { simd, window, row_len, input: Shape { height, width, .. }, .. } = *self;
        // Window `x` is complete once padded pixel `x + GROUP - 1` has slid in.
        let lead = S::GROUP - 1;
        let pixels = window.padding[0].min(row_len + lead)..(window.padding[0] + width).min(row_len + lead);
        // SAFETY: only pixels inside the input are read, and `row_len` windows a row are written.
        unsafe {
            let mut blank = windows.read();
            for _ in 0..S::GROUP {
                blank = simd.slide(blank, self.zeros.as_ptr(), S::LANES);
            }
            for row in 0..rows {
                let to = windows.add(row * row_len);
                let Some(y) = window.source(top, row, height) else {
                    std::slice::from_raw_parts_mut(to, row_len).fill(blank);
                    continue;
                };
                let (mut from, mut words) = (input.start.add(y * width * input.stride), blank);
                for x in lead..pixels.start {
                    to.add(x - lead).write(blank);
                }
                for _ in pixels.start..lead.min(pixels.end) {
                    words = simd.slide(words, from, count);
                    from = from.wrapping_add(input.stride);
                }
                for x in pixels.start.max(lead)..pixels.end {
                    words = simd.slide(words, from, count);
                    from = from.wrapping_add(input.stride);
                    to.add(x - lead).write(words);
                }
                for x in pixels.end..row_len + lead {
                    words = simd.slide(words, self.zeros.as_ptr(), S::LANES);
                    to.add(x.saturating_sub(lead)).write(words);
                }
            }
        }
    }

    /// Computes `rows` output rows from their windows, `N` pixels at a time.
    #[inline(always)]
    unsafe fn band<const STRIDE: usize, const N: usize>(
        &self,
        windows: *const S::Ints,
        rows: usize,
        channel: usize,
        sink: Sink,
    ) {
        // SAFETY: an output pixel's last tap is the last window of its row at most.
        self.simd.enter(
            #[inline(always)]
            move || unsafe {
                let (width, plain) = (self.output.width, self.epilogue.is_plain(channel));
                for row in 0..rows {
                    let (windows, sink) = (windows.add(row * STRIDE * self.row_len), sink.at(row * width, 0));
                    let mut x = 0;
                    while x + N <= width {
                        let (windows, sink) = (windows.add(x * STRIDE), sink.at(x, 0));
                        // With a constant length, the loop over the taps is unrolled.
                        match (plain, self.taps.len()) {
                            (true, taps) if taps == Self::taps(3) => {
                                self.tile::<STRIDE, N>(windows, Self::taps(3), true, channel, sink)
                            }
                            (true, taps) => self.tile::<STRIDE, N>(windows, taps, true, channel, sink),
                            (false, taps) => self.tile::<STRIDE, N>(windows, taps, false, channel, sink),
                        }
                        x += N;
                    }
                    for x in x..width {
                        self.tile::<STRIDE, 1>(
                            windows.add(x * STRIDE),
                            self.taps.len(),
                            false,
                            channel,
                            sink.at(x, 0),
                        );
                    }
                }
            },
        );
    }

    #[inline(always)]
    unsafe fn tile<const STRIDE: usize, const N: usize>(
        &self,
        windows: *const S::Ints,
        taps: usize,
        plain: bool,
        channel: usize,
        sink: Sink,
    ) {
        // SAFETY: as for `band`. Each vector of channels has one weight vector for each tap.
        unsafe {
            let weights = self.weights.as_ptr().cast::<i8>().add(channel * taps * S::GROUP);
            let mut sums = [self.epilogue.initial_sums::<S>(channel); N];
            for (tap, &distance) in self.taps.get_unchecked(..taps).iter().enumerate() {
                let (windows, weights) =
                    (windows.add(distance), self.simd.weights(weights.add(tap * S::LANES * S::GROUP)));
                for (x, sum) in sums.iter_mut().enumerate() {
                    *sum = self.simd.dot(*sum, windows.add(x * STRIDE).read(), weights);
                }
            }
            self.epilogue.finish(self.simd, sums, plain, channel, sink);
        }
    }
}
