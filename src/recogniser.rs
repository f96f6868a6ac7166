//! From a sign's frames to its gloss.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use fewsign_core::classifier::Classifier;
use fewsign_core::spotter::Spotted;
use fewsign_core::{Frame, Take, trace};
use fewsign_infer::{Matcher, Model, encoder_matcher, warping_matcher};
use serde::Deserialize;

use crate::config::{Config, MatcherKind};
use crate::link::{Event, Times};
use crate::store::{Lesson, Sign, Store, Taught, check_gloss};

/// An example keeps this much of its clip on each side of the sign, for a later encoder to use.
const MARGIN: Duration = Duration::from_millis(400);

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

/// The nearest taught sign.
pub struct Verdict<'a> {
    pub sign: &'a Sign,
    pub score: f32,
    /// Whether it is near enough to be reported.
    pub accepted: bool,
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
    matcher: Box<dyn Matcher>,
    name: String,
    classifier: Classifier,
    /// In the matcher's order.
    signs: Vec<Sign>,
}

impl Recogniser {
    /// It knows no signs yet.
    pub fn new(config: &Config) -> Result<Self> {
        let (matcher, name) = matcher(config)?;
        Ok(Self { matcher, name, classifier: config.classifier()?, signs: Vec::new() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn knows_signs(&self) -> bool {
        self.signs.iter().any(|sign| !sign.ignored)
    }

    /// Takes up a store's signs. A store that does not exist has none.
    pub fn load(&mut self, path: &Path) -> Result<()> {
        let embed = |frames: &[Frame]| self.matcher.describe(&Take::new(frames)?);
        let taught = Store::open(path)?.map(|mut store| store.taught(&self.name, embed)).transpose()?;
        self.take_up(taught.unwrap_or_default())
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

    /// Makes an example of a clip that holds one sign.
    pub fn lesson(&mut self, gloss: &str, mut frames: Vec<Frame>) -> Result<Lesson> {
        check_gloss(gloss)?;
        let take = Take::new(&frames)?;
        let kept = take.start().saturating_sub(MARGIN)..=take.start() + take.length() + MARGIN;
        frames.retain(|frame| kept.contains(&frame.at));
        frames.shrink_to_fit();
        Ok(Lesson { gloss: gloss.into(), embedding: self.matcher.describe(&Take::new(&frames)?)?, frames })
    }

    /// `None` if no sign is taught.
    pub fn recognise(&mut self, take: &Take) -> Result<Option<Verdict<'_>>> {
        let example = self.matcher.describe(take)?;
        Ok(self.matcher.classify(&example, self.classifier)?.map(|found| {
            let sign = &self.signs[found.sign];
            Verdict {
                sign,
                score: found.score,
                accepted: !sign.ignored && self.matcher.rejection().accepts(&found),
            }
        }))
    }

    /// What to report about a stretch with the hands up. A movement that was taught to be ignored
    /// gives nothing.
    pub fn judge(&mut self, spotted: &Spotted) -> Result<Option<Event>> {
        let [start_ms, end_ms, at_ms] =
            [spotted.start, spotted.end, spotted.decided].map(|time| time.as_millis() as u64);
        let times = Times { start_ms, end_ms, at_ms };
        let take = spotted.frames.and_then(|frames| Take::new(frames).ok());
        Ok(match take.map(|take| self.recognise(&take)).transpose()?.flatten() {
            Some(Verdict { sign, .. }) if sign.ignored => None,
            Some(Verdict { sign, score, accepted: true }) => {
                Some(Event::Sign { gloss: sign.gloss.clone(), id: sign.id, score, times })
            }
            _ => Some(Event::Unknown(times)),
        })
    }
}
