use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use fewsign_core::limits::MAX_CLIP_LENGTH;
use fewsign_corpus::Corpus;

use super::{InputFlags, StoreFlag};
use crate::clips::{self, Tally};
use crate::config::Config;
use crate::event::Event;
use crate::input::{Input, Listener, Sight};
use crate::link::control::Client;
use crate::link::stdout;
use crate::recogniser::Recogniser;
use crate::review::advice;
use crate::service::Request;
use crate::store::{self, Lesson, Listed, Role, Store};
use crate::teacher::Teacher;
use crate::watcher::Watcher;

/// Reviewing takes time for each pair of examples, so more than this are left to `signs check`.
const MOST_REVIEWED: usize = 1000;

#[derive(Args)]
pub struct Enroll {
    /// The sign's name
    #[arg(required_unless_present = "corpus")]
    gloss: Option<String>,
    /// Videos or .pose files, each of one take. With none, takes come from the camera
    #[arg(conflicts_with_all = ["input", "live", "takes"])]
    files: Vec<PathBuf>,
    /// Teach every clip of this corpus
    #[arg(long, value_name = "DIR", conflicts_with_all = ["gloss", "input", "live", "takes"])]
    corpus: Option<PathBuf>,
    #[command(flatten)]
    store: StoreFlag,
    /// Teach a movement that should give no gloss
    #[arg(long)]
    ignore: bool,
    /// Teach a sign that pauses recognition, and resumes it
    #[arg(long, conflicts_with = "ignore")]
    pause: bool,
    #[command(flatten)]
    input: InputFlags,
    /// How many takes to ask for
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    takes: u8,
}

impl Enroll {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = config.store(self.store.store)?;
        let role = match (self.ignore, self.pause) {
            (true, _) => Role::Ignore,
            (_, true) => Role::Pause,
            _ => Role::Word,
        };
        // What can be refused is refused before anyone has signed.
        let posture = store.settings()?.posture;
        self.gloss.as_deref().map(store::check_gloss).transpose()?;
        let (gloss, from_camera) =
            (self.gloss.unwrap_or_default(), self.corpus.is_none() && self.files.is_empty());
        if from_camera
            && self.input.input.is_none()
            && let Some(service) = Client::connect(&store)?
        {
            return through_service(service, Request::Teach { gloss, takes: self.takes, role });
        }
        match from_camera {
            true => store.check_teachable(&gloss, role, self.takes.into())?,
            false => store.check_writable()?,
        }
        let mut recogniser = Recogniser::new(config)?;
        recogniser.posture = posture;
        let lessons = match self.corpus {
            Some(folder) => from_clips(&Corpus::open(&folder)?, config, &mut recogniser)?,
            None if !from_camera => {
                from_clips(&Corpus::of_files(&gloss, &self.files), config, &mut recogniser)?
            }
            None => {
                let teacher = Teacher::new(gloss, self.takes.into(), posture, 0);
                let mut class = Class { teacher, watcher: Watcher::new(recogniser) };
                class.attend(self.input.input(config)?.opened()?, config, self.takes)?;
                recogniser = class.watcher.recogniser;
                class.teacher.lessons
            }
        };
        let (taught, _) = recogniser.teach(&store, &lessons, role)?;
        // The signs are stored, so nothing from here on may look like a failure to teach.
        advise(&mut recogniser, &store, &taught).unwrap_or_else(|error| log::warn!("{error:#}"));
        stdout::print_all(taught)
    }
}

/// Tells the signer what concerns them.
fn tell(event: &Event) {
    match event {
        Event::Countdown { .. } | Event::Prompt { .. } | Event::Kept { .. } => log::info!("{event}"),
        Event::Advice { advice, .. } if advice == "mirror" => log::info!("{event}"),
        Event::Refused { .. } | Event::Advice { .. } | Event::Fault { .. } => log::warn!("{event}"),
        Event::Hint { hint, message, .. } if hint != "ok" => log::warn!("{message}"),
        _ => {}
    }
}

/// A running service holds the camera, so it does the teaching.
fn through_service(mut service: Client, request: Request) -> Result<()> {
    service.ask(&request)?;
    loop {
        match service.event()? {
            Event::Taught(listed) => return stdout::print(&listed),
            event @ Event::Abandoned { .. } => bail!("{event}"),
            event => tell(&event),
        }
    }
}

/// Teaches from an input of our own. The watcher knows no signs, and gives only hints.
struct Class {
    teacher: Teacher,
    watcher: Watcher,
}

impl Class {
    fn attend(&mut self, input: Input, config: &Config, wanted: u8) -> Result<()> {
        tell(&self.teacher.prompt());
        input.play(config, self)?;
        ensure!(
            self.teacher.is_done(),
            "the input ended after {} of {wanted} takes: lower the hands between takes, or set --takes",
            self.teacher.lessons.len()
        );
        Ok(())
    }
}

impl Listener for Class {
    fn see(&mut self, sight: Sight) -> Result<ControlFlow<()>> {
        if let Sight::Failed(message) = &sight {
            log::warn!("{message}");
        }
        self.watcher.see(&sight)?.iter().for_each(tell);
        self.teacher.see(&sight, &mut self.watcher.recogniser).iter().for_each(tell);
        Ok(if self.teacher.is_done() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn reach(&self) -> f32 {
        self.watcher.recogniser.posture.reach()
    }
}

fn advise(recogniser: &mut Recogniser, store: &Store, taught: &[Listed]) -> Result<()> {
    if taught.iter().map(|listed| listed.examples).sum::<usize>() > MOST_REVIEWED {
        log::info!("to find odd takes and signs that are too alike, run `fewsign signs check`");
        return Ok(());
    }
    recogniser.load(store)?;
    taught.iter().flat_map(|listed| advice(recogniser, &listed.sign)).for_each(|event| tell(&event));
    Ok(())
}

fn from_clips(corpus: &Corpus, config: &Config, recogniser: &mut Recogniser) -> Result<Vec<Lesson>> {
    let glosses = corpus.entries().iter().map(|entry| &entry.label.gloss).filter(|gloss| !gloss.is_empty());
    store::room_for(glosses.clone().collect::<std::collections::HashSet<_>>().len(), glosses.count())?;
    let (mut tally, mut lessons) = (Tally::new(corpus), Vec::new());
    clips::for_each(corpus, config, MAX_CLIP_LENGTH, recogniser.posture.reach(), |entry, clip| {
        let lesson = clip.and_then(|clip| recogniser.lesson(&entry.label.gloss, clip.frames));
        if let Some((lesson, lost)) = tally.note(entry, lesson)? {
            if lost {
                log::warn!(
                    "the hands are lost for part of {entry}: a take with them in view would teach better"
                );
            }
            lessons.push(lesson);
        }
        Ok(())
    })?;
    tally.finish().map(|()| lessons)
}
