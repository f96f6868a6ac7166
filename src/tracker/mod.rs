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
mod helper;
mod lock;
mod networks;
mod signer;

use std::time::Duration;

use anyhow::Result;
use fewsign_core::body::IGNORED_BELOW;
use fewsign_core::landmarks::{BODY_POINTS, WRIST};
use fewsign_core::{Frame, Side};
use fewsign_graphs::pose::Network;
use fewsign_infer::Model;

use crate::capture::image::Image;
use crate::capture::{Picture, Pixels, jpeg};
use crate::config::Config;
pub use change::Thumbnail;

use hands::{Hands, Look};
use lock::{Lock, Rules, SEARCH_PERIOD};
pub use networks::Networks;
use signer::Signer;

/// The body network runs at least this often.
const BODY_PERIOD: Duration = Duration::from_millis(390);
/// While a raised hand is hidden or cannot be found, it runs this often.
const MISSING_PERIOD: Duration = Duration::from_millis(190);

/// With nobody there, the detector runs this often even if nothing moves.
const STILL_SEARCH_PERIOD: Duration = Duration::from_secs(3);
/// A picture this early is still on time, so that rounding does not skip every other step.
const EARLY: Duration = Duration::from_millis(4);
/// After a longer gap between pictures, the signer may be anywhere.
pub const LONGEST_GAP: Duration = Duration::from_millis(1100);

pub struct Tracker {
    pub networks: Networks,
    /// How far below the shoulders hands matter.
    pub reach: f32,
    rules: Rules,
    period: Duration,
    /// The least time between runs of the body network.
    body_gap: Duration,
    jpeg: Option<jpeg::Decoder>,
    /// How many quarter turns clockwise bring a picture upright.
    pub turns: u8,
    pub bad_frames: u64,
    state: State,
}

#[derive(Default)]
struct State {
    due: Duration,
    /// When the detector or the body network last ran, and what the picture was like.
    last_look: Option<(Duration, Thumbnail)>,
    signer: Option<Signer>,
    hands: Hands,
    lock: Lock,
}

impl Tracker {
    pub fn new(models: &[Model], config: &Config) -> Result<Self> {
        let (networks, period) =
            (Networks::new(models)?, Duration::from_secs_f32(config.tracking_rate().recip()));
        let rules = Rules { zone: config.zone(), pinned: config.pinned };
        Ok(Self {
            networks,
            reach: IGNORED_BELOW,
            rules,
            period,
            body_gap: Duration::from_secs_f32(config.body_rate().recip()),
            jpeg: None,
            turns: 0,
            bad_frames: 0,
            state: State::default(),
        })
    }

    /// With the configured networks, and a second core if there is one.
    pub fn load(config: &Config) -> Result<Self> {
        let models = config.models()?.load()?;
        let mut tracker = Self::new(&models, config)?;
        if std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1) {
            tracker.networks.helper = Some(helper::Helper::new(models[Network::Hand as usize].clone())?);
        }
        // Loading frees about as much as it keeps, and glibc would hold on to that.
        // SAFETY: it takes no pointer.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::malloc_trim(0)
        };
        Ok(tracker)
    }

    /// Forgets the signer, before another source.
    pub fn reset(&mut self) {
        self.state = State::default();
    }

    /// Whether, since this was last asked, it has found that it was following somebody else's hand.
    pub fn has_mistaken(&mut self) -> bool {
        std::mem::take(&mut self.state.hands.mistook)
    }

    /// It skips any picture from before this time.
    pub fn wanted_from(&self) -> Duration {
        self.state.due.saturating_sub(EARLY)
    }

    /// The points in a picture, or `None` if it is skipped. `show` is given each one that is not.
    pub fn track(&mut self, picture: &Picture, show: impl FnOnce(&Image)) -> Result<Option<Frame>> {
        let at = picture.at;
        if at < self.wanted_from() {
            return Ok(None);
        }
        if at > self.state.due + LONGEST_GAP {
            self.reset();
        }
        let image = match picture.pixels {
            Pixels::Unread => return Ok(None),
            Pixels::Yuv(image) => Some(image),
            Pixels::Jpeg(bytes) => self.jpeg.get_or_insert_default().decode(bytes),
        };
        let Some(image) = image.map(|image| image.turned(self.turns)) else {
            self.bad_frames += 1;
            if self.bad_frames.is_power_of_two() {
                log::warn!(
                    "{} damaged MJPEG frames were skipped: try a shorter cable or another port",
                    self.bad_frames
                );
            }
            return Ok(None);
        };
        show(&image);
        // Steps keep to the average rate where pictures come at another, but never bunch up.
        self.state.due = (self.state.due + self.period).max(at + self.period / 2 + EARLY);
        self.state.step(
            &mut Look { networks: &mut self.networks, image: &image, at, reach: self.reach },
            &self.rules,
            self.body_gap,
        )?;
        if self.state.signer.is_none() {
            // Until the next search, pictures need not even be decoded.
            self.state.due = self.state.due.max(at + SEARCH_PERIOD + EARLY);
        }
        Ok(Some(self.state.frame(&image, at)))
    }
}

impl State {
    fn step(&mut self, look: &mut Look, rules: &Rules, body_gap: Duration) -> Result<()> {
        let thumbnail = Thumbnail::of(look.image);
        let since = self.last_look.as_ref().map_or(Duration::MAX, |last| look.at.saturating_sub(last.0));
        let earlier = self.last_look.as_ref().map_or(&thumbnail, |last| &last.1);
        match &self.signer {
            Some(signer) => {
                let lost = self.hands.follow(look, &signer.shoulders)?;
                let may_rise =
                    |point| signer.hand_may_rise(&self.hands, point, look.reach, since, look.image.size().y);
                let period = if self.hands.are_missing() { MISSING_PERIOD } else { BODY_PERIOD };
                let wanted =
                    lost || !signer.settled || since >= period || thumbnail.bulk_moved(earlier, may_rise);
                if let Some(other) =
                    self.lock.challenger(rules, look, signer, &self.hands, [&thumbnail, earlier])?
                {
                    (self.signer, self.hands, self.lock) = (Some(other), Hands::default(), Lock::default());
                } else if wanted && since + EARLY >= body_gap {
                    self.signer = self
                        .signer
                        .take()
                        .map_or(Ok(None), |signer| rules.follow(look, signer, [&thumbnail, earlier]))?;
                } else {
                    return Ok(());
                }
            }
            None if since >= STILL_SEARCH_PERIOD
                || (since >= SEARCH_PERIOD && thumbnail.movement(earlier, |_| true).is_some()) => {}
            None => return Ok(()),
        }
        self.last_look = Some((look.at, thumbnail));
        if self.signer.is_none() {
            (self.signer, self.hands, self.lock) = (rules.choose(look)?, Hands::default(), Lock::default());
        }
        self.signer
            .as_ref()
            .map_or(Ok(()), |signer| self.hands.match_to(look, &signer.body, &signer.shoulders))
    }

    fn frame(&self, image: &Image, at: Duration) -> Frame {
        let size = image.size();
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
