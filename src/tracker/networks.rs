//! What each of the five networks answers, in pixels of the picture.
//!
//! The anchors, margins and thresholds are those of MediaPipe's own graphs.

use anyhow::Result;
use fewsign_core::landmarks::{BODY_POINTS, KNUCKLES, WRIST};
use fewsign_core::{Hand, Point, Side};
use fewsign_graphs::pose::Network;
use fewsign_infer::{Model, Outputs, Session};

use super::crop::{Border, Crop};
use super::detections::{self, Detection};
use super::helper::Helper;
use crate::capture::image::Image;

/// The points of a hand that stay put when its fingers move.
const PALM_POINTS: [usize; 12] = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18];
/// The logit of the lowest visibility, 0.1, at which a wrist is worth a look.
const LEAST_VISIBILITY: f32 = -2.2;

pub struct Body {
    pub points: [Point; BODY_POINTS],
    /// Whether each wrist may be in view.
    pub wrists_seen: [bool; 2],
    /// Where to look for it next.
    pub crop: Crop,
}

impl Body {
    /// Between the knuckles of a hand, as the body network sees it.
    pub fn knuckle(&self, side: Side) -> Point {
        let [index, little] = side.knuckles().map(|point| self.points[point]);
        (index * 2.0 + little) / 3.0
    }

    /// Wide enough to hold that hand, even if the body network is well off.
    pub fn palm_area(&self, side: Side) -> Crop {
        let [left, right] = Side::BOTH.map(|side| self.points[side.shoulder()]);
        Crop::upright(self.knuckle(side), (left - right).norm() * 1.8)
    }

    /// Roughly where that hand is.
    pub fn hand_crop(&self, side: Side) -> Crop {
        let centre = self.knuckle(side);
        Crop { centre, up: (centre - self.points[side.wrist()]) * 2.0 }.framed(0.1, 2.7)
    }
}

/// The crop in which the hand network sees this hand best.
pub fn crop_of_hand(hand: &Hand) -> Crop {
    let knuckles = (hand[KNUCKLES[0]] + hand[KNUCKLES[1]] * 2.0 + hand[KNUCKLES[2]]) / 4.0;
    Crop::around(PALM_POINTS.iter().map(|&point| hand[point]), knuckles - hand[WRIST]).framed(0.1, 2.0)
}

fn crop_of_body(hips: Point, above_head: Point) -> Crop {
    Crop { centre: hips, up: (above_head - hips) * 2.0 }.framed(0.0, 1.25)
}

pub struct Networks {
    sessions: Vec<Session>,
    pub helper: Option<Helper>,
    rgb: Vec<i8>,
    /// How often each has run.
    pub calls: [u64; 5],
    /// While this is set, each network's inputs are added to it.
    pub inputs: Option<Vec<(Network, Vec<i8>)>>,
}

impl Networks {
    /// `models` are those of [`crate::models::Cache::load`].
    pub fn new(models: &[Model]) -> Result<Self> {
        let sessions = models.iter().map(Model::session).collect::<Result<_>>()?;
        Ok(Self { sessions, helper: None, rgb: Vec::new(), calls: Default::default(), inputs: None })
    }

    fn run(&mut self, network: Network, image: &Image, crop: Crop) -> Result<Outputs> {
        let border =
            if matches!(network, Network::Person | Network::Palm) { Border::Black } else { Border::Repeat };
        crop.sample(image, network.manifest().side, border, &mut self.rgb);
        self.calls[network as usize] += 1;
        if let Some(inputs) = &mut self.inputs {
            inputs.push((network, self.rgb.clone()));
        }
        self.sessions[network as usize].run(&self.rgb)
    }

    /// The face that `preference` rates highest, and the crop of its body.
    pub fn person(
        &mut self,
        image: &Image,
        preference: impl Fn(&Detection) -> Option<f32>,
    ) -> Result<Option<(Point, Crop)>> {
        let whole = Crop::whole(image);
        let outputs = self.run(Network::Person, image, whole)?;

        let found = detections::best(&detections::PERSON, &outputs, whole, preference)?;
        Ok(found.map(|person| (person.centre, crop_of_body(person.points[0], person.points[1]))))
    }

    pub fn body(&mut self, image: &Image, crop: Crop) -> Result<Option<Body>> {
        let outputs = self.run(Network::Body, image, crop)?;
        let values = outputs.get(0)?;
        let point = |index: usize| place(Network::Body, crop, &values[index * 5..]);
        Ok((outputs.get(1)?[0] > 0.0).then(|| Body {
            points: std::array::from_fn(point),
            wrists_seen: Side::BOTH.map(|side| values[side.wrist() * 5 + 3] > LEAST_VISIBILITY),
            crop: crop_of_body(point(BODY_POINTS), point(BODY_POINTS + 1)),
        }))
    }

    /// The crop of the palm within `area` that is nearest to its middle.
    pub fn palm(&mut self, image: &Image, area: Crop) -> Result<Option<Crop>> {
        let outputs = self.run(Network::Palm, image, area)?;
        let found = detections::best(&detections::PALM, &outputs, area, |palm| {
            Some(-(palm.centre - area.centre).norm())
        })?;
        Ok(found.map(|Detection { centre, side, points: [wrist, _, knuckle] }| {
            Crop { centre, up: (knuckle - wrist).normalize() * side }.framed(0.5, 2.6)
        }))
    }

    /// A better crop of the hand in a rough one.
    pub fn recrop(&mut self, image: &Image, rough: Crop) -> Result<Crop> {
        let outputs = self.run(Network::Recrop, image, rough)?;
        let values = outputs.get(0)?;
        let [centre, below] = [0, 2].map(|start| place(Network::Recrop, rough, &values[start..]));
        Ok(Crop { centre, up: (centre - below) * 2.0 }.framed(0.1, 1.0))
    }

    pub fn hand(&mut self, image: &Image, crop: Crop) -> Result<Option<Hand>> {
        Ok(in_picture(sighting(&self.run(Network::Hand, image, crop)?)?, crop))
    }

    /// The same for up to two crops, side by side if there is a helper.
    pub fn hands(&mut self, image: &Image, crops: [Option<Crop>; 2]) -> Result<[Option<Hand>; 2]> {
        let hand = |networks: &mut Self, crop: Option<Crop>| {
            crop.map_or(Ok(None), |crop| networks.hand(image, crop))
        };
        let (Some(helper), [Some(first), second @ Some(_)]) = (&mut self.helper, crops) else {
            return Ok([hand(self, crops[0])?, hand(self, crops[1])?]);
        };
        helper.start(|rgb| first.sample(image, Network::Hand.manifest().side, Border::Repeat, rgb))?;
        self.calls[Network::Hand as usize] += 1;
        let second = hand(self, second)?;
        Ok([in_picture(self.helper.as_mut().map_or(Ok(None), Helper::finish)?, first), second])
    }
}

/// The hand in fractions of its crop, if one is there.
pub fn sighting(outputs: &Outputs) -> Result<Option<Hand>> {
    let (values, side) = (outputs.get(0)?, Network::Hand.manifest().side as f32);
    Ok((outputs.get(1)?[0] > 0.0)
        .then(|| std::array::from_fn(|joint| Point::new(values[joint * 3], values[joint * 3 + 1]) / side)))
}

fn in_picture(sighting: Option<Hand>, crop: Crop) -> Option<Hand> {
    sighting.map(|hand| hand.map(|point| crop.to_picture(point)))
}

/// The point whose x and y, in pixels of the network's input, start `values`.
fn place(network: Network, crop: Crop, values: &[f32]) -> Point {
    crop.to_picture(Point::new(values[0], values[1]) / network.manifest().side as f32)
}
