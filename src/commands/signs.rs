use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use indicatif::ProgressBar;
use serde::Serialize;

use crate::config::Config;
use crate::link::stdout;
use crate::recogniser::Recogniser;
use crate::review;
use crate::store::Merge;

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
    /// Gives a sign another gloss. It keeps its id
    Rename { gloss: String, to: String },
    /// Removes signs. They can be restored until they are purged
    Remove {
        #[arg(required = true, value_name = "GLOSS")]
        glosses: Vec<String>,
    },
    /// Brings back a removed or replaced sign, in exchange for any that has its gloss now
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
    /// Writes the signs, with their ids and the store's settings, to a new file
    Export { file: PathBuf },
    /// Adds what an export has and the store lacks, all of it or none
    Import {
        file: PathBuf,
        /// Make the set the same as the file's. What that removes can be restored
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

impl Signs {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = config.store(self.store)?;
        match self.job {
            Job::List { removed: false } => stdout::print_all(store.list()?),
            Job::List { removed: true } => stdout::print_all(store.removed()?),
            Job::Check => {
                let progress = ProgressBar::new(store.list()?.len() as u64);
                stdout::print_all(review::check(&mut Recogniser::of(&store, config)?, progress))
            }
            Job::Rename { gloss, to } => stdout::print(&store.rename(&gloss, &to)?),
            Job::Remove { glosses } => {
                let removed = store.remove(&glosses)?;
                log::info!("removed, until `fewsign signs restore` or `fewsign signs purge`:");
                stdout::print_all(removed)
            }
            Job::Restore { gloss, entry } => {
                stdout::print(&store.restore(&gloss, entry, &mut Recogniser::new(config)?)?)
            }
            Job::Purge { glosses } => stdout::print_all(store.purge(&glosses)?),
            Job::Export { file } => stdout::print(&store.export(&file)?),
            Job::Import { file, replace, renumber } => {
                let merge = match (replace, renumber) {
                    (true, _) => Merge::Replace,
                    (_, true) => Merge::Renumber,
                    _ => Merge::Add,
                };
                stdout::print(&store.import(&file, merge, &mut Recogniser::new(config)?)?)
            }
            Job::Slip { share, unset } => {
                if share.is_some() || unset {
                    store.set_slip(share)?;
                }
                stdout::print(&Slip { slip: store.settings()?.slip.unwrap_or(config.policy()?.slip) })
            }
        }
    }
}
