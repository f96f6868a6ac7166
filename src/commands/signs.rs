use std::fmt;

use anyhow::{Context, Result};
use clap::Subcommand;
use serde::Serialize;

use super::StoreFlag;
use crate::config::Config;
use crate::link::stdout;
use crate::recogniser::Recogniser;
use crate::store::{Role, Sign, Store};

#[derive(Subcommand)]
pub enum Signs {
    /// Prints each sign, with its id and its number of examples
    List(StoreFlag),
    /// Prints each sign's leave-one-out accuracy, and the pairs that may be confused
    Check(StoreFlag),
    /// Removes signs, with all their examples
    Remove {
        #[arg(required = true, value_name = "GLOSS")]
        glosses: Vec<String>,
        #[command(flatten)]
        store: StoreFlag,
    },
}

impl Signs {
    pub fn run(self, config: &Config) -> Result<()> {
        let open = |flag: StoreFlag| {
            let path = config.store(flag.store)?;
            Store::open(&path)?.with_context(|| {
                format!(
                    "there is no store at {}: check the path, or teach a sign with `fewsign enroll`",
                    path.display()
                )
            })
        };
        print_signs(match self {
            Signs::List(store) => open(store)?.signs()?,
            Signs::Check(store) => {
                let (store, mut recogniser) = (open(store)?, Recogniser::new(config)?);
                recogniser.load(&store.path)?;
                return super::check::run(&mut recogniser);
            }
            Signs::Remove { glosses, store } => {
                open(store)?.remove(&glosses).inspect(|_| log::info!("removed:"))?
            }
        })
    }
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    sign: Sign,
    examples: usize,
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sign: Sign { id, gloss, role }, examples } = self;
        let role = match role {
            Role::Word => "",
            Role::Ignore => ", ignored",
            Role::Pause => ", pauses and resumes",
        };
        write!(f, "{id:4}  {gloss}  (examples: {examples}{role})")
    }
}

pub fn print_signs(signs: Vec<(Sign, usize)>) -> Result<()> {
    signs.into_iter().try_for_each(|(sign, examples)| stdout::print(&Listed { sign, examples }))
}
