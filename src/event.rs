//! What the service reports. Each event's `hint`, `fault`, `reason` or `advice` is a word that
//! programs can rely on, and its `message` is for people.

use std::fmt;

use fewsign_core::presence::Framing;
use serde::{Deserialize, Serialize};

use crate::store::Listed;

/// When a sign was made and decided, from the start of the source.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Times {
    pub start_ms: u64,
    pub end_ms: u64,
    pub at_ms: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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
        hint: String,
        message: String,
        at_ms: u64,
    },
    Paused {
        at_ms: u64,
    },
    Resumed {
        at_ms: u64,
    },
    Fault {
        fault: String,
        message: String,
    },
    Cleared {
        fault: String,
    },
    /// Teaching starts in so many seconds.
    Countdown {
        seconds: u64,
    },
    /// Sign now. Takes are counted from 1.
    Prompt {
        take: usize,
        takes: usize,
    },
    Kept {
        take: usize,
    },
    Refused {
        take: usize,
        reason: String,
        message: String,
    },
    /// About the sign that is about to be `Taught`: a take's number, or another sign's id.
    Advice {
        advice: String,
        about: i64,
        message: String,
    },
    Taught(Listed),
    /// Teaching has ended, and nothing was stored.
    Abandoned {
        reason: String,
        message: String,
    },
}

impl Event {
    pub fn hint(framing: Framing, at_ms: u64) -> Self {
        let message = match framing {
            Framing::Good => "the signer is well placed",
            Framing::TooNear => "the signer is too near: step back",
            Framing::TooFar => "the signer is too far: come closer",
            Framing::CutOff => "the signer is cut off: bring the head and chest into view",
        };
        Self::Hint { hint: framing.name().into(), message: message.into(), at_ms }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ms, text) = match self {
            Self::Sign { gloss, score, times, .. } => (times.start_ms, format!("{gloss}  ({score:.2})")),
            Self::Unknown(times) => (times.start_ms, "(unknown)".into()),
            Self::SignerArrived { at_ms } => (*at_ms, "(a signer has arrived)".into()),
            Self::SignerLeft { at_ms } => (*at_ms, "(the signer has left)".into()),
            Self::Hint { message, at_ms, .. } => (*at_ms, format!("({message})")),
            Self::Paused { at_ms } => (*at_ms, "(paused)".into()),
            Self::Resumed { at_ms } => (*at_ms, "(resumed)".into()),
            Self::Fault { message, .. } => return write!(f, "fault: {message}"),
            Self::Cleared { fault } => return write!(f, "the {fault} fault has cleared"),
            Self::Countdown { seconds } => return write!(f, "get ready: {seconds}"),
            Self::Prompt { take, takes } => {
                return write!(f, "take {take} of {takes}: sign now, then rest your hands");
            }
            Self::Kept { take } => return write!(f, "take {take} is kept"),
            Self::Refused { message, .. } => return write!(f, "that take is not kept: {message}"),
            Self::Advice { message, .. } => return f.write_str(message),
            Self::Taught(listed) => return write!(f, "taught: {listed}"),
            Self::Abandoned { message, .. } => return write!(f, "nothing was taught: {message}"),
        };
        write!(f, "{:7.1} s  {text}", ms as f64 / 1000.0)
    }
}
