//! Everywhere that an event goes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::TICK;
use super::view::Hub;
use crate::event::Event;
use crate::link::serial::Serial;
use crate::link::stdout;

pub enum Printing {
    /// For a file: waits for a slow reader, until this is set.
    Everything(Arc<AtomicBool>),
    /// For a camera: drops what a reader has no room for.
    WhatFits,
    /// For a service whose output would go to a journal: only faults, in the log.
    Nothing,
}

pub struct Outlets {
    pub printing: Printing,
    pub serial: Option<Serial>,
    pub hub: Hub,
    pub dropped_stdout_lines: u64,
}

impl Outlets {
    pub(super) fn report(&mut self, event: &Event) -> Result<()> {
        self.serial.iter().for_each(|serial| serial.send(event));
        self.hub.publish(event);
        match (&self.printing, event) {
            (Printing::Everything(stop), _) => {
                while !stdout::has_room(TICK)? {
                    if stop.load(Ordering::Relaxed) {
                        return Ok(());
                    }
                }
                stdout::print(event)?;
            }
            (Printing::WhatFits, _) if stdout::has_room(Duration::ZERO)? => stdout::print(event)?,
            (Printing::WhatFits, _) => self.dropped_stdout_lines += 1,
            // Its message may name a sign.
            (Printing::Nothing, Event::Fault { fault, .. }) if fault == "store" => {
                log::warn!("fault: the store cannot be read: run `sudo fewsign doctor`");
            }
            (Printing::Nothing, Event::Fault { .. } | Event::Cleared { .. }) => log::warn!("{event}"),
            (Printing::Nothing, _) => {}
        }
        Ok(())
    }

    /// Fails once stdout's reader has gone, even if there is nothing to print.
    pub(super) fn check_stdout(&self) -> Result<()> {
        if matches!(self.printing, Printing::Nothing) {
            Ok(())
        } else {
            stdout::has_room(Duration::ZERO).map(drop)
        }
    }

    pub(super) fn heartbeat(&self, condition: &str) {
        self.serial.iter().for_each(|serial| serial.heartbeat(condition));
    }

    pub(super) fn wait_for_serial(&self) {
        self.serial.iter().for_each(Serial::wait_until_settled);
    }

    pub(super) fn serial_trouble(&self) -> Option<String> {
        self.serial.as_ref()?.trouble()
    }

    /// Its port, and how many lines it has dropped.
    pub(super) fn serial_state(&self) -> (Option<String>, u64) {
        self.serial.as_ref().map_or((None, 0), |serial| (Some(serial.path().into()), serial.dropped()))
    }

    pub(super) fn finish(self) -> Result<()> {
        self.serial.map_or(Ok(()), Serial::finish)
    }
}
