//! The taught letters, and how much a moment of fingerspelling looks like each.
//!
//! A moment is described in three ways: by the encoder, which also sees how the hand moves, by the plain
//! geometry of the handshape, and by that geometry without the way that the hand faces. They make different
//! mistakes, so their mean beats each of them.

use alloc::vec::Vec;
use core::time::Duration;

use crate::dtw::handshape;
use crate::features::centre;
use crate::landmarks::{FINGERTIPS, Hand, Point};
use crate::motion::{Motion, STEPS};
use crate::{Embedding, Example, Take};

/// A moment covers this much time, which is enough to see the path of a moving letter such as J.
pub const WINDOW: Duration = Duration::from_millis(270);
/// An example is observed at these shares of its length, which leaves out its rise and its fall.
const KEY_MOMENTS: [f32; 5] = [0.3, 0.4, 0.5, 0.6, 0.7];
/// Every hand is moved to this place, in front of its shoulder, because people spell in different places.
const PLACE: Point = Point::new(-0.45, 0.0);
/// A second hand is part of a letter only if it is this near to the higher one, in shoulder widths.
const JOINED_WITHIN: f32 = 0.6;
/// Fingertips that travel this far in half a window, in shoulder widths, count as half still.
const HALF_STILL: f32 = 0.2;

/// One moment of fingerspelling.
#[derive(Clone)]
pub struct Observation {
    /// The two geometries, and the encoder's embedding if there is an encoder.
    parts: heapless::Vec<Embedding, 3>,
    /// This is 1 for a hand that is held, and falls towards 0 the faster it moves.
    pub(super) stillness: f32,
}

impl Observation {
    /// Observes a window of time. Returns `None` if no hand is in the middle of it.
    pub(super) fn new<E>(
        motion: &Motion,
        embed: impl FnOnce(&Motion) -> Result<Option<Embedding>, E>,
    ) -> Result<Option<Self>, E> {
        let Some(motion) = centred(motion) else { return Ok(None) };
        let [before, after] = [STEPS / 4, STEPS * 3 / 4].map(|step| &motion.steps[step]);
        let travel = |(before, after): (&Option<Hand>, &Option<Hand>)| {
            let (before, after) = before.zip(*after)?;
            Some(FINGERTIPS.iter().map(|&tip| (after[tip] - before[tip]).norm()).sum::<f32>())
        };
        let speed = before.iter().zip(after).filter_map(travel).fold(0.0, f32::max)
            / (FINGERTIPS.len() as f32 * HALF_STILL);
        let parts = handshape(&motion).into_iter().chain(embed(&motion)?).collect();
        Ok(Some(Self { parts, stillness: 1.0 / (1.0 + speed * speed) }))
    }

    pub(super) fn similarity(&self, other: &Self) -> f32 {
        let parts = self.parts.iter().zip(&other.parts);
        parts.map(|(own, other)| own.similarity(other)).sum::<f32>() / self.parts.len() as f32
    }
}

/// Keeps the hands that make the letter, and moves them to [`PLACE`].
fn centred(motion: &Motion) -> Option<Motion> {
    let places = motion.steps[STEPS / 2].map(|hand| hand.as_ref().map(centre));
    let top = places.into_iter().flatten().min_by(|a, b| a.y.total_cmp(&b.y))?;
    let places = places.map(|place| place.filter(|place| (place - top).norm() <= JOINED_WITHIN));
    let shift = match places {
        [Some(left), Some(right)] => -(left + right) / 2.0,
        [Some(left), None] => crate::motion::mirror(PLACE) - left,
        _ => PLACE - top,
    };
    let moved = |hands: [Option<Hand>; 2]| {
        [0, 1].map(|side| places[side].and(hands[side]).map(|hand| hand.map(|point| point + shift)))
    };
    Some(Motion { steps: motion.steps.map(moved), mouth: crate::take::USUAL_MOUTH })
}

/// A taught letter: a few moments from each of its examples.
#[derive(Clone, Default)]
pub struct Letter {
    /// Each part of those moments, with the length of their sum.
    parts: [(Vec<Embedding>, f32); 3],
}

impl Letter {
    /// Adds an example. `embed` is the encoder, which gives `None` if there is none.
    pub fn add_example<E>(
        &mut self,
        take: &Take,
        mut embed: impl FnMut(&Motion) -> Result<Option<Embedding>, E>,
    ) -> Result<(), E> {
        let width = WINDOW.div_duration_f32(take.length().max(WINDOW));
        for middle in KEY_MOMENTS {
            let shares =
                core::array::from_fn(|step| middle + width * ((step as f32 + 0.5) / STEPS as f32 - 0.5));
            let observed = Observation::new(&take.motion_at(shares), &mut embed)?;
            let parts = observed.into_iter().flat_map(|observed| observed.parts);
            self.parts.iter_mut().zip(parts).for_each(|(own, part)| own.0.push(part));
        }
        self.parts.iter_mut().for_each(|(moments, norm)| *norm = Embedding::sum_norm(moments));
        Ok(())
    }

    /// The mean of the similarities to the letter's prototype and to its nearest moment.
    pub(super) fn similarity(&self, observed: &Observation) -> f32 {
        let of_part = |((moments, norm), query): (&(Vec<Embedding>, f32), &Embedding)| {
            let similarities = moments.iter().map(|moment| moment.similarity(query));
            let (sum, nearest) =
                similarities.fold((0.0, -1.0), |(sum, most), next| (sum + next, next.max(most)));
            (sum / norm.max(f32::EPSILON) + nearest) / 2.0
        };
        self.parts.iter().zip(&observed.parts).map(of_part).sum::<f32>() / observed.parts.len() as f32
    }
}
