//! The events that a session reports, in their three forms: JSON, text for people, and serial fields.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt;

use serde::{Deserialize, Serialize};

use crate::{Advice, Fault, Hint, Reason, SignInfo, UnknownReason};

macro_rules! fields {
    ($($field:expr),+) => { vec![$($field.to_string()),+] };
}

/// When a sign was made and decided, in milliseconds from the start of the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Times {
    /// The sign's first frame.
    pub start_ms: u64,
    /// The sign's last frame.
    pub end_ms: u64,
    /// The newest frame that the decision used.
    pub at_ms: u64,
}

/// Another guess at what a movement was. The score is the probability that it is right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "each variant's description covers its fields")]
pub enum Alternative {
    /// A taught sign.
    Sign { gloss: String, id: i64, score: f32 },
    /// A word of the list for fingerspelling.
    Word { text: String, score: f32 },
}

impl Alternative {
    /// The gloss or the text.
    pub fn text(&self) -> &str {
        let (Self::Sign { gloss: text, .. } | Self::Word { text, .. }) = self;
        text
    }

    /// The sign's id, if it is a sign.
    pub fn id(&self) -> Option<i64> {
        if let Self::Sign { id, .. } = self { Some(*id) } else { None }
    }

    /// The probability that it is right.
    pub fn score(&self) -> f32 {
        let (Self::Sign { score, .. } | Self::Word { score, .. }) = self;
        *score
    }
}

/// Something that a session reports. A `message` is for people, and may change between releases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's description covers its fields")]
pub enum Event {
    /// A taught sign was recognised. The score is the probability that it is right.
    Sign {
        gloss: String,
        id: i64,
        score: f32,
        #[serde(flatten)]
        times: Times,
        #[serde(default)]
        alternatives: Vec<Alternative>,
    },
    /// A word of the list was fingerspelled. The score is the probability that it is right.
    Word {
        text: String,
        score: f32,
        #[serde(flatten)]
        times: Times,
        alternatives: Vec<Alternative>,
    },
    /// A movement matched no sign or word that is being listened for.
    Unknown {
        #[serde(flatten)]
        times: Times,
        #[serde(default)]
        reason: UnknownReason,
        #[serde(default)]
        alternatives: Vec<Alternative>,
    },
    /// Somebody has come into view.
    SignerArrived { at_ms: u64 },
    /// The signer has gone, or somebody else has taken their place.
    SignerLeft { at_ms: u64 },
    /// The picture or the signer's place in it has become worse, or good again.
    Hint { hint: Hint, message: String, at_ms: u64 },
    /// No signs will be reported until `Resumed`.
    Paused { at_ms: u64 },
    /// Signs are reported again.
    Resumed { at_ms: u64 },
    /// A fault has begun.
    Fault { fault: Fault, message: String },
    /// A fault is over.
    Cleared { fault: Fault },
    /// Teaching starts in this many seconds.
    Countdown { seconds: u64 },
    /// The signer should now make this take, counted from 1.
    Prompt { take: usize, takes: usize },
    /// That take was kept.
    Kept { take: usize },
    /// That take was not kept, and will be asked for again.
    Refused { take: usize, reason: Reason, message: String },
    /// A remark on the sign that is about to be `Taught`. It is about a take's number, or a sign's id.
    Advice { advice: Advice, about: i64, message: String },
    /// The sign is stored.
    Taught(SignInfo),
    /// Teaching has ended, and nothing was stored.
    Abandoned { reason: Reason, message: String },
}

impl Event {
    /// The gloss of a sign, or the text of a word.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Sign { gloss: text, .. } | Self::Word { text, .. } => Some(text),
            _ => None,
        }
    }

    /// The times and the alternatives of an event that is about a movement.
    pub fn movement(&self) -> Option<(Times, &[Alternative])> {
        match self {
            Self::Sign { times, alternatives, .. }
            | Self::Word { times, alternatives, .. }
            | Self::Unknown { times, alternatives, .. } => Some((*times, alternatives)),
            _ => None,
        }
    }

    /// The event's lines in the serial protocol, each as its kind and its fields.
    pub fn serial_lines(&self) -> impl Iterator<Item = Vec<String>> {
        let maybe = |guess: &Alternative| {
            fields!["MAYBE", guess.id().unwrap_or(0), libm::roundf(guess.score() * 100.0), guess.text()]
        };
        let alternatives = self.movement().into_iter().flat_map(|(_, alternatives)| alternatives);
        [self.serial_fields()].into_iter().chain(alternatives.map(maybe))
    }

    fn serial_fields(&self) -> Vec<String> {
        match self {
            Self::Sign { id, gloss, .. } => fields!["SIGN", id, gloss],
            Self::Word { text, .. } => fields!["WORD", text],
            Self::Unknown { reason, .. } => fields!["UNKNOWN", reason],
            Self::SignerArrived { .. } => fields!["ARRIVED"],
            Self::SignerLeft { .. } => fields!["LEFT"],
            Self::Hint { hint, .. } => fields!["HINT", hint],
            Self::Paused { .. } => fields!["PAUSED"],
            Self::Resumed { .. } => fields!["RESUMED"],
            Self::Fault { fault, .. } => fields!["FAULT", fault],
            Self::Cleared { fault } => fields!["CLEARED", fault],
            Self::Countdown { seconds } => fields!["COUNT", seconds],
            Self::Prompt { take, takes } => fields!["PROMPT", take, takes],
            Self::Kept { take } => fields!["KEPT", take],
            Self::Refused { take, reason, .. } => fields!["REFUSED", take, reason],
            Self::Advice { advice, about, .. } => fields!["ADVICE", advice, about],
            Self::Taught(info) => fields!["TAUGHT", info.sign.id, info.examples],
            Self::Abandoned { reason, .. } => fields!["ABANDONED", reason],
        }
    }

    /// Every kind that [`Self::serial_lines`] gives, so that an echo of one is not taken for a command.
    pub const SERIAL_KINDS: &str = "SIGN WORD UNKNOWN MAYBE ARRIVED LEFT HINT PAUSED RESUMED FAULT CLEARED COUNT PROMPT KEPT REFUSED ADVICE TAUGHT ABANDONED";
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ms, text) = match self {
            Self::Sign { gloss: text, score, times, .. } | Self::Word { text, score, times, .. } => {
                (times.start_ms, format!("{text}  ({score:.2})"))
            }
            Self::Unknown { times, reason, alternatives } => {
                let maybe = |guess: &Alternative| format!(", maybe {} {:.2}", guess.text(), guess.score());
                let (reason, guesses) = (reason.name().replace('_', " "), alternatives.iter().map(maybe));
                (times.start_ms, format!("(unknown: {reason}{})", guesses.collect::<String>()))
            }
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
            Self::Taught(info) => return write!(f, "taught: {info}"),
            Self::Abandoned { message, .. } => return write!(f, "nothing was taught: {message}"),
        };
        write!(f, "{:7.1} s  {text}", ms as f64 / 1000.0)
    }
}
