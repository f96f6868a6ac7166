//! The one network that every recipe describes.
//!
//! It is written once, over [`Blocks`]. `tensors.rs` carries the blocks out with burn, and
//! `graph.rs` writes them as ONNX.

pub mod graph;
pub mod tensors;
pub mod weights;

use crate::recipe::{Network, Norm, Pooling, Position};

/// The building blocks. A value has a row of channels for each step of each sign. A block's
/// weights go by its `name`.
pub trait Blocks {
    type Value: Clone;

    fn steps(&self, x: &Self::Value) -> usize;
    fn channels(&self, x: &Self::Value) -> usize;
    fn linear(&mut self, name: &str, x: Self::Value, outputs: usize, relu: bool) -> Self::Value;
    /// Puts the rows of each step side by side.
    fn join_rows(&mut self, x: Self::Value) -> Self::Value;
    fn layer_norm(&mut self, name: &str, x: Self::Value) -> Self::Value;
    /// Adds a branch, parts of which are dropped in training.
    fn residual(&mut self, x: Self::Value, branch: Self::Value) -> Self::Value;
    /// Adds a row to each step: the `fixed` ones, or learned ones.
    fn add_positions(&mut self, name: &str, x: Self::Value, fixed: Option<Vec<f32>>) -> Self::Value;
    /// Puts a learned step first.
    fn prepend_token(&mut self, name: &str, x: Self::Value) -> Self::Value;
    /// A depthwise convolution over the steps.
    fn convolve(&mut self, name: &str, x: Self::Value, taps: usize) -> Self::Value;
    /// Scaled dot-product attention, on queries, keys and values.
    fn attend(&mut self, inputs: [Self::Value; 3], heads: usize) -> Self::Value;
    fn pool(&mut self, x: Self::Value, pooling: Pooling) -> Self::Value;
}

pub const NORM_EPSILON: f32 = 1e-5;

pub struct Encoded<V> {
    /// Before pooling.
    pub steps: V,
    /// After pooling.
    pub pooled: V,
    pub embedding: V,
}

pub fn encode<B: Blocks>(blocks: &mut B, network: &Network, input: B::Value) -> Encoded<B::Value> {
    let mut x = input;
    for (layer, &width) in network.hand_layers.iter().enumerate() {
        x = blocks.linear(&format!("hand{layer}"), x, width, true);
    }
    x = blocks.join_rows(x);
    // SPOTER's width is that of its input, which it takes as it is.
    if blocks.channels(&x) != network.width || !network.hand_layers.is_empty() {
        x = blocks.linear("input", x, network.width, network.hand_layers.is_empty());
    }
    if network.pooling == Pooling::Token {
        x = blocks.prepend_token("token", x);
    }
    let fixed = (network.position == Position::Sinusoid).then(|| sinusoids(blocks.steps(&x), network.width));
    x = blocks.add_positions("position", x, fixed);
    for block in 0..network.blocks {
        x = mix(blocks, network, &format!("block{block}"), x);
    }
    let mut embedding = blocks.pool(x.clone(), network.pooling);
    if network.norm == Norm::Before {
        embedding = blocks.layer_norm("output.norm", embedding);
    }
    let pooled = embedding.clone();
    if let Some(width) = network.embedding {
        embedding = blocks.linear("output", embedding, width, false);
    }
    Encoded { steps: x, pooled, embedding }
}

/// The log odds that a clip holds more than one sign. It is read beside the embedding and not from it, because a
/// direction that all compounds shared would make them match each other.
pub fn several_signs<B: Blocks>(blocks: &mut B, pooled: B::Value) -> B::Value {
    let hidden = blocks.linear("several.hidden", pooled, 32, true);
    blocks.linear("several", hidden, 1, false)
}

/// The name of every linear layer that [`encode`] may ask for.
pub fn linear_layers(network: &Network) -> impl Iterator<Item = String> {
    let hands = (0..network.hand_layers.len()).map(|layer| format!("hand{layer}"));
    let parts = ["query", "key", "value", "attended", "widen", "narrow"];
    let blocks = (0..network.blocks).flat_map(move |block| parts.map(|part| format!("block{block}.{part}")));
    hands.chain(blocks).chain(["input", "output"].map(String::from))
}

/// One block: convolution, attention and a feed-forward layer, each on a residual branch.
fn mix<B: Blocks>(blocks: &mut B, network: &Network, name: &str, mut x: B::Value) -> B::Value {
    let Network { width, heads, convolution, feed_forward, norm, .. } = *network;
    let branch = |blocks: &mut B, part: &str, x: B::Value, body: &dyn Fn(&mut B, B::Value) -> B::Value| {
        let norm_name = format!("{name}.{part}.norm");
        let input = if norm == Norm::Before { blocks.layer_norm(&norm_name, x.clone()) } else { x.clone() };
        let result = body(blocks, input);
        let sum = blocks.residual(x, result);
        if norm == Norm::After { blocks.layer_norm(&norm_name, sum) } else { sum }
    };
    if convolution > 0 {
        let result = blocks.convolve(&format!("{name}.convolution"), x.clone(), convolution);
        x = blocks.residual(x, result);
    }
    if heads > 0 {
        x = branch(blocks, "attention", x, &|blocks, x| {
            let inputs = ["query", "key", "value"]
                .map(|part| blocks.linear(&format!("{name}.{part}"), x.clone(), width, false));
            let mixed = blocks.attend(inputs, heads);
            blocks.linear(&format!("{name}.attended"), mixed, width, false)
        });
    }
    branch(blocks, "feed", x, &|blocks, x| {
        let hidden = blocks.linear(&format!("{name}.widen"), x, feed_forward, true);
        blocks.linear(&format!("{name}.narrow"), hidden, width, false)
    })
}

/// The first paper's positional encoding, whose base is 1000.
fn sinusoids(steps: usize, width: usize) -> Vec<f32> {
    let value = |index: usize| {
        let (step, channel) = (index / width, index % width);
        let angle = step as f32 / 1000f32.powf((channel / 2 * 2) as f32 / width as f32);
        if channel % 2 == 0 { angle.sin() } else { angle.cos() }
    };
    (0..steps * width).map(value).collect()
}
