use std::fmt;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use fewsign_core::limits::MAX_CLIP_LENGTH;

use fewsign_puppet::{Film, Sign};
use serde::Serialize;

use super::animation::Animation;
use crate::capture::Video;
use crate::clips::Clip;
use crate::config::Config;
use crate::event::Event;
use crate::input::{Listener, Player, Sight};
use crate::link::stdout;
use crate::recogniser::Recogniser;
use crate::store::{Role, Store};
use crate::tracker::Tracker;
use crate::watcher::Watcher;

const TAUGHT: [Sign; 4] = [Sign::Wave, Sign::Point, Sign::Two, Sign::Wide];
const TAKES: u64 = 3;
/// One of these is not taught, and must give no gloss.
const PERFORMED: [Sign; 6] = [Sign::Wave, Sign::Two, Sign::Wide, Sign::Held(3), Sign::Point, Sign::Wave];
const FPS: usize = 30;

#[derive(Args)]
pub struct Demo {
    /// Save the performance as a GIF, with the skeleton and the glosses drawn on it
    #[arg(long, value_name = "FILE")]
    animation: Option<PathBuf>,
    /// Save the performance as Y4M, to try with `fewsign run --input`
    #[arg(long, value_name = "FILE")]
    video: Option<PathBuf>,
    /// Keep the taught signs in this new store
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,
    /// Varies the takes and the performance
    #[arg(long, default_value_t = 0)]
    seed: u32,
}

#[derive(Serialize)]
struct Outcome {
    signed: String,
    taught: bool,
    recognised: Vec<String>,
    right: bool,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signed = format!("{}{}", self.signed, if self.taught { "" } else { " (not taught)" });
        let recognised =
            if self.recognised.is_empty() { "nothing".into() } else { self.recognised.join(", ") };
        write!(
            f,
            "signed {signed:20} recognised {recognised:10} {}",
            if self.right { "right" } else { "WRONG" }
        )
    }
}

impl Demo {
    pub fn run(self, config: &Config) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let store = Store::at(self.store.unwrap_or_else(|| scratch.path().join("signs.db")));
        ensure!(!store.path.exists(), "{store} exists, and the demo's signs are made up: name a new file");
        let (animation, video) = (create(self.animation.as_deref())?, create(self.video.as_deref())?);
        let first_seed = u64::from(self.seed) << 8;

        let (mut tracker, mut recogniser) = (Tracker::load(config)?, Recogniser::new(config)?);
        let mut lessons = Vec::new();
        for sign in TAUGHT {
            log::info!("teaching {:?} from {TAKES} drawn takes", sign.name());
            for _ in 0..TAKES {
                let take = shoot(Film::new(&[sign], first_seed + 1 + lessons.len() as u64))?;
                lessons.push(
                    recogniser
                        .lesson(&sign.name(), Clip::track(&mut tracker, take, MAX_CLIP_LENGTH)?.frames)?
                        .0,
                );
            }
        }
        recogniser.teach(&store, &lessons, Role::Word)?;
        recogniser.load(&store)?;

        log::info!("watching a fresh performance");
        let film = Film::new(&PERFORMED, first_seed);
        if let Some(mut file) = video {
            film.write(FPS, &mut file).context("cannot write the video")?;
            file.flush()?;
        }
        let animation = animation.map(|file| Animation::new(file, film.clone())).transpose()?;
        let mut audience = Audience { watcher: Watcher::new(recogniser), animation, events: Vec::new() };
        let _: ControlFlow<()> = Player::new(config, &mut audience).pictures(&mut shoot(film.clone())?)??;
        audience.animation.map(Animation::finish).transpose()?;

        let outcomes: Vec<Outcome> = PERFORMED
            .iter()
            .zip(film.spans())
            .map(|(&sign, &span)| outcome(sign, span, &audience.events))
            .collect();
        outcomes.iter().try_for_each(stdout::print)?;
        let glosses = audience.events.iter().filter(|event| matches!(event, Event::Sign { .. })).count();
        ensure!(
            outcomes.iter().all(|outcome| outcome.right)
                && glosses == outcomes.iter().filter(|outcome| outcome.taught).count(),
            "the demo got a sign wrong: if a config is in use, try it with `--config /dev/null`"
        );
        Ok(())
    }
}

fn create(path: Option<&Path>) -> Result<Option<BufWriter<File>>> {
    let create = |path: &Path| {
        File::create(path).with_context(|| format!("cannot write {}, so check its folder", path.display()))
    };
    Ok(path.map(create).transpose()?.map(BufWriter::new))
}

/// The film as Y4M, drawn while it is read.
fn shoot(film: Film) -> Result<Video> {
    let (reader, writer) = std::io::pipe()?;
    std::thread::spawn(move || film.write(FPS, writer));
    Video::of_y4m(reader)
}

fn outcome(sign: Sign, [start, end]: [f32; 2], events: &[Event]) -> Outcome {
    let during = |event: &Event| match event {
        Event::Sign { gloss, times, .. } if (start..end).contains(&(times.start_ms as f32 / 1000.0)) => {
            Some(gloss.clone())
        }
        _ => None,
    };
    let (taught, recognised): (bool, Vec<String>) =
        (TAUGHT.contains(&sign), events.iter().filter_map(during).collect());
    Outcome {
        right: recognised == taught.then(|| sign.name()).as_slice(),
        signed: sign.name(),
        taught,
        recognised,
    }
}

struct Audience {
    watcher: Watcher,
    animation: Option<Animation>,
    events: Vec<Event>,
}

impl Listener for Audience {
    fn see(&mut self, sight: Sight) -> Result<ControlFlow<()>> {
        self.events.extend(self.watcher.see(&sight)?.into_iter().inspect(|event| log::debug!("{event}")));
        if let (Some(animation), Sight::Frame(frame)) = (&mut self.animation, &sight) {
            animation.add(frame, self.events.last())?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn reach(&self) -> f32 {
        self.watcher.recogniser.posture.reach()
    }
}
