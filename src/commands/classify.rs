use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use fewsign_core::limits::MAX_CLIP_LENGTH;
use serde::Serialize;

use super::StoreFlag;
use crate::clips::{self, Tally};
use crate::config::Config;
use crate::input;
use crate::link::stdout;
use crate::recogniser::Recogniser;
use crate::store::Role;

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
}

#[derive(Serialize)]
struct Answer<'a> {
    clip: &'a str,
    gloss: Option<&'a str>,
    score: Option<f32>,
    accepted: bool,
}

impl fmt::Display for Answer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((gloss, score)) = self.gloss.zip(self.score) else {
            return write!(f, "{}: unusable", self.clip);
        };
        write!(f, "{}: {gloss}  ({score:.2}{})", self.clip, if self.accepted { "" } else { ", not accepted" })
    }
}

impl Classify {
    pub fn run(self, config: &Config) -> Result<()> {
        let mut recogniser = Recogniser::new(config)?;
        if self.starter {
            recogniser.load_starter()?;
        } else {
            let store = config.store(self.store.store)?;
            recogniser.load(&store)?;
            ensure!(recogniser.knows_signs(), "{store} has no signs: teach some with `fewsign enroll`");
        }
        let corpus = input::clips(&self.source)?;
        let mut tally = Tally::new(&corpus);
        clips::for_each(&corpus, config, MAX_CLIP_LENGTH, recogniser.posture.reach(), |entry, clip| {
            let fit = tally.note(entry, clip.and_then(|clip| recogniser.recognise(&clip.frames)))?.flatten();
            let sign = fit.map(|fit| &recogniser.signs[fit.sign]);
            stdout::print(&Answer {
                clip: &entry.label.clip,
                gloss: sign.map(|sign| sign.gloss.as_str()),
                score: fit.map(|fit| fit.chance),
                accepted: fit.is_some_and(|fit| fit.is_accepted())
                    && sign.is_some_and(|sign| sign.role == Role::Word),
            })
        })?;
        tally.finish()
    }
}
