//! The taught letters, and how a list of words is spelled with them.

use std::collections::{BTreeMap, BTreeSet};

use fewsign_core::limits::MAX_LETTERS;
use fewsign_core::spelling::{Letter, Lexicon, Word};
use fewsign_core::{Role, Sign, SignInfo};
use fewsign_store::{Store, letters_of};

use crate::{ListError, Matching, Result, WordList};

/// A letter is learned from this many of its newest examples.
const EXAMPLES_EACH: usize = 10;

/// The letter that a sign stands for, if it is a word whose gloss is one character.
pub fn letter_of(sign: &Sign) -> Option<String> {
    let [letter] = letters_of(&sign.gloss).try_into().ok()?;
    (sign.role == Role::Word).then_some(letter)
}

/// The taught letters, in alphabetical order.
#[derive(Default)]
pub struct Alphabet(Vec<(String, Letter)>);

impl Alphabet {
    /// Reads and embeds the examples of every letter in a store.
    pub fn read(store: &Store, matching: &Matching) -> Result<Self> {
        let mut signs: BTreeMap<String, Vec<Sign>> = BTreeMap::new();
        for SignInfo { sign, .. } in store.list()? {
            letter_of(&sign)
                .into_iter()
                .for_each(|letter| signs.entry(letter).or_default().push(sign.clone()));
        }
        let (posture, mut embedder, mut letters) =
            (store.settings()?.posture, matching.embedder()?, Vec::new());
        for (name, signs) in signs.into_iter().take(MAX_LETTERS) {
            let mut letter = None::<Letter>;
            for sign in signs {
                let examples =
                    store.examples(&sign.gloss)?.1.into_iter().rev().filter_map(|example| example.frames);
                for frames in examples.take(EXAMPLES_EACH) {
                    let added = posture.with_take(&frames, |take| {
                        letter
                            .get_or_insert_default()
                            .add_example(take, |motion| embedder.embed_motion(motion))
                    });
                    added.ok().transpose()?;
                }
            }
            letters.extend(letter.map(|letter| (name, letter)));
        }
        Ok(Self(letters))
    }

    fn place(&self, letter: &str) -> Option<u8> {
        self.0.binary_search_by(|known| known.0.as_str().cmp(letter)).ok()?.try_into().ok()
    }

    /// Gives the place of each of a word's letters, or else the letter that is not taught. A letter whose
    /// accent is not taught is spelled without it, and spaces and punctuation are not spelled unless taught.
    fn spell(&self, word: &str) -> Vec<Result<u8, char>> {
        let mut spelled = Vec::new();
        for letter in letters_of(word) {
            if let Some(place) = self.place(&letter) {
                spelled.push(Ok(place));
                continue;
            }
            let parts = letter.chars().map(|part| self.place(&part.to_string()).ok_or(part)).enumerate();
            let counts = |(index, part): &(usize, Result<u8, char>)| {
                part.err().is_none_or(|untaught| *index == 0 && untaught.is_alphanumeric())
            };
            spelled.extend(parts.filter(counts).map(|(_, part)| part));
        }
        spelled
    }

    /// Refuses a list of which no word can be spelled, and warns of any letter that is not taught.
    pub fn check(&self, list: &WordList) -> Result<(), ListError> {
        let (mut untaught, mut has_a_word) = (BTreeSet::new(), false);
        for spelled in list.words().iter().map(|word| self.spell(word)) {
            untaught.extend(spelled.iter().filter_map(|letter| letter.err()));
            has_a_word |= spelled.iter().all(Result::is_ok);
        }
        match untaught.first() {
            Some(first) if !has_a_word => return Err(ListError::NoLetters(first.to_string())),
            Some(_) => log::warn!(
                "the list has letters that are not taught ({}), so their words are read less well: teach them",
                untaught.iter().take(40).collect::<String>()
            ),
            None => {}
        }
        Ok(())
    }

    /// Spells out a list. A word with no taught letter is left out.
    pub fn lexicon(&self, list: &WordList) -> Lexicon {
        let word = |text: &String| Word {
            text: text.clone(),
            letters: self.spell(text).into_iter().map(Result::ok).collect(),
        };
        let words = list.words().iter().map(word).filter(|word| word.letters.iter().any(Option::is_some));
        Lexicon::new(self.0.iter().map(|letter| letter.1.clone()).collect(), words.collect())
    }
}
