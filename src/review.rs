//! Tries each taught example against the others, to find odd takes and signs that are too alike.

use std::collections::BTreeMap;

use fewsign_core::rejection::Rejection;
use fewsign_core::support::Match;

use crate::recogniser::Recogniser;

/// An example is odd if the others of its sign would turn it down even at this slip.
const ODD_SLIP: f32 = 0.3;
/// Another sign is too like an example if it would be accepted, and scores no more than this below
/// the example's own sign, ...
const TOO_CLOSE: f32 = 0.08;
/// ... or, where that has no other example, would be accepted even at this slip.
const LONE_SLIP: f32 = 0.002;

/// What was found about one sign. Signs are counted in the recogniser's order.
#[derive(Default)]
pub struct Findings {
    pub examples: usize,
    /// How many of them are nearer to the rest of their sign than to any other sign.
    pub right: usize,
    /// Those that disagree with the rest, counted from 0.
    pub odd: Vec<usize>,
    /// Signs that are too like some of them, with how many.
    pub alike: BTreeMap<usize, usize>,
    /// The sign that is its mirror image.
    pub mirror: Option<usize>,
}

pub fn review(recogniser: &mut Recogniser, sign: usize) -> Findings {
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
        findings.mirror = findings.mirror.or(review.mirror);
        findings.examples += 1;
    }
    findings
}
