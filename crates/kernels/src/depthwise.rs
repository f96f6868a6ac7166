//! Depthwise convolution, one vector of channels at a time.
//!
//! Each input row is first rewritten as *windows*: word `x` holds pixels `x * stride`, `x * stride + 1` and so on.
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
        // A word holds an even number of pixels, so a stride of 2 needs only every other window.
        let spacing = S::GROUP / window.stride;
        let row_len = output.width + (groups - 1) * spacing;
        let rows_that_fit = (BAND_BYTES / (row_len * S::LANES * 4)).max(2 * window.size);
        let bands = output.height.div_ceil((rows_that_fit - window.size) / window.stride + 1);
        let taps: Vec<_> =
            (0..Self::taps(window.size)).map(|t| t / groups * row_len + t % groups * spacing).collect();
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
                        || match (count >= S::LANES, stride) {
                            (true, 1) => {
                                self.build_windows(input, S::LANES, 1, top, input_rows(rows), windows)
                            }
                            (true, _) => {
                                self.build_windows(input, S::LANES, 2, top, input_rows(rows), windows)
                            }
                            _ => self.build_windows(input, count, stride, top, input_rows(rows), windows),
                        },
                    );
                    // The networks' widths are multiples of one of these, or less than any.
                    match [8, 7, 6, 5].into_iter().find(|&tile| self.output.width.is_multiple_of(tile)) {
                        Some(7) => self.band::<7>(windows, rows, channel, sink),
                        Some(6) => self.band::<6>(windows, rows, channel, sink),
                        Some(5) => self.band::<5>(windows, rows, channel, sink),
                        _ => self.band::<8>(windows, rows, channel, sink),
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
        stride: usize,
        top: usize,
        rows: usize,
        windows: *mut S::Ints,
    ) {
        let Self { simd, window, row_len, input: Shape { height, width, .. }, .. } = *self;
        // Window `x` is complete once `lead + (x + 1) * stride` padded pixels have slid in.
        let (lead, padding) = (S::GROUP - stride, window.padding[0]);
        // These windows take in no padding.
        let first = padding.saturating_sub(lead).div_ceil(stride).min(row_len);
        let inner = first..((padding + width).saturating_sub(lead) / stride).clamp(first, row_len);
        // SAFETY: only pixels inside the input are read, and `row_len` windows a row are written.
        unsafe {
            let mut blank: S::Recent = std::mem::zeroed();
            for _ in 0..S::GROUP {
                blank = simd.slide(blank, self.zeros.as_ptr(), S::LANES);
            }
            for row in 0..rows {
                let to = windows.add(row * row_len);
                let Some(y) = window.source(top, row, height) else {
                    std::slice::from_raw_parts_mut(to, row_len).fill(simd.to_words(blank));
                    continue;
                };
                let inside = |x: usize| input.start.add((y * width + x - padding) * input.stride);
                let anywhere =
                    |x: usize| if x.wrapping_sub(padding) < width { inside(x) } else { self.zeros.as_ptr() };
                let mut recent = blank;
                for x in 0..lead {
                    recent = simd.slide(recent, anywhere(x), count);
                }
                for (xs, padded) in
                    [(0..inner.start, true), (inner.clone(), false), (inner.end..row_len, true)]
                {
                    for x in xs {
                        for pixel in (0..stride).map(|step| lead + x * stride + step) {
                            recent = simd.slide(
                                recent,
                                if padded { anywhere(pixel) } else { inside(pixel) },
                                count,
                            );
                        }
                        to.add(x).write(simd.to_words(recent));
                    }
                }
            }
        }
    }

    /// Computes `rows` output rows from their windows, `N` pixels at a time.
    #[inline(always)]
    unsafe fn band<const N: usize>(&self, windows: *const S::Ints, rows: usize, channel: usize, sink: Sink) {
        // SAFETY: an output pixel's last tap is the last window of its row at most.
        self.simd.enter(
            #[inline(always)]
            move || unsafe {
                let (width, plain) = (self.output.width, self.epilogue.is_plain(channel));
                for row in 0..rows {
                    let (windows, sink) =
                        (windows.add(row * self.window.stride * self.row_len), sink.at(row * width, 0));
                    let mut x = 0;
                    while x + N <= width {
                        let (windows, sink) = (windows.add(x), sink.at(x, 0));
                        // With a constant length, the loop over the taps is unrolled.
                        match (plain, self.taps.len()) {
                            (true, taps) if taps == Self::taps(3) => {
                                self.tile::<N>(windows, Self::taps(3), true, channel, sink)
                            }
                            (true, taps) => self.tile::<N>(windows, taps, true, channel, sink),
                            (false, taps) => self.tile::<N>(windows, taps, false, channel, sink),
                        }
                        x += N;
                    }
                    for x in x..width {
                        self.tile::<1>(windows.add(x), self.taps.len(), false, channel, sink.at(x, 0));
                    }
                }
            },
        );
    }

    #[inline(always)]
    unsafe fn tile<const N: usize>(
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
                    *sum = self.simd.dot(*sum, windows.add(x).read(), weights);
                }
            }
            self.epilogue.finish(self.simd, sums, plain, channel, sink);
        }
    }
}
