//! `fewsign evaluate`

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use fewsign::{Decoder, Evaluation, Matching, SignManager};
use fewsign_core::Role;
use fewsign_core::limits::MAX_CLIP_LENGTH;
use fewsign_corpus::Corpus;

use super::clips;
use super::config::Config;
use super::dialogue::ListenFlags;
use super::flags::StoreFlag;
use crate::link::stdout::{self, Closed};
use crate::service::Tally;

#[derive(Args)]
pub struct Evaluate {
    /// Labelled recordings. A clip whose gloss is empty or is not taught should give no gloss
    corpus: PathBuf,
    #[command(flatten)]
    store: StoreFlag,
    #[command(flatten)]
    listen: ListenFlags,
    /// Fail if a smaller share of the taught signs is right
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_right: Option<f32>,
    /// Fail if a larger share of the taught signs gets a wrong gloss
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    max_wrong: Option<f32>,
    /// Fail if a larger share of the other clips gets a gloss
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    max_untaught: Option<f32>,
}

fn percent(text: &str) -> Result<f32, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("write a number from 0 to 100")
}

impl Evaluate {
    pub fn run(self, config: &Config) -> Result<()> {
        ensure!(
            self.min_right.is_none_or(|target| target == 0.0 || target > 1.0),
            "--min-right is in per cent: write 90 for nine in ten"
        );
        let (matching, store) =
            (Matching::load(&config.recognition())?, config.store(self.store.store.clone())?);
        let (words, corpus) = (self.listen.words()?, Corpus::of_path(&self.corpus)?);
        let (mut decoder, mut manager) =
            (Decoder::new(&matching)?, SignManager::new(store.clone(), &matching, false));
        decoder.update(manager.load()?)?;
        let has_words = decoder.signs().iter().any(|info| info.sign.role == Role::Word);
        ensure!(has_words, "{store} has no signs: teach some with `fewsign enroll`");
        decoder.session.faults().values().for_each(|fault| log::warn!("{fault}"));
        manager.listen(&mut decoder, self.listen.menu().as_deref(), words.clone())?;

        let (reach, mut tally) = (decoder.session.posture().reach(), Tally::new(&corpus));
        let mut evaluation = Evaluation::new(decoder, words.as_ref());
        clips::for_each(&corpus, config, MAX_CLIP_LENGTH, reach, |entry, clip| {
            let frames = tally.note(entry, clip.and_then(clips::Clip::into_frames))?;
            Ok(evaluation.add(&entry.label.gloss, frames.as_deref())?)
        })?;
        tally.finish()?;
        if evaluation.taught_clips > 0 {
            let count = evaluation.taught_clips;
            log::warn!(
                "{count} of the clips are taught examples, so the figures flatter: use other recordings"
            );
        }
        // A reader that stops early must not hide a missed target.
        match stdout::print_all(evaluation.findings()) {
            Err(error) if !error.is::<Closed>() => Err(error),
            _ => self.check_targets(&evaluation),
        }
    }

    fn check_targets(&self, evaluation: &Evaluation) -> Result<()> {
        let rates = evaluation.rates();
        let targets = [
            ("--min-right", self.min_right, rates.right, f32::ge as fn(&f32, &f32) -> bool),
            ("--max-wrong", self.max_wrong, rates.wrong, f32::le),
            ("--max-untaught", self.max_untaught, rates.untaught, f32::le),
        ];
        for (flag, target, rate, is_met) in targets {
            match (target, rate) {
                (Some(_), None) => {
                    bail!("no clip is of the kind that {flag} counts: check the corpus's glosses")
                }
                (Some(target), Some(rate)) if !is_met(&rate, &target) => {
                    bail!(
                        "{rate:.1}% misses {flag} {target}: teach the weak signs again, or choose another `slip`"
                    )
                }
                _ => {}
            }
        }
        Ok(())
    }
}
