//! From a sign's frames to its gloss.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use fewsign_core::spotter::Judge;
use fewsign_core::vocabulary::{Fit, Policy};
use fewsign_core::{Frame, Posture, Take, trace};
use fewsign_infer::{Matcher, Model, encoder_matcher, warping_matcher};
use serde::Deserialize;

use crate::config::{Config, MatcherKind};
use crate::store::{Embedder, Lesson, Listed, Role, Sign, Store, Taught, check_gloss, hands};

/// An example keeps this much of its clip on each side of the sign, for a later encoder to use.
pub const MARGIN: Duration = Duration::from_millis(400);

/// A take whose hands are out of view for longer than this lacks part of its sign.
const LONGEST_GAP: Duration = Duration::from_millis(400);

/// The encoder, and the starter signs as it embeds them.
#[cfg(feature = "wlasl")]
const SHIPPED: Option<(&[u8], &str)> =
    Some((include_bytes!("../models/encoder.onnx"), include_str!("../models/starter.json")));
#[cfg(not(feature = "wlasl"))]
const SHIPPED: Option<(&[u8], &str)> = None;

#[derive(Deserialize)]
struct Starter {
    matcher: String,
    signs: Vec<Taught>,
}

/// The configured matcher, and the name that marks the embeddings that it makes.
pub fn matcher(config: &Config) -> Result<(Box<dyn Matcher>, String)> {
    let of_encoder =
        |onnx: &[u8]| anyhow::Ok((encoder_matcher(&Model::load(onnx)?)?, fewsign_graphs::sha256(onnx)));
    Ok(match (config.matcher, &config.encoder, SHIPPED) {
        (Some(MatcherKind::Dtw), ..) | (None, None, None) => (warping_matcher()?, trace::NAME.into()),
        (_, Some(path), _) => {
            std::fs::read(path).map_err(anyhow::Error::from).and_then(|onnx| of_encoder(&onnx)).with_context(
                || format!("cannot use {}, so set `encoder` to a file from `fewsign-train`", path.display()),
            )?
        }
        (_, None, Some((onnx, _))) => of_encoder(onnx)?,
        (Some(MatcherKind::Encoder), None, None) => {
            bail!("this build has no encoder of its own: set `encoder` in the config")
        }
    })
}

pub struct Recogniser {
    pub matcher: Box<dyn Matcher>,
    name: String,
    pub policy: Policy,
    /// Stands unless the store has its own.
    configured_slip: f32,
    pub posture: Posture,
    /// In the matcher's order.
    pub signs: Vec<Sign>,
}

/// Does something with the sign in a clip.
fn with_take<T>(frames: &[Frame], posture: &Posture, work: impl FnOnce(&Take) -> Result<T>) -> Result<T> {
    work(&Take::new(&posture.read(frames).collect::<Vec<_>>())?)
}

impl Recogniser {
    /// It knows no signs yet.
    pub fn new(config: &Config) -> Result<Self> {
        let (matcher, name) = matcher(config)?;
        let policy = config.policy()?;
        Ok(Self {
            matcher,
            name,
            policy,
            configured_slip: policy.slip,
            posture: Posture::default(),
            signs: Vec::new(),
        })
    }

    pub fn knows_signs(&self) -> bool {
        self.signs.iter().any(|sign| sign.role == Role::Word)
    }

    /// One that knows a store's signs.
    pub fn of(store: &Store, config: &Config) -> Result<Self> {
        let mut recogniser = Self::new(config)?;
        recogniser.load(store).map(|()| recogniser)
    }

    /// Takes up a store's settings and signs. A store that does not exist has none.
    pub fn load(&mut self, store: &Store) -> Result<()> {
        let (settings, taught) = store.taught(self)?;
        (self.posture, self.policy.slip) = (settings.posture, settings.slip.unwrap_or(self.configured_slip));
        self.take_up(taught).with_context(|| format!("{store} is damaged, so restore it from a copy"))
    }

    /// Takes up the built-in ASL signs.
    pub fn load_starter(&mut self) -> Result<()> {
        let (_, json) =
            SHIPPED.context("this build has no starter signs: teach your own with `fewsign enroll`")?;
        let starter: Starter = serde_json::from_str(json)?;
        ensure!(
            starter.matcher == self.name,
            "the starter signs work only with the shipped encoder: take `encoder` and `matcher` out of the config"
        );
        self.take_up(starter.signs)
    }

    fn take_up(&mut self, taught: Vec<Taught>) -> Result<()> {
        self.matcher.clear();
        self.signs.clear();
        for Taught { sign, examples } in taught {
            self.matcher.add_sign(&examples)?;
            self.signs.push(sign);
        }
        Ok(())
    }

    /// Makes an example of a clip that holds one sign, and says whether the hands were lost in it.
    pub fn lesson(&mut self, gloss: &str, mut frames: Vec<Frame>) -> Result<(Lesson, bool)> {
        check_gloss(gloss)?;
        if let Some(take) = Take::new(&frames).ok().filter(|_| self.posture == Posture::default()) {
            let kept = take.start().saturating_sub(MARGIN)..=take.start() + take.length() + MARGIN;
            frames.retain(|frame| kept.contains(&frame.at));
            frames.shrink_to_fit();
        }
        let describe =
            |take: &Take| Ok((self.matcher.describe(take, true)?, take.longest_gap() > LONGEST_GAP));
        let (embedding, lost) = with_take(&frames, &self.posture, describe)?;
        Ok((Lesson { gloss: gloss.into(), embedding, frames }, lost))
    }

    /// See [`Store::teach`].
    pub fn teach(&self, store: &Store, lessons: &[Lesson], role: Role) -> Result<(Vec<Listed>, Vec<i64>)> {
        store.teach(lessons, hands::mark(&self.name, &self.posture), role)
    }

    /// See [`Matcher::runners`].
    pub fn runners(&mut self, frames: &[Frame]) -> Result<Vec<(usize, f32)>> {
        let example = with_take(frames, &self.posture, |take| self.matcher.describe(take, false))?;
        self.matcher.runners(&example)
    }

    /// How well the sign in a clip fits the nearest taught one. `None` if none is taught.
    pub fn recognise(&mut self, frames: &[Frame]) -> Result<Option<Fit>> {
        with_take(frames, &self.posture.clone(), |take| self.fit(take))
    }
}

impl Embedder for Recogniser {
    fn name(&self) -> &str {
        &self.name
    }

    fn embed(&mut self, frames: &[Frame], posture: &Posture) -> Result<Vec<u8>> {
        with_take(frames, posture, |take| self.matcher.describe(take, true))
    }
}

impl Judge for Recogniser {
    type Error = anyhow::Error;

    fn fit(&mut self, take: &Take) -> Result<Option<Fit>> {
        let fit = self.matcher.fit(take, self.policy)?;
        // Only words make phrases.
        Ok(fit.map(
            |fit| if self.signs[fit.sign].role == Role::Word { fit } else { Fit { leeway: 0.0, ..fit } },
        ))
    }

    fn usual_length(&self) -> Duration {
        self.matcher.usual_length()
    }
}
