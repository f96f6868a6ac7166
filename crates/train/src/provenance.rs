//! What an exported encoder records about its training, in its ONNX metadata.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use fewsign_infer::{Encoder, Model};
use serde::{Deserialize, Serialize};

use crate::dataset::Sign;
use crate::network::graph::prefix;
use crate::network::weights::Saved;
use crate::recipe::Recipe;
use crate::run::Epoch;

const KEY: &str = "fewsign.training";

#[derive(Default, Serialize, Deserialize)]
pub struct Provenance {
    pub recipe: String,
    /// The signs that it learned from, through a teacher or an earlier run too.
    pub glosses: Vec<String>,
    /// Those kept to choose settings on, and those kept to test on.
    pub held_out: Vec<String>,
    pub test: Vec<String>,
    /// The first member's.
    pub history: Vec<Epoch>,
}

impl Provenance {
    pub fn to_metadata(&self) -> Result<(&'static str, String)> {
        Ok((KEY, serde_json::to_string(self)?))
    }

    /// Refuses signs that it learned from, because they would flatter it.
    pub fn check_unseen(&self, signs: &[Sign]) -> Result<()> {
        let seen: Vec<&str> =
            signs.iter().map(|sign| sign.gloss).filter(|g| self.glosses.iter().any(|own| own == g)).collect();
        ensure!(
            seen.is_empty(),
            "it was trained on {} of these signs ({}{}): take them out, use --signs held-out, or pass \
             --other-language if only the words are the same",
            seen.len(),
            seen[..seen.len().min(5)].join(", "),
            if seen.len() > 5 { ", ..." } else { "" }
        );
        Ok(())
    }
}

/// An encoder that this tool exported.
pub struct Exported {
    pub bytes: Vec<u8>,
    pub model: Model,
    pub provenance: Provenance,
}

impl Exported {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let bytes = std::fs::read(path)?;
            let model = Model::load(&bytes)?;
            Encoder::new(&model)?;
            let provenance =
                serde_json::from_str(model.metadata(KEY).context("it has no record of its training")?)?;
            anyhow::Ok(Self { bytes, model, provenance })
        };
        read().with_context(|| format!("{} is not an encoder that `fewsign-train` made", path.display()))
    }

    pub fn recipe(&self) -> Result<Recipe> {
        Recipe::parse(&self.provenance.recipe)
    }

    /// A member's weights, to train on from.
    pub fn weights(&self, member: usize) -> Result<Saved> {
        let mut saved = Saved::new();
        for (name, arrays) in fewsign_graphs::parameters(&self.bytes)? {
            let Some(name) = name.strip_prefix(&prefix(member)) else { continue };
            saved.extend([name.into(), format!("{name}.bias")].into_iter().zip(arrays));
        }
        Ok(saved)
    }
}
