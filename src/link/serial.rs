//! Sends events down a serial port from a thread of its own, so that a slow, absent or unplugged
//! receiver never holds up recognition.

use std::io::Write;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use fewsign_core::wire::{Line, Message};
use serialport::{ErrorKind, SerialPort};

use super::Event;
use crate::mailbox::Mailbox;

const QUEUED_LINES: usize = 256;
/// An older line is dropped, so that one customer's word never reaches the next.
const FRESH_FOR: Duration = Duration::from_secs(2);

pub struct Serial {
    lines: Arc<Mailbox<(Instant, Line)>>,
    sequence: u16,
    writer: JoinHandle<Result<()>>,
}

impl Serial {
    pub fn start(port: String, baud: u32) -> Result<Self> {
        let lines = Arc::new(Mailbox::new(QUEUED_LINES));
        let queue = lines.clone();
        let writer = std::thread::Builder::new().spawn(move || write_lines(&port, baud, &queue))?;
        let mut serial = Self { lines, sequence: 0, writer };
        serial.post(Message::Start)?;
        Ok(serial)
    }

    pub fn send(&mut self, event: &Event) -> Result<()> {
        self.post(match event {
            Event::Sign { id, gloss, .. } => Message::Sign { id: *id, gloss },
            Event::Unknown(_) => Message::Unknown,
            Event::SignerArrived { .. } => Message::Arrived,
            Event::SignerLeft { .. } => Message::Left,
            Event::Hint { hint, .. } => Message::Hint(hint),
            Event::Paused { .. } => Message::Paused,
            Event::Resumed { .. } => Message::Resumed,
            Event::Fault { fault, .. } => Message::Fault(fault),
        })
    }

    /// A line that is dropped still takes its number, so the receiver can count the gaps.
    fn post(&mut self, message: Message) -> Result<()> {
        let line = message.to_line(self.sequence).context("a gloss is too long for the serial line")?;
        self.sequence = self.sequence.wrapping_add(1);
        self.lines.post((Instant::now(), line));
        Ok(())
    }

    /// Sends what is still fresh. It is an error if the last line could not be sent.
    pub fn finish(self) -> Result<()> {
        self.lines.close();
        self.writer.join().ok().context("the serial writer has failed")?
    }
}

fn write_lines(path: &str, baud: u32, lines: &Mailbox<(Instant, Line)>) -> Result<()> {
    let (mut port, mut last) = (None, Ok(()));
    while let Some((posted, line)) = lines.take() {
        let Some(patience) = FRESH_FOR.checked_sub(posted.elapsed()) else { continue };
        // A port that was unplugged and put back fails once, and then opens afresh.
        let attempts = if port.is_some() { 2 } else { 1 };
        let mut sent = Ok(());
        for _ in 0..attempts {
            sent = write_line(&mut port, path, baud, &line, patience)
                .with_context(|| format!("serial port {path}"));
            if sent.is_ok() || posted.elapsed() > FRESH_FOR {
                break;
            }
        }
        match (&last, &sent) {
            (Ok(()), Err(error)) => log::warn!("{error:#}; lines are dropped until it works"),
            (Err(_), Ok(())) => log::info!("serial port {path} works again"),
            _ => {}
        }
        last = sent;
    }
    last
}

/// Opens the port if need be, and leaves it closed if it fails.
fn write_line(
    slot: &mut Option<Box<dyn SerialPort>>,
    path: &str,
    baud: u32,
    line: &str,
    patience: Duration,
) -> Result<()> {
    let mut port = match slot.take() {
        Some(port) => port,
        None => serialport::new(path, baud).open().map_err(|error| match error.kind() {
            ErrorKind::Io(std::io::ErrorKind::NotFound) => {
                anyhow!("it does not exist: check the name and the cable")
            }
            ErrorKind::Io(std::io::ErrorKind::PermissionDenied) => {
                anyhow!("permission denied: run `sudo usermod -aG dialout $USER`")
            }
            ErrorKind::NoDevice => anyhow!("another program holds it: find that with `sudo fuser -v {path}`"),
            _ => anyhow!("it cannot be opened ({error}): name a port such as /dev/ttyUSB0"),
        })?,
    };
    port.set_timeout(patience)?;
    port.write_all(line.as_bytes()).context("it takes no data, so check the receiver and the cable")?;
    *slot = Some(port);
    Ok(())
}
