//! The arithmetic as plain loops. It defines what the SIMD kernels must give, and runs on
//! processors that have none of their instruction sets.

use crate::blend::for_each_tap;
use crate::{Blend, Conv, Output, Requantise};

pub fn conv(conv: &Conv, inputs: &[&[i8]], mut output: Output) {
    let (input, shape, size) = (conv.input, conv.output(), conv.window.size);
    let depth = conv.fan_in() / (size * size);
    for index in 0..shape.size() {
        let (pixel, channel) = (index / shape.channels, index % shape.channels);
        let mut sum = conv.bias[channel];
        for tap in 0..size * size {
            let row = conv.window.source(pixel / shape.width, tap / size, input.height);
            let column = conv.window.source(pixel % shape.width, tap % size, input.width);
            let (Some(row), Some(column)) = (row, column) else { continue };
            let first =
                (row * input.width + column) * input.channels + if conv.depthwise { channel } else { 0 };
            let weights = &conv.weights[channel * conv.fan_in() + tap * depth..][..depth];
            for (&value, &weight) in inputs[0][first..].iter().zip(weights) {
                sum += (i32::from(value) - i32::from(conv.input_zero)) * i32::from(weight);
            }
        }
        let mut value = (sum as f32).mul_add(conv.scales[channel], conv.start());
        if let Some(skip) = conv.skip {
            value = f32::from(inputs[1][index]).mul_add(skip.scale, value);
        }
        match (&mut output, &conv.requantise) {
            (Output::Bytes(bytes), Some(how)) => bytes[index] = requantise(how, value, channel),
            (Output::Floats(floats), _) => floats[index] = value,
            (Output::Bytes(_), None) => unreachable!("the kernel checks the output's type"),
        }
    }
}

pub fn blend(blend: &Blend, inputs: &[&[i8]], output: &mut [i8]) {
    let channels = blend.input.channels;
    for (index, byte) in output.iter_mut().enumerate() {
        let mut value = blend.requantise.start(&blend.terms);
        for_each_tap(blend, index / channels, |input, pixel, weight| {
            value = f32::from(inputs[input][pixel * channels + index % channels]).mul_add(weight, value);
        });
        *byte = requantise(&blend.requantise, value, index % channels);
    }
}

fn requantise(how: &Requantise, mut value: f32, channel: usize) -> i8 {
    if let Some(slopes) = &how.slopes {
        value = value.min(0.0).mul_add(slopes[channel], value.max(0.0)) + f32::from(how.zero);
    }
    value.round_ties_even() as i8
}
