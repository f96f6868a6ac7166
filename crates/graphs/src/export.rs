//! Writes a graph as ONNX, in the patterns that `fewsign-infer` fuses.

use fewsign_infer::{CHANNELS_FIRST, CHANNELS_LAST, Element};
use fewsign_kernels::{Mix, Window};

use crate::calibration::Calibration;
use crate::graph::Attribute::{self, Int, Ints, Text};
use crate::graph::{Activation, Conv, Graph, Id, Op};
use crate::onnx::{Builder, declaration};
use crate::quantise::{Levels, Weights};

const INPUT: &str = "input";

/// The graph in floats. It takes the same input as the int8 graph.
pub fn to_float(graph: &Graph) -> Vec<u8> {
    Exporter::run(graph, None)
}

/// The graph with int8 weights, and int8 tensors between its kernels.
pub fn to_int8(graph: &Graph, calibration: &Calibration) -> Vec<u8> {
    let (mut graph, mut calibration) = (graph.clone(), calibration.clone());
    crate::prune::prune(&mut graph, &mut calibration);
    crate::equalise::equalise(&mut graph, &mut calibration);
    Exporter::run(&graph, Some(&calibration))
}

/// The names of a node's result.
struct Written {
    /// What a float operator reads.
    exact: String,
    /// What a kernel reads: the dequantised tensor, in an int8 graph.
    rounded: String,
    levels: Option<Levels>,
}

struct Exporter<'a> {
    graph: &'a Graph,
    calibration: Option<&'a Calibration>,
    onnx: Builder,
    written: Vec<Written>,
}

impl<'a> Exporter<'a> {
    fn run(graph: &'a Graph, calibration: Option<&'a Calibration>) -> Vec<u8> {
        let mut exporter = Self { graph, calibration, onnx: Builder::default(), written: Vec::new() };
        for id in 0..graph.nodes.len() {
            let written = exporter.node(id);
            exporter.written.push(written);
        }
        let output = |&id: &Id| declaration::<f32>(&exporter.written[id].exact, graph.shape(id));
        exporter.onnx.graph.output = graph.outputs.iter().map(output).collect();
        exporter.onnx.finish(&graph.metadata)
    }

    fn node(&mut self, id: Id) -> Written {
        let node = &self.graph.nodes[id];
        let levels = self.calibration.and_then(|calibration| match node.op {
            Op::Pixels { scale, zero } => Some(Levels { scale, zero }),
            ref op if op.only_moves() => self.written[node.inputs[0]].levels,
            _ => calibration.0.get(&id).map(|channels| Levels::covering(channels)),
        });
        self.onnx.label = node.name.clone().unwrap_or_default();
        let result = self.operator(id);
        self.onnx.label.clear();
        let saturates = levels.is_some() && self.graph.stays_int8(id);
        let exact = match &node.activation {
            Activation::None => result,
            Activation::Relu | Activation::Relu6 if saturates => result,
            Activation::Relu => self.onnx.node("Relu", &[&result], &[]),
            Activation::Relu6 => {
                let [low, high] = [0f32, 6.0].map(|limit| self.onnx.scalar(limit));
                self.onnx.node("Clip", &[&result, &low, &high], &[])
            }
            Activation::PRelu(slopes) => {
                let slopes = self.onnx.list(slopes);
                self.onnx.node("PRelu", &[&result, &slopes], &[])
            }
        };
        let Some(Levels { scale, zero }) = levels else {
            return Written { rounded: exact.clone(), exact, levels };
        };
        let (scale, zero) = (self.onnx.scalar(scale), self.onnx.scalar(zero));
        let bytes = if matches!(node.op, Op::Pixels { .. }) {
            INPUT.into()
        } else {
            let bytes = self.onnx.node("QuantizeLinear", &[&exact, &scale, &zero], &[]);
            self.onnx.graph.value_info.push(declaration::<i8>(&bytes, &node.shape));
            bytes
        };
        Written { rounded: self.onnx.node("DequantizeLinear", &[&bytes, &scale, &zero], &[]), exact, levels }
    }

    fn operator(&mut self, id: Id) -> String {
        let node = &self.graph.nodes[id];
        let name = |&input: &Id| match &self.written[input] {
            Written { rounded, .. } if node.op.is_kernel() => rounded.clone(),
            Written { exact, .. } => exact.clone(),
        };
        let inputs: Vec<String> = node.inputs.iter().map(name).collect();
        let inputs: Vec<&str> = inputs.iter().map(String::as_str).collect();
        match &node.op {
            Op::Floats => self.input::<f32>(&node.shape),
            &Op::Pixels { scale, zero } => self.pixels(&node.shape, scale, zero),
            Op::Conv(conv) => {
                let result = self.conv(conv, node.inputs[0], inputs[0]);
                inputs.get(1).map_or(result.clone(), |skip| self.onnx.node("Add", &[&result, skip], &[]))
            }
            Op::Blend(Mix::Same) if inputs.len() == 1 => inputs[0].into(),
            Op::Blend(Mix::Same) => self.onnx.node("Add", &inputs, &[]),
            Op::Blend(Mix::Mean) => self.spatial("GlobalAveragePool", &inputs, &[]),
            Op::Blend(Mix::Double) => {
                let scales = self.onnx.list(&[1f32, 1.0, 2.0, 2.0]);
                self.spatial("Resize", &[inputs[0], "", &scales], &[("mode", Text("linear"))])
            }
            Op::MaxPool => self.spatial(
                "MaxPool",
                &inputs,
                &["kernel_shape", "strides"].map(|name| (name, Ints(vec![2, 2]))),
            ),
            Op::DepthToSpace => self.spatial("DepthToSpace", &inputs, &[("blocksize", Int(2))]),
            Op::Channels => {
                self.channels(inputs[0], self.graph.nodes[node.inputs[0]].channels(), node.channels())
            }
            Op::Constant(values) => self.onnx.constant(values, &node.shape),
            Op::Reshape => {
                let shape = self.onnx.list(&node.shape.iter().map(|&len| len as i64).collect::<Vec<_>>());
                self.onnx.node("Reshape", &[inputs[0], &shape], &[])
            }
            Op::Onnx(op_type, attributes) => self.onnx.node(op_type, &inputs, attributes),
        }
    }

    fn input<T: Element>(&mut self, shape: &[usize]) -> String {
        self.onnx.graph.input.push(declaration::<T>(INPUT, shape));
        INPUT.into()
    }

    fn pixels(&mut self, shape: &[usize], scale: f32, zero: i8) -> String {
        let bytes = self.input::<i8>(shape);
        if self.calibration.is_some() {
            return bytes;
        }
        let (zero, scale) = (self.onnx.scalar(f32::from(zero)), self.onnx.scalar(scale));
        let floats = self.onnx.node("Cast", &[&bytes], &[("to", Int(f32::TYPE as i64))]);
        let centred = self.onnx.node("Sub", &[&floats, &zero], &[]);
        self.onnx.node("Mul", &[&centred, &scale], &[])
    }

    fn channels(&mut self, input: &str, from: usize, to: usize) -> String {
        if to > from {
            let pads = self.onnx.list(&[0, 0, 0, 0, 0, 0, 0, (to - from) as i64]);
            return self.onnx.node("Pad", &[input, &pads], &[]);
        }
        let [start, end, axis] = [0, to as i64, 3].map(|value| self.onnx.list(&[value]));
        self.onnx.node("Slice", &[input, &start, &end, &axis], &[])
    }

    /// An operator that ONNX defines on channels first.
    fn spatial(&mut self, op_type: &str, inputs: &[&str], attributes: &[(&str, Attribute)]) -> String {
        let first = self.onnx.node("Transpose", &inputs[..1], &[("perm", Ints(CHANNELS_FIRST.into()))]);
        let result = self.onnx.node(op_type, &[&[first.as_str()], &inputs[1..]].concat(), attributes);
        self.onnx.node("Transpose", &[&result], &[("perm", Ints(CHANNELS_LAST.into()))])
    }

    fn conv(&mut self, conv: &Conv, input_id: Id, input: &str) -> String {
        let Window { size, stride, padding: [before, after] } = conv.window;
        let shape = [conv.bias.len(), conv.fan_in() / (size * size), size, size];
        let (weights, bias) = match self.calibration.zip(self.written[input_id].levels) {
            None => (
                self.onnx.constant(&channels_first(&conv.weights, shape), &shape),
                self.onnx.list(&conv.bias),
            ),
            Some((calibration, levels)) => {
                let Weights { values, scales, bias } =
                    Weights::new(conv, levels.scale, &calibration.0[&input_id], self.graph.has_bounded_sums);
                let bias_scales: Vec<f32> = scales.iter().map(|scale| scale * levels.scale).collect();
                let weights = self.per_channel(&channels_first(&values, shape), &shape, &scales);
                (weights, self.per_channel(&bias, &shape[..1], &bias_scales))
            }
        };
        let ints = |values: &[usize]| Ints(values.iter().map(|&value| value as i64).collect());
        let attributes = [
            ("kernel_shape", ints(&[size; 2])),
            ("strides", ints(&[stride; 2])),
            ("pads", ints(&[before, before, after, after])),
            ("group", Int(if conv.depthwise { shape[0] as i64 } else { 1 })),
        ];
        self.spatial("Conv", &[input, &weights, &bias], &attributes)
    }

    fn per_channel<T: Element>(&mut self, values: &[T], shape: &[usize], scales: &[f32]) -> String {
        let (values, scales) = (self.onnx.constant(values, shape), self.onnx.list(scales));
        self.onnx.node("DequantizeLinear", &[&values, &scales], &[("axis", Int(0))])
    }
}

/// Reorders each filter from tap, then channel, to ONNX's channel, then tap.
fn channels_first<T: Copy>(weights: &[T], [_, depth, rows, columns]: [usize; 4]) -> Vec<T> {
    fewsign_infer::transposed(weights, rows * columns, depth)
}
