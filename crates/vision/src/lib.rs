//! Pictures go in, and one signer's landmarks come out.
//!
//! The [`Tracker`] decides which of MediaPipe's pose networks to run on which part of each picture,
//! and does as little as will serve. It reaches them through the [`Networks`] trait, so that its
//! logic is tested with scripted ones. The [`ModelCache`] fetches and converts the real ones.
//!
//! The tracker's periods and thresholds trade CPU time against how many hands it finds. They were set
//! by profiling on recordings of an office camera, while checking its hands against MediaPipe Holistic's.

mod arm;
mod change;
mod crop;
mod detections;
mod error;
mod exposure;
mod flow;
mod hand;
mod hand_thread;
mod hands;
mod health;
mod lock;
mod models;
mod networks;
mod orientation;
mod settings;
mod signer;
#[cfg(test)]
mod tests;
mod tracker;

pub use crop::{Border, Crop};
pub use detections::Detection;
pub use error::{Error, Result};
pub use exposure::{Exposure, HueTurn};
pub use models::{ModelCache, download, unpack};
pub use networks::{Body, Look, Networks, PoseNetworks};
pub use settings::{HandNetwork, Settings};
pub use tracker::Tracker;
