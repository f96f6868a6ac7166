//! Names the sign in a whole clip, and explains the answer.

use std::fmt;

use fewsign_core::{Event, Frame, Role, UnknownReason};
use serde::Serialize;

use crate::{Decoder, Result};

/// The taught example that a clip is most like.
#[derive(Clone, Debug, Serialize)]
pub struct NearestExample {
    /// Its sign's gloss.
    pub gloss: String,
    /// Its take number, or `None` if it is a field example.
    pub take: Option<usize>,
    /// How similar the two are, up to 1.
    pub similarity: f32,
}

/// The first sign that `run` reports for a clip, or else the sign that is nearest to the whole clip.
#[derive(Clone, Debug, Serialize)]
pub struct Classification {
    /// The sign's gloss.
    pub gloss: String,
    /// The probability that it is right.
    pub score: f32,
    /// Whether `run` reports it.
    pub accepted: bool,
    /// The reasons for that.
    #[serde(skip)]
    pub explanation: Explanation,
}

/// Why a clip was accepted or refused.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// The cause in words, for people.
    pub why: String,
    /// The reason of the first `unknown` that `run` reports, if it reports one.
    pub reason: Option<UnknownReason>,
    /// How far the whole clip's best score is above its threshold. It is negative if the score is below.
    pub margin: f32,
    /// The taught example that the clip is most like, of any sign.
    pub nearest_example: Option<NearestExample>,
    /// What `run` reports about each movement in the clip.
    pub events: Vec<Event>,
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.why)?;
        let Some(NearestExample { gloss, take, similarity }) = &self.nearest_example else { return Ok(()) };
        let example = take.map_or("a field example".into(), |take| format!("take {take}"));
        write!(f, "; it is most like {example} of {gloss:?} ({similarity:.2})")
    }
}

impl Decoder {
    /// Names the sign in a clip, as `run` would. Returns `None` if none is taught.
    pub fn classify(&mut self, frames: &[Frame]) -> Result<Option<Classification>> {
        let matched = self.session.posture().with_take(frames, |take| self.matcher.best_match(take))??;
        let Some(matched) = matched else { return Ok(None) };
        let nearest = self.session.signs()[matched.sign].clone();
        let mut events = self.play(frames)?;
        events.retain(|event| event.movement().is_some());
        let reported = events.iter().find_map(|event| match event {
            Event::Sign { gloss, score, .. } => Some((gloss.clone(), *score)),
            _ => None,
        });
        let reason = events.iter().find_map(|event| match event {
            Event::Unknown { reason, .. } => Some(*reason),
            _ => None,
        });
        let why = match (&reported, reason) {
            (Some((gloss, _)), _) if *gloss == nearest.gloss => "it is reported".into(),
            (Some(_), _) => {
                format!("part of it is reported, though the whole is nearer to {:?}", nearest.gloss)
            }
            _ if nearest.role != Role::Word => format!("the nearest sign's role is `{}`", nearest.role),
            (_, Some(UnknownReason::HandsLost)) => {
                "the hands are lost: keep them in view and well lit".into()
            }
            (_, Some(UnknownReason::TooShort)) => "it is much shorter than the sign's examples".into(),
            (_, Some(UnknownReason::OffMenu)) => "the sign is not on the menu".into(),
            _ if matched.net_margin() < 0.0 => {
                format!(
                    "its score is {:.2} below the threshold: add examples, or raise `slip`",
                    -matched.net_margin()
                )
            }
            _ if matched.has_rival => "another sign is as near: see `fewsign signs check`".into(),
            _ if !matched.unambiguous => "it is more like fidgeting than like the sign: add examples".into(),
            (_, Some(_)) => {
                "the whole clip matches, but no one movement in it does: cut it to one sign".into()
            }
            (_, None) => "no hand is raised for long enough: sign above the waist".into(),
        };
        let (accepted, nearest_example) = (reported.is_some(), self.nearest_example(frames)?);
        let explanation = Explanation { why, reason, margin: matched.net_margin(), nearest_example, events };
        let (gloss, score) = reported.unwrap_or((nearest.gloss, matched.confidence));
        Ok(Some(Classification { gloss, score, accepted, explanation }))
    }

    pub(crate) fn nearest_example(&mut self, frames: &[Frame]) -> Result<Option<NearestExample>> {
        let query = self.session.posture().with_take(frames, |take| self.matcher.describe(take, false))??;
        Ok(self.matcher.nearest_example(&query)?.map(|(sign, example, similarity)| NearestExample {
            gloss: self.session.signs()[sign].gloss.clone(),
            take: self.take_numbers[sign].get(example).copied(),
            similarity,
        }))
    }
}
