//! Chooses scales and rounds weights.

use fewsign_kernels::bounded;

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
    pub fn new(conv: &Conv, input_scale: f32, input: &[Channel], has_bounded_sums: bool) -> Self {
        let is_bounded = has_bounded_sums && !conv.depthwise && conv.fan_in() >= 2 * bounded::SPAN;
        let mut rounded = Self { values: Vec::new(), scales: Vec::new(), bias: Vec::new() };
        for (output, (filter, &bias)) in conv.weights.chunks_exact(conv.fan_in()).zip(&conv.bias).enumerate()
        {
            let largest = filter.iter().fold(1e-9, |largest, weight| weight.abs().max(largest));
            let scale = (largest / 127.0).max(bias.abs() / input_scale / LARGEST_BIAS);
            let (scale, values) =
                if is_bounded { best_bounded(filter, scale) } else { (scale, round(filter, scale)) };
            let mut bias = bias;
            for (index, (weight, value)) in filter.iter().zip(values).enumerate() {
                bias += (weight - value * scale) * input[conv.input_channel(output, index)].mean;
                rounded.values.push(value as i8);
            }
            rounded.scales.push(scale);
            rounded.bias.push((bias / (scale * input_scale)).round_ties_even() as i32);
        }
        rounded
    }
}

fn round(filter: &[f32], scale: f32) -> Vec<f32> {
    filter.iter().map(|weight| (weight / scale).round_ties_even().clamp(-127.0, 127.0)).collect()
}

/// The scale, from `least` up, at which a filter with bounded sums is nearest to this one, and that filter.
fn best_bounded(filter: &[f32], least: f32) -> (f32, Vec<f32>) {
    let widest = bounded::groups(filter.len()).flat_map(|group| {
        [1.0, -1.0].map(|sign| group.clone().map(|tap| (filter[tap] * sign).max(0.0)).sum::<f32>())
    });
    let fitting = widest.fold(least, |scale, sum| scale.max(sum / f32::from(bounded::LIMIT)));
    // Around the scale at which the widest group just fits, some round better than others.
    let candidates = (0..8u8).map(|step| least.max(fitting * (0.98 + 0.01 * f32::from(step))));
    let rounded = candidates.map(|scale| {
        let values = round_bounded(filter, scale);
        let errors = filter.iter().zip(&values).map(|(weight, value)| weight - value * scale);
        (errors.map(|error| error * error).sum::<f32>(), scale, values)
    });
    rounded.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| (best.1, best.2)).unwrap_or_default()
}

/// Rounds a filter, and shrinks each group that is over the limit where that does least harm.
fn round_bounded(filter: &[f32], scale: f32) -> Vec<f32> {
    let mut values = round(filter, scale);
    for (group, sign) in bounded::groups(filter.len()).flat_map(|group| [(group.clone(), 1.0), (group, -1.0)])
    {
        while group.clone().map(|tap| (values[tap] * sign).max(0.0)).sum::<f32>() > f32::from(bounded::LIMIT)
        {
            let excess = |tap: &usize| (values[*tap] - filter[*tap] / scale) * sign;
            let shrinkable = group.clone().filter(|&tap| values[tap] * sign > 0.0);
            let Some(tap) = shrinkable.max_by(|a, b| excess(a).total_cmp(&excess(b))) else { break };
            values[tap] -= sign;
        }
    }
    values
}
