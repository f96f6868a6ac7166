//! Which keys stand for a name in the config, and for a text.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use evdev::KeyCode;
use serde::Deserialize;

/// The four rows of a US keyboard: the first key of each, and its characters without and with Shift. Linux
/// numbers the keys of a row in order.
const ROWS: [(KeyCode, &str, &str); 4] = [
    (KeyCode::KEY_1, "1234567890-=", "!@#$%^&*()_+"),
    (KeyCode::KEY_Q, "qwertyuiop[]", "QWERTYUIOP{}"),
    (KeyCode::KEY_A, "asdfghjkl;'`", "ASDFGHJKL:\"~"),
    (KeyCode::KEY_BACKSLASH, "\\zxcvbnm,./", "|ZXCVBNM<>?"),
];

/// Keys that go down in order, and come up again in the reverse order.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Stroke(pub Vec<KeyCode>);

impl TryFrom<String> for Stroke {
    type Error = anyhow::Error;

    /// Reads a name such as `enter` or `alt+left`.
    fn try_from(names: String) -> Result<Self> {
        let key = |name: &str| {
            let name = name.trim().to_uppercase();
            let linux = match name.strip_prefix("KEY_").unwrap_or(&name) {
                modifier @ ("CTRL" | "ALT" | "SHIFT" | "META") => format!("KEY_LEFT{modifier}"),
                "ESCAPE" => "KEY_ESC".into(),
                "RETURN" => "KEY_ENTER".into(),
                other => format!("KEY_{other}"),
            };
            KeyCode::from_str(&linux).ok().filter(|key| *key != KeyCode::KEY_RESERVED).with_context(|| {
                format!("there is no key {name:?}: write a name such as \"enter\", \"f5\" or \"alt+left\"")
            })
        };
        let keys: Vec<_> = names.split('+').map(key).collect::<Result<_>>()?;
        ensure!(keys.len() <= 4, "{names:?} has too many keys: join four at most");
        Ok(Self(keys))
    }
}

/// The strokes that type a text and a space. Returns `None` if the keyboard lacks one of its characters, as it
/// does every control character, because part of a word would be a wrong word.
pub fn of_text(text: &str) -> Option<Vec<Stroke>> {
    let stroke = |character: char| {
        let in_row = |&(first, plain, shifted): &(KeyCode, &str, &str)| {
            let key = |row: &str| Some(KeyCode(first.0 + row.find(character)? as u16));
            key(plain).map(|key| vec![key]).or(key(shifted).map(|key| vec![KeyCode::KEY_LEFTSHIFT, key]))
        };
        ROWS.iter().find_map(in_row).or((character == ' ').then(|| vec![KeyCode::KEY_SPACE])).map(Stroke)
    };
    text.chars().chain([' ']).map(stroke).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(names: &[&str]) -> Vec<Stroke> {
        names.iter().map(|name| Stroke::try_from(name.to_string()).unwrap()).collect()
    }

    #[test]
    fn each_character_is_on_the_key_of_its_name() {
        for character in ('a'..='z').chain('0'..='9') {
            assert_eq!(of_text(&character.to_string()).unwrap(), named(&[&character.to_string(), "space"]));
        }
        let keys = ["Shift+M", "equal", "shift+rightbrace", "shift+grave", "backslash", "KEY_SLASH", "space"];
        assert_eq!(of_text("M=}~\\/").unwrap(), named(&keys));
        assert!((' '..='~').all(|character| of_text(&character.to_string()).is_some()));
    }

    #[test]
    fn a_gloss_is_typed_whole_or_not_at_all() {
        for gloss in ["rm\n", "a\tb", "\x1b", "\x7f", "caf\u{e9}"] {
            assert_eq!(of_text(gloss), None);
        }
    }

    #[test]
    fn an_unknown_key_is_refused() {
        for name in ["", "alt+", "entre", "reserved", "a+b+c+d+e"] {
            assert!(Stroke::try_from(name.to_string()).is_err(), "{name}");
        }
    }
}
