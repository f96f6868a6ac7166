//! `signs check`: how well the taught signs can be told apart.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use indicatif::ProgressIterator;
use serde::Serialize;

use crate::link::stdout;
use crate::recogniser::Recogniser;
use crate::review::{Findings, review};

#[derive(Serialize)]
#[serde(tag = "check", rename_all = "snake_case")]
enum Line<'a> {
    Sign {
        id: i64,
        gloss: &'a str,
        examples: usize,
        /// The share of them that the rest would get right. One example has none.
        leave_one_out: Option<f32>,
        /// Counted from 1.
        odd_takes: Vec<usize>,
    },
    Confusable {
        glosses: [&'a str; 2],
        examples: usize,
    },
    Mirror {
        glosses: [&'a str; 2],
    },
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Line::Sign { id, gloss, leave_one_out: None, .. } => {
                write!(f, "{id:4}  {gloss}: one example, so nothing to check it with")
            }
            Line::Sign { id, gloss, examples, leave_one_out: Some(share), odd_takes } => {
                write!(f, "{id:4}  {gloss}: {:.0}% of {examples} examples right", share * 100.0)?;
                odd_takes.iter().try_for_each(|take| write!(f, ", take {take} is odd"))
            }
            Line::Confusable { glosses: [a, b], examples } => {
                write!(f, "confusable: {a} and {b}, in {examples} examples")
            }
            Line::Mirror { glosses: [a, b] } => write!(f, "told apart by side: {a} and {b}"),
        }
    }
}

pub fn run(recogniser: &mut Recogniser) -> Result<()> {
    let all: Vec<Findings> =
        (0..recogniser.signs.len()).progress().map(|sign| review(recogniser, sign)).collect();
    let glosses = |a: usize, b: usize| {
        let [a, b] = [a, b].map(|sign| recogniser.signs[sign].gloss.as_str());
        [a.min(b), a.max(b)]
    };
    let (mut confusable, mut mirrors) = (BTreeMap::new(), std::collections::BTreeSet::new());
    for (index, (sign, Findings { examples, right, odd, alike, mirror })) in
        recogniser.signs.iter().zip(all).enumerate()
    {
        let (leave_one_out, odd_takes) = (
            (examples > 1).then(|| right as f32 / examples as f32),
            odd.iter().map(|take| take + 1).collect(),
        );
        stdout::print(&Line::Sign { id: sign.id, gloss: &sign.gloss, examples, leave_one_out, odd_takes })?;
        alike
            .into_iter()
            .for_each(|(other, count)| *confusable.entry(glosses(index, other)).or_default() += count);
        mirrors.extend(mirror.map(|other| glosses(index, other)));
    }
    let confusable = confusable.into_iter().map(|(glosses, examples)| Line::Confusable { glosses, examples });
    confusable
        .chain(mirrors.into_iter().map(|glosses| Line::Mirror { glosses }))
        .try_for_each(|line| stdout::print(&line))
}
