use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use clap::Args;
use fewsign_core::Frame;

use super::{InputFlags, StoreFlag};
use crate::config::Config;
use crate::input::Listener;
use crate::link::serial::Serial;
use crate::link::{Event, stdout};
use crate::recogniser::Recogniser;
use crate::watcher::Watcher;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    store: StoreFlag,
    /// Recognise the built-in ASL signs instead of a store's
    #[arg(long, conflicts_with = "store")]
    starter: bool,
    /// Also send events to this serial port, or to `header` for the board's own UART
    #[arg(long, value_name = "PORT")]
    serial: Option<String>,
}

impl Run {
    pub fn run(self, config: &Config) -> Result<()> {
        let mut service = Service {
            watcher: Watcher::new(Recogniser::new(config)?),
            serial: None,
            store: None,
            stale: false,
        };
        if self.starter {
            service.watcher.recogniser.load_starter()?;
        } else {
            let path = config.store(self.store.store)?;
            let stamp = modified(&path);
            service.watcher.load(&path)?;
            service.store = Some((path, stamp));
        }
        let input = self.input.open(config)?;
        let port = match self.serial.as_ref().or(config.serial.as_ref()) {
            Some(port) if port == "header" => Some(
                config
                    .board
                    .as_ref()
                    .context("this board has no profile: name its port with --serial")?
                    .header_uart()?,
            ),
            port => port.cloned(),
        };
        service.serial = port.map(|port| Serial::start(port, config.baud())).transpose()?;
        let played = service.check_signs().and_then(|()| input.play(config, &mut service));
        played.and(service.serial.map_or(Ok(()), Serial::finish))
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

struct Service {
    watcher: Watcher,
    serial: Option<Serial>,
    /// With the time of its last change, as it was when it was read.
    store: Option<(PathBuf, Option<SystemTime>)>,
    /// Whether it could not be read then.
    stale: bool,
}

impl Service {
    fn report(&mut self, events: impl IntoIterator<Item = Event>) -> Result<()> {
        for event in events {
            if let Some(serial) = &mut self.serial {
                serial.send(&event)?;
            }
            stdout::print(&event)?;
        }
        Ok(())
    }

    fn fault(&mut self, fault: &'static str, message: String) -> Result<()> {
        self.report([Event::Fault { fault, message }])
    }

    fn check_signs(&mut self) -> Result<()> {
        match &self.store {
            Some((path, _)) if !self.watcher.recogniser.knows_signs() => self.fault(
                "no_signs",
                format!(
                    "{} has no signs: teach some with `fewsign enroll`, or try --starter",
                    path.display()
                ),
            ),
            _ => Ok(()),
        }
    }

    /// Takes up what has been taught or removed. If the store cannot be read, the signs that are in
    /// memory go on serving, and it is tried again when it changes or somebody arrives.
    fn refresh(&mut self) -> Result<()> {
        let Some((path, stamp)) = &mut self.store else { return Ok(()) };
        let now = modified(path);
        if now == *stamp {
            return Ok(());
        }
        *stamp = now;
        let loaded = self.watcher.load(path);
        self.stale = loaded.is_err();
        match loaded {
            Ok(resumed) => self.report(resumed).and_then(|()| self.check_signs()),
            Err(error) => self.fault("store", format!("{error:#}")),
        }
    }
}

impl Listener for Service {
    fn frame(&mut self, frame: &Frame) -> Result<ControlFlow<()>> {
        if !self.watcher.spotter.is_busy() {
            self.refresh()?;
        }
        let events = self.watcher.frame(frame)?;
        let arrival = events.iter().any(|event| matches!(event, Event::SignerArrived { .. }));
        if let Some((_, stamp)) = self.store.as_mut().filter(|_| self.stale && arrival) {
            *stamp = None;
        }
        self.report(events).map(ControlFlow::Continue)
    }

    fn ended(&mut self) -> Result<ControlFlow<()>> {
        let events = self.watcher.finish()?;
        self.report(events).map(ControlFlow::Continue)
    }

    fn interrupted(&mut self) {
        self.watcher.spotter.abandon();
    }

    fn reach(&self) -> f32 {
        self.watcher.recogniser.posture.reach()
    }

    fn camera_failed(&mut self, error: anyhow::Error) -> Result<()> {
        let events = self.watcher.blind();
        self.report(events)?;
        self.fault("camera", format!("{error:#}"))
    }
}
