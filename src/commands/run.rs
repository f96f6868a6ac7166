use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use clap::Args;
use fewsign_core::spotter::Spotted;

use super::{InputFlags, StoreFlag};
use crate::config::Config;
use crate::input::Listener;
use crate::link::serial::Serial;
use crate::link::{Event, stdout};
use crate::recogniser::Recogniser;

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
        let mut service = Service { recogniser: Recogniser::new(config)?, serial: None, store: None };
        if self.starter {
            service.recogniser.load_starter()?;
        } else {
            let path = config.store(self.store.store)?;
            let stamp = modified(&path);
            service.recogniser.load(&path)?;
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
    recogniser: Recogniser,
    serial: Option<Serial>,
    /// With the time of its last change, as it was when it was read.
    store: Option<(PathBuf, Option<SystemTime>)>,
}

impl Service {
    fn report(&mut self, event: &Event) -> Result<()> {
        if let Some(serial) = &mut self.serial {
            serial.send(event)?;
        }
        stdout::print(event)
    }

    fn fault(&mut self, fault: &'static str, message: String) -> Result<()> {
        self.report(&Event::Fault { fault, message })
    }

    fn check_signs(&mut self) -> Result<()> {
        match &self.store {
            Some((path, _)) if !self.recogniser.knows_signs() => self.fault(
                "no_signs",
                format!(
                    "{} has no signs: teach some with `fewsign enroll`, or try --starter",
                    path.display()
                ),
            ),
            _ => Ok(()),
        }
    }

    /// Takes up what was taught or removed since the last sign. If the store cannot be read, the
    /// signs that are in memory go on serving.
    fn refresh(&mut self) -> Result<()> {
        let Some((path, stamp)) = &mut self.store else { return Ok(()) };
        let now = modified(path);
        if now == *stamp {
            return Ok(());
        }
        match self.recogniser.load(path) {
            Ok(()) => {
                *stamp = now;
                self.check_signs()
            }
            Err(error) => self.fault("store", format!("{error:#}")),
        }
    }
}

impl Listener for Service {
    fn spotted(&mut self, spotted: &Spotted) -> Result<ControlFlow<()>> {
        self.refresh()?;
        if let Some(event) = self.recogniser.judge(spotted)? {
            self.report(&event)?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn camera_failed(&mut self, error: anyhow::Error) -> Result<()> {
        self.fault("camera", format!("{error:#}"))
    }
}
