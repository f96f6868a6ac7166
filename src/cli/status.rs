//! `fewsign status`

use std::fmt;

use anyhow::Result;
use clap::Args;
use fewsign::Matching;
use fewsign_core::{Condition, Reason};
use fewsign_store::Summary;
use serde::Serialize;

use super::config::Config;
use super::flags::StoreFlag;
use crate::link::status::{Dialogue, InForce};
use crate::link::{control, stdout};
use crate::service::history;

#[derive(Serialize)]
struct Status {
    #[serde(flatten)]
    set: Summary,
    /// The running service's condition.
    service: Option<Condition>,
    /// The running service's settings, or else those that it would start with.
    #[serde(flatten)]
    settings: InForce,
    #[serde(flatten)]
    dialogue: Dialogue,
    /// The glosses of the signs that are missed most often.
    teach_again: Vec<String>,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { set: Summary { signs, examples, fingerprint }, service, settings, dialogue, teach_again } =
            self;
        let service = service.map_or("not running".into(), |condition| condition.to_string());
        write!(f, "signs: {signs}, examples: {examples}, fingerprint: {fingerprint}, service: {service}")?;
        let learned = Some(dialogue.field_examples).filter(|&count| count > 0);
        let counts = [
            ("signs on the menu", dialogue.menu),
            ("words to spell", dialogue.words),
            ("field examples", learned),
        ];
        for (name, count) in counts {
            count.into_iter().try_for_each(|count| write!(f, ", {name}: {count}"))?;
        }
        if !teach_again.is_empty() {
            write!(f, "; teach again: {}", teach_again.join(", "))?;
        }
        write!(f, "; {settings}")
    }
}

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    store: StoreFlag,
    /// Print how often each sign was reported and nearly missed instead
    #[arg(long)]
    usage: bool,
}

impl Command {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = config.store(self.store.store)?;
        let (set, service, settings, dialogue, usage) =
            match (store.summary(), control::status(&store)?.map(|reply| reply.status)) {
                (set, Some(status)) => {
                    // While a long import holds the store, the signs in use are the truth.
                    let set = set.or_else(|error| {
                        (error.reason() == Reason::Busy).then_some(status.set).ok_or(error)
                    })?;
                    (set, Some(status.condition), status.settings, status.dialogue, status.usage)
                }
                (set, None) => {
                    let (set, own, matching) =
                        (set?, store.settings()?, Matching::load(&config.recognition())?);
                    let settings = config.in_force(&matching).with_store(own.slip, &own.posture);
                    let dialogue =
                        Dialogue { field_examples: store.field_example_count()?, ..Dialogue::default() };
                    let signs = if set.signs > 0 { store.list()? } else { Vec::new() };
                    (set, None, settings, dialogue, history::read_usage(&store).of(&signs))
                }
            };
        if self.usage {
            return stdout::print_all(usage);
        }
        let teach_again = usage.into_iter().filter(|sign| sign.teach_again).map(|sign| sign.gloss).collect();
        stdout::print(&Status { set, service, settings, dialogue, teach_again })
    }
}
