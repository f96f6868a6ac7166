//! The taught signs, in one SQLite file. Every change is one transaction.

mod frames;

use std::fs::{DirBuilder, OpenOptions, Permissions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use fewsign_core::Frame;
use fewsign_core::limits::MAX_GLOSS_BYTES;
use fewsign_core::support::check_room;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior};
use serde::{Deserialize, Serialize};

/// "FSGN", in the file's header.
const APPLICATION_ID: i32 = 0x4653_474e;
const SCHEMA_VERSION: i32 = 1;
const NOT_A_STORE: &str = "it is not a Fewsign store: name another file with --store";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sign {
    pub id: i64,
    pub gloss: String,
    /// A movement that should give no gloss.
    #[serde(default)]
    pub ignored: bool,
}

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

pub fn check_gloss(gloss: &str) -> Result<()> {
    ensure!(!gloss.trim().is_empty(), "the gloss is empty: give the sign a name");
    ensure!(gloss.len() <= MAX_GLOSS_BYTES, "the gloss is longer than {MAX_GLOSS_BYTES} bytes: shorten it");
    Ok(())
}

pub struct Store {
    connection: Connection,
    path: PathBuf,
}

impl Store {
    /// `None` if there is no file, or nothing has been written to it. A read-only file opens too.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        if !path
            .try_exists()
            .with_context(|| format!("cannot reach {}, so check its folder", path.display()))?
        {
            return Ok(None);
        }
        let store = Self::connect(path)?;
        Ok(in_store(path, has_schema(&store.connection))?.then_some(store))
    }

    fn connect(path: &Path) -> Result<Self> {
        let connect = || {
            ensure!(path.is_file(), NOT_A_STORE);
            // Made absolute, so that SQLite takes no name for a URI or for `:memory:`.
            let connection =
                Connection::open_with_flags(std::path::absolute(path)?, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            // A removed sign leaves no landmarks behind in the file.
            connection.execute_batch(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON",
            )?;
            // SQLite takes a file of one byte for an empty database.
            ensure!(path.metadata()?.len() != 1, NOT_A_STORE);
            Ok(Self { connection, path: path.into() })
        };
        in_store(path, connect())
    }

    /// Adds every lesson or none, to a store that is made if need be. `matcher` names what made
    /// the embeddings. Returns each gloss's sign, with its number of examples.
    pub fn teach(
        path: &Path,
        lessons: &[Lesson],
        matcher: &str,
        ignored: bool,
    ) -> Result<Vec<(Sign, usize)>> {
        let glosses: std::collections::BTreeSet<&str> =
            lessons.iter().map(|lesson| lesson.gloss.as_str()).collect();
        in_store(path, room_for(glosses.len(), lessons.len()))?;
        create_privately(path).with_context(|| {
            format!("cannot create {}, so name another file with --store", path.display())
        })?;
        let mut store = Self::connect(path)?;
        store.change(|transaction| {
            if !has_schema(transaction)? {
                transaction.execute_batch(include_str!("schema.sql"))?;
                transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
                transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
            }
            for Lesson { gloss, frames, embedding } in lessons {
                let row = (sign_for(transaction, gloss, ignored)?, frames[0].aspect, frames::encode(frames));
                let id = transaction
                    .prepare_cached("INSERT INTO examples (sign, aspect, frames) VALUES (?, ?, ?)")?
                    .insert(row)?;
                save_embedding(transaction, id, matcher, embedding)?;
            }
            let all = signs(transaction)?;
            room_for(all.len(), all.iter().map(|sign| sign.1).sum())?;
            Ok(all.into_iter().filter(|(sign, _)| glosses.contains(sign.gloss.as_str())).collect())
        })
    }

    /// Removes every one of these signs, or none.
    pub fn remove(&mut self, glosses: &[String]) -> Result<Vec<(Sign, usize)>> {
        self.change(|transaction| {
            let mut removed = signs(transaction)?;
            removed.retain(|(sign, _)| glosses.contains(&sign.gloss));
            for gloss in glosses {
                ensure!(
                    removed.iter().any(|(sign, _)| sign.gloss == *gloss),
                    "it has no sign {gloss:?}: see `fewsign signs list`"
                );
                transaction.execute("DELETE FROM signs WHERE gloss = ?", [gloss])?;
            }
            Ok(removed)
        })
    }

    /// Each sign, with its number of examples.
    pub fn signs(&self) -> Result<Vec<(Sign, usize)>> {
        in_store(&self.path, signs(&self.connection))
    }

    /// Every sign's embeddings by `matcher`. Those that another made are made again with `embed`,
    /// and saved if the file can be written.
    pub fn taught(
        &mut self,
        matcher: &str,
        embed: impl FnMut(&[Frame]) -> Result<Vec<u8>>,
    ) -> Result<Vec<Taught>> {
        let mut fresh = Vec::new();
        let taught = in_store(&self.path, read_taught(&self.connection, matcher, embed, &mut fresh))?;
        if !fresh.is_empty() {
            log::info!("{} examples were embedded again, for another encoder", fresh.len());
            let save = |to: &Transaction| {
                fresh.iter().try_for_each(|(id, value)| save_embedding(to, *id, matcher, value))
            };
            self.change(save)
                .unwrap_or_else(|error| log::debug!("the new embeddings stay in memory: {error:#}"));
        }
        Ok(taught)
    }

    fn change<T>(&mut self, change: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let attempt = || {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = change(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        let result = attempt();
        in_store(&self.path, result)
    }
}

fn create_privately(path: &Path) -> std::io::Result<()> {
    if path.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(());
    }
    DirBuilder::new().recursive(true).mode(0o700).create(path.with_file_name(""))?;
    OpenOptions::new()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)?
        .set_permissions(Permissions::from_mode(0o600))
}

/// False for an empty database, and an error for somebody else's.
fn has_schema(connection: &Connection) -> Result<bool> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
    match connection.query_row(sql, [], |row| <(i32, i32, i32)>::try_from(row))? {
        (0, 0, 0) => Ok(false),
        (APPLICATION_ID, SCHEMA_VERSION, _) => Ok(true),
        (APPLICATION_ID, ..) => bail!("it was written by a newer release: upgrade Fewsign"),
        _ => bail!(NOT_A_STORE),
    }
}

/// Refuses more than the support set holds.
pub fn room_for(signs: usize, examples: usize) -> Result<()> {
    check_room(signs, examples).map_err(|full| {
        anyhow!("that makes {signs} signs and {examples} examples, and {full}: teach fewer, or use `fewsign signs remove`")
    })
}

fn sign_for(connection: &Connection, gloss: &str, ignored: bool) -> Result<i64> {
    let mut find = connection.prepare_cached("SELECT id, ignored FROM signs WHERE gloss = ?")?;
    match find.query_row([gloss], |row| <(i64, bool)>::try_from(row)).optional()? {
        Some((id, was_ignored)) if was_ignored == ignored => Ok(id),
        Some(_) => bail!(
            "{gloss:?} was taught {} --ignore: do the same, or choose another gloss",
            if ignored { "without" } else { "with" }
        ),
        None => Ok(connection
            .prepare_cached("INSERT INTO signs (gloss, ignored) VALUES (?, ?)")?
            .insert((gloss, ignored))?),
    }
}

fn save_embedding(connection: &Connection, example: i64, matcher: &str, value: &[u8]) -> Result<()> {
    connection
        .prepare_cached("REPLACE INTO embeddings VALUES (?, ?, ?)")?
        .execute((example, matcher, value))?;
    Ok(())
}

fn signs(connection: &Connection) -> Result<Vec<(Sign, usize)>> {
    let sql = "SELECT id, gloss, ignored, (SELECT count(*) FROM examples WHERE sign = signs.id) FROM signs ORDER BY id";
    let mut statement = connection.prepare(sql)?;
    let rows = statement.query_map([], |row| {
        let (id, gloss, ignored, examples): (_, _, _, u32) = row.try_into()?;
        Ok((Sign { id, gloss, ignored }, examples as usize))
    })?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// Adds each embedding that had to be made to `fresh`, with its example's id.
fn read_taught(
    connection: &Connection,
    matcher: &str,
    mut embed: impl FnMut(&[Frame]) -> Result<Vec<u8>>,
    fresh: &mut Vec<(i64, Vec<u8>)>,
) -> Result<Vec<Taught>> {
    let snapshot = connection.unchecked_transaction()?;
    let mut list = snapshot.prepare(
        "SELECT id, value FROM examples LEFT JOIN embeddings ON example = id AND matcher = ? WHERE sign = ? ORDER BY id",
    )?;
    let mut embedding = |(id, stored): (i64, Option<Vec<u8>>)| {
        if let Some(value) = stored {
            return Ok(value);
        }
        let (bytes, aspect): (Vec<u8>, f32) =
            snapshot
                .query_row("SELECT frames, aspect FROM examples WHERE id = ?", [id], |row| row.try_into())?;
        let value = embed(&frames::decode(&bytes, aspect).context("it is damaged: restore it from a copy")?)?;
        fresh.push((id, value.clone()));
        anyhow::Ok(value)
    };
    let taught = |(sign, _): (Sign, usize)| {
        let rows = list.query_map((matcher, sign.id), |row| row.try_into())?;
        Ok(Taught { examples: rows.map(|row| embedding(row?)).collect::<Result<_>>()?, sign })
    };
    signs(&snapshot)?.into_iter().map(taught).collect()
}

/// Names the store in an error, and turns SQLite's faults into a cause and a cure.
fn in_store<T>(path: &Path, result: Result<T>) -> Result<T> {
    let explain =
        |error: anyhow::Error| match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
            Some(ErrorCode::NotADatabase) => anyhow!(NOT_A_STORE),
            Some(ErrorCode::DatabaseCorrupt) => anyhow!("it is damaged or cut short: restore it from a copy"),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => {
                anyhow!("access is denied: check its permissions and its folder's")
            }
            Some(ErrorCode::DiskFull) => anyhow!("the disk is full: free some space"),
            Some(ErrorCode::DatabaseBusy) => anyhow!("another program holds it: try again"),
            _ => error,
        };
    result.map_err(explain).with_context(|| path.display().to_string())
}
