//! A few counts for each day, in a file beside the store. It holds no gloss and no id.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use crate::event::Event;
use crate::store::Store;

const KEPT_DAYS: usize = 30;
/// A memory card wears out, so it is written no more often than this.
const SAVE_PERIOD: Duration = Duration::from_secs(600);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Day {
    /// In UTC.
    day: String,
    starts: u64,
    /// How often each began.
    faults: BTreeMap<String, u64>,
    /// For how long the camera gave pictures, and at what mean rate.
    seconds: u64,
    fps: f64,
    accepted: u64,
    unknown: u64,
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { day, starts, faults, fps, accepted, unknown, .. } = self;
        write!(f, "{day}  starts: {starts}, frames a second: {fps:.1}, signs: {}", accepted + unknown)?;
        if let Some(share) = (accepted * 100).checked_div(accepted + unknown) {
            write!(f, " ({share}% accepted)")?;
        }
        faults.iter().try_for_each(|(fault, count)| write!(f, ", {fault} faults: {count}"))
    }
}

/// Oldest first. A file that is missing or damaged has none.
pub fn read(store: &Store) -> Vec<Day> {
    serde_json::from_slice(&std::fs::read(store.beside("history")).unwrap_or_default()).unwrap_or_default()
}

/// The default is kept in no file.
#[derive(Default)]
pub struct History {
    pub days: Vec<Day>,
    /// With the time when it was last written.
    file: Option<(PathBuf, Instant)>,
}

impl History {
    /// Counts a start. That is written at once, so that a service which keeps crashing shows.
    pub fn start(store: &Store) -> Self {
        let mut history = Self { days: read(store), file: Some((store.beside("history"), Instant::now())) };
        history.today().starts += 1;
        history.save();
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
            Event::Sign { .. } => self.today().accepted += 1,
            Event::Unknown(_) => self.today().unknown += 1,
            Event::Fault { fault, .. } => *self.today().faults.entry(fault.clone()).or_default() += 1,
            _ => {}
        }
    }

    /// Takes the rate of each second.
    pub fn note_rate(&mut self, fps: f32) {
        let today = self.today();
        today.seconds += 1;
        today.fps += (f64::from(fps) - today.fps) / today.seconds as f64;
    }

    pub fn save_if_due(&mut self) {
        if self.file.as_ref().is_some_and(|(_, saved)| saved.elapsed() >= SAVE_PERIOD) {
            self.save();
        }
    }

    /// On a full or read-only disk the history stays in memory.
    pub fn save(&mut self) {
        let Some((path, saved)) = &mut self.file else { return };
        *saved = Instant::now();
        let written = serde_json::to_vec(&self.days)
            .map_err(Into::into)
            .and_then(|json| crate::private::replace(path, &json));
        written.unwrap_or_else(|error| log::debug!("the history was not saved: {error}"));
    }
}
