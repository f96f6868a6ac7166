//! The service: one loop that owns the decoder, between threads that do everything which may be slow.
//!
//! ```text
//!  source ─► tracker thread ─► Input ──┐             ┌─► stdout
//!  serial, page, CLI ─► Request ───────┼─► Service ──┼─► serial line
//!  store thread ─► Update ─────────────┘             └─► pages and the control socket
//! ```
//!
//! Nothing that it reports to can make it wait, except stdout while a file is played.

mod attempts;
mod audience;
pub mod history;
mod pause;
mod player;
mod requests;
mod source;
mod storage;
mod tracking;
mod watchdog;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, never, select};
use fewsign::{Decoder, Error, Matching, SignManager, WordList};
use fewsign_core::{CameraHealth, Event, Fault, Input, PausedBy};
use fewsign_store::Store;

use crate::link::status::{InForce, OutputStatus};
use crate::link::view::Broadcast;
use crate::link::{Output, Pending, RequestError};
use audience::Audience;
use history::History;
pub use player::{Listener, Player};
pub use source::{Source, Tally};
use storage::{Done, Storage};
use tracking::{Reach, Tracked};
use watchdog::Watchdog;

/// The outputs are checked this often, whatever else the service is doing.
const TICK: Duration = Duration::from_millis(250);
const HEARTBEAT: Duration = Duration::from_secs(5);
/// When the service ends, work on the disk gets this long to finish.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Settings {
    pub recognition: fewsign::Settings,
    pub in_force: InForce,
    /// The source as the user named it.
    pub input: Option<String>,
    /// Where the pause and the history are kept, even with the starter signs.
    pub store: Option<Store>,
    pub uses_starter_signs: bool,
    /// The signs to listen for from the start, unless that is all of them.
    pub menu: Option<Vec<String>>,
    /// The words to read as fingerspelling from the start.
    pub words: Option<WordList>,
    /// Whether it is a device's service, and not a recording played beside one. Only then does it keep
    /// its pause and its history, and save embeddings.
    pub is_lasting: bool,
    /// Whether a store that cannot be read is a fault to wait out, and not an error.
    pub waits_for_store: bool,
    /// Whether to play the source at its own pace, and to go on serving after its end.
    pub is_demonstration: bool,
}

pub struct Service {
    decoder: Decoder,
    /// The store and its thread, which are `None` with the starter signs.
    store: Option<Store>,
    storage: Option<Storage>,
    /// The store beside which the pause and the history are kept, if they are.
    lasting: Option<Store>,
    /// The pause as it is on the disk.
    saved_pause: Option<PausedBy>,
    outputs: Vec<Box<dyn Output>>,
    output_status: OutputStatus,
    audience: Audience,
    in_force: InForce,
    input: Option<String>,
    reach: Reach,
    camera: Option<CameraHealth>,
    history: History,
    /// See [`crate::link::Status::revision`].
    revision: u64,
}

impl Service {
    /// Reads the signs, which may take long if they have to be embedded again.
    pub fn new(settings: &Settings, matching: &Matching, broadcast: Broadcast) -> Result<Self> {
        let store = settings.store.clone().filter(|_| !settings.uses_starter_signs);
        let lasting = settings.store.clone().filter(|_| settings.is_lasting);
        let history = lasting.as_ref().filter(|_| store.is_some()).map(History::start).unwrap_or_default();
        let signs = if store.is_some() { Default::default() } else { matching.starter_signs()? };
        let mut decoder = Decoder::with_signs(matching, signs)?;
        let saved_pause = lasting.as_ref().and_then(pause::read);
        decoder.session.set_paused(saved_pause);
        let mut storage = None;
        if let Some(store) = &store {
            let mut manager = SignManager::new(store.clone(), matching, settings.is_lasting);
            let update =
                if settings.waits_for_store { manager.poll(store.timeout) } else { Some(manager.load()?) };
            decoder.update(update.unwrap_or_default())?;
            manager.listen(&mut decoder, settings.menu.as_deref(), settings.words.clone())?;
            decoder.usage = lasting.as_ref().map(history::read_usage).unwrap_or_default();
            storage = Some(Storage::start(manager)?);
        } else {
            anyhow::ensure!(settings.words.is_none(), Error::NoStore);
            decoder.set_menu(settings.menu.as_deref())?;
        }
        let (in_force, input) = (settings.in_force.clone(), settings.input.clone());
        let (outputs, output_status, reach, camera, revision) = Default::default();
        Ok(Self {
            decoder,
            store,
            storage,
            lasting,
            saved_pause,
            outputs,
            output_status,
            audience: Audience::new(broadcast),
            in_force,
            input,
            reach,
            camera,
            history,
            revision,
        })
    }

    /// Serves until the source ends, an output fails or `stop` is set.
    pub fn run(
        mut self,
        source: Source,
        settings: Settings,
        outputs: Vec<Box<dyn Output>>,
        requests: Receiver<Pending>,
        stop: &AtomicBool,
    ) -> Result<()> {
        self.outputs = outputs;
        let served = self.serve(source, settings, requests, stop);
        let was_stopped = stop.load(Ordering::Relaxed);
        if was_stopped || self.history.is_worth_saving() {
            self.save_history();
        }
        self.storage.into_iter().for_each(|storage| storage.finish(SHUTDOWN_TIMEOUT));
        let finished = self.outputs.into_iter().map(Output::finish).fold(Ok(()), Result::and);
        served.and(if was_stopped { Ok(()) } else { finished })
    }

    fn serve(
        &mut self,
        source: Source,
        settings: Settings,
        requests: Receiver<Pending>,
        stop: &AtomicBool,
    ) -> Result<()> {
        let is_live = source.is_live();
        self.report()?;
        if !is_live {
            self.outputs.iter_mut().for_each(|output| output.wait_until_ready());
        }
        let (broadcast, reach) = (self.audience.broadcast.clone(), self.reach.clone());
        let tracked =
            tracking::start(source, settings.is_demonstration, settings.recognition, broadcast, reach)?;
        let (done, held_back) =
            (self.storage.as_ref().map_or_else(never, |storage| storage.done.clone()), never());
        let ([mut ticked, mut beat], mut watchdog, mut ended) =
            ([Instant::now(); 2], Watchdog::start(is_live), None);
        while !stop.load(Ordering::Relaxed) {
            let is_storing =
                self.decoder.session.is_teaching() && self.decoder.session.recorded_takes().is_none();
            if let Some(result) = ended.take_if(|_| !is_storing) {
                return result;
            }
            // A file waits while takes are stored, so that it gives the same events on every run.
            let inputs = if ended.is_some() || (is_storing && !is_live) { &held_back } else { &tracked };
            select! {
                recv(inputs) -> message => {
                    watchdog.hear();
                    match message? {
                        Tracked::Input(input) => self.push(&input)?,
                        Tracked::Device(path) => self.input = Some(path),
                        Tracked::Finished(result) => ended = Some(result),
                    }
                }
                recv(requests) -> pending => self.answer(pending?)?,
                recv(done) -> done => self.take_done(done.context("the store's thread has stopped: please report this")?)?,
                default(TICK) => {}
            }
            if is_due(&mut ticked, TICK) {
                self.tick()?;
            }
            if is_due(&mut beat, HEARTBEAT) {
                let condition = self.decoder.session.condition();
                self.outputs.iter_mut().for_each(|output| output.heartbeat(condition));
            }
            if self.audience.is_snapshot_due() {
                self.audience.show(self.status_without_signs(), &self.decoder.session);
            }
            watchdog.feed_if_due();
        }
        Ok(())
    }

    fn push(&mut self, input: &Input) -> Result<()> {
        let revision = self.decoder.revision();
        self.decoder.push(input)?;
        let events = self.decoder.session.take_events();
        self.audience.note_input(input, &events, &mut self.decoder);
        self.send(&events, revision)?;
        match input {
            Input::CameraHealth(health) => {
                self.camera = Some(*health);
                self.history.note_rate(health.fps);
            }
            Input::CameraFailed(_) => self.camera = None,
            Input::Frame(_) | Input::End | Input::Interrupted | Input::Picture(_) => {}
        }
        Ok(())
    }

    /// Takes news from the store's thread, and sends the answer that was waiting for it.
    fn take_done(&mut self, Done { update, answer }: Done) -> Result<()> {
        let revision = self.decoder.revision();
        if let Some(update) = update {
            self.revision += 1;
            self.audience.note_change();
            if let Some(taught) = update.taught() {
                self.audience.note_stored(taught.as_ref().ok().map(Into::into));
            }
            self.decoder.update(update)?;
        }
        if answer.as_ref().is_some_and(|(reply, _)| reply.is_urgent) {
            self.decoder.take_up_pending()?;
        }
        let events = self.decoder.session.take_events();
        self.send(&events, revision)?;
        if let Some((reply, result)) = answer {
            let abandoned = events.into_iter().find_map(|event| match event {
                Event::Abandoned { reason, message } => Some(RequestError::NotTaught(reason, message)),
                _ => None,
            });
            // Whoever asked may have given up.
            let _ = reply.to.send(abandoned.map_or(result.map_err(Into::into), Err).map(|()| self.status()));
        }
        Ok(())
    }

    fn tick(&mut self) -> Result<()> {
        self.outputs.iter_mut().try_for_each(|output| output.check(&mut self.output_status))?;
        self.decoder.session.set_fault(Fault::Serial, self.output_status.serial_fault.clone());
        if self.history.is_due() {
            self.save_history();
        }
        self.report()
    }

    fn save_history(&self) {
        if let Some((storage, store)) = self.storage.as_ref().zip(self.lasting.clone()) {
            let (days, usage) = (self.history.days.clone(), self.decoder.usage.clone());
            storage.run_quietly(move || history::save(&store, &days, &usage));
        }
    }

    /// Sends the session's events to the outputs.
    fn report(&mut self) -> Result<()> {
        let events = self.decoder.session.take_events();
        self.send(&events, self.decoder.revision())
    }

    /// Acts on whatever has changed in the decoder since it was at `revision`, and then sends its events.
    fn send(&mut self, events: &[Event], revision: u64) -> Result<()> {
        let session = &mut self.decoder.session;
        self.reach.set(session.posture().reach());
        if let Some(store) = self.lasting.as_ref().filter(|_| self.saved_pause != session.paused()).cloned() {
            self.saved_pause = session.paused();
            pause::write(&store, self.saved_pause);
            if let Some(storage) = &self.storage {
                storage.run_quietly(move || pause::sync(&store));
            }
        }
        let complete = session.takes_to_store();
        self.audience.note_events(events, complete.as_ref().or(session.recorded_takes()));
        if let Some((storage, takes)) = self.storage.as_ref().zip(complete) {
            storage.run(None, |manager| {
                manager.store_takes(takes);
                Ok(())
            });
        }
        if revision != self.decoder.revision() {
            self.audience.note_change();
        }
        for event in events {
            self.history.note(event);
            self.outputs.iter_mut().try_for_each(|output| output.send(event))?;
        }
        Ok(())
    }
}

/// Whether a period has passed since `last`, which then starts the next.
fn is_due(last: &mut Instant, period: Duration) -> bool {
    (last.elapsed() >= period).then(|| *last = Instant::now()).is_some()
}
