//! The taught signs, in one SQLite file, and every operation on them. The command line, the serial
//! line and the set-up page all call these. Each is one transaction.

mod examples;
mod file;
mod frames;
pub mod hands;
mod removed;
mod signs;
mod transfer;

use std::collections::BTreeSet;
use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use fewsign_core::rejection::SLIPS;
use fewsign_core::{Frame, Posture};
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::refusal::refusal;
use examples::{Fresh, Stored};
pub use signs::{Listed, Role, Sign, check_gloss, room_for};
pub use transfer::Merge;

/// Where the Debian package keeps its store.
pub const PACKAGED_FOLDER: &str = "/var/lib/fewsign";

/// A sign, with what a matcher made of each of its examples.
#[derive(Deserialize)]
pub struct Taught {
    #[serde(flatten)]
    pub sign: Sign,
    pub examples: Vec<Vec<u8>>,
}

/// An example on its way into the store.
pub struct Lesson {
    pub gloss: String,
    pub frames: Vec<Frame>,
    pub embedding: Vec<u8>,
}

pub trait Embedder {
    /// Marks the embeddings that it makes.
    fn name(&self) -> &str;

    /// Makes an embedding of an example, read in a posture.
    fn embed(&mut self, frames: &[Frame], posture: &Posture) -> Result<Vec<u8>>;
}

/// What travels with a set of signs.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Settings {
    pub posture: Posture,
    /// Overrides the config's.
    pub slip: Option<f32>,
}

impl Settings {
    fn read(connection: &Connection) -> Result<Self> {
        let slip = connection
            .query_row("SELECT value FROM settings WHERE name = 'slip'", [], |row| row.get(0))
            .optional()?;
        ensure!(slip.is_none_or(|slip| SLIPS.contains(&slip)), file::damaged());
        Ok(Self { posture: hands::read(connection)?, slip })
    }

    fn write(&self, connection: &Connection) -> Result<()> {
        connection.execute("DELETE FROM settings WHERE name = 'slip'", [])?;
        connection.execute("INSERT INTO settings SELECT 'slip', ?1 WHERE ?1 NOT NULL", [self.slip])?;
        hands::write(connection, &self.posture)
    }
}

pub fn check_slip(slip: f32) -> Result<f32> {
    ensure!(
        SLIPS.contains(&slip),
        "`slip` is a share from {} to {}: write 0.02 for 2%",
        SLIPS.start(),
        SLIPS.end()
    );
    Ok(slip)
}

#[derive(Default, Serialize)]
pub struct Summary {
    pub signs: usize,
    pub examples: usize,
    /// The same on two kiosks that have the same ids, glosses, roles, examples and settings.
    /// Empty if there is no store.
    pub fingerprint: String,
}

/// A store's place. It need not exist yet.
#[derive(Clone)]
pub struct Store {
    pub path: PathBuf,
    /// Refuse changes that would not outlast a reboot.
    pub must_last: bool,
    /// How long to wait while another program holds it.
    pub patience: Duration,
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

impl Store {
    pub fn at(path: PathBuf) -> Self {
        Self { must_last: path.starts_with(PACKAGED_FOLDER), path, patience: Duration::from_secs(5) }
    }

    /// The path of a file that belongs with it, such as `signs.db.history`.
    pub fn beside(&self, ending: &str) -> PathBuf {
        self.path.with_added_extension(ending)
    }

    /// Differs after any change to the file, its permissions included.
    pub fn stamp(&self) -> Option<[i64; 4]> {
        let file = self.path.metadata().ok()?;
        Some([file.ino().cast_signed(), file.size().cast_signed(), file.ctime(), file.ctime_nsec()])
    }

    /// In order of id. It is an error if there is no store.
    pub fn list(&self) -> Result<Vec<Listed>> {
        self.read(signs::all)
    }

    pub fn summary(&self) -> Result<Summary> {
        let summary = self.try_read(|connection| {
            let all = signs::all(connection)?;
            let examples = all.iter().map(|listed| listed.examples).sum();
            Ok(Summary { signs: all.len(), examples, fingerprint: fingerprint(connection)? })
        });
        Ok(summary?.unwrap_or_default())
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(self.try_read(Settings::read)?.unwrap_or_default())
    }

    /// Reads all of it, if it exists.
    pub fn verify(&self) -> Result<()> {
        self.try_read(transfer::verify).map(drop)
    }

    /// Its settings, and every sign's embeddings. Those that had to be made are saved if the file
    /// can be written. A store that does not exist has no signs.
    pub fn taught(&self, embedder: &mut dyn Embedder) -> Result<(Settings, Vec<Taught>)> {
        let read = self
            .try_read(|snapshot| Ok((Settings::read(snapshot)?, examples::embedded(snapshot, embedder)?)))?;
        let Some((settings, (taught, fresh))) = read else { return Ok(Default::default()) };
        if !fresh.embeddings.is_empty() {
            log::info!("{} examples were embedded again, for another encoder", fresh.embeddings.len());
            self.write(|connection| fresh.save(connection))
                .unwrap_or_else(|error| log::debug!("the new embeddings stay in memory: {error:#}"));
        }
        Ok((settings, taught))
    }

    /// Up to `count` of a sign's examples from the `first`, each with its id.
    pub fn examples(&self, gloss: &str, first: usize, count: usize) -> Result<Vec<(i64, Vec<Frame>)>> {
        self.read(|connection| {
            let all = examples::of_sign(connection, signs::get(connection, gloss)?.sign.id)?;
            all.iter()
                .skip(first)
                .take(count)
                .map(|&(id, _)| Ok((id, Stored::read(connection, id)?.decode()?)))
                .collect()
        })
    }

    /// Refuses, before anyone has signed, what [`Self::teach`] would.
    pub fn check_teachable(&self, gloss: &str, role: Role, takes: usize) -> Result<()> {
        check_gloss(gloss)?;
        self.try_read(|connection| {
            let (all, known) = (signs::all(connection)?, signs::joined(connection, gloss, role)?.is_some());
            room_for(
                all.len() + usize::from(!known),
                all.iter().map(|listed| listed.examples).sum::<usize>() + takes,
            )
        })?;
        self.check_writable()
    }

    /// Adds every lesson or none. `mark` says what made the embeddings: see [`hands::mark`].
    /// Returns each gloss's sign, and the new examples' ids.
    pub fn teach(&self, lessons: &[Lesson], mark: String, role: Role) -> Result<(Vec<Listed>, Vec<i64>)> {
        let glosses: BTreeSet<&str> = lessons.iter().map(|lesson| lesson.gloss.as_str()).collect();
        self.explain(room_for(glosses.len(), lessons.len()))?;
        self.create_and_change(|connection| {
            let add = |Lesson { gloss, frames, embedding }: &Lesson| {
                let sign = signs::joined(connection, gloss, role)?
                    .map_or_else(|| signs::add(connection, None, gloss, role), Ok)?;
                Ok((Stored::of(frames).add_to(connection, sign)?, embedding.clone()))
            };
            let fresh = Fresh { mark, embeddings: lessons.iter().map(add).collect::<Result<_>>()? };
            fresh.save(connection)?;
            signs::check_room(connection)?;
            let mut taught = signs::all(connection)?;
            taught.retain(|listed| glosses.contains(listed.sign.gloss.as_str()));
            Ok((taught, fresh.embeddings.iter().map(|example| example.0).collect()))
        })
    }

    /// The sign keeps its id.
    pub fn rename(&self, gloss: &str, to: &str) -> Result<Listed> {
        check_gloss(to)?;
        self.change(|connection| {
            let id = signs::get(connection, gloss)?.sign.id;
            ensure!(
                signs::find(connection, to)?.is_none_or(|other| other.sign.id == id),
                refusal!("taken", "it has a sign {to:?} already: choose another gloss, or remove that sign")
            );
            connection.execute("UPDATE signs SET gloss = ? WHERE id = ?", (to, id))?;
            signs::get(connection, to)
        })
    }

    /// Sets the posture, unless an example cannot be read in it.
    pub fn set_posture(&self, posture: &Posture, embedder: &mut dyn Embedder) -> Result<()> {
        self.create_and_change(|connection| {
            hands::write(connection, posture)?;
            examples::make_ready(connection, embedder)
        })
    }

    /// `None` goes back to the config's.
    pub fn set_slip(&self, slip: Option<f32>) -> Result<()> {
        slip.map(check_slip).transpose()?;
        self.create_and_change(|connection| {
            Settings { slip, ..Settings::read(connection)? }.write(connection)
        })
    }
}

fn fingerprint(connection: &Connection) -> Result<String> {
    let (Settings { posture, slip }, mut sum) = (Settings::read(connection)?, Sha256::new());
    sum.update(serde_json::to_vec(&(hands::mark("", &posture), slip.map(f32::to_bits)))?);
    for Listed { sign: Sign { id, gloss, role }, examples } in signs::all(connection)? {
        sum.update(serde_json::to_vec(&(id, gloss, role, examples))?);
        sum.update(examples::sorted_sums(connection, id)?.as_flattened());
    }
    Ok(sum.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect())
}
