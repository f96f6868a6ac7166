//! The tracker's settings.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Which of MediaPipe's two hand networks to run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HandNetwork {
    /// The more exact one.
    #[default]
    Full,
    /// The faster one.
    Lite,
}

/// The tracker's settings. `docs/configuration.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The tracker's steps each second.
    pub tracking_rate: f32,
    /// The most runs of the body network each second.
    pub body_rate: f32,
    /// Which hand network to run.
    pub hand_network: HandNetwork,
    /// Where a signer's face must be: left, top, right and bottom, as fractions of the picture.
    pub zone: [f32; 4],
    /// Whether the tracker stays with its signer even while somebody else signs.
    pub pinned: bool,
    /// The degrees clockwise that bring a picture upright.
    pub rotation: u16,
    /// Whether the camera swaps left and right, as a mirror does.
    pub mirrored: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let (hand_network, pinned, rotation, mirrored) = Default::default();
        Self {
            tracking_rate: 15.0,
            body_rate: 60.0,
            hand_network,
            zone: [0.0, 0.0, 1.0, 1.0],
            pinned,
            rotation,
            mirrored,
        }
    }
}

impl Settings {
    /// Refuses a value that is out of range.
    pub fn check(&self) -> Result<()> {
        let [left, top, right, bottom] = self.zone;
        let rules = [
            (
                left < right && top < bottom && self.zone.iter().all(|edge| (0.0..=1.0).contains(edge)),
                "`zone` must be [left, top, right, bottom], as fractions of the picture from 0 to 1",
            ),
            ((5.0..=60.0).contains(&self.tracking_rate), "`tracking_rate` must be from 5 to 60"),
            ((2.0..=60.0).contains(&self.body_rate), "`body_rate` must be from 2 to 60"),
            ([0, 90, 180, 270].contains(&self.rotation), "`rotation` must be 0, 90, 180 or 270"),
        ];
        rules.into_iter().try_for_each(|(holds, message)| holds.then_some(()).ok_or(Error::Setting(message)))
    }
}
