//! What a link may ask of a running service, and how it reaches one.

use crossbeam_channel::{Receiver, Sender, bounded};
use fewsign_core::{Reason, Role};
use serde::{Deserialize, Serialize};

use super::Status;
use super::view::Broadcast;

/// What the serial line, the set-up page and the command line may ask of a running service.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Request {
    Status,
    Pause,
    Resume,
    /// Starts teaching. With an empty gloss, the sign gets a number for a name.
    Teach {
        gloss: String,
        takes: u8,
        role: Role,
    },
    /// Drops a take, counted from 1, of the sign that is being taught.
    DropTake {
        take: usize,
    },
    /// Brings back the take that was dropped last.
    RestoreTake,
    /// Drops the last take while teaching, and otherwise takes back the last `Teach`, `Learn`, `Forget` or
    /// `Confirm`.
    Undo,
    Cancel,
    Forget {
        id: i64,
    },
    /// Makes an example of a movement that a page was shown.
    Learn {
        movement: u32,
        label: Label,
    },
    /// Takes up a change to the store at once.
    Refresh,
    /// Listens only for these signs, or with `None` for all.
    Only {
        glosses: Option<Vec<String>>,
    },
    /// Reads fingerspelling against these words, or stops with `None`.
    Spell {
        words: Option<Vec<String>>,
    },
    /// Makes a field example of the recent movement that was offered as this sign.
    Confirm {
        sign: SignName,
    },
    /// Erases every field example.
    Unlearn,
}

/// One way of naming a taught sign.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SignName {
    Id(i64),
    Gloss(String),
}

/// The sign that a movement is to be an example of.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    /// The taught sign with this id.
    Id(i64),
    /// The taught sign with this gloss.
    Gloss(String),
    /// A word with this gloss, which is made if need be.
    NewWord(String),
    /// The sign that collects movements to ignore, which is made if need be.
    Ignored,
}

/// Why a request was not carried out.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error(transparent)]
    Refused(#[from] fewsign::Error),
    #[error("that movement is no longer kept: sign it again")]
    MovementGone,
    #[error("{1}")]
    NotTaught(Reason, String),
    #[error("the request's body is not what this route takes: send {0}, as JSON")]
    BadBody(&'static str),
    #[error("the service is stopping")]
    Stopping,
}

impl RequestError {
    /// The word for it in the serial protocol.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Refused(error) => error.reason(),
            Self::MovementGone => Reason::Nothing,
            Self::NotTaught(reason, _) => *reason,
            Self::BadBody(_) => Reason::BadField,
            Self::Stopping => Reason::Failed,
        }
    }
}

/// A request, and where to send its answer.
pub struct Pending {
    pub request: Request,
    pub reply: Sender<Result<Status, RequestError>>,
}

/// A link's connection to the service.
#[derive(Clone)]
pub struct Handle {
    requests: Sender<Pending>,
    pub broadcast: Broadcast,
}

impl Handle {
    /// Returns the handle, and the queue from which the service takes requests.
    pub fn new() -> (Self, Receiver<Pending>) {
        let (requests, receiver) = bounded(0);
        (Self { requests, broadcast: Broadcast::default() }, receiver)
    }

    /// Sends a request, and waits for the status after it.
    pub fn ask(&self, request: Request) -> Result<Status, RequestError> {
        if !matches!(request, Request::Only { .. }) {
            return self.ask_once(request);
        }
        match self.ask_once(request.clone()) {
            // The sign may have been taught a moment ago.
            Err(error @ RequestError::Refused(fewsign::Error::NotTaught(_))) => {
                self.ask_once(Request::Refresh).or(Err(error)).and_then(|_| self.ask_once(request))
            }
            answer => answer,
        }
    }

    fn ask_once(&self, request: Request) -> Result<Status, RequestError> {
        let (reply, answer) = bounded(1);
        self.requests.send(Pending { request, reply }).or(Err(RequestError::Stopping))?;
        answer.recv().or(Err(RequestError::Stopping))?
    }
}
