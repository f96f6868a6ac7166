//! Fits a matcher's threshold and its confidence of being right, on signs that it did not learn from.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use fewsign_core::classifier::Classifier;
use fewsign_core::rejection::{DEFAULT_SLIP, Rejection};
use fewsign_core::support::Nearest;
use nalgebra::{SMatrix, SVector};

use crate::dataset::Sign;
use crate::episodes::{self, Described, Task};

const WAYS: [usize; 6] = [6, 10, 15, 25, 45, 80];
const SHOTS: [usize; 6] = [1, 2, 3, 5, 7, 10];
/// A quarter of the slip among 80 signs takes the threshold that 320 signs do.
const SLIPS: [f32; 4] = [DEFAULT_SLIP / 4.0, DEFAULT_SLIP / 2.0, DEFAULT_SLIP, DEFAULT_SLIP * 3.0];
const EPISODES: usize = 30;
const IMPOSTORS: usize = 100;
const NEWTON_STEPS: usize = 12;
/// With fewer signs than this, too few pairs of them are alike to show where the threshold must be.
const MIN_SIGNS: usize = 30;
/// An encoder is refused if this many times the default `slip` still gets past its fitted threshold.
const MAX_EXCESS: f32 = 2.0;

/// Refuses held-out signs that are too few to support a threshold.
pub fn check_count(signs: &[Sign]) -> Result<()> {
    let repeated = signs.iter().filter(|sign| sign.clips.len() > 1).count();
    ensure!(
        repeated >= MIN_SIGNS,
        "{repeated} signs with two clips or more are held out, and a safe threshold needs {MIN_SIGNS}: use a \
         corpus of {} such signs, or keep the built-in encoder, which learns new signs with no training",
        MIN_SIGNS * 4
    );
    Ok(())
}

/// One query of an episode.
pub struct Trial {
    pub found: Nearest,
    pub taught: bool,
    pub right: bool,
    /// Taught and untaught signs weigh the same in all.
    pub weight: f32,
}

/// Queries of taught and of untaught signs. None if too few signs have enough clips.
pub fn trials(described: &mut Described, signs: &[Sign], task: Task) -> Result<Vec<Trial>> {
    let (mut trials, mut rng) = (Vec::new(), Rng::with_seed(0));
    for episode in episodes::draw(signs, Task { ways: task.ways.min(signs.len() - 1), ..task }, EPISODES) {
        described.teach(&episode)?;
        let impostors = episode.impostors(signs, IMPOSTORS, &mut rng);
        for (queries, taught) in [(&episode.queries, true), (&impostors, false)] {
            for &query in queries {
                let found = described.matcher.classify(described.example(query), Classifier::Blend)?;
                trials.extend(found.map(|found| Trial {
                    found,
                    taught,
                    right: episode.sign(found.sign) == query.0,
                    weight: 1.0 / queries.len() as f32,
                }));
            }
        }
    }
    Ok(trials)
}

/// Fits the threshold and the confidence, for the weight of the background that the matcher already has.
pub fn rejection(described: &mut Described, signs: &[Sign]) -> Result<Rejection> {
    let unfitted = described.matcher.rejection();
    let by_score = |a: &Nearest, b: &Nearest| unfitted.normalised(a).total_cmp(&unfitted.normalised(b));
    let (mut all, mut thresholds) = (Vec::new(), Vec::new());
    for task in WAYS.iter().flat_map(|&ways| SHOTS.map(|shots| Task { ways, shots })) {
        let trials = trials(described, signs, task)?;
        let untaught = || trials.iter().filter(|trial| !trial.taught).map(|trial| trial.found);
        let mut slipping: Vec<Nearest> = untaught().filter(Rejection::is_unambiguous).collect();
        slipping.sort_by(|a, b| by_score(b, a));
        for slip in SLIPS {
            // If fewer than that could slip through at all, the threshold keeps every one out.
            let found = slipping.get((untaught().count() as f32 * slip) as usize).copied();
            let Some(found) = found.or_else(|| untaught().max_by(by_score)) else {
                continue;
            };
            let (Nearest { vocabulary_size, examples, .. }, score) = (found, unfitted.normalised(&found));
            log::debug!(
                "{vocabulary_size} signs, {examples} examples: {slip} of untaught signs score above {score:.3}"
            );
            thresholds.push((Rejection::threshold_terms(vocabulary_size, examples, slip), score, 1.0));
        }
        all.extend(trials);
    }
    let fitted = least_squares(thresholds.into_iter(), 1e-4).zip(logistic(&all, unfitted));
    let (threshold, confidence) = fitted.context("the held-out signs have one clip each: add clips")?;
    let rejection = Rejection { threshold, confidence, ..unfitted };
    let untaught = || all.iter().filter(|trial| !trial.taught).map(|trial| &trial.found);
    let slips =
        |found: &&Nearest| Rejection::is_unambiguous(found) && rejection.margin(found, DEFAULT_SLIP) >= 0.0;
    let slipped = untaught().filter(slips).count() as f32 / untaught().count() as f32;
    ensure!(
        slipped <= DEFAULT_SLIP * MAX_EXCESS,
        "this encoder would give a gloss to {:.0}% of untaught signs, because they look alike to it: train it \
         for longer, or on more signs",
        slipped * 100.0
    );
    Ok(rejection)
}

/// Each row has terms, a target and a weight. `ridge` leaves at 0 the weight of any term but the
/// first that a small corpus says nothing about.
fn least_squares<const N: usize>(
    rows: impl Iterator<Item = ([f32; N], f32, f32)>,
    ridge: f64,
) -> Option<[f32; N]> {
    let mut normal = SMatrix::<f64, N, N>::from_fn(|i, j| if i == j && i > 0 { ridge } else { 0.0 });
    let mut targets = SVector::<f64, N>::zeros();
    for (terms, target, weight) in rows {
        let terms = SVector::from(terms).cast::<f64>();
        normal += terms * terms.transpose() * f64::from(weight);
        targets += terms * f64::from(target * weight);
    }
    Some(normal.cholesky()?.solve(&targets).cast::<f32>().into())
}

/// Logistic regression, by reweighted least squares.
fn logistic(trials: &[Trial], unfitted: Rejection) -> Option<[f32; 5]> {
    (0..NEWTON_STEPS).try_fold([0.0; 5], |confidence, _| {
        let row = |trial: &Trial| {
            let guess =
                Rejection { confidence, ..unfitted }.fitted_confidence(&trial.found).clamp(1e-4, 1.0 - 1e-4);
            let (odds, slope) = ((guess / (1.0 - guess)).ln(), guess * (1.0 - guess));
            (
                unfitted.confidence_terms(&trial.found),
                odds + (f32::from(trial.right) - guess) / slope,
                slope * trial.weight,
            )
        };
        least_squares(trials.iter().map(row), 1e-2)
    })
}
