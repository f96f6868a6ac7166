//! The commands that a receiver may send, and their replies.

use std::io::{ErrorKind, Read};
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use fewsign_core::wire::{Reader, Received};
use fewsign_core::{Event, Reason, Role, SignInfo};
use serialport::{SerialPort, TTYPort};

use super::lists::Draft;
use super::{OTHER_LIFE, POLL_PERIOD, Shared, fields};
use crate::link::{Request, SignName, Status};

/// The kinds that the line itself sends, besides events. A looped or echoing line brings these back,
/// and answering them would never end.
const OWN_KINDS: [&str; 5] = ["START", "BEAT", "ITEM", "OK", "ERROR"];
const CHANGES: [&str; 4] = ["TEACH", "UNDO", "FORGET", "UNLEARN"];
/// These need no permission of the line's, but must not be carried out twice either.
const DIALOGUE: [&str; 4] = ["MORE", "ONLY", "SPELL", "CONFIRM"];
/// A change that comes again within this time, with the same tag, is a retry after a lost reply.
const RETRY_WITHIN: Duration = Duration::from_secs(5);
/// A page of a list is short, so that it never holds up a sign for long.
const PAGE: usize = 8;
const USUAL_TAKES: u8 = 3;

/// Reads and answers commands until `done` is set or the port fails.
pub fn serve(shared: &Shared, mut port: TTYPort, done: &AtomicBool) -> Result<()> {
    let (mut reader, mut bytes) = (Reader::default(), [0; 256]);
    let mut last_change: Option<(Received, Instant)> = None;
    let mut draft = Draft::default();
    port.set_timeout(POLL_PERIOD * 4)?;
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
            bytes[..count].iter().filter_map(|&byte| reader.push(byte)).filter(|_| !shared.is_plain())
        {
            let kind = received.fields().next().flatten().unwrap_or_default().to_ascii_uppercase();
            if Event::SERIAL_KINDS.split(' ').chain(OWN_KINDS).any(|own| own == kind) {
                continue;
            }
            shared.settled.store(true, Ordering::Relaxed);
            // A flood of commands must not push signs out of the queue.
            while !shared.queue.is_empty() && !done.load(Ordering::Relaxed) {
                std::thread::sleep(POLL_PERIOD / 10);
            }
            let retried = last_change
                .as_ref()
                .is_some_and(|(last, at)| *last == received && at.elapsed() < RETRY_WITHIN);
            let answered =
                if retried { Ok(Vec::new()) } else { answer(shared, &kind, &received, &mut draft) };
            let reply = match &answered {
                Ok(more) => [fields!["OK", received.number], more.clone()].concat(),
                Err(reason) => fields!["ERROR", received.number, reason],
            };
            shared.post(reply, OTHER_LIFE);
            if answered.is_ok() && !retried {
                let is_change = CHANGES.iter().chain(&DIALOGUE).any(|change| *change == kind);
                last_change = is_change.then(|| (received, Instant::now()));
            }
        }
    }
    Ok(())
}

/// Carries out a command, and returns the fields that follow the tag in its `OK`.
fn answer(
    shared: &Shared,
    kind: &str,
    received: &Received,
    draft: &mut Draft,
) -> Result<Vec<String>, Reason> {
    if CHANGES.contains(&kind) && !shared.settings.allows_changes {
        return Err(Reason::Forbidden);
    }
    let ask = |request| shared.handle.ask(request).map_err(|error| error.reason());
    let request = match kind {
        "PING" => return Ok(Vec::new()),
        "STATUS" => {
            let Status { condition, set, .. } = ask(Request::Status)?;
            return Ok(fields![condition, set.signs, set.examples, set.fingerprint, shared.dropped()]);
        }
        "LIST" => {
            let after = field(received, 1)?.unwrap_or(0);
            return Ok(list(shared, received.number, ask(Request::Status)?.signs, after));
        }
        "USAGE" => {
            let (id, Status { signs, usage, .. }): (i64, _) =
                (field(received, 1)?.ok_or(Reason::BadField)?, ask(Request::Status)?);
            signs.iter().find(|info| info.sign.id == id).ok_or(Reason::NoSuchSign)?;
            let counts = usage.iter().find(|sign| sign.id == id);
            return Ok(counts.map_or(fields![0, 0, 0], |sign| {
                fields![sign.reported, sign.near_misses, u8::from(sign.teach_again)]
            }));
        }
        "UNLEARN" => Request::Unlearn,
        "PAUSE" => Request::Pause,
        "RESUME" => Request::Resume,
        "TEACH" => {
            let role = field::<String>(received, 3)?.map_or(Some(Role::Word), |role| Role::named(&role));
            let (gloss, takes) =
                (field(received, 1)?.unwrap_or_default(), field(received, 2)?.unwrap_or(USUAL_TAKES));
            Request::Teach { gloss, takes, role: role.ok_or(Reason::BadField)? }
        }
        "UNDO" => Request::Undo,
        "CANCEL" => Request::Cancel,
        "FORGET" => Request::Forget { id: field(received, 1)?.ok_or(Reason::BadField)? },
        "MORE" => return draft.add(received).map(|()| Vec::new()),
        "ONLY" => Request::Only { glosses: draft.finish(received)? },
        "SPELL" => Request::Spell { words: draft.finish(received)? },
        "CONFIRM" => Request::Confirm { sign: SignName::Id(field(received, 1)?.ok_or(Reason::BadField)?) },
        _ => return Err(Reason::UnknownCommand),
    };
    ask(request).map(|_| Vec::new())
}

/// Reads a field. It is `None` if it is empty or left out.
fn field<T: FromStr>(received: &Received, index: usize) -> Result<Option<T>, Reason> {
    match received.fields().nth(index) {
        Some(Some(text)) if !text.is_empty() => text.parse().map(Some).or(Err(Reason::BadField)),
        Some(None) => Err(Reason::BadField),
        _ => Ok(None),
    }
}

/// Sends a page of the signs whose ids are above `after`. Returns the id after which the next page starts, or 0.
fn list(shared: &Shared, tag: u16, mut signs: Vec<SignInfo>, after: i64) -> Vec<String> {
    signs.retain(|info| info.sign.id > after);
    for SignInfo { sign, examples } in signs.iter().take(PAGE) {
        shared.post(fields!["ITEM", tag, sign.id, examples, sign.role, sign.gloss], OTHER_LIFE);
    }
    fields![if signs.len() > PAGE { signs[PAGE - 1].sign.id } else { 0 }]
}
