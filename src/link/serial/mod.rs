//! The serial line. It has threads of its own, so that a slow, absent or unplugged receiver never
//! holds up recognition. `docs/serial.md` is the specification.

mod commands;
pub mod port;
mod writer;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

use super::stdout::one_line;
use crate::config::{Config, SerialFormat};
use crate::event::Event;
use crate::mailbox::Mailbox;
use crate::service::Remote;

const QUEUED_LINES: usize = 256;
/// An older sign is dropped, so that one customer's word never reaches the next.
const SIGN_LIFE: Duration = Duration::from_secs(2);
/// Any other line lasts this long, which outlasts a receiver's reset.
const OTHER_LIFE: Duration = Duration::from_secs(6);
/// How often the threads look up from waiting.
const GLANCE: Duration = Duration::from_millis(50);

/// A kind and its fields, as text.
macro_rules! fields {
    ($($field:expr),+) => { vec![$($field.to_string()),+] };
}
use fields;

struct Outgoing {
    fields: Vec<String>,
    expires: Instant,
}

/// What the service and the line's threads share.
struct Line {
    path: String,
    config: Config,
    remote: Remote,
    queue: Mailbox<Outgoing>,
    dropped: AtomicU64,
    /// Why the port does not work, while it does not.
    trouble: Mutex<Option<String>>,
    /// Whether the receiver has had time to start since the port was opened, or has spoken.
    settled: AtomicBool,
}

impl Line {
    fn is_plain(&self) -> bool {
        self.config.serial_format == SerialFormat::Plain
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

    fn trouble(&self) -> std::sync::MutexGuard<'_, Option<String>> {
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Serial {
    line: Arc<Line>,
    writer: JoinHandle<()>,
}

impl Serial {
    pub fn start(path: String, config: &Config, remote: Remote) -> Result<Self> {
        let (dropped, trouble, settled) = Default::default();
        let queue = Mailbox::new(QUEUED_LINES);
        let line = Arc::new(Line { path, config: config.clone(), remote, queue, dropped, trouble, settled });
        let shared = line.clone();
        Ok(Self {
            line,
            writer: std::thread::Builder::new().name("serial".into()).spawn(move || writer::run(&shared))?,
        })
    }

    pub fn send(&self, event: &Event) {
        let fields = match event {
            Event::Sign { gloss, .. } if self.line.is_plain() => fields![one_line(gloss)],
            _ if self.line.is_plain() => return,
            Event::Sign { id, gloss, .. } => fields!["SIGN", id, gloss],
            Event::Unknown(_) => fields!["UNKNOWN"],
            Event::SignerArrived { .. } => fields!["ARRIVED"],
            Event::SignerLeft { .. } => fields!["LEFT"],
            Event::Hint { hint, .. } => fields!["HINT", hint],
            Event::Paused { .. } => fields!["PAUSED"],
            Event::Resumed { .. } => fields!["RESUMED"],
            // The line's own faults show as a `START` and a gap.
            Event::Fault { fault, .. } | Event::Cleared { fault } if fault == "serial" => return,
            Event::Fault { fault, .. } => fields!["FAULT", fault],
            Event::Cleared { fault } => fields!["CLEARED", fault],
            Event::Countdown { seconds } => fields!["COUNT", seconds],
            Event::Prompt { take, takes } => fields!["PROMPT", take, takes],
            Event::Kept { take } => fields!["KEPT", take],
            Event::Refused { take, reason, .. } => fields!["REFUSED", take, reason],
            Event::Advice { advice, about, .. } => fields!["ADVICE", advice, about],
            Event::Taught(listed) => fields!["TAUGHT", listed.sign.id, listed.examples],
            Event::Abandoned { reason, .. } => fields!["ABANDONED", reason],
        };
        self.line.post(
            fields,
            if matches!(event, Event::Sign { .. } | Event::Unknown(_)) { SIGN_LIFE } else { OTHER_LIFE },
        );
    }

    pub fn heartbeat(&self, condition: &str) {
        if !self.line.is_plain() && self.trouble().is_none() {
            self.line.post(fields!["BEAT", condition, self.dropped()], OTHER_LIFE);
        }
    }

    /// A file can wait for the receiver, so that its first signs are not lost.
    pub fn wait_until_settled(&self) {
        while !self.line.settled.load(Ordering::Relaxed) && self.trouble().is_none() {
            std::thread::sleep(GLANCE);
        }
    }

    pub fn path(&self) -> &str {
        &self.line.path
    }

    pub fn dropped(&self) -> u64 {
        self.line.dropped()
    }

    pub fn trouble(&self) -> Option<String> {
        self.line.trouble().clone()
    }

    /// Sends what is still fresh. It is an error if the port does not work.
    pub fn finish(self) -> Result<()> {
        self.line.queue.close();
        self.writer.join().ok().context("the serial writer has failed")?;
        self.line.trouble().take().map_or(Ok(()), |trouble| Err(anyhow!(trouble)))
    }
}
