//! What each of the five networks answers, in pixels of the picture.
//!
//! The anchors, margins and thresholds are those of MediaPipe's own graphs.

use fewsign_core::landmarks::{BODY_POINTS, KNUCKLES, MOUTH, NOSE, WRIST};
use fewsign_core::{Hand, Point, Side};
use fewsign_graphs::pose::Network;
use fewsign_infer::{Model, Outputs, Session};

use crate::Result;
use crate::crop::{Border, Crop};
use crate::detections::{self, Detection};
use crate::exposure::{Exposure, HueTurn};
use crate::hand_thread::HandThread;
use fewsign_capture::Image;

/// The points of a hand that stay put when its fingers move.
const PALM_POINTS: [usize; 12] = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18];
/// The logit of the lowest visibility, 0.1, at which a wrist is worth a look.
const MIN_VISIBILITY: f32 = -2.2;
/// Blur lowers the hand network's logit for a hand that is there, so a fast one at the end of an arm need only reach
/// this. A lower value finds more blurred hands, with worse points.
const MIN_BLURRED_PRESENCE: f32 = -2.0;

/// A hand's points in fractions of its crop, and the logit that it is there.
pub type Sighting = (Hand, f32);

/// What the body network found.
pub struct Body {
    /// MediaPipe's 33 points.
    pub points: [Point; BODY_POINTS],
    /// Whether each wrist may be in view.
    pub wrists_seen: [bool; 2],
    /// Where to look for it next.
    pub crop: Crop,
}

impl Body {
    /// The point between a hand's knuckles, as the body network sees it.
    pub fn knuckle(&self, side: Side) -> Point {
        let [index, little] = side.knuckles().map(|point| self.points[point]);
        (index * 2.0 + little) / 3.0
    }

    /// A crop that is wide enough to hold a hand, even if the body network is well off.
    pub fn palm_area(&self, side: Side) -> Crop {
        let [left, right] = Side::BOTH.map(|side| self.points[side.shoulder()]);
        Crop::upright(self.knuckle(side), (left - right).norm() * 1.8)
    }

    /// A rough crop of a hand.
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

/// Where to look for a hand.
#[derive(Clone, Copy)]
pub struct Look {
    /// The crop that should hold it.
    pub crop: Crop,
    /// Whether it moves so fast that the lite network is as good as the full one.
    pub is_fast: bool,
    /// Whether the body network has just seen an arm end there.
    pub is_expected: bool,
}

impl Look {
    fn network(self) -> Network {
        if self.is_fast { Network::HandLite } else { Network::Hand }
    }

    /// Puts what the network saw in the picture, if it is a hand.
    fn read(self, (points, presence): Sighting) -> Option<Hand> {
        let least = if self.is_fast && self.is_expected { MIN_BLURRED_PRESENCE } else { 0.0 };
        (presence > least).then(|| points.map(|point| self.crop.to_picture(point)))
    }
}

/// The questions that the tracker asks about a picture.
pub trait Networks {
    /// Finds the face that `preference` rates highest, and returns it with the crop of its body. A face
    /// that is not rated is passed over.
    fn person(
        &mut self,
        image: &Image,
        preference: &dyn Fn(&Detection) -> Option<f32>,
    ) -> Result<Option<(Point, Crop)>>;

    /// Finds the body in a crop.
    fn body(&mut self, image: &Image, crop: Crop) -> Result<Option<Body>>;

    /// Finds the palm that is nearest to the middle of `area`, and returns the crop of its hand. A palm
    /// that covers the point `taken` is the other hand's, and is passed over.
    fn palm(&mut self, image: &Image, area: Crop, taken: Option<Point>) -> Result<Option<Crop>>;

    /// Improves a rough crop of a hand.
    fn recrop(&mut self, image: &Image, rough: Crop) -> Result<Crop>;

    /// Finds the hand in a crop.
    fn hand(&mut self, image: &Image, look: Look) -> Result<Option<Hand>>;

    /// Finds the hands in two crops.
    fn two_hands(&mut self, image: &Image, [first, second]: [Look; 2]) -> Result<[Option<Hand>; 2]> {
        Ok([self.hand(image, first)?, self.hand(image, second)?])
    }
}

/// MediaPipe's networks.
pub struct PoseNetworks {
    sessions: Vec<Session>,
    hand_thread: Option<HandThread>,
    rgb: Vec<i8>,
    /// What gave the hue of skin to the last face that the body network found.
    face_hue: HueTurn,
    /// How often each network has been asked for.
    pub calls: [u64; Network::ALL.len()],
    /// While this is set, each network's inputs are added to it, for calibration.
    pub inputs: Option<Vec<(Network, Vec<i8>)>>,
}

impl PoseNetworks {
    /// Takes the models of [`crate::ModelCache::load`]. With `two_threads`, two hands run side by side.
    pub fn new(models: &[Model], two_threads: bool) -> Result<Self> {
        let sessions = models.iter().map(Model::session).collect::<Result<_, _>>()?;
        let hand_thread =
            two_threads.then(|| HandThread::start(&models[Network::Hand as usize..])).transpose()?;
        Ok(Self {
            sessions,
            hand_thread,
            rgb: Vec::new(),
            face_hue: HueTurn::NONE,
            calls: Default::default(),
            inputs: None,
        })
    }

    fn run(&mut self, network: Network, image: &Image, crop: Crop) -> Result<Outputs> {
        sample(network, image, crop, self.face_hue, &mut self.rgb);
        self.calls[network as usize] += 1;
        if let Some(inputs) = &mut self.inputs {
            inputs.push((network, self.rgb.clone()));
        }
        let index = self.index(network);
        Ok(self.sessions[index].run(&self.rgb)?)
    }

    /// Where a network is among the sessions. If there is only one hand network, it stands in for the other.
    fn index(&self, network: Network) -> usize {
        (network as usize).min(self.sessions.len() - 1)
    }
}

/// Fills `rgb` with a crop as a network wants it.
fn sample(network: Network, image: &Image, crop: Crop, face: HueTurn, rgb: &mut Vec<i8>) {
    let (border, exposure) = match network {
        Network::Person => (Border::Black, Exposure::of(image, crop)),
        Network::Body => (Border::Repeat, Exposure::of(image, crop)),
        Network::Palm => (Border::Black, Exposure::of_hand(image, crop, face)),
        _ => (Border::Repeat, Exposure::of_hand(image, crop, face)),
    };
    crop.sample(image, network.manifest().side, border, exposure, rgb);
}

impl Networks for PoseNetworks {
    fn person(
        &mut self,
        image: &Image,
        preference: &dyn Fn(&Detection) -> Option<f32>,
    ) -> Result<Option<(Point, Crop)>> {
        let whole = Crop::whole(image);
        let outputs = self.run(Network::Person, image, whole)?;

        let found = detections::best(&detections::PERSON, &outputs, whole, preference)?;
        Ok(found.map(|person| (person.centre, crop_of_body(person.points[0], person.points[1]))))
    }

    fn body(&mut self, image: &Image, crop: Crop) -> Result<Option<Body>> {
        let outputs = self.run(Network::Body, image, crop)?;
        let values = outputs.get(0)?;
        let point = |index: usize| place(Network::Body, crop, &values[index * 5..]);
        // The nose and the corners of the mouth lie within the face, whichever way it is turned.
        let face = Crop::around([NOSE, MOUTH[0], MOUTH[1]].into_iter().map(point), -Point::y());
        self.face_hue = HueTurn::of_face(image, face);
        Ok((outputs.get(1)?[0] > 0.0).then(|| Body {
            points: std::array::from_fn(point),
            wrists_seen: Side::BOTH.map(|side| values[side.wrist() * 5 + 3] > MIN_VISIBILITY),
            crop: crop_of_body(point(BODY_POINTS), point(BODY_POINTS + 1)),
        }))
    }

    fn palm(&mut self, image: &Image, area: Crop, taken: Option<Point>) -> Result<Option<Crop>> {
        let outputs = self.run(Network::Palm, image, area)?;
        let found = detections::best(&detections::PALM, &outputs, area, |palm| {
            let is_free = taken.is_none_or(|taken| (palm.centre - taken).norm() > palm.side / 2.0);
            is_free.then(|| -(palm.centre - area.centre).norm())
        })?;
        Ok(found.map(|Detection { centre, side, points: [wrist, _, knuckle] }| {
            Crop { centre, up: (knuckle - wrist).normalize() * side }.framed(0.5, 2.6)
        }))
    }

    fn recrop(&mut self, image: &Image, rough: Crop) -> Result<Crop> {
        let outputs = self.run(Network::Recrop, image, rough)?;
        let values = outputs.get(0)?;
        let [centre, below] = [0, 2].map(|start| place(Network::Recrop, rough, &values[start..]));
        Ok(Crop { centre, up: (centre - below) * 2.0 }.framed(0.1, 1.0))
    }

    fn hand(&mut self, image: &Image, look: Look) -> Result<Option<Hand>> {
        Ok(look.read(sighting(&self.run(look.network(), image, look.crop)?)?))
    }

    fn two_hands(&mut self, image: &Image, [first, second]: [Look; 2]) -> Result<[Option<Hand>; 2]> {
        let (network, index) = (first.network(), self.index(first.network()));
        let Some(thread) = &mut self.hand_thread else {
            return Ok([self.hand(image, first)?, self.hand(image, second)?]);
        };
        thread.send(index - Network::Hand as usize, |rgb| {
            sample(network, image, first.crop, self.face_hue, rgb)
        })?;
        self.calls[network as usize] += 1;
        let second = self.hand(image, second);
        let seen = self.hand_thread.as_mut().map(HandThread::receive).transpose()?;
        Ok([seen.and_then(|seen| first.read(seen)), second?])
    }
}

/// Reads a hand network's outputs.
pub fn sighting(outputs: &Outputs) -> Result<Sighting> {
    let (values, side) = (outputs.get(0)?, Network::Hand.manifest().side as f32);
    let points = std::array::from_fn(|joint| Point::new(values[joint * 3], values[joint * 3 + 1]) / side);
    Ok((points, outputs.get(1)?[0]))
}

/// The point whose x and y, in pixels of the network's input, start `values`.
fn place(network: Network, crop: Crop, values: &[f32]) -> Point {
    crop.to_picture(Point::new(values[0], values[1]) / network.manifest().side as f32)
}
