//! One clip that training shows, and how it is made.

use fastrand::Rng;
use fewsign_core::{Frame, Posture, Take};
use fewsign_signer::Lexeme;

use crate::dataset::{Performance, Sign};
use crate::episodes::ClipId;
use crate::phrases::{self, Pace, Phrase};
use crate::recipe::Recipe;
use crate::{augment, simulation};

/// The chance that a spliced sign has a neighbour on each side, and the chance that a compound has.
const NEIGHBOUR_CHANCES: [f32; 2] = [0.7, 0.3];

#[derive(Clone, Copy)]
pub struct Sample {
    /// Recorded signs come first, then those that are invented from them, and then simulated ones.
    pub class: usize,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub enum Source {
    Recorded(ClipId),
    /// The path of one clip, with the hand shapes of another.
    Grafted(ClipId, ClipId),
    /// A clip that is cut out of a phrase, perhaps with a second sign after it.
    Spliced(ClipId, Option<usize>),
    /// A fresh take of a simulated sign, perhaps with a second sign after it.
    Simulated(usize, Option<usize>),
}

impl Sample {
    pub fn real(clip: ClipId) -> Self {
        Self { class: clip.0, source: Source::Recorded(clip) }
    }

    /// Whether it shows two signs in a row, if it is simulated. From recordings, a network would learn to find the
    /// marks of splicing, which real phrases do not have.
    pub fn several_signs(&self) -> Option<bool> {
        if let Source::Simulated(_, second) = self.source { Some(second.is_some()) } else { None }
    }

    pub fn input(&self, recipe: &Recipe, signs: &[Sign], simulated: &[Lexeme], rng: &mut Rng) -> Vec<f32> {
        let recorded = |(sign, clip): ClipId| &signs[sign].clips[clip];
        match self.source {
            Source::Recorded(clip) => augment::input(recipe, &recorded(clip).take, None, rng),
            Source::Grafted(clip, shapes) => {
                augment::input(recipe, &recorded(clip).take, Some(&recorded(shapes).take), rng)
            }
            Source::Spliced(clip, second) => {
                let frames = cut_from_phrase(recorded(clip), second.map(|sign| &signs[sign]), signs, rng);
                // The cut may miss the few frames in which a hand was seen.
                augment::input(recipe, Take::new(&frames).as_ref().unwrap_or(&recorded(clip).take), None, rng)
            }
            Source::Simulated(first, second) => {
                let wanted: Vec<_> = [first].into_iter().chain(second).map(|sign| &simulated[sign]).collect();
                let frames = simulation::take(&wanted, simulated, rng);
                augment::input(recipe, &Take::new(&frames).expect("a simulated take holds a sign"), None, rng)
            }
        }
    }
}

/// Splices a clip and the `second` sign between neighbours from `others`, and cuts them out again.
fn cut_from_phrase(clip: &Performance, second: Option<&Sign>, others: &[Sign], rng: &mut Rng) -> Vec<Frame> {
    let [before, after] = [(); 2].map(|()| {
        let chance = NEIGHBOUR_CHANCES[usize::from(second.is_some())];
        rng.choice(others).filter(|_| rng.f32() < chance)
    });
    let [before, second, after] = [before, second, after].map(|sign| by_signer_of(clip, sign?, rng));
    let clips: Vec<_> = [before, Some(clip), second, after].into_iter().flatten().collect();
    let Phrase { mut frames, strokes } = phrases::splice(&clips, &Pace::ANY, rng);
    let wanted = usize::from(before.is_some())..clips.len() - usize::from(after.is_some());
    let window = phrases::window(&strokes, wanted, rng);
    frames.retain(|frame| window.contains(&phrases::seconds(frame)));
    Posture::default().read(&frames).collect()
}

/// Picks a clip of a sign, by the same person if there is one, as it would be in a real phrase.
fn by_signer_of<'a>(clip: &Performance, sign: &'a Sign, rng: &mut Rng) -> Option<&'a Performance<'a>> {
    sign.clips
        .iter()
        .find(|other| other.label.signer == clip.label.signer)
        .or_else(|| rng.choice(&sign.clips))
}
