//! An error with a name, for receivers that cannot read a sentence.

use std::fmt;

#[derive(Debug)]
pub struct Refusal {
    /// A word that programs can rely on. `docs/serial.md` lists them.
    pub name: &'static str,
    pub message: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

/// As `anyhow!`, with a name first.
macro_rules! refusal {
    ($name:literal, $($message:tt)+) => {
        anyhow::Error::new($crate::refusal::Refusal { name: $name, message: format!($($message)+) })
    };
}
pub(crate) use refusal;

/// The name of any error. Unlike its message, this never holds a gloss.
pub fn name_of(error: &anyhow::Error) -> &'static str {
    error.downcast_ref::<Refusal>().map_or("failed", |refusal| refusal.name)
}
