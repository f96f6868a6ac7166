//! Signs that were removed or replaced. Teaching may have taken weeks, so each is kept until it is purged.

use std::fmt;

use anyhow::Result;
use rusqlite::Connection;
use serde::Serialize;

use super::examples::{self, Stored};
use super::signs::{self, Listed, Sign};
use super::{Embedder, Store};
use crate::refusal::refusal;

#[derive(Serialize)]
pub struct Removed {
    /// Tells apart several with one gloss.
    entry: i64,
    #[serde(flatten)]
    listed: Listed,
    removed_at: String,
}

impl fmt::Display for Removed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}  entry {}, removed {} UTC", self.listed, self.entry, self.removed_at)
    }
}

impl Store {
    /// Removes every one of these signs, or none.
    pub fn remove(&self, glosses: &[String]) -> Result<Vec<Listed>> {
        self.change(|connection| {
            let mut removed: Vec<Listed> =
                glosses.iter().map(|gloss| signs::get(connection, gloss)).collect::<Result<_>>()?;
            removed.sort_by_key(|listed| listed.sign.id);
            removed.dedup_by_key(|listed| listed.sign.id);
            removed.iter().try_for_each(|listed| remove(connection, &listed.sign))?;
            Ok(removed)
        })
    }

    /// Takes examples from a sign, and removes it if none is left. The sign as it was can be restored.
    pub fn drop_examples(&self, sign: i64, dropped: &[i64]) -> Result<()> {
        self.change(|connection| {
            let own = examples::of_sign(connection, sign)?;
            let own: Vec<i64> =
                own.iter().map(|example| example.0).filter(|id| dropped.contains(id)).collect();
            let gloss = signs::gloss_of(connection, sign)?.filter(|_| !own.is_empty());
            let gloss = gloss.ok_or_else(|| refusal!("no_such_sign", "that example has gone already"))?;
            let Listed { sign, examples } = signs::get(connection, &gloss)?;
            if own.len() == examples {
                return remove(connection, &sign);
            }
            keep(connection, &sign)?;
            own.iter()
                .try_for_each(|id| connection.execute("DELETE FROM examples WHERE id = ?", [id]).map(drop))?;
            Ok(())
        })
    }

    /// Oldest first.
    pub fn removed(&self) -> Result<Vec<Removed>> {
        self.read(all)
    }

    /// Brings back the last sign of this gloss to be removed, or the one in `entry`. A sign that has
    /// the gloss now is removed in its turn. It gets its old id, unless another sign has that.
    pub fn restore(&self, gloss: &str, entry: Option<i64>, embedder: &mut dyn Embedder) -> Result<Listed> {
        self.change(|connection| {
            let wanted = |one: &Removed| {
                one.listed.sign.gloss == gloss && entry.is_none_or(|entry| entry == one.entry)
            };
            let Removed { entry, listed, .. } =
                all(connection)?.into_iter().rfind(wanted).ok_or_else(|| not_removed(gloss))?;
            signs::find(connection, gloss)?.map_or(Ok(()), |rival| remove(connection, &rival.sign))?;
            let id = signs::gloss_of(connection, listed.sign.id)?.is_none().then_some(listed.sign.id);
            let id = signs::add(connection, id, gloss, listed.sign.role)?;
            let mut kept = connection
                .prepare("SELECT aspect, frames FROM removed_examples WHERE entry = ? ORDER BY rowid")?;
            for row in kept.query_map([entry], |row| row.try_into())? {
                let (aspect, frames) = row?;
                Stored { aspect, frames }.add_to(connection, id)?;
            }
            connection.execute("DELETE FROM removed WHERE entry = ?", [entry])?;
            examples::make_ready(connection, embedder)?;
            signs::get(connection, gloss)
        })
    }

    /// Erases the removed signs that have these glosses, or with none, all of them.
    pub fn purge(&self, glosses: &[String]) -> Result<Vec<Removed>> {
        self.change(|connection| {
            let mut purged = all(connection)?;
            purged.retain(|one| glosses.is_empty() || glosses.contains(&one.listed.sign.gloss));
            if let Some(gloss) =
                glosses.iter().find(|&gloss| purged.iter().all(|one| one.listed.sign.gloss != *gloss))
            {
                return Err(not_removed(gloss));
            }
            for one in &purged {
                connection.execute("DELETE FROM removed WHERE entry = ?", [one.entry])?;
            }
            Ok(purged)
        })
    }
}

fn not_removed(gloss: &str) -> anyhow::Error {
    refusal!("no_such_sign", "it has no such removed sign as {gloss:?}: see `fewsign signs list --removed`")
}

fn all(connection: &Connection) -> Result<Vec<Removed>> {
    let sql = "SELECT id, gloss, role, (SELECT count(*) FROM removed_examples WHERE entry = removed.entry),
               entry, removed_at FROM removed ORDER BY entry";
    let read = |row: &rusqlite::Row| {
        Ok(Removed { listed: Listed::of(row)?, entry: row.get(4)?, removed_at: row.get(5)? })
    };
    connection.prepare(sql)?.query_and_then([], read)?.collect()
}

/// Copies a sign, as it is now, among the removed.
fn keep(connection: &Connection, Sign { id, gloss, role }: &Sign) -> Result<()> {
    let entry = connection
        .prepare_cached("INSERT INTO removed VALUES (NULL, ?, ?, ?, datetime())")?
        .insert((id, gloss, role.name()))?;
    connection
        .prepare_cached(
            "INSERT INTO removed_examples SELECT ?, aspect, frames FROM examples WHERE sign = ? ORDER BY id",
        )?
        .execute((entry, id))?;
    Ok(())
}

pub fn remove(connection: &Connection, sign: &Sign) -> Result<()> {
    keep(connection, sign)?;
    connection.execute(
        "REPLACE INTO retired VALUES (?, ?)",
        (sign.id, fewsign_graphs::sha256(sign.gloss.as_bytes())),
    )?;
    connection.execute("DELETE FROM signs WHERE id = ?", [sign.id])?;
    Ok(())
}

/// Whether no other sign has this one's id, or has had it.
pub fn id_is_free(connection: &Connection, sign: &Sign) -> Result<bool> {
    let sql = "SELECT 1 FROM retired WHERE id = ? AND gloss_sum != ?";
    let retired =
        connection.prepare_cached(sql)?.exists((sign.id, fewsign_graphs::sha256(sign.gloss.as_bytes())))?;
    Ok(!retired && signs::gloss_of(connection, sign.id)?.is_none())
}
