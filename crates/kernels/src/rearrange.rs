//! Operators that move or pick bytes. They are copies and maxima over slices, which the compiler
//! vectorises for every target.

use crate::{Rearrange, Shape};

pub fn run(shape: Shape, how: Rearrange, input: &[i8], output: &mut [i8]) {
    let (channels, row) = (shape.channels, shape.width * shape.channels);
    match how {
        Rearrange::MaxPool => {
            let output_rows = output.chunks_exact_mut(shape.width / 2 * channels);
            for (rows, output) in input.chunks_exact(2 * row).zip(output_rows) {
                let (upper, lower) = rows.split_at(row);
                let pairs = upper.chunks_exact(2 * channels).zip(lower.chunks_exact(2 * channels));
                for ((upper, lower), output) in pairs.zip(output.chunks_exact_mut(channels)) {
                    let ((a, b), (c, d)) = (upper.split_at(channels), lower.split_at(channels));
                    for (i, largest) in output.iter_mut().enumerate() {
                        *largest = a[i].max(b[i]).max(c[i].max(d[i]));
                    }
                }
            }
        }
        Rearrange::DepthToSpace => {
            let half = channels / 2;
            for (input, output) in input.chunks_exact(row).zip(output.chunks_exact_mut(row)) {
                for (index, part) in input.chunks_exact(half).enumerate() {
                    output[index % 2 * (row / 2) + index / 2 * half..][..half].copy_from_slice(part);
                }
            }
        }
        Rearrange::Channels { count, fill } => {
            let kept = count.min(channels);
            output.fill(fill);
            for (input, output) in input.chunks_exact(channels).zip(output.chunks_exact_mut(count)) {
                output[..kept].copy_from_slice(&input[..kept]);
            }
        }
    }
}
