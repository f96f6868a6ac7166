//! Invents movements that are no signs, from the rises, falls and rests of a corpus.

use std::f32::consts::{PI, TAU};
use std::time::Duration;

use fastrand::Rng;
use fewsign_core::features::centre;
use fewsign_core::landmarks::MISSING;
use fewsign_core::motion::STEPS;
use fewsign_core::{Frame, Hand, Point, Side, Take};
use nalgebra::Rotation2;

use crate::augment::within;
use crate::dataset::Sign;

const FRAMES: usize = 20;
const FRAME_TIME: Duration = Duration::from_millis(66);
/// A hand that starts or ends a clip below this line is relaxed.
const RELAXED_BELOW: f32 = 0.8;
/// A rise or a fall is up to this share of a clip.
const EDGE: f32 = 0.15;

/// The left and the right hand, at a share of the movement's length.
type Path<'a> = Box<dyn Fn(f32) -> [Option<Hand>; 2] + 'a>;

/// Clips of lifting, walking, scratching, talking and fiddling. A corpus with no relaxed hands gives none.
pub fn movements(signs: &[Sign], count: usize, rng: &mut Rng) -> Vec<Vec<Frame>> {
    let takes: Vec<&Take> = signs.iter().flat_map(|sign| &sign.clips).map(|clip| &clip.take).collect();
    let ends = takes.iter().flat_map(|take| [0.0, 1.0].map(|share| hands_at(take, share)));
    let relaxed: Vec<Hand> = ends
        .flat_map(|[left, right]| [left.map(mirrored), right])
        .flatten()
        .filter(|hand| centre(hand).y > RELAXED_BELOW)
        .collect();
    if relaxed.is_empty() {
        return Vec::new();
    }
    let movement = |index: usize| {
        let arm = |rng: &mut Rng, place: Point, amplitude: Point, cycles: f32| {
            let shapes = [(); 2].map(|()| relaxed[rng.usize(..relaxed.len())]);
            Arm::new(shapes, place, amplitude, cycles, rng)
        };
        let (both, [x, y]) = (rng.bool(), [rng.f32(), rng.f32()]);
        let pair = |rng: &mut Rng, both: bool, place, amplitude, cycles| -> Path {
            let [left, right] = [(); 2].map(|()| arm(rng, place, amplitude, cycles));
            Box::new(move |share| [both.then(|| mirrored(left.at(share))), Some(right.at(share))])
        };
        clip(&match index % 5 {
            0 => lift([(); 2].map(|()| takes[rng.usize(..takes.len())]), EDGE * (0.4 + 0.6 * x)),
            // Walking, scratching, talking and fiddling.
            1 => pair(rng, both, Point::new(-0.3 - 0.4 * x, 0.8 + 0.2 * y), Point::new(0.25, 0.15), 1.0),
            2 => pair(rng, false, Point::new(-0.6 + x, -0.9 + 1.5 * y), Point::new(0.04, 0.04), 4.0),
            3 => pair(rng, both, Point::new(-0.3 - 0.6 * x, 0.45 + 0.5 * y), Point::new(0.2, 0.2), 2.0),
            _ => pair(rng, true, Point::new(-0.1 - 0.2 * x, 0.55 + 0.45 * y), Point::new(0.07, 0.07), 2.0),
        })
    };
    (0..count).map(movement).collect()
}

fn hands_at(take: &Take, share: f32) -> [Option<Hand>; 2] {
    take.motion_at([share; STEPS]).steps[0]
}

fn mirrored(hand: Hand) -> Hand {
    hand.map(|point| Point::new(-point.x, point.y))
}

/// One clip's rise and another's fall, with no sign between them.
fn lift<'a>([rise, fall]: [&'a Take<'a>; 2], edge: f32) -> Path<'a> {
    Box::new(move |share| match share < 0.5 {
        true => hands_at(rise, share * 2.0 * edge),
        false => hands_at(fall, 1.0 - (1.0 - share) * 2.0 * edge),
    })
}

/// A relaxed right hand that rises to a place, sways about it, and falls.
struct Arm {
    shapes: [Hand; 2],
    place: Point,
    amplitude: Point,
    /// For x and y.
    cycles: Point,
    phases: Point,
}

impl Arm {
    fn new(shapes: [Hand; 2], place: Point, amplitude: Point, cycles: f32, rng: &mut Rng) -> Self {
        let mut varied = |usual: Point| usual.map(|value| value * (1.0 + within(rng, 0.7)));
        Self {
            shapes,
            place,
            amplitude: varied(amplitude),
            cycles: varied(Point::repeat(cycles)),
            phases: varied(Point::repeat(PI)),
        }
    }

    fn at(&self, share: f32) -> Hand {
        let sway = (self.cycles * share * TAU + self.phases).map(f32::sin).component_mul(&self.amplitude);
        let [from, to] = self.shapes.map(|shape| (centre(&shape), shape));
        let up = (share.min(1.0 - share) / 0.2).min(1.0);
        let place = from.0.lerp(&to.0, share).lerp(&(self.place + sway), up);
        // The forearm swings up from the elbow, and the hand with it.
        let turn = Rotation2::new((place.y - 0.9).min(0.0) * 0.9);
        std::array::from_fn(|joint| {
            place + turn * (from.1[joint] - from.0).lerp(&(to.1[joint] - to.0), share * 0.5)
        })
    }
}

/// With the picture's coordinates the same as the signer's.
fn clip(path: &Path) -> Vec<Frame> {
    let frame = |index: usize| {
        let mut frame = Frame::empty(FRAME_TIME * index as u32, 1.0);
        let hands = path(index as f32 / (FRAMES - 1) as f32);
        for (side, x) in Side::BOTH.into_iter().zip([0.5, -0.5]) {
            frame.points[side.shoulder()] = Point::new(x, 0.0);
            frame.points[side.hand()].copy_from_slice(&hands[side as usize].unwrap_or([MISSING; _]));
        }
        frame
    };
    (0..FRAMES).map(frame).collect()
}
