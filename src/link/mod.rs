//! The links to the outside: where events go, and where requests come from.
//!
//! A link knows [`Event`]s and [`Request`]s, but not the service that reports and answers them. To add
//! an output, implement [`Output`] in a new file here, and add it to the list in `cli/run.rs`.

pub mod clip;
pub mod control;
pub mod keys;
mod request;
pub mod serial;
pub mod snapshot;
pub mod status;
pub mod stdout;
pub mod view;
pub mod web;

use anyhow::Result;
use fewsign_core::{Condition, Event};

pub use request::{Handle, Label, Pending, Request, RequestError, SignName};
use status::OutputStatus;
pub use status::Status;

/// Somewhere that events go. No method may wait for a receiver while a camera is being read. An error
/// ends the service.
pub trait Output {
    fn send(&mut self, event: &Event) -> Result<()>;

    /// This is called every few seconds.
    fn heartbeat(&mut self, _condition: Condition) {}

    /// Fills in its part of the status. This is called a few times a second.
    fn check(&mut self, _status: &mut OutputStatus) -> Result<()> {
        Ok(())
    }

    /// Waits for the receiver to start. This is called before a file is played, so that its first signs are not lost.
    fn wait_until_ready(&mut self) {}

    /// Sends what is left, when the service ends.
    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
