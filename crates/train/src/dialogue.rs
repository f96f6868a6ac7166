//! Measures what a menu, confirmed second guesses and field examples each gain, through the device's own session.

use anyhow::Result;
use clap::Args;
use fastrand::Rng;
use fewsign_core::{Alternative, Event};

use crate::dataset::{self, Sign};
use crate::episodes::{Accuracy, ClipId, Described, Episode, Task};
use crate::evaluate::Evaluation;
use crate::phrases::Pace;
use crate::table::Table;
use crate::{live, phrases};

/// An episode measures this many of its signs, and as many clips of other signs.
const MEASURED: usize = 12;
/// The upper ends of the ranges in which the alternatives' scores are compared with how often they are right.
const SCORE_RANGES: [f32; 4] = [0.05, 0.2, 0.5, 1.0];
const WAYS_OF_USE: [&str; 5] =
    ["as it is", "confirming the first guess", "confirming any guess", "with a menu", "with field examples"];

#[derive(Args)]
pub struct Dialogue {
    #[command(flatten)]
    evaluation: Evaluation,
    /// The number of signs on each menu
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u16).range(1..))]
    menu: u16,
}

impl Dialogue {
    pub fn run(self) -> Result<()> {
        let clips = dataset::load(&self.evaluation.corpus)?;
        let (signs, mut candidates) = self.evaluation.prepare(&clips, true)?;
        let mut table = Table::new(["encoder", "taught", "use", "right %", "wrong %", "others %"]);
        let mut reliability =
            Table::new(["encoder", "score up to", "alternatives", "mean score %", "right %"]);
        for candidate in &mut candidates {
            let mut guesses = Vec::new();
            for &task in &self.evaluation.tasks {
                // Some signs must be left to be untaught.
                let episodes =
                    self.evaluation.draw(&signs, Task { ways: task.ways.min(signs.len() * 9 / 10), ..task });
                let (described, rng) = (&mut candidate.described, Rng::with_seed(0));
                let mut trial = Trial {
                    described,
                    signs: &signs,
                    rng,
                    guesses: &mut guesses,
                    outcomes: Default::default(),
                };
                episodes.iter().try_for_each(|episode| trial.play(episode, self.menu.into()))?;
                for (name, outcomes) in WAYS_OF_USE.iter().zip(&trial.outcomes) {
                    let labels =
                        [candidate.name.clone(), task.as_drawn(&episodes).to_string(), name.to_string()];
                    let rates = outcomes.iter().map(|outcomes| Accuracy::of(outcomes).to_string());
                    table.0.push(labels.into_iter().chain(rates).collect());
                }
            }
            for upper in SCORE_RANGES {
                let within: Vec<(f32, bool)> = guesses.extract_if(.., |guess| guess.0 <= upper).collect();
                let (scores, right): (Vec<_>, Vec<_>) =
                    within.iter().map(|one| (100.0 * one.0, percent(one.1))).unzip();
                let means = [format!("{:.1}", Accuracy::of(&scores).mean), Accuracy::of(&right).to_string()];
                let labels = [candidate.name.clone(), upper.to_string(), within.len().to_string()];
                reliability.0.push(labels.into_iter().chain(means).collect());
            }
        }
        print!("{table}\n{reliability}");
        Ok(())
    }
}

fn percent(happened: bool) -> f32 {
    if happened { 100.0 } else { 0.0 }
}

struct Trial<'a> {
    described: &'a mut Described,
    signs: &'a [Sign<'a>],
    rng: Rng,
    /// Each alternative's score, and whether it was right.
    guesses: &'a mut Vec<(f32, bool)>,
    /// For each way of use, whether each clip was right, was wrong, and was another sign that got a gloss.
    outcomes: [[Vec<f32>; 3]; WAYS_OF_USE.len()],
}

/// The signs that a clip was reported as, and the alternatives of each `unknown`.
struct Heard {
    said: Vec<usize>,
    offered: Vec<(usize, f32)>,
}

impl Trial<'_> {
    fn hear(&mut self, episode: &Episode, (sign, clip): ClipId) -> Result<Heard> {
        let frames =
            phrases::splice(&[&self.signs[sign].clips[clip]], &Pace::SLOW, &mut Rng::with_seed(0)).frames;
        let events = live::run(&mut *self.described.matcher, episode, frames.into_iter())?;
        let unknown =
            events.iter().filter(|event| matches!(event, Event::Unknown { .. })).filter_map(Event::movement);
        let guess = |one: &Alternative| Some((one.id()? as usize, one.score()));
        let offered = unknown.flat_map(|(_, alternatives)| alternatives).filter_map(guess).collect();
        Ok(Heard { said: events.iter().filter_map(live::reported).collect(), offered })
    }

    /// Counts a clip of the sign `meant`, or of one that is not wanted.
    fn count(&mut self, way: usize, meant: Option<usize>, said: &[usize]) {
        let [right, wrong, others] = &mut self.outcomes[way];
        let Some(meant) = meant else { return others.push(percent(!said.is_empty())) };
        right.push(percent(said == [meant]));
        wrong.push(percent(said.iter().any(|&sign| sign != meant)));
    }

    /// The last query of each measured sign is the test, and its earlier ones are the customers who came before.
    fn play(&mut self, episode: &Episode, menu: usize) -> Result<()> {
        let by_sign: Vec<&[ClipId]> = episode.queries.chunk_by(|a, b| a.0 == b.0).collect();
        let tests = by_sign.iter().take(MEASURED).filter_map(|queries| queries.last());
        let tests: Vec<_> = tests.map(|&query| (query, Some(query.0))).collect();
        let untaught =
            episode.impostors(self.signs, tests.len(), &mut self.rng).into_iter().map(|clip| (clip, None));
        let shown: Vec<_> = tests.into_iter().chain(untaught).collect();

        self.described.teach_for_live_use(episode)?;
        for &(clip, meant) in &shown {
            let Heard { said, offered } = self.hear(episode, clip)?;
            self.guesses.extend(offered.iter().map(|&(sign, score)| (score, sign == clip.0)));
            for (way, asked) in [0, 1, offered.len()].into_iter().enumerate() {
                // The user says yes to their own sign, and to no other.
                let confirmed = offered.iter().take(asked).map(|guess| guess.0).find(|&sign| sign == clip.0);
                self.count(
                    way,
                    meant,
                    &confirmed.filter(|_| said.is_empty()).map_or(said.clone(), |sign| vec![sign]),
                );
            }
        }
        let mut learned = Episode { support: episode.support.clone(), queries: Vec::new() };
        for (examples, queries) in learned.support.iter_mut().zip(&by_sign).take(MEASURED) {
            for &query in &queries[..queries.len() - 1] {
                let Heard { said, offered } = self.hear(episode, query)?;
                examples.extend(
                    (said.contains(&query.0) || offered.iter().any(|guess| guess.0 == query.0))
                        .then_some(query),
                );
            }
        }

        self.described.matcher.set_menu(&|sign| sign < menu);
        let (listed, unlisted) = by_sign.split_at(menu.min(by_sign.len()));
        let wanted = listed.concat().into_iter().map(|query| (query, Some(query.0)));
        let off_menu = unlisted.iter().take(MEASURED).map(|queries| (queries[0], None));
        for (clip, meant) in wanted.chain(off_menu).chain(shown.iter().copied().filter(|one| one.1.is_none()))
        {
            let said = self.hear(episode, clip)?.said;
            self.count(3, meant, &said);
        }

        self.described.teach_for_live_use(&learned)?;
        for &(clip, meant) in &shown {
            let said = self.hear(episode, clip)?.said;
            self.count(4, meant, &said);
        }
        Ok(())
    }
}
