//! The last few movements, with their nearest signs, so that a page can make an example of one that
//! was missed. They are kept only in memory.

use std::time::Duration;

use fewsign::Decoder;
use fewsign_core::{Event, Input, RecentFrames, Sign, Times};

use crate::link::clip::Movements;
use crate::link::snapshot::{Addition, Attempt, Candidate};

const KEPT: usize = 8;
/// A movement is shown with this many signs, counting any that it was taken for.
const OTHERS: usize = 3;

#[derive(Default)]
pub struct Attempts {
    recent: RecentFrames,
    /// The newest is first.
    pub kept: Vec<Attempt>,
    /// The id of the movement that is being stored as an example.
    pub learning: Option<u32>,
}

impl Attempts {
    /// Takes an input, with the events that came of it. Returns whether it ended a movement.
    pub fn push(
        &mut self,
        input: &Input,
        events: &[Event],
        decoder: &mut Decoder,
        movements: &Movements,
        at_ms: u64,
    ) -> bool {
        if let Input::Frame(frame) = input {
            self.recent.push(frame);
        }
        let all = events.iter().chain(decoder.session.ignored());
        let mut ended: Vec<_> = all.filter_map(|event| Some((event.movement()?.0, event.clone()))).collect();
        ended.sort_by_key(|(times, _)| times.start_ms);
        for &(Times { start_ms, end_ms, .. }, ref event) in &ended {
            let (matched, word) = match event {
                &Event::Sign { id, score, .. } => (Some((id, score)), None),
                other => (None, other.text().map(String::from)),
            };
            let frames = self.recent.cut(Duration::from_millis(start_ms)..=Duration::from_millis(end_ms + 1));
            let candidate = |(sign, score): (&Sign, f32)| Candidate { sign: sign.clone(), score };
            let mut others: Vec<_> =
                decoder.n_best(&frames).unwrap_or_default().into_iter().map(candidate).collect();
            others.retain(|other| matched.is_none_or(|(id, _)| id != other.sign.id));
            // They come in order of similarity, but their confidence also depends on how many examples they have.
            others.sort_by(|one, other| other.score.total_cmp(&one.score));
            others.truncate(OTHERS - usize::from(matched.is_some()));
            let sign = |id| decoder.session.signs().iter().find(|sign| sign.id == id);
            let matched = matched.and_then(|(id, score)| Some(candidate((sign(id)?, score))));
            self.kept.truncate(KEPT - 1);
            self.kept.insert(
                0,
                Attempt { movement: movements.share(&frames), at_ms, matched, word, others, learned: None },
            );
        }
        !ended.is_empty()
    }

    /// Takes the outcome of storing takes, which is `None` if that failed.
    pub fn note_stored(&mut self, addition: Option<Addition>) {
        let learning = self.learning.take();
        if let Some(attempt) = self.kept.iter_mut().find(|attempt| Some(attempt.movement.id) == learning) {
            attempt.learned = addition;
        }
    }
}
