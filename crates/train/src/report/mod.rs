//! One self-contained HTML page about some encoders.

mod plots;

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use fewsign_core::classifier::Classifier;
use fewsign_infer::Encoder;
use html_escape::encode_text;

use crate::dataset::{self, Sign};
use crate::episodes::{ClipId, Described, Episode, Task};
use crate::evaluate::{Candidate, Evaluation, breakdown};
use crate::provenance::Exported;
use crate::run::Epoch;
use crate::{augment, calibrate, run};

/// The pictures show this many signs, those with the most clips.
const SHOWN_SIGNS: usize = 16;
/// And this many clips of each.
const SHOWN_CLIPS: usize = 25;

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    evaluation: Evaluation,
    /// The HTML file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let clips = dataset::load(&self.evaluation.corpus)?;
        let (signs, mut candidates) = self.evaluation.prepare(&clips, false)?;
        let table = self.evaluation.table(&signs, &mut candidates)?;
        print!("{table}");
        let mut page = String::from(include_str!("head.html"));
        let corpus = self.evaluation.corpus.file_name().unwrap_or_default().to_string_lossy();
        write!(
            page,
            "<p>Per cent right, with 95% intervals over episodes, on {} signs of {}.",
            signs.len(),
            encode_text(&corpus)
        )?;
        page += &table.to_html();
        for candidate in &mut candidates {
            self.section(&mut page, &signs, candidate)?;
        }
        run::write(&self.output, page.as_bytes())?;
        log::info!("wrote {}", self.output.display());
        Ok(())
    }

    fn section(&self, page: &mut String, signs: &[Sign], candidate: &mut Candidate) -> Result<()> {
        let (Evaluation { tasks, classifiers, .. }, Candidate { name, exported, described }) =
            (&self.evaluation, candidate);
        let (task, classifier) = (tasks[0], classifiers[0]);
        let episodes = self.evaluation.draw(signs, task);
        write!(
            page,
            "<h2>{}</h2><h3>By hands and by signer</h3><p>{}, {}.",
            encode_text(name),
            task.as_drawn(&episodes),
            classifier.name()
        )?;
        *page += &breakdown(signs, &episodes, described, classifier)?.to_html();

        *page += "<h3>Reliability</h3><p>How often a match is right, against its score, where half of the signs shown are taught. Each point is a tenth of the range.</p>";
        *page += &plots::reliability(&reliability(signs, tasks, described)?)?;

        // The signs are in order of how many clips they have.
        let shown = &signs[..signs.len().min(SHOWN_SIGNS)];
        let episodes = self.evaluation.draw(shown, Task { ways: shown.len(), ..task });
        write!(
            page,
            "<h3>Confusion matrix</h3><p>What each row's sign was taken for, in per cent, at {}-shot.",
            task.shots
        )?;
        *page += &confusion(shown, &episodes, described, classifier)?;
        *page += "<h3>t-SNE</h3><p>Each point is a clip. Clips that the matcher finds alike lie close together.</p>";
        *page += &map(shown, described)?;
        let Some(exported) = exported else { return Ok(()) };
        *page += "<h3>Attention</h3>";
        *page += &attention(shown, exported)?;
        *page += "<h3>Training</h3>";
        let history =
            |value: fn(&Epoch) -> f32| exported.provenance.history.iter().map(value).collect::<Vec<_>>();
        *page += &plots::curve("training loss", &history(|epoch| epoch.loss))?;
        *page += &plots::curve("held-out loss", &history(|epoch| epoch.held_out_loss))?;
        *page += &plots::curve("held-out % right", &history(|epoch| epoch.held_out_accuracy))?;
        Ok(write!(
            page,
            "<details><summary>Recipe</summary><pre>{}</pre></details>",
            encode_text(&exported.provenance.recipe)
        )?)
    }
}

/// The mean score and the share that is right, in each tenth of the range of scores.
fn reliability(signs: &[Sign], tasks: &[Task], described: &mut Described) -> Result<Vec<(f32, f32)>> {
    let (rejection, mut bins) = (described.matcher.rejection(), [[0.0; 3]; 10]);
    for &task in tasks {
        for trial in calibrate::trials(described, signs, task)? {
            let chance = rejection.confidence(&trial.found);
            let [weight, chances, right] = &mut bins[((chance * 10.0) as usize).min(9)];
            *weight += trial.weight;
            *chances += trial.weight * chance;
            *right += if trial.right { trial.weight } else { 0.0 };
        }
    }
    let points = bins
        .iter()
        .filter(|bin| bin[0] > 0.0)
        .map(|[weight, chances, right]| (chances / weight, right / weight));
    Ok(points
        .inspect(|(score, right)| log::debug!("at a score of {score:.3}, {right:.3} are right"))
        .collect())
}

fn confusion(
    signs: &[Sign],
    episodes: &[Episode],
    described: &mut Described,
    classifier: Classifier,
) -> Result<String> {
    let mut rows: Vec<(&str, Vec<f32>)> =
        signs.iter().map(|sign| (sign.gloss, vec![0.0; signs.len()])).collect();
    for episode in episodes {
        for (answer, query) in
            described.answers(episode, classifier, false)?.into_iter().zip(&episode.queries)
        {
            rows[query.0].1[answer] += 1.0;
        }
    }
    rows.iter_mut().for_each(|row| to_shares(&mut row.1));
    Ok(plots::heat_table(&signs.iter().map(|sign| sign.gloss.into()).collect::<Vec<_>>(), &rows))
}

fn to_shares(values: &mut [f32]) {
    let total = values.iter().sum::<f32>().max(f32::EPSILON);
    values.iter_mut().for_each(|value| *value /= total);
}

fn map(signs: &[Sign], described: &Described) -> Result<String> {
    let of_sign =
        |(index, sign): (usize, &Sign)| (0..sign.clips.len().min(SHOWN_CLIPS)).map(move |clip| (index, clip));
    let clips: Vec<ClipId> = signs.iter().enumerate().flat_map(of_sign).collect();
    let pairs = clips.iter().flat_map(|&a| clips.iter().map(move |&b| (a, b)));
    let squared: Vec<f32> =
        pairs.map(|(a, b)| Ok((2.0 - 2.0 * described.similarity(a, b)?).max(0.0))).collect::<Result<_>>()?;
    let (indices, mut rng): (Vec<usize>, _) = ((0..clips.len()).collect(), fastrand::Rng::with_seed(0));
    let start: Vec<f32> = (0..clips.len() * 2).map(|_| (rng.f32() - 0.5) * 1e-4).collect();
    let mut tsne = bhtsne::tSNE::<f32, usize>::new(&indices);
    tsne.perplexity(((clips.len() - 1) as f32 / 3.1).min(12.0)).learning_rate(50.0).initial_embedding(start);
    let points = tsne.exact(|a, b| squared[a * clips.len() + b]).embedding();
    let mut groups: Vec<(&str, Vec<(f32, f32)>)> =
        signs.iter().map(|sign| (sign.gloss, Vec::new())).collect();
    clips
        .iter()
        .zip(points.as_chunks::<2>().0)
        .for_each(|(clip, point)| groups[clip.0].1.push((point[0], point[1])));
    plots::scatter(&groups)
}

/// What the pooled output reads in the last block, averaged over heads and over a sign's clips.
fn attention(signs: &[Sign], exported: &Exported) -> Result<String> {
    let (mut encoder, heads) = (Encoder::new(&exported.model)?, exported.recipe()?.network.heads);
    if heads == 0 {
        return Ok("<p>This encoder has no attention layers.".into());
    }
    let (layout, mut rows) = (encoder.info().layout, Vec::new());
    let steps = layout.shape()[0];
    for sign in signs {
        let mut shares = vec![0.0; steps];
        for view in sign.clips.iter().flat_map(|clip| augment::views(layout, &clip.take)) {
            let outputs = encoder.run(&view)?;
            let weights = outputs.last()?;
            // With a class token there is one more row and column, and only its row is read.
            let side = (weights.len() / heads).isqrt();
            for row in weights.chunks_exact(side).step_by(if side > steps { side } else { 1 }) {
                shares.iter_mut().zip(&row[side - steps..]).for_each(|(share, weight)| *share += weight);
            }
        }
        to_shares(&mut shares);
        rows.push((sign.gloss, shares));
    }
    let columns: Vec<String> = (1..=steps).map(|step| step.to_string()).collect();
    Ok(format!(
        "<p>The attention that each step of a sign gets, in per cent.{}",
        plots::heat_table(&columns, &rows)
    ))
}
