//! Tries each taught example against the others, to find odd takes and signs that are too alike.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use fewsign_core::rejection::Rejection;
use fewsign_core::support::Match;

use indicatif::{ProgressBar, ProgressIterator};
use serde::Serialize;

use crate::event::Event;
use crate::recogniser::Recogniser;
use crate::store::{Role, Sign};

/// An example is odd if the others of its sign would turn it down even at this slip.
const ODD_SLIP: f32 = 0.3;
/// Another sign is too like an example if it would be accepted, and scores no more than this below
/// the example's own sign, ...
const TOO_CLOSE: f32 = 0.08;
/// ... or, where that has no other example, would be accepted even at this slip.
const LONE_SLIP: f32 = 0.002;

/// What was found about one sign. Signs are counted in the recogniser's order.
#[derive(Default)]
struct Findings {
    examples: usize,
    /// How many of them are nearer to the rest of their sign than to any other sign.
    right: usize,
    /// Those that disagree with the rest, counted from 0.
    odd: Vec<usize>,
    /// Signs that are too like some of them, with how many.
    alike: BTreeMap<usize, usize>,
    /// The sign that is its mirror image.
    mirror: Option<usize>,
    /// The signs that are nearest to any of them, with the highest score of each.
    near: BTreeMap<usize, f32>,
}

fn review(recogniser: &mut Recogniser, sign: usize) -> Findings {
    let (rejection, slip, mut findings) =
        (recogniser.matcher.rejection(), recogniser.policy.slip, Findings::default());
    let passes = |found: &Match, slip: f32| Rejection::excess(&rejection, found, slip) >= 0.0;
    while let Some(review) = recogniser.matcher.review(sign, findings.examples) {
        let beaten = |own: &Match, by: f32| review.other.filter(|other| other.score + by >= own.score);
        findings.right += usize::from(review.own.is_some_and(|own| beaten(&own, 0.0).is_none()));
        findings.odd.extend(review.own.filter(|own| !passes(own, ODD_SLIP)).map(|_| findings.examples));
        let alike = match &review.own {
            Some(own) => beaten(own, TOO_CLOSE).filter(|other| passes(other, slip)),
            None => review.other.filter(|other| passes(other, LONE_SLIP)),
        };
        if let Some(other) = alike {
            *findings.alike.entry(other.sign).or_default() += 1;
        }
        if let Some(other) = review.other {
            let score = findings.near.entry(other.sign).or_insert(other.score);
            *score = score.max(other.score);
        }
        findings.mirror = findings.mirror.or(review.mirror);
        findings.examples += 1;
    }
    findings
}

/// What to tell somebody who has just taught a sign, once the recogniser has taken it up.
pub fn advice(recogniser: &mut Recogniser, Sign { id, gloss, role }: &Sign) -> Vec<Event> {
    let Ok(sign) = recogniser.signs.binary_search_by_key(id, |sign| sign.id) else { return Vec::new() };
    let findings = review(recogniser, sign);
    let advice =
        |advice: &str, about: i64, message: String| Event::Advice { advice: advice.into(), about, message };
    // Movements to ignore need not resemble each other.
    let odd = findings.odd.iter().filter(|_| *role != Role::Ignore).map(|example| {
        let take = *example as i64 + 1;
        advice("odd", take, format!("take {take} of {gloss:?} disagrees with the others: if it was a slip, drop it or teach the sign again"))
    });
    let alike = findings.alike.keys().map(|&other| &recogniser.signs[other]).map(|Sign { id, gloss: other, .. }| {
        advice("alike", *id, format!("{gloss:?} is too like {other:?}, so either may come out as unknown: choose another sign for one"))
    });
    let mirror = findings.mirror.map(|other| &recogniser.signs[other]).map(|Sign { id, gloss: other, .. }| {
        advice("mirror", *id, format!("{gloss:?} is the mirror image of {other:?}: the side on which they are signed tells them apart"))
    });
    odd.chain(alike).chain(mirror).collect()
}

/// One line of `signs check`.
#[derive(Serialize)]
#[serde(tag = "check", rename_all = "snake_case")]
pub enum Checked<'a> {
    Sign {
        id: i64,
        gloss: &'a str,
        examples: usize,
        /// The share of them that the rest would get right. One example has none.
        leave_one_out: Option<f32>,
        /// Counted from 1.
        odd_takes: Vec<usize>,
        /// The id and the score of each sign that is nearest to one of its examples.
        near: Vec<(i64, f32)>,
    },
    Confusable {
        glosses: [&'a str; 2],
        examples: usize,
    },
    Mirror {
        glosses: [&'a str; 2],
    },
}

impl fmt::Display for Checked<'_> {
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
        }
    }
}

/// How well the taught signs can be told apart.
pub fn check(recogniser: &mut Recogniser, progress: ProgressBar) -> Vec<Checked<'_>> {
    let all: Vec<Findings> =
        (0..recogniser.signs.len()).progress_with(progress).map(|sign| review(recogniser, sign)).collect();
    let signs = &recogniser.signs;
    let glosses = |a: usize, b: usize| {
        let [a, b] = [a, b].map(|sign| signs[sign].gloss.as_str());
        [a.min(b), a.max(b)]
    };
    let (mut lines, mut confusable, mut mirrors) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
    for (index, (sign, Findings { examples, right, odd, alike, mirror, near })) in
        signs.iter().zip(all).enumerate()
    {
        lines.push(Checked::Sign {
            id: sign.id,
            gloss: &sign.gloss,
            examples,
            leave_one_out: (examples > 1).then(|| right as f32 / examples as f32),
            odd_takes: odd.iter().map(|take| take + 1).collect(),
            near: near.into_iter().map(|(other, score)| (signs[other].id, score)).collect(),
        });
        alike
            .into_iter()
            .for_each(|(other, count)| *confusable.entry(glosses(index, other)).or_default() += count);
        mirrors.extend(mirror.map(|other| glosses(index, other)));
    }
    lines.extend(confusable.into_iter().map(|(glosses, examples)| Checked::Confusable { glosses, examples }));
    lines.extend(mirrors.into_iter().map(|glosses| Checked::Mirror { glosses }));
    lines
}
