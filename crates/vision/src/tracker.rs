//! The tracker's schedule: which network runs when.
//!
//! ```text
//!                 the detector finds a person, and the body network agrees
//!  Searching ───────────────────────────────────────────────────────────► Following
//!  runs the detector when ◄─────────────────────────────────────────────  follows raised hands
//!  the picture has changed          the body network loses them           at every step
//! ```
//!
//! While following, the body network runs only now and then, when a hand is lost, or when
//! something moves where a resting hand would rise. Every decision rests on timestamps, so a file
//! gives the same points on every run.

use std::time::Duration;

use fewsign_capture::{Image, JpegDecoder, Picture, Pixels};
use fewsign_core::body::IGNORED_BELOW;
use fewsign_core::landmarks::{BODY_POINTS, WRIST};
use fewsign_core::{Frame, Input, LONGEST_GAP, PictureProblem, Side};

use crate::change::Thumbnail;
use crate::hand::Step;
use crate::hands::Hands;
use crate::health::{HealthMonitor, LightMeter};
use crate::lock::{Lock, LockPolicy, SEARCH_PERIOD};
use crate::orientation::Orientation;
use crate::signer::Signer;
use crate::{ModelCache, Networks, PoseNetworks, Result, Settings};

/// The body network runs at least this often. A longer period saves time, but finds a rising hand later.
const BODY_PERIOD: Duration = Duration::from_millis(390);
/// While a raised hand is hidden or cannot be found, the body network runs this often.
const MISSING_PERIOD: Duration = Duration::from_millis(190);
/// With nobody in view, the detector runs this often even if nothing moves.
const STILL_SEARCH_PERIOD: Duration = Duration::from_secs(3);
/// A picture this early is still on time, so that rounding does not skip every other step.
const EARLY: Duration = Duration::from_millis(4);

/// Turns pictures into the inputs of a session.
pub struct Tracker<N = PoseNetworks> {
    /// The networks that it runs.
    pub networks: N,
    /// How far below the shoulders hands matter, in shoulder widths. It follows the store's posture.
    pub reach: f32,
    settings: Settings,
    jpeg: JpegDecoder,
    damaged_frames: u64,
    /// The problem that was last reported.
    problem: Option<PictureProblem>,
    /// This is set while the source is a live camera.
    health: Option<HealthMonitor>,
    light: LightMeter,
    state: State,
}

#[derive(Default)]
struct State {
    /// When the next step is due.
    due: Duration,
    /// When the detector or the body network last ran, and what the picture was like then.
    last_survey: Option<(Duration, Thumbnail)>,
    signer: Option<Signer>,
    hands: Hands,
    lock: Lock,
    orientation: Orientation,
}

impl Tracker {
    /// Loads the real networks, and gives the second hand a thread if there is a second core.
    pub fn load(cache: &ModelCache, settings: Settings) -> Result<Self> {
        let models = cache.load(settings.hand_network)?;
        let has_cores = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        Self::new(PoseNetworks::new(&models, has_cores)?, settings)
    }
}

impl<N: Networks> Tracker<N> {
    /// Makes a tracker that runs these networks.
    pub fn new(networks: N, settings: Settings) -> Result<Self> {
        settings.check()?;
        let (jpeg, damaged_frames, problem, health, light, state) = Default::default();
        Ok(Self {
            networks,
            reach: IGNORED_BELOW,
            settings,
            jpeg,
            damaged_frames,
            problem,
            health,
            light,
            state,
        })
    }

    /// Forgets the signer, before another source. A live one has its health reported every second.
    pub fn start(&mut self, is_live: bool) {
        (self.state, self.light) = Default::default();
        self.health = is_live.then(HealthMonitor::default);
    }

    /// Any picture from before this time will be skipped, so a source need not read it.
    pub fn wanted_from(&self) -> Duration {
        self.state.due.saturating_sub(EARLY)
    }

    /// For how long a live camera's picture has not changed at all.
    pub fn frozen_for(&self, at: Duration) -> Option<Duration> {
        self.health.as_ref()?.unchanged_for(at)
    }

    /// Takes the next picture, and returns what it adds to a session, which is nothing if it is skipped.
    /// `show` is given each upright picture that is tracked.
    pub fn push(
        &mut self,
        picture: &Picture,
        show: &mut dyn FnMut(&Image),
    ) -> Result<impl Iterator<Item = Input> + use<N>> {
        let frame = self.track(picture, show)?;
        let interrupted =
            std::mem::take(&mut self.state.hands.followed_wrong_hand).then_some(Input::Interrupted);
        let rotated = |turns| PictureProblem::Rotated {
            rotation: (self.settings.rotation + 90 * u16::from(turns)) % 360,
        };
        let problem = self.light.is_dark.then_some(PictureProblem::TooDark);
        let problem = self.state.orientation.missing_turns.map(rotated).or(problem);
        let changed =
            (std::mem::replace(&mut self.problem, problem) != problem).then_some(Input::Picture(problem));
        // A camera that froze in the middle of a sign would seem to show a held handshape.
        let shows_a_hand = |frame: &Frame| Side::BOTH.into_iter().any(|side| frame.hand(side).is_some());
        let frame = frame.filter(|frame| self.frozen_for(picture.at).is_none() || !shows_a_hand(frame));
        let health = self.health.as_mut().and_then(|health| health.count(picture, self.damaged_frames));
        Ok([interrupted, frame.map(Input::Frame), changed, health.map(Input::CameraHealth)]
            .into_iter()
            .flatten())
    }

    fn track(&mut self, picture: &Picture, show: impl FnOnce(&Image)) -> Result<Option<Frame>> {
        let at = picture.at;
        if at < self.wanted_from() {
            return Ok(None);
        }
        if at > self.state.due + LONGEST_GAP {
            self.state =
                State { orientation: std::mem::take(&mut self.state.orientation), ..State::default() };
        }
        let image = match picture.pixels {
            Pixels::Unread => return Ok(None),
            Pixels::Raw(image) => Some(image),
            Pixels::Jpeg(bytes) => self.jpeg.decode(bytes),
        };
        let Settings { mirrored, rotation, .. } = self.settings;
        let Some(image) = image.map(|image| image.mirrored(mirrored).turned((rotation / 90) as u8)) else {
            self.damaged_frames += 1;
            if self.damaged_frames.is_power_of_two() {
                let count = self.damaged_frames;
                log::warn!("{count} damaged MJPEG frames were skipped: try a shorter cable or another port");
            }
            return Ok(None);
        };
        show(&image);
        // Steps keep to the average rate where pictures come at another, but never bunch up.
        let period = Duration::from_secs_f32(self.settings.tracking_rate.recip());
        self.state.due = (self.state.due + period).max(at + period / 2 + EARLY);
        let thumbnail = Thumbnail::of(&image);
        let mut step = Step { networks: &mut self.networks, image: &image, at, reach: self.reach };
        self.state.step(&mut step, &thumbnail, &self.settings)?;
        if self.state.signer.is_none() {
            // Until the next search, pictures need not even be decoded.
            self.state.due = self.state.due.max(at + SEARCH_PERIOD + EARLY);
        }
        self.light.push(&thumbnail, at);
        if let Some(health) = &mut self.health {
            health.push_tracked(thumbnail, at, self.state.signer.is_some());
        }
        Ok(Some(self.state.frame(&image, at)))
    }
}

impl State {
    fn step(&mut self, step: &mut Step, thumbnail: &Thumbnail, settings: &Settings) -> Result<()> {
        let policy = LockPolicy { zone: settings.zone, pinned: settings.pinned };
        let since = self.last_survey.as_ref().map_or(Duration::MAX, |last| step.at.saturating_sub(last.0));
        let earlier = self.last_survey.as_ref().map_or(thumbnail, |last| &last.1);
        match &self.signer {
            Some(signer) => {
                let lost = self.hands.follow(step, &signer.shoulders)?;
                let may_rise = |point| signer.hand_may_rise(&self.hands, point, step, since);
                let period = if self.hands.are_missing() { MISSING_PERIOD } else { BODY_PERIOD };
                let wanted = lost
                    || !signer.settled
                    || since >= period
                    || thumbnail.has_large_motion(earlier, may_rise);
                if let Some(other) =
                    self.lock.challenger(&policy, step, signer, &self.hands, [thumbnail, earlier])?
                {
                    (self.signer, self.hands, self.lock) = (Some(other), Hands::default(), Lock::default());
                } else if wanted && since + EARLY >= Duration::from_secs_f32(settings.body_rate.recip()) {
                    let last = self.signer.take();
                    self.signer =
                        last.map_or(Ok(None), |last| policy.follow(step, last, [thumbnail, earlier]))?;
                } else {
                    return Ok(());
                }
            }
            None if since >= STILL_SEARCH_PERIOD
                || (since >= SEARCH_PERIOD && thumbnail.movement(earlier, |_| true).is_some()) => {}
            None => return Ok(()),
        }
        self.last_survey = Some((step.at, thumbnail.clone()));
        if self.signer.is_none() {
            let found = policy.choose(step)?;
            (self.signer, self.hands, self.lock) =
                (self.orientation.check(step, found)?, Hands::default(), Lock::default());
        }
        self.signer
            .as_ref()
            .map_or(Ok(()), |signer| self.hands.match_to(step, &signer.body, &signer.shoulders))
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
