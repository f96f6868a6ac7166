//! One hand, and the cheapest way to find it in the next picture: optical flow, the lite network or the full one.
//!
//! The limits on the flow and on the lite network were chosen by comparing their points with the full network's, on
//! the pixels of the int8 calibration's videos.

use std::time::Duration;

use fewsign_capture::Image;
use fewsign_core::landmarks::{HAND_POINTS, KNUCKLE, WRIST};
use fewsign_core::{Hand, Point, Side};

use crate::Result;
use crate::crop::Crop;
use crate::flow::Template;
use crate::networks::{Body, Look, Networks, crop_of_hand};

/// Two hands whose points are closer than this share of their crop are one hand.
const SAME_HAND: f32 = 0.08;
/// A hand that is followed by optical flow is shown to the network again after this long.
const LONGEST_UNSEEN: Duration = Duration::from_millis(220);
/// With a smaller error than this, the flow's points are about as good as the network's.
const SAME_SHAPE_BELOW: f32 = 0.35;
/// With a smaller error than this, the flow still gives the network a better crop than the hand's speed does.
const SAME_HAND_BELOW: f32 = 1.0;
/// A crop is exact if its middle and its direction are within these shares of the ideal crop's side.
const EXACT_WITHIN: [f32; 2] = [0.04, 0.12];
/// A hand is fast above this speed, in shoulder widths a second. Its points are then uncertain whichever network
/// finds them.
const FAST_ABOVE: f32 = 2.0;
/// The share of its last speed that a hand is expected to keep.
const INERTIA: f32 = 0.7;

/// One step of the tracker: a picture, and the networks to run on it.
pub struct Step<'a> {
    pub networks: &'a mut dyn Networks,
    pub image: &'a Image<'a>,
    pub at: Duration,
    /// How far below the shoulders hands matter.
    pub reach: f32,
}

#[derive(Clone, Copy)]
pub struct Tracked {
    pub points: Hand,
    pub crop: Crop,
    /// When it was last found, by a network or by the flow.
    pub at: Duration,
    /// The velocity of its crop, in pixels a second.
    pub velocity: Point,
    /// What it looked like when a network last saw it.
    pub template: Template,
    /// Until when the flow may stand in for the network.
    pub flows_until: Duration,
    /// Whether it was last seen at speed, so that its shape is unsure.
    pub is_rough: bool,
    /// Whether it is hidden behind the other hand.
    pub covered: bool,
}

/// What to do about a hand at the next step.
#[derive(Clone, Copy)]
pub enum Plan {
    /// It has kept its shape, and these are its points.
    Flowed(Hand),
    /// A network must look for it.
    Look(Look),
}

impl Look {
    /// Looks in a crop for a hand of this velocity, in shoulder widths a second.
    pub(crate) fn new(crop: Crop, velocity: Point) -> Self {
        Self { crop, is_fast: velocity.norm() > FAST_ABOVE, is_expected: false }
    }
}

impl Step<'_> {
    pub fn hand(&mut self, look: Look) -> Result<Option<Tracked>> {
        let found = self.networks.hand(self.image, look)?;
        self.refine(found, look)
    }

    /// If a hand sits badly in its crop, a second look at it is more exact.
    fn refine(&mut self, found: Option<Hand>, look: Look) -> Result<Option<Tracked>> {
        let Some(mut points) = found else { return Ok(None) };
        let ideal = crop_of_hand(&points);
        if !look.crop.resembles(&ideal) {
            points = self.networks.hand(self.image, Look { crop: ideal, ..look })?.unwrap_or(points);
        }
        // The flow would keep the errors of points that came from a poor look.
        let is_exact = !look.is_fast && look.crop.is_within(&ideal, EXACT_WITHIN);
        let crop = crop_of_hand(&points);
        Ok(crop.side().is_normal().then(|| Tracked {
            points,
            crop,
            at: self.at,
            velocity: Point::zeros(),
            template: Template::new(self.image, points, crop),
            flows_until: if is_exact { self.at + LONGEST_UNSEEN } else { self.at },
            is_rough: look.is_fast,
            covered: false,
        }))
    }
}

impl Tracked {
    /// `width` is the shoulders', in pixels.
    pub fn plan(&self, step: &Step, width: f32) -> Plan {
        let travel = self.velocity * (step.at - self.at).as_secs_f32() * INERTIA;
        let centre = self.crop.centre + travel.cap_magnitude(self.crop.side() / 2.0);
        let crop = match self.template.follow(step.image, centre) {
            Some(flow) if flow.error < SAME_SHAPE_BELOW && step.at < self.flows_until => {
                return Plan::Flowed(flow.points);
            }
            Some(flow) if flow.error < SAME_HAND_BELOW => crop_of_hand(&flow.points),
            _ => Crop { centre, ..self.crop },
        };
        Plan::Look(Look::new(crop, self.velocity / width))
    }

    /// The hand after a step, given what the network `found` if the plan was to look.
    pub fn advance(self, step: &mut Step, plan: Plan, found: Option<Hand>) -> Result<Option<Self>> {
        let now = match plan {
            Plan::Flowed(points) => Some(Self { points, crop: crop_of_hand(&points), at: step.at, ..self }),
            Plan::Look(look) => step.refine(found, look)?,
        };
        let seconds = (step.at - self.at).as_secs_f32();
        Ok(now.map(|now| Self { velocity: (now.crop.centre - self.crop.centre) / seconds, ..now }))
    }

    /// The same hand with the shape that it had `before`, if that was surer.
    pub fn with_surer_shape(self, before: Option<Self>) -> Self {
        let surer = before.filter(|before| self.is_rough && !before.is_rough);
        surer.map_or(self, |surer| Self { at: self.at, ..surer.moved(self.crop.centre - surer.crop.centre) })
    }

    pub fn moved(self, by: Point) -> Self {
        Self {
            points: self.points.map(|point| point + by),
            crop: Crop { centre: self.crop.centre + by, ..self.crop },
            ..self
        }
    }

    pub fn is_same_hand(&self, other: &Self) -> bool {
        let apart: f32 = self.points.iter().zip(&other.points).map(|(a, b)| (a - b).norm()).sum();
        apart / (HAND_POINTS as f32) < SAME_HAND * self.crop.side()
    }

    /// How far it is from this side's arm, in pixels.
    pub fn mismatch(&self, body: &Body, side: Side) -> f32 {
        ((self.points[WRIST] - body.points[side.wrist()]).norm()
            + (self.points[KNUCKLE] - body.knuckle(side)).norm())
            / 2.0
    }
}
