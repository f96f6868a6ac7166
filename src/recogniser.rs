//! From a sign's frames to its gloss.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use fewsign_core::spotter::Judge;
use fewsign_core::vocabulary::{Fit, Policy};
use fewsign_core::{Frame, Posture, Take, trace};
use fewsign_infer::{Matcher, Model, encoder_matcher, warping_matcher};
use serde::Deserialize;

use crate::config::{Config, MatcherKind};
use crate::store::{Lesson, Role, Sign, Store, Taught, check_gloss, hands};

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
        Ok(Self { matcher, name, policy: config.policy()?, posture: Posture::default(), signs: Vec::new() })
    }

    pub fn knows_signs(&self) -> bool {
        self.signs.iter().any(|sign| sign.role == Role::Word)
    }

    /// Takes up a store's posture and signs. A store that does not exist has none.
    pub fn load(&mut self, path: &Path) -> Result<()> {
        let mut embed = |frames: &[Frame], posture: &Posture| {
            with_take(frames, posture, |take| self.matcher.describe(take, true))
        };
        let read = Store::open(path)?.map(|mut store| store.taught(&self.name, &mut embed)).transpose()?;
        let (posture, taught) = read.unwrap_or_default();
        self.posture = posture;
        self.take_up(taught)
            .with_context(|| format!("{} is damaged, so restore it from a copy", path.display()))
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

    /// Adds lessons to a store. Returns each gloss's sign, with its number of examples.
    pub fn teach(&self, path: &Path, lessons: &[Lesson], role: Role) -> Result<Vec<(Sign, usize)>> {
        Store::teach(path, lessons, &hands::mark(&self.name, &self.posture), role)
    }

    /// Gives a store this recogniser's posture.
    pub fn save_posture(&mut self, path: &Path) -> Result<()> {
        let mut embed = |frames: &[Frame], posture: &Posture| {
            with_take(frames, posture, |take| self.matcher.describe(take, true))
        };
        Store::set_posture(path, &self.posture, &self.name, &mut embed)
    }

    /// How well the sign in a clip fits the nearest taught one. `None` if none is taught.
    pub fn recognise(&mut self, frames: &[Frame]) -> Result<Option<Fit>> {
        with_take(frames, &self.posture.clone(), |take| self.fit(take))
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
