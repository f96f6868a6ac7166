//! Fewsign's decisions, with no I/O: timestamped landmarks and commands go in, and events come out.
//!
//! A [`Session`] is the state machine that the command line, the service, the library and the
//! trainer all drive. Inside it, the [`spotter`] cuts the stream of [`Frame`]s into windows. Each
//! window becomes a [`motion::Motion`], whose [`features`] an encoder turns into an [`Embedding`].
//! The [`vocabulary`] finds the nearest taught sign in its [`support`] set, and [`rejection`] says
//! whether that is near enough. While there is a list of words, [`spelling`] takes the spotter's place.
//!
//! The spotter and the support set have fixed capacities, which [`limits`] lists. A frame that gives
//! no event allocates nothing, except during teaching.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod articulation;
pub mod body;
mod buffer;
pub mod classifier;
mod codes;
mod command;
pub mod dtw;
mod embedding;
mod enrolment;
mod event;
mod example;
pub mod features;
mod impostors;
mod input;
pub mod landmarks;
mod layout;
pub mod limits;
pub mod motion;
mod named;
pub mod posture;
pub mod presence;
pub mod propagation;
mod reader;
mod recent;
pub mod rejection;
pub mod review;
mod session;
mod sign;
pub mod skeleton;
pub mod spelling;
pub mod spotter;
mod stillness;
pub mod support;
mod take;
pub mod vocabulary;
pub mod wire;

pub use articulation::Articulation;
pub use codes::{Advice, Condition, Fault, Hint, Reason, UnknownReason};
pub use command::{Command, CommandError};
pub use embedding::Embedding;
pub use enrolment::{ExampleClip, Takes};
pub use event::{Alternative, Event, Times};
pub use example::{Cohort, Example};
pub use input::{CameraHealth, Input, LONGEST_GAP, PictureProblem};
pub use landmarks::{Frame, Hand, Point, Side};
pub use layout::Layout;
pub use named::UnknownName;
pub use posture::Posture;
pub use recent::RecentFrames;
pub use session::{PausedBy, Session};
pub use sign::{Role, Sign, SignInfo};
pub use take::{Take, Unusable};
