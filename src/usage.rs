//! How each sign fares in use, which shows the ones to teach again.

use std::collections::BTreeMap;
use std::fmt;

use fewsign_core::{Event, SignInfo, UnknownReason};
use serde::{Deserialize, Serialize};

/// An unknown movement is a near miss of its likeliest sign if that is at least this likely.
const NEAR_MISS_CHANCE: f32 = 0.2;
/// A sign should be taught again once it has this many near misses, and one for every two reports.
const ENOUGH_MISSES: u64 = 5;

/// One sign's counts, since its taught examples last changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignUsage {
    /// The sign's id.
    pub id: i64,
    /// The sign's gloss.
    pub gloss: String,
    /// How often it was reported.
    pub reported: u64,
    /// How often it was the likeliest sign for an unknown movement.
    pub near_misses: u64,
    /// Whether it is missed so often that it should get more examples.
    pub teach_again: bool,
}

impl fmt::Display for SignUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, gloss, reported, near_misses, teach_again } = self;
        let advice = if *teach_again { ": teach it again" } else { "" };
        write!(f, "{id:4}  {gloss}  (reported: {reported}, near misses: {near_misses}){advice}")
    }
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Counts {
    /// How many examples the sign had while it was being counted.
    examples: usize,
    reported: u64,
    near_misses: u64,
}

/// The counts of every sign that has been used, by id. They hold no gloss, no time and no movement.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage(BTreeMap<i64, Counts>);

impl Usage {
    /// Counts an event. `signs` is in order of id.
    pub(crate) fn note(&mut self, event: &Event, signs: &[SignInfo]) {
        let (id, is_report) = match event {
            Event::Sign { id, .. } => (Some(*id), true),
            Event::Unknown {
                reason: UnknownReason::UnlikeAnything | UnknownReason::BetweenSigns,
                alternatives,
                ..
            } => {
                let likely = alternatives.first().filter(|first| first.score() >= NEAR_MISS_CHANCE);
                (likely.and_then(|first| first.id()), false)
            }
            _ => return,
        };
        let Some(info) = id.and_then(|id| find(signs, id)) else { return };
        let counts =
            self.0.entry(info.sign.id).or_insert(Counts { examples: info.examples, ..Counts::default() });
        let count = if is_report { &mut counts.reported } else { &mut counts.near_misses };
        *count = count.saturating_add(1);
    }

    /// Drops the counts of the signs that have gone, or whose examples have changed.
    pub(crate) fn keep_current(&mut self, signs: &[SignInfo]) {
        self.0.retain(|&id, counts| find(signs, id).is_some_and(|info| info.examples == counts.examples));
    }

    /// Lists the counts of these signs, which are in order of id. The sign with the most near misses is first.
    pub fn of(&self, signs: &[SignInfo]) -> Vec<SignUsage> {
        let of_sign = |(&id, &Counts { examples, reported, near_misses })| {
            let gloss = find(signs, id).filter(|info| info.examples == examples)?.sign.gloss.clone();
            let teach_again = near_misses >= ENOUGH_MISSES.max(reported / 2);
            Some(SignUsage { id, gloss, reported, near_misses, teach_again })
        };
        let mut usage: Vec<_> = self.0.iter().filter_map(of_sign).collect();
        usage.sort_by_key(|sign| std::cmp::Reverse(sign.near_misses));
        usage
    }
}

fn find(signs: &[SignInfo], id: i64) -> Option<&SignInfo> {
    signs.binary_search_by_key(&id, |info| info.sign.id).ok().map(|place| &signs[place])
}
