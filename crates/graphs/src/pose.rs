//! MediaPipe's pose networks (Google, Apache-2.0): where they come from and what is kept of them.

use crate::{Calibration, Error, Graph, Op, Result};

/// The release on PyPI that holds the networks.
pub const PACKAGE: &str = "mediapipe==0.10.21";
/// The one wheel that is asked for on every machine. That release has none for aarch64.
pub const WHEEL: &str = "mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl";
/// The options that make `pip download` choose [`WHEEL`]. JetPack 4's pip 9 needs the version without a
/// dot, and the ABI spelt out.
pub const PIP_OPTIONS: &str = "--no-deps --only-binary=:all: --platform manylinux_2_28_x86_64 --python-version 311 --implementation cp --abi cp311";

/// One of the tracker's networks. Each takes a square of RGB pixels, each less 128.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    /// Finds people. Gives 12 numbers for each of 2,254 anchors, then a logit for each.
    Person,
    /// Gives 5 numbers for each of 39 body points, then the logit that a person is there.
    Body,
    /// Finds palms. Gives 18 numbers for each of 2,016 anchors, then a logit for each.
    Palm,
    /// From a rough crop of a hand, gives the centre of a good one and a point on its lower edge.
    Recrop,
    /// Gives 3 numbers for each of 21 hand points, then the logit that a hand is there.
    Hand,
    /// The same in under half the work, and less exactly.
    HandLite,
}

/// What is known about a network before it is fetched.
pub struct Manifest {
    /// Its name in messages and file names.
    pub name: &'static str,
    /// Its TFLite file in the wheel.
    pub member: &'static str,
    /// The side of its input, in pixels.
    pub side: usize,
    /// The SHA-256 sum of the int8 ONNX file that [`Network::convert`] makes.
    pub onnx_sha256: &'static str,
    tflite_sha256: &'static str,
    calibration: &'static [u8],
}

#[cfg(feature = "wlasl")]
macro_rules! ranges {
    () => {
        "../../../models/pose/wlasl/"
    };
}

#[cfg(not(feature = "wlasl"))]
macro_rules! ranges {
    () => {
        "../../../models/pose/open/"
    };
}

macro_rules! manifest {
    ($name:literal, $member:literal, $side:literal, $tflite_sha256:literal) => {
        Manifest {
            name: $name,
            member: concat!("mediapipe/modules/", $member, ".tflite"),
            side: $side,
            onnx_sha256: include_str!(concat!(ranges!(), $name, ".sha256")).trim_ascii(),
            tflite_sha256: $tflite_sha256,
            calibration: include_bytes!(concat!(ranges!(), $name, ".calibration")),
        }
    };
}

static MANIFESTS: [Manifest; 6] = [
    manifest!(
        "person",
        "pose_detection/pose_detection",
        224,
        "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c"
    ),
    manifest!(
        "body",
        "pose_landmark/pose_landmark_full",
        256,
        "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"
    ),
    manifest!(
        "palm",
        "palm_detection/palm_detection_lite",
        192,
        "e9a4aaddf90dda56a87235303cf00e4c2d3fb28725f68fd88772997dac905c18"
    ),
    manifest!(
        "recrop",
        "holistic_landmark/hand_recrop",
        256,
        "67d996ce96f9d36fe17d2693022c6da93168026ab2f028f9e2365398d8ac7d5d"
    ),
    manifest!(
        "hand",
        "hand_landmark/hand_landmark_full",
        224,
        "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3"
    ),
    manifest!(
        "hand-lite",
        "hand_landmark/hand_landmark_lite",
        224,
        "048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6"
    ),
];

impl Network {
    /// All of them, in the order of their discriminants.
    pub const ALL: [Network; 6] =
        [Self::Person, Self::Body, Self::Palm, Self::Recrop, Self::Hand, Self::HandLite];

    /// Its name, place and sums.
    pub fn manifest(self) -> &'static Manifest {
        &MANIFESTS[self as usize]
    }

    /// Verifies the TFLite file, and imports it without its mask, heat-map, handedness and
    /// world-coordinate heads.
    pub fn import(self, tflite: &[u8]) -> Result<Graph> {
        let Manifest { member, tflite_sha256, .. } = self.manifest();
        if crate::sha256(tflite) != *tflite_sha256 {
            return Err(Error::WrongFile(member));
        }
        let input = match self {
            Self::Person => Op::Pixels { scale: 2.0 / 255.0, zero: 0 },
            _ => Op::Pixels { scale: 1.0 / 255.0, zero: i8::MIN },
        };
        let outputs: &[usize] = if self == Self::Recrop { &[0] } else { &[0, 1] };
        // SAFETY: its sum shows that it is the file that Google published.
        let graph = unsafe { crate::tflite::import(tflite, input, outputs) }?;
        // Coarser weights cost the other networks nothing that can be measured, but the body's loses hands with them.
        Ok(Graph { has_bounded_sums: self != Self::Body, ..graph })
    }

    /// The int8 ONNX file, made with the committed calibration.
    pub fn convert(self, tflite: &[u8]) -> Result<Vec<u8>> {
        let graph = self.import(tflite)?;
        Ok(crate::to_int8(&graph, &Calibration::from_bytes(&graph, self.manifest().calibration)?))
    }
}
