//! A float network, in the operators that the int8 kernels have. Images have channels last.

use fewsign_kernels::{Mix, Window};

/// A node, and the tensor that it makes.
pub type Id = usize;

/// A convolution's parameters.
#[derive(Clone, Debug)]
pub struct Conv {
    /// Which pixels it reads.
    pub window: Window,
    /// Whether each output channel reads only the same input channel.
    pub depthwise: bool,
    /// By output channel, then row, column and input channel.
    pub weights: Vec<f32>,
    /// One for each output channel.
    pub bias: Vec<f32>,
}

impl Conv {
    /// Weights for one output channel.
    pub(crate) fn fan_in(&self) -> usize {
        self.weights.len() / self.bias.len()
    }

    /// The input channel that a weight of an output channel multiplies.
    pub(crate) fn input_channel(&self, output: usize, weight: usize) -> usize {
        if self.depthwise { output } else { weight % (self.fan_in() / self.window.size.pow(2)) }
    }
}

/// The value of an ONNX node's attribute.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each is named after its type")]
pub enum Attribute {
    Int(i64),
    Ints(Vec<i64>),
    Float(f32),
    Text(&'static str),
}

/// What a node does.
#[derive(Clone, Debug)]
pub enum Op {
    /// An input of floats.
    Floats,
    /// An input of int8 pixels. Each stands for its distance from `zero`, times `scale`.
    Pixels {
        /// The step between pixel values.
        scale: f32,
        /// The pixel value that means 0.
        zero: i8,
    },
    /// A convolution of the first input, plus the second input if there is one.
    Conv(Conv),
    /// A sum of the inputs' pixels.
    Blend(Mix),
    /// The largest of each 2×2 pixels.
    MaxPool,
    /// Each pixel's channels spread over 2×2 pixels.
    DepthToSpace,
    /// Channels dropped from the end, or zeros added there.
    Channels,
    /// Fixed values.
    Constant(Vec<f32>),
    /// The same numbers in the node's shape.
    Reshape,
    /// Any ONNX operator, by name. It stays in floats.
    Onnx(&'static str, Vec<(&'static str, Attribute)>),
}

impl Op {
    /// Whether it reads int8 tensors once the graph is quantised.
    pub(crate) fn is_kernel(&self) -> bool {
        matches!(self, Op::Conv(_) | Op::Blend(_)) || self.only_moves()
    }

    /// Whether its output is made of its input's values, and so shares their scale.
    pub(crate) fn only_moves(&self) -> bool {
        matches!(self, Op::MaxPool | Op::DepthToSpace | Op::Channels)
    }
}

/// What follows a node's operator.
#[derive(Clone, Debug, PartialEq)]
pub enum Activation {
    /// Nothing.
    None,
    /// Negative values become 0.
    Relu,
    /// Values are held between 0 and 6.
    Relu6,
    /// Negative values are multiplied by their channel's slope.
    PRelu(Vec<f32>),
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub inputs: Vec<Id>,
    pub shape: Vec<usize>,
    pub activation: Activation,
    /// Under this name, [`crate::parameters`] finds its numbers again.
    pub name: Option<String>,
}

impl Node {
    pub fn channels(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }
}

/// Nodes in an order in which they can run. The first is the input.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
    /// The tensors that it gives, as floats.
    pub outputs: Vec<Id>,
    /// Whether dense weights are rounded so that [their products can be summed in 16 bits](fewsign_kernels::bounded),
    /// which is faster and a little less exact.
    pub has_bounded_sums: bool,
    /// Keys and values for the ONNX file's metadata.
    pub metadata: Vec<(&'static str, String)>,
}

impl Graph {
    /// Appends a node whose output has `shape`.
    pub fn add(&mut self, op: Op, inputs: &[Id], shape: &[usize]) -> Id {
        self.nodes.push(Node {
            op,
            inputs: inputs.into(),
            shape: shape.into(),
            activation: Activation::None,
            name: None,
        });
        self.nodes.len() - 1
    }

    /// Gives a node an activation.
    pub fn activate(&mut self, id: Id, activation: Activation) -> Id {
        self.nodes[id].activation = activation;
        id
    }

    /// Names a convolution or a constant, for [`crate::parameters`].
    pub fn name(&mut self, id: Id, name: &str) -> Id {
        self.nodes[id].name = Some(name.into());
        id
    }

    /// The shape of a node's output.
    pub fn shape(&self, id: Id) -> &[usize] {
        &self.nodes[id].shape
    }

    /// The nodes that read a tensor.
    pub(crate) fn readers(&self, id: Id) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |node| node.inputs.contains(&id))
    }

    /// Whether only kernels read a tensor, so that it need never be floats.
    pub(crate) fn stays_int8(&self, id: Id) -> bool {
        !self.outputs.contains(&id) && self.readers(id).all(|node| node.op.is_kernel())
    }

    /// The tensors that some kernel reads, and which therefore need a scale.
    pub(crate) fn quantised(&self) -> Vec<Id> {
        (0..self.nodes.len()).filter(|&id| self.readers(id).any(|node| node.op.is_kernel())).collect()
    }
}
