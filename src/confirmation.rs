//! The signer's last few movements, kept in memory in case one is confirmed as a sign.

use std::time::Duration;

use fewsign_core::{Event, Frame, Input, RecentFrames};

/// The user may sign an answer to "Did you mean...?", and may need more than one try at it.
const KEPT: usize = 4;
/// A movement is forgotten after this long, or as soon as its signer leaves.
const MEMORY: Duration = Duration::from_secs(30);

struct Movement {
    frames: Vec<Frame>,
    end: Duration,
    /// The id and the probability of each sign that its event named.
    guesses: Vec<(i64, f32)>,
}

#[derive(Default)]
pub struct Unconfirmed {
    recent: RecentFrames,
    /// The oldest is first.
    movements: Vec<Movement>,
}

impl Unconfirmed {
    /// Takes an input, with the events that came of it.
    pub fn push(&mut self, input: &Input, events: &[Event]) {
        if let Input::Frame(frame) = input {
            self.recent.push(frame);
            self.movements.retain(|movement| frame.at <= movement.end + MEMORY);
        }
        for event in events {
            if let Event::SignerLeft { .. } = event {
                *self = Self::default();
            }
            let Some((times, alternatives)) = event.movement() else { continue };
            let mut guesses: Vec<_> =
                alternatives.iter().filter_map(|one| Some((one.id()?, one.score()))).collect();
            if let Event::Sign { id, score, .. } = *event {
                guesses.push((id, score));
            }
            let [start, end] = [times.start_ms, times.end_ms + 1].map(Duration::from_millis);
            self.movements.drain(..self.movements.len().saturating_sub(KEPT - 1));
            self.movements.push(Movement { frames: self.recent.cut(start..=end), end, guesses });
        }
    }

    /// Finds the movement that was likeliest to be the sign with an id. A movement that was never offered as
    /// that sign is not returned, so a wrong confirmation cannot make an example of just anything.
    pub fn find(&self, id: i64) -> Option<&[Frame]> {
        let chance = |movement: &Movement| Some(movement.guesses.iter().find(|guess| guess.0 == id)?.1);
        let offered = self.movements.iter().filter_map(|movement| Some((movement, chance(movement)?)));
        offered.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(movement, _)| &movement.frames[..])
    }

    /// Forgets the movements, so that none is confirmed twice.
    pub fn clear(&mut self) {
        self.movements.clear();
    }
}
