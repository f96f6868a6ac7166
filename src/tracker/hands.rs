//! Follows each hand from one picture to the next, and finds it again from the body's wrist.

use std::time::Duration;

use anyhow::Result;
use fewsign_core::body::{RAISED_ABOVE, Shoulders};
use fewsign_core::landmarks::{HAND_POINTS, KNUCKLE, WRIST};
use fewsign_core::{Hand, Point, Side};

use super::crop::Crop;
use super::networks::{Body, Networks, crop_of_hand};
use crate::capture::image::Image;

/// Hands are followed this much lower than they matter, so that a rising one is found in time.
const HEAD_START: f32 = 0.15;
/// A hand that is further than this from the body's wrist, in shoulder widths, is not that arm's.
const FURTHEST_FROM_WRIST: f32 = 0.7;
/// Two hands whose points are closer than this share of their crop are one hand.
const SAME_HAND: f32 = 0.08;
/// The palm detector, which is the last resort, runs no more often than this for a hand.
const PALM_PERIOD: Duration = Duration::from_millis(330);
/// A hand that is lost to blur is carried along with the body's wrist for this long.
const LONGEST_BLUR: Duration = Duration::from_millis(150);
/// The share of its last speed that a hand is expected to keep.
const INERTIA: f32 = 0.7;

/// One picture, and the means to look at it.
pub struct Look<'a> {
    pub networks: &'a mut Networks,
    pub image: &'a Image<'a>,
    pub at: Duration,
    /// How far below the shoulders hands matter.
    pub reach: f32,
}

#[derive(Clone, Copy)]
pub struct Tracked {
    pub points: Hand,
    pub crop: Crop,
    /// When the hand network last saw it.
    at: Duration,
    /// In pixels a second.
    pub velocity: Point,
}

impl Look<'_> {
    /// Whether a hand with its knuckle here is worth following.
    fn follows(&self, shoulders: &Shoulders, knuckle: Point) -> bool {
        shoulders.locate(knuckle).y < self.reach + HEAD_START
    }

    /// The hand in a crop. If it sits badly there, a second look at it is more exact.
    fn hand(&mut self, crop: Crop) -> Result<Option<Tracked>> {
        let Some(mut points) = self.networks.hand(self.image, crop)? else { return Ok(None) };
        if !crop.resembles(&crop_of_hand(&points)) {
            points = self.networks.hand(self.image, crop_of_hand(&points))?.unwrap_or(points);
        }
        let crop = crop_of_hand(&points);
        Ok(crop.side().is_normal().then_some(Tracked { points, crop, at: self.at, velocity: Point::zeros() }))
    }
}

impl Tracked {
    fn moved(self, by: Point) -> Self {
        Self {
            points: self.points.map(|point| point + by),
            crop: Crop { centre: self.crop.centre + by, ..self.crop },
            ..self
        }
    }

    fn is_same_hand(&self, other: &Self) -> bool {
        let apart: f32 = self.points.iter().zip(&other.points).map(|(a, b)| (a - b).norm()).sum();
        apart / (HAND_POINTS as f32) < SAME_HAND * self.crop.side()
    }

    /// How badly it fits this side of the body, in pixels.
    fn misfit(&self, body: &Body, side: Side) -> f32 {
        ((self.points[WRIST] - body.points[side.wrist()]).norm()
            + (self.points[KNUCKLE] - body.knuckle(side)).norm())
            / 2.0
    }
}

#[derive(Default)]
pub struct Hands {
    /// The left and the right, where the hand network sees them.
    tracked: [Option<Tracked>; 2],
    /// Those that it does not see, but which must still be there.
    hidden: [Option<Tracked>; 2],
    /// Either kind, a step ago.
    previous: [Option<Tracked>; 2],
    next_palm_search: [Duration; 2],
}

impl Hands {
    pub fn get(&self, side: Side) -> Option<&Tracked> {
        self.tracked[side as usize].as_ref().or(self.hidden[side as usize].as_ref())
    }

    /// Looks for each hand where it was heading. Returns whether one has slipped away, or both
    /// have become the same hand, so that the body must say where they are.
    pub fn follow(&mut self, look: &mut Look, shoulders: &Shoulders) -> Result<bool> {
        self.previous = Side::BOTH.map(|side| self.get(side).copied());
        let mut lost = std::mem::take(&mut self.hidden).iter().any(Option::is_some);
        for hand in &mut self.tracked {
            let Some(last) = hand.take().filter(|hand| look.follows(shoulders, hand.points[KNUCKLE])) else {
                continue;
            };
            let seconds = (look.at - last.at).as_secs_f32();
            let travel = (last.velocity * seconds * INERTIA).cap_magnitude(last.crop.side() / 2.0);
            let found = look.hand(Crop { centre: last.crop.centre + travel, ..last.crop })?;
            *hand = found
                .map(|found| Tracked { velocity: (found.crop.centre - last.crop.centre) / seconds, ..found });
            lost |= hand.is_none();
        }
        Ok(lost || self.are_one_hand())
    }

    fn are_one_hand(&self) -> bool {
        matches!(&self.tracked, [Some(left), Some(right)] if left.is_same_hand(right))
    }

    /// Gives each hand the side of the wrist that it is at, and seeks those that are missing.
    pub fn match_to(&mut self, look: &mut Look, body: &Body, shoulders: &Shoulders) -> Result<()> {
        self.assign(body, shoulders);
        for side in Side::BOTH {
            if self.tracked[side as usize].is_none() {
                self.tracked[side as usize] = self.seek(look, body, shoulders, side)?;
            }
        }
        self.assign(body, shoulders);
        self.hidden = Side::BOTH.map(|side| self.carry(look, body, shoulders, side));
        Ok(())
    }

    /// Where a hand that has just gone from sight must be. It keeps its own last shape. Behind the
    /// other hand it moves with that one, for as long as the body has its arm there: dropping it
    /// would turn a two-handed sign into a one-handed one.
    fn carry(&self, look: &Look, body: &Body, shoulders: &Shoulders, side: Side) -> Option<Tracked> {
        let (own, other) = (side as usize, side.other() as usize);
        let last = self.previous[own].filter(|_| self.tracked[own].is_none() && body.wrists_seen[own])?;
        let covered = self.tracked[other].zip(self.previous[other]).and_then(|(cover, before)| {
            let carried = last.moved(cover.crop.centre - before.crop.centre);
            let touching = (carried.crop.centre - cover.crop.centre).norm() < cover.crop.side() * 0.6;
            (touching && carried.misfit(body, side) < FURTHEST_FROM_WRIST / 2.0 * shoulders.width())
                .then_some(carried)
        });
        let blurred = (look.at - last.at <= LONGEST_BLUR)
            .then(|| last.moved(body.points[side.wrist()] - last.points[WRIST]));
        covered.or(blurred).filter(|hand| look.follows(shoulders, hand.points[KNUCKLE]))
    }

    fn assign(&mut self, body: &Body, shoulders: &Shoulders) {
        let misfit = |hand: &Option<Tracked>, side: Side| {
            hand.map_or(0.0, |hand| hand.misfit(body, side) / shoulders.width())
        };
        let misfits =
            |[left, right]: &[Option<Tracked>; 2]| [misfit(left, Side::Left), misfit(right, Side::Right)];
        if self.are_one_hand() {
            let [left, right] = misfits(&self.tracked);
            self.tracked[usize::from(left < right)] = None;
        }
        let swapped = [self.tracked[1], self.tracked[0]];
        // Where the hands touch the body's wrists are unsure, so a swap must be clearly better.
        if misfits(&swapped).iter().sum::<f32>() + 0.25 < misfits(&self.tracked).iter().sum::<f32>() {
            self.tracked = swapped;
        }
        let misfits = misfits(&self.tracked);
        for (hand, misfit) in self.tracked.iter_mut().zip(misfits) {
            hand.take_if(|_| misfit > FURTHEST_FROM_WRIST);
        }
    }

    fn seek(
        &mut self,
        look: &mut Look,
        body: &Body,
        shoulders: &Shoulders,
        side: Side,
    ) -> Result<Option<Tracked>> {
        let knuckle = body.knuckle(side);
        let (depth, size) = (shoulders.locate(knuckle).y, look.image.size());
        let outside = (knuckle - knuckle.sup(&Point::zeros()).inf(&size)).norm() / shoulders.width();
        if !body.wrists_seen[side as usize] || !look.follows(shoulders, knuckle) || outside > 0.2 {
            return Ok(None);
        }
        let crop = look.networks.recrop(look.image, body.hand_crop(side))?;
        let found = look.hand(crop)?;
        let next_search = &mut self.next_palm_search[side as usize];
        if found.is_some() || depth > RAISED_ABOVE || outside > 0.0 || look.at < *next_search {
            return Ok(found);
        }
        *next_search = look.at + PALM_PERIOD;
        let palm = look.networks.palm(look.image, body.palm_area(side))?;
        palm.map_or(Ok(None), |crop| look.hand(crop))
    }
}
