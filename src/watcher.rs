//! From a stream of landmarks to the service's events.

use std::time::Duration;

use anyhow::Result;
use fewsign_core::presence::{Change, Presence};
use fewsign_core::spotter::{Spotted, Spotter};

use crate::event::{Event, Times};
use crate::input::Sight;
use crate::recogniser::Recogniser;
use crate::store::{Role, Store};

/// Who has paused recognition. A sign cannot end a pause that a command began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PausedBy {
    Sign,
    Command,
}

pub struct Watcher {
    pub recogniser: Recogniser,
    pub spotter: Box<Spotter>,
    presence: Presence,
    pub paused: Option<PausedBy>,
    /// No sign is reported until the hands have next been at rest.
    pub muted: bool,
    newest: Duration,
}

impl Watcher {
    pub fn new(recogniser: Recogniser) -> Self {
        let (spotter, presence, paused, muted, newest) = Default::default();
        Self { recogniser, spotter, presence, paused, muted, newest }
    }

    pub fn see(&mut self, sight: &Sight) -> Result<Vec<Event>> {
        let (mut change, mut spotted) = (None, Vec::new());
        match sight {
            Sight::Frame(frame) => {
                if self.presence.is_newcomer(frame) {
                    self.spotter.abandon();
                }
                (self.newest, self.spotter.posture) = (frame.at, self.recogniser.posture);
                change = self.presence.push(frame);
                self.spotter.push(frame, &mut self.recogniser, |one| spotted.push(one))?;
            }
            Sight::Ended => self.spotter.finish(&mut self.recogniser, |one| spotted.push(one))?,
            Sight::Interrupted => self.spotter.abandon(),
            Sight::Failed(_) => change = self.presence.end(),
            Sight::Vitals(_) => {}
        }
        let at_ms = self.newest.as_millis() as u64;
        let mut events = match change {
            // A pause outlasts the signer who asked for it, so the next one must be told.
            Some(Change::Arrived) if self.paused.is_some() => {
                vec![Event::SignerArrived { at_ms }, Event::Paused { at_ms }]
            }
            Some(Change::Arrived) => vec![Event::SignerArrived { at_ms }],
            Some(Change::Left) => vec![Event::SignerLeft { at_ms }],
            Some(Change::Framed(framing)) => vec![Event::hint(framing, at_ms)],
            None => Vec::new(),
        };
        if !self.muted {
            events.extend(spotted.into_iter().filter_map(|spotted| self.event(spotted, at_ms)));
        }
        self.muted &= self.spotter.is_busy() || !matches!(sight, Sight::Frame(_));
        Ok(events)
    }

    fn event(&mut self, spotted: Spotted, at_ms: u64) -> Option<Event> {
        let [start_ms, end_ms] = [spotted.start, spotted.end].map(|time| time.as_millis() as u64);
        let times = Times { start_ms, end_ms, at_ms };
        match (spotted.fit.map(|fit| (&self.recogniser.signs[fit.sign], fit.chance)), self.paused) {
            (Some((sign, _)), None) if sign.role == Role::Pause => self.pause(Some(PausedBy::Sign)),
            (Some((sign, _)), Some(PausedBy::Sign)) if sign.role == Role::Pause => self.pause(None),
            (_, Some(_)) => None,
            (Some((sign, _)), _) if sign.role == Role::Ignore => None,
            (Some((sign, score)), _) => {
                Some(Event::Sign { gloss: sign.gloss.clone(), id: sign.id, score, times })
            }
            (None, _) => Some(Event::Unknown(times)),
        }
    }

    /// `None` resumes. There is no event if nothing changes.
    pub fn pause(&mut self, by: Option<PausedBy>) -> Option<Event> {
        let at_ms = self.newest.as_millis() as u64;
        match (std::mem::replace(&mut self.paused, by), by) {
            (None, Some(_)) => Some(Event::Paused { at_ms }),
            (Some(_), None) => Some(Event::Resumed { at_ms }),
            _ => None,
        }
    }

    /// Takes up a store's signs afresh. With no sign left to resume by, a sign's pause ends.
    pub fn load(&mut self, store: &Store) -> Result<Option<Event>> {
        // What is left of an open sign may look like another.
        self.muted |= self.spotter.is_busy();
        self.spotter.abandon();
        self.recogniser.load(store)?;
        let stuck = self.paused == Some(PausedBy::Sign)
            && self.recogniser.signs.iter().all(|sign| sign.role != Role::Pause);
        Ok(stuck.then(|| self.pause(None)).flatten())
    }
}
