use anyhow::{Result, anyhow, ensure};

use super::StoreFlag;
use crate::config::Config;
use crate::link::{control, stdout};
use crate::service::history;

pub fn run(flag: StoreFlag, config: &Config) -> Result<()> {
    let store = config.store(flag.store)?;
    let reply = control::status(&store);
    let state = reply
        .as_ref()
        .map(|reply| reply.as_ref().map(|reply| &reply.state))
        .map_err(|error| anyhow!("{error:#}"));
    let findings = crate::doctor::examine(config, &store, state);
    findings.iter().try_for_each(stdout::print)?;
    let days = reply.ok().flatten().map_or_else(|| history::read(&store), |reply| reply.state.days);
    days.iter().try_for_each(stdout::print)?;
    let failed = findings.iter().filter(|finding| !finding.ok).count();
    ensure!(failed == 0, "{failed} of the checks failed: each says its cure");
    Ok(())
}
