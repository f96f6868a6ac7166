//! Fits the rejection threshold to how near untaught signs come to taught ones.

use anyhow::{Context, Result};
use fastrand::Rng;
use fewsign_core::classifier::Classifier;
use fewsign_core::rejection::{DEFAULT_SLIP, Rejection};
use nalgebra::{Matrix3, Vector3};

use crate::dataset::Sign;
use crate::episodes::{self, Described, Task};

const WAYS: [usize; 5] = [5, 10, 20, 40, 80];
const SHOTS: [usize; 4] = [1, 2, 3, 5];
const SLIPS: [f32; 3] = [DEFAULT_SLIP / 2.0, DEFAULT_SLIP, DEFAULT_SLIP * 2.0];
const EPISODES: usize = 30;
const STRANGERS: usize = 100;

/// `signs` must be ones that the matcher did not learn from.
pub fn rejection(described: &mut Described, signs: &[Sign]) -> Result<Rejection> {
    // Least squares. The small diagonal leaves at 0 a weight that a small corpus says nothing about.
    let (mut normal, mut target) =
        (Matrix3::<f64>::from_diagonal(&Vector3::new(0.0, 1e-4, 1e-4)), Vector3::zeros());
    let mut rng = Rng::with_seed(0);
    for task in
        WAYS.iter().flat_map(|&ways| SHOTS.map(|shots| Task { ways: ways.min(signs.len() - 1), shots }))
    {
        let (mut scores, mut taught) = (Vec::new(), 0);
        for episode in episodes::draw(signs, task, EPISODES) {
            described.teach(&episode)?;
            taught = episode.support.len();
            let untaught: Vec<usize> =
                (0..signs.len()).filter(|&s| episode.support.iter().all(|clips| clips[0].0 != s)).collect();
            for _ in 0..STRANGERS {
                let sign = untaught[rng.usize(..untaught.len())];
                let stranger = described.example((sign, rng.usize(..signs[sign].clips.len())));
                scores.extend(
                    described.matcher.classify(stranger, Classifier::Blend)?.map(|found| found.score),
                );
            }
        }
        scores.sort_by(|a, b| b.total_cmp(a));
        for slip in SLIPS {
            let Some(&threshold) = scores.get((scores.len() as f32 * slip) as usize) else { continue };
            log::debug!("{task}: {slip} of untaught signs score above {threshold:.3}");
            let terms = Vector3::from(Rejection::terms(taught, task.shots, slip)).cast::<f64>();
            normal += terms * terms.transpose();
            target += terms * f64::from(threshold);
        }
    }
    let weights = normal.lu().solve(&target).context("the held-out signs have one clip each: add clips")?;
    Ok(Rejection { weights: weights.cast::<f32>().into() })
}
