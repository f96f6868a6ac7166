//! Which clips an epoch shows, and in which batches.

use fastrand::Rng;

use crate::dataset::Sign;
use crate::recipe::{Loss, Recipe};
use crate::sample::{Sample, Source};

/// Every clip once.
pub fn real_samples(signs: &[Sign]) -> Vec<Sample> {
    let clips = signs
        .iter()
        .enumerate()
        .flat_map(|(index, sign)| (0..sign.clips.len()).map(move |clip| (index, clip)));
    clips.map(Sample::real).collect()
}

/// Invented signs, on a small corpus no more than it has pairs for.
fn invented_count(recipe: &Recipe, signs: &[Sign]) -> usize {
    (recipe.data.invented_signs + recipe.data.compound_signs).min(signs.len().pow(2) / 8)
}

/// Simulated signs, and the compounds that are made of them.
fn simulated_count(recipe: &Recipe) -> usize {
    (recipe.data.simulated_signs as f32 * (1.0 + recipe.data.simulated_compounds)) as usize
}

/// Recorded, invented and simulated signs.
pub fn classes(recipe: &Recipe, signs: &[Sign]) -> usize {
    signs.len() + invented_count(recipe, signs) + simulated_count(recipe)
}

/// `lasting` is the same in every epoch, and fixes the invented signs and the triplets. A batch of
/// triplets has its anchors, then their positives, then their negatives.
pub fn batches(recipe: &Recipe, signs: &[Sign], mut lasting: Rng, rng: &mut Rng) -> Vec<Vec<Sample>> {
    let any_clip = |sign: usize, rng: &mut Rng| (sign, rng.usize(..signs[sign].clips.len()));
    let other_than = |taken: usize, len: usize, rng: &mut Rng| (taken + rng.usize(1..len)) % len;
    if let Loss::Triplet { triplets, .. } = recipe.loss {
        let repeated: Vec<usize> = (0..signs.len()).filter(|&sign| signs[sign].clips.len() > 1).collect();
        let triplet = |_| {
            let anchor @ (sign, clip) = any_clip(repeated[lasting.usize(..repeated.len())], &mut lasting);
            let positive = (sign, other_than(clip, signs[sign].clips.len(), &mut lasting));
            [anchor, positive, any_clip(other_than(sign, signs.len(), &mut lasting), &mut lasting)]
                .map(Sample::real)
        };
        let mut triplets: Vec<[Sample; 3]> = (0..triplets.max(1)).map(triplet).collect();
        rng.shuffle(&mut triplets);
        let batch = |triplets: &[[Sample; 3]]| {
            (0..3).flat_map(|role| triplets.iter().map(move |t| t[role])).collect()
        };
        return triplets.chunks(recipe.training.batch / 3).map(batch).collect();
    }
    let pair = |_| {
        let path = lasting.usize(..signs.len());
        (path, other_than(path, signs.len(), &mut lasting))
    };
    let invented: Vec<(usize, usize)> = (0..invented_count(recipe, signs)).map(pair).collect();
    let data = &recipe.data;
    let mut samples = real_samples(signs).repeat(1 + data.extra_passes);
    for Sample { class, source } in &mut samples {
        let Source::Recorded(clip) = *source else { continue };
        match rng.f32() {
            lot if lot < data.swapped_shapes => *source = Source::Grafted(clip, any_clip(*class, rng)),
            lot if lot < data.swapped_shapes + data.in_a_phrase => *source = Source::Spliced(clip, None),
            _ => {}
        }
    }
    let extra = if invented.is_empty() { 0.0 } else { samples.len() as f32 * data.invented_share };
    samples.extend((0..extra as usize).map(|_| {
        let index = rng.usize(..invented.len());
        let (first, second) = (any_clip(invented[index].0, rng), invented[index].1);
        // A small corpus has fewer of both kinds, in the same proportion.
        let source = match index * (data.invented_signs + data.compound_signs)
            < data.invented_signs * invented.len()
        {
            true => Source::Grafted(first, any_clip(second, rng)),
            false => Source::Spliced(first, Some(second)),
        };
        Sample { class: signs.len() + index, source }
    }));
    let seconds: Vec<usize> = (data.simulated_signs..simulated_count(recipe))
        .map(|_| lasting.usize(..data.simulated_signs))
        .collect();
    samples.extend((0..data.simulated_clips).map(|_| {
        let index = rng.usize(..simulated_count(recipe));
        let source = match index.checked_sub(data.simulated_signs) {
            Some(first) => Source::Simulated(first, Some(seconds[first])),
            None => Source::Simulated(index, None),
        };
        Sample { class: signs.len() + invented.len() + index, source }
    }));
    rng.shuffle(&mut samples);
    // A short last batch would have poor statistics, and the shuffle leaves out others next time.
    samples.chunks_exact(recipe.training.batch.min(samples.len())).map(<[Sample]>::to_vec).collect()
}
