//! Fewsign recognises signs that it was taught from a few examples.
//!
//! A [`Recognizer`] opens a store of taught signs. Push pictures or landmarks into it, each with its
//! timestamp, and it returns the same [`Event`]s that `fewsign run` prints. It is `Send`, starts no
//! server and prints nothing.
//!
//! ```
//! use std::time::Duration;
//!
//! use fewsign::{Event, Geometry, Packing, Recognizer};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let store = folder.path().join("signs.db");
//! # std::fs::copy("tests/fixtures/store-v1.db", &store)?;
//! # let film = fewsign_signer::Film::new(&[fewsign_signer::Sign::Wave], 1);
//! # let camera = (0..36).map(|frame| Duration::from_secs(frame) / 15).map(|at| (film.draw(at.as_secs_f32()).take(), at));
//! let mut recognizer = Recognizer::open(&store)?;
//! let mut events = Vec::new();
//! for (pixels, at) in camera {
//!     let image = Geometry::new(640, 480, Packing::Rgba).view(&pixels)?;
//!     events.extend(recognizer.push_image(&image, at)?);
//! }
//! events.extend(recognizer.finish()?);
//! assert!(events.iter().any(|event| matches!(event, Event::Sign { gloss, .. } if gloss == "wave")));
//! # Ok(())
//! # }
//! ```
//!
//! A recognizer is three parts on one thread: a tracker, a [`Decoder`] and a [`SignManager`]. The
//! service gives each of them a thread of its own.

#![forbid(unsafe_code)]

mod alphabet;
mod classification;
mod confirmation;
mod decoder;
mod error;
mod evaluation;
mod manager;
mod matching;
mod recognizer;
mod review;
mod settings;
mod usage;
mod words;

pub use classification::{Classification, Explanation, NearestExample};
pub use decoder::Decoder;
pub use error::{Error, Result};
pub use evaluation::{Evaluation, Finding, Outcomes, Rates};
pub use fewsign_capture::{Geometry, Image, Packing};
pub use fewsign_core::classifier::Classifier;
pub use fewsign_core::{
    Advice, Alternative, Condition, Event, Fault, Frame, Hint, Point, Reason, Role, Sign, SignInfo, Times,
    UnknownReason,
};
pub use fewsign_vision::{HandNetwork, Settings as TrackerSettings};
pub use manager::{SignManager, Update};
pub use matching::Matching;
pub use recognizer::Recognizer;
pub use review::{Check, Review};
pub use settings::{MatcherKind, Settings};
pub use usage::{SignUsage, Usage};
pub use words::{ListError, MAX_LIST_BYTES, WordList};
