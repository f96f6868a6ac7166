//! Any input, played as one stream of landmarks.

use std::ops::ControlFlow;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fewsign_core::{Frame, Side};
use fewsign_corpus::{Content, Corpus, Entry};

use crate::capture::camera::Camera;
use crate::capture::image::Image;
use crate::capture::{self, Piped, Source, Video};
use crate::config::Config;
use crate::eyesight::{Eyesight, Vitals};
use crate::tracker::{LONGEST_GAP, Tracker};

const REOPEN_PERIOD: Duration = Duration::from_secs(1);
/// A camera that stays frozen is opened again this often.
const THAW_PERIOD: Duration = Duration::from_secs(15);

/// What happens in an input.
#[expect(clippy::large_enum_variant, reason = "a box would be an allocation for every frame")]
pub enum Sight {
    Frame(Frame),
    /// A clip has ended.
    Ended,
    /// Frames have gone missing, or were wrong. Part of a sign may look like another sign, so an open one must be dropped.
    Interrupted,
    /// Every second, while a live camera gives pictures.
    Vitals(Vitals),
    /// Every few seconds while it does not, with the reason. It is tried for as long as it takes.
    Failed(String),
}

pub trait Listener {
    /// `Break` ends the input.
    fn see(&mut self, sight: Sight) -> Result<ControlFlow<()>>;

    /// How far below the shoulders hands matter.
    fn reach(&self) -> f32;

    /// Each picture that is tracked.
    fn picture(&mut self, _image: &Image) {}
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

/// Whether a path is a camera's, plugged in or not.
pub fn is_camera(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.file_type().is_char_device())
        || ["/dev/video", "/dev/v4l/"].iter().any(|start| path.to_string_lossy().starts_with(start))
}

impl Input {
    /// With no path, the first camera. `live` is for a camera that is piped in.
    pub fn new(path: Option<&Path>, live: bool, config: &Config) -> Result<Self> {
        match path.filter(|path| !is_camera(path)) {
            Some(path) if live => {
                ensure!(
                    !path.is_file() && !path.is_dir(),
                    "--live is for a camera that is piped in: leave it out for a file"
                );
                let stream = capture::stream(path).with_context(|| path.display().to_string())?;
                Ok(Self::Piped(Piped::new(stream), path.into()))
            }
            Some(path) => Ok(Self::Clips(clips(path)?)),
            None => Ok(Self::Camera(Camera::new(path, config.camera_size()))),
        }
    }

    /// Fails if it is a camera that does not work now. Otherwise that would be waited for.
    pub fn opened(mut self) -> Result<Self> {
        if let Self::Camera(camera) = &mut self {
            camera.open()?;
        }
        Ok(self)
    }

    pub fn is_live(&self) -> bool {
        !matches!(self, Self::Clips(_))
    }

    /// Plays to the end, or until the listener has had enough.
    pub fn play(self, config: &Config, listener: &mut dyn Listener) -> Result<()> {
        let mut player = Player::new(config, listener);
        player.turns = config.quarter_turns();
        let _: ControlFlow<()> = match self {
            Self::Camera(mut camera) => player.camera(&mut camera)??,
            Self::Piped(mut piped, path) => {
                player.camera(&mut piped)?.with_context(|| path.display().to_string())?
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
    turns: u8,
    /// When the current clip starts.
    offset: Duration,
    newest: Duration,
    /// Whether the listener has had enough.
    flow: ControlFlow<()>,
}

impl<'a> Player<'a> {
    pub fn new(config: &'a Config, listener: &'a mut dyn Listener) -> Self {
        let (offset, newest) = Default::default();
        Self { config, listener, tracker: None, turns: 0, offset, newest, flow: ControlFlow::Continue(()) }
    }

    fn tell(&mut self, sight: Sight) -> Result<()> {
        if self.flow.is_continue() {
            self.flow = self.listener.see(sight)?;
        }
        Ok(())
    }

    fn frame(&mut self, frame: Frame) -> Result<()> {
        let frame = Frame { at: self.offset + frame.at, ..frame };
        if frame.at > std::mem::replace(&mut self.newest, frame.at) + LONGEST_GAP {
            self.tell(Sight::Interrupted)?;
        }
        self.tell(Sight::Frame(frame))
    }

    /// Plays one source, until it ends or fails.
    pub fn pictures(&mut self, source: &mut dyn Source) -> Played {
        let mut tracker = self.tracker.take().map_or_else(|| Tracker::load(self.config), Ok)?;
        tracker.reset();
        tracker.turns = self.turns;
        let (mut eyesight, mut thawed) = (source.is_live().then(Eyesight::default), Duration::ZERO);
        let played = loop {
            if self.flow.is_break() {
                break Ok(());
            }
            let picture = match source.next(tracker.wanted_from()) {
                Ok(Some(picture)) => picture,
                Ok(None) => break Ok(self.tell(Sight::Ended)?),
                Err(error) => break Err(error),
            };
            tracker.reach = self.listener.reach();
            let frame = tracker.track(&picture, |image| {
                self.listener.picture(image);
                eyesight.iter_mut().for_each(|eyesight| eyesight.look(image, picture.at));
            })?;
            if tracker.has_mistaken() {
                log::debug!("a hand was not the signer's");
                self.tell(Sight::Interrupted)?;
            }
            let same_for = eyesight.as_ref().and_then(|eyesight| eyesight.same_for(picture.at));
            // A camera that froze in the middle of a sign would seem to show a held handshape.
            let shows_a_hand = |frame: &Frame| Side::BOTH.into_iter().any(|side| frame.hand(side).is_some());
            if let Some(frame) = frame.filter(|frame| same_for.is_none() || !shows_a_hand(frame)) {
                self.frame(frame)?;
            }
            if let Some(vitals) =
                eyesight.as_mut().and_then(|eyesight| eyesight.count(&picture, tracker.bad_frames))
            {
                self.tell(Sight::Vitals(vitals))?;
            }
            if same_for >= Some(THAW_PERIOD) && picture.at >= thawed + THAW_PERIOD {
                thawed = picture.at;
                if let Some(Err(error)) = source.recover() {
                    break Err(error);
                }
            }
        };
        self.tell(Sight::Interrupted)?;
        log::debug!("network calls, in the order of `fewsign models`: {:?}", tracker.networks.calls);
        self.tracker = Some(tracker);
        Ok(played.map(|()| self.flow))
    }

    /// Plays a live source, through every failure that it may get over.
    fn camera(&mut self, source: &mut dyn Source) -> Played {
        loop {
            let mut error = match self.pictures(source)? {
                Ok(flow) => return Ok(Ok(flow)),
                Err(error) => error,
            };
            loop {
                let Some(recovered) = source.recover() else { return Ok(Err(error)) };
                self.tell(Sight::Failed(format!("{error:#}")))?;
                if self.flow.is_break() {
                    return Ok(Ok(self.flow));
                }
                std::thread::sleep(REOPEN_PERIOD);
                let Err(again) = recovered else { break };
                error = again;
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
                recording.frames().try_for_each(|frame| self.frame(frame))?;
                self.tell(Sight::Ended)?;
                (Ok(self.flow), recording.length())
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
