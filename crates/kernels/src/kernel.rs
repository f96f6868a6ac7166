//! A layer packed for one instruction set, behind a safe interface.

use crate::blend::{Blender, Tap};
use crate::dense::Dense;
use crate::depthwise::{Depthwise, Plane};
use crate::epilogue::Sink;
use crate::isa::Simd;
#[cfg(target_arch = "aarch64")]
use crate::isa::neon::Neon;
#[cfg(target_arch = "x86_64")]
use crate::isa::{avx2::Avx2, vnni::Vnni};
use crate::words::Words;
use crate::{InstructionSet, Layer, Shape, Unsupported, bounded, rearrange, reference};

/// Working memory. It grows to the largest layer that it has served, and is then reused.
#[derive(Default)]
pub struct Scratch {
    staged: Words,
    panel: Words,
    windows: Words,
    taps: Vec<Tap>,
}

/// Where a kernel writes.
pub enum Output<'a> {
    /// For most layers.
    Bytes(&'a mut [i8]),
    /// For those that [give floats](Layer::gives_floats).
    Floats(&'a mut [f32]),
}

impl<'a> Output<'a> {
    fn bytes(self) -> &'a mut [i8] {
        match self {
            Output::Bytes(bytes) => bytes,
            Output::Floats(_) => unreachable!("the kernel checks the output's type"),
        }
    }

    fn sink(self, inputs: &[&[i8]], stride: usize) -> Sink {
        let output = match self {
            Output::Bytes(bytes) => bytes.as_mut_ptr().cast(),
            Output::Floats(floats) => floats.as_mut_ptr().cast(),
        };
        Sink { output, skip: inputs.get(1).map_or(std::ptr::null(), |skip| skip.as_ptr()), stride, offset: 0 }
    }
}

/// May assume that its tensors have the layer's sizes and type.
type Body = Box<dyn Fn(&[&[i8]], Output, &mut Scratch) + Send + Sync>;

/// A layer that is ready to run.
pub struct Kernel {
    inputs: Vec<Shape>,
    output: Shape,
    gives_floats: bool,
    body: Body,
}

impl Kernel {
    /// Checks a layer and packs its weights.
    pub fn new(layer: Layer, set: InstructionSet) -> Result<Self, Unsupported> {
        layer.check()?;
        let (inputs, output, gives_floats) = (layer.inputs(), layer.output(), layer.gives_floats());
        // The number is the pixels in a dense tile: as many as leave its sums in registers.
        let body = match set {
            InstructionSet::Reference => Some(plain(layer)),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 if is_bounded(&layer) => {
                vectorised::<Avx2<false>, Avx2<true>, 4, true>(layer)
            }
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => vectorised::<Avx2<false>, Avx2<false>, 6, false>(layer),
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512Vnni => vectorised::<Vnni, Vnni, 8, false>(layer),
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon if is_bounded(&layer) => {
                vectorised::<Neon<false>, Neon<false>, 4, true>(layer)
            }
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => vectorised::<Neon<false>, Neon<false>, 4, false>(layer),
            #[cfg(target_arch = "aarch64")]
            InstructionSet::NeonDot => vectorised::<Neon<true>, Neon<true>, 6, false>(layer),
            _ => None,
        };
        let body = body.ok_or(Unsupported("an instruction set that this processor has"))?;
        Ok(Self { inputs, output, gives_floats, body })
    }

    /// The sizes of its inputs.
    pub fn inputs(&self) -> &[Shape] {
        &self.inputs
    }

    /// The size of its output.
    pub fn output(&self) -> Shape {
        self.output
    }

    /// Whether its output is `f32`.
    pub fn gives_floats(&self) -> bool {
        self.gives_floats
    }

    /// Computes the layer, and writes every number of `output`.
    ///
    /// # Panics
    /// If a tensor does not have the layer's size or type.
    pub fn run(&self, inputs: &[&[i8]], output: Output, scratch: &mut Scratch) {
        assert!(inputs.iter().map(|input| input.len()).eq(self.inputs.iter().map(Shape::size)));
        let given = match &output {
            Output::Bytes(bytes) => (bytes.len(), false),
            Output::Floats(floats) => (floats.len(), true),
        };
        assert_eq!(given, (self.output.size(), self.gives_floats));
        (self.body)(inputs, output, scratch);
    }
}

fn plain(layer: Layer) -> Body {
    Box::new(move |inputs, output, _| match &layer {
        Layer::Conv(conv) => reference::conv(conv, inputs, output),
        Layer::Expand(convs) => {
            let mut expanded = vec![0; convs[1].input.size()];
            reference::conv(&convs[0], inputs, Output::Bytes(&mut expanded));
            reference::conv(&convs[1], &[&expanded], output);
        }
        Layer::Blend(blend) => reference::blend(blend, inputs, output.bytes()),
        Layer::Rearrange(shape, how) => rearrange::run(*shape, *how, inputs[0], output.bytes()),
    })
}

/// Whether it has a dense convolution, whose weights are [bounded].
fn is_bounded(layer: &Layer) -> bool {
    let conv = match layer {
        Layer::Conv(conv) => conv,
        Layer::Expand(convs) => &convs[0],
        _ => return false,
    };
    !conv.depthwise && conv.weights.chunks_exact(conv.fan_in()).all(bounded::holds)
}

/// Dense convolutions run on `D`, and all else on `S`. The two have the same lanes.
fn vectorised<S: Simd, D: Simd, const ROWS: usize, const BOUNDED: bool>(layer: Layer) -> Option<Body> {
    const { assert!(S::LANES == D::LANES) };
    let (simd, dense_simd, channels) = (S::detect()?, D::detect()?, layer.output().channels);
    Some(match layer {
        Layer::Conv(conv) if conv.depthwise => {
            let depthwise = Depthwise::new(simd, &conv);
            Box::new(move |inputs, output, scratch| {
                let input = Plane { start: inputs[0].as_ptr(), stride: channels };
                // SAFETY: both tensors are whole.
                unsafe {
                    depthwise.run(input, 0..channels, output.sink(inputs, channels), &mut scratch.windows)
                }
            })
        }
        Layer::Conv(conv) => {
            let dense = Dense::<D, ROWS, BOUNDED>::new(dense_simd, &conv);
            // SAFETY: the output and the residual input are whole.
            Box::new(move |inputs, output, scratch| unsafe {
                dense.run(inputs[0], output.sink(inputs, channels), &mut scratch.staged);
            })
        }
        Layer::Expand(convs) => {
            let (dense, depthwise) =
                (Dense::<D, ROWS, BOUNDED>::new(dense_simd, &convs[0]), Depthwise::new(simd, &convs[1]));
            Box::new(move |inputs, output, scratch| {
                let (pixels, stride) = (dense.output().pixels(), Dense::<D, ROWS, BOUNDED>::PANEL);
                let (sink, panel) =
                    (output.sink(inputs, channels), scratch.panel.reserve(pixels * stride / 4));
                dense.stage(inputs[0], 0..pixels, &mut scratch.staged);
                for first in (0..channels).step_by(stride) {
                    let to_panel = Sink { output: panel.cast(), stride, ..sink };
                    let (plane, range) =
                        (Plane { start: panel.cast(), stride }, first..channels.min(first + stride));
                    // SAFETY: every pixel is staged, `panel` holds one panel of each, and the output is whole.
                    unsafe {
                        dense.panel(&scratch.staged, pixels, first, to_panel);
                        depthwise.run(plane, range, sink.at(0, first), &mut scratch.windows);
                    }
                }
            })
        }
        Layer::Blend(blend) => {
            let blender = Blender::new(simd, blend);
            Box::new(move |inputs, output, scratch| blender.run(inputs, output.bytes(), &mut scratch.taps))
        }
        Layer::Rearrange(..) => plain(layer),
    })
}
