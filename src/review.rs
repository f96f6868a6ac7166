//! Tells the user about odd takes, and about signs that are too alike.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use fewsign_core::{Advice, Event, Role, Sign, SignInfo};
use fewsign_store::Taught;
use serde::Serialize;

use crate::Decoder;

/// What the leave-one-out tests show about one sign. Takes are counted from 1, and other signs go by id.
#[derive(Debug, Default, Serialize)]
pub struct Review {
    /// The sign's id.
    pub id: i64,
    /// How many of its examples can be read.
    pub examples: usize,
    /// The share of them that the rest would get right. A single example has none.
    pub leave_one_out: Option<f32>,
    /// The takes that disagree with the rest.
    pub odd_takes: Vec<usize>,
    /// Those of them that disagree so much that they are left out of matching.
    pub unused_takes: Vec<usize>,
    /// The takes that cannot be read.
    pub damaged_takes: Vec<usize>,
    /// The signs that are too like some of its examples, each with the number of those examples.
    pub alike: Vec<(i64, usize)>,
    /// The sign that is its mirror image.
    pub mirror: Option<i64>,
    /// The signs that are nearest to any of its examples, each with its highest score.
    pub near: Vec<(i64, f32)>,
}

/// One line of `signs check`.
#[derive(Debug, Serialize)]
#[serde(tag = "check", rename_all = "snake_case")]
pub enum Check {
    /// How well a sign's examples agree.
    Sign {
        /// The sign's id.
        id: i64,
        /// Its gloss.
        gloss: String,
        /// How many examples it has.
        examples: usize,
        /// The share of them that the rest would get right. A single example has none.
        leave_one_out: Option<f32>,
        /// The examples that disagree with the rest, counted from 1.
        odd_takes: Vec<usize>,
        /// The id and the score of each sign that is nearest to one of its examples.
        near: Vec<(i64, f32)>,
    },
    /// Two signs that may be taken for each other.
    Confusable {
        /// Their glosses.
        glosses: [String; 2],
        /// How many of their examples are too like the other sign.
        examples: usize,
    },
    /// Two signs that only their side tells apart.
    Mirror {
        /// Their glosses.
        glosses: [String; 2],
    },
    /// Two signs whose glosses are one word, which an earlier release allowed.
    Twins {
        /// Their glosses.
        glosses: [String; 2],
        /// Their ids.
        ids: [i64; 2],
    },
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sign { id, gloss, leave_one_out: None, .. } => {
                write!(f, "{id:4}  {gloss}: one example, so nothing to check it with")
            }
            Self::Sign { id, gloss, examples, leave_one_out: Some(share), odd_takes, .. } => {
                write!(f, "{id:4}  {gloss}: {:.0}% of {examples} examples right", share * 100.0)?;
                odd_takes.iter().try_for_each(|take| write!(f, ", take {take} is odd"))
            }
            Self::Confusable { glosses: [a, b], examples } => {
                write!(f, "confusable: {a} and {b}, in {examples} examples")
            }
            Self::Mirror { glosses: [a, b] } => write!(f, "told apart by side: {a} and {b}"),
            Self::Twins { glosses: [a, b], ids: [first, second] } => {
                write!(
                    f,
                    "one word, spelt in two ways: {a:?} (id {first}) and {b:?} (id {second}): rename or remove one"
                )
            }
        }
    }
}

impl Decoder {
    /// Tests a sign's examples against each other and against the other signs. Returns `None` if no sign
    /// has this id.
    pub fn review(&mut self, id: i64) -> Option<Review> {
        let stored = self.listed_sign(id)?.examples;
        let signs = self.session.signs();
        let Ok(place) = signs.binary_search_by_key(&id, |sign| sign.id) else {
            return Some(Review { id, damaged_takes: (1..=stored).collect(), ..Review::default() });
        };
        let numbers = &self.take_numbers[place];
        let findings = self.matcher.review(place, numbers.len());
        let takes = |examples: &[usize]| examples.iter().map(|&example| numbers[example]).collect();
        Some(Review {
            id,
            examples: findings.examples,
            leave_one_out: (findings.examples > 1).then(|| findings.right as f32 / findings.examples as f32),
            odd_takes: takes(&findings.odd),
            unused_takes: takes(&findings.outliers),
            damaged_takes: (1..=stored).filter(|take| numbers.binary_search(take).is_err()).collect(),
            alike: findings.alike.into_iter().map(|(other, count)| (signs[other].id, count)).collect(),
            mirror: findings.mirror.map(|other| signs[other].id),
            near: findings.near.into_iter().map(|(other, score)| (signs[other].id, score)).collect(),
        })
    }

    fn listed_sign(&self, id: i64) -> Option<&SignInfo> {
        self.signs().binary_search_by_key(&id, |info| info.sign.id).ok().map(|place| &self.signs()[place])
    }

    fn gloss_of(&self, id: i64) -> &str {
        self.listed_sign(id).map_or("", |info| &info.sign.gloss)
    }

    /// What to tell somebody who has just taught a sign, once the decoder has taken it up. `source` may
    /// name the file that a take came from, given its place among the new examples.
    pub fn advice(&mut self, taught: &Taught, source: impl Fn(usize) -> Option<String>) -> Vec<Event> {
        let Sign { id, gloss, role } = &taught.info.sign;
        let advice = |advice, about, message| Event::Advice { advice, about, message };
        let Some(review) = self.review(*id) else { return Vec::new() };
        // Movements to ignore need not resemble each other.
        let odd = review.odd_takes.iter().filter(|_| *role != Role::Ignore).map(|take| {
            let file = taught.sources.get(take).and_then(|&new| source(new)).map(|file| format!(" ({file})"));
            let cure = match review.unused_takes.contains(take) {
                true => ", so it is not used: drop it, or add another like it if it was meant",
                false => ": if it was a mistake, drop it or teach the sign again",
            };
            let message = format!(
                "take {take} of {gloss:?}{} disagrees with the others{cure}",
                file.unwrap_or_default()
            );
            advice(Advice::Odd, *take as i64, message)
        });
        let alike = review.alike.iter().map(|&(id, _)| {
            let cure = "so either may come out as unknown: choose another sign for one";
            advice(Advice::Alike, id, format!("{gloss:?} is too like {:?}, {cure}", self.gloss_of(id)))
        });
        let mirror = review.mirror.map(|id| {
            let (other, remark) = (self.gloss_of(id), "the side on which they are signed tells them apart");
            advice(Advice::Mirror, id, format!("{gloss:?} is the mirror image of {other:?}: {remark}"))
        });
        Self::spelling_advice(taught).chain(odd).chain(alike).chain(mirror).collect()
    }

    /// The part of [`Self::advice`] that needs no decoder.
    pub fn spelling_advice(taught: &Taught) -> impl Iterator<Item = Event> {
        let Sign { id, gloss, .. } = &taught.info.sign;
        taught.spellings.iter().map(move |typed| Event::Advice {
            advice: Advice::Spelling,
            about: *id,
            message: format!("{typed:?} is the same word as {gloss:?}, so its takes were added to that sign"),
        })
    }

    /// Tests how well the taught signs can be told apart. `go_on` is asked before each sign, and the
    /// result is `None` if it says no.
    pub fn check(&mut self, mut go_on: impl FnMut() -> bool) -> Option<Vec<Check>> {
        let (mut lines, mut confusable, mut mirrors) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
        for Sign { id, gloss, .. } in self.session.signs().to_vec() {
            let Review { examples, leave_one_out, odd_takes, alike, mirror, near, .. } =
                go_on().then(|| self.review(id))??;
            let pair = |other: i64| {
                let (own, other) = (gloss.as_str(), self.gloss_of(other));
                [own.min(other), own.max(other)].map(String::from)
            };
            for (other, count) in alike {
                *confusable.entry(pair(other)).or_default() += count;
            }
            mirrors.extend(mirror.map(pair));
            lines.push(Check::Sign { id, gloss, examples, leave_one_out, odd_takes, near });
        }
        lines.extend(
            confusable.into_iter().map(|(glosses, examples)| Check::Confusable { glosses, examples }),
        );
        lines.extend(mirrors.into_iter().map(|glosses| Check::Mirror { glosses }));
        let twins = |pair: [&Sign; 2]| Check::Twins {
            glosses: pair.map(|sign| sign.gloss.clone()),
            ids: pair.map(|sign| sign.id),
        };
        lines.extend(self.index().twins().into_iter().map(twins));
        Some(lines)
    }
}
