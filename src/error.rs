//! Why the library could not do what it was asked.

use std::path::PathBuf;

use fewsign_core::limits::MAX_FIELD_EXAMPLES_EACH;
use fewsign_core::{CommandError, Reason, Unusable};

/// The result of a call to the library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the library could not do what it was asked. Each message ends with the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message or inner error describes it")]
pub enum Error {
    #[error(transparent)]
    Store(#[from] fewsign_store::Error),
    #[error(transparent)]
    Vision(#[from] fewsign_vision::Error),
    #[error(transparent)]
    Picture(#[from] fewsign_capture::Error),
    #[error(transparent)]
    Matcher(#[from] fewsign_infer::Error),
    #[error(transparent)]
    Command(#[from] CommandError),
    #[error(transparent)]
    Clip(#[from] Unusable),
    #[error(transparent)]
    List(#[from] crate::ListError),
    #[error("no sign {0:?} is taught: see `fewsign signs list`")]
    NotTaught(String),
    #[error("no customer's movement may be kept: set `field_examples` in the config to allow it")]
    FieldExamplesForbidden,
    #[error("`field_examples` is the most for each sign, up to {MAX_FIELD_EXAMPLES_EACH}")]
    BadFieldExamples,
    #[error(
        "no recent movement was offered as that sign: confirm a gloss or an alternative that was just reported"
    )]
    NothingToConfirm,
    #[error("{1}")]
    StoreUnreadable(Reason, String),
    #[error("cannot use {} ({}): set `encoder` to a file from `fewsign-train`", .0.display(), .1)]
    Encoder(PathBuf, String),
    #[error("`matcher = \"dtw\"` uses no encoder: remove one of the two settings")]
    EncoderWithDtw,
    #[error("this build has no starter signs: teach your own with `fewsign enroll`")]
    NoStarterSigns,
    #[error(
        "the starter signs work only with the shipped encoder: take `encoder` and `matcher` out of the config"
    )]
    StarterNeedsShippedEncoder,
    #[error("the starter signs have no store: use one, in place of --starter")]
    NoStore,
    #[error("there is nothing to undo")]
    NothingToUndo,
    #[error(
        "time ran backwards, from {last_ms} to {at_ms} ms: use a monotonic clock, or finish the stream first"
    )]
    TimeRanBackwards { last_ms: f64, at_ms: f64 },
    #[error("the timestamp is out of range: give the time since the start of the stream")]
    BadTimestamp,
    #[error("the picture's shape is impossible: give its real width and height")]
    BadAspect,
}

impl Error {
    /// The word for it in the serial protocol.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Store(error) => error.reason(),
            Self::Command(error) => error.reason(),
            Self::StoreUnreadable(reason, _) => *reason,
            Self::NoStore => Reason::NoStore,
            Self::NothingToUndo | Self::NothingToConfirm => Reason::Nothing,
            Self::NotTaught(_) | Self::List(crate::ListError::NoLetters(_)) => Reason::NoSuchSign,
            Self::List(_) | Self::BadFieldExamples => Reason::BadField,
            Self::FieldExamplesForbidden => Reason::Forbidden,
            _ => Reason::Failed,
        }
    }
}
