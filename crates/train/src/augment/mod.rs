//! Turns a clip into a varied input for training.

mod depth;
mod hands;
mod spoter;

use std::convert::Infallible;

use fastrand::Rng;
use fewsign_core::features::features;
use fewsign_core::skeleton::Skeletons;
use fewsign_core::{Layout, Take};

use crate::recipe::{Augment, Recipe};

/// Makes one input. The hands take their shapes from `shapes`, if it is given.
pub fn input(recipe: &Recipe, take: &Take, shapes: Option<&Take>, rng: &mut Rng) -> Vec<f32> {
    match recipe.augment {
        Augment::None {} => {
            let mut views = views(recipe.features, take);
            views.swap_remove(rng.usize(..views.len()))
        }
        Augment::Hands(how) => {
            features(&hands::vary(&how, take, shapes, rng)).as_flattened().as_flattened().into()
        }
        Augment::Spoter {} => spoter::vary(Skeletons::stretched(take), rng).spoter().as_flattened().into(),
    }
}

/// The inputs that the device makes of a sign.
pub fn views(layout: Layout, take: &Take) -> Vec<Vec<f32>> {
    let mut views = Vec::new();
    let Ok(()) = layout.for_each_view(take, |view| -> Result<(), Infallible> {
        views.push(view.into());
        Ok(())
    });
    views
}

/// Evenly spread from `-limit` to `limit`.
pub fn within(rng: &mut Rng, limit: f32) -> f32 {
    (rng.f32() * 2.0 - 1.0) * limit
}
