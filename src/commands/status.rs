use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::StoreFlag;
use crate::config::Config;
use crate::link::{control, stdout};
use crate::store::Summary;

#[derive(Serialize)]
struct Status {
    #[serde(flatten)]
    set: Summary,
    /// The running service's condition.
    service: Option<String>,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { signs, examples, fingerprint } = &self.set;
        let service = self.service.as_deref().unwrap_or("not running");
        write!(f, "signs: {signs}, examples: {examples}, fingerprint: {fingerprint}, service: {service}")
    }
}

pub fn run(flag: StoreFlag, config: &Config) -> Result<()> {
    let store = config.store(flag.store)?;
    stdout::print(&Status {
        set: store.summary()?,
        service: control::status(&store)?.map(|reply| reply.state.condition),
    })
}
