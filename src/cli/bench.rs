//! Times each stage on the drawn signer, so that an installer can measure a board.

use std::fmt;
use std::io::Cursor;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use fewsign::Matching;
use fewsign_capture::{Geometry, JpegDecoder, Packing, Video};
use fewsign_core::Take;
use fewsign_core::limits::{MAX_CLIP_LENGTH, MAX_EXAMPLES, MAX_SIGNS};
use fewsign_graphs::pose::Network;
use fewsign_infer::{InstructionSet, Matcher, Model};
use fewsign_signer::{Film, Sign};
use fewsign_vision::{Border, Crop, Exposure, HueTurn, ModelCache, PoseNetworks, Tracker};
use serde::Serialize;

use super::clips::Clip;
use super::config::Config;
use crate::link::stdout;

const FPS: usize = 30;
const LOADING: &str = "loading the networks";
/// At the config's `camera_size`. `None` is MJPEG, which is decoded first.
const CAMERA_STAGES: [(&str, Option<Packing>); 3] = [
    ("a crop from YUYV", Some(Packing::Yuyv)),
    ("a crop from NV12", Some(Packing::Nv12)),
    ("a crop from MJPEG, with its decoding", None),
];
const SIGN_STAGES: [&str; 3] =
    ["tracking step, over a whole sign", "embedding a two-handed sign", "matching, with a full support set"];

#[derive(Serialize)]
struct Timing<'a> {
    stage: &'a str,
    ms: f32,
}

impl fmt::Display for Timing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:36} {:8.2} ms", self.stage, self.ms)
    }
}

#[derive(Serialize)]
struct Summary {
    instructions: &'static str,
    /// How many steps a second one core could track a two-handed sign at.
    steps_per_second: f32,
    tracking_rate: f32,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { instructions, steps_per_second, tracking_rate } = self;
        write!(
            f,
            "With {instructions}, one core holds {steps_per_second:.0} steps a second. `tracking_rate` is {tracking_rate}."
        )
    }
}

#[derive(Args)]
pub struct Bench {
    /// Time only the stages whose names start with this
    #[arg(default_value = "", hide_default_value = true)]
    stage: String,
    /// Each stage runs this often, and the median time is printed
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
}

impl Bench {
    fn wants(&self, stage: &str) -> bool {
        stage.starts_with(&self.stage)
    }

    fn report(&self, stage: &str, time: Duration) -> Result<()> {
        if self.wants(stage) {
            stdout::print(&Timing { stage, ms: time.as_secs_f32() * 1000.0 })
        } else {
            Ok(())
        }
    }

    fn time<T>(&self, stage: &str, mut work: impl FnMut() -> Result<T>) -> Result<()> {
        let once = |_| {
            let started = Instant::now();
            work().map(|_| started.elapsed())
        };
        let mut times: Vec<Duration> =
            (0..self.repeats).filter(|_| self.wants(stage)).map(once).collect::<Result<_>>()?;
        times.sort();
        self.report(stage, times.get(times.len() / 2).copied().unwrap_or_default())
    }

    pub fn run(self, config: &Config) -> Result<()> {
        let (cache, hand) = (config.models()?, config.clip_tracking().hand_network);
        let networks: Vec<_> =
            ModelCache::in_use(hand).map(|network| format!("{} network", network.manifest().name)).collect();
        let stages = || {
            [LOADING]
                .into_iter()
                .chain(networks.iter().map(String::as_str))
                .chain(CAMERA_STAGES.map(|stage| stage.0))
                .chain(SIGN_STAGES)
        };
        ensure!(
            stages().any(|stage| self.wants(stage)),
            "no stage starts with {:?}: choose among {}",
            self.stage,
            stages().collect::<Vec<_>>().join("; ")
        );
        cache.prepare(None)?;
        let started = Instant::now();
        let (models, matcher) = (cache.load(hand)?, Matching::load(&config.recognition())?.matcher()?);
        self.report(LOADING, started.elapsed())?;
        for (stage, model) in networks.iter().zip(&models) {
            let (mut session, grey) = (model.session()?, vec![0i8; model.input_shape().iter().product()]);
            self.time(stage, || Ok(session.run(&grey)?))?;
        }
        self.camera(config)?;
        if SIGN_STAGES.iter().any(|stage| self.wants(stage)) {
            self.sign(config, &models, matcher)
        } else {
            Ok(())
        }
    }

    fn camera(&self, config: &Config) -> Result<()> {
        let ([width, height], mut rng) =
            (config.camera_size().map(|side| side as usize), fastrand::Rng::with_seed(0));
        // A ramp with a sensor's noise, which is most of what a JPEG holds.
        let raw: Vec<u8> = (0..3 * width * height).map(|i| (i / width % 200) as u8 + rng.u8(..16)).collect();
        let (mut jpeg, mut decoder, mut rgb) = (Vec::new(), JpegDecoder::default(), Vec::new());
        let mut encoder = jpeg_encoder::Encoder::new(&mut jpeg, 85);
        encoder.set_sampling_factor(jpeg_encoder::SamplingFactor::R_4_2_2);
        encoder.encode(&raw, width as u16, height as u16, jpeg_encoder::ColorType::Rgb)?;
        CAMERA_STAGES.into_iter().try_for_each(|(stage, packing)| {
            self.time(stage, || {
                let image = match packing {
                    Some(packing) => Geometry::new(width, height, packing).view(&raw).ok(),
                    None => decoder.decode(&jpeg),
                };
                let image = image.context("`camera_size` must be even")?;
                let (crop, side) = (Crop::whole(&image).framed(0.0, 0.4), Network::Hand.manifest().side);
                crop.sample(
                    &image,
                    side,
                    Border::Repeat,
                    Exposure::of_hand(&image, crop, HueTurn::NONE),
                    &mut rgb,
                );
                Ok(())
            })
        })
    }

    fn sign(&self, config: &Config, models: &[Model], mut matcher: Box<dyn Matcher>) -> Result<()> {
        let ([tracking, embedding, matching], mut y4m) = (SIGN_STAGES, Vec::new());
        Film::new(&[Sign::Wide], 0).write(FPS, &mut y4m)?;
        let (mut tracker, started) =
            (Tracker::new(PoseNetworks::new(models, false)?, config.clip_tracking())?, Instant::now());
        let frames =
            Clip::track(&mut tracker, Video::of_y4m(Cursor::new(y4m))?, MAX_CLIP_LENGTH)?.into_frames()?;
        let step = started.elapsed() / frames.len() as u32;
        self.report(tracking, step)?;

        let take = Take::new(&frames).context("the drawn signer was not tracked")?;
        self.time(embedding, || Ok(matcher.describe(&take, false)?))?;
        let examples = vec![matcher.describe(&take, false)?; MAX_EXAMPLES / MAX_SIGNS];
        (0..MAX_SIGNS).try_for_each(|_| matcher.add_sign(&examples, examples.len()))?;
        self.time(matching, || Ok(matcher.classify(&examples[0], matcher.policy().classifier)?))?;
        let (instructions, tracking_rate) =
            (InstructionSet::best().name(), config.clip_tracking().tracking_rate);
        stdout::print(&Summary { instructions, steps_per_second: step.as_secs_f32().recip(), tracking_rate })
    }
}
