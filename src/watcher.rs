//! From a stream of landmarks to the service's events.

use std::time::Duration;

use anyhow::Result;
use fewsign_core::Frame;
use fewsign_core::presence::{Change, Presence};
use fewsign_core::spotter::{Spotted, Spotter};

use crate::link::{Event, Times};
use crate::recogniser::Recogniser;
use crate::store::Role;

pub struct Watcher {
    pub recogniser: Recogniser,
    pub spotter: Box<Spotter>,
    presence: Presence,
    paused: bool,
    newest: Duration,
}

impl Watcher {
    pub fn new(recogniser: Recogniser) -> Self {
        Self {
            recogniser,
            spotter: Box::default(),
            presence: Presence::default(),
            paused: false,
            newest: Duration::ZERO,
        }
    }

    pub fn frame(&mut self, frame: &Frame) -> Result<Vec<Event>> {
        if self.presence.is_newcomer(frame) {
            self.spotter.abandon();
        }
        (self.newest, self.spotter.posture) = (frame.at, self.recogniser.posture);
        let (change, mut spotted) = (self.presence.push(frame), Vec::new());
        self.spotter.push(frame, &mut self.recogniser, |one| spotted.push(one))?;
        Ok(self.events(change, spotted))
    }

    /// Decides what is open, at the end of a clip.
    pub fn finish(&mut self) -> Result<Vec<Event>> {
        let mut spotted = Vec::new();
        self.spotter.finish(&mut self.recogniser, |one| spotted.push(one))?;
        Ok(self.events(None, spotted))
    }

    /// Nobody can be seen any more.
    pub fn blind(&mut self) -> Vec<Event> {
        let change = self.presence.end();
        self.events(change, Vec::new())
    }

    fn events(&mut self, change: Option<Change>, spotted: Vec<Spotted>) -> Vec<Event> {
        let at_ms = self.newest.as_millis() as u64;
        let mut events = match change {
            // A pause outlasts the signer who asked for it, so the next one must be told.
            Some(Change::Arrived) if self.paused => {
                vec![Event::SignerArrived { at_ms }, Event::Paused { at_ms }]
            }
            Some(Change::Arrived) => vec![Event::SignerArrived { at_ms }],
            Some(Change::Left) => vec![Event::SignerLeft { at_ms }],
            Some(Change::Framed(framing)) => vec![Event::hint(framing, at_ms)],
            None => Vec::new(),
        };
        events.extend(spotted.into_iter().filter_map(|spotted| self.event(spotted, at_ms)));
        events
    }

    fn event(&mut self, spotted: Spotted, at_ms: u64) -> Option<Event> {
        let [start_ms, end_ms] = [spotted.start, spotted.end].map(|time| time.as_millis() as u64);
        let times = Times { start_ms, end_ms, at_ms };
        match spotted.fit.map(|fit| (&self.recogniser.signs[fit.sign], fit.chance)) {
            Some((sign, _)) if sign.role == Role::Pause => {
                self.paused = !self.paused;
                Some(if self.paused { Event::Paused { at_ms } } else { Event::Resumed { at_ms } })
            }
            _ if self.paused => None,
            Some((sign, _)) if sign.role == Role::Ignore => None,
            Some((sign, score)) => Some(Event::Sign { gloss: sign.gloss.clone(), id: sign.id, score, times }),
            None => Some(Event::Unknown(times)),
        }
    }

    /// Takes up a store's signs afresh. With no sign left to resume by, a pause ends.
    pub fn load(&mut self, path: &std::path::Path) -> Result<Option<Event>> {
        self.spotter.abandon();
        self.recogniser.load(path)?;
        let stuck = self.paused && self.recogniser.signs.iter().all(|sign| sign.role != Role::Pause);
        self.paused &= !stuck;
        Ok(stuck.then_some(Event::Resumed { at_ms: self.newest.as_millis() as u64 }))
    }
}
