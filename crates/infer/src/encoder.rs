//! The sign encoder: an ONNX graph from a sign's features to an embedding.

use anyhow::{Context, Result, ensure};
use fewsign_core::limits::EMBEDDING_LEN;
use fewsign_core::rejection::Rejection;
use fewsign_core::{Embedding, Layout, Take};

use crate::{Model, Outputs, Session};

const FEATURES_KEY: &str = "fewsign.features";
const REJECTION_KEY: &str = "fewsign.rejection";

/// What travels with an encoder in its ONNX metadata.
#[derive(Clone, Copy, Debug)]
pub struct EncoderInfo {
    /// What it reads.
    pub layout: Layout,
    /// Its calibrated rule for accepting a match.
    pub rejection: Rejection,
}

impl EncoderInfo {
    /// As ONNX metadata.
    pub fn to_metadata(&self) -> Vec<(&'static str, String)> {
        let weights = self.rejection.weights.map(|weight| weight.to_string());
        vec![(FEATURES_KEY, self.layout.name().into()), (REJECTION_KEY, weights.join(" "))]
    }

    fn of(model: &Model) -> Result<Self> {
        let name = model.metadata(FEATURES_KEY).context("it is not a sign encoder")?;
        let layout = Layout::named(name).filter(|layout| model.input_shape().ends_with(&layout.shape()));
        let layout = layout
            .with_context(|| format!("it reads features {name:?}, which this release does not make"))?;
        let weights = model.metadata(REJECTION_KEY).and_then(|text| {
            let weights: Option<Vec<f32>> = text.split(' ').map(|word| word.parse().ok()).collect();
            weights?.try_into().ok()
        });
        Ok(Self {
            layout,
            rejection: Rejection { weights: weights.context("it has no rejection calibration")? },
        })
    }
}

/// Turns signs into embeddings.
pub struct Encoder {
    session: Session,
    info: EncoderInfo,
}

impl Encoder {
    /// Checks that a model is an encoder for this release, and prepares to run it on this thread.
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self { info: EncoderInfo::of(model)?, session: model.session()? })
    }

    /// What its metadata says.
    pub fn info(&self) -> EncoderInfo {
        self.info
    }

    /// Runs the graph on one view. The first output is the embedding, before it is normalised.
    pub fn run(&mut self, input: &[f32]) -> Result<Outputs> {
        self.session.run(input)
    }

    /// The mean direction of the sign's views.
    pub fn embed(&mut self, take: &Take) -> Result<Embedding> {
        let mut sum = [0.0; EMBEDDING_LEN];
        self.info.layout.for_each_view(take, |input| {
            let outputs = self.run(input)?;
            let values = outputs.get(0)?;
            ensure!(values.len() <= EMBEDDING_LEN, "the encoder gives more than {EMBEDDING_LEN} numbers");
            let norm = values.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value / norm);
            Ok(())
        })?;
        Ok(Embedding::new(&sum))
    }
}
