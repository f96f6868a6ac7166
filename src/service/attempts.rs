//! The last few movements, with their runners-up, so that a page can make an example of one that
//! was missed. They are kept only in memory, and only while a page is open.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;
use fewsign_core::Frame;

use super::view::{Hub, Runner, View};
use crate::event::{Event, Times};
use crate::input::Sight;
use crate::recent::Recent;
use crate::recogniser::Recogniser;
use crate::refusal::refusal;

const KEPT: usize = 8;

#[derive(Default)]
pub struct Attempts {
    recent: Recent,
    /// Each with its number.
    kept: VecDeque<(u32, Vec<Frame>)>,
}

impl Attempts {
    /// `events` are those that came of `sight`.
    pub fn see(&mut self, sight: &Sight, events: &[Event], recogniser: &mut Recogniser, hub: &Hub) {
        if hub.views.receiver_count() == 0 {
            return *self = Self::default();
        }
        if let Sight::Frame(frame) = sight {
            self.recent.push(frame);
        }
        for event in events {
            let (said, Times { start_ms, end_ms, .. }) = match event {
                Event::Sign { gloss, score, times, .. } => {
                    (Some(Runner { gloss: gloss.clone(), score: *score }), times)
                }
                Event::Unknown(times) => (None, times),
                _ => continue,
            };
            let frames =
                self.recent.cut(Duration::from_millis(*start_ms)..=Duration::from_millis(end_ms + 1));
            let runners = recogniser.runners(&frames).unwrap_or_default();
            let runner =
                |(sign, score): (usize, f32)| Runner { gloss: recogniser.signs[sign].gloss.clone(), score };
            // A page that outlasts a restart must not name another movement by an old number.
            let attempt = fastrand::u32(..);
            hub.show(|| View::Attempt { attempt, said, nearest: runners.into_iter().map(runner).collect() });
            self.kept.truncate(KEPT - 1);
            self.kept.push_front((attempt, frames));
        }
    }

    pub fn frames(&self, attempt: u32) -> Result<Vec<Frame>> {
        let kept = self.kept.iter().find(|kept| kept.0 == attempt);
        Ok(kept
            .ok_or_else(|| refusal!("nothing", "that movement is no longer kept: sign it again"))?
            .1
            .clone())
    }

    pub fn forget(&mut self, attempt: u32) {
        self.kept.retain(|kept| kept.0 != attempt);
    }
}
