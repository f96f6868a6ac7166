//! The sign encoder: an ONNX graph from a sign's features to an embedding.

use anyhow::{Context, Result, ensure};
use fewsign_core::limits::EMBEDDING_LEN;
use fewsign_core::rejection::Rejection;
use fewsign_core::{Background, Embedding, Layout, Take};

use crate::{Model, Outputs, Session};

const FEATURES_KEY: &str = "fewsign.features";
const THRESHOLD_KEY: &str = "fewsign.threshold";
const CHANCE_KEY: &str = "fewsign.chance";
/// A sign's crowding is its mean similarity to this many of the training signs.
const CROWD: usize = 5;

/// An encoder's outputs, in order.
#[derive(Clone, Copy)]
pub enum EncoderOutput {
    /// The embedding, before it is normalised.
    Embedding,
    /// Its product with the direction of each sign that the encoder was trained on.
    Crowd,
    /// Its product with the direction of each of some movements that are no signs.
    Idle,
    /// The last attention weights, if it has any.
    Attention,
}

/// What travels with an encoder in its ONNX metadata.
#[derive(Clone, Copy, Debug)]
pub struct EncoderInfo {
    /// What it reads.
    pub layout: Layout,
    /// Its calibration.
    pub rejection: Rejection,
}

impl EncoderInfo {
    /// As ONNX metadata.
    pub fn to_metadata(&self) -> Vec<(&'static str, String)> {
        let text = |weights: &[f32]| weights.iter().map(f32::to_string).collect::<Vec<_>>().join(" ");
        vec![
            (FEATURES_KEY, self.layout.name().into()),
            (THRESHOLD_KEY, text(&self.rejection.threshold)),
            (CHANCE_KEY, text(&self.rejection.chance)),
        ]
    }

    fn of(model: &Model) -> Result<Self> {
        let name = model.metadata(FEATURES_KEY).context("it is not a sign encoder")?;
        let layout = Layout::named(name).filter(|layout| model.input_shape().ends_with(&layout.shape()));
        let layout = layout
            .with_context(|| format!("it reads features {name:?}, which this release does not make"))?;
        let calibration = weights(model, THRESHOLD_KEY).zip(weights(model, CHANCE_KEY));
        let (threshold, chance) = calibration.context("it has no rejection calibration")?;
        Ok(Self { layout, rejection: Rejection { threshold, chance } })
    }
}

fn weights<const N: usize>(model: &Model, key: &str) -> Option<[f32; N]> {
    let words = model.metadata(key)?.split(' ');
    words.map(|word| word.parse().ok()).collect::<Option<Vec<f32>>>()?.try_into().ok()
}

/// Turns signs into embeddings.
pub struct Encoder {
    session: Session,
    info: EncoderInfo,
    /// The first three outputs, summed over a sign's views.
    sums: [Vec<f32>; 3],
}

impl Encoder {
    /// Checks that a model is an encoder for this release, and prepares to run it on this thread.
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self { info: EncoderInfo::of(model)?, session: model.session()?, sums: Default::default() })
    }

    /// What its metadata says.
    pub fn info(&self) -> EncoderInfo {
        self.info
    }

    /// Runs the graph on one view. See [`EncoderOutput`].
    pub fn run(&mut self, input: &[f32]) -> Result<Outputs> {
        self.session.run(input)
    }

    /// The mean direction of the sign's views.
    pub fn embed(&mut self, take: &Take) -> Result<Embedding> {
        let Self { session, info, sums } = self;
        sums.iter_mut().for_each(Vec::clear);
        info.layout.for_each_view(take, |input| {
            let outputs = session.run(input)?;
            let norm = norm(outputs.get(EncoderOutput::Embedding as usize)?);
            for (index, sum) in sums.iter_mut().enumerate() {
                let values = outputs.get(index)?;
                sum.resize(values.len(), 0.0);
                sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value / norm);
            }
            anyhow::Ok(())
        })?;
        let [embedding, crowd, idle] = sums;
        ensure!(embedding.len() <= EMBEDDING_LEN, "the encoder gives more than {EMBEDDING_LEN} numbers");
        let [crowding, idleness] = [mean_of_largest(crowd, CROWD), mean_of_largest(idle, 1)]
            .map(|product| product / norm(embedding));
        Ok(Embedding::new(embedding).against(Background { crowding, idleness }))
    }
}

fn norm(values: &[f32]) -> f32 {
    values.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE)
}

fn mean_of_largest(values: &mut [f32], count: usize) -> f32 {
    let count = count.min(values.len());
    if count < values.len() {
        values.select_nth_unstable_by(count, |a, b| b.total_cmp(a));
    }
    values[..count].iter().sum::<f32>() / count.max(1) as f32
}
