//! The taught signs, in one SQLite file, and every operation on them.
//!
//! A [`Store`] is only a path, so any thread or process may hold one. Each change is one transaction,
//! and an operation that only reads changes nothing. `docs/formats.md` describes the file.

#![forbid(unsafe_code)]

mod contents;
mod disk;
mod embeddings;
mod error;
mod examples;
mod field;
mod file;
mod frames;
mod gloss;
pub mod private;
mod removed;
mod schema;
mod settings;
mod signs;
mod teach;
mod transfer;
mod undo;

use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use fewsign_core::{Frame, Posture, Sign, SignInfo};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use contents::{Contents, Outline};
pub use embeddings::{EmbeddedSign, Embedder, Embeddings, SignSet};
pub use error::{Error, Result};
pub use gloss::{GlossIndex, check_gloss, gloss_key, letters_of};
pub use removed::{Removed, Restored};
pub use settings::{Settings, check_slip};
pub use signs::{SignKey, room_for};
pub use teach::{NewExample, Taught};
pub use transfer::{Merge, Replacement, Transferred, UnnamedFile};
pub use undo::Undo;

/// Where the Debian package keeps its store.
pub const PACKAGED_FOLDER: &str = "/var/lib/fewsign";

/// The size and the identity of a set of signs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// The number of signs.
    pub signs: usize,
    /// The number of examples.
    pub examples: usize,
    /// This is the same for two stores with the same ids, glosses, roles, examples and settings. It is
    /// empty if there is no store.
    pub fingerprint: String,
}

impl Summary {
    fn read(connection: &Connection) -> Result<Self> {
        let (Settings { posture, slip }, all) = (Settings::read(connection)?, signs::all(connection)?);
        let mut sum = Sha256::new();
        sum.update(serde_json::json!([settings::describe(&posture), slip.map(f32::to_bits)]).to_string());
        for SignInfo { sign: Sign { id, gloss, role }, examples } in &all {
            sum.update(serde_json::json!([id, gloss, role, examples]).to_string());
            sum.update(examples::sorted_sums(connection, *id)?.as_flattened());
        }
        let examples = all.iter().map(|info| info.examples).sum();
        Ok(Self { signs: all.len(), examples, fingerprint: hex::encode(&sum.finalize()[..6]) })
    }
}

/// One stored example of a sign.
pub struct StoredExample {
    /// A number that is never given to another example.
    pub id: i64,
    /// Its frames, or `None` if they are damaged.
    pub frames: Option<Vec<Frame>>,
}

/// Differs after any change to a store's file, its permissions included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp([i64; 4]);

/// The place of a store, which need not exist yet.
#[derive(Clone, Debug)]
pub struct Store {
    /// The file.
    pub path: PathBuf,
    /// Whether to refuse changes that would not outlast a reboot.
    pub must_last: bool,
    /// How long to wait while another program holds the file.
    pub timeout: Duration,
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

impl Store {
    /// Names a store, without touching the disk.
    pub fn at(path: PathBuf) -> Self {
        Self { must_last: path.starts_with(PACKAGED_FOLDER), path, timeout: Duration::from_secs(5) }
    }

    /// The path of a file that belongs with it, such as `signs.db.history`.
    pub fn beside(&self, ending: &str) -> PathBuf {
        self.path.with_added_extension(ending)
    }

    /// Tells cheaply whether the file has changed. It is `None` if there is no file.
    pub fn stamp(&self) -> Option<Stamp> {
        let file = self.path.metadata().ok()?;
        Some(Stamp([file.ino().cast_signed(), file.size().cast_signed(), file.ctime(), file.ctime_nsec()]))
    }

    /// Lists the signs in order of id. It is an error if there is no store.
    pub fn list(&self) -> Result<Vec<SignInfo>> {
        self.read(signs::all)
    }

    /// Counts the signs and the examples, and takes their fingerprint.
    pub fn summary(&self) -> Result<Summary> {
        Ok(self.try_read(Summary::read)?.unwrap_or_default())
    }

    /// Reads the settings. A store that does not exist has the defaults.
    pub fn settings(&self) -> Result<Settings> {
        Ok(self.try_read(Settings::read)?.unwrap_or_default())
    }

    /// Reads every page and every example, if the store exists, and names the first damage that it finds.
    pub fn verify(&self) -> Result<()> {
        self.try_read(verify).map(drop)
    }

    /// Reads a sign and its examples.
    pub fn examples(&self, gloss: &str) -> Result<(SignInfo, Vec<StoredExample>)> {
        self.read(|connection| {
            let info = signs::get(connection, signs::index(connection)?.get(gloss)?.id)?;
            let read = |id| Ok(StoredExample { id, frames: examples::frames(connection, id)? });
            let examples = examples::ids(connection, info.sign.id)?.into_iter().map(read);
            Ok((info, examples.collect::<Result<_>>()?))
        })
    }

    /// Reads the frames of the example with an id. Returns `None` if it is damaged or gone.
    pub fn example(&self, id: i64) -> Result<Option<Vec<Frame>>> {
        self.read(|connection| examples::frames(connection, id))
    }

    /// Gives a sign another gloss. It keeps its id.
    pub fn rename(&self, sign: SignKey, to: &str) -> Result<(SignInfo, Undo)> {
        check_gloss(to)?;
        self.change_with_undo(|connection| {
            let index = signs::index(connection)?;
            let id = match sign {
                SignKey::Id(id) => id,
                SignKey::Gloss(gloss) => index.get(gloss)?.id,
            };
            if let Some(other) = index.spellings(to).iter().find(|other| other.id != id) {
                return Err(Error::GlossTaken(other.gloss.clone()));
            }
            signs::set_gloss(connection, id, to.trim())?;
            signs::get(connection, id)
        })
    }

    /// Sets the posture, unless an example could not be read in it.
    pub fn set_posture(&self, posture: &Posture) -> Result<()> {
        self.create_and_change(|connection| {
            signs::all(connection)?
                .iter()
                .try_for_each(|info| examples::check_readable(connection, &info.sign, posture))?;
            Settings { posture: *posture, ..Settings::read(connection)? }.write(connection)
        })
    }

    /// Sets the store's own `slip`, or with `None`, goes back to the config's.
    pub fn set_slip(&self, slip: Option<f32>) -> Result<Undo> {
        slip.map(check_slip).transpose()?;
        self.create_and_change(|connection| {
            let write = || Settings { slip, ..Settings::read(connection)? }.write(connection);
            undo::record(connection, write).map(|((), undo)| undo)
        })
    }
}

/// Reads every page and every example, and returns the signs.
fn verify(connection: &Connection) -> Result<Vec<SignInfo>> {
    schema::check_pages(connection)?;
    Settings::read(connection)?;
    let all = signs::all(connection)?;
    all.iter().try_for_each(|info| examples::verify(connection, &info.sign)).map(|()| all)
}
