//! The whole of the service's state, from which the set-up page draws every screen.
//!
//! A page gets a snapshot when it connects, after each change, and every second, so it never has to piece
//! the state together from events. `page/types.d.ts` has the same types.

use fewsign_core::{Hint, Reason, Role, Sign};
use fewsign_store::Taught;
use serde::Serialize;

use super::Status;
use super::clip::Movement;

#[derive(Serialize)]
pub struct Snapshot<'a> {
    /// A random number that tells one start of the service from another.
    pub run: u32,
    /// The time since that start. A board's calendar clock may be wrong, so other times are on this one.
    pub uptime_ms: u64,
    #[serde(flatten)]
    pub status: Status,
    /// How the signer is placed, or `None` if nobody is in view.
    pub framing: Option<Hint>,
    /// Why the pictures are hard to read, if they are.
    pub picture: Option<Hint>,
    /// The teaching that is in progress, or else the last.
    pub lesson: Option<&'a Lesson>,
    /// The last few movements, newest first.
    pub attempts: &'a [Attempt],
}

/// The teaching of one sign, from its countdown to its outcome.
#[derive(Serialize)]
pub struct Lesson {
    /// The gloss as it was typed.
    pub gloss: String,
    pub role: Role,
    /// How many takes it needs.
    pub wanted: usize,
    /// The takes that have been kept, until it ends.
    pub takes: Vec<Movement>,
    #[serde(flatten)]
    pub stage: Stage,
    /// When it came to that stage.
    pub at_ms: u64,
}

#[derive(Serialize)]
#[serde(tag = "stage", rename_all = "snake_case")]
pub enum Stage {
    Countdown {
        seconds: u64,
    },
    Recording {
        /// Why the last movement was not kept, if it was not.
        refused: Option<Reason>,
    },
    Storing,
    Taught(Addition),
    Abandoned {
        reason: Reason,
    },
}

/// What was added to the store.
#[derive(Clone, Serialize)]
pub struct Addition {
    pub sign: Sign,
    /// The ids of the new examples.
    pub examples: Vec<i64>,
    /// Whether the sign had none before.
    pub is_new: bool,
}

impl From<&Taught> for Addition {
    fn from(Taught { info, added, .. }: &Taught) -> Self {
        Self { sign: info.sign.clone(), examples: added.clone(), is_new: added.len() == info.examples }
    }
}

/// A movement, and what the service made of it.
#[derive(Serialize)]
pub struct Attempt {
    pub movement: Movement,
    pub at_ms: u64,
    /// The sign that it was taken for, which may be one to ignore.
    pub matched: Option<Candidate>,
    /// The fingerspelled word that it was taken for.
    pub word: Option<String>,
    /// The other signs that it is near, in falling order of score.
    pub others: Vec<Candidate>,
    /// The example that has been made of it.
    pub learned: Option<Addition>,
}

/// A sign that a movement may have been, with its confidence.
#[derive(Serialize)]
pub struct Candidate {
    #[serde(flatten)]
    pub sign: Sign,
    pub score: f32,
}
