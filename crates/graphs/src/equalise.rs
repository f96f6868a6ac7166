//! Evens out the ranges of a tensor's channels, so that one scale serves them all.
//!
//! A channel is divided by some factor where it is made, and multiplied by it where it is read.
//! The network computes the same thing, and a channel with a small range gets more of the 256
//! levels. Tensors that are added or pooled into each other must share their factors.

use crate::calibration::Calibration;
use crate::graph::{Activation, Graph, Id, Op};

/// A channel that was nearly silent on the samples may not be on other inputs, so it is not
/// stretched more than this.
const MOST_STRETCH: f32 = 16.0;

pub fn equalise(graph: &mut Graph, calibration: &mut Calibration) {
    for family in families(graph) {
        let Some(factors) = factors(graph, calibration, &family) else { continue };
        for (id, node) in graph.nodes.iter_mut().enumerate() {
            let Op::Conv(conv) = &mut node.op else { continue };
            let (makes, reads, fan_in) =
                (family.contains(&id), family.contains(&node.inputs[0]), conv.fan_in());
            if reads {
                for index in 0..conv.weights.len() {
                    let channel = conv.input_channel(index / fan_in, index % fan_in);
                    conv.weights[index] *= factors[channel];
                }
            }
            if makes {
                for ((filter, bias), factor) in
                    conv.weights.chunks_mut(fan_in).zip(&mut conv.bias).zip(&factors)
                {
                    filter.iter_mut().chain([bias]).for_each(|value| *value /= factor);
                }
            }
        }
        for (_, channels) in calibration.0.iter_mut().filter(|(id, _)| family.contains(id)) {
            for (channel, factor) in channels.iter_mut().zip(&factors) {
                [channel.low, channel.high, channel.mean] =
                    [channel.low, channel.high, channel.mean].map(|v| v / factor);
            }
        }
    }
}

/// Sets of tensors whose channels flow into each other one to one.
fn families(graph: &Graph) -> Vec<Vec<Id>> {
    let mut families: Vec<Vec<Id>> = Vec::new();
    for (id, node) in graph.nodes.iter().enumerate() {
        let tied = match node.op {
            Op::Conv(_) => &node.inputs[1..],
            _ => &node.inputs[..],
        };
        let joined = families.extract_if(.., |family| family.iter().any(|member| tied.contains(member)));
        let family = joined.flatten().chain([id]).collect();
        families.push(family);
    }
    families
}

/// What to divide each of a family's channels by, or `None` if its values must stay as they are.
fn factors(graph: &Graph, calibration: &Calibration, family: &[Id]) -> Option<Vec<f32>> {
    let mut ranges: Vec<f32> = Vec::new();
    for &id in family {
        let op = &graph.nodes[id].op;
        if !op.is_kernel() || matches!(op, Op::DepthToSpace) || !graph.stays_int8(id) {
            return None;
        }
        let channels = calibration.0.get(&id)?;
        ranges.resize(ranges.len().max(channels.len()), 0.0);
        ranges.iter_mut().zip(channels).for_each(|(range, c)| *range = range.max(c.high).max(-c.low));
    }
    let widest = ranges.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    // Saturation stands in for a ReLU6, which is right only if no channel is stretched past 6.
    if widest > 6.0 && family.iter().any(|&id| graph.nodes[id].activation == Activation::Relu6) {
        return None;
    }
    // A depthwise reader has a scale for each channel, and absorbs any factor. In a dense one the
    // factors make the weights uneven instead, so activations and weights share the burden.
    let dense_reader = graph.nodes.iter().any(
        |node| matches!(&node.op, Op::Conv(conv) if !conv.depthwise && family.contains(&node.inputs[0])),
    );
    let shares = ranges.iter().map(|range| (range / widest).max(1.0 / MOST_STRETCH));
    Some(shares.map(|share| if dense_reader { share.sqrt() } else { share }).collect())
}
