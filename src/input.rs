//! Any input, played as one stream of landmarks.

use std::ops::ControlFlow;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fewsign_core::Frame;

use fewsign_corpus::{Content, Corpus, Entry};

use crate::capture::camera::Camera;
use crate::capture::{self, Piped, Source, Video};
use crate::config::Config;
use crate::tracker::{LONGEST_GAP, Tracker};

const REOPEN_PERIOD: Duration = Duration::from_secs(1);

/// Receives what happens in an input.
pub trait Listener {
    /// The next frame of points. `Break` ends the input.
    fn frame(&mut self, frame: &Frame) -> Result<ControlFlow<()>>;

    /// A clip has ended.
    fn ended(&mut self) -> Result<ControlFlow<()>>;

    /// Frames have gone missing. Part of a sign may look like another sign, so an open one must be dropped.
    fn interrupted(&mut self);

    /// How far below the shoulders hands matter.
    fn reach(&self) -> f32;

    /// The camera has failed, and will be opened again until it works.
    fn camera_failed(&mut self, error: anyhow::Error) -> Result<()> {
        Err(error)
    }
}

pub enum Input {
    Camera(Camera),
    Piped(Piped, PathBuf),
    /// One file is a corpus of one clip.
    Clips(Corpus),
}

/// A corpus folder, or one file as a corpus.
pub fn clips(path: &Path) -> Result<Corpus> {
    if path.is_dir() { Corpus::open(path) } else { Ok(Corpus::of_files("", &[path.into()])) }
}

impl Input {
    /// With no path, the first camera. `live` is for a camera that is piped in.
    pub fn open(path: Option<&Path>, live: bool, config: &Config) -> Result<Self> {
        let is_device = |path: &Path| path.metadata().is_ok_and(|file| file.file_type().is_char_device());
        match path {
            Some(path) if !is_device(path) && live => {
                ensure!(
                    !path.is_file() && !path.is_dir(),
                    "--live is for a camera that is piped in: leave it out for a file"
                );
                Ok(Self::Piped(
                    Piped::new(capture::stream(path).with_context(|| path.display().to_string())?),
                    path.into(),
                ))
            }
            Some(path) if !is_device(path) => Ok(Self::Clips(clips(path)?)),
            _ => Ok(Self::Camera(Camera::open(path, config.camera_size())?)),
        }
    }

    /// Plays to the end, or until the listener has had enough.
    pub fn play(self, config: &Config, listener: &mut dyn Listener) -> Result<()> {
        let mut player = Player::new(config, listener);
        let _: ControlFlow<()> = match self {
            Self::Camera(camera) => player.camera(camera)?,
            Self::Piped(mut piped, path) => {
                player.pictures(&mut piped)?.with_context(|| path.display().to_string())?
            }
            Self::Clips(corpus) => player.corpus(&corpus)?,
        };
        Ok(())
    }
}

/// The outer error is ours or the listener's, and ends everything. The inner one is the source's.
type Played = Result<Result<ControlFlow<()>>>;

pub struct Player<'a> {
    config: &'a Config,
    listener: &'a mut dyn Listener,
    /// Made when the first picture needs it.
    tracker: Option<Tracker>,

    /// When the current clip starts.
    offset: Duration,
    newest: Duration,
}

impl<'a> Player<'a> {
    pub fn new(config: &'a Config, listener: &'a mut dyn Listener) -> Self {
        Self { config, listener, tracker: None, offset: Duration::ZERO, newest: Duration::ZERO }
    }

    fn frame(&mut self, frame: &Frame) -> Result<ControlFlow<()>> {
        let frame = Frame { at: self.offset + frame.at, ..frame.clone() };
        if frame.at > std::mem::replace(&mut self.newest, frame.at) + LONGEST_GAP {
            self.listener.interrupted();
        }
        self.listener.frame(&frame)
    }

    /// Plays one source from its start.
    pub fn pictures(&mut self, source: &mut dyn Source) -> Played {
        let mut tracker = self.tracker.take().map_or_else(|| Tracker::load(self.config), Ok)?;
        tracker.reset();
        let played = loop {
            let picture = match source.next() {
                Ok(Some(picture)) => picture,
                Ok(None) => break Ok(self.listener.ended()?),
                Err(error) => break Err(error),
            };
            tracker.reach = self.listener.reach();
            let frame = tracker.track(&picture)?;
            if frame.map(|frame| self.frame(&frame)).transpose()? == Some(ControlFlow::Break(())) {
                break Ok(ControlFlow::Break(()));
            }
        };
        self.listener.interrupted();
        log::debug!("network calls, in the order of `fewsign models`: {:?}", tracker.networks.calls);
        self.tracker = Some(tracker);
        Ok(played)
    }

    fn camera(&mut self, mut camera: Camera) -> Result<ControlFlow<()>> {
        loop {
            match self.pictures(&mut camera)? {
                Ok(flow) => return Ok(flow),
                Err(error) => self.listener.camera_failed(error)?,
            }
            std::thread::sleep(REOPEN_PERIOD);
            while camera.reopen().inspect_err(|error| log::debug!("{error:#}")).is_err() {
                std::thread::sleep(REOPEN_PERIOD);
            }
        }
    }

    fn corpus(&mut self, corpus: &Corpus) -> Result<ControlFlow<()>> {
        let mut tally = crate::clips::Tally::new(corpus);
        for entry in corpus.entries() {
            if tally.note(entry, self.clip(corpus, entry)?)? == Some(ControlFlow::Break(())) {
                break;
            }
        }
        tally.finish().map(ControlFlow::Continue)
    }

    fn clip(&mut self, corpus: &Corpus, entry: &Entry) -> Played {
        let (played, length) = match corpus.content(entry) {
            Ok(Content::Landmarks(recording)) => {
                for frame in recording.frames() {
                    if self.frame(&frame)?.is_break() {
                        return Ok(Ok(ControlFlow::Break(())));
                    }
                }
                (Ok(self.listener.ended()?), recording.length())
            }
            Ok(Content::Video(path)) => match Video::open(path) {
                Ok(mut video) => (self.pictures(&mut video)?, video.length()),
                Err(error) => (Err(error), Duration::ZERO),
            },
            Err(error) => (Err(error), Duration::ZERO),
        };
        self.offset += length;
        Ok(played)
    }
}
