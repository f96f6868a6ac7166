//! Fewsign's decisions, with no I/O and no allocation: timestamped landmarks in, signs out.
//!
//! The [`spotter`] cuts a stream of [`Frame`]s into windows. Each becomes a [`motion::Motion`],
//! whose [`features`] an encoder turns into an [`Embedding`]. The [`vocabulary`] finds the nearest
//! taught sign in its [`support`] set, and [`rejection`] says whether it is near enough.
//!
//! The trainer and the device both call this code, so they cannot drift apart.

#![no_std]
#![forbid(unsafe_code)]

pub mod body;
pub mod classifier;
mod embedding;
mod example;
pub mod features;
pub mod landmarks;
mod layout;
pub mod limits;
mod manner;
pub mod motion;
mod pause;
pub mod posture;
pub mod presence;
pub mod propagation;
pub mod rejection;
pub mod skeleton;
pub mod spotter;
pub mod support;
mod take;
pub mod trace;
pub mod vocabulary;
pub mod wire;

pub use embedding::Embedding;
pub use example::{Background, Example};
pub use landmarks::{Frame, Hand, Point, Side};
pub use layout::Layout;
pub use manner::Manner;
pub use posture::Posture;
pub use take::{Take, Unusable};
