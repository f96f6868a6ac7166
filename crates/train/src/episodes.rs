//! Few-shot episodes: a few signs are taught with a few examples, and other clips are queries.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use fastrand::Rng;
use fewsign_core::classifier::Classifier;
use fewsign_core::propagation;
use fewsign_core::vocabulary::Policy;
use fewsign_infer::{Matcher, Method};
use nalgebra::{DMatrix, Dyn};
use rayon::prelude::*;

use crate::dataset::Sign;

/// The most queries of one sign in an episode.
const QUERIES: usize = 3;

/// A clip, as its sign and its place among that sign's.
pub type ClipId = (usize, usize);

/// The size of an episode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Task {
    pub ways: usize,
    pub shots: usize,
}

impl Task {
    /// With the ways that the corpus allowed.
    pub fn as_drawn(self, episodes: &[Episode]) -> Self {
        Self { ways: episodes.first().map_or(self.ways, |episode| episode.support.len()), ..self }
    }
}

impl std::str::FromStr for Task {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let task = text
            .split_once('x')
            .and_then(|(ways, shots)| Some(Self { ways: ways.parse().ok()?, shots: shots.parse().ok()? }));
        task.filter(|task| task.ways > 1 && task.shots > 0)
            .ok_or("write it as 16x5, with at least 2 ways and 1 shot")
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-way {}-shot", self.ways, self.shots)
    }
}

pub struct Episode {
    /// The examples of each taught sign.
    pub support: Vec<Vec<ClipId>>,
    pub queries: Vec<ClipId>,
}

impl Episode {
    /// Which of the corpus's signs a taught one is.
    pub fn sign(&self, taught: usize) -> usize {
        self.support[taught][0].0
    }

    /// Clips of signs that are not taught, if there are any.
    pub fn impostors(&self, signs: &[Sign], count: usize, rng: &mut Rng) -> Vec<ClipId> {
        let untaught: Vec<usize> =
            (0..signs.len()).filter(|&sign| self.support.iter().all(|clips| clips[0].0 != sign)).collect();
        (0..count)
            .filter_map(|_| rng.choice(&untaught).map(|&sign| (sign, rng.usize(..signs[sign].clips.len()))))
            .collect()
    }
}

/// Draws episodes, which depend only on the clips and the task. Each example and query of a sign
/// is by another signer. Where too few signs have enough signers for that, they are just other
/// clips. There are fewer ways than asked for if too few signs have enough clips.
pub fn draw(signs: &[Sign], task: Task, count: usize) -> Vec<Episode> {
    let groups = |by_signer: bool| -> Vec<Vec<Vec<ClipId>>> {
        let of_sign = |(index, sign): (usize, &Sign)| {
            let mut groups: BTreeMap<(&str, usize), Vec<ClipId>> = BTreeMap::new();
            for (place, clip) in sign.clips.iter().enumerate() {
                let signer =
                    Some(clip.label.signer.as_str()).filter(|signer| by_signer && !signer.is_empty());
                groups
                    .entry(signer.map_or(("", place), |signer| (signer, 0)))
                    .or_default()
                    .push((index, place));
            }
            groups.into_values().collect::<Vec<_>>()
        };
        signs.iter().enumerate().map(of_sign).filter(|groups| groups.len() > task.shots).collect()
    };
    let (by_signer, by_clip) = (groups(true), groups(false));
    let mut usable = if by_signer.len() * 2 > task.ways.min(by_clip.len()) { by_signer } else { by_clip };
    let mut rng = Rng::with_seed(0);
    let episode = |_| {
        rng.shuffle(&mut usable);
        let mut episode = Episode { support: Vec::new(), queries: Vec::new() };
        for groups in usable.iter_mut().take(task.ways) {
            rng.shuffle(groups);
            let mut picks = groups.iter().map(|clips| clips[rng.usize(..clips.len())]);
            episode.support.push(picks.by_ref().take(task.shots).collect());
            episode.queries.extend(picks.take(QUERIES));
        }
        episode
    };
    (0..count).map(episode).filter(|episode| !episode.support.is_empty()).collect()
}

/// A matcher, with its example of every clip.
pub struct Described {
    pub matcher: Box<dyn Matcher>,
    examples: Vec<Vec<Vec<u8>>>,
}

impl Described {
    pub fn new(method: &Method, signs: &[Sign]) -> Result<Self> {
        Self::with(method, signs, false)
    }

    /// Only the spotter needs `openings`.
    pub fn with(method: &Method, signs: &[Sign], openings: bool) -> Result<Self> {
        let describe = |sign: &Sign| {
            let mut embedder = method.embedder()?;
            sign.clips.iter().map(|clip| embedder.describe(&clip.take, openings)).collect()
        };
        let examples = signs.par_iter().map(describe).collect::<fewsign_infer::Result<_>>()?;
        Ok(Self { examples, matcher: method.matcher(Policy::default())? })
    }

    pub fn example(&self, (sign, clip): ClipId) -> &[u8] {
        &self.examples[sign][clip]
    }

    pub fn similarity(&self, a: ClipId, b: ClipId) -> Result<f32> {
        Ok(self.matcher.similarity(self.example(a), self.example(b))?)
    }

    pub fn teach(&mut self, episode: &Episode) -> Result<()> {
        self.matcher.clear();
        for clips in &episode.support {
            let examples: Vec<Vec<u8>> = clips.iter().map(|&clip| self.example(clip).into()).collect();
            self.matcher.add_sign(&examples, examples.len())?;
        }
        Ok(())
    }

    /// Teaches an episode's signs, and checks the threshold against them, as the device does.
    pub fn teach_for_live_use(&mut self, episode: &Episode) -> Result<()> {
        self.teach(episode)?;
        self.matcher.calibrate(&|_| true);
        Ok(())
    }

    /// The sign that each query is taken for. They come one at a time, as on the device, unless
    /// `transductive`: then a propagating classifier sees them all at once.
    pub fn answers(
        &mut self,
        episode: &Episode,
        classifier: Classifier,
        transductive: bool,
    ) -> Result<Vec<usize>> {
        let sign = |taught: usize| episode.sign(taught);
        let Some((smooth, readout)) = classifier.propagation().filter(|_| transductive) else {
            self.teach(episode)?;
            let answer = |&query| {
                Ok(sign(self.matcher.classify(self.example(query), classifier)?.map_or(0, |m| m.sign)))
            };
            return episode.queries.iter().map(answer).collect();
        };
        let nodes = [episode.support.concat(), episode.queries.clone()].concat();
        let labels: Vec<usize> =
            episode.support.iter().enumerate().flat_map(|(i, clips)| vec![i; clips.len()]).collect();
        let pairs = nodes.iter().flat_map(|&a| nodes.iter().map(move |&b| (a, b)));
        let products = pairs.map(|(a, b)| self.similarity(a, b)).collect::<Result<_>>()?;
        let products = DMatrix::from_vec(nodes.len(), nodes.len(), products);
        let graph = propagation::Episode::<Dyn> { products, len: nodes.len(), labels: &labels };
        Ok(graph.classify(smooth, readout).into_iter().flatten().map(sign).collect())
    }

    pub fn accuracy(
        &mut self,
        episodes: &[Episode],
        classifier: Classifier,
        transductive: bool,
    ) -> Result<Accuracy> {
        let of_episode = |episode: &Episode| {
            let answers = self.answers(episode, classifier, transductive)?;
            let right =
                answers.iter().zip(&episode.queries).filter(|(answer, query)| **answer == query.0).count();
            Ok(100.0 * right as f32 / episode.queries.len() as f32)
        };
        Ok(Accuracy::of(&episodes.iter().map(of_episode).collect::<Result<Vec<_>>>()?))
    }
}

/// A mean over episodes, in per cent, and half the width of its 95% interval.
#[derive(Clone, Copy, Debug)]
pub struct Accuracy {
    pub mean: f32,
    pub interval: f32,
}

impl Accuracy {
    pub fn of(values: &[f32]) -> Self {
        let count = values.len() as f32;
        let mean = values.iter().sum::<f32>() / count;
        let variance =
            values.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / (count - 1.0).max(1.0);
        Self { mean, interval: 1.96 * (variance / count).sqrt() }
    }
}

impl fmt::Display for Accuracy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mean.is_nan() {
            write!(f, "too few clips")
        } else {
            write!(f, "{:.1} ± {:.1}", self.mean, self.interval)
        }
    }
}
