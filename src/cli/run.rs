//! `fewsign run`

use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;
use fewsign::Matching;
use fewsign_store::Store;

use super::checks;
use super::config::Config;
use super::dialogue::ListenFlags;
use super::flags::{InputFlags, StoreFlag};
use crate::link::keys::Keys;
use crate::link::serial::Serial;
use crate::link::stdout::{Journal, Stdout};
use crate::link::web::{self, Links};
use crate::link::{Handle, Output, Status, control};
use crate::process;
use crate::service::{self, Service};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    store: StoreFlag,
    #[command(flatten)]
    listen: ListenFlags,
    /// Recognise the built-in ASL signs instead of a store's
    #[arg(long, conflicts_with_all = ["store", "web", "spell"])]
    starter: bool,
    /// Also send events to this serial port, or to `header` for the board's own UART
    #[arg(long, value_name = "PORT")]
    serial: Option<String>,
    /// Serve the set-up page here, as in 127.0.0.1:8080, and print its link. A file then plays at its
    /// own pace, and the page is served until the program is stopped
    #[arg(long, value_name = "ADDRESS")]
    web: Option<SocketAddr>,
    /// As a system service: print no sign or link, dump no core, wait for a camera and a sound
    /// store, and refuse to teach into RAM
    #[arg(long)]
    unattended: bool,
}

impl Run {
    pub fn run(self, config: Config) -> Result<()> {
        if self.unattended {
            process::forbid_core_dumps()?;
        }
        let (recognition, serial) = (config.recognition(), config.serial(self.serial.as_deref())?);
        let (matching, source) = (Matching::load(&recognition)?, self.input.source(&config)?);
        // The starter signs need no home folder.
        let store = config.store(self.store.store.clone());
        let store = if self.starter { store.ok() } else { Some(store?) };
        let store = store.map(|store| Store { must_last: store.must_last || self.unattended, ..store });
        let has_receiver = serial.is_some() || self.web.is_some();
        let settings = service::Settings {
            recognition,
            in_force: config.in_force(&matching),
            input: self.input.path(&config).map(|path| path.display().to_string()),
            store: store.clone(),
            uses_starter_signs: self.starter,
            menu: self.listen.menu(),
            words: self.listen.words()?,
            is_lasting: source.is_live() || self.unattended || (has_receiver && !source.is_recording()),
            waits_for_store: self.unattended,
            is_demonstration: self.web.is_some() && source.is_recording(),
        };
        let (handle, requests) = Handle::new();
        let source = if self.unattended || self.web.is_some() { source } else { source.opened()? };
        let service = Service::new(&settings, &matching, handle.broadcast.clone())?;

        // A file that is played beside the service must not type into whatever has the focus.
        let keys =
            config.keys().filter(|_| source.is_live() || self.unattended).map(Keys::start).transpose()?;

        let stop = process::stop_on_signals()?;
        if let Some(store) = store.filter(|_| !self.starter) {
            let links = self.serve_page(config, source.is_live(), &handle, &store, matching)?;
            if (source.is_live() || links.is_some())
                && control::serve(&store, handle.clone(), links.clone()).is_err()
            {
                log::warn!(
                    "another service runs on {store}, so `enroll`, `status` and `doctor` will reach that one"
                );
            }
            if let Some(links) = links.filter(|_| self.web.is_some() && !self.unattended) {
                log::info!("the set-up page is at {}", links.page);
            }
        }
        let mut outputs: Vec<Box<dyn Output>> = vec![Box::new(handle.broadcast.clone())];
        outputs.extend(
            serial
                .map(|serial| Serial::start(serial, handle.clone()))
                .transpose()?
                .map(|serial| Box::new(serial) as _),
        );
        outputs.extend(keys.map(|keys| Box::new(keys) as _));
        outputs.push(match (self.unattended, source.is_live()) {
            (true, _) => Box::new(Journal),
            (false, true) => Box::new(Stdout::WhatFits { dropped: 0 }),
            (false, false) => Box::new(Stdout::Everything(stop.clone())),
        });
        service.run(source, settings, outputs, requests, &stop)
    }

    /// Starts the set-up page if it is wanted, and returns its links.
    fn serve_page(
        &self,
        config: Config,
        is_live: bool,
        handle: &Handle,
        store: &Store,
        matching: Matching,
    ) -> Result<Option<Links>> {
        // The config's page belongs to the service, and not to a file that is played beside it.
        let Some(address) = self.web.or(config.web.filter(|_| is_live || self.unattended)) else {
            return Ok(None);
        };
        let (settings, checked) = (config.web_at(address), store.clone());
        let doctor =
            move |status: &Status| serde_json::json!(checks::run(&config, &checked, Ok(Some(status))));
        match web::start(settings, handle.clone(), store.clone(), matching, Box::new(doctor)) {
            Err(error) if self.unattended => {
                log::warn!("{error:#}");
                Ok(None)
            }
            links => links.map(Some),
        }
    }
}
