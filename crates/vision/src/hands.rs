//! Follows each hand from one picture to the next, and finds it again from the body's wrist.

use std::time::Duration;

use fewsign_core::body::Shoulders;
use fewsign_core::features::centre;
use fewsign_core::landmarks::{KNUCKLE, WRIST};
use fewsign_core::{Point, Side};

use crate::Result;
use crate::arm::Arm;
use crate::hand::{Plan, Step, Tracked};
use crate::networks::{Body, Look};

/// Hands are followed this much lower than they matter, so that a rising one is found in time.
const HEAD_START: f32 = 0.15;
/// A hand that is further than this from the body's wrist, in shoulder widths, is not that arm's.
const FURTHEST_FROM_WRIST: f32 = 0.7;
/// The palm detector, which is the last resort, runs no more often than this for a hand.
const PALM_PERIOD: Duration = Duration::from_millis(330);
/// A hand that is lost to blur is carried along with the body's wrist for this long.
const LONGEST_BLUR: Duration = Duration::from_millis(150);
/// After this many fast hands are missed in a row, the camera is taken to blur them, and only one in this
/// many is searched for.
const BLURRED_RUN: u32 = 6;

/// Whether a hand with its knuckle here is worth following.
fn is_followed(step: &Step, shoulders: &Shoulders, knuckle: Point) -> bool {
    shoulders.locate(knuckle).y < step.reach + HEAD_START
}

#[derive(Default)]
pub struct Hands {
    /// The left and the right hand, where the hand network sees them.
    tracked: [Option<Tracked>; 2],
    /// The hands that the network does not see, but which must still be there.
    hidden: [Option<Tracked>; 2],
    /// The hands of either kind as they were last known before this step, for as long as their arms stay up.
    previous: [Option<Tracked>; 2],
    next_palm_search: [Duration; 2],
    arms: [Option<Arm>; 2],
    /// Before these times, each arm is still coming to rest.
    rests_until: [Duration; 2],
    /// Fast hands that have gone unfound since the last one that was found.
    blurred: u32,
    /// Set when a hand that is still in view turns out to be somebody else's: the arm ends in another, far from it.
    pub followed_wrong_hand: bool,
}

impl Hands {
    pub fn get(&self, side: Side) -> Option<&Tracked> {
        self.tracked[side as usize].as_ref().or(self.hidden[side as usize].as_ref())
    }

    /// Looks for each hand where it was heading, unless the flow can follow it. Returns whether one has
    /// slipped away, or both have become the same hand, so that the body must say where they are.
    pub fn follow(&mut self, step: &mut Step, shoulders: &Shoulders) -> Result<bool> {
        self.previous = Side::BOTH.map(|side| {
            let is_up = self.arms[side as usize].is_some_and(|arm| arm.is_raised());
            let before = self.previous[side as usize].filter(|_| is_up);
            self.get(side).map(|hand| hand.with_surer_shape(before)).or(before)
        });
        for (hand, arm) in self.tracked.iter_mut().zip(&mut self.arms) {
            let Some(Tracked { points, at, .. }) = *hand else { continue };
            let arm = arm.insert(Arm::new(*arm, at, shoulders.locate(points[KNUCKLE])));
            hand.take_if(|_| {
                !is_followed(step, shoulders, points[KNUCKLE]) || (arm.is_dropping() && !arm.is_raised())
            });
        }
        let plans =
            self.tracked.each_ref().map(|hand| hand.as_ref().map(|hand| hand.plan(step, shoulders.width())));
        let mut alone = |plan: Option<Plan>| match plan {
            Some(Plan::Look(look)) => step.networks.hand(step.image, look),
            _ => Ok(None),
        };
        let found = match plans {
            [Some(Plan::Look(left)), Some(Plan::Look(right))] => {
                step.networks.two_hands(step.image, [left, right])?
            }
            [left, right] => [alone(left)?, alone(right)?],
        };
        let mut lost = false;
        for ((hand, plan), found) in self.tracked.iter_mut().zip(plans).zip(found) {
            let Some((last, plan)) = hand.zip(plan) else { continue };
            *hand = last.advance(step, plan, found)?;
            lost |= hand.is_none();
        }
        for (own, other) in [(0, 1), (1, 0)] {
            let Some(hidden) = self.hidden[own].take() else { continue };
            let cover = self.tracked[other].zip(self.previous[other]).filter(|_| hidden.covered);
            self.hidden[own] = cover.map(|(now, before)| hidden.moved(now.crop.centre - before.crop.centre));
            lost |= cover.is_none() && !self.arms[own].is_some_and(|arm| arm.is_dropping());
        }

        Ok(lost || self.are_one_hand())
    }

    /// Whether the body has a hand up that the hand network does not see.
    pub fn are_missing(&self) -> bool {
        (0..2).any(|side| self.tracked[side].is_none() && self.arms[side].is_some_and(|arm| arm.is_raised()))
    }

    /// Whether this arm's hand is not being followed, and could be raised at this time.
    pub fn may_rise(&self, side: Side, at: Duration) -> bool {
        self.get(side).is_none() && at >= self.rests_until[side as usize]
    }

    fn are_one_hand(&self) -> bool {
        matches!(&self.tracked, [Some(left), Some(right)] if left.is_same_hand(right))
    }

    /// Gives each hand the side of the wrist that it is at, and seeks those that are missing.
    pub fn match_to(&mut self, step: &mut Step, body: &Body, shoulders: &Shoulders) -> Result<()> {
        let followed = self.tracked;
        self.assign(body, shoulders);
        for side in Side::BOTH {
            if self.tracked[side as usize].is_none() {
                self.tracked[side as usize] = self.search(step, body, shoulders, side)?;
            }
        }
        self.assign(body, shoulders);
        let is_far =
            |one: &Tracked, other: &Tracked| (one.crop.centre - other.crop.centre).norm() > shoulders.width();
        self.followed_wrong_hand |= followed.iter().zip(&self.tracked).any(|(before, now)| {
            now.is_some()
                && before.is_some_and(|before| self.tracked.iter().flatten().all(|now| is_far(&before, now)))
        });
        self.hidden = Side::BOTH.map(|side| self.extrapolate(step, body, shoulders, side));
        Ok(())
    }

    /// Where a hand that has gone from sight must be. It keeps its last sure shape. Behind the
    /// other hand it moves with that one, for as long as the body has its arm there: dropping it
    /// would turn a two-handed sign into a one-handed one.
    fn extrapolate(&self, step: &Step, body: &Body, shoulders: &Shoulders, side: Side) -> Option<Tracked> {
        let (own, other) = (side as usize, side.other() as usize);
        let last = self.previous[own].filter(|_| self.tracked[own].is_none() && body.wrists_seen[own])?;
        let at_wrist = last.moved(body.points[side.wrist()] - last.points[WRIST]);
        let covered = self.tracked[other].filter(|_| !last.is_rough).and_then(|cover| {
            let carried =
                self.previous[other].map(|before| last.moved(cover.crop.centre - before.crop.centre));
            let agrees =
                |hand: &Tracked| hand.mismatch(body, side) < FURTHEST_FROM_WRIST / 2.0 * shoulders.width();
            let hand = carried.filter(agrees).unwrap_or(at_wrist);
            let touching = (hand.crop.centre - cover.crop.centre).norm() < cover.crop.side() * 0.6;
            touching.then_some(Tracked { covered: true, ..hand })
        });
        let blurred = (step.at - last.at <= LONGEST_BLUR).then_some(Tracked { covered: false, ..at_wrist });
        covered.or(blurred).filter(|hand| is_followed(step, shoulders, hand.points[KNUCKLE]))
    }

    fn assign(&mut self, body: &Body, shoulders: &Shoulders) {
        let mismatch = |hand: &Option<Tracked>, side: Side| {
            hand.map_or(0.0, |hand| hand.mismatch(body, side) / shoulders.width())
        };
        let mismatchs =
            |[left, right]: &[Option<Tracked>; 2]| [mismatch(left, Side::Left), mismatch(right, Side::Right)];
        if self.are_one_hand() {
            let [left, right] = mismatchs(&self.tracked);
            self.tracked[usize::from(left < right)] = None;
        }
        let swapped = [self.tracked[1], self.tracked[0]];
        // Where the hands touch the body's wrists are unsure, so a swap must be clearly better.
        if mismatchs(&swapped).iter().sum::<f32>() + 0.25 < mismatchs(&self.tracked).iter().sum::<f32>() {
            self.tracked = swapped;
        }
        let mismatchs = mismatchs(&self.tracked);
        for (hand, mismatch) in self.tracked.iter_mut().zip(mismatchs) {
            hand.take_if(|_| mismatch > FURTHEST_FROM_WRIST);
        }
    }

    fn search(
        &mut self,
        step: &mut Step,
        body: &Body,
        shoulders: &Shoulders,
        side: Side,
    ) -> Result<Option<Tracked>> {
        let knuckle = body.knuckle(side);
        let outside =
            (knuckle - knuckle.sup(&Point::zeros()).inf(&step.image.size())).norm() / shoulders.width();
        let (last, seen) =
            (self.arms[side as usize].take(), body.wrists_seen[side as usize] && outside <= 0.2);
        let arm = Arm::new(last, step.at, shoulders.locate(knuckle));
        self.arms[side as usize] = seen.then_some(arm);
        self.rests_until[side as usize] = arm.rests_until().unwrap_or_default();
        if !seen || arm.place.y > step.reach || arm.is_dropping() {
            return Ok(None);
        }
        let sought =
            !arm.may_be_blurred() || self.blurred < BLURRED_RUN || self.blurred.is_multiple_of(BLURRED_RUN);
        let crop = sought.then(|| step.networks.recrop(step.image, body.hand_crop(side))).transpose()?;
        let look = |crop| Look { is_expected: true, ..Look::new(crop, arm.velocity) };
        let found = crop.map_or(Ok(None), |crop| step.hand(look(crop)))?;
        let found = found.map(|found| Tracked { velocity: arm.velocity * shoulders.width(), ..found });
        if arm.may_be_blurred() {
            self.blurred = if found.is_some() { 0 } else { self.blurred.wrapping_add(1) };
        }
        // Where the hands are close, the search may well have found the other one again.
        let other = self.tracked[side.other() as usize];
        let is_new = found.is_some_and(|found| other.is_none_or(|other| !other.is_same_hand(&found)));
        let next_search = &mut self.next_palm_search[side as usize];
        if is_new || !arm.is_raised() || outside > 0.0 || arm.may_be_blurred() || step.at < *next_search {
            return Ok(found);
        }
        *next_search = step.at + PALM_PERIOD;
        let palm =
            step.networks.palm(step.image, body.palm_area(side), other.map(|other| centre(&other.points)))?;
        palm.map_or(Ok(None), |crop| step.hand(look(crop)))
    }
}
