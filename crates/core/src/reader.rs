//! Reads the signer's movements, with the spotter or with the speller, and words what it finds as events.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use crate::spelling::{Lexicon, Speller};
use crate::spotter::{Detection, Scorer, Spotter};
use crate::vocabulary::N_BEST;
use crate::{Alternative, Event, Frame, Posture, Role, Sign, Times, UnknownReason};

/// An alternative that is less likely than this is left out.
const MIN_CHANCE: f32 = 0.01;

/// What one movement was found to be.
pub enum Finding {
    /// A sign, or a movement that is none.
    Sign(Detection),
    /// A fingerspelled word, or why it is none, and the other likely words. Each comes with its probability.
    Word {
        matched: Result<(String, f32), UnknownReason>,
        others: Vec<(String, f32)>,
        start: Duration,
        end: Duration,
    },
}

impl Finding {
    /// Gives the event, and the role of the sign that it reports. Any other event has the role of a word.
    pub fn into_event(self, signs: &[Sign], at_ms: u64) -> (Role, Event) {
        let times = |start: Duration, end: Duration| Times {
            start_ms: start.as_millis() as u64,
            end_ms: end.as_millis() as u64,
            at_ms,
        };
        match self {
            Self::Sign(Detection { matched, n_best, start, end }) => {
                let is_other =
                    |sign: usize| signs[sign].role == Role::Word && !matched.is_ok_and(|m| m.sign == sign);
                let guess = |(sign, score): (usize, f32)| {
                    let Sign { id, gloss, .. } = signs[sign].clone();
                    Alternative::Sign { gloss, id, score }
                };
                let alternatives = likeliest(n_best.into_iter().filter(|one| is_other(one.0)).map(guess));
                let times = times(start, end);
                match matched.map(|matched| (signs[matched.sign].clone(), matched.confidence)) {
                    Ok((Sign { id, gloss, role }, score)) => {
                        (role, Event::Sign { gloss, id, score, times, alternatives })
                    }
                    Err(reason) => (Role::Word, Event::Unknown { times, reason, alternatives }),
                }
            }
            Self::Word { matched, others, start, end } => {
                let guesses = others.into_iter().map(|(text, score)| Alternative::Word { text, score });
                let (times, alternatives) = (times(start, end), likeliest(guesses));
                let event = match matched {
                    Ok((text, score)) => Event::Word { text, score, times, alternatives },
                    Err(reason) => Event::Unknown { times, reason, alternatives },
                };
                (Role::Word, event)
            }
        }
    }
}

/// Puts guesses in falling order of probability, and keeps the few that are worth offering.
fn likeliest(guesses: impl Iterator<Item = Alternative>) -> Vec<Alternative> {
    let mut guesses: Vec<_> = guesses.filter(|guess| guess.score() >= MIN_CHANCE).collect();
    guesses.sort_by(|a, b| b.score().total_cmp(&a.score()));
    guesses.truncate(N_BEST - 1);
    guesses
}

/// The spotter, and the speller that takes its place while there is a list of words.
#[derive(Default)]
pub struct Reader {
    spotter: Box<Spotter>,
    speller: Option<Box<Speller>>,
    /// What replaces the speller once the hands are at rest.
    next: Option<Option<Box<Speller>>>,
}

impl Reader {
    /// Takes the next frame.
    pub fn push<S: Scorer + ?Sized>(
        &mut self,
        frame: &Frame,
        scorer: &mut S,
    ) -> Result<Vec<Finding>, S::Error> {
        let mut found = Vec::new();
        let is_at_rest =
            self.speller.as_ref().map_or(self.spotter.is_at_rest(), |speller| !speller.is_busy());
        if let Some(next) = self.next.take_if(|_| is_at_rest) {
            self.speller = next;
            self.spotter.abandon();
        }
        match &mut self.speller {
            Some(speller) => found.extend(speller.push(frame, &self.spotter.posture, scorer)?),
            None => self.spotter.push(frame, scorer, |detection| found.push(Finding::Sign(detection)))?,
        }
        Ok(self.check_listed(found, scorer))
    }

    /// Decides what is still open. If it was `cut_off`, it is unknown.
    pub fn finish<S: Scorer + ?Sized>(
        &mut self,
        cut_off: bool,
        scorer: &mut S,
    ) -> Result<Vec<Finding>, S::Error> {
        let mut found = Vec::new();
        match &mut self.speller {
            Some(speller) => found.extend(speller.finish(cut_off, scorer)?),
            None if cut_off => self.spotter.interrupt(scorer, |one| found.push(Finding::Sign(one)))?,
            None => self.spotter.finish(scorer, |one| found.push(Finding::Sign(one)))?,
        }
        Ok(self.check_listed(found, scorer))
    }

    /// Makes unknown whatever is not being listened for now, even if it was when the movement began.
    fn check_listed(&self, mut found: Vec<Finding>, scorer: &(impl Scorer + ?Sized)) -> Vec<Finding> {
        for finding in &mut found {
            match finding {
                Finding::Sign(Detection { matched, .. })
                    if matched.is_ok_and(|m| !scorer.is_listed(m.sign)) =>
                {
                    *matched = Err(UnknownReason::OffMenu);
                }
                Finding::Word { matched, others, .. } if self.next.is_some() => {
                    (*matched, *others) = (Err(UnknownReason::OffMenu), Vec::new());
                }
                _ => {}
            }
        }
        found
    }

    /// Drops what is still open, and reads the hands in this posture from now on.
    pub fn abandon(&mut self, posture: Posture) {
        self.spotter.abandon();
        self.spotter.posture = posture;
        self.speller.iter_mut().for_each(|speller| speller.restart());
    }

    /// Forgets every time that it has seen.
    pub fn restart(&mut self) {
        let posture = core::mem::take(&mut self.spotter).posture;
        self.abandon(posture);
    }

    pub fn set_lexicon(&mut self, lexicon: Option<Lexicon>) {
        self.next = Some(lexicon.map(|lexicon| Box::new(Speller::new(lexicon))));
    }

    pub fn word_count(&self) -> Option<usize> {
        self.next.as_ref().unwrap_or(&self.speller).as_ref().map(|speller| speller.lexicon.word_count())
    }

    pub fn posture(&self) -> &Posture {
        &self.spotter.posture
    }

    /// Whether the signer is in the middle of something.
    pub fn is_busy(&self) -> bool {
        self.speller.as_ref().map_or(self.spotter.is_busy(), |speller| speller.is_busy())
    }
}
