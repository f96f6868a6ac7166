//! Chooses whom to follow.
//!
//! The nearest and most central face in the zone gets the lock, and keeps it while signing. While
//! that person is idle, as a poster always is, the lock goes to anyone else in the zone who stands
//! still and moves a raised hand. That takes two looks, so a passer-by does not get it.

use std::time::Duration;

use fewsign_core::body::RAISED_ABOVE;
use fewsign_core::landmarks::KNUCKLE;
use fewsign_core::presence::NARROWEST;
use fewsign_core::{Point, Side};

use crate::Result;
use crate::change::Thumbnail;
use crate::hand::Step;
use crate::hands::Hands;
use crate::signer::Signer;

/// The detector runs at most this often.
pub const SEARCH_PERIOD: Duration = Duration::from_millis(190);
/// A signer keeps the lock for this long after their hands last moved.
const IDLE_AFTER: Duration = Duration::from_secs(3);
/// A raised hand that is faster than this, in shoulder widths a second, is signing.
const MIN_SPEED: f32 = 0.4;
/// Movement further than this to the side, in shoulder widths, is somebody else's.
const OWN_SPACE: f32 = 1.0;
/// Somebody who is faster than this, in their shoulder widths a second, is walking.
const WALKING_SPEED: f32 = 0.7;
/// Between two looks, a body moves less than this, in shoulder widths.
const LONGEST_STEP: f32 = 0.7;
/// A face that has the lock may stray from the zone by this share of the picture.
const ZONE_SLACK: f32 = 0.04;

/// The user's settings for whom to follow.
#[derive(Clone, Copy)]
pub struct LockPolicy {
    /// Left, top, right and bottom, as fractions of the picture.
    pub zone: [f32; 4],
    /// The lock is never given up to another person.
    pub pinned: bool,
}

impl LockPolicy {
    /// Tells whether a face is in the zone, or no more than `slack` outside it.
    fn zone(&self, step: &Step, slack: f32) -> impl Fn(Point) -> bool + use<> {
        let (zone, size) = (self.zone, step.image.size());
        // A face may be partly outside the picture.
        move |face| {
            (0..2).all(|axis| {
                (zone[axis] - slack..=zone[axis + 2] + slack)
                    .contains(&(face[axis] / size[axis]).clamp(0.0, 1.0))
            })
        }
    }

    /// Finds the same person in this picture, if they are still there and in the zone.
    pub fn follow(
        &self,
        step: &mut Step,
        last: Signer,
        [now, earlier]: [&Thumbnail; 2],
    ) -> Result<Option<Signer>> {
        let shoulders = last.shoulders;
        let near = |before: Point, now: Point| (now - before).norm() < LONGEST_STEP * shoulders.width();
        let is_same = |found: &Signer| near(shoulders.middle(), found.shoulders.middle());
        // The body network finds a body in almost any crop, even a black one, so in a new scene only the
        // detector is believed.
        let mut found = if now.is_another_scene(earlier) {
            None
        } else {
            Signer::find(step, last.body.crop)?.filter(is_same)
        };
        // A crop that followed the network's every answer would creep towards a neighbour.
        let head_moved = now.has_large_motion(earlier, |point| near(last.face(), point));
        if let Some(found) = found.as_mut().filter(|found| found.settled && last.settled && !head_moved) {
            found.body.crop = last.body.crop;
        }
        if found.is_none() {
            // The body network may have slid to a neighbour. While the face is there, so is the body.
            let face =
                step.networks.person(step.image, &|face| near(last.face(), face.centre).then_some(0.0))?;
            let Some((_, crop)) = face else { return Ok(None) };
            found = Signer::find(step, crop)?.filter(is_same).or(Some(Signer { settled: true, ..last }));
        }
        Ok(found.filter(|signer| self.zone(step, ZONE_SLACK)(signer.face())))
    }

    /// Finds the person to start with.
    pub fn choose(&self, step: &mut Step) -> Result<Option<Signer>> {
        let (inside, size) = (self.zone(step, 0.0), step.image.size());
        let middle = (self.zone[0] + self.zone[2]) / 2.0;
        let found = step.networks.person(step.image, &|face| {
            // The box is no guide to distance, but the height from the hips to the head is.
            let height = (face.points[1] - face.points[0]).norm();
            inside(face.centre).then(|| height * (1.0 - (face.centre.x / size.x - middle).abs()))
        })?;
        found.map_or(Ok(None), |(_, crop)| Signer::find(step, crop))
    }
}

#[derive(Default)]
pub struct Lock {
    last_signed: Option<Duration>,
    /// When the detector last looked for somebody else, and the face that it found.
    last_search: Option<(Duration, Option<Point>)>,
}

impl Lock {
    /// Somebody who should have the lock instead of `signer`. The thumbnails are of this picture
    /// and of an earlier one.
    pub fn challenger(
        &mut self,
        policy: &LockPolicy,
        step: &mut Step,
        signer: &Signer,
        hands: &Hands,
        [now, earlier]: [&Thumbnail; 2],
    ) -> Result<Option<Signer>> {
        let shoulders = &signer.shoulders;
        let mut hands = Side::BOTH.into_iter().filter_map(|side| hands.get(side));
        if hands.any(|hand| {
            shoulders.locate(hand.points[KNUCKLE]).y < step.reach
                && hand.velocity.norm() > MIN_SPEED * shoulders.width()
        }) {
            self.last_signed = Some(step.at);
        }
        let within =
            |time: Option<Duration>, period: Duration| time.is_some_and(|time| step.at < time + period);
        if policy.pinned
            || within(self.last_signed, IDLE_AFTER)
            || within(self.last_search.map(|last| last.0), SEARCH_PERIOD)
        {
            return Ok(None);
        }
        let apart = |point: Point| shoulders.locate(point).x.abs() > OWN_SPACE;
        let Some(movement) = now.movement(earlier, apart) else { return Ok(None) };
        let inside = policy.zone(step, 0.0);
        let found = step.networks.person(step.image, &|face| {
            (apart(face.centre) && inside(face.centre)).then(|| -(face.centre.x - movement.x).abs())
        })?;
        let last = self.last_search.replace((step.at, found.map(|found| found.0)));
        let (Some((face, crop)), Some((then, Some(before)))) = (found, last) else { return Ok(None) };
        let Some(other) = Signer::find(step, crop)? else { return Ok(None) };
        let width = other.shoulders.width();
        let stands = (face - before).norm()
            < WALKING_SPEED * width * (step.at - then).min(SEARCH_PERIOD * 2).as_secs_f32();
        let signs = |side: Side| {
            let knuckle = other.body.knuckle(side);
            other.body.wrists_seen[side as usize]
                && other.shoulders.locate(knuckle).y < RAISED_ABOVE
                && now.movement(earlier, |point| (point - knuckle).norm() < width / 2.0).is_some()
        };
        let near = width >= NARROWEST * step.image.size().min();
        Ok((stands && near && apart(other.shoulders.middle()) && Side::BOTH.into_iter().any(signs))
            .then_some(other))
    }
}
