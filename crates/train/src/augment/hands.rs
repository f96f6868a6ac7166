//! How one sign differs between signers, cameras and trackers.

use std::f32::consts::PI;

use fastrand::Rng;
use fewsign_core::features::centre;
use fewsign_core::landmarks::{HAND_POINTS, parent_joint};
use fewsign_core::motion::{Motion, STEPS};
use fewsign_core::{Point, Side, Take};
use nalgebra::{Matrix2, Rotation2};

use super::depth::Turn;
use super::within;
use crate::recipe::HandAugment;

pub fn vary(how: &HandAugment, take: &Take, shapes: Option<&Take>, rng: &mut Rng) -> Motion {
    let shares = timing(how, rng);
    let mut motion = one_view(take.motion_at(shares), rng);
    if let Some(shapes) = shapes {
        graft(&mut motion, &one_view(shapes.motion_at(shares), rng));
    }

    let (body, shift) =
        (linear_map(rng, 0.12 * how.geometry, 0.18 * how.geometry), offset(rng, 0.09 * how.geometry));
    motion.mouth = body * motion.mouth + offset(rng, 0.04 * how.geometry);
    for side in Side::BOTH {
        let own = linear_map(rng, 0.25 * how.geometry, 0.15 * how.geometry);
        let shift = shift + offset(rng, 0.04 * how.geometry);
        // A signer's fingers differ from another's in the same way at every step.
        let mut habit = [Point::zeros(); HAND_POINTS];
        for joint in 1..HAND_POINTS {
            habit[joint] = habit[parent_joint(joint)] + offset(rng, 0.012 * how.geometry);
        }
        let turn = Turn::new(offset(rng, how.turn), rng);
        let jitter = rng.f32() * how.jitter;
        let first_lost = if rng.f32() < how.dropped_hands { rng.usize(..STEPS) } else { STEPS };
        let lost = first_lost..first_lost + rng.usize(1..=STEPS / 3);
        for (step, hands) in motion.steps.iter_mut().enumerate() {
            let hand = &mut hands[side as usize];
            *hand = hand.filter(|_| !lost.contains(&step)).map(|hand| {
                let (middle, shake) = (centre(&hand), offset(rng, jitter));
                let (placed, turned) = (body * middle + shift + shake, turn.apply(&hand, side));
                std::array::from_fn(|joint| {
                    placed + own * (turned[joint] - middle) + habit[joint] + offset(rng, jitter)
                })
            });
        }
    }
    motion
}

/// Cuts the ends, and speeds up one part of the sign while slowing another.
fn timing(how: &HandAugment, rng: &mut Rng) -> [f32; STEPS] {
    let [start, end] = [(); 2].map(|()| rng.f32().powi(2) * how.crop);
    let [slow, quick] = [0.14, 0.05].map(|limit| within(rng, limit));
    std::array::from_fn(|step| {
        let even = (step as f32 + 0.5) / STEPS as f32;
        let warped = even + slow * (even * PI).sin() + quick * (even * 2.0 * PI).sin();
        start + warped * (1.0 - start - end)
    })
}

fn one_view(motion: Motion, rng: &mut Rng) -> Motion {
    let mut views: Vec<Motion> = motion.views().collect();
    views.swap_remove(rng.usize(..views.len()))
}

/// Gives each hand the shape that it has in `shapes` at the nearest step, if it is there at all.
fn graft(motion: &mut Motion, shapes: &Motion) {
    for (step, hands) in motion.steps.iter_mut().enumerate() {
        for (side, hand) in hands.iter_mut().enumerate() {
            let seen =
                (0..STEPS).filter_map(|other| Some((other.abs_diff(step), shapes.steps[other][side]?)));
            if let (Some(hand), Some((_, shape))) = (hand, seen.min_by_key(|seen| seen.0)) {
                let shift = centre(hand) - centre(&shape);
                *hand = shape.map(|point| point + shift);
            }
        }
    }
}

/// A turn of up to `angle` radians, with a stretch and a shear of about `stretch`.
fn linear_map(rng: &mut Rng, angle: f32, stretch: f32) -> Matrix2<f32> {
    let [size, wide, tall, shear] =
        [stretch * 0.7, stretch, stretch, stretch * 0.6].map(|limit| within(rng, limit));
    Rotation2::new(within(rng, angle)) * Matrix2::new((size + wide).exp(), shear, 0.0, (size + tall).exp())
}

fn offset(rng: &mut Rng, limit: f32) -> Point {
    Point::new(within(rng, limit), within(rng, limit))
}
