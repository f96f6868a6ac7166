//! What a running service says of itself, in answer to every request.

use std::collections::BTreeMap;
use std::fmt;

use fewsign::{Classifier, Matching, SignUsage, TrackerSettings};
use fewsign_core::{CameraHealth, Condition, Fault, Posture, SignInfo};
use fewsign_store::Summary;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub condition: Condition,
    /// This is set even while a fault or teaching is the condition.
    pub paused: bool,
    pub faults: BTreeMap<Fault, String>,
    /// The device or the file that is being read, if it is known.
    pub input: Option<String>,
    pub camera: Option<CameraHealth>,
    /// The counts and the fingerprint of the signs in use.
    pub set: Summary,
    /// This rises whenever the store changes, and starts from 0 with each start of the service.
    #[serde(default)]
    pub revision: u64,
    /// The signs themselves, for links in the same process.
    #[serde(skip)]
    pub signs: Vec<SignInfo>,
    #[serde(flatten)]
    pub dialogue: Dialogue,
    /// The counts of each sign that has been used. A snapshot has only the first few signs to teach again.
    #[serde(default)]
    pub usage: Vec<SignUsage>,
    pub settings: InForce,
    #[serde(flatten)]
    pub outputs: OutputStatus,
    pub days: Vec<Day>,
}

/// What is being listened for, and what has been learned from users.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Dialogue {
    /// The number of signs on the menu, if there is one.
    pub menu: Option<usize>,
    /// The number of words that may be spelled, if there is a list.
    pub words: Option<usize>,
    pub field_examples: usize,
}

/// The state of the outputs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OutputStatus {
    pub serial_port: Option<String>,
    /// Why the serial port does not work, while it does not.
    #[serde(skip)]
    pub serial_fault: Option<String>,
    pub dropped_serial_lines: u64,
    pub dropped_stdout_lines: u64,
}

/// Everything but the signs that can make two devices answer differently.
#[derive(Clone, Serialize, Deserialize)]
pub struct InForce {
    pub version: String,
    /// The start of the encoder's SHA-256 sum, or `dtw`.
    pub encoder: String,
    pub classifier: Classifier,
    pub slip: f32,
    /// Which hands are read: `left`, `right` or `both`.
    pub hands: String,
    pub camera_size: [u32; 2],
    #[serde(flatten)]
    pub tracker: TrackerSettings,
}

impl InForce {
    /// Takes the config's settings. The store's are added by [`Self::with_store`].
    pub fn new(matching: &Matching, settings: &fewsign::Settings, camera_size: [u32; 2]) -> Self {
        let &fewsign::Settings { classifier, slip, tracker, .. } = settings;
        let (version, encoder) = (env!("CARGO_PKG_VERSION").into(), matching.encoder_name().into());
        Self { version, encoder, classifier, slip, hands: "both".into(), camera_size, tracker }
    }

    pub fn with_store(self, slip: Option<f32>, posture: &Posture) -> Self {
        Self {
            slip: slip.unwrap_or(self.slip),
            hands: posture.only.map_or("both", |side| side.name()).into(),
            ..self
        }
    }
}

impl fmt::Display for InForce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // By way of JSON text, a number keeps the digits that were typed.
        let json = serde_json::to_string(self).or(Err(fmt::Error))?;
        let settings: BTreeMap<String, serde_json::Value> =
            serde_json::from_str(&json).or(Err(fmt::Error))?;
        let settings: Vec<String> =
            settings.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        f.write_str(&settings.join(", "))
    }
}

/// One day's counts. They hold no gloss and no id.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Day {
    /// The date in UTC.
    pub day: String,
    pub starts: u64,
    /// How often each fault began. The names are text, because another release may have written them.
    pub faults: BTreeMap<String, u64>,
    /// For how long the camera gave pictures.
    pub seconds: u64,
    /// The camera's mean rate in that time.
    pub fps: f64,
    pub accepted: u64,
    pub unknown: u64,
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { day, starts, faults, fps, accepted, unknown, .. } = self;
        write!(f, "{day}  starts: {starts}, frames a second: {fps:.1}, signs: {}", accepted + unknown)?;
        if let Some(share) = (accepted * 100).checked_div(accepted + unknown) {
            write!(f, " ({share}% accepted)")?;
        }
        faults.iter().try_for_each(|(fault, count)| write!(f, ", {fault} faults: {count}"))
    }
}
