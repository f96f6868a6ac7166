//! Signs: their names, ids and roles.

use std::fmt;

use anyhow::{Result, bail, ensure};
use fewsign_core::limits::MAX_GLOSS_BYTES;
use rusqlite::{Connection, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::file::damaged;
use crate::refusal::refusal;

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

    pub fn named(name: &str) -> Option<Self> {
        [Self::Word, Self::Ignore, Self::Pause].into_iter().find(|role| role.name() == name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sign {
    pub id: i64,
    pub gloss: String,
    #[serde(default)]
    pub role: Role,
}

/// A sign, with its number of examples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    #[serde(flatten)]
    pub sign: Sign,
    pub examples: usize,
}

impl Listed {
    /// From an id, a gloss, a role and a count.
    pub(super) fn of(row: &Row) -> Result<Self> {
        let (id, gloss, role, examples): (u32, String, String, u32) = row.try_into()?;
        let role = Role::named(&role).filter(|_| check_gloss(&gloss).is_ok()).ok_or_else(damaged)?;
        Ok(Self { sign: Sign { id: id.into(), gloss, role }, examples: examples as usize })
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sign: Sign { id, gloss, role }, examples } = self;
        let role = ["", ", ignored", ", pauses and resumes"][*role as usize];
        write!(f, "{id:4}  {gloss}  (examples: {examples}{role})")
    }
}

pub fn check_gloss(gloss: &str) -> Result<()> {
    ensure!(!gloss.trim().is_empty(), refusal!("bad_gloss", "the gloss is empty: give the sign a name"));
    ensure!(
        gloss.len() <= MAX_GLOSS_BYTES,
        refusal!("bad_gloss", "the gloss is longer than {MAX_GLOSS_BYTES} bytes: shorten it")
    );
    Ok(())
}

/// Refuses more than the support set holds.
pub fn room_for(signs: usize, examples: usize) -> Result<()> {
    fewsign_core::support::check_room(signs, examples).map_err(|full| {
        refusal!("full", "that makes {signs} signs and {examples} examples, and {full}: teach fewer, or use `fewsign signs remove`")
    })
}

pub fn check_room(connection: &Connection) -> Result<()> {
    let sql = "SELECT (SELECT count(*) FROM signs), (SELECT count(*) FROM examples)";
    let (signs, examples): (u32, u32) = connection.query_row(sql, [], |row| row.try_into())?;
    room_for(signs as usize, examples as usize)
}

const LIST: &str = "SELECT id, gloss, role, (SELECT count(*) FROM examples WHERE sign = signs.id) FROM signs";

/// In order of id.
pub fn all(connection: &Connection) -> Result<Vec<Listed>> {
    connection.prepare(&format!("{LIST} ORDER BY id"))?.query_and_then([], Listed::of)?.collect()
}

pub fn find(connection: &Connection, gloss: &str) -> Result<Option<Listed>> {
    let mut find = connection.prepare_cached(&format!("{LIST} WHERE gloss = ?"))?;
    find.query_and_then([gloss], Listed::of)?.next().transpose()
}

pub fn get(connection: &Connection, gloss: &str) -> Result<Listed> {
    find(connection, gloss)?
        .ok_or_else(|| refusal!("no_such_sign", "it has no sign {gloss:?}: see `fewsign signs list`"))
}

pub fn gloss_of(connection: &Connection, id: i64) -> Result<Option<String>> {
    Ok(connection
        .prepare_cached("SELECT gloss FROM signs WHERE id = ?")?
        .query_row([id], |row| row.get(0))
        .optional()?)
}

/// With no `id`, it gets one that has never been used. Returns its id.
pub fn add(connection: &Connection, id: Option<i64>, gloss: &str, role: Role) -> Result<i64> {
    Ok(connection.prepare_cached("INSERT INTO signs VALUES (?, ?, ?)")?.insert((id, gloss, role.name()))?)
}

/// The id of the sign that examples of this gloss would join, if there is one.
pub fn joined(connection: &Connection, gloss: &str, role: Role) -> Result<Option<i64>> {
    let Some(Listed { sign, .. }) = find(connection, gloss)? else { return Ok(None) };
    let how = match sign.role {
        taught if taught == role => return Ok(Some(sign.id)),
        Role::Word => format!("without --{}", role.name()),
        taught => format!("with --{}", taught.name()),
    };
    bail!(refusal!("taken", "{gloss:?} was taught {how}: do the same, or choose another gloss"))
}
