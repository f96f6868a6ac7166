use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use fewsign_core::Unusable;
use fewsign_core::body::{IGNORED_BELOW, Shoulders};
use fewsign_core::landmarks::{MISSING, POINTS};
use fewsign_corpus::{Format, Recording, Writer};

use crate::clips::{self, Tally};
use crate::config::Config;
use crate::input;

/// A video to extract need not be one sign.
const LONGEST_VIDEO: Duration = Duration::from_secs(4 * 3600);

#[derive(Args)]
pub struct Extract {
    /// A video corpus, or one video
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// The folder for the landmark corpus
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Extract {
    pub fn run(self, config: &Config) -> Result<()> {
        let corpus = input::clips(&self.source)?;
        let (mut writer, mut tally) = (Writer::new(&self.output)?, Tally::new(&corpus));
        let unreadable = Recording { format: Format::new(30.0, 640, 480)?, rows: vec![[MISSING; POINTS]] };
        clips::for_each(&corpus, config, LONGEST_VIDEO, IGNORED_BELOW, |entry, clip| {
            let recording = clip.as_ref().ok().map(clips::Clip::to_recording);
            let usable = clip.and_then(|clip| {
                ensure!(Shoulders::of_clip(&clip.frames).is_some(), Unusable::NoSigner);
                Ok(())
            });
            tally.note(entry, usable)?;
            writer.add(&entry.label, recording.as_ref().unwrap_or(&unreadable))
        })?;
        tally.finish()?;
        writer.finish()?;
        log::info!("wrote {} clips to {}", corpus.entries().len(), self.output.display());
        Ok(())
    }
}
