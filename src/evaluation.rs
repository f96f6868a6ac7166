//! Plays labelled recordings as `run` would, and counts what is reported.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use fewsign_core::vocabulary::Policy;
use fewsign_core::{Frame, Role};
use fewsign_store::GlossIndex;
use serde::Serialize;

use crate::words::spelling_key;
use crate::{Decoder, Result, WordList};

/// The values of `slip` that are tried beside the one in force.
const SLIPS: [f32; 6] = [0.005, 0.01, 0.02, 0.04, 0.08, 0.16];
/// A clip that is this similar to an example is that example.
const SAME_CLIP: f32 = 0.995;

/// What became of some clips.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Outcomes {
    /// The clips that gave exactly their label.
    pub right: usize,
    /// The clips that gave another gloss, or their own too often.
    pub wrong: usize,
    /// The rest, which gave `unknown` or nothing.
    pub missed: usize,
}

impl Outcomes {
    fn clips(&self) -> usize {
        self.right + self.wrong + self.missed
    }

    fn count(&mut self, meant: &[String], said: &[String]) {
        let mut left = meant.iter();
        *match said.iter().all(|word| left.any(|next| next == word)) {
            true if said.len() == meant.len() => &mut self.right,
            true => &mut self.missed,
            false => &mut self.wrong,
        } += 1;
    }
}

/// The rates over a whole corpus at one `slip`, in per cent. One is `None` if no clip is of its kind.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rates {
    /// The `slip` that they were measured at.
    pub slip: f32,
    /// The clips that should give a gloss, and gave the right one.
    pub right: Option<f32>,
    /// Those that gave a wrong one.
    pub wrong: Option<f32>,
    /// Those that gave none.
    pub missed: Option<f32>,
    /// The clips that should give no gloss, and gave one.
    pub untaught: Option<f32>,
}

/// One line of an evaluation's report.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's description covers its fields")]
pub enum Finding {
    /// What became of the clips of one sign, phrase or word.
    Sign {
        gloss: String,
        #[serde(flatten)]
        outcomes: Outcomes,
    },
    /// So many clips with one label were reported as something else.
    Confusion { gloss: String, taken_for: String, clips: usize },
    /// What another `slip` would give.
    Slip(Rates),
    /// What the `slip` in force gives, with the numbers of clips that should and should not give a gloss.
    Total {
        #[serde(flatten)]
        rates: Rates,
        clips: usize,
        untaught_clips: usize,
    },
}

impl fmt::Display for Rates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [right, wrong, missed, untaught] = [self.right, self.wrong, self.missed, self.untaught]
            .map(|rate| rate.map_or("no clips".into(), |rate| format!("{rate:.1}%")));
        write!(
            f,
            "slip {}: right {right}, wrong {wrong}, missed {missed}, others given a gloss {untaught}",
            self.slip
        )
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sign { gloss, outcomes } if outcomes.clips() == 0 => write!(f, "{gloss}: no clips"),
            Self::Sign { gloss, outcomes: Outcomes { right, wrong, missed } } => {
                write!(f, "{gloss}: right {right}, wrong {wrong}, missed {missed}")
            }
            Self::Confusion { gloss, taken_for, clips } => {
                write!(f, "{gloss:?} was taken for {taken_for:?}: {clips}")
            }
            Self::Slip(rates) => write!(f, "with {rates}"),
            Self::Total { rates, clips, untaught_clips } => {
                write!(f, "in force, over {clips} clips and {untaught_clips} others, {rates}")
            }
        }
    }
}

/// An evaluation in progress, of a decoder with its menu and its list of words.
pub struct Evaluation {
    decoder: Decoder,
    index: GlossIndex,
    /// The words that may be spelled, by their letters.
    words: HashMap<String, String>,
    /// For each `slip`, the outcomes of the clips that should give a gloss, and of the others. That in force is last.
    trials: Vec<(f32, [Outcomes; 2])>,
    signs: BTreeMap<String, Outcomes>,
    confusions: BTreeMap<(String, String), usize>,
    /// How many of the clips are taught examples, which say nothing about how other people will fare.
    pub taught_clips: usize,
}

impl Evaluation {
    /// Starts with no clips. `words` is the list that the decoder spells against, if it has one.
    pub fn new(decoder: Decoder, words: Option<&WordList>) -> Self {
        let listed = decoder.listed_signs().filter(|sign| sign.role == Role::Word);
        let words = words.into_iter().flat_map(|list| list.words().iter().rev());
        Self {
            index: decoder.index(),
            words: words.map(|word| (spelling_key(word), word.clone())).collect(),
            trials: SLIPS
                .into_iter()
                .chain([decoder.policy().slip])
                .map(|slip| (slip, Default::default()))
                .collect(),
            signs: listed.map(|sign| (sign.gloss.clone(), Outcomes::default())).collect(),
            confusions: BTreeMap::new(),
            taught_clips: 0,
            decoder,
        }
    }

    /// What a clip with this label should give: a sign, a word, a phrase of signs, or nothing.
    fn meant(&self, label: &str) -> Vec<String> {
        let taught = |gloss: &str| self.index.find(gloss).ok().flatten();
        let wanted = |sign: &fewsign_core::Sign| {
            let is_listed =
                sign.role == Role::Word && self.decoder.listed_signs().any(|listed| listed.id == sign.id);
            is_listed.then(|| sign.gloss.clone())
        };
        match (taught(label).map(wanted), self.words.get(&spelling_key(label))) {
            (Some(Some(gloss)), _) => vec![gloss],
            (_, Some(word)) => vec![word.clone()],
            (Some(None), None) => Vec::new(),
            (None, None) => {
                let phrase: Option<Vec<_>> = label.split_whitespace().map(taught).collect();
                phrase.into_iter().flatten().filter_map(wanted).collect()
            }
        }
    }

    /// Plays one clip at each `slip`. A clip that could not be read has no frames. It counts as missed if it
    /// should give a gloss, and otherwise not at all.
    pub fn add(&mut self, label: &str, frames: Option<&[Frame]>) -> Result<()> {
        let (meant, policy, mut said) = (self.meant(label), self.decoder.policy(), Vec::new());
        let Some(frames) = frames.or((!meant.is_empty()).then_some(&[])) else { return Ok(()) };
        let nearest = self.decoder.nearest_example(frames).ok().flatten();
        self.taught_clips += usize::from(nearest.is_some_and(|example| example.similarity >= SAME_CLIP));
        for (slip, outcomes) in &mut self.trials {
            self.decoder.matcher.set_policy(Policy { slip: *slip, ..policy });
            said = self
                .decoder
                .play(frames)?
                .iter()
                .filter_map(|event| event.text().map(String::from))
                .collect();
            outcomes[usize::from(meant.is_empty())].count(&meant, &said);
        }
        let mut outcome = Outcomes::default();
        outcome.count(&meant, &said);
        let gloss = if meant.is_empty() { label.trim().into() } else { meant.join(" ") };
        if !meant.is_empty() {
            self.signs.entry(gloss.clone()).or_default().count(&meant, &said);
        }
        if outcome.wrong > 0 {
            *self.confusions.entry((gloss, said.join(" "))).or_default() += 1;
        }
        Ok(())
    }

    /// The rates at the `slip` in force.
    pub fn rates(&self) -> Rates {
        rates(&self.trials[SLIPS.len()])
    }

    /// The report: each sign, then the confusions with the commonest first, each `slip`, and the total.
    pub fn findings(&self) -> Vec<Finding> {
        let signs =
            self.signs.iter().map(|(gloss, &outcomes)| Finding::Sign { gloss: gloss.clone(), outcomes });
        let mut confusions: Vec<_> = self.confusions.clone().into_iter().collect();
        confusions.sort_by_key(|confusion| std::cmp::Reverse(confusion.1));
        let confusions = confusions.into_iter().map(|((gloss, taken_for), clips)| Finding::Confusion {
            gloss,
            taken_for,
            clips,
        });
        let slips = self.trials[..SLIPS.len()].iter().map(rates).map(Finding::Slip);
        let [clips, untaught_clips] = self.trials[SLIPS.len()].1.map(|outcomes| outcomes.clips());
        let total = Finding::Total { rates: self.rates(), clips, untaught_clips };
        signs.chain(confusions).chain(slips).chain([total]).collect()
    }
}

fn rates(&(slip, [wanted, others]): &(f32, [Outcomes; 2])) -> Rates {
    let rate =
        |count: usize, of: Outcomes| (of.clips() > 0).then(|| 100.0 * count as f32 / of.clips() as f32);
    let [right, wrong, missed] = [wanted.right, wanted.wrong, wanted.missed].map(|count| rate(count, wanted));
    Rates { slip, right, wrong, missed, untaught: rate(others.wrong, others) }
}
