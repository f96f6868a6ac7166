//! The lists that `ONLY` and `SPELL` set. One that is too long for a line starts with `MORE` lines.

use std::time::{Duration, Instant};

use fewsign_core::Reason;
use fewsign_core::limits::MAX_WORDS;
use fewsign_core::wire::Received;

/// A line that comes this long after `MORE` may be the end of that list, or the start of another from a receiver
/// that has been reset. So it is refused.
const PATIENCE: Duration = Duration::from_secs(5);

/// The entries of the `MORE` lines so far, and when the last came.
#[derive(Default)]
pub struct Draft(Option<(Vec<String>, Instant)>);

impl Draft {
    /// Adds a line's fields, and gives the whole list, which is `None` if it is empty. An error drops the list.
    pub fn finish(&mut self, line: &Received) -> Result<Option<Vec<String>>, Reason> {
        let mut entries = match self.0.take() {
            Some((_, at)) if at.elapsed() >= PATIENCE => return Err(Reason::Timeout),
            earlier => earlier.map(|(entries, _)| entries).unwrap_or_default(),
        };
        for field in line.fields().skip(1) {
            entries
                .extend(Some(field.ok_or(Reason::BadField)?.to_string()).filter(|entry| !entry.is_empty()));
        }
        if entries.len() > MAX_WORDS {
            Err(Reason::Full)
        } else {
            Ok(Some(entries).filter(|all| !all.is_empty()))
        }
    }

    /// Adds a line's fields, and waits for more.
    pub fn add(&mut self, line: &Received) -> Result<(), Reason> {
        self.0 = self.finish(line)?.map(|entries| (entries, Instant::now()));
        Ok(())
    }
}
