//! `.pose` files of the `pose-format` library, versions 0.1 and 0.2, with MediaPipe Holistic's
//! components. Only the first person is read.

use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use byteorder::{ByteOrder, LittleEndian, ReadBytesExt};
use fewsign_core::landmarks::{BODY_POINTS, HAND_POINTS, MISSING, POINTS};
use fewsign_core::{Point, Side};

use crate::{Format, Recording};

const MAX_BYTES: u64 = 2 << 30;
const CUT_SHORT: &str = "it is empty or cut short: copy or export it again";

/// MediaPipe's names for the body points that matter, for files that keep only some of the body.
const BODY_NAMES: [(&str, usize); 9] = [
    ("NOSE", 0),
    ("MOUTH_LEFT", 9),
    ("MOUTH_RIGHT", 10),
    ("LEFT_SHOULDER", 11),
    ("RIGHT_SHOULDER", 12),
    ("LEFT_ELBOW", 13),
    ("RIGHT_ELBOW", 14),
    ("LEFT_WRIST", 15),
    ("RIGHT_WRIST", 16),
];

/// Whether a file is named as a `.pose` file.
pub fn is_pose(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("pose"))
}

/// Reads a `.pose` file.
pub fn read(path: &Path) -> Result<Recording> {
    ensure!(path.exists(), "it does not exist: check the path");
    ensure!(path.metadata()?.len() <= MAX_BYTES, "it is over {} GB: split it", MAX_BYTES >> 30);
    parse(&std::fs::read(path)?).map_err(|error| match error.downcast::<io::Error>() {
        Ok(_) => anyhow::anyhow!(CUT_SHORT),
        Err(other) => other,
    })
}

struct Header {
    /// Where each of our points is among a person's.
    sources: [Option<usize>; POINTS],
    points: usize,
    /// Coordinates of a point.
    axes: usize,
}

fn parse(mut rest: &[u8]) -> Result<Recording> {
    let version = rest.read_f32::<LittleEndian>()?;
    ensure!(
        [0.1, 0.2].contains(&version),
        "it is not a .pose file of version 0.1 or 0.2: export it with pose-format's video_to_pose"
    );
    let [width, height, _depth] = shorts(&mut rest)?;
    let header = components(&mut rest)?;
    let (fps, frames) = if version == 0.1 {
        // This version's frame count overflows, so the size of the file is the only guide.
        let [fps, frames] = shorts(&mut rest)?;
        (fps as f64, Err(frames))
    } else {
        (f64::from(rest.read_f32::<LittleEndian>()?), Ok(rest.read_u32::<LittleEndian>()? as usize))
    };
    let [people] = shorts(&mut rest)?;
    ensure!(people > 0, "nobody is in it: export it from a video with a signer");
    let per_frame = people * header.points;
    let held = rest.len() / (per_frame * (header.axes + 1) * 4);
    let frames =
        frames.or_else(|low_bits| (held % 0x1_0000 == low_bits).then_some(held).context(CUT_SHORT))?;
    ensure!(frames > 0 && frames <= held, CUT_SHORT);

    let (coordinates, confidences) = rest.split_at(frames * per_frame * header.axes * 4);
    let float = |bytes: &[u8], index: usize| LittleEndian::read_f32(&bytes[index * 4..]);
    let size = Point::new(width as f32, height as f32);
    let point = |index: usize| {
        let pixels = Point::from_fn(|axis, _| float(coordinates, index * header.axes + axis));
        (float(confidences, index) > 0.0).then(|| pixels.component_div(&size))
    };
    let row = |frame: usize| {
        header.sources.map(|source| source.and_then(|s| point(frame * per_frame + s)).unwrap_or(MISSING))
    };
    Ok(Recording {
        format: Format::new(fps, width as u32, height as u32)?,
        rows: (0..frames).map(row).collect(),
    })
}

fn components(rest: &mut &[u8]) -> Result<Header> {
    let mut header = Header { sources: [None; POINTS], points: 0, axes: 0 };
    let [count] = shorts(rest)?;
    for _ in 0..count {
        let (component, format) = (text(rest)?, text(rest)?);
        let [points, limbs, colours] = shorts(rest)?;
        for index in 0..points {
            let name = text(rest)?;
            let ours = match (component, points) {
                (b"POSE_LANDMARKS", BODY_POINTS) => Some(index),
                (b"POSE_LANDMARKS", _) => BODY_NAMES.iter().find(|n| n.0.as_bytes() == name).map(|n| n.1),
                (b"LEFT_HAND_LANDMARKS", HAND_POINTS) => Some(Side::Left.hand().start + index),
                (b"RIGHT_HAND_LANDMARKS", HAND_POINTS) => Some(Side::Right.hand().start + index),
                _ => None,
            };
            if let Some(ours) = ours {
                header.sources[ours] = Some(header.points + index);
            }
        }
        bytes(rest, limbs * 4 + colours * 6)?;
        header.points += points;
        header.axes = header.axes.max(format.len().saturating_sub(1));
    }
    let has = |index: usize| header.sources[index].is_some();
    let [left, right] = Side::BOTH;
    if header.axes < 2 || !has(left.shoulder()) || !(has(left.hand().start) || has(right.hand().start)) {
        bail!(
            "it lacks MediaPipe Holistic's body or hands: export it with `video_to_pose --format mediapipe`"
        );
    }
    Ok(header)
}

fn shorts<const N: usize>(rest: &mut &[u8]) -> io::Result<[usize; N]> {
    let mut values = [0; N];
    rest.read_u16_into::<LittleEndian>(&mut values)?;
    Ok(values.map(usize::from))
}

fn bytes<'a>(rest: &mut &'a [u8], len: usize) -> io::Result<&'a [u8]> {
    rest.split_off(..len).ok_or(io::ErrorKind::UnexpectedEof.into())
}

fn text<'a>(rest: &mut &'a [u8]) -> io::Result<&'a [u8]> {
    let [len] = shorts(rest)?;
    bytes(rest, len)
}
