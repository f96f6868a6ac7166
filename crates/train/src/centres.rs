//! Starts the cosine loss's class centres from a trained network's own embeddings, which is known as imprinting.
//!
//! An encoder's file does not keep them, and random ones would spoil its weights for the first few epochs.

use burn::tensor::Device;
use nalgebra::DMatrix;

use crate::member::embed;
use crate::network::weights::Saved;
use crate::recipe::Recipe;
use crate::sample::Sample;

/// A centre is the mean of up to this many clips.
const CLIPS: usize = 3;
/// The length of a centre, which is about that of a random one.
const LENGTH: f32 = 0.8;

/// The centres of `classes` classes, row by row. `input` makes the network's input for one of the `samples`.
pub fn imprint(
    recipe: &Recipe,
    weights: &Saved,
    device: &Device,
    (mut samples, classes): (Vec<Sample>, usize),
    input: impl FnMut(&Sample) -> Vec<f32>,
) -> Vec<f32> {
    let mut counts = vec![0; classes];
    samples.retain(|sample| {
        counts[sample.class] += 1;
        counts[sample.class] <= CLIPS
    });
    let embeddings = embed(recipe, weights, &samples.iter().map(input).collect::<Vec<_>>(), device);
    let (mean, spread) =
        (embeddings.column_mean(), embeddings.column_variance().map(|value| value.sqrt() + 1e-6));
    // A class that no clip shows keeps this direction, and learns from there.
    let mut centres = DMatrix::from_element(embeddings.nrows(), classes, 1e-6);
    for (sample, embedding) in samples.iter().zip(embeddings.column_iter()) {
        let mut centre = centres.column_mut(sample.class);
        centre += (embedding - &mean).component_div(&spread);
    }
    centres.column_iter_mut().for_each(|mut centre| centre.set_magnitude(LENGTH));
    centres.data.into()
}
