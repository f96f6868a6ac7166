//! Results: readable text on a terminal, and JSON lines anywhere else.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::{Result, ensure};
use nix::poll::{PollFd, PollFlags, poll};
use serde::Serialize;

/// Whoever was reading the results has gone. That ends a command, and is no error.
#[derive(Debug)]
pub struct Closed;

impl Display for Closed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("stdout is closed")
    }
}

impl std::error::Error for Closed {}

pub fn print(result: &(impl Serialize + Display)) -> Result<()> {
    let mut out = std::io::stdout().lock();
    let line = if out.is_terminal() { one_line(&result.to_string()) } else { serde_json::to_string(result)? };
    writeln!(out, "{line}").map_err(|error| match error.kind() {
        std::io::ErrorKind::BrokenPipe => Closed.into(),
        _ => anyhow::Error::new(error).context("cannot write the results"),
    })
}

pub fn print_all(results: Vec<impl Serialize + Display>) -> Result<()> {
    results.iter().try_for_each(print)
}

/// Waits for room, and tells whether there is some. It fails if the reader has gone.
pub fn has_room(patience: Duration) -> Result<bool> {
    let out = std::io::stdout();
    let mut watched = [PollFd::new(out.as_fd(), PollFlags::POLLOUT)];
    // A signal may cut the wait short.
    let _ = poll(&mut watched, patience.as_millis() as u16);
    let state = watched[0].revents().unwrap_or(PollFlags::empty());
    ensure!(!state.intersects(PollFlags::POLLERR | PollFlags::POLLHUP), Closed);
    Ok(state.contains(PollFlags::POLLOUT))
}

/// Spells out control characters, so that a gloss or a file's name cannot drive the terminal.
pub fn one_line(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}
