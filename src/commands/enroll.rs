use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use fewsign_core::limits::MAX_CLIP_LENGTH;
use fewsign_corpus::Corpus;

use super::signs::print_signs;
use super::{InputFlags, StoreFlag};
use crate::clips::{self, Tally};
use crate::config::Config;
use crate::recogniser::Recogniser;
use crate::review::review;
use crate::store::{self, Lesson, Role, Sign, Store};
use crate::teacher::Teacher;

/// Reviewing takes time for each pair of examples, so more than this are left to `signs check`.
const MOST_REVIEWED: usize = 1000;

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
    /// Teach a sign that pauses recognition, and resumes it
    #[arg(long, conflicts_with = "ignore")]
    pause: bool,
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
        let posture = Store::open(&path)?.map(|store| store.posture()).transpose()?;
        self.gloss.as_deref().map(store::check_gloss).transpose()?;
        let (mut recogniser, gloss) = (Recogniser::new(config)?, self.gloss.unwrap_or_default());
        recogniser.posture = posture.unwrap_or_default();
        let lessons = match self.corpus {
            Some(folder) => from_clips(&Corpus::open(&folder)?, config, &mut recogniser)?,
            None if !self.files.is_empty() => {
                from_clips(&Corpus::of_files(&gloss, &self.files), config, &mut recogniser)?
            }
            None => {
                let input = self.input.open(config)?;
                let mut teacher = Teacher::start(&mut recogniser, &gloss, self.takes.into());
                input.play(config, &mut teacher)?;
                teacher.finish()?
            }
        };
        let role = if self.ignore {
            Role::Ignore
        } else if self.pause {
            Role::Pause
        } else {
            Role::Word
        };
        let taught = recogniser.teach(&path, &lessons, role)?;
        // The signs are stored, so nothing from here on may look like a failure to teach.
        advise(&mut recogniser, &path, &taught).unwrap_or_else(|error| log::warn!("{error:#}"));
        print_signs(taught)
    }
}

/// Warns of odd takes and of signs that are too alike, and tells of mirror pairs.
fn advise(recogniser: &mut Recogniser, path: &Path, taught: &[(Sign, usize)]) -> Result<()> {
    if taught.iter().map(|sign| sign.1).sum::<usize>() > MOST_REVIEWED {
        log::info!("to find odd takes and signs that are too alike, run `fewsign signs check`");
        return Ok(());
    }
    recogniser.load(path)?;
    for (Sign { id, gloss, role }, _) in taught {
        let Ok(sign) = recogniser.signs.binary_search_by_key(id, |sign| sign.id) else { continue };
        let findings = review(recogniser, sign);
        // Movements to ignore need not resemble each other.
        for example in findings.odd.iter().filter(|_| *role != Role::Ignore) {
            log::warn!(
                "take {} of {gloss:?} disagrees with the others: if it was a slip, remove the sign and teach it again",
                example + 1
            );
        }
        for &other in findings.alike.keys() {
            log::warn!(
                "{gloss:?} is too like {:?}, so either may come out as unknown: choose another sign for one",
                recogniser.signs[other].gloss
            );
        }
        if let Some(other) = findings.mirror {
            log::info!(
                "{gloss:?} is the mirror image of {:?}: the side on which they are signed tells them apart",
                recogniser.signs[other].gloss
            );
        }
    }
    Ok(())
}

fn from_clips(corpus: &Corpus, config: &Config, recogniser: &mut Recogniser) -> Result<Vec<Lesson>> {
    let glosses = corpus.entries().iter().map(|entry| &entry.label.gloss).filter(|gloss| !gloss.is_empty());
    store::room_for(glosses.clone().collect::<std::collections::HashSet<_>>().len(), glosses.count())?;
    let (mut tally, mut lessons) = (Tally::new(corpus), Vec::new());
    clips::for_each(corpus, config, MAX_CLIP_LENGTH, recogniser.posture.reach(), |entry, clip| {
        let lesson = clip.and_then(|clip| recogniser.lesson(&entry.label.gloss, clip.frames));
        if let Some((lesson, lost)) = tally.note(entry, lesson)? {
            if lost {
                log::warn!(
                    "the hands are lost for part of {entry}: a take with them in view would teach better"
                );
            }
            lessons.push(lesson);
        }
        Ok(())
    })?;
    tally.finish().map(|()| lessons)
}
