//! A recipe: everything that decides what a training run makes. `docs/training.md` lists the keys.

use anyhow::{Context, Result, anyhow, ensure};
use fewsign_core::Layout;
use fewsign_core::limits::EMBEDDING_LEN;
use fewsign_core::rejection::Rejection;
use serde::Deserialize;

const BUILT_IN: [(&str, &str); 5] = [
    ("mixed", include_str!("../recipes/mixed.toml")),
    ("open", include_str!("../recipes/open.toml")),
    ("fewsign", include_str!("../recipes/fewsign.toml")),
    ("contrastive", include_str!("../recipes/contrastive.toml")),
    ("spoter", include_str!("../recipes/spoter.toml")),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    #[serde(deserialize_with = "layout")]
    pub features: Layout,
    #[serde(default)]
    pub seed: u64,
    pub data: Data,
    pub network: Network,
    pub loss: Loss,
    pub training: Training,
    pub augment: Augment,
    #[serde(default)]
    pub export: Export,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Data {
    /// Use only this many signs, those with the most clips.
    pub most_frequent: Option<usize>,
    /// Signs kept out of training, to choose settings and calibrate rejection on.
    pub hold_out: usize,
    /// Signs kept out of both.
    pub test: usize,
    /// Train on only this many of the rest, those with the most clips.
    pub train_signs: Option<usize>,
    /// Extra signs, each with one sign's hand shapes on another's path.
    pub invented_signs: usize,
    /// Extra signs, each of which is two recorded signs in a row.
    pub compound_signs: usize,
    /// The chance that a clip is spliced into a phrase, and cut out again with its transitions.
    pub in_a_phrase: f32,
    /// The chance that a clip has the hand shapes of another clip of its sign.
    pub swapped_shapes: f32,
    /// Invented clips in an epoch, for each real one.
    pub invented_share: f32,
    /// How many more times than once an epoch shows each recorded clip.
    pub extra_passes: usize,
    /// Signs that the simulator invents.
    pub simulated_signs: usize,
    /// The share of them that also start an extra sign, which is two simulated signs in a row.
    pub simulated_compounds: f32,
    /// Fresh takes of both kinds in each epoch.
    pub simulated_clips: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    /// Networks that are trained apart, and joined in one graph.
    pub members: usize,
    /// Widths of the layers that read each row of a step.
    #[serde(default)]
    pub hand_layers: Vec<usize>,
    pub width: usize,
    pub blocks: usize,
    /// Steps in each block's depthwise convolution, or 0 for none.
    #[serde(default)]
    pub convolution: usize,
    /// Attention heads, or 0 for no attention.
    pub heads: usize,
    pub feed_forward: usize,
    pub norm: Norm,
    pub position: Position,
    pub pooling: Pooling,
    /// The width of a last linear layer.
    pub embedding: Option<usize>,
    #[serde(default)]
    pub dropout: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Norm {
    Before,
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Position {
    Learned,
    Sinusoid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pooling {
    Mean,
    Token,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Loss {
    Cosine { scale: f32, margin: f32, smoothing: f32 },
    Softmax {},
    Triplet { margin: f32, triplets: usize },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Training {
    pub optimiser: Optimiser,
    pub rate: f64,
    #[serde(default)]
    pub weight_decay: f32,
    pub schedule: Schedule,
    pub epochs: usize,
    pub batch: usize,
    /// Epochs before those, in which the network fills in masked steps.
    #[serde(default)]
    pub masking_epochs: usize,
    /// The weight of agreeing with a teacher, if one is given.
    #[serde(default = "default_distillation")]
    pub distillation: f32,
}

fn default_distillation() -> f32 {
    10.0
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Optimiser {
    Adamw,
    /// For the linear layers, with AdamW for the rest.
    Muon,
    Sgd,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    OneCycle,
    Plateau,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Augment {
    None {},
    Hands(HandAugment),
    Spoter {},
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HandAugment {
    /// The most that is cut from each end, as a share of the sign.
    pub crop: f32,
    /// The strength of turns, stretches and shifts.
    pub geometry: f32,
    /// The most noise on a point, in shoulder widths.
    pub jitter: f32,
    /// How far each hand is seen from another side, as the tangent of the angle.
    #[serde(default)]
    pub turn: f32,

    /// The chance that a hand is lost for some steps.
    pub dropped_hands: f32,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Export {
    /// How far to even out the spread within signs, from 0 to below 1.
    pub whitening: Option<f32>,
    /// A calibration to use in place of one that is fitted on the held-out signs.
    pub threshold: Option<[f32; 3]>,
    pub confidence: Option<[f32; 5]>,
}

impl Export {
    pub fn rejection(&self) -> Option<Rejection> {
        Some(Rejection { threshold: self.threshold?, confidence: self.confidence?, ..self.unfitted() })
    }

    /// Whitening centres the embeddings, which normalising by the background needs.
    pub fn unfitted(&self) -> Rejection {
        Rejection { background: self.whitening.map_or(0.0, |_| 1.0), ..Rejection::default() }
    }
}

fn layout<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Layout, D::Error> {
    let name = String::deserialize(deserializer)?;
    let names = Layout::ALL.map(Layout::name).join(", ");
    Layout::named(&name).ok_or_else(|| serde::de::Error::custom(format!("expected one of {names}")))
}

/// The text of a built-in recipe or a recipe file.
pub fn read(name: &str) -> Result<String> {
    match BUILT_IN.iter().find(|recipe| recipe.0 == name) {
        Some(recipe) => Ok(recipe.1.into()),
        None => std::fs::read_to_string(name).with_context(|| {
            format!(
                "cannot read the recipe {name}: name a TOML file, or one of {}",
                BUILT_IN.map(|r| r.0).join(", ")
            )
        }),
    }
}

/// Applies settings such as `training.epochs=5` to a recipe's text.
pub fn with_settings(text: &str, settings: &[String]) -> Result<String> {
    let mut table: toml::Table = text.parse().context("the recipe is not valid TOML")?;
    for setting in settings {
        let (path, value) =
            setting.split_once('=').with_context(|| format!("write {setting:?} as KEY=VALUE"))?;
        let value = value.parse().unwrap_or_else(|_| toml::Value::from(value));
        let (section, key) = match path.split_once('.') {
            Some((section, key)) => {
                (table.entry(section).or_insert(toml::Table::new().into()).as_table_mut(), key)
            }
            None => (Some(&mut table), path),
        };
        section.with_context(|| format!("{path} is not a key of a recipe"))?.insert(key.into(), value);
    }
    Ok(table.to_string())
}

/// Takes out a stated threshold, which suits only the weights that it was measured on.
pub fn without_calibration(text: &str) -> Result<String> {
    let mut table: toml::Table = text.parse().context("the recipe is not valid TOML")?;
    if let Some(export) = table.get_mut("export").and_then(toml::Value::as_table_mut) {
        export.retain(|key, _| !["threshold", "confidence"].contains(&key));
    }
    Ok(table.to_string())
}

impl Recipe {
    /// Whether the encoder also learns to tell one sign from several, which takes simulated compounds.
    pub fn counts_signs(&self) -> bool {
        self.data.simulated_signs > 0 && self.data.simulated_compounds > 0.0
    }

    pub fn parse(text: &str) -> Result<Self> {
        let recipe: Self =
            toml::from_str(text).map_err(|error| anyhow!("the recipe has a mistake: {}", error.message()))?;
        let Self { data, network, training, export, .. } = &recipe;
        let output = network.embedding.unwrap_or(network.width);
        let sizes = [network.members, network.width, network.feed_forward, output, training.epochs];
        let rules = [
            (sizes.iter().chain(&network.hand_layers).all(|&size| size > 0), "sizes and counts above 0"),
            (training.batch >= 3 && training.rate > 0.0, "a batch of at least 3 and a rate above 0"),
            (network.heads == 0 || network.width % network.heads == 0, "a width that the heads divide"),
            (network.convolution == 0 || network.convolution % 2 == 1, "a convolution of an odd length"),
            ((0.0..1.0).contains(&network.dropout), "a dropout from 0 to below 1"),
            (
                export.whitening.is_none_or(|share| (0.0..1.0).contains(&share)),
                "a whitening from 0 to below 1",
            ),
            (
                export.whitening.is_some() || output * network.members <= EMBEDDING_LEN,
                "`export.whitening` to bring its embedding down to 192 numbers",
            ),
            (
                matches!(
                    (recipe.augment, recipe.features),
                    (Augment::None {}, _)
                        | (Augment::Hands(_), Layout::Hands)
                        | (Augment::Spoter {}, Layout::Spoter)
                ),
                "an augmentation of the same kind as its features, or none",
            ),
            (
                recipe.data.invented_signs == 0 || matches!(recipe.augment, Augment::Hands(_)),
                "the hands augmentation to invent signs",
            ),
            (
                export.threshold.is_some() == export.confidence.is_some(),
                "both a threshold and a confidence, or neither",
            ),
            (
                (data.simulated_signs == 0) == (data.simulated_clips == 0) && data.simulated_signs <= 100_000,
                "both simulated signs, up to 100,000, and simulated clips, or neither",
            ),
            (
                [data.simulated_compounds, data.in_a_phrase].iter().all(|share| (0.0..=1.0).contains(share)),
                "`simulated_compounds` and `in_a_phrase` from 0 to 1",
            ),
            (
                data.simulated_signs == 0 || !matches!(recipe.loss, Loss::Triplet { .. }),
                "another loss than triplets for simulated signs",
            ),
        ];
        for (holds, what) in rules {
            ensure!(holds, "the recipe needs {what}");
        }
        Ok(recipe)
    }
}
