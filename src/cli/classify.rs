//! `fewsign classify`

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use fewsign::{Decoder, Explanation, Matching};
use fewsign_core::Role;
use fewsign_core::limits::MAX_CLIP_LENGTH;
use fewsign_corpus::Corpus;
use serde::Serialize;

use super::clips;
use super::config::Config;
use super::flags::StoreFlag;
use crate::link::stdout;
use crate::service::Tally;

#[derive(Args)]
pub struct Classify {
    /// A corpus, a video or a .pose file
    #[arg(value_name = "SRC")]
    source: PathBuf,
    #[command(flatten)]
    store: StoreFlag,
    /// Use the built-in ASL signs instead of a store's
    #[arg(long, conflicts_with = "store")]
    starter: bool,
    /// Also say why each clip was accepted or refused, and which example is nearest
    #[arg(long)]
    explain: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    clip: &'a str,
    gloss: Option<String>,
    score: Option<f32>,
    accepted: bool,
    #[serde(flatten)]
    explanation: Option<Explanation>,
}

impl fmt::Display for Answer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((gloss, score)) = self.gloss.as_ref().zip(self.score) else {
            return write!(f, "{}: unusable", self.clip);
        };
        write!(
            f,
            "{}: {gloss}  ({score:.2}{})",
            self.clip,
            if self.accepted { "" } else { ", not accepted" }
        )?;
        self.explanation.iter().try_for_each(|explanation| write!(f, ": {explanation}"))
    }
}

impl Classify {
    pub fn run(self, config: &Config) -> Result<()> {
        let matching = Matching::load(&config.recognition())?;
        let signs = if self.starter {
            matching.starter_signs()?
        } else {
            let store = config.store(self.store.store)?;
            let signs = store.load(&mut matching.embeddings())?;
            signs.damage().for_each(|damage| log::warn!("{store}: {damage}"));
            let has_words = signs.signs.iter().any(|one| one.sign.role == Role::Word);
            ensure!(has_words, "{store} has no signs: teach some with `fewsign enroll`");
            signs
        };
        let (mut decoder, corpus) = (Decoder::with_signs(&matching, signs)?, Corpus::of_path(&self.source)?);
        let mut tally = Tally::new(&corpus);
        clips::for_each(
            &corpus,
            config,
            MAX_CLIP_LENGTH,
            decoder.session.posture().reach(),
            |entry, clip| {
                let found = clip.and_then(|clip| Ok(decoder.classify(&clip.into_frames()?)?));
                let found = tally.note(entry, found)?.flatten();
                stdout::print(&Answer {
                    clip: &entry.label.clip,
                    gloss: found.as_ref().map(|found| found.gloss.clone()),
                    score: found.as_ref().map(|found| found.score),
                    accepted: found.as_ref().is_some_and(|found| found.accepted),
                    explanation: found.filter(|_| self.explain).map(|found| found.explanation),
                })
            },
        )?;
        tally.finish()
    }
}
