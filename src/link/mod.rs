//! What the service reports, and where it goes.

pub mod serial;
pub mod stdout;

use std::fmt;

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
    Fault {
        /// A word that programs can rely on.
        fault: &'static str,
        message: String,
    },
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = |times: &Times| times.start_ms as f64 / 1000.0;
        match self {
            Event::Sign { gloss, score, times, .. } => {
                write!(f, "{:7.1} s  {gloss}  ({score:.2})", seconds(times))
            }
            Event::Unknown(times) => write!(f, "{:7.1} s  (unknown)", seconds(times)),
            Event::Fault { message, .. } => write!(f, "fault: {message}"),
        }
    }
}
