use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use fewsign_core::limits::{MAX_CLIP_LENGTH, MAX_SIGN_LENGTH};
use fewsign_core::spotter::Spotted;
use fewsign_corpus::Corpus;

use super::signs::print_signs;
use super::{InputFlags, StoreFlag};
use crate::clips::{self, Tally};
use crate::config::Config;
use crate::input::Listener;
use crate::recogniser::Recogniser;
use crate::store::{self, Lesson, Store};

#[derive(Args)]
pub struct Enroll {
    /// The sign's name
    #[arg(required_unless_present = "corpus")]
    gloss: Option<String>,
    /// Videos or .pose files, each of one take. With none, takes come from the camera
    #[arg(conflicts_with_all = ["input", "live", "takes"])]
    files: Vec<PathBuf>,
    /// Teach every clip of this corpus
    #[arg(long, value_name = "DIR", conflicts_with_all = ["gloss", "input", "live", "takes"])]
    corpus: Option<PathBuf>,
    #[command(flatten)]
    store: StoreFlag,
    /// Teach a movement that should give no gloss
    #[arg(long)]
    ignore: bool,
    #[command(flatten)]
    input: InputFlags,
    /// How many takes to ask for
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    takes: u8,
}

impl Enroll {
    pub fn run(self, config: &Config) -> Result<()> {
        let path = config.store(self.store.store)?;
        // What can be refused is refused before anyone has signed.
        Store::open(&path)?;
        self.gloss.as_deref().map(store::check_gloss).transpose()?;
        let (mut recogniser, gloss) = (Recogniser::new(config)?, self.gloss.unwrap_or_default());
        let lessons = match self.corpus {
            Some(folder) => from_clips(&Corpus::open(&folder)?, config, &mut recogniser)?,
            None if !self.files.is_empty() => {
                from_clips(&Corpus::of_files(&gloss, &self.files), config, &mut recogniser)?
            }
            None => {
                let input = self.input.open(config)?;
                let mut teacher = Teacher {
                    recogniser: &mut recogniser,
                    gloss,
                    wanted: self.takes.into(),
                    lessons: Vec::new(),
                };
                teacher.prompt();
                input.play(config, &mut teacher)?;
                let (kept, wanted) = (teacher.lessons.len(), teacher.wanted);
                ensure!(
                    kept == wanted,
                    "the input ended after {kept} of {wanted} takes: lower the hands between takes, or set --takes"
                );
                teacher.lessons
            }
        };
        print_signs(Store::teach(&path, &lessons, recogniser.name(), self.ignore)?)
    }
}

fn from_clips(corpus: &Corpus, config: &Config, recogniser: &mut Recogniser) -> Result<Vec<Lesson>> {
    let glosses = corpus.entries().iter().map(|entry| &entry.label.gloss).filter(|gloss| !gloss.is_empty());
    store::room_for(glosses.clone().collect::<std::collections::HashSet<_>>().len(), glosses.count())?;
    let (mut tally, mut lessons) = (Tally::new(corpus), Vec::new());
    clips::for_each(corpus, config, MAX_CLIP_LENGTH, |entry, clip| {
        lessons.extend(
            tally.note(entry, clip.and_then(|clip| recogniser.lesson(&entry.label.gloss, clip.frames)))?,
        );
        Ok(())
    })?;
    tally.finish().map(|()| lessons)
}

/// Cuts takes where `run` would cut signs.
struct Teacher<'a> {
    recogniser: &'a mut Recogniser,
    gloss: String,
    wanted: usize,
    lessons: Vec<Lesson>,
}

impl Teacher<'_> {
    fn prompt(&self) {
        log::info!(
            "take {} of {}: sign {:?}, then lower your hands",
            self.lessons.len() + 1,
            self.wanted,
            self.gloss
        );
    }
}

impl Listener for Teacher<'_> {
    fn spotted(&mut self, spotted: &Spotted) -> Result<ControlFlow<()>> {
        match spotted.frames.map(|frames| self.recogniser.lesson(&self.gloss, frames.into())) {
            Some(Ok(lesson)) => self.lessons.push(lesson),
            Some(Err(error)) => log::warn!("that take is not kept: {error:#}"),
            None => log::warn!("that take is not kept: it lasted over {} seconds", MAX_SIGN_LENGTH.as_secs()),
        }
        if self.lessons.len() == self.wanted {
            return Ok(ControlFlow::Break(()));
        }
        self.prompt();
        Ok(ControlFlow::Continue(()))
    }
}
