//! What training minimises. The layers here are not part of the encoder.

use burn::tensor::activation::{log_sigmoid, log_softmax, relu};
use burn::tensor::{Int, Tensor, TensorData};

use crate::network::Blocks;
use crate::network::tensors::Tensors;
use crate::network::weights::{Start, matrix};
use crate::recipe::Loss;

/// The name of the cosine loss's class centres.
pub const CENTRES: &str = "loss.centres";

/// `labels` has the class of each row, out of `classes`.
pub fn classification(
    loss: Loss,
    blocks: &mut Tensors,
    embeddings: Tensor<2>,
    labels: &[usize],
    classes: usize,
) -> Tensor<1> {
    let device = embeddings.device();
    let numbers = TensorData::new(labels.iter().map(|&label| label as i32).collect(), [labels.len(), 1]);
    let all = Tensor::<1, Int>::arange(0..classes as i64, &device).unsqueeze::<2>();
    let one_hot = (Tensor::<2, Int>::from_data(numbers, &device) - all).equal_elem(0).float();
    let cross_entropy = |logits: Tensor<2>, smoothing: f32| {
        let spread = smoothing / classes as f32;
        -(log_softmax(logits, 1) * (one_hot.clone() * (1.0 - smoothing) + spread)).sum() / labels.len() as f32
    };
    match loss {
        Loss::Cosine { scale, margin, smoothing } => {
            let centres = blocks.weights.get(CENTRES, [classes, embeddings.dims()[1]], Start::Within(0.1));
            let scaled = (unit(standardised(embeddings)) * scale).matmul(unit(centres).transpose());
            cross_entropy(scaled - one_hot.clone() * (margin * scale), smoothing)
        }
        Loss::Softmax {} => cross_entropy(blocks.linear("loss.classes", embeddings, classes, false), 0.0),
        Loss::Triplet { margin, .. } => {
            let (embeddings, count) = (unit(embeddings), labels.len() / 3);
            let [anchor, positive, negative] =
                [0, 1, 2].map(|role| embeddings.clone().narrow(0, role * count, count));
            let distance = |other: Tensor<2>| (anchor.clone() - other).square().sum_dim(1);
            relu(distance(positive) - distance(negative) + margin).mean()
        }
    }
}

/// The binary cross-entropy of each row's log odds. A row with no label adds nothing. The two labels weigh the same in
/// all, so the odds do not depend on how often training shows each.
pub fn binary(log_odds: Tensor<2>, labels: &[Option<bool>]) -> Tensor<1> {
    /// The weight of each label, beside the classification loss.
    const WEIGHT: f32 = 1.5;
    let counts = [false, true].map(|wanted| labels.iter().filter(|&&label| label == Some(wanted)).count());
    let column = |value: &dyn Fn(bool) -> f32| {
        let values = labels.iter().map(|label| label.map_or(0.0, value)).collect();
        matrix(values, log_odds.dims(), &log_odds.device())
    };
    let signs = column(&|label| if label { 1.0 } else { -1.0 });
    let weights = column(&|label| WEIGHT / counts[usize::from(label)] as f32);
    -(log_sigmoid(log_odds * signs) * weights).sum()
}

/// The cosine between each pair of embeddings.
pub fn similarities(embeddings: Tensor<2>) -> Tensor<2> {
    let rows = unit(standardised(embeddings));
    rows.clone().matmul(rows.transpose())
}

/// How far the embeddings are from ranking each other as a teacher's similarities do. This is the
/// Kullback-Leibler divergence between the two distributions over each sign's neighbours in the batch.
pub fn distillation(embeddings: Tensor<2>, teacher: Tensor<2>) -> Tensor<1> {
    /// A higher value gives more weight to the nearest neighbours, and less to the rest.
    const SHARPNESS: f32 = 8.0;
    let signs = teacher.dims()[0];
    let itself = Tensor::<2>::eye(signs, &embeddings.device()) * 2.0;
    let [own, taught] = [similarities(embeddings), teacher]
        .map(|cosines| log_softmax((cosines - itself.clone()) * SHARPNESS, 1));
    (taught.clone().exp() * (taught - own)).sum() / signs as f32
}

/// How badly the network fills in the `hidden` part of its input. It is zero where nothing is hidden.
pub fn reconstruction(blocks: &mut Tensors, steps: Tensor<2>, hidden: Tensor<2>) -> Tensor<1> {
    let ([rows, width], count) = (hidden.dims(), blocks.steps(&steps) * blocks.signs);
    // A class token comes first, and has nothing to fill in.
    let guess = blocks.linear("loss.masked", steps.narrow(0, count - rows, rows), width, false);
    let masked = hidden.clone().abs().sum_dim(1).sign();
    ((guess - hidden).square() * masked.clone()).sum() / (masked.sum() + 1.0) / width as f32
}

fn unit(rows: Tensor<2>) -> Tensor<2> {
    rows.clone() / (rows.square().sum_dim(1) + 1e-9).sqrt()
}

/// Batch normalisation. At export, the statistics of the whole corpus take its place.
fn standardised(rows: Tensor<2>) -> Tensor<2> {
    let centred = rows.clone() - rows.mean_dim(0);
    centred.clone() / (centred.square().mean_dim(0) + 1e-5).sqrt()
}
