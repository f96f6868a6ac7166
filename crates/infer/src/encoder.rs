//! The sign encoder: an ONNX graph from a sign's features to an embedding.

use fewsign_core::limits::EMBEDDING_LEN;
use fewsign_core::motion::Motion;
use fewsign_core::rejection::{Rejection, logistic};
use fewsign_core::{Cohort, Embedding, Layout, Take};

use crate::{Error, Model, Outputs, Result, Session};

const FEATURES_KEY: &str = "fewsign.features";
const THRESHOLD_KEY: &str = "fewsign.threshold";
const CONFIDENCE_KEY: &str = "fewsign.chance";
const BACKGROUND_KEY: &str = "fewsign.background";
const COUNTS_KEY: &str = "fewsign.counts_signs";
/// Cohort normalisation uses a sign's mean similarity to this many of the nearest training signs.
const COHORT_SIZE: usize = 5;

/// An encoder's outputs, in order. If it has attention, its last attention weights follow them.
#[derive(Clone, Copy)]
pub enum EncoderOutput {
    /// The embedding, before it is normalised.
    Embedding,
    /// The embedding's product with the direction of each sign that the encoder was trained on.
    TrainingSigns,
    /// The embedding's product with the direction of each idle movement.
    Idle,
    /// The log odds that the input holds more than one sign, if [`EncoderInfo::counts_signs`].
    SeveralSigns,
}

/// What travels with an encoder in its ONNX metadata.
#[derive(Clone, Copy, Debug)]
pub struct EncoderInfo {
    /// The input that the encoder reads.
    pub layout: Layout,
    /// The encoder's threshold and confidence.
    pub rejection: Rejection,
    /// Whether it has the output [`EncoderOutput::SeveralSigns`].
    pub counts_signs: bool,
}

impl EncoderInfo {
    /// Gives the keys and values to put in the ONNX file.
    pub fn to_metadata(&self) -> Vec<(&'static str, String)> {
        let text = |weights: &[f32]| weights.iter().map(f32::to_string).collect::<Vec<_>>().join(" ");
        vec![
            (FEATURES_KEY, self.layout.name().into()),
            (THRESHOLD_KEY, text(&self.rejection.threshold)),
            (CONFIDENCE_KEY, text(&self.rejection.confidence)),
            (BACKGROUND_KEY, text(&[self.rejection.background])),
            (COUNTS_KEY, self.counts_signs.to_string()),
        ]
    }

    fn of(model: &Model) -> Result<Self> {
        let name = model.metadata(FEATURES_KEY).ok_or(Error::NotAnEncoder)?;
        let layout = Layout::named(name).filter(|layout| model.input_shape().ends_with(&layout.shape()));
        let layout = layout.ok_or_else(|| Error::UnknownFeatures(name.into()))?;
        let calibration = weights(model, THRESHOLD_KEY).zip(weights(model, CONFIDENCE_KEY));
        let (threshold, confidence) = calibration.ok_or(Error::Uncalibrated)?;
        let [background] = weights(model, BACKGROUND_KEY).unwrap_or_default();
        let counts_signs = model.metadata(COUNTS_KEY) == Some("true");
        Ok(Self { layout, rejection: Rejection { threshold, confidence, background }, counts_signs })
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

    /// Embeds a take, as the mean direction of its views.
    pub fn embed(&mut self, take: &Take) -> Result<Embedding> {
        let layout = self.info.layout;
        self.embed_views(|read| layout.for_each_view(take, read))
    }

    /// Embeds the hands alone. Returns `None` if this encoder reads the whole body.
    pub fn embed_motion(&mut self, motion: &Motion) -> Result<Option<Embedding>> {
        let reads_hands = self.info.layout == Layout::Hands;
        reads_hands.then(|| self.embed_views(|read| Layout::for_each_view_of_hands(motion, read))).transpose()
    }

    fn embed_views(
        &mut self,
        for_each_view: impl FnOnce(&mut dyn FnMut(&[f32]) -> Result<()>) -> Result<()>,
    ) -> Result<Embedding> {
        let Self { session, sums, info } = self;
        let (mut log_odds, mut views) = (0.0, 0.0);
        sums.iter_mut().for_each(Vec::clear);
        for_each_view(&mut |input| {
            let outputs = session.run(input)?;
            let norm = norm(outputs.get(EncoderOutput::Embedding as usize)?);
            for (index, sum) in sums.iter_mut().enumerate() {
                let values = outputs.get(index)?;
                sum.resize(values.len(), 0.0);
                sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value / norm);
            }
            if info.counts_signs {
                log_odds += outputs.get(EncoderOutput::SeveralSigns as usize)?.iter().sum::<f32>();
                views += 1.0;
            }
            Ok::<(), Error>(())
        })?;
        let [embedding, cohort, idle] = sums;
        if embedding.len() > EMBEDDING_LEN {
            return Err(Error::EmbeddingTooLong);
        }
        let [training_signs, idle_movements] =
            [mean_of_largest(cohort, COHORT_SIZE), mean_of_largest(idle, 1)]
                .map(|product| product / norm(embedding));
        let several_signs = if info.counts_signs { logistic(log_odds / views) } else { 0.0 };
        let cohort = Cohort { training_signs, idle_movements };
        Ok(Embedding::new(embedding).with_cohort(cohort).with_several_signs(several_signs))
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
