//! The settings of a recognizer.

use std::path::PathBuf;

use fewsign_core::classifier::Classifier;
use fewsign_core::limits::MAX_FIELD_EXAMPLES_EACH;
use fewsign_core::rejection::DEFAULT_SLIP;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, TrackerSettings};

/// A way of comparing signs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MatcherKind {
    /// A learned encoder.
    Encoder,
    /// Dynamic time warping, which has no learned weights.
    Dtw,
}

/// The settings of a recognizer. They have the names and meanings that `docs/configuration.md` gives them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How signs are compared. With `None`, it is by an encoder.
    pub matcher: Option<MatcherKind>,
    /// An ONNX file from `fewsign-train`, in place of the shipped encoder.
    pub encoder: Option<PathBuf>,
    /// How the sign is picked from the examples.
    pub classifier: Classifier,
    /// The share of untaught signs that may be taken for taught ones. A store's own overrides it.
    pub slip: f32,
    /// How many confirmed movements each sign may keep as examples. With 0, none is kept.
    pub field_examples: u8,
    /// The folder of the pose networks.
    pub models: Option<PathBuf>,
    /// The tracker's settings, which apply only to pictures.
    #[serde(flatten)]
    pub tracker: TrackerSettings,
}

impl Default for Settings {
    fn default() -> Self {
        let (matcher, encoder, classifier, models, tracker) = Default::default();
        Self { matcher, encoder, classifier, slip: DEFAULT_SLIP, field_examples: 0, models, tracker }
    }
}

impl Settings {
    /// Refuses values that are out of range, or that contradict each other.
    pub fn check(&self) -> Result<()> {
        fewsign_store::check_slip(self.slip)?;
        self.tracker.check()?;
        if self.field_examples > MAX_FIELD_EXAMPLES_EACH {
            Err(Error::BadFieldExamples)
        } else if self.matcher == Some(MatcherKind::Dtw) && self.encoder.is_some() {
            Err(Error::EncoderWithDtw)
        } else {
            Ok(())
        }
    }
}
