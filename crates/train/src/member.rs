//! Trains one network of an encoder.

use std::f64::consts::PI;
use std::time::Instant;

use anyhow::{Result, ensure};
use burn::module::ParamGroup;
use burn::optim::decay::WeightDecayConfig;
use burn::optim::{AdamWConfig, AdjustLrFn, ModuleOptimizer, MuonConfig, SgdConfig};
use burn::tensor::{Bytes, Device, Tensor};
use fastrand::Rng;
use fewsign_signer::Lexeme;
use indicatif::ProgressBar;
use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::dataset::{Sign, Split};
use crate::network::tensors::Tensors;
use crate::network::weights::{Saved, Weights, id, values};
use crate::network::{Blocks, Encoded, encode, linear_layers, several_signs};
use crate::provenance::Exported;
use crate::recipe::{Loss, Optimiser, Recipe, Schedule};
use crate::run::{Checkpoint, Epoch, Run};
use crate::sample::Sample;
use crate::teacher::Teacher;
use crate::{augment, centres, epoch, loss};

/// The share of a one-cycle schedule in which the rate climbs.
const WARM_UP: f64 = 0.15;
/// A plateau is this many epochs with no new low in the held-out loss. Each cuts the rate tenfold.
const PATIENCE: usize = 10;
/// Masking hides runs of this many steps, ...
const MASK_RUN: usize = 3;
/// ... each with this chance.
const MASK_CHANCE: f32 = 0.35;

pub struct Member<'a> {
    pub run: &'a Run,
    pub index: usize,
    pub split: &'a Split<'a>,
    pub device: &'a Device,
    pub simulated: &'a [Lexeme],
    pub teacher: Option<&'a Exported>,
}

impl Member<'_> {
    /// Trains from the last checkpoint, or else from `start`, saving after each epoch.
    pub fn train(&self, start: Saved, progress: &ProgressBar) -> Result<()> {
        let (recipe, training) = (&self.run.recipe, &self.run.recipe.training);
        let checkpoint =
            self.run.load(self.index)?.unwrap_or(Checkpoint { weights: start, ..Checkpoint::default() });
        let Checkpoint { mut weights, optimiser: state, mut history } = checkpoint;
        let mut optimiser = optimiser(recipe);
        let epochs = training.masking_epochs + training.epochs;
        if (1..epochs).contains(&history.len()) {
            optimiser = optimiser.from_bytes(Bytes::from_bytes_vec(state))?;
            log::info!("member {} resumes after epoch {}", self.index, history.len());
        }
        if history.is_empty() && !weights.is_empty() && matches!(recipe.loss, Loss::Cosine { .. }) {
            let (signs, mut rng) = (&self.split.train, self.rng_for(0));
            let samples = (
                epoch::batches(recipe, signs, self.rng_for(1), &mut rng).concat(),
                epoch::classes(recipe, signs),
            );
            let input = |sample: &Sample| sample.input(recipe, signs, self.simulated, &mut rng);
            weights.insert(
                loss::CENTRES.into(),
                centres::imprint(recipe, &weights, self.device, samples, input),
            );
        }
        let mut weights = Weights::new(weights, self.rng_for(0).u64(..), self.device.clone().autodiff());
        progress.inc(history.len() as u64);
        while history.len() < epochs {
            let started = Instant::now();
            let loss = self.epoch(&mut weights, &mut optimiser, &history)?;
            ensure!(loss.is_finite(), "training has diverged: lower `training.rate`");
            let (seconds, saved) = (started.elapsed().as_secs_f32(), weights.save());
            let (held_out_loss, held_out_accuracy) =
                validate(recipe, &saved, &self.split.held_out, self.device);
            history.push(Epoch { loss, held_out_loss, held_out_accuracy, seconds });
            let mut checkpoint =
                Checkpoint { weights: saved, optimiser: Vec::new(), history: history.clone() };
            // A finished member keeps only what an export needs, which is a small part.
            if history.len() < epochs {
                checkpoint.optimiser = optimiser.into_bytes()?.to_vec();
            } else {
                checkpoint.weights.retain(|name, _| !name.starts_with("loss."));
            }
            self.run.save(self.index, &checkpoint)?;
            let (member, epoch) = (self.index, history.len());
            progress.suspend(|| {
                log::info!("member {member}, epoch {epoch} of {epochs}: loss {loss:.4}, held-out {held_out_accuracy:.1}%, {seconds:.1} s");
            });
            progress.inc(1);
        }
        Ok(())
    }

    /// Randomness that depends only on the seed, the member and `purpose`.
    fn rng_for(&self, purpose: u64) -> Rng {
        let mixed = [self.index as u64, purpose]
            .iter()
            .fold(self.run.recipe.seed, |seed, part| Rng::with_seed(seed).u64(..) ^ part);
        Rng::with_seed(mixed).fork()
    }

    /// Returns the mean loss.
    fn epoch(
        &self,
        weights: &mut Weights,
        optimiser: &mut ModuleOptimizer,
        history: &[Epoch],
    ) -> Result<f32> {
        let (recipe, signs) = (&self.run.recipe, &self.split.train);
        let mut rng = self.rng_for(2 + history.len() as u64);
        let mut teacher = self.teacher.map(|encoder| Teacher::new(encoder, self.device)).transpose()?;
        let batches = epoch::batches(recipe, signs, self.rng_for(1), &mut rng);
        let (mut total, mut seeds, simulated) = (0.0, rng.fork(), self.simulated);
        std::thread::scope(|scope| {
            // All the cores make the next batches while the device works on this one.
            let (sender, made) = std::sync::mpsc::sync_channel(2);
            let batches = &batches;
            scope.spawn(move || {
                batches.iter().try_for_each(|batch| {
                    let samples: Vec<_> = batch.iter().map(|sample| (sample, seeds.fork())).collect();
                    let input =
                        |(sample, mut rng): (&Sample, Rng)| sample.input(recipe, signs, simulated, &mut rng);
                    sender.send(samples.into_par_iter().map(input).collect::<Vec<_>>())
                })
            });
            for (index, (batch, inputs)) in batches.iter().zip(made).enumerate() {
                let dropout = Some((recipe.network.dropout, rng.fork())).filter(|dropout| dropout.0 > 0.0);
                let mut blocks =
                    Tensors { weights, signs: batch.len(), rows: recipe.features.shape()[1], dropout };
                let loss = match history.len() < recipe.training.masking_epochs {
                    true => masked_loss(recipe, &mut blocks, &inputs, &mut rng),
                    false => self.loss(&mut blocks, batch, &inputs, teacher.as_mut()),
                };
                weights.descend(
                    optimiser,
                    rate(recipe, history, (index as f64 + 0.5) / batches.len() as f64),
                    &loss,
                );
                total += loss.into_scalar::<f32>();
            }
        });
        Ok(total / batches.len() as f32)
    }

    fn loss(
        &self,
        blocks: &mut Tensors,
        batch: &[Sample],
        inputs: &[Vec<f32>],
        teacher: Option<&mut Teacher>,
    ) -> Tensor<1> {
        let recipe = &self.run.recipe;
        let input = blocks.input(inputs, recipe.features.shape());
        let Encoded { embedding: embeddings, pooled, .. } = encode(blocks, &recipe.network, input.clone());
        let (labels, classes): (Vec<_>, _) =
            (batch.iter().map(|s| s.class).collect(), epoch::classes(recipe, &self.split.train));
        let mut loss = loss::classification(recipe.loss, blocks, embeddings.clone(), &labels, classes);
        if recipe.counts_signs() {
            let labels: Vec<_> = batch.iter().map(Sample::several_signs).collect();
            loss = loss + loss::binary(several_signs(blocks, pooled), &labels);
        }
        let Some(teacher) = teacher else { return loss };
        let taught = teacher.similarities(&input, batch.len());
        loss + loss::distillation(embeddings, taught) * recipe.training.distillation
    }
}

fn optimiser(Recipe { training, network, .. }: &Recipe) -> ModuleOptimizer {
    let adamw = AdamWConfig::new().with_weight_decay(training.weight_decay).with_epsilon(1e-8).init();
    match training.optimiser {
        Optimiser::Adamw => adamw,
        Optimiser::Muon => {
            let muon = MuonConfig::new()
                .with_weight_decay(Some(WeightDecayConfig::new(training.weight_decay)))
                .with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW);
            let linear = ParamGroup::from_ids(linear_layers(network).map(|name| id(&name)).collect());
            adamw.with_group(linear, muon.build(), None)
        }
        Optimiser::Sgd => SgdConfig::new().init(),
    }
}

/// Trains a recipe's network for one step on noise, to show that a device can run all of it.
pub fn trial_step(recipe: &Recipe, device: &Device) -> Result<()> {
    let (shape, labels, mut rng) = (recipe.features.shape(), [0, 0, 1, 1, 0, 1], Rng::with_seed(0));
    let inputs = labels.map(|_| (0..shape.iter().product()).map(|_| rng.f32()).collect());
    let mut weights = Weights::new(Saved::new(), 0, device.clone().autodiff());
    let mut blocks = Tensors { weights: &mut weights, signs: labels.len(), rows: shape[1], dropout: None };
    let input = blocks.input(&inputs, shape);
    let embeddings = encode(&mut blocks, &recipe.network, input).embedding;
    let loss = loss::classification(recipe.loss, &mut blocks, embeddings, &labels, 2);
    weights.descend(&mut optimiser(recipe), recipe.training.rate, &loss);
    ensure!(
        weights.save().values().flatten().all(|weight| weight.is_finite()),
        "its results are not numbers"
    );
    Ok(())
}

fn masked_loss(recipe: &Recipe, blocks: &mut Tensors, inputs: &[Vec<f32>], rng: &mut Rng) -> Tensor<1> {
    let shape @ [_, rows, width] = recipe.features.shape();
    let mut shown = inputs.to_vec();
    let runs = shown.iter_mut().flat_map(|input| input.chunks_mut(MASK_RUN * rows * width));
    runs.filter(|_| rng.f32() < MASK_CHANCE).for_each(|run| run.fill(0.0));
    let shown = blocks.input(&shown, shape);
    let hidden = blocks.join_rows(blocks.input(inputs, shape) - shown.clone());
    let steps = encode(blocks, &recipe.network, shown).steps;
    loss::reconstruction(blocks, steps, hidden)
}

/// The learning rate, at `share` of the way through the epoch that follows `history`.
fn rate(recipe: &Recipe, history: &[Epoch], share: f64) -> f64 {
    let training = &recipe.training;
    let (history, epochs) = match history.get(training.masking_epochs..) {
        Some(since_masking) => (since_masking, training.epochs),
        None => (history, training.masking_epochs),
    };
    let factor = match training.schedule {
        Schedule::OneCycle => match (history.len() as f64 + share) / epochs as f64 {
            done if done < WARM_UP => done / WARM_UP,
            done => (1.0 + (PI * (done - WARM_UP) / (1.0 - WARM_UP)).cos()) / 2.0,
        },
        Schedule::Plateau => {
            let (mut factor, mut lowest, mut waited) = (1.0, f32::INFINITY, 0);
            for epoch in history {
                (lowest, waited) = if epoch.held_out_loss < lowest {
                    (epoch.held_out_loss, 0)
                } else {
                    (lowest, waited + 1)
                };
                if waited == PATIENCE {
                    (factor, waited) = (factor / 10.0, 0);
                }
            }
            factor
        }
    };
    training.rate * factor
}

/// One member's embeddings of `inputs`, a column each.
pub fn embed(recipe: &Recipe, weights: &Saved, inputs: &[Vec<f32>], device: &Device) -> DMatrix<f32> {
    let (shape, mut weights) = (recipe.features.shape(), Weights::new(weights.clone(), 0, device.clone()));
    let embed = |inputs: &[Vec<f32>]| {
        let mut blocks =
            Tensors { weights: &mut weights, signs: inputs.len(), rows: shape[1], dropout: None };
        let input = blocks.input(inputs, shape);
        values(encode(&mut blocks, &recipe.network, input).embedding)
    };
    let all: Vec<f32> = inputs.chunks(128).flat_map(embed).collect();
    DMatrix::from_vec(all.len() / inputs.len(), inputs.len(), all)
}

/// The loss and the accuracy, in per cent, of taking each held-out clip for its nearest neighbours.
fn validate(recipe: &Recipe, weights: &Saved, signs: &[Sign], device: &Device) -> (f32, f32) {
    const SHARPNESS: f32 = 16.0;
    let clips = signs.iter().enumerate().flat_map(|(sign, s)| s.clips.iter().map(move |clip| (sign, clip)));
    let (labels, inputs): (Vec<_>, Vec<_>) =
        clips.map(|(sign, clip)| (sign, augment::views(recipe.features, &clip.take).swap_remove(0))).unzip();
    let mut embeddings = embed(recipe, weights, &inputs, device);
    let mean = embeddings.column_mean();
    embeddings.column_iter_mut().for_each(|mut column| column.copy_from(&(&column - &mean).normalize()));
    let mut odds = (embeddings.transpose() * &embeddings).map(|cosine| (cosine * SHARPNESS).exp());
    odds.fill_diagonal(0.0);
    let (mut loss, mut right) = (0.0, 0.0);
    for (odds, sign) in odds.column_iter().zip(&labels) {
        let same: f32 = odds.iter().zip(&labels).filter(|other| other.1 == sign).map(|other| other.0).sum();
        loss -= (same / odds.sum()).max(1e-9).ln();
        right += if labels[odds.argmax().0] == *sign { 100.0 } else { 0.0 };
    }
    (loss / labels.len() as f32, right / labels.len() as f32)
}
