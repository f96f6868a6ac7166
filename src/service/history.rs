//! A few counts for each day and for each sign, in files beside the store.
//!
//! A memory card wears out, so they are written only every few minutes, and at the end of a run
//! that was not just a failed start. Until then each start adds a byte to another file, which is
//! never synced. So a service that keeps crashing shows, and does not wear the card.

use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

use fewsign::Usage;
use fewsign_core::Event;
use fewsign_store::{Store, private};

use crate::link::status::Day;

const KEPT_DAYS: usize = 30;
const SAVE_PERIOD: Duration = Duration::from_secs(600);
/// A run that ends by itself sooner than this may be part of a crash loop.
const SHORTEST_RUN: Duration = Duration::from_secs(15);

pub struct History {
    /// The days, oldest first.
    pub days: Vec<Day>,
    started: Instant,
    saved: Instant,
}

impl Default for History {
    fn default() -> Self {
        Self { days: Vec::new(), started: Instant::now(), saved: Instant::now() }
    }
}

impl History {
    /// Reads a store's history. A file that is missing or damaged has none.
    pub fn read(store: &Store) -> Self {
        let days = serde_json::from_slice(&std::fs::read(store.beside("history")).unwrap_or_default());
        let mut history = Self { days: days.unwrap_or_default(), ..Self::default() };
        if let Some(starts) = store.beside("starts").metadata().ok().filter(|file| file.len() > 0) {
            history.today().starts += starts.len();
        }
        history
    }

    /// Reads it, and counts a start.
    pub fn start(store: &Store) -> Self {
        let (mut history, path) = (Self::read(store), store.beside("starts"));
        history.today().starts += 1;
        let append = || std::fs::File::options().append(true).open(&path)?.write_all(b".");
        if let Err(error) =
            private::folder_of(&path).metadata().and_then(|_| private::create(&path)).and_then(|()| append())
        {
            log::debug!("the start was not counted on the disk: {error}");
        }
        history
    }

    fn today(&mut self) -> &mut Day {
        let mut day =
            humantime::format_rfc3339_seconds(SystemTime::now().max(SystemTime::UNIX_EPOCH)).to_string();
        day.truncate("1970-01-01".len());
        // A board with no clock may go back to an earlier day, and must not push out the others.
        let known = self.days.iter().position(|known| known.day == day);
        let today = known.map_or(Day { day, ..Day::default() }, |place| self.days.remove(place));
        self.days.drain(..self.days.len().saturating_sub(KEPT_DAYS - 1));
        self.days.push(today);
        let last = self.days.len() - 1;
        &mut self.days[last]
    }

    pub fn note(&mut self, event: &Event) {
        match event {
            Event::Sign { .. } | Event::Word { .. } => self.today().accepted += 1,
            Event::Unknown { .. } => self.today().unknown += 1,
            Event::Fault { fault, .. } => *self.today().faults.entry(fault.to_string()).or_default() += 1,
            _ => {}
        }
    }

    /// Takes the camera's rate in each second.
    pub fn note_rate(&mut self, fps: f32) {
        let today = self.today();
        today.seconds += 1;
        today.fps += (f64::from(fps) - today.fps) / today.seconds as f64;
    }

    /// Whether it is time for the next save, which the caller must then make.
    pub fn is_due(&mut self) -> bool {
        super::is_due(&mut self.saved, SAVE_PERIOD)
    }

    /// Whether the run has lasted long enough to be saved when it ends by itself.
    pub fn is_worth_saving(&self) -> bool {
        self.started.elapsed() >= SHORTEST_RUN
    }
}

/// Reads each sign's counts. A file that is missing or damaged has none.
pub fn read_usage(store: &Store) -> Usage {
    serde_json::from_slice(&std::fs::read(store.beside("usage")).unwrap_or_default()).unwrap_or_default()
}

/// Writes the counts. On a full or read-only disk they only stay in memory.
pub fn save(store: &Store, days: &[Day], usage: &Usage) {
    let write = || -> std::io::Result<()> {
        private::replace(&store.beside("history"), &serde_json::to_vec(days)?)?;
        // There is no such file if this start could not be counted.
        let _ = std::fs::remove_file(store.beside("starts"));
        if *usage != read_usage(store) {
            private::replace(&store.beside("usage"), &serde_json::to_vec(usage)?)?;
        }
        Ok(())
    };
    write().unwrap_or_else(|error| log::debug!("the history was not saved: {error}"));
}
