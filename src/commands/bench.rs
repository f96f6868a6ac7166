//! Times each stage on the drawn signer, so that an installer can measure a board.

use std::fmt;
use std::io::Cursor;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fewsign_core::Take;
use fewsign_core::limits::{MAX_CLIP_LENGTH, MAX_EXAMPLES, MAX_SIGNS};
use fewsign_graphs::pose::Network;
use fewsign_infer::InstructionSet;
use fewsign_puppet::{Film, Sign};
use serde::Serialize;

use crate::capture::Video;
use crate::clips::Clip;
use crate::config::Config;
use crate::link::stdout;
use crate::tracker::Tracker;

const FPS: usize = 30;
const REPEATS: usize = 15;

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

fn report(stage: &str, time: Duration) -> Result<()> {
    stdout::print(&Timing { stage, ms: time.as_secs_f32() * 1000.0 })
}

/// Reports the median time of some work.
fn time<T>(stage: &str, mut work: impl FnMut() -> Result<T>) -> Result<()> {
    let once = |_| {
        let started = Instant::now();
        work().map(|_| started.elapsed())
    };
    let mut times: Vec<Duration> = (0..REPEATS).map(once).collect::<Result<_>>()?;
    times.sort();
    report(stage, times[REPEATS / 2])
}

pub fn run(config: &Config) -> Result<()> {
    config.models()?.prepare(None)?;
    let started = Instant::now();
    let (models, (mut matcher, _)) = (config.models()?.load()?, crate::recogniser::matcher(config)?);
    report("loading the networks", started.elapsed())?;
    for (network, model) in Network::ALL.into_iter().zip(&models) {
        let (mut session, grey) = (model.session()?, vec![0i8; model.input_shape().iter().product()]);
        time(&format!("{} network", network.manifest().name), || session.run(&grey))?;
    }

    let mut y4m = Vec::new();
    Film::new(&[Sign::Wide], 0).write(FPS, &mut y4m)?;
    let (mut tracker, started) = (Tracker::new(&models, config)?, Instant::now());
    let frames = Clip::track(&mut tracker, Video::of_y4m(Cursor::new(y4m))?, MAX_CLIP_LENGTH)?.frames;
    let step = started.elapsed() / frames.len() as u32;
    report("a tracking step, over a whole sign", step)?;

    let take = Take::new(&frames).context("the drawn signer was not tracked")?;
    time("embedding a two-handed sign", || matcher.describe(&take, false))?;
    let examples = vec![matcher.describe(&take, false)?; MAX_EXAMPLES / MAX_SIGNS];
    (0..MAX_SIGNS).try_for_each(|_| matcher.add_sign(&examples))?;
    time("matching, with a full support set", || {
        matcher.classify(&examples[0], config.policy()?.classifier)
    })?;
    let (instructions, tracking_rate) = (InstructionSet::best().name(), config.tracking_rate());
    stdout::print(&Summary { instructions, steps_per_second: step.as_secs_f32().recip(), tracking_rate })
}
