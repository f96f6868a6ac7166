//! Dense convolution, as a matrix product over tiles of `ROWS` pixels by one panel of channels.

use std::ops::Range;

use crate::epilogue::{Epilogue, Sink};
use crate::isa::Simd;
use crate::words::Words;
use crate::{Conv, Shape, Window};

/// Vectors in a panel of output channels.
const PANEL_VECTORS: usize = 2;
/// Pixels are staged in runs of about this many tiles, which stay in cache for every panel.
const TILES_PER_RUN: usize = 16;

/// A row of a window with no more activations than this, as on RGB, is staged as this many, which is
/// one move. The next row writes over the excess.
const SHORT_RUN: usize = 16;

/// With `BOUNDED`, the layer's weights must be [bounded](crate::bounded).
pub struct Dense<S, const ROWS: usize, const BOUNDED: bool> {
    simd: S,
    input: Shape,
    output: Shape,
    window: Window,
    /// One pixel of padding.
    zeros: Vec<i8>,
    /// Words that an output pixel reads.
    depth: usize,
    /// By panel, then word, then vector.
    weights: Words,
    epilogue: Epilogue,
}

impl<S: Simd, const ROWS: usize, const BOUNDED: bool> Dense<S, ROWS, BOUNDED> {
    /// Channels in a panel.
    pub const PANEL: usize = PANEL_VECTORS * S::LANES;

    pub fn new(simd: S, conv: &Conv) -> Self {
        let (output, fan_in) = (conv.output(), conv.fan_in());
        let depth = fan_in.div_ceil(S::GROUP);
        let vectors = output.channels.div_ceil(Self::PANEL) * depth * PANEL_VECTORS;
        let weights = Words::pack::<S, _>(vectors, |vector| {
            let (panel, word) = (vector / PANEL_VECTORS / depth, vector / PANEL_VECTORS % depth);
            let first = panel * Self::PANEL + vector % PANEL_VECTORS * S::LANES;
            conv.weights.chunks_exact(fan_in).skip(first).map(move |filter| &filter[word * S::GROUP..])
        });
        let zeros = vec![conv.input_zero; conv.input.channels];
        let epilogue = Epilogue::new::<S>(conv);
        Self { simd, input: conv.input, output, window: conv.window, zeros, depth, weights, epilogue }
    }

    pub fn output(&self) -> Shape {
        self.output
    }

    /// # Safety
    /// `sink` must have room for the whole output.
    pub unsafe fn run(&self, input: &[i8], sink: Sink, staged: &mut Words) {
        let pixels = self.output.pixels();
        let runs = (pixels / (ROWS * TILES_PER_RUN)).max(1);
        let step = pixels.div_ceil(runs).next_multiple_of(ROWS);
        for first in (0..pixels).step_by(step) {
            let count = step.min(pixels - first);
            self.stage(input, first..first + count, staged);
            for channel in (0..self.output.channels).step_by(Self::PANEL) {
                // SAFETY: these pixels were just staged, and lie within the output.
                unsafe { self.panel(staged, count, channel, sink.at(first, channel)) };
            }
        }
    }

    /// Writes what each output pixel of `pixels` reads as a row of words. What follows a row's
    /// last activation may be anything: its weights are zero.
    pub fn stage(&self, input: &[i8], pixels: Range<usize>, staged: &mut Words) {
        let Self { simd, window, input: Shape { height, width, channels }, .. } = *self;
        let (words, row_len) = (staged.reserve(pixels.len() * self.depth + SHORT_RUN), self.depth * S::GROUP);
        // SAFETY: each pixel's row has room for its `window.size² * channels` activations, and the
        // last has a short run to spare. A short run is read only where the input has one.
        simd.enter(
            #[inline(always)]
            || unsafe {
                if window == Window::POINT && channels == row_len {
                    return simd.stage(&input[pixels.start * channels..pixels.end * channels], words, 0);
                }
                let (mut y, mut x) = (pixels.start / self.output.width, pixels.start % self.output.width);
                let (run, line) = (window.size * channels, width * channels);
                let first = |at: usize, len: usize| {
                    window.source(at, window.size - 1, len).and(window.source(at, 0, len))
                };
                // Before this column, a short run ends within the input's row.
                let short_end = (line + window.padding[0] * channels)
                    .saturating_sub(SHORT_RUN)
                    .div_ceil(window.stride * channels);
                let mut pixel = 0;
                while pixel < pixels.len() {
                    let corner = first(y, height).zip(first(x, width)).map(|(y, x)| y * line + x * channels);
                    let mut count = 1;
                    match corner {
                        Some(corner) if run <= SHORT_RUN && x < short_end => {
                            count = (short_end.min(self.output.width) - x).min(pixels.len() - pixel);
                            for next in 0..count {
                                let from = input.as_ptr().add(corner + next * window.stride * channels);
                                for tap_row in 0..window.size {
                                    let values = from.add(tap_row * line).cast::<[i8; SHORT_RUN]>().read();
                                    simd.stage(&values, words, (pixel + next) * row_len + tap_row * run);
                                }
                            }
                        }
                        Some(corner) => {
                            for tap_row in 0..window.size {
                                let values = &input[corner + tap_row * line..][..run];
                                simd.stage(values, words, pixel * row_len + tap_row * run);
                            }
                        }
                        None => {
                            for tap in 0..window.size * window.size {
                                let source = window.source(y, tap / window.size, height).zip(window.source(
                                    x,
                                    tap % window.size,
                                    width,
                                ));
                                let values = source.map_or(&self.zeros[..], |(y, x)| {
                                    &input[y * line + x * channels..][..channels]
                                });
                                simd.stage(values, words, pixel * row_len + tap * channels);
                            }
                        }
                    }
                    pixel += count;
                    (y, x) = if x + count == self.output.width { (y + 1, 0) } else { (y, x + count) };
                }
            },
        );
    }

    /// Computes the panel that starts at `channel`, for `pixels` staged pixels.
    ///
    /// # Safety
    /// That many pixels must be staged, `channel` must start a panel, and `sink` must have room.
    pub unsafe fn panel(&self, staged: &Words, pixels: usize, channel: usize, sink: Sink) {
        // SAFETY: the caller's promise. Each call goes on where the last one stopped.
        unsafe {
            if self.output.channels - channel > S::LANES {
                let done = match self.epilogue.is_plain(channel + S::LANES) {
                    true => self.tiles::<ROWS, PANEL_VECTORS, true>(staged, 0..pixels, channel, sink),
                    false => self.tiles::<ROWS, PANEL_VECTORS, false>(staged, 0..pixels, channel, sink),
                };
                let done = self.tiles::<2, PANEL_VECTORS, false>(staged, done..pixels, channel, sink);
                self.tiles::<1, PANEL_VECTORS, false>(staged, done..pixels, channel, sink);
            } else {
                let done = self.tiles::<8, 1, false>(staged, 0..pixels, channel, sink);
                self.tiles::<1, 1, false>(staged, done..pixels, channel, sink);
            }
        }
    }

    /// Computes as many whole tiles of `R` pixels by `V` vectors as fit, and returns their end.
    #[inline(always)]
    unsafe fn tiles<const R: usize, const V: usize, const PLAIN: bool>(
        &self,
        staged: &Words,
        pixels: Range<usize>,
        channel: usize,
        sink: Sink,
    ) -> usize {
        let end = pixels.end - pixels.len() % R;
        if end == pixels.start {
            return end;
        }
        // SAFETY: as for `panel`. A panel's weights are `depth * PANEL` words.
        self.simd.enter(
            #[inline(always)]
            move || unsafe {
                let Self { simd, depth, .. } = *self;
                let weights = self.weights.as_ptr().cast::<i8>().add(channel * depth * S::GROUP);
                for first in (pixels.start..end).step_by(R) {
                    let rows = staged.as_ptr().add(first * depth);
                    let mut sums: [[S::Ints; R]; V] =
                        std::array::from_fn(|v| [self.epilogue.initial_sums::<S>(channel + v * S::LANES); R]);
                    let vector =
                        |word: usize, v: usize| weights.add((word * PANEL_VECTORS + v) * S::LANES * S::GROUP);
                    let pairs = if BOUNDED { depth / 2 } else { 0 };
                    for word in (0..pairs).map(|pair| 2 * pair) {
                        let weights = [
                            [simd.weights(vector(word, 0)), simd.weights(vector(word + 1, 0))],
                            [simd.weights(vector(word, V - 1)), simd.weights(vector(word + 1, V - 1))],
                        ];
                        for row in 0..R {
                            let words = rows.add(row * depth + word);
                            let activations = [simd.broadcast(words), simd.broadcast(words.add(1))];
                            for (sums, weights) in sums.iter_mut().zip(weights) {
                                sums[row] = simd.dot_bounded(sums[row], activations, weights);
                            }
                        }
                    }
                    for word in 2 * pairs..depth {
                        let weights = [simd.weights(vector(word, 0)), simd.weights(vector(word, V - 1))];
                        for row in 0..R {
                            let activations = simd.broadcast(rows.add(row * depth + word));
                            for (sums, weights) in sums.iter_mut().zip(weights) {
                                sums[row] = simd.dot(sums[row], activations, weights);
                            }
                        }
                    }
                    if PLAIN && V > 1 {
                        self.epilogue.finish_pair(simd, [sums[0], sums[V - 1]], channel, sink.at(first, 0));
                        continue;
                    }
                    // Spelt out, because a loop this large is not unrolled and the sums would spill.
                    self.epilogue.finish(simd, sums[0], PLAIN, channel, sink.at(first, 0));
                    if V > 1 {
                        self.epilogue.finish(
                            simd,
                            sums[V - 1],
                            PLAIN,
                            channel + S::LANES,
                            sink.at(first, S::LANES),
                        );
                    }
                }
            },
        );
        end
    }
}
