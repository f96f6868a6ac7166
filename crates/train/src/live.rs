//! Plays clips of taught and untaught signs through the device's spotter.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use fastrand::Rng;
use fewsign_core::Take;
use fewsign_core::rejection::DEFAULT_SLIP;
use fewsign_core::spotter::{Judge, Spotted, Spotter};
use fewsign_core::vocabulary::{Fit, Policy};
use fewsign_infer::Matcher;

use crate::dataset::{self, Sign};
use crate::episodes::{Accuracy, ClipId, Described, Episode, Task};
use crate::evaluate::Evaluation;
use crate::table::Table;

/// The most clips of taught signs that an episode plays. It plays as many of untaught ones.
const CLIPS: usize = 15;

#[derive(Args)]
pub struct Live {
    #[command(flatten)]
    evaluation: Evaluation,
    /// The device's `slip`
    #[arg(long, default_value_t = DEFAULT_SLIP, value_name = "SHARE")]
    slip: f32,
}

struct Taught<'a>(&'a mut dyn Matcher, Policy);

impl Judge for Taught<'_> {
    type Error = anyhow::Error;

    fn fit(&mut self, take: &Take) -> Result<Option<Fit>> {
        self.0.fit(take, self.1)
    }

    fn usual_length(&self) -> Duration {
        self.0.usual_length()
    }
}

impl Live {
    pub fn run(self) -> Result<()> {
        let clips = dataset::load(&self.evaluation.corpus)?;
        let (signs, mut contenders) = self.evaluation.prepare(&clips, true)?;
        let policy = Policy { classifier: self.evaluation.classifiers[0], slip: self.slip };
        let mut table = Table::new(["encoder", "taught", "right %", "wrong %", "untaught %"]);
        for contender in &mut contenders {
            for &task in &self.evaluation.tasks {
                // Some signs must be left to be untaught.
                let episodes =
                    self.evaluation.draw(&signs, Task { ways: task.ways.min(signs.len() * 9 / 10), ..task });
                let (mut rng, mut rates) = (Rng::with_seed(0), [const { Vec::new() }; 3]);
                for episode in &episodes {
                    let shares = play(&mut contender.described, policy, &signs, episode, &mut rng)?;
                    rates.iter_mut().zip(shares).for_each(|(rates, share)| rates.push(100.0 * share));
                }
                let labels = [contender.name.clone(), task.as_drawn(&episodes).to_string()];
                table.0.push(
                    labels.into_iter().chain(rates.map(|rates| Accuracy::of(&rates).to_string())).collect(),
                );
            }
        }
        print!("{table}");
        Ok(())
    }
}

/// The shares of taught signs that are reported once and right, and that get a wrong gloss, and the
/// share of untaught signs that get a gloss.
fn play(
    described: &mut Described,
    policy: Policy,
    signs: &[Sign],
    episode: &Episode,
    rng: &mut Rng,
) -> Result<[f32; 3]> {
    described.teach(episode)?;
    let mut judge = Taught(&mut *described.matcher, policy);
    let mut said = |(sign, clip): ClipId| -> Result<Vec<usize>> {
        let (mut spotter, mut said) = (Box::<Spotter>::default(), Vec::new());
        let mut note = |spotted: Spotted| said.extend(spotted.fit.map(|fit| episode.sign(fit.sign)));
        for frame in signs[sign].clips[clip].recording.frames() {
            spotter.push(&frame, &mut judge, &mut note)?;
        }
        spotter.finish(&mut judge, note)?;
        Ok(said)
    };
    let (queries, mut counts) = (rng.choose_multiple(episode.queries.iter().copied(), CLIPS), [0.0; 3]);
    for (&query, stranger) in queries.iter().zip(episode.strangers(signs, queries.len(), rng)) {
        let answers = said(query)?;
        let outcomes =
            [answers == [query.0], answers.iter().any(|&sign| sign != query.0), !said(stranger)?.is_empty()];
        counts.iter_mut().zip(outcomes).for_each(|(count, outcome)| *count += f32::from(outcome));
    }
    Ok(counts.map(|count| count / queries.len() as f32))
}
