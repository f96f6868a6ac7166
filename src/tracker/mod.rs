//! From pictures to 75 timestamped points, doing as little as will serve.
//!
//! ```text
//!                 the detector finds a person, and the body network agrees
//!  Searching ───────────────────────────────────────────────────────────► Following
//!  runs the detector when ◄─────────────────────────────────────────────  runs each raised hand
//!  the picture has changed          the body network loses them           at every step
//! ```
//!
//! While following, the body network runs only now and then, when a hand is lost, or when
//! something moves where a resting hand would rise. Every decision rests on timestamps, so a file
//! gives the same points on every run.

mod change;
pub mod crop;
mod detections;
mod hands;
mod networks;

use std::time::Duration;

use anyhow::Result;
use fewsign_core::body::Shoulders;
use fewsign_core::landmarks::{BODY_POINTS, WRIST};
use fewsign_core::{Frame, Point, Side};
use fewsign_infer::Model;

use crate::capture::image::Image;
use crate::capture::{Picture, Pixels, jpeg};
use crate::config::Config;
use change::Thumbnail;
use crop::Crop;
use hands::{Hands, Look};
use networks::Body;
pub use networks::Networks;

/// The body network runs at least this often.
const BODY_PERIOD: Duration = Duration::from_millis(390);
/// The detector runs at most this often, ...
const SEARCH_PERIOD: Duration = Duration::from_millis(190);
/// ... and this often when nothing moves.
const STILL_SEARCH_PERIOD: Duration = Duration::from_secs(3);
/// A picture this early is still on time, so that rounding does not skip every other step.
const EARLY: Duration = Duration::from_millis(4);
/// After a longer gap between pictures, the signer may be anywhere.
pub const LONGEST_GAP: Duration = Duration::from_millis(1100);

/// The body as it was last seen.
struct Signer {
    body: Body,
    shoulders: Shoulders,
    /// Whether it sat well in its crop. If not, the next look will be more exact.
    settled: bool,
}

pub struct Tracker {
    pub networks: Networks,
    period: Duration,
    jpeg: Option<jpeg::Decoder>,
    bad_frames: u64,
    state: State,
}

#[derive(Default)]
struct State {
    due: Duration,
    /// When the detector or the body network last ran, and what the picture was like.
    last_look: Option<(Duration, Thumbnail)>,
    signer: Option<Signer>,
    hands: Hands,
}

impl Tracker {
    /// It takes `rate` steps a second.
    pub fn new(models: &[Model], rate: f32) -> Result<Self> {
        let (networks, period) = (Networks::new(models)?, Duration::from_secs_f32(rate.recip()));
        Ok(Self { networks, period, jpeg: None, bad_frames: 0, state: State::default() })
    }

    /// With the configured networks and rate.
    pub fn load(config: &Config) -> Result<Self> {
        Self::new(&config.models()?.load()?, config.tracking_rate())
    }

    /// Forgets the signer, before another source.
    pub fn reset(&mut self) {
        self.state = State::default();
    }

    /// The points in a picture, or `None` if it is skipped.
    pub fn track(&mut self, picture: &Picture) -> Result<Option<Frame>> {
        let at = picture.at;
        if at + EARLY < self.state.due {
            return Ok(None);
        }
        if at > self.state.due + LONGEST_GAP {
            self.reset();
        }
        let image = match picture.pixels {
            Pixels::Yuv(image) => Some(image),
            Pixels::Jpeg(bytes) => self.jpeg.get_or_insert_default().decode(bytes),
        };
        let Some(image) = image else {
            self.bad_frames += 1;
            if self.bad_frames.is_power_of_two() {
                log::warn!(
                    "{} damaged MJPEG frames were skipped: try a shorter cable or another port",
                    self.bad_frames
                );
            }
            return Ok(None);
        };
        // Steps keep to the average rate where pictures come at another, but never bunch up.
        self.state.due = (self.state.due + self.period).max(at + self.period / 2 + EARLY);
        self.state.step(&mut Look { networks: &mut self.networks, image: &image, at })?;
        Ok(Some(self.state.frame(&image, at)))
    }
}

impl State {
    fn step(&mut self, look: &mut Look) -> Result<()> {
        let thumbnail = Thumbnail::of(look.image);
        let since = self.last_look.as_ref().map_or(Duration::MAX, |last| look.at.saturating_sub(last.0));
        let moved = |watched: &dyn Fn(Point) -> bool| {
            self.last_look.as_ref().is_none_or(|last| thumbnail.moved_since(&last.1, watched))
        };
        let crop = match &self.signer {
            Some(signer) => {
                let lost = self.hands.follow(look, &signer.shoulders)?;
                if !(lost
                    || !signer.settled
                    || since >= BODY_PERIOD
                    || moved(&|point| signer.hand_may_rise(&self.hands, point)))
                {
                    return Ok(());
                }
                Some(signer.body.crop)
            }
            None if since >= STILL_SEARCH_PERIOD || (since >= SEARCH_PERIOD && moved(&|_| true)) => None,
            None => return Ok(()),
        };
        self.last_look = Some((look.at, thumbnail));
        self.signer = crop.map_or(Ok(None), |crop| Signer::find(look, crop))?;
        if self.signer.is_none() {
            self.hands = Hands::default();
            self.signer =
                look.networks.person(look.image)?.map_or(Ok(None), |crop| Signer::find(look, crop))?;
        }
        self.signer
            .as_ref()
            .map_or(Ok(()), |signer| self.hands.match_to(look, &signer.body, &signer.shoulders))
    }

    fn frame(&self, image: &Image, at: Duration) -> Frame {
        let size = Point::new(image.geometry().width as f32, image.geometry().height as f32);
        let mut frame = Frame::empty(at, size.x / size.y);
        if let Some(signer) = &self.signer {
            frame.points[..BODY_POINTS].copy_from_slice(&signer.body.points);
        }
        for side in Side::BOTH {
            if let Some(hand) = self.hands.get(side) {
                frame.points[side.hand()].copy_from_slice(&hand.points);
                // The body may be several steps old.
                frame.points[side.wrist()] = hand.points[WRIST];
            }
        }
        frame.points.iter_mut().for_each(|point| point.component_div_assign(&size));
        frame
    }
}

impl Signer {
    fn find(look: &mut Look, crop: Crop) -> Result<Option<Self>> {
        Ok(look.networks.body(look.image, crop)?.and_then(|body| {
            let shoulders =
                Shoulders::new(body.points[Side::Left.shoulder()], body.points[Side::Right.shoulder()])?;
            Some(Self { settled: crop.resembles(&body.crop), body, shoulders })
        }))
    }

    /// Whether movement at this point of the picture may be a hand that is not being followed.
    fn hand_may_rise(&self, hands: &Hands, point: Point) -> bool {
        let place = self.shoulders.locate(point);
        let near_idle_arm = |side: Side| {
            let arm = [self.body.points[side.elbow()], self.body.knuckle(side)]
                .map(|joint| self.shoulders.locate(joint));
            // An arm that hangs out of view comes back in above where it hangs.
            let near = |joint: &Point| (place - Point::new(joint.x, joint.y.min(1.2))).norm() < 0.55;
            hands.get(side).is_none() && arm.iter().any(near)
        };
        let explained = Side::BOTH
            .into_iter()
            .filter_map(|side| hands.get(side))
            .any(|hand| (point - hand.crop.centre).norm() < hand.crop.side() * 0.7);
        !explained && Side::BOTH.into_iter().any(near_idle_arm)
    }
}
