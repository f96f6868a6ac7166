//! How other threads reach the service.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::history::Day;
use super::view::Hub;
use crate::eyesight::Vitals;
use crate::input::Sight;
use crate::refusal::refusal;
use crate::store::{Role, Store};

/// At most this many tracked frames wait, which bounds the lag after the service has been busy.
const QUEUED: usize = 8;

/// What the serial line, the set-up page and the command line may ask of a running service.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Request {
    Status,
    Pause,
    Resume,
    /// With an empty gloss, the sign gets a number for a name.
    Teach {
        gloss: String,
        takes: u8,
        role: Role,
    },
    /// Of the sign that is being taught, counted from 1.
    DropTake {
        take: usize,
    },
    /// The last take while teaching, and otherwise the last `Teach`, `Learn` or `Forget`.
    Undo,
    Cancel,
    Forget {
        id: i64,
    },
    /// Makes an example of a movement that a page was shown.
    Learn {
        attempt: u32,
        gloss: String,
    },
    /// Takes up a change to the store at once.
    Refresh,
}

/// The answer to every request.
#[derive(Serialize, Deserialize)]
pub struct State {
    /// `ready`, `paused`, `teaching`, or a fault.
    pub condition: String,
    pub faults: BTreeMap<String, String>,
    /// `None` for the first camera.
    pub input: Option<String>,
    pub vitals: Option<Vitals>,
    pub slip: f32,
    pub serial_port: Option<String>,
    pub dropped_serial_lines: u64,
    pub dropped_stdout_lines: u64,
    pub days: Vec<Day>,
}

#[expect(clippy::large_enum_variant, reason = "a box would be an allocation for every frame")]
pub enum Message {
    Sight(Sight),
    Request(Request, SyncSender<Result<State>>),
    /// The input is over.
    Finished(Result<()>),
}

#[derive(Clone)]
pub struct Remote {
    inbox: SyncSender<Message>,
    store: Option<Store>,
    pub hub: Hub,
}

impl Remote {
    /// With the other end, for [`super::Service::run`].
    pub fn new(store: Option<Store>) -> (Self, Receiver<Message>) {
        let (inbox, receiver) = sync_channel(QUEUED);
        (Self { inbox, store, hub: Hub::default() }, receiver)
    }

    /// Waits for room. False if the service has ended.
    pub(super) fn post(&self, message: Message) -> bool {
        self.inbox.send(message).is_ok()
    }

    /// Waits for the answer.
    pub fn ask(&self, request: Request) -> Result<State> {
        let (reply, answer) = sync_channel(1);
        self.post(Message::Request(request, reply));
        answer.recv().map_err(|_| refusal!("failed", "the service is stopping"))?
    }

    pub fn store(&self) -> Result<&Store> {
        self.store.as_ref().ok_or_else(no_store)
    }
}

pub fn no_store() -> anyhow::Error {
    refusal!("no_store", "the starter signs have no store: run without --starter")
}
