//! The body that is being followed.

use std::time::Duration;

use fewsign_core::body::Shoulders;
use fewsign_core::{Point, Side};

use crate::Result;
use crate::crop::Crop;
use crate::hand::Step;
use crate::hands::Hands;
use crate::networks::Body;

/// A hand rises from rest no faster than this, in shoulder widths a second.
const FASTEST_RISE: f32 = 3.5;

/// The body as it was last seen.
pub struct Signer {
    pub body: Body,
    pub shoulders: Shoulders,
    /// Whether it sat well in its crop. If not, the next look will be more exact.
    pub settled: bool,
}

impl Signer {
    pub fn find(step: &mut Step, crop: Crop) -> Result<Option<Self>> {
        Ok(step.networks.body(step.image, crop)?.and_then(|body| {
            let shoulders =
                Shoulders::new(body.points[Side::Left.shoulder()], body.points[Side::Right.shoulder()])?;
            Some(Self { settled: crop.resembles(&body.crop), body, shoulders })
        }))
    }

    /// Whether the body's axis is within about 60 degrees of vertical, with the head at the top.
    pub fn is_upright(&self) -> bool {
        let neck = self.face() - self.shoulders.middle();
        [self.body.crop.up, neck].iter().any(|up| -up.y > up.norm() / 2.0)
    }

    pub fn face(&self) -> Point {
        self.body.points[0]
    }

    /// Whether movement at this point of the picture may be a hand that is not being followed,
    /// `since` the body was seen.
    pub fn hand_may_rise(&self, hands: &Hands, point: Point, step: &Step, since: Duration) -> bool {
        let (reach, height) = (step.reach, step.image.size().y);
        let place = self.shoulders.locate(point);
        let near_idle_arm = |side: Side| {
            // An arm that hangs out of view may be anywhere below the picture.
            let arm = [self.body.points[side.elbow()], self.body.knuckle(side)]
                .map(|joint| self.shoulders.locate(Point::new(joint.x, joint.y.min(height))));
            let near = |joint: &Point| (place - Point::new(joint.x, joint.y.min(1.2))).norm() < 0.55;
            let highest = arm[1].y - FASTEST_RISE * since.as_secs_f32();
            hands.may_rise(side, step.at) && highest < reach && arm.iter().any(near)
        };
        let explained = Side::BOTH
            .into_iter()
            .filter_map(|side| hands.get(side))
            .any(|hand| (point - hand.crop.centre).norm() < hand.crop.side() * 0.7);
        place.y < reach && !explained && Side::BOTH.into_iter().any(near_idle_arm)
    }
}
