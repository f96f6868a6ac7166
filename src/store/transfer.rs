//! One kiosk's signs, on their way to a fleet. An export is a store that holds nothing removed, and no embeddings.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::examples::{self, Stored, Sum};
use super::signs::{self, Listed, Sign};
use super::{Embedder, Settings, Store, file, removed};
use crate::refusal::refusal;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Merge {
    /// Adds what is missing. Every sign keeps its id.
    Add,
    /// The same, but where ids clash the store's own stand, and the newcomer gets a new one.
    Renumber,
    /// Makes the set the same as the file's.
    Replace,
}

#[derive(Default, Serialize)]
pub struct Transferred {
    signs_added: usize,
    examples_added: usize,
    signs_removed: usize,
    fingerprint: String,
}

impl fmt::Display for Transferred {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { signs_added, examples_added, signs_removed, fingerprint } = self;
        write!(
            f,
            "signs added: {signs_added}, examples added: {examples_added}, signs removed: {signs_removed}, fingerprint: {fingerprint}"
        )
    }
}

impl Store {
    /// Writes the set to a new file, or to one that is empty.
    pub fn export(&self, path: &Path) -> Result<Transferred> {
        ensure!(
            path.metadata().ok().is_none_or(|file| file.is_file() && file.len() == 0),
            refusal!("taken", "{} exists: name a new file, or delete that one", path.display())
        );
        let exported =
            self.copy_to(&Store { must_last: false, ..Store::at(path.into()) }, Merge::Replace, None);
        exported.inspect_err(|_| drop(std::fs::remove_file(path)))
    }

    /// Takes in an export, or any other store, whole or not at all.
    pub fn import(&self, path: &Path, merge: Merge, embedder: &mut dyn Embedder) -> Result<Transferred> {
        ensure!(
            path.metadata().is_ok_and(|file| file.len() > 0),
            refusal!(
                "no_store",
                "{} is missing or empty: name a file from `fewsign signs export`",
                path.display()
            )
        );
        ensure!(
            path.canonicalize().ok() != self.path.canonicalize().ok(),
            refusal!("taken", "{self} is the store itself: name a file from `fewsign signs export`")
        );
        Store::at(path.into()).copy_to(self, merge, Some(embedder))
    }

    fn copy_to(
        &self,
        target: &Store,
        merge: Merge,
        embedder: Option<&mut dyn Embedder>,
    ) -> Result<Transferred> {
        // The outer error is this store's, and the inner one the target's.
        self.read(|from| {
            signs::check_room(from)?;
            let incoming = signs::all(from)?;
            ensure!(
                !incoming.is_empty(),
                refusal!("no_signs", "it has no signs: teach some with `fewsign enroll`")
            );
            verify(from)?;
            Ok(target.create_and_change(|to| {
                let transferred = copy(from, &incoming, to, merge)?;
                embedder.map_or(Ok(()), |embedder| examples::make_ready(to, embedder))?;
                Ok(transferred)
            }))
        })?
    }
}

/// Reads every page and every example.
pub fn verify(connection: &Connection) -> Result<()> {
    file::check_pages(connection)?;
    Settings::read(connection)?;
    for listed in signs::all(connection)? {
        for (example, _) in examples::of_sign(connection, listed.sign.id)? {
            Stored::read(connection, example)?.decode()?;
        }
    }
    Ok(())
}

fn copy(from: &Connection, incoming: &[Listed], to: &Connection, merge: Merge) -> Result<Transferred> {
    let mut done = Transferred::default();
    copy_settings(from, to, merge)?;
    for Listed { sign, .. } in signs::all(to)?.iter().filter(|_| merge == Merge::Replace) {
        let same = signs::find(from, &sign.gloss)?.is_some_and(|other| other.sign == *sign)
            && examples::sorted_sums(from, sign.id)? == examples::sorted_sums(to, sign.id)?;
        if !same {
            removed::remove(to, sign)?;
            done.signs_removed += 1;
        }
    }
    // Those that can keep their ids come first, so that no new id takes one of theirs.
    let mut ordered: Vec<(bool, &Sign)> = incoming
        .iter()
        .map(|Listed { sign, .. }| Ok((merge == Merge::Replace || removed::id_is_free(to, sign)?, sign)))
        .collect::<Result<_>>()?;
    ordered.sort_by_key(|(free, _)| !free);
    for (free, sign) in ordered {
        let joined = signs::joined(to, &sign.gloss, sign.role)?;
        ensure!(
            merge == Merge::Renumber || joined.map_or(free, |id| id == sign.id),
            refusal!(
                "taken",
                "{:?} has id {} in the file, which clashes with this store's ids: import with --replace to take the \
                 file's set, or with --renumber to keep this store's ids",
                sign.gloss,
                sign.id
            )
        );
        done.signs_added += usize::from(joined.is_none());
        let id =
            joined.map_or_else(|| signs::add(to, free.then_some(sign.id), &sign.gloss, sign.role), Ok)?;
        done.examples_added += copy_examples(from, sign.id, to, id)?;
    }
    copy_used_ids(from, to)?;
    Ok(Transferred { fingerprint: super::fingerprint(to)?, ..done })
}

fn copy_settings(from: &Connection, to: &Connection, merge: Merge) -> Result<()> {
    let (theirs, ours) = (Settings::read(from)?, Settings::read(to)?);
    let blank = signs::all(to)?.is_empty() && ours.posture == Default::default();
    ensure!(
        merge == Merge::Replace || blank || theirs.posture == ours.posture,
        refusal!("posture", "the file's signs were taught in another posture: import with --replace")
    );
    let wanted = Settings { slip: ours.slip.filter(|_| merge != Merge::Replace).or(theirs.slip), ..theirs };
    if wanted == ours { Ok(()) } else { wanted.write(to) }
}

/// Copies those that the target lacks, and counts them.
fn copy_examples(from: &Connection, source: i64, to: &Connection, target: i64) -> Result<usize> {
    let mut present: HashMap<Sum, usize> = HashMap::new();
    examples::of_sign(to, target)?.into_iter().for_each(|(_, sum)| *present.entry(sum).or_default() += 1);
    let mut added = 0;
    for (example, sum) in examples::of_sign(from, source)? {
        match present.get_mut(&sum) {
            Some(count @ 1..) => *count -= 1,
            _ => added += Stored::read(from, example)?.add_to(to, target).map(|_| 1)?,
        }
    }
    Ok(added)
}

/// An id that the source has given up is not used again by the target either.
fn copy_used_ids(from: &Connection, to: &Connection) -> Result<()> {
    let mut retired = from.prepare("SELECT id, gloss_sum FROM retired")?;
    for row in retired.query_map([], |row| <(u32, String)>::try_from(row))? {
        to.prepare_cached("INSERT OR IGNORE INTO retired VALUES (?, ?)")?.execute(row?)?;
    }
    let highest: i32 =
        from.query_row("SELECT seq FROM main.sqlite_sequence WHERE name = 'signs'", [], |row| row.get(0))?;
    to.execute("UPDATE sqlite_sequence SET seq = ?1 WHERE name = 'signs' AND seq < ?1", [highest])?;
    Ok(())
}
