//! The encoder's last layer, which is computed rather than trained. It standardises the members'
//! embeddings, evens out how they spread within a sign, and keeps the directions in which signs
//! differ most.

use fewsign_core::limits::EMBEDDING_LEN;
use nalgebra::{DMatrix, DVector};

/// The weights, row by row, and the bias. `embeddings` has a column for each clip, and `labels`
/// their signs. `strength` goes from 0, which leaves the spread as it is, to below 1.
pub fn fit(mut embeddings: DMatrix<f32>, labels: &[usize], strength: f32) -> (Vec<f32>, Vec<f32>) {
    let (width, mean) = (embeddings.nrows(), embeddings.column_mean());
    embeddings.column_iter_mut().for_each(|mut column| column -= &mean);
    let gains =
        embeddings.map(|value| value * value).column_mean().map(|variance| (variance + 1e-5).sqrt().recip());
    embeddings.column_iter_mut().for_each(|mut column| column.component_mul_assign(&gains));
    let total = &embeddings * embeddings.transpose();

    let mut sums = vec![(DVector::zeros(width), 0.0); labels.iter().max().map_or(0, |last| last + 1)];
    for (column, &label) in embeddings.column_iter().zip(labels) {
        sums[label] = (&sums[label].0 + column, sums[label].1 + 1.0);
    }
    for (mut column, &label) in embeddings.column_iter_mut().zip(labels) {
        column -= &sums[label].0 / sums[label].1;
    }
    let within = (&embeddings * embeddings.transpose()).symmetric_eigen();
    let usual = within.eigenvalues.mean().max(f32::EPSILON);
    let scales =
        within.eigenvalues.map(|spread| (strength * spread.max(0.0) / usual + 1.0 - strength).sqrt().recip());
    let whitening = DMatrix::from_diagonal(&scales) * within.eigenvectors.transpose();

    let between = (&whitening * total * whitening.transpose()).symmetric_eigen();
    let mut order: Vec<usize> = (0..width).collect();
    order.sort_by(|&a, &b| between.eigenvalues[b].total_cmp(&between.eigenvalues[a]));
    let kept = between.eigenvectors.select_columns(&order[..width.min(EMBEDDING_LEN)]);
    let weights = kept.transpose() * whitening * DMatrix::from_diagonal(&gains);
    (weights.transpose().as_slice().into(), (-&weights * mean).as_slice().into())
}
