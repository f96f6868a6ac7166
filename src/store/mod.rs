//! The taught signs, in one SQLite file. Every change is one transaction.

mod frames;
pub mod hands;

use std::fs::{DirBuilder, OpenOptions, Permissions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use fewsign_core::limits::MAX_GLOSS_BYTES;
use fewsign_core::support::check_room;
use fewsign_core::{Frame, Posture};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior};
use serde::{Deserialize, Serialize};

/// "FSGN", in the file's header.
const APPLICATION_ID: i32 = 0x4653_474e;
const SCHEMA_VERSION: i32 = 1;
const NOT_A_STORE: &str = "it is not a Fewsign store: name another file with --store";

const DAMAGED: &str = "it is damaged: restore it from a copy";

/// What recognising a sign does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reports its gloss.
    #[default]
    Word,
    /// Nothing.
    Ignore,
    /// Pauses recognition, or resumes it.
    Pause,
}

impl Role {
    pub fn name(self) -> &'static str {
        ["word", "ignore", "pause"][self as usize]
    }

    fn named(name: &str) -> Result<Self> {
        [Self::Word, Self::Ignore, Self::Pause].into_iter().find(|role| role.name() == name).context(DAMAGED)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sign {
    pub id: i64,
    pub gloss: String,
    #[serde(default)]
    pub role: Role,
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

/// Makes an embedding of an example, read in a posture.
pub type Embed<'a> = &'a mut dyn FnMut(&[Frame], &Posture) -> Result<Vec<u8>>;

pub fn check_gloss(gloss: &str) -> Result<()> {
    ensure!(!gloss.trim().is_empty(), "the gloss is empty: give the sign a name");
    ensure!(gloss.len() <= MAX_GLOSS_BYTES, "the gloss is longer than {MAX_GLOSS_BYTES} bytes: shorten it");
    Ok(())
}

pub struct Store {
    connection: Connection,
    pub path: PathBuf,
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

    /// Makes a change to a store that is made if need be.
    fn create_and_change<T>(path: &Path, change: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        create_privately(path).with_context(|| {
            format!("cannot create {}, so name another file with --store", path.display())
        })?;
        Self::connect(path)?.change(|transaction| {
            if !has_schema(transaction)? {
                transaction.execute_batch(include_str!("schema.sql"))?;
                transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
                transaction.pragma_update(None, "user_version", SCHEMA_VERSION)?;
            }
            change(transaction)
        })
    }

    /// Adds every lesson or none. `mark` says what made the embeddings: see [`hands::mark`].
    /// Returns each gloss's sign, with its number of examples.
    pub fn teach(path: &Path, lessons: &[Lesson], mark: &str, role: Role) -> Result<Vec<(Sign, usize)>> {
        let glosses: std::collections::BTreeSet<&str> =
            lessons.iter().map(|lesson| lesson.gloss.as_str()).collect();
        in_store(path, room_for(glosses.len(), lessons.len()))?;
        Self::create_and_change(path, |transaction| {
            for Lesson { gloss, frames, embedding } in lessons {
                let row = (sign_for(transaction, gloss, role)?, frames[0].aspect, frames::encode(frames));
                let id = transaction
                    .prepare_cached("INSERT INTO examples (sign, aspect, frames) VALUES (?, ?, ?)")?
                    .insert(row)?;
                save_embedding(transaction, id, mark, embedding)?;
            }
            let all = signs(transaction)?;
            room_for(all.len(), all.iter().map(|sign| sign.1).sum())?;
            Ok(all.into_iter().filter(|(sign, _)| glosses.contains(sign.gloss.as_str())).collect())
        })
    }

    /// Sets the posture, unless an example cannot be read in it.
    pub fn set_posture(path: &Path, posture: &Posture, matcher: &str, embed: Embed) -> Result<()> {
        Self::create_and_change(path, |transaction| {
            let (mark, mut fresh) = (hands::mark(matcher, posture), Vec::new());
            hands::write(transaction, posture)?;
            read_taught(transaction, &mark, posture, embed, &mut fresh)?;
            fresh.iter().try_for_each(|(id, value)| save_embedding(transaction, *id, &mark, value))
        })
    }

    pub fn posture(&self) -> Result<Posture> {
        in_store(&self.path, hands::read(&self.connection))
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

    /// The posture, and every sign's embeddings by `matcher`. Those that another made are made again with `embed`,
    /// and saved if the file can be written.
    pub fn taught(&mut self, matcher: &str, embed: Embed) -> Result<(Posture, Vec<Taught>)> {
        let mut fresh = Vec::new();
        let mut read = || {
            let snapshot = self.connection.unchecked_transaction()?;
            let posture = hands::read(&snapshot)?;
            let mark = hands::mark(matcher, &posture);
            Ok((posture, read_taught(&snapshot, &mark, &posture, embed, &mut fresh)?, mark))
        };
        let (posture, taught, mark) = in_store(&self.path, read())?;
        if !fresh.is_empty() {
            log::info!("{} examples were embedded again, for another encoder", fresh.len());
            let save = |to: &Transaction| {
                fresh.iter().try_for_each(|(id, value)| save_embedding(to, *id, &mark, value))
            };
            self.change(save)
                .unwrap_or_else(|error| log::debug!("the new embeddings stay in memory: {error:#}"));
        }
        Ok((posture, taught))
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

fn sign_for(connection: &Connection, gloss: &str, role: Role) -> Result<i64> {
    let mut find = connection.prepare_cached("SELECT id, role FROM signs WHERE gloss = ?")?;
    match find.query_row([gloss], |row| <(i64, String)>::try_from(row)).optional()? {
        Some((id, taught)) if taught == role.name() => Ok(id),
        Some((_, taught)) if taught == Role::Word.name() => {
            bail!("{gloss:?} was taught without --{}: do the same, or choose another gloss", role.name())
        }
        Some((_, taught)) => {
            bail!("{gloss:?} was taught with --{taught}: do the same, or choose another gloss")
        }
        None => Ok(connection
            .prepare_cached("INSERT INTO signs (gloss, role) VALUES (?, ?)")?
            .insert((gloss, role.name()))?),
    }
}

fn save_embedding(connection: &Connection, example: i64, matcher: &str, value: &[u8]) -> Result<()> {
    connection
        .prepare_cached("REPLACE INTO embeddings VALUES (?, ?, ?)")?
        .execute((example, matcher, value))?;
    Ok(())
}

fn signs(connection: &Connection) -> Result<Vec<(Sign, usize)>> {
    let sql = "SELECT id, gloss, role, (SELECT count(*) FROM examples WHERE sign = signs.id) FROM signs ORDER BY id";
    let mut statement = connection.prepare(sql)?;
    let rows = statement.query_and_then([], |row| {
        let (id, gloss, role, examples): (_, _, String, u32) = row.try_into()?;
        Ok((Sign { id, gloss, role: Role::named(&role)? }, examples as usize))
    })?;
    rows.collect()
}

/// Adds each embedding that had to be made to `fresh`, with its example's id.
fn read_taught(
    snapshot: &Transaction,
    mark: &str,
    posture: &Posture,
    embed: Embed,
    fresh: &mut Vec<(i64, Vec<u8>)>,
) -> Result<Vec<Taught>> {
    let mut list = snapshot.prepare(
        "SELECT id, value FROM examples LEFT JOIN embeddings ON example = id AND matcher = ? WHERE sign = ? ORDER BY id",
    )?;
    let mut embedding = |gloss: &str, (id, stored): (i64, Option<Vec<u8>>)| {
        if let Some(value) = stored {
            return Ok(value);
        }
        let (bytes, aspect): (Vec<u8>, f32) =
            snapshot
                .query_row("SELECT frames, aspect FROM examples WHERE id = ?", [id], |row| row.try_into())?;
        let value = embed(&frames::decode(&bytes, aspect).context(DAMAGED)?, posture)
            .with_context(|| format!("an example of {gloss:?} cannot be read, so remove that sign"))?;
        fresh.push((id, value.clone()));
        anyhow::Ok(value)
    };
    let taught = |(sign, _): (Sign, usize)| {
        let rows = list.query_map((mark, sign.id), |row| row.try_into())?;
        Ok(Taught { examples: rows.map(|row| embedding(&sign.gloss, row?)).collect::<Result<_>>()?, sign })
    };
    signs(snapshot)?.into_iter().map(taught).collect()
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
