//! The list of words, and the Viterbi search for the one that was spelled.
//!
//! Words that start alike share the nodes of a prefix tree. Each node has three states: its letter has just
//! begun, is being held, or is over. Scores are in units of similarity, and are never above 0. Beside the tree
//! runs a free loop over all the letters, which stands for any word that is not in the list.
//!
//! The constants were chosen on simulated fingerspelling, and on words spliced from the letters in the
//! training corpus, each taught by other people. Simulated talk and the corpus's other signs stood for
//! movements that are no spelling.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use nalgebra::Vector2;

use super::letters::{Letter, Observation};
use crate::rejection::logistic;
use crate::vocabulary::{N_BEST, share_out};

/// A letter scores at most this far below the best one, so that one misread moment cannot rule out a word.
const WORST_LETTER: f32 = 0.27;
/// The cost of a still moment that belongs to no letter. A moving hand costs less, because it is probably on
/// its way to the next letter.
const STILL_GAP: f32 = 0.25;
/// The insertion penalty, for each letter of a word.
const EACH_LETTER: f32 = 0.1;
/// The further cost of a letter that is seen for only one step.
const BRIEF_LETTER: f32 = 0.3;
/// The log odds of being right: a constant, and the weights of the lead over the next word, of the score beside
/// the free loop's, and of how much the still moments look like any letter. The lead and the score are divided
/// by the root of the amount of evidence.
const CONFIDENCE: [f32; 4] = [-9.29, 26.9, 13.8, 11.2];
/// Moments that look more like letters than this add no confidence.
const MAX_LIKENESS: f32 = 0.85;
/// A larger lead than this adds no confidence.
const MAX_LEAD: f32 = 0.2;

/// A word of the list.
pub struct Word {
    /// The text to report.
    pub text: String,
    /// Each letter's place in the alphabet, or `None` for one that is not taught.
    pub letters: Vec<Option<u8>>,
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    /// Its place in the alphabet. One past the end stands for a letter that is not taught.
    letter: u16,
    /// Whether it repeats its parent's letter, and so needs a gap before it.
    is_double: bool,
}

/// The best score of a path that ends in each state of a node.
#[derive(Clone, Copy)]
struct States {
    begun: f32,
    held: f32,
    /// The letter is over, and so is the word or else the hand is moving on.
    over: f32,
}

impl States {
    const UNREACHED: Self =
        Self { begun: f32::NEG_INFINITY, held: f32::NEG_INFINITY, over: f32::NEG_INFINITY };

    fn leaving(&self) -> f32 {
        self.held.max(self.begun - BRIEF_LETTER)
    }

    fn best(&self) -> f32 {
        self.leaving().max(self.over)
    }
}

/// A list of words with the taught letters, and the state of the search. A step allocates nothing.
pub struct Lexicon {
    alphabet: Vec<Letter>,
    /// Each word's text and last node.
    words: Vec<(String, u32)>,
    /// The root is first, and each parent comes before its children.
    nodes: Vec<Node>,
    states: Vec<States>,
    /// For each letter, its score at this step, and the best path of the free loop that ends in it.
    scores: Vec<f32>,
    looping: Vec<f32>,
    /// The best path of the free loop.
    free: f32,
    evidence: f32,
    /// The weighted sum of the still moments' best similarities, and the sum of the weights.
    likeness: Vector2<f32>,
}

impl Lexicon {
    /// Builds the tree. Of several words with the same letters, the first is kept.
    pub fn new(alphabet: Vec<Letter>, mut list: Vec<Word>) -> Self {
        list.sort_by(|a, b| a.letters.cmp(&b.letters));
        list.dedup_by(|next, kept| next.letters == kept.letters && !kept.letters.contains(&None));
        let (mut nodes, mut words) = (vec![Node { parent: 0, letter: 0, is_double: false }], Vec::new());
        // The nodes of the previous word, from the root on.
        let mut path = vec![0u32];
        for Word { text, letters } in list.into_iter().filter(|word| !word.letters.is_empty()) {
            let letters = || letters.iter().map(|letter| letter.map_or(alphabet.len() as u16, u16::from));
            let known = path[1..].iter().zip(letters());
            let shared = known.take_while(|&(&node, letter)| nodes[node as usize].letter == letter).count();
            path.truncate(shared + 1);
            for letter in letters().skip(shared) {
                let parent = path[path.len() - 1];
                let is_double = parent > 0 && nodes[parent as usize].letter == letter;
                path.push(nodes.len() as u32);
                nodes.push(Node { parent, letter, is_double });
            }
            words.push((text, path[path.len() - 1]));
        }
        let (scores, looping) = (vec![0.0; alphabet.len() + 1], vec![0.0; alphabet.len()]);
        let states = vec![States::UNREACHED; nodes.len()];
        Self {
            alphabet,
            words,
            nodes,
            states,
            scores,
            looping,
            free: 0.0,
            evidence: 0.0,
            likeness: Vector2::zeros(),
        }
    }

    /// The number of different words.
    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    pub(super) fn text(&self, word: usize) -> &str {
        &self.words[word].0
    }

    /// Starts a new word.
    pub(super) fn restart(&mut self) {
        self.states.fill(States::UNREACHED);
        self.states[0].over = 0.0;
        self.looping.fill(f32::NEG_INFINITY);
        (self.free, self.evidence, self.likeness) = (0.0, 0.0, Vector2::zeros());
    }

    /// Takes the next moment. `weight` is how much new evidence it brings, which is 1 for a usual step. The
    /// start of a letter always counts in full, so that a long hold is no cheap place to hide letters.
    pub(super) fn step(&mut self, observed: &Observation, weight: f32) {
        let Self { alphabet, nodes, states, scores, looping, .. } = self;
        scores.iter_mut().zip(&*alphabet).for_each(|(score, letter)| *score = letter.similarity(observed));
        let best = scores[..alphabet.len()].iter().copied().fold(-1.0, f32::max);
        scores.iter_mut().for_each(|score| *score = (*score - best).max(-WORST_LETTER));
        scores[alphabet.len()] = -STILL_GAP / 2.0;
        let gap = -STILL_GAP * observed.stillness * weight;

        // Children go first, so that each reads its parent's last step.
        for (index, node) in nodes.iter().enumerate().skip(1).rev() {
            let (parent, own, score) =
                (states[node.parent as usize], states[index], scores[usize::from(node.letter)]);
            states[index] = States {
                begun: if node.is_double { parent.over } else { parent.best() } - EACH_LETTER + score,
                held: own.begun.max(own.held) + score * weight,
                over: own.best() + gap,
            };
        }
        states[0].over += gap;

        let (entry, after_gap) = (self.free - EACH_LETTER, self.free + gap);
        looping.iter_mut().zip(&*scores).for_each(|(path, score)| *path = path.max(entry) + score * weight);
        self.free = looping.iter().copied().fold(after_gap, f32::max);
        self.evidence += weight;
        self.likeness += Vector2::new(best, 1.0) * observed.stillness * weight;
    }

    /// The likeliest words so far, each with the probability that it is the one.
    pub(super) fn n_best(&self) -> impl Iterator<Item = (usize, f32)> + use<> {
        let mut ranked = [(0, f32::NEG_INFINITY); N_BEST + 1];
        for (word, (_, node)) in self.words.iter().enumerate() {
            let score = self.states[*node as usize].best();
            if let Some(place) = ranked.iter().position(|listed| score > listed.1) {
                ranked[place..].rotate_right(1);
                ranked[place] = (word, score);
            }
        }
        let (spread, free) = (libm::sqrtf(self.evidence), self.free);
        let likeness = (self.likeness.x / self.likeness.y.max(f32::EPSILON)).min(MAX_LIKENESS);
        let chances = (0..N_BEST).filter(move |&rank| ranked[rank].1.is_finite()).map(move |rank| {
            let ((word, score), next) = (ranked[rank], ranked[rank + 1].1);
            let (lead, fit) = (((score - next) / spread).min(MAX_LEAD), (score - free) / spread);
            let odds = CONFIDENCE[0] + CONFIDENCE[1] * lead + CONFIDENCE[2] * fit + CONFIDENCE[3] * likeness;
            (word, logistic(odds))
        });
        share_out(chances)
    }
}
