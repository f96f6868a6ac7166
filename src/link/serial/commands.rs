//! The commands that a receiver may send, and their replies.

use std::io::{ErrorKind, Read};
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use fewsign_core::wire::{Reader, Received};
use serialport::{SerialPort, TTYPort};

use super::{GLANCE, Line, OTHER_LIFE, fields};
use crate::refusal::{name_of, refusal};
use crate::service::Request;
use crate::store::{Listed, Role};

/// What the service itself sends. A looped or echoing line brings these back, and answering them would never end.
const OUR_KINDS: [&str; 21] = [
    "START",
    "BEAT",
    "SIGN",
    "UNKNOWN",
    "ARRIVED",
    "LEFT",
    "HINT",
    "PAUSED",
    "RESUMED",
    "FAULT",
    "CLEARED",
    "COUNT",
    "PROMPT",
    "KEPT",
    "REFUSED",
    "ADVICE",
    "TAUGHT",
    "ABANDONED",
    "ITEM",
    "OK",
    "ERROR",
];
const CHANGES: [&str; 3] = ["TEACH", "UNDO", "FORGET"];
/// A change that comes again within this time, with the same tag, is a retry after a lost reply.
const RETRY_WITHIN: Duration = Duration::from_secs(5);
/// A page of a list is short, so that it never holds up a sign for long.
const PAGE: usize = 8;
const USUAL_TAKES: u8 = 3;

/// Reads until `done` is set or the port fails.
pub fn serve(line: &Line, mut port: TTYPort, done: &AtomicBool) -> Result<()> {
    let (mut reader, mut bytes) = (Reader::default(), [0; 256]);
    let mut last_change: Option<(Received, Instant)> = None;
    port.set_timeout(GLANCE * 4)?;
    while !done.load(Ordering::Relaxed) {
        let count = match port.read(&mut bytes) {
            Ok(0) => bail!("the port has closed"),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::TimedOut | ErrorKind::Interrupted | ErrorKind::WouldBlock
                ) =>
            {
                continue;
            }
            count => count?,
        };
        for received in
            bytes[..count].iter().filter_map(|&byte| reader.push(byte)).filter(|_| !line.is_plain())
        {
            let kind = received.fields().next().flatten().unwrap_or_default().to_ascii_uppercase();
            if OUR_KINDS.contains(&kind.as_str()) {
                continue;
            }
            line.settled.store(true, Ordering::Relaxed);
            // A flood of commands must not push signs out of the queue.
            while line.queue.len() > 0 && !done.load(Ordering::Relaxed) {
                std::thread::sleep(GLANCE / 10);
            }
            let retried = last_change
                .as_ref()
                .is_some_and(|(last, at)| *last == received && at.elapsed() < RETRY_WITHIN);
            let answered = if retried { Ok(Vec::new()) } else { answer(line, &kind, &received) };
            line.post(
                match answered {
                    Ok(ref more) => [fields!["OK", received.number], more.clone()].concat(),
                    Err(ref error) => fields!["ERROR", received.number, name_of(error)],
                },
                OTHER_LIFE,
            );
            if answered.is_ok() && !retried {
                last_change = CHANGES.contains(&kind.as_str()).then(|| (received, Instant::now()));
            }
        }
    }
    Ok(())
}

/// The fields that follow the tag in the `OK`.
fn answer(line: &Line, kind: &str, received: &Received) -> Result<Vec<String>> {
    ensure!(
        line.config.serial_changes || !CHANGES.contains(&kind),
        refusal!("forbidden", "set `serial_changes = true` in the config")
    );
    let request = match kind {
        "PING" => return Ok(Vec::new()),
        "STATUS" => {
            let condition = line.remote.ask(Request::Status)?.condition;
            let set = line.remote.store().and_then(|store| store.summary()).unwrap_or_default();
            return Ok(fields![condition, set.signs, set.examples, set.fingerprint, line.dropped()]);
        }
        "LIST" => return list(line, received.number, field(received, 1)?.unwrap_or(0)),
        "PAUSE" => Request::Pause,
        "RESUME" => Request::Resume,
        "TEACH" => {
            let role = field::<String>(received, 3)?.map_or(Some(Role::Word), |role| Role::named(&role));
            let (gloss, takes) =
                (field(received, 1)?.unwrap_or_default(), field(received, 2)?.unwrap_or(USUAL_TAKES));
            Request::Teach { gloss, takes, role: role.ok_or_else(bad_field)? }
        }
        "UNDO" => Request::Undo,
        "CANCEL" => Request::Cancel,
        "FORGET" => Request::Forget { id: field(received, 1)?.ok_or_else(bad_field)? },
        _ => bail!(refusal!("unknown_command", "there is no such command")),
    };
    line.remote.ask(request).map(|_| Vec::new())
}

/// `None` if it is empty or left out.
fn field<T: FromStr>(received: &Received, index: usize) -> Result<Option<T>> {
    match received.fields().nth(index) {
        Some(Some(text)) if !text.is_empty() => text.parse().map(Some).map_err(|_| bad_field()),
        Some(None) => Err(bad_field()),
        _ => Ok(None),
    }
}

fn bad_field() -> anyhow::Error {
    refusal!("bad_field", "a field is missing or cannot be read")
}

/// Sends a page of the signs whose ids are above `after`. Returns where the next starts, or 0.
fn list(line: &Line, tag: u16, after: i64) -> Result<Vec<String>> {
    let store = line.remote.store()?;
    let mut rest = store
        .list()
        .or_else(|error| if name_of(&error) == "no_store" { Ok(Vec::new()) } else { Err(error) })?;
    rest.retain(|listed| listed.sign.id > after);
    for Listed { sign, examples } in rest.iter().take(PAGE) {
        line.post(fields!["ITEM", tag, sign.id, examples, sign.role.name(), sign.gloss], OTHER_LIFE);
    }
    Ok(fields![if rest.len() > PAGE { rest[PAGE - 1].sign.id } else { 0 }])
}
