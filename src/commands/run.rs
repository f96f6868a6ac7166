use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use clap::Args;
use nix::sys::resource::{Resource, setrlimit};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{InputFlags, StoreFlag};
use crate::config::Config;
use crate::link::serial::Serial;
use crate::link::{control, web};
use crate::recogniser::Recogniser;
use crate::service::{Outlets, Printing, Remote, Service};
use crate::watcher::Watcher;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    store: StoreFlag,
    /// Recognise the built-in ASL signs instead of a store's
    #[arg(long, conflicts_with_all = ["store", "web"])]
    starter: bool,
    /// Also send events to this serial port, or to `header` for the board's own UART
    #[arg(long, value_name = "PORT")]
    serial: Option<String>,
    /// Serve the set-up page here, as in 127.0.0.1:8080, and print its link
    #[arg(long, value_name = "ADDRESS")]
    web: Option<SocketAddr>,
    /// As a system service: print no sign or link, dump no core, wait for a camera and a sound
    /// store, and refuse to teach into RAM
    #[arg(long)]
    unattended: bool,
}

impl Run {
    pub fn run(self, mut config: Config) -> Result<()> {
        config.input = self.input.input.clone().or(config.input);
        let config = &config;
        if self.unattended {
            setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
            // A crash handler such as Apport pays no heed to that limit.
            nix::sys::prctl::set_dumpable(false)?;
        }
        let mut store = (!self.starter).then(|| config.store(self.store.store)).transpose()?;
        store.iter_mut().for_each(|store| store.must_last |= self.unattended);
        let (mut recogniser, mut stamp) = (Recogniser::new(config)?, None);
        match &store {
            None => recogniser.load_starter()?,
            // The service reads it, and takes a failure for a fault.
            Some(_) if self.unattended => {}
            Some(store) => {
                stamp = store.stamp();
                recogniser.load(store)?;
            }
        }

        let input = self.input.input(config)?;
        let input = if self.unattended || self.web.is_some() { input } else { input.opened()? };
        let port = config.serial_port(self.serial.as_deref())?;

        let (stop, (remote, inbox)) = (stop_on_signals()?, Remote::new(store.clone()));
        if let Some(store) = &store {
            // The config's page belongs to the service, and not to a file that is played beside it.
            let address = self.web.or(config.web.filter(|_| input.is_live() || self.unattended));
            let links =
                match address.map(|address| web::start(address, config, remote.clone(), store.clone())) {
                    Some(Err(error)) if self.unattended => {
                        log::warn!("{error:#}");
                        None
                    }
                    links => links.transpose()?,
                };
            if (input.is_live() || links.is_some())
                && control::serve(store, remote.clone(), links.clone()).is_err()
            {
                log::warn!(
                    "another service runs on {store}, so `enroll`, `status` and `doctor` will reach that one"
                );
            }
            if let Some(links) = links.filter(|_| self.web.is_some() && !self.unattended) {
                log::info!("the set-up page is at {}", links.page);
            }
        }
        let printing = match (self.unattended, input.is_live()) {
            (true, _) => Printing::Nothing,
            (false, true) => Printing::WhatFits,
            (false, false) => Printing::Everything(stop.clone()),
        };
        let serial = port.map(|port| Serial::start(port, config, remote.clone())).transpose()?;
        let outlets = Outlets { printing, serial, hub: remote.hub.clone(), dropped_stdout_lines: 0 };
        Service::new(Watcher::new(recogniser), store, stamp, outlets).run(input, config, remote, inbox, &stop)
    }
}

/// The first signal sets the flag, and a second ends the process at once.
fn stop_on_signals() -> Result<Arc<AtomicBool>> {
    let stop = Arc::<AtomicBool>::default();
    for signal in [SIGTERM, SIGINT] {
        signal_hook::flag::register_conditional_default(signal, stop.clone())?;
        signal_hook::flag::register(signal, stop.clone())?;
    }
    Ok(stop)
}
