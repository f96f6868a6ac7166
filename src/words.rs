//! A list of words for fingerspelling, as people save it.

use std::collections::HashSet;

use fewsign_core::limits::{MAX_GLOSS_BYTES, MAX_LIST_LETTERS, MAX_WORDS};
use fewsign_store::letters_of;

/// A file of words may be this large, which holds the longest list even as UTF-16.
pub const MAX_LIST_BYTES: usize = 2 << 20;
/// What a spreadsheet puts between cells.
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// Why a list of words cannot be used. Each message ends with the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message describes it")]
pub enum ListError {
    #[error("the list is not UTF-8 text: save it as UTF-8, with one word on each line")]
    NotText,
    #[error("the list has no words: put one on each line")]
    Empty,
    #[error("the list has over {MAX_WORDS} words, or over {MAX_LIST_LETTERS} letters: shorten it")]
    TooLarge,
    #[error("entry {0} of the list is over {MAX_GLOSS_BYTES} bytes long: put one word or name on each line")]
    LongWord(usize),
    #[error("line {0} of the list seems to have several columns: put one word or name on each line")]
    Columns(usize),
    #[error(
        "no word of the list can be spelled, because the letter {0:?} is not taught: teach each letter as a sign"
    )]
    NoLetters(String),
}

/// The words and names that may be fingerspelled.
#[derive(Clone, Debug)]
pub struct WordList(Vec<String>);

impl WordList {
    /// Takes the words as they are to be reported. Empty ones and repeats are left out.
    pub fn new(words: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, ListError> {
        let (mut list, mut seen, mut letters) = (Vec::new(), HashSet::new(), 0);
        for (number, word) in (1..).zip(words) {
            let word = word.as_ref().trim();
            if word.len() > MAX_GLOSS_BYTES {
                return Err(ListError::LongWord(number));
            }
            if word.contains(char::is_alphanumeric) && seen.insert(word.to_owned()) {
                letters += word.chars().count();
                list.push(word.to_owned());
            }
            if list.len() > MAX_WORDS || letters > MAX_LIST_LETTERS {
                return Err(ListError::TooLarge);
            }
        }
        if list.is_empty() { Err(ListError::Empty) } else { Ok(Self(list)) }
    }

    /// Reads a text file with one word or name on each line. It may be one column of a spreadsheet.
    pub fn parse(file: &[u8]) -> Result<Self, ListError> {
        if file.len() > MAX_LIST_BYTES {
            return Err(ListError::TooLarge);
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(file);
        if malformed || text.contains('\0') {
            return Err(ListError::NotText);
        }
        let text = text.replace("\r\n", "\n");
        let is_one_line = !text.trim().contains(['\n', '\r']);
        let cell = |(number, line): (usize, &str)| {
            let line = line.trim_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
            let quoted = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            if let Some(quoted) = quoted.filter(|quoted| !quoted.replace("\"\"", "").contains('"')) {
                return Ok(quoted.replace("\"\"", "\""));
            }
            // A comma and a space may be part of a name, as in "Washington, DC".
            let plain = if is_one_line { line.into() } else { line.replace(", ", " ") };
            if plain.contains(SEPARATORS) { Err(ListError::Columns(number)) } else { Ok(line.into()) }
        };
        Self::new((1..).zip(text.split(['\n', '\r'])).map(cell).collect::<Result<Vec<String>, _>>()?)
    }

    /// The words, in the order in which they were given.
    pub fn words(&self) -> &[String] {
        &self.0
    }
}

/// Gives the same text for any two ways of writing what is spelled alike, such as "B O S T O N" and "Boston".
pub(crate) fn spelling_key(text: &str) -> String {
    letters_of(text).concat().replace(|c: char| !c.is_alphanumeric(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_as_people_save_it_is_the_clean_one() {
        let utf16: Vec<u8> =
            "\u{feff}Boston\r\nWashington, DC\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let files: [&[u8]; 6] = [
            b"Boston\nWashington, DC",
            b"\xef\xbb\xbfBoston\r\n\r\n  Washington, DC \r\n\r\n",
            b"Boston\rWashington, DC\r",
            b"Boston;;\n;;\n-----\n\"Washington, DC\";;\nBoston\n",
            b"\"Boston\"\n\"Washington, DC\"\n",
            &utf16,
        ];
        for file in files {
            assert_eq!(WordList::parse(file).unwrap().words(), ["Boston", "Washington, DC"]);
        }
    }

    #[test]
    fn an_ambiguous_or_oversized_list_names_its_fault() {
        let many: String = (0..=MAX_WORDS).map(|number| format!("{number}\n")).collect();
        let files: [(&[u8], &str); 7] = [
            (b"Boston, Denver, Austin\n", "line 1 "),
            (b"Boston\nDenver\tDEN\n", "line 2 "),
            (b"\"Boston\",\"BOS\"\nDenver\n", "line 1 "),
            (b"Z\xfcrich\n", "UTF-8"),
            (b"\n \n", "no words"),
            (&[b'a'; 200], "entry 1 "),
            (many.as_bytes(), "shorten"),
        ];
        for (file, cause) in files {
            assert!(WordList::parse(file).unwrap_err().to_string().contains(cause), "{cause}");
        }
    }
}
