//! When two glosses are the same word.
//!
//! Letter case, the spaces around and between words, and how accents are encoded make no difference.
//! A store from an earlier release may hold several spellings of one word as separate signs. They
//! are kept, and each is reached by typing it exactly.

use std::collections::HashMap;

use fewsign_core::limits::MAX_GLOSS_BYTES;
use fewsign_core::{Role, Sign};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Error, Result, signs};

/// Gives the same text for every spelling of a word. This is Unicode's canonical caseless form.
pub fn gloss_key(gloss: &str) -> String {
    let words = gloss.split_whitespace().collect::<Vec<_>>().join(" ");
    caseless::default_case_fold_str(&words.nfd().collect::<String>()).nfd().collect()
}

/// Splits a text's [`gloss_key`] into letters, each with its accents.
pub fn letters_of(text: &str) -> Vec<String> {
    let key: Vec<char> = gloss_key(text).chars().collect();
    key.chunk_by(|_, &next| is_combining_mark(next)).map(String::from_iter).collect()
}

/// Refuses a gloss that a store could not hold.
pub fn check_gloss(gloss: &str) -> Result<()> {
    match gloss.trim().len() {
        0 => Err(Error::EmptyGloss),
        1..=MAX_GLOSS_BYTES => Ok(()),
        _ => Err(Error::LongGloss),
    }
}

/// Finds signs by any spelling of their glosses.
#[derive(Default)]
pub struct GlossIndex(HashMap<String, Vec<Sign>>);

impl FromIterator<Sign> for GlossIndex {
    fn from_iter<I: IntoIterator<Item = Sign>>(signs: I) -> Self {
        let mut index = Self::default();
        signs.into_iter().for_each(|sign| index.insert(sign));
        index
    }
}

impl GlossIndex {
    /// Adds a sign.
    pub fn insert(&mut self, sign: Sign) {
        self.0.entry(gloss_key(&sign.gloss)).or_default().push(sign);
    }

    /// Every sign whose gloss is a spelling of this word.
    pub fn spellings(&self, gloss: &str) -> &[Sign] {
        self.0.get(&gloss_key(gloss)).map_or(&[], Vec::as_slice)
    }

    /// Finds the sign with exactly this gloss, or else the only one with another spelling of it.
    pub fn find(&self, gloss: &str) -> Result<Option<&Sign>> {
        let signs = self.spellings(gloss);
        match (signs.iter().find(|sign| sign.gloss == gloss), signs) {
            (None, [first, second, ..]) => {
                Err(Error::AmbiguousGloss(first.gloss.clone(), second.gloss.clone()))
            }
            (exact, _) => Ok(exact.or(signs.first())),
        }
    }

    /// The same, for a sign that must exist.
    pub fn get(&self, gloss: &str) -> Result<&Sign> {
        self.find(gloss)?.ok_or_else(|| Error::NoSuchSign(gloss.into()))
    }

    /// Refuses takes that could not be added to these signs, so that nobody signs them in vain. `examples`
    /// is how many the store would then have.
    pub fn check_teachable(&self, gloss: &str, role: Role, examples: usize) -> Result<()> {
        check_gloss(gloss)?;
        let is_known = self.find(gloss)?.map(|sign| signs::check_role(sign, role)).transpose()?.is_some();
        signs::room_for(self.0.values().map(Vec::len).sum::<usize>() + usize::from(!is_known), examples)
    }

    /// Lists each pair of signs that are one word spelt in two ways, in order of id.
    pub fn twins(&self) -> Vec<[&Sign; 2]> {
        let mut twins: Vec<_> =
            self.0.values().flat_map(|signs| signs[1..].iter().map(|twin| [&signs[0], twin])).collect();
        twins.sort_by_key(|[first, twin]| (first.id, twin.id));
        twins
    }
}
