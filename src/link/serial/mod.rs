//! The serial line. It has threads of its own, so that a slow, absent or unplugged receiver never
//! holds up recognition. `docs/serial.md` is the specification.

mod commands;
mod lists;
pub mod port;
mod writer;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use fewsign_capture::Mailbox;
use fewsign_core::{Condition, Event, Fault};
use serde::Deserialize;

use super::status::OutputStatus;
use super::stdout::one_line;
use super::{Handle, Output};
pub use port::Port;

const QUEUED_LINES: usize = 256;
/// An older sign is dropped, so that one customer's word never reaches the next.
const SIGN_LIFE: Duration = Duration::from_secs(2);
/// Any other line lasts this long, which outlasts a receiver's reset.
const OTHER_LIFE: Duration = Duration::from_secs(6);
/// The threads check whether to stop at multiples of this.
const POLL_PERIOD: Duration = Duration::from_millis(50);

/// Makes a line's kind and fields, as text.
macro_rules! fields {
    ($($field:expr),+) => { vec![$($field.to_string()),+] };
}
use fields;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Framed,
    Plain,
}

pub struct Settings {
    pub port: Port,
    pub baud: u32,
    pub format: Format,
    /// Whether the receiver may teach, undo and forget.
    pub allows_changes: bool,
    /// How long a receiver may take to start when the port opens.
    pub settle: Duration,
    /// The least time between two pieces of a line.
    pub gap: Duration,
}

struct Outgoing {
    fields: Vec<String>,
    expires: Instant,
}

/// What the service and the line's threads share.
struct Shared {
    settings: Settings,
    handle: Handle,
    queue: Mailbox<Outgoing>,
    dropped: AtomicU64,
    /// Why the port does not work, while it does not.
    fault: Mutex<Option<String>>,
    /// Whether the receiver has had time to start since the port was opened, or has spoken.
    settled: AtomicBool,
}

impl Shared {
    fn is_plain(&self) -> bool {
        self.settings.format == Format::Plain
    }

    fn post(&self, fields: Vec<String>, life: Duration) {
        if self.queue.post(Outgoing { fields, expires: Instant::now() + life }).is_some() {
            self.count_drop();
        }
    }

    fn count_drop(&self) {
        self.dropped.fetch_add(1, Ordering::Relaxed);
    }

    fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }

    fn fault(&self) -> MutexGuard<'_, Option<String>> {
        self.fault.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Serial {
    shared: Arc<Shared>,
    writer: JoinHandle<()>,
}

impl Serial {
    pub fn start(settings: Settings, handle: Handle) -> Result<Self> {
        let (dropped, fault, settled) = Default::default();
        let shared =
            Arc::new(Shared { settings, handle, queue: Mailbox::new(QUEUED_LINES), dropped, fault, settled });
        let for_writer = shared.clone();
        let writer =
            std::thread::Builder::new().name("serial".into()).spawn(move || writer::run(&for_writer))?;
        Ok(Self { shared, writer })
    }
}

impl Output for Serial {
    fn send(&mut self, event: &Event) -> Result<()> {
        let life = if event.movement().is_some() { SIGN_LIFE } else { OTHER_LIFE };
        match event {
            _ if self.shared.is_plain() => {
                event.text().into_iter().for_each(|text| self.shared.post(fields![one_line(text)], life));
            }
            // The line's own faults show as a `START` and a gap in the numbers.
            Event::Fault { fault: Fault::Serial, .. } | Event::Cleared { fault: Fault::Serial } => {}
            _ => event.serial_lines().for_each(|fields| self.shared.post(fields, life)),
        }
        Ok(())
    }

    fn heartbeat(&mut self, condition: Condition) {
        if !self.shared.is_plain() && self.shared.fault().is_none() {
            self.shared.post(fields!["BEAT", condition, self.shared.dropped()], OTHER_LIFE);
        }
    }

    fn check(&mut self, status: &mut OutputStatus) -> Result<()> {
        status.serial_port = Some(self.shared.settings.port.to_string());
        (status.serial_fault, status.dropped_serial_lines) =
            (self.shared.fault().clone(), self.shared.dropped());
        Ok(())
    }

    fn wait_until_ready(&mut self) {
        while !self.shared.settled.load(Ordering::Relaxed) && self.shared.fault().is_none() {
            std::thread::sleep(POLL_PERIOD);
        }
    }

    /// It is an error if the port does not work at the end.
    fn finish(self: Box<Self>) -> Result<()> {
        self.shared.queue.close();
        self.writer.join().ok().context("the serial writer has failed")?;
        self.shared.fault().take().map_or(Ok(()), |fault| Err(anyhow!(fault)))
    }
}
