//! Keeps the port open, and sends each line at a pace that a small receiver can take.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fewsign_core::wire;
use serialport::{ClearBuffer, SerialPort, TTYPort};

use super::{GLANCE, Line, OTHER_LIFE, Outgoing, commands, fields, port};

const PROTOCOL_VERSION: u8 = 1;
const REOPEN_PERIOD: Duration = Duration::from_secs(1);
/// Half of an Arduino's buffer.
const PIECE_BYTES: usize = 32;
const STUCK: &str = "it takes no data, so check the receiver and the cable";

pub fn run(line: &Line) {
    let mut taken = 0;
    loop {
        let served = port::open(&line.path, line.config.baud())
            .and_then(|port| Writer { line, port, taken: &mut taken }.serve());
        let Err(error) = served else { return };
        *line.trouble() = Some(format!("serial port {}: {error:#}", line.path));
        // Nothing that comes now would be fresh by the time a receiver has started.
        let reopen = Instant::now() + REOPEN_PERIOD;
        while let Some(left) = reopen.checked_duration_since(Instant::now()) {
            match line.queue.take(left) {
                Ok(_) => line.count_drop(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }
}

struct Writer<'a> {
    line: &'a Line,
    port: TTYPort,
    /// Lines that have been sent, on this port and those before it.
    taken: &'a mut u64,
}

impl Writer<'_> {
    /// Until the service ends or the port fails.
    fn serve(mut self) -> Result<()> {
        let (line, reading, done) = (self.line, self.port.try_clone_native()?, &AtomicBool::new(false));
        line.settled.store(false, Ordering::Relaxed);
        std::thread::scope(|scope| {
            let reader = std::thread::Builder::new()
                .spawn_scoped(scope, move || commands::serve(line, reading, done))?;
            let sent = self.send_all(|| !reader.is_finished());
            done.store(true, Ordering::Relaxed);
            if sent.is_err() {
                // Or the kernel would deliver it late, and hold up closing the port.
                let _ = self.port.clear(ClearBuffer::Output);
            }
            sent
        })
    }

    fn send_all(&mut self, is_plugged_in: impl Fn() -> bool) -> Result<()> {
        let (line, opened) = (self.line, Instant::now());
        // Opening the port resets an Arduino, which hears nothing until it has started.
        while !line.settled.load(Ordering::Relaxed)
            && opened.elapsed() < line.config.serial_settle()
            && is_plugged_in()
        {
            std::thread::sleep(GLANCE);
        }
        line.settled.store(true, Ordering::Relaxed);
        if !line.is_plain() {
            self.send(Outgoing {
                fields: fields!["START", PROTOCOL_VERSION],
                expires: Instant::now() + OTHER_LIFE,
            })?;
        }
        *line.trouble() = None;
        loop {
            ensure!(is_plugged_in(), "it has been unplugged: check the cable");
            match line.queue.take(GLANCE * 5) {
                Ok(outgoing) if Instant::now() < outgoing.expires => {
                    self.send(outgoing).inspect_err(|_| line.count_drop())?
                }
                Ok(_) => line.count_drop(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
        }
    }

    fn send(&mut self, Outgoing { fields, expires }: Outgoing) -> Result<()> {
        let config = &self.line.config;
        // A line that was dropped still takes a number, so that the receiver can count the gaps.
        let number = (*self.taken + self.line.dropped()) as u16;
        // Part of a plain line would be a wrong word, so it goes in one piece.
        let (text, piece) = match self.line.is_plain() {
            true => (fields.concat() + "\n", usize::MAX),
            false => (wire::line(number, &fields)?.to_string(), PIECE_BYTES),
        };
        let deadline = expires + Duration::from_secs(10 * text.len() as u64) / config.baud();
        for piece in text.as_bytes().chunks(piece) {
            self.port.set_timeout(deadline.saturating_duration_since(Instant::now()))?;
            self.port.write_all(piece).context(STUCK)?;
            std::thread::sleep(config.serial_gap());
            // A line must not wait in the kernel, where nothing would drop it when it is stale.
            while self.port.bytes_to_write().context(STUCK)? > 0 {
                ensure!(Instant::now() < deadline + GLANCE * 4, STUCK);
                std::thread::sleep(GLANCE / 10);
            }
        }
        *self.taken += 1;
        Ok(())
    }
}
