//! The service: one loop that owns the recogniser, and takes sights and requests from one queue.
//!
//! ```text
//!  camera ─► tracker ─► Sight ───┐                    ┌─► stdout
//!                                ├─► Service ─► Event ┼─► serial line
//!  serial, page, CLI ─► Request ─┘                    └─► pages and the control socket
//! ```
//!
//! Nothing that it reports to can make it wait, but for stdout while a file is played.

mod attempts;
mod eye;
pub mod history;
mod outlets;
mod remote;
mod requests;
pub mod view;

use std::collections::BTreeMap;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::Result;
use sd_notify::NotifyState;

use crate::config::Config;
use crate::event::Event;
use crate::eyesight::Vitals;
use crate::input::{Input, Sight};
use crate::refusal::name_of;
use crate::store::Store;
use crate::watcher::Watcher;
use attempts::Attempts;
use eye::Reach;
use history::History;
pub use outlets::{Outlets, Printing};
pub use remote::{Message, Remote, Request, State};
use requests::{Teaching, Undoable};
use view::View;

/// How often the service looks round, whatever else it is doing.
const TICK: Duration = Duration::from_millis(250);
const HEARTBEAT: Duration = Duration::from_secs(5);
/// A live input says something at least every 7 seconds, even with no camera. After this long
/// it has hung, and the watchdog goes unfed.
const SILENCE: Duration = Duration::from_secs(15);
/// A store that could not be read is tried again this often.
const RETRY_PERIOD: Duration = Duration::from_secs(5);

pub struct Service {
    watcher: Watcher,
    /// `None` with the starter signs.
    store: Option<Store>,
    /// The store's, when it was last read, and when to try again if that failed.
    stamp: (Option<[i64; 4]>, Option<Instant>),
    outlets: Outlets,
    /// As `--input` or the config names it.
    source: Option<PathBuf>,
    reach: Reach,
    /// Each fault that stands, with its message.
    faults: BTreeMap<String, String>,
    vitals: Option<Vitals>,
    history: History,
    teaching: Option<Teaching>,
    undoable: Option<Undoable>,
    attempts: Attempts,
}

impl Service {
    /// `stamp` is the store's from before the watcher read it. With none, the service reads it.
    pub fn new(watcher: Watcher, store: Option<Store>, stamp: Option<[i64; 4]>, outlets: Outlets) -> Self {
        let (source, reach, faults, vitals, history, teaching, undoable, attempts) = Default::default();
        Self {
            watcher,
            store,
            stamp: (stamp, None),
            outlets,
            source,
            reach,
            faults,
            vitals,
            history,
            teaching,
            undoable,
            attempts,
        }
    }

    /// Serves until the input ends, stdout closes or `stop` is set.
    pub fn run(
        mut self,
        input: Input,
        config: &Config,
        remote: Remote,
        inbox: Receiver<Message>,
        stop: &AtomicBool,
    ) -> Result<()> {
        let live = input.is_live();
        self.source.clone_from(&config.input);
        if let Some(store) = self.store.as_ref().filter(|_| live) {
            self.history = History::start(store);
        }
        let serve = || {
            self.refresh(false)?;
            self.take_up()?;
            if !live {
                self.outlets.wait_for_serial();
            }
            eye::start(input, config.clone(), remote, self.reach.clone())?;
            notify(NotifyState::Ready);
            self.serve(inbox, live, stop)
        };
        let served = serve();
        notify(NotifyState::Stopping);
        self.history.save();
        let finished = self.outlets.finish();
        served.and(if stop.load(Ordering::Relaxed) { Ok(()) } else { finished })
    }

    fn serve(&mut self, inbox: Receiver<Message>, live: bool, stop: &AtomicBool) -> Result<()> {
        let ([mut ticked, mut beat, mut fed, mut heard], feeding) = ([Instant::now(); 4], feeding_period());
        while !stop.load(Ordering::Relaxed) {
            match inbox.recv_timeout(TICK) {
                Ok(Message::Sight(sight)) => {
                    heard = Instant::now();
                    self.see(&sight)?;
                }
                // Whoever asked may have given up.
                Ok(Message::Request(request, reply)) => drop(reply.send(self.answer(request))),
                Ok(Message::Finished(result)) => return result,
                Err(_) => {}
            }
            if is_due(&mut ticked, TICK) {
                self.tick()?;
            }
            if feeding.is_some_and(|period| is_due(&mut fed, period)) && (!live || heard.elapsed() < SILENCE)
            {
                notify(NotifyState::Watchdog);
            }
            if is_due(&mut beat, HEARTBEAT) {
                self.outlets.heartbeat(self.condition());
            }
        }
        Ok(())
    }

    fn see(&mut self, sight: &Sight) -> Result<()> {
        self.watcher.muted |= self.teaching.is_some();
        let events = self.watcher.see(sight)?;
        self.attempts.see(sight, &events, &mut self.watcher.recogniser, &self.outlets.hub);
        self.report(events)?;
        match sight {
            Sight::Frame(frame) => self.outlets.hub.show(|| View::frame(frame)),
            Sight::Vitals(vitals) => {
                self.vitals = Some(*vitals);
                self.history.note_rate(vitals.fps);
                self.outlets.hub.show(|| View::Vitals(*vitals));
                for (fault, stands, message) in vitals.faults() {
                    self.set_fault(fault, stands.then(|| message.into()))?;
                }
            }
            Sight::Failed(message) => {
                self.vitals = None;
                ["covered", "frozen"].iter().try_for_each(|fault| self.set_fault(fault, None))?;
                self.set_fault("camera", Some(message.clone()))?;
            }
            Sight::Ended | Sight::Interrupted => {}
        }
        self.teach(sight)
    }

    fn tick(&mut self) -> Result<()> {
        self.outlets.check_stdout()?;
        self.set_fault("serial", self.outlets.serial_trouble())?;
        self.time_out_teaching()?;
        let signing = self.watcher.spotter.is_busy() && !self.faults.contains_key("frozen");
        if !signing && self.teaching.is_none() {
            self.history.save_if_due();
            self.refresh(false)?;
        }
        Ok(())
    }

    /// Takes up what has been taught or removed. If the store cannot be read, the signs that are
    /// in memory go on serving. Unless it is `patient`, a store that is being written is left for later.
    fn refresh(&mut self, patient: bool) -> Result<()> {
        let Some(store) = &self.store else { return Ok(()) };
        let (stamp, (last, retry)) = (store.stamp(), self.stamp);
        if stamp == last && retry.is_none_or(|retry| Instant::now() < retry) {
            return Ok(());
        }
        match self
            .watcher
            .load(&Store { patience: if patient { store.patience } else { Duration::ZERO }, ..store.clone() })
        {
            Ok(resumed) => {
                self.stamp = (stamp, None);
                self.report(resumed)?;
                self.set_fault("store", None)?;
                self.take_up()
            }
            Err(error) if name_of(&error) == "busy" => Ok(()),
            Err(error) => {
                self.stamp = (stamp, Some(Instant::now() + RETRY_PERIOD));
                self.set_fault("store", Some(format!("{error:#}")))
            }
        }
    }

    /// Acts on the signs that have just been loaded.
    fn take_up(&mut self) -> Result<()> {
        self.reach.set(self.watcher.recogniser.posture.reach());
        self.outlets.hub.show(|| View::Changed);
        let empty = self
            .store
            .as_ref()
            .filter(|_| !self.watcher.recogniser.knows_signs() && !self.faults.contains_key("store"));
        let message = empty
            .map(|store| format!("{store} has no signs: teach some with `fewsign enroll`, or try --starter"));
        self.set_fault("no_signs", message)
    }

    /// A fault is reported when it begins, and when it clears.
    fn set_fault(&mut self, fault: &str, message: Option<String>) -> Result<()> {
        let event = match message {
            Some(message) => {
                let begins = self.faults.insert(fault.into(), message.clone()).is_none();
                begins.then(|| Event::Fault { fault: fault.into(), message })
            }
            None => self.faults.remove_entry(fault).map(|(fault, _)| Event::Cleared { fault }),
        };
        self.report(event)
    }

    fn report(&mut self, events: impl IntoIterator<Item = Event>) -> Result<()> {
        events.into_iter().try_for_each(|event| {
            self.history.note(&event);
            self.outlets.report(&event)
        })
    }

    /// One word for what it is doing, or for the fault that keeps it from that.
    fn condition(&self) -> &str {
        match self.faults.keys().find(|fault| *fault != "serial") {
            _ if self.teaching.is_some() => "teaching",
            Some(fault) => fault,
            None if self.watcher.paused.is_some() => "paused",
            None => "ready",
        }
    }
}

fn is_due(last: &mut Instant, period: Duration) -> bool {
    (last.elapsed() >= period).then(|| *last = Instant::now()).is_some()
}

/// A quarter of the watchdog's patience, if there is one. `WATCHDOG_PID` is passed over, because
/// behind a piped camera that is the shell's.
fn feeding_period() -> Option<Duration> {
    Some(Duration::from_micros(std::env::var("WATCHDOG_USEC").ok()?.parse().ok()?) / 4)
}

/// Tells systemd, if that started the service.
fn notify(state: NotifyState) {
    sd_notify::notify(&[state]).unwrap_or_else(|error| log::debug!("systemd was not told: {error}"));
}
