//! Plays clips of taught and untaught signs through the device's own session, and counts what it reports.

use anyhow::Result;
use clap::Args;
use fastrand::Rng;
use fewsign_core::rejection::DEFAULT_SLIP;
use fewsign_core::vocabulary::Policy;
use fewsign_core::{Event, Frame, Input, Session};
use fewsign_infer::Matcher;

use crate::dataset::{self, Sign};
use crate::episodes::{Accuracy, ClipId, Described, Episode, Task};
use crate::evaluate::Evaluation;
use crate::phrases::{self, Pace};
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

impl Live {
    pub fn run(self) -> Result<()> {
        let clips = dataset::load(&self.evaluation.corpus)?;
        let (signs, mut candidates) = self.evaluation.prepare(&clips, true)?;
        let policy = Policy { classifier: self.evaluation.classifiers[0], slip: self.slip };
        let mut table = Table::new([
            "encoder",
            "taught",
            "right %",
            "wrong %",
            "untaught %",
            "untaught in a phrase %",
            "word errors %",
            "fast word errors %",
            "lost %",
            "needless unknown %",
        ]);
        for candidate in &mut candidates {
            candidate.described.matcher.set_policy(policy);
            for &task in &self.evaluation.tasks {
                // Some signs must be left to be untaught.
                let episodes =
                    self.evaluation.draw(&signs, Task { ways: task.ways.min(signs.len() * 9 / 10), ..task });
                let (mut rng, mut rates) = (Rng::with_seed(0), [const { Vec::new() }; 8]);
                for episode in &episodes {
                    let shares = play(&mut candidate.described, &signs, episode, &mut rng)?;
                    rates.iter_mut().zip(shares).for_each(|(rates, share)| rates.push(100.0 * share));
                }
                let labels = [candidate.name.clone(), task.as_drawn(&episodes).to_string()];
                table.0.push(
                    labels.into_iter().chain(rates.map(|rates| Accuracy::of(&rates).to_string())).collect(),
                );
            }
        }
        print!("{table}");
        Ok(())
    }
}

/// Plays frames through a fresh session that knows an episode's signs. A sign's id is its place in the corpus.
pub fn run(
    matcher: &mut dyn Matcher,
    episode: &Episode,
    frames: impl Iterator<Item = Frame>,
) -> Result<Vec<Event>> {
    let sign = |taught| fewsign_core::Sign {
        id: episode.sign(taught) as i64,
        gloss: String::new(),
        role: Default::default(),
    };
    let mut session = Session::default();
    session.set_signs((0..episode.support.len()).map(sign).collect(), Default::default());
    frames.map(Input::Frame).chain([Input::End]).try_for_each(|input| session.push(&input, matcher))?;
    Ok(session.take_events())
}

/// The corpus's sign that an event of [`run`] reports, if it reports one.
pub fn reported(event: &Event) -> Option<usize> {
    if let Event::Sign { id, .. } = event { Some(*id as usize) } else { None }
}

/// Plays an episode, and returns these shares:
///
/// 1. taught signs that are reported once and right,
/// 2. taught signs that get a wrong gloss,
/// 3. untaught signs that get a gloss,
/// 4. untaught signs beside a taught one in a phrase that get a gloss,
/// 5. word errors in phrases of taught signs,
/// 6. the same, where the signs are made fast,
/// 7. untaught signs beside a taught one that give neither a gloss nor `unknown`,
/// 8. right signs, alone or in a right phrase, that come with a needless `unknown`.
fn play(described: &mut Described, signs: &[Sign], episode: &Episode, rng: &mut Rng) -> Result<[f32; 8]> {
    described.teach_for_live_use(episode)?;
    // The signs that are reported for clips in a row, and the number of unknown ones.
    let mut paces = Rng::with_seed(episode.queries.len() as u64);
    let mut hear_at = |clips: &[ClipId], pace: &Pace| {
        let clips: Vec<_> = clips.iter().map(|&(sign, clip)| &signs[sign].clips[clip]).collect();
        let events = run(
            &mut *described.matcher,
            episode,
            phrases::splice(&clips, pace, &mut paces).frames.into_iter(),
        )?;
        let unknown = events.iter().filter(|event| matches!(event, Event::Unknown { .. })).count();
        anyhow::Ok((events.iter().filter_map(reported).collect::<Vec<_>>(), unknown))
    };
    let (mut queries, mut counts, mut right_signs) = (episode.queries.clone(), [0; 8], 0);
    let [right, wrong, untaught, in_a_phrase, errors, fast_errors, lost, needless] = &mut counts;
    rng.shuffle(&mut queries);
    queries.truncate(CLIPS);
    let meant = |phrase: &[ClipId]| phrase.iter().map(|clip| clip.0).collect::<Vec<_>>();
    for phrase in queries.chunks(phrases::LENGTH) {
        let (said, _) = hear_at(phrase, &Pace::FAST)?;
        *fast_errors += strsim::generic_levenshtein(&meant(phrase), &said);
    }
    let mut hear = |clips: &[ClipId]| hear_at(clips, &Pace::SLOW);
    for (&query, impostor) in queries.iter().zip(episode.impostors(signs, queries.len(), rng)) {
        let (said, unknown) = hear(&[query])?;
        if said == [query.0] {
            (*right, *needless, right_signs) = (*right + 1, *needless + unknown, right_signs + 1);
        }
        *wrong += usize::from(said.iter().any(|&sign| sign != query.0));
        *untaught += usize::from(!hear(&[impostor])?.0.is_empty());
        let (said, unknown) = hear(&if rng.bool() { [query, impostor] } else { [impostor, query] })?;
        *in_a_phrase += usize::from(said.iter().any(|&sign| sign != query.0));
        *lost += usize::from(unknown == 0 && said.len() < 2);
    }
    for phrase in queries.chunks(phrases::LENGTH) {
        let (said, unknown) = hear(phrase)?;
        *errors += strsim::generic_levenshtein(&meant(phrase), &said);
        if said == meant(phrase) {
            (*needless, right_signs) = (*needless + unknown, right_signs + phrase.len());
        }
    }
    let needless = *needless as f32 / right_signs.max(1) as f32;
    let mut shares = counts.map(|count| count as f32 / queries.len() as f32);
    shares[7] = needless;
    Ok(shares)
}
