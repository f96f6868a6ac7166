//! Chooses scales and rounds weights.

use crate::calibration::Channel;
use crate::graph::Conv;

/// A bias stays this far inside 32 bits, to leave room for the sum of products.
const LARGEST_BIAS: f32 = (1 << 28) as f32;

/// A tensor's bytes stand for their distance from `zero`, times `scale`.
#[derive(Clone, Copy, Debug)]
pub struct Levels {
    pub scale: f32,
    pub zero: i8,
}

impl Levels {
    /// Covers every channel. With no negative values the zero point is −128, so that saturation
    /// is a ReLU.
    pub fn covering(channels: &[Channel]) -> Self {
        let (low, high) =
            channels.iter().fold((0.0, 1e-6), |(low, high), c| (c.low.min(low), c.high.max(high)));
        let scale = (high - low) / 255.0;
        Self { scale, zero: (-128.0 - low / scale).round_ties_even() as i8 }
    }
}

/// A convolution's parameters as integers.
pub struct Weights {
    pub values: Vec<i8>,
    /// One for each output channel.
    pub scales: Vec<f32>,
    /// In units of the weights' scale times the input's.
    pub bias: Vec<i32>,
}

impl Weights {
    /// Rounds the weights, and moves each bias to cancel what that does to the mean output.
    pub fn new(conv: &Conv, input_scale: f32, input: &[Channel]) -> Self {
        let mut rounded = Self { values: Vec::new(), scales: Vec::new(), bias: Vec::new() };
        for (output, (filter, &bias)) in conv.weights.chunks_exact(conv.fan_in()).zip(&conv.bias).enumerate()
        {
            let largest = filter.iter().fold(1e-9, |largest, weight| weight.abs().max(largest));
            let scale = (largest / 127.0).max(bias.abs() / input_scale / LARGEST_BIAS);
            let mut bias = bias;
            for (index, weight) in filter.iter().enumerate() {
                let value = (weight / scale).round_ties_even().clamp(-127.0, 127.0);
                bias += (weight - value * scale) * input[conv.input_channel(output, index)].mean;
                rounded.values.push(value as i8);
            }
            rounded.scales.push(scale);
            rounded.bias.push((bias / (scale * input_scale)).round_ties_even() as i32);
        }
        rounded
    }
}
