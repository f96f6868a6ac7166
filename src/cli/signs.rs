//! `fewsign signs`

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use fewsign::{Decoder, Matching};
use fewsign_store::{Merge, SignKey, Store};
use indicatif::ProgressBar;
use serde::Serialize;

use super::config::Config;
use crate::link::stdout;

#[derive(Args)]
pub struct Signs {
    /// The file of taught signs [default: the config's, or signs.db in your data folder]
    #[arg(long, value_name = "FILE", global = true)]
    store: Option<PathBuf>,
    #[command(subcommand)]
    job: Job,
}

#[derive(Subcommand)]
enum Job {
    /// Prints each sign, with its id and its number of examples
    List {
        /// Print those that can be restored instead
        #[arg(long)]
        removed: bool,
    },
    /// Prints each sign's leave-one-out accuracy, and the pairs that may be confused
    Check,
    /// Prints each example of a sign, or drops some. They can be restored until they are purged
    Examples {
        gloss: String,
        /// Drop the example with this take number
        #[arg(long, value_name = "TAKE")]
        drop: Vec<usize>,
    },
    /// Gives a sign another gloss. It keeps its id
    Rename { gloss: String, to: String },
    /// Removes signs. They can be restored until they are purged
    Remove {
        #[arg(required = true, value_name = "GLOSS")]
        glosses: Vec<String>,
    },
    /// Brings back dropped examples, or a removed sign in exchange for any that has its gloss now
    Restore {
        gloss: String,
        /// Which of several, from `list --removed` [default: the last]
        #[arg(long)]
        entry: Option<i64>,
    },
    /// Erases removed signs for good
    Purge {
        /// [default: all of them]
        #[arg(value_name = "GLOSS")]
        glosses: Vec<String>,
    },
    /// Erases every example that was learned from a confirmed movement. The taught ones stay
    Unlearn,
    /// Writes the signs, with their ids and the store's settings, to a new file
    Export { file: PathBuf },
    /// Adds what an export has and the store lacks, all of it or none
    Import {
        file: PathBuf,
        /// Make the signs and the settings the same as the file's. What that removes can be restored
        #[arg(long)]
        replace: bool,
        /// Where ids clash, keep this store's, and give the file's signs new ones
        #[arg(long, conflicts_with = "replace")]
        renumber: bool,
    },
    /// Shows or sets the share of untaught signs that may slip through, for this set of signs
    Slip {
        share: Option<f32>,
        /// Go back to the config's
        #[arg(long, conflicts_with = "share")]
        unset: bool,
    },
}

#[derive(Serialize)]
struct Slip {
    slip: f32,
}

impl Display for Slip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "slip: {}", self.slip)
    }
}

#[derive(Serialize)]
struct Unlearned {
    erased: usize,
}

impl Display for Unlearned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "field examples erased: {}", self.erased)
    }
}

#[derive(Serialize)]
struct Example {
    take: usize,
    /// The length of its clip, or `None` if it is damaged.
    seconds: Option<f32>,
}

impl Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seconds {
            Some(seconds) => write!(f, "take {}: {seconds:.1} s", self.take),
            None => write!(f, "take {}: damaged", self.take),
        }
    }
}

fn examples(store: &Store, gloss: &str, dropped: &[usize]) -> Result<()> {
    let (info, examples) = store.examples(gloss)?;
    if dropped.is_empty() {
        let seconds = examples.iter().map(|example| Some(example.frames.as_ref()?.last()?.at.as_secs_f32()));
        return stdout::print_all(
            (1..).zip(seconds).map(|(take, seconds)| Example { take, seconds }).collect(),
        );
    }
    let id = |take: &usize| examples.get(take.wrapping_sub(1)).map(|example| example.id);
    let ids =
        dropped.iter().map(id).collect::<Option<Vec<i64>>>().ok_or(fewsign_store::Error::NoSuchExample)?;
    stdout::print(&store.drop_examples(info.sign.id, &ids)?.0)
}

impl Signs {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = config.store(self.store)?;
        let matching = || Matching::load(&config.recognition());
        match self.job {
            Job::List { removed: false } => stdout::print_all(store.list()?),
            Job::List { removed: true } => stdout::print_all(store.removed()?),
            Job::Check => {
                let progress = ProgressBar::new(store.list()?.len() as u64);
                let matching = matching()?;
                let signs = store.load(&mut matching.embeddings())?;
                signs.damage().for_each(|damage| log::warn!("{store}: {damage}"));
                let lines = Decoder::with_signs(&matching, signs)?.check(|| {
                    progress.inc(1);
                    true
                });
                progress.finish_and_clear();
                stdout::print_all(lines.unwrap_or_default())
            }
            Job::Examples { gloss, drop } => examples(&store, &gloss, &drop),
            Job::Rename { gloss, to } => stdout::print(&store.rename(SignKey::Gloss(&gloss), &to)?.0),
            Job::Remove { glosses } => {
                let removed = store.remove(&glosses)?;
                log::info!("removed, until `fewsign signs restore` or `fewsign signs purge`:");
                stdout::print_all(removed)
            }
            Job::Restore { gloss, entry } => stdout::print(&store.restore(&gloss, entry)?),
            Job::Purge { glosses } => stdout::print_all(store.purge(&glosses)?),
            Job::Unlearn => stdout::print(&Unlearned { erased: store.unlearn()? }),
            Job::Export { file } => stdout::print(&store.export(&file)?),
            Job::Import { file, replace, renumber } => {
                let merge = match (replace, renumber) {
                    (true, _) => Merge::Replace,
                    (_, true) => Merge::Renumber,
                    _ => Merge::Add,
                };
                let imported = store.import(&file, merge, &mut matching()?.embeddings())?;
                if imported.slip_differs {
                    log::info!(
                        "the file has another `slip`, and this store keeps its own: --replace would take the file's"
                    );
                }
                stdout::print(&imported)
            }
            Job::Slip { share, unset } => {
                if share.is_some() || unset {
                    store.set_slip(share)?;
                }
                stdout::print(&Slip { slip: store.settings()?.slip.unwrap_or(config.recognition().slip) })
            }
        }
    }
}
