//! `fewsign only`, `spell` and `confirm`, which steer a running service, and the flags that start one the same way.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use fewsign::{MAX_LIST_BYTES, WordList};

use super::config::Config;
use super::flags::StoreFlag;
use crate::link::control::Client;
use crate::link::{Request, SignName};

/// What to listen for from the start.
#[derive(Args)]
pub struct ListenFlags {
    /// Listen only for this sign. Repeat it for each sign of the menu
    #[arg(long, value_name = "GLOSS", allow_hyphen_values = true)]
    only: Vec<String>,
    /// Read fingerspelling against this list, which has one word or name on each line
    #[arg(long, value_name = "WORDS.txt")]
    spell: Option<PathBuf>,
}

impl ListenFlags {
    pub fn menu(&self) -> Option<Vec<String>> {
        (!self.only.is_empty()).then(|| self.only.clone())
    }

    pub fn words(&self) -> Result<Option<WordList>> {
        self.spell.as_deref().map(read_list).transpose()
    }
}

fn read_list(path: &Path) -> Result<WordList> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_LIST_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("{} cannot be read, so check the path", path.display()))?;
    WordList::parse(&bytes).with_context(|| path.display().to_string())
}

#[derive(Args)]
pub struct Only {
    /// The signs of the menu [default: all of them]
    #[arg(value_name = "GLOSS")]
    glosses: Vec<String>,
    #[command(flatten)]
    store: StoreFlag,
}

impl Only {
    pub fn run(self, config: &Config) -> Result<()> {
        ask(self.store, config, &Request::Only { glosses: Some(self.glosses).filter(|all| !all.is_empty()) })
    }
}

#[derive(Args)]
pub struct Spell {
    /// A list with one word or name on each line [default: stop reading fingerspelling]
    #[arg(value_name = "WORDS.txt")]
    list: Option<PathBuf>,
    #[command(flatten)]
    store: StoreFlag,
}

impl Spell {
    pub fn run(self, config: &Config) -> Result<()> {
        let list = self.list.as_deref().map(read_list).transpose()?;
        ask(self.store, config, &Request::Spell { words: list.map(|list| list.words().into()) })
    }
}

#[derive(Args)]
pub struct Confirm {
    /// The sign that the user meant
    gloss: String,
    #[command(flatten)]
    store: StoreFlag,
}

impl Confirm {
    pub fn run(self, config: &Config) -> Result<()> {
        ask(self.store, config, &Request::Confirm { sign: SignName::Gloss(self.gloss) })
    }
}

fn ask(flag: StoreFlag, config: &Config, request: &Request) -> Result<()> {
    let store = config.store(flag.store)?;
    let client = Client::connect(&store)?;
    let not_running =
        || format!("no service with a camera or a page runs on {store}: start one with `fewsign run`");
    client.with_context(not_running)?.ask(request).map(drop)
}
