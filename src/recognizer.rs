//! The whole pipeline on the caller's thread.

use std::path::Path;
use std::time::{Duration, Instant};

use fewsign_capture::{Image, Picture, Pixels};
use fewsign_core::{Command, Condition, Event, Frame, Input, Role, SignInfo};
use fewsign_store::Store;
use fewsign_vision::{ModelCache, Tracker};

use crate::{Decoder, Error, Matching, Result, Settings, SignManager, SignUsage, WordList};

/// The store is checked for changes this often.
const POLL_PERIOD: Duration = Duration::from_millis(250);
/// A frame waits no longer than this for another program that holds the store.
const BUSY_TIMEOUT: Duration = Duration::from_millis(20);
/// No timestamp is later than this, which is over three centuries and so allows Unix time.
const LATEST: Duration = Duration::from_secs(10_000_000_000);

/// Recognises the signs of one store, in one stream of pictures or landmarks.
///
/// Every method returns the events that it caused, after any that were waiting. An error changes
/// nothing, so the stream can go on after one. Changes that other programs make to the store are
/// picked up between signs.
pub struct Recognizer {
    decoder: Decoder,
    /// This is `None` with the starter signs.
    manager: Option<SignManager>,
    /// The tracker is loaded when the first picture needs it.
    tracker: Option<Box<Tracker>>,
    settings: Settings,
    /// The newest timestamp, and whether the stream has been finished since.
    clock: (Duration, bool),
    polled: Instant,
}

impl Recognizer {
    /// Opens a store with the default settings. A store that does not exist is made when a sign is
    /// first taught, and until then the `no_signs` fault stands.
    pub fn open(store: impl AsRef<Path>) -> Result<Self> {
        Self::with_settings(store, Settings::default())
    }

    /// Opens a store with other settings.
    pub fn with_settings(store: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        let matching = Matching::load(&settings)?;
        // The caller may change its working folder later.
        let path = std::path::absolute(store).map_err(fewsign_store::Error::from)?;
        let (mut decoder, mut manager) =
            (Decoder::new(&matching)?, SignManager::new(Store::at(path), &matching, true));
        decoder.update(manager.load()?)?;
        Ok(Self::new(decoder, Some(manager), settings))
    }

    /// Uses the built-in ASL signs in place of a store. Nothing can be taught to it.
    pub fn with_starter_signs(settings: Settings) -> Result<Self> {
        let matching = Matching::load(&settings)?;
        Ok(Self::new(Decoder::with_signs(&matching, matching.starter_signs()?)?, None, settings))
    }

    fn new(decoder: Decoder, manager: Option<SignManager>, settings: Settings) -> Self {
        Self {
            decoder,
            manager,
            tracker: None,
            settings,
            clock: (Duration::ZERO, false),
            polled: Instant::now(),
        }
    }

    /// Takes the next picture. Push every one, because the tracker skips those that it does not need.
    ///
    /// The first call loads the pose networks, and fetches them if this machine has never used them.
    pub fn push_image(&mut self, image: &Image, at: Duration) -> Result<Vec<Event>> {
        let mut tracker = match self.tracker.take() {
            Some(tracker) => tracker,
            None => Box::new(Tracker::load(
                &ModelCache::locate(self.settings.models.as_deref())?,
                self.settings.tracker,
            )?),
        };
        tracker.reach = self.decoder.session.posture().reach();
        let picture = Picture { at, arrivals: 1, pixels: Pixels::Raw(*image) };
        let inputs = self.advance_clock(at).and_then(|()| Ok(tracker.push(&picture, &mut |_| ())?));
        self.tracker = Some(tracker);
        inputs?.try_for_each(|input| self.decoder.push(&input))?;
        self.collect(BUSY_TIMEOUT)
    }

    /// Takes the next frame from a tracker of your own. Push one with no points while nobody is in view.
    pub fn push_landmarks(&mut self, frame: &Frame) -> Result<Vec<Event>> {
        if !(frame.aspect.is_normal() && frame.aspect > 0.0) {
            return Err(Error::BadAspect);
        }
        self.advance_clock(frame.at)?;
        self.decoder.push(&Input::Frame(frame.clone()))?;
        self.collect(BUSY_TIMEOUT)
    }

    /// Ends the stream, which completes any sign in progress. Another may follow, from any timestamp.
    pub fn finish(&mut self) -> Result<Vec<Event>> {
        self.clock.1 = true;
        self.tracker.iter_mut().for_each(|tracker| tracker.start(false));
        self.decoder.push(&Input::End)?;
        self.collect(self.manager.as_ref().map_or(Duration::ZERO, |manager| manager.store().timeout))
    }

    /// Teaches a sign from the next `takes` movements, or adds them to it. The events ask for each take,
    /// and end with `Taught` or `Abandoned`.
    pub fn teach(&mut self, gloss: &str, takes: usize, role: Role) -> Result<Vec<Event>> {
        fewsign_store::check_gloss(gloss)?;
        self.manager()?.store().check_writable()?;
        self.reload()?;
        self.decoder.teach(gloss, role, takes, 0)?;
        Ok(self.decoder.session.take_events())
    }

    /// Ends teaching, and stores nothing.
    pub fn cancel(&mut self) -> Result<Vec<Event>> {
        self.command(Command::Cancel)
    }

    /// Stops reporting signs until [`Self::resume`].
    pub fn pause(&mut self) -> Result<Vec<Event>> {
        self.command(Command::Pause)
    }

    /// Ends a pause.
    pub fn resume(&mut self) -> Result<Vec<Event>> {
        self.command(Command::Resume)
    }

    /// Removes the sign with an id. `fewsign signs restore` can bring it back.
    pub fn forget(&mut self, id: i64) -> Result<Vec<Event>> {
        self.manager()?.forget(id)?;
        self.reload().map(|()| self.decoder.session.take_events())
    }

    /// Listens only for these signs from the next frame on, or with `None` for all of them.
    pub fn only(&mut self, glosses: Option<&[&str]>) -> Result<Vec<Event>> {
        self.poll()?;
        self.decoder.set_menu(glosses).map(|()| self.decoder.session.take_events())
    }

    /// Reads fingerspelling against a list of words, or stops with `None`.
    pub fn spell(&mut self, words: Option<WordList>) -> Result<Vec<Event>> {
        self.poll()?;
        self.manager()?.spell(words)?;
        self.poll().map(|()| self.decoder.session.take_events())
    }

    /// Says that a recent movement was this sign, which makes it a field example. That needs
    /// [`Settings::field_examples`].
    pub fn confirm(&mut self, gloss: &str) -> Result<Vec<Event>> {
        let id = self.decoder.id_of(gloss)?;
        self.manager()?;
        let frames = self.decoder.confirm(id)?;
        self.manager()?.add_field_example(id, &frames)?;
        self.poll().map(|()| self.decoder.session.take_events())
    }

    /// Erases every field example.
    pub fn unlearn(&mut self) -> Result<Vec<Event>> {
        self.manager()?.store().unlearn()?;
        self.poll().map(|()| self.decoder.session.take_events())
    }

    /// How often each sign has been reported and nearly missed, since this recognizer was opened.
    pub fn usage(&self) -> Vec<SignUsage> {
        self.decoder.usage.of(self.signs())
    }

    /// The taught signs, in order of id.
    pub fn signs(&self) -> &[SignInfo] {
        self.decoder.signs()
    }

    /// What it is doing, or the fault that stands.
    pub fn condition(&self) -> Condition {
        self.decoder.session.condition()
    }

    fn manager(&mut self) -> Result<&mut SignManager> {
        self.manager.as_mut().ok_or(Error::NoStore)
    }

    /// Looks for news in the store now. A change of the signs still waits for the signer to finish.
    fn poll(&mut self) -> Result<()> {
        let update = self.manager.as_mut().and_then(|manager| manager.poll(manager.store().timeout));
        update.map_or(Ok(()), |update| self.decoder.update(update))
    }

    fn reload(&mut self) -> Result<()> {
        self.poll()?;
        self.decoder.take_up_pending()
    }

    fn command(&mut self, command: Command) -> Result<Vec<Event>> {
        self.decoder.session.command(command)?;
        Ok(self.decoder.session.take_events())
    }

    fn advance_clock(&mut self, at: Duration) -> Result<()> {
        let ms = |time: Duration| time.as_nanos() as f64 / 1e6;
        match self.clock {
            _ if at > LATEST => return Err(Error::BadTimestamp),
            (newest, false) if at < newest => {
                return Err(Error::TimeRanBackwards { last_ms: ms(newest), at_ms: ms(at) });
            }
            (newest, true) if at < newest => self.decoder.restart(),
            _ => {}
        }
        self.clock = (at, false);
        Ok(())
    }

    /// Does the work on the store that is due, and returns the events.
    fn collect(&mut self, timeout: Duration) -> Result<Vec<Event>> {
        if let Some(manager) = &mut self.manager {
            let takes = self.decoder.session.takes_to_store().map(|takes| manager.store_takes(takes));
            if takes.is_some() || self.clock.1 || self.polled.elapsed() >= POLL_PERIOD {
                self.polled = Instant::now();
                manager.poll(timeout).map_or(Ok(()), |update| self.decoder.update(update))?;
            }
        }
        Ok(self.decoder.session.take_events())
    }
}
