//! Splices recordings of single signs into phrases, and cuts clips out of phrases.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use fewsign_core::body::{IGNORED_BELOW, Shoulders};
use fewsign_core::landmarks::{KNUCKLE, MISSING};
use fewsign_core::{Frame, Point, Side};

use crate::dataset::Performance;

/// The number of signs in a phrase that is measured.
pub const LENGTH: usize = 3;

/// A sign's rise ends, and its fall starts, this far below the usual height of its hand, in shoulder widths.
const STROKE_DEPTH: f32 = 0.15;
/// Neither takes more than this share of the sign.
const MAX_EDGE: f32 = 0.25;
/// A spliced signer's shoulders are this share of the picture apart.
const SHOULDER_WIDTH: f32 = 0.25;
/// The time between the frames of a transition.
const FRAME_TIME: f32 = 0.05;

/// How a sign is made in a phrase. Each value is drawn from its range for each sign.
pub struct Pace {
    /// How many times as fast as its recording it is made.
    speed: Range<f32>,
    /// The share of its stroke that is dropped at an end where it has a neighbour.
    clipping: Range<f32>,
    /// The seconds that the hands take to reach it from the sign before.
    transition: Range<f32>,
}

impl Pace {
    /// Each sign as it was recorded.
    pub const SLOW: Self = Self { speed: 1.0..1.0, clipping: 0.0..0.0, transition: 0.2..0.4 };
    /// Signs in real phrases take about half the time that they do alone, or less.
    pub const FAST: Self = Self { speed: 1.2..2.0, clipping: 0.0..0.2, transition: 0.1..0.3 };
    /// Both of those, and all between.
    pub const ANY: Self = Self { speed: 0.8..2.2, clipping: 0.0..0.2, transition: 0.08..0.4 };
}

fn draw(range: &Range<f32>, rng: &mut Rng) -> f32 {
    range.start + rng.f32() * (range.end - range.start)
}

/// Signs in a row, as one person would make them with the hands kept up, before one camera.
#[derive(Default)]
pub struct Phrase {
    pub frames: Vec<Frame>,
    /// When each sign's stroke starts and ends, in seconds.
    pub strokes: Vec<[f32; 2]>,
}

/// Joins clips into a phrase. The first keeps its rise, and the last its fall.
pub fn splice(clips: &[&Performance], pace: &Pace, rng: &mut Rng) -> Phrase {
    let (mut phrase, mut before) = (Phrase::default(), None::<(Source, f32)>);
    for (index, clip) in clips.iter().enumerate() {
        let source = Source::new(clip, draw(&pace.speed, rng));
        let [start, end] = source.stroke;
        let [lead, tail] = [(); 2].map(|()| draw(&pace.clipping, rng) * (end - start));
        let from = if index == 0 { 0.0 } else { start + lead };
        let to = if index + 1 == clips.len() { f32::INFINITY } else { end - tail };
        let mut now = phrase.frames.last().map_or(0.0, seconds);
        if let Some((before, left)) = &before {
            // The fall of one sign fades into the rise of the next, each played at this share of its speed.
            let (length, flow) = (draw(&pace.transition, rng), rng.f32());
            let steps = (length / FRAME_TIME).ceil();
            for share in (1..steps as usize).map(|step| step as f32 / steps) {
                let falling = before.frame_at(left + flow * length * share);
                let rising = source.frame_at(from - flow * length * (1.0 - share));
                phrase.frames.push(at(now + length * share, blend(falling, rising, share)));
            }
            now += length;
        }
        let kept = source.frames.iter().filter(|frame| (from..=to).contains(&seconds(frame)));
        phrase.frames.extend(kept.map(|frame| at(now + seconds(frame) - from, frame.clone())));
        phrase.strokes.push([start.max(from), end.min(to)].map(|time| now + time - from));
        before = Some((source, to));
    }
    phrase
}

/// Chooses the seconds of a clip that shows the `wanted` strokes of a phrase. It may start or end anywhere in the rise,
/// the fall or a transition.
pub fn window(strokes: &[[f32; 2]], wanted: Range<usize>, rng: &mut Rng) -> Range<f32> {
    let mut margin = |is_outermost: bool| rng.f32() * if is_outermost { 1.2 } else { 0.2 };
    (strokes[wanted.start][0] - margin(wanted.start == 0)).max(0.0)
        ..strokes[wanted.end - 1][1] + margin(wanted.end == strokes.len())
}

pub fn seconds(frame: &Frame) -> f32 {
    frame.at.as_secs_f32()
}

fn at(seconds: f32, frame: Frame) -> Frame {
    Frame { at: Duration::from_secs_f32(seconds), ..frame }
}

/// One clip at its speed in the phrase, with the signer in the middle of a square picture.
struct Source {
    frames: Vec<Frame>,
    /// The seconds at which its rise ends and its fall starts.
    stroke: [f32; 2],
}

impl Source {
    fn new(Performance { recording, .. }: &Performance, speed: f32) -> Self {
        let recorded: Vec<Frame> = recording.frames().collect();
        let shoulders = Shoulders::of_clip(&recorded).expect("a usable clip has shoulders");
        let staged = |frame: &Frame| {
            let points = std::array::from_fn(|index| {
                frame.square(index).map_or(MISSING, |point| in_picture(shoulders.locate(point)))
            });
            Frame { at: frame.at.div_f32(speed), aspect: 1.0, points }
        };
        let depth = |frame: &Frame| Some((seconds(frame) / speed, shoulders.top_hand(frame)?));
        let depths: Vec<_> =
            recorded.iter().filter_map(depth).filter(|seen| seen.1 < IGNORED_BELOW).collect();
        Self { frames: recorded.iter().map(staged).collect(), stroke: stroke(&depths) }
    }

    fn frame_at(&self, time: f32) -> Frame {
        let next = self.frames.partition_point(|frame| seconds(frame) <= time);
        let before = &self.frames[next.saturating_sub(1)];
        match self.frames.get(next).filter(|_| next > 0) {
            Some(after) => before.towards(after, Duration::from_secs_f32(time).max(before.at)),
            None => before.clone(),
        }
    }
}

fn in_picture(place: Point) -> Point {
    place * SHOULDER_WIDTH + Point::repeat(0.5)
}

/// Finds a sign's stroke, from the time and the depth of each sighting of its higher hand.
fn stroke(depths: &[(f32, f32)]) -> [f32; 2] {
    let [Some(first), Some(last)] = [depths.first(), depths.last()] else { return [0.0; 2] };
    let mut sorted: Vec<f32> = depths.iter().map(|seen| seen.1).collect();
    sorted.sort_by(f32::total_cmp);
    let mut high = depths.iter().filter(|seen| seen.1 < sorted[sorted.len() / 2] + STROKE_DEPTH);
    let (start, end) = (high.clone().next().unwrap_or(first), high.next_back().unwrap_or(last));
    let edge = (last.0 - first.0) * MAX_EDGE;
    [start.0.min(first.0 + edge), end.0.max(last.0 - edge)]
}

/// A frame at a share of the way from one to another, with a gentle start and stop. A hand that only one of them
/// shows moves to or from its rest.
fn blend(mut from: Frame, mut to: Frame, share: f32) -> Frame {
    for side in Side::BOTH {
        let (seen, unseen) = match (from.hand(side), to.hand(side)) {
            (Some(hand), None) => (hand, &mut to),
            (None, Some(hand)) => (hand, &mut from),
            _ => continue,
        };
        let drop = (in_picture(Point::y() * IGNORED_BELOW).y - seen[KNUCKLE].y).max(0.0);
        unseen.points[side.hand()].copy_from_slice(&seen.map(|point| point + Point::y() * drop));
    }
    at(0.0, from).towards(&at(1.0, to), Duration::from_secs_f32(share * share * (3.0 - 2.0 * share)))
}
