//! The blocks, written as an ONNX graph for one sign. A value is shaped `[1, steps, rows, channels]`.

use fewsign_graphs::Attribute::{self, Float, Int, Ints};
use fewsign_graphs::{Activation, Conv, Graph, Id, Op, Window};

use super::weights::Saved;
use super::{Blocks, NORM_EPSILON};
use crate::recipe::Pooling;

/// Adds one member of an encoder to a graph.
pub struct Writer<'a> {
    pub graph: &'a mut Graph,
    pub weights: &'a Saved,
    pub member: usize,
    /// The last attention weights: `[1, heads, steps, steps]`.
    pub attention: Option<Id>,
}

/// What a member's weights are called in the graph.
pub fn prefix(member: usize) -> String {
    format!("member{member}.")
}

/// A linear layer on each row. The kernels run it as a convolution of one pixel.
pub fn linear(graph: &mut Graph, x: Id, weights: Vec<f32>, bias: Vec<f32>) -> Id {
    let shape = [&graph.shape(x)[..3], &[bias.len()]].concat();
    graph.add(Op::Conv(Conv { window: Window::POINT, depthwise: false, weights, bias }), &[x], &shape)
}

impl Writer<'_> {
    fn dims(&self, x: Id) -> [usize; 4] {
        std::array::from_fn(|axis| self.graph.shape(x)[axis])
    }

    fn node(
        &mut self,
        op: &'static str,
        inputs: &[Id],
        attributes: &[(&'static str, Attribute)],
        shape: [usize; 4],
    ) -> Id {
        self.graph.add(Op::Onnx(op, attributes.into()), inputs, &shape)
    }

    fn transpose(&mut self, x: Id, order: [usize; 4]) -> Id {
        let (dims, perm) = (self.dims(x), Ints(order.map(|axis| axis as i64).into()));
        self.node("Transpose", &[x], &[("perm", perm)], order.map(|axis| dims[axis]))
    }

    fn named(&mut self, id: Id, name: &str) -> Id {
        self.graph.name(id, &(prefix(self.member) + name))
    }

    fn constant(&mut self, name: &str, shape: &[usize]) -> Id {
        let id = self.graph.add(Op::Constant(self.weights[name].clone()), &[], shape);
        self.named(id, name)
    }
}

impl Blocks for Writer<'_> {
    type Value = Id;

    fn steps(&self, x: &Id) -> usize {
        self.dims(*x)[1]
    }

    fn channels(&self, x: &Id) -> usize {
        self.dims(*x)[3]
    }

    fn linear(&mut self, name: &str, x: Id, _outputs: usize, relu: bool) -> Id {
        let id =
            linear(self.graph, x, self.weights[name].clone(), self.weights[&format!("{name}.bias")].clone());
        self.graph.activate(id, if relu { Activation::Relu } else { Activation::None });
        self.named(id, name)
    }

    fn join_rows(&mut self, x: Id) -> Id {
        let [_, steps, rows, channels] = self.dims(x);
        self.graph.add(Op::Reshape, &[x], &[1, steps, 1, rows * channels])
    }

    fn layer_norm(&mut self, name: &str, x: Id) -> Id {
        let shape = [self.channels(&x)];
        let (gain, bias) = (self.constant(name, &shape), self.constant(&format!("{name}.bias"), &shape));
        self.node("LayerNormalization", &[x, gain, bias], &[("epsilon", Float(NORM_EPSILON))], self.dims(x))
    }

    fn residual(&mut self, x: Id, branch: Id) -> Id {
        self.node("Add", &[x, branch], &[], self.dims(x))
    }

    fn add_positions(&mut self, name: &str, x: Id, fixed: Option<Vec<f32>>) -> Id {
        let shape = self.dims(x);
        let positions = match fixed {
            Some(values) => self.graph.add(Op::Constant(values), &[], &shape),
            None => self.constant(name, &shape),
        };
        self.residual(x, positions)
    }

    fn prepend_token(&mut self, name: &str, x: Id) -> Id {
        let [_, steps, _, channels] = self.dims(x);
        let token = self.constant(name, &[1, 1, 1, channels]);
        self.node("Concat", &[token, x], &[("axis", Int(1))], [1, steps + 1, 1, channels])
    }

    fn convolve(&mut self, name: &str, x: Id, taps: usize) -> Id {
        let [_, steps, _, channels] = self.dims(x);
        let weights = self.constant(name, &[1, taps, 1, channels]);
        let (x, weights) = (self.transpose(x, [0, 3, 1, 2]), self.transpose(weights, [3, 0, 1, 2]));
        let margin = taps as i64 / 2;
        let attributes = [("group", Int(channels as i64)), ("pads", Ints(vec![margin, 0, margin, 0]))];
        let result = self.node("Conv", &[x, weights], &attributes, [1, channels, steps, 1]);
        self.transpose(result, [0, 2, 3, 1])
    }

    fn attend(&mut self, inputs: [Id; 3], heads: usize) -> Id {
        let shape @ [_, steps, _, channels] = self.dims(inputs[0]);
        let depth = channels / heads;
        let [query, key, value] =
            inputs.map(|x| self.graph.add(Op::Reshape, &[x], &[1, steps, heads, depth]));
        let [query, value] = [query, value].map(|x| self.transpose(x, [0, 2, 1, 3]));
        let (key, square) = (self.transpose(key, [0, 2, 3, 1]), [1, heads, steps, steps]);
        let scale = self.graph.add(Op::Constant(vec![(depth as f32).sqrt().recip()]), &[], &[]);
        let scores = self.node("MatMul", &[query, key], &[], square);
        let scores = self.node("Mul", &[scores, scale], &[], square);
        let weights = self.node("Softmax", &[scores], &[("axis", Int(3))], square);
        self.attention = Some(weights);
        let mixed = self.node("MatMul", &[weights, value], &[], [1, heads, steps, depth]);
        let mixed = self.transpose(mixed, [0, 2, 1, 3]);
        self.graph.add(Op::Reshape, &[mixed], &shape)
    }

    fn pool(&mut self, x: Id, pooling: Pooling) -> Id {
        let [_, steps, _, channels] = self.dims(x);
        let share = |step: usize| match pooling {
            Pooling::Mean => 1.0 / steps as f32,
            Pooling::Token => f32::from(u8::from(step == 0)),
        };
        let shares = self.graph.add(Op::Constant((0..steps).map(share).collect()), &[], &[1, 1, 1, steps]);
        let x = self.graph.add(Op::Reshape, &[x], &[1, 1, steps, channels]);
        self.node("MatMul", &[shares, x], &[], [1, 1, 1, channels])
    }
}
