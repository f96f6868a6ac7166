//! What the service reports, and where it goes.

pub mod serial;
pub mod stdout;

use std::fmt;

use fewsign_core::presence::Framing;
use serde::Serialize;

/// When a sign was made and decided, from the start of the source.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Times {
    pub start_ms: u64,
    pub end_ms: u64,
    pub at_ms: u64,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Sign {
        gloss: String,
        id: i64,
        score: f32,
        #[serde(flatten)]
        times: Times,
    },
    Unknown(Times),
    SignerArrived {
        at_ms: u64,
    },
    SignerLeft {
        at_ms: u64,
    },
    Hint {
        /// A word that programs can rely on.
        hint: &'static str,
        message: &'static str,
        at_ms: u64,
    },
    Paused {
        at_ms: u64,
    },
    Resumed {
        at_ms: u64,
    },
    Fault {
        /// A word that programs can rely on.
        fault: &'static str,
        message: String,
    },
}

impl Event {
    pub fn hint(framing: Framing, at_ms: u64) -> Self {
        let (hint, message) = match framing {
            Framing::Good => ("ok", "the signer is well placed"),
            Framing::TooNear => ("too_near", "the signer is too near: step back"),
            Framing::TooFar => ("too_far", "the signer is too far: come closer"),
            Framing::CutOff => ("cut_off", "the signer is cut off: bring the head and chest into view"),
        };
        Self::Hint { hint, message, at_ms }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ms, text) = match self {
            Event::Sign { gloss, score, times, .. } => (times.start_ms, format!("{gloss}  ({score:.2})")),
            Event::Unknown(times) => (times.start_ms, "(unknown)".into()),
            Event::SignerArrived { at_ms } => (*at_ms, "(a signer has arrived)".into()),
            Event::SignerLeft { at_ms } => (*at_ms, "(the signer has left)".into()),
            Event::Hint { message, at_ms, .. } => (*at_ms, format!("({message})")),
            Event::Paused { at_ms } => (*at_ms, "(paused)".into()),
            Event::Resumed { at_ms } => (*at_ms, "(resumed)".into()),
            Event::Fault { message, .. } => return write!(f, "fault: {message}"),
        };
        write!(f, "{:7.1} s  {text}", ms as f64 / 1000.0)
    }
}
