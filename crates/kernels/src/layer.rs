//! What an operator computes, apart from how.

/// Why a layer cannot be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the int8 kernels need {0}")]
pub struct Unsupported(pub(crate) &'static str);

pub(crate) fn need(holds: bool, what: &'static str) -> Result<(), Unsupported> {
    if holds { Ok(()) } else { Err(Unsupported(what)) }
}

/// Instruction sets disagree on how to round a float that is too large for an `i32`.
const LARGEST_VALUE: f32 = (1 << 30) as f32;

/// The size of a tensor, slowest axis first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Rows.
    pub height: usize,
    /// Pixels in a row.
    pub width: usize,
    /// Numbers in a pixel.
    pub channels: usize,
}

impl Shape {
    /// Rows times columns.
    pub fn pixels(&self) -> usize {
        self.height * self.width
    }

    /// The count of its numbers.
    pub fn size(&self) -> usize {
        self.pixels() * self.channels
    }
}

/// The square of input pixels that each output pixel reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Its side.
    pub size: usize,
    /// The step between outputs.
    pub stride: usize,
    /// Pixels of zeros added above and on the left, then below and on the right.
    pub padding: [usize; 2],
}

impl Window {
    /// Reads one pixel for each.
    pub const POINT: Window = Window { size: 1, stride: 1, padding: [0, 0] };

    /// Outputs along an axis of `len` inputs.
    pub fn outputs(&self, len: usize) -> usize {
        (len + self.padding[0] + self.padding[1]).checked_sub(self.size).map_or(0, |n| n / self.stride + 1)
    }

    /// The input that `tap` of an output reads, unless it is padding.
    pub(crate) fn source(&self, output: usize, tap: usize, len: usize) -> Option<usize> {
        (output * self.stride + tap).checked_sub(self.padding[0]).filter(|&at| at < len)
    }
}

/// An int8 tensor that is added to a result, in units of the output's scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    /// The tensor's scale over the output's.
    pub scale: f32,
    /// The tensor's zero point.
    pub zero: i8,
}

/// How a result, in units of the output's scale, becomes a byte.
#[derive(Clone, Debug, PartialEq)]
pub struct Requantise {
    /// A PReLU's factor for negative results, for each channel.
    pub slopes: Option<Vec<f32>>,
    /// The output's zero point.
    pub zero: i8,
}

impl Requantise {
    /// The constant that starts a sum of `terms`. It cancels their zero
    /// points, and adds the output's unless a PReLU has to see the sign first.
    pub(crate) fn start(&self, terms: &[Term]) -> f32 {
        let zero = if self.slopes.is_some() { 0.0 } else { f32::from(self.zero) };
        terms.iter().fold(zero, |sum, term| sum - f32::from(term.zero) * term.scale)
    }

    fn check(&self, channels: usize, largest: f32) -> Result<(), Unsupported> {
        let slopes = self.slopes.as_deref();
        need(slopes.is_none_or(|slopes| slopes.len() == channels), "a slope for each channel")?;
        let mut gains = slopes.into_iter().flatten().chain(&[1.0]);
        need(gains.all(|gain| gain.abs() * largest < LARGEST_VALUE), "finite scales of a sane size")
    }
}

/// A convolution with its bias, residual connection and activation.
#[derive(Clone, Debug, PartialEq)]
pub struct Conv {
    /// The size of its input.
    pub input: Shape,
    /// The input's zero point.
    pub input_zero: i8,
    /// Which pixels it reads.
    pub window: Window,
    /// Whether each output channel reads only the same input channel.
    pub depthwise: bool,
    /// By output channel, then row, column and input channel.
    pub weights: Vec<i8>,
    /// Added to each channel's sum of products.
    pub bias: Vec<i32>,
    /// From each channel's sum to units of the output's scale.
    pub scales: Vec<f32>,
    /// The second input, which has the output's shape.
    pub skip: Option<Term>,
    /// `None` leaves the output as `f32`.
    pub requantise: Option<Requantise>,
}

impl Conv {
    /// The size of its output.
    pub fn output(&self) -> Shape {
        let [height, width] = [self.input.height, self.input.width].map(|len| self.window.outputs(len));
        Shape { height, width, channels: self.bias.len() }
    }

    /// Weights for one output channel.
    pub(crate) fn fan_in(&self) -> usize {
        self.window.size * self.window.size * if self.depthwise { 1 } else { self.input.channels }
    }

    /// See [`Requantise::start`].
    pub(crate) fn start(&self) -> f32 {
        let as_floats = Requantise { slopes: None, zero: 0 };
        self.requantise.as_ref().unwrap_or(&as_floats).start(self.skip.as_slice())
    }

    fn check(&self) -> Result<(), Unsupported> {
        let channels = self.bias.len();
        need(self.window.size > 0 && self.window.stride > 0, "a window and a stride of at least 1")?;
        need(self.weights.len() == channels * self.fan_in(), "weights that fit the input and the bias")?;
        need(self.scales.len() == channels, "a scale for each channel")?;
        need(self.weights.iter().fold(0, |least, &w| w.min(least)) >= -127, "weights within ±127")?;
        if self.depthwise {
            need(channels == self.input.channels, "one depthwise filter for each channel")?;
            need(self.window.stride <= 2, "a depthwise stride of 1 or 2")?;
            need(self.skip.is_none() && self.requantise.is_some(), "a plain int8 depthwise output")?;
        }
        let products = self.fan_in() as f32 * 127.0 * 255.0;
        let mut largest = self.skip.map_or(0.0, |skip| skip.scale.abs() * 255.0);
        for (&bias, scale) in self.bias.iter().zip(&self.scales) {
            let sum = products + bias.unsigned_abs() as f32;
            need(sum < LARGEST_VALUE * 1.9 && scale.is_finite(), "finite scales, and sums within 32 bits")?;
            largest = largest.max(sum * scale.abs());
        }
        self.requantise.as_ref().map_or(Ok(()), |r| r.check(channels, largest))
    }
}

/// Which input pixels a [`Blend`] mixes into an output pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mix {
    /// The same pixel of each input: an addition, or with one input an activation.
    Same,
    /// Bilinear enlargement to twice the size, with pixel centres at halves.
    Double,
    /// The mean of all pixels.
    Mean,
}

/// A weighted sum of pixels, each channel on its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Blend {
    /// The size of each input.
    pub input: Shape,
    /// One for each input.
    pub terms: Vec<Term>,
    /// Which pixels are mixed.
    pub mix: Mix,
    /// How the sum becomes a byte.
    pub requantise: Requantise,
}

impl Blend {
    fn output(&self) -> Shape {
        let Shape { height, width, channels } = self.input;
        match self.mix {
            Mix::Same => self.input,
            Mix::Double => Shape { height: height * 2, width: width * 2, channels },
            Mix::Mean => Shape { height: 1, width: 1, channels },
        }
    }
}

/// An operator that only moves or picks bytes, so its output has its input's scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rearrange {
    /// The largest of each 2×2 pixels.
    MaxPool,
    /// Each pixel's channels spread over 2×2 pixels, in TensorFlow's order.
    DepthToSpace,
    /// The first `count` channels, with `fill` for those that the input lacks.
    Channels {
        /// Channels of the output.
        count: usize,
        /// The zero point.
        fill: i8,
    },
}

/// An operator.
#[derive(Clone, Debug, PartialEq)]
pub enum Layer {
    /// One convolution.
    Conv(Conv),
    /// A dense convolution, then a depthwise one. They run a few channels at a time, so the wide
    /// tensor between them never leaves the cache.
    Expand(Box<[Conv; 2]>),
    /// An addition, an enlargement or a mean.
    Blend(Blend),
    /// A pooling or a change of layout, on an input of the given shape.
    Rearrange(Shape, Rearrange),
}

impl Layer {
    /// The sizes of its inputs.
    pub fn inputs(&self) -> Vec<Shape> {
        match self {
            Layer::Conv(conv) => [conv.input].into_iter().chain(conv.skip.map(|_| conv.output())).collect(),
            Layer::Expand(convs) => vec![convs[0].input],
            Layer::Blend(blend) => vec![blend.input; blend.terms.len()],
            Layer::Rearrange(input, _) => vec![*input],
        }
    }

    /// The size of its output.
    pub fn output(&self) -> Shape {
        match self {
            Layer::Conv(conv) => conv.output(),
            Layer::Expand(convs) => convs[1].output(),
            Layer::Blend(blend) => blend.output(),
            &Layer::Rearrange(Shape { height, width, channels }, how) => match how {
                Rearrange::MaxPool => Shape { height: height / 2, width: width / 2, channels },
                Rearrange::DepthToSpace => {
                    Shape { height: height * 2, width: width * 2, channels: channels / 4 }
                }
                Rearrange::Channels { count, .. } => Shape { height, width, channels: count },
            },
        }
    }

    /// Whether its output is `f32`.
    pub fn gives_floats(&self) -> bool {
        matches!(self, Layer::Conv(Conv { requantise: None, .. }))
    }

    /// Whether `first` and `second` can run as one [`Layer::Expand`].
    pub fn can_expand(first: &Conv, second: &Conv) -> bool {
        let plain = first.skip.is_none() && first.requantise.is_some();
        plain && !first.depthwise && second.depthwise && first.output() == second.input
    }

    /// The kernels' memory safety rests on this.
    pub(crate) fn check(&self) -> Result<(), Unsupported> {
        match self {
            Layer::Conv(conv) => conv.check()?,
            Layer::Expand(convs) => {
                convs.iter().try_for_each(Conv::check)?;
                need(Self::can_expand(&convs[0], &convs[1]), "a dense layer, then a depthwise one")?;
            }
            Layer::Blend(blend) => {
                need((1..=2).contains(&blend.terms.len()), "one or two terms")?;
                let largest = blend.terms.iter().map(|term| term.scale.abs() * 255.0).sum();
                blend.requantise.check(blend.input.channels, largest)?;
            }
            Layer::Rearrange(input, how) => {
                need(*how != Rearrange::DepthToSpace || input.channels % 4 == 0, "channels in fours")?;
            }
        }
        need(self.inputs()[0].size() > 0 && self.output().size() > 0, "tensors that are not empty")
    }
}
