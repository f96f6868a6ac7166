//! A sign's examples, with their sums and their embeddings.

use anyhow::{Context, Result, ensure};
use fewsign_core::Frame;
use rusqlite::{Connection, OptionalExtension};
use sha2::{Digest, Sha256};

use super::file::damaged;
use super::{Embedder, Taught, frames, hands, signs};

pub type Sum = [u8; 32];

/// An example as it is kept.
pub struct Stored {
    pub aspect: f32,
    pub frames: Vec<u8>,
}

impl Stored {
    pub fn of(frames: &[Frame]) -> Self {
        Self { aspect: frames[0].aspect, frames: frames::encode(frames) }
    }

    /// It is an error if it no longer has the sum that it was stored with.
    pub fn read(connection: &Connection, example: i64) -> Result<Self> {
        let sql = "SELECT aspect, frames, sum FROM examples LEFT JOIN sums ON example = id
                   WHERE id = ? AND length(frames) <= ?";
        let row =
            connection.prepare_cached(sql)?.query_row([example, frames::MAX_BYTES], |row| row.try_into());
        let (aspect, frames, sum): (_, _, Option<Sum>) = row.optional()?.ok_or_else(damaged)?;
        let stored = Self { aspect, frames };
        ensure!(sum.is_none_or(|sum| sum == stored.sum()), damaged());
        Ok(stored)
    }

    pub fn decode(&self) -> Result<Vec<Frame>> {
        frames::decode(&self.frames, self.aspect).ok_or_else(damaged)
    }

    fn sum(&self) -> Sum {
        Sha256::new().chain_update(self.aspect.to_le_bytes()).chain_update(&self.frames).finalize().into()
    }

    /// Returns its id.
    pub fn add_to(&self, connection: &Connection, sign: i64) -> Result<i64> {
        let mut insert =
            connection.prepare_cached("INSERT INTO examples (sign, aspect, frames) VALUES (?, ?, ?)")?;
        let example = insert.insert((sign, self.aspect, &self.frames))?;
        save_sum(connection, example, self.sum()).map(|()| example)
    }
}

/// The id and the sum of each of a sign's examples, oldest first.
pub fn of_sign(connection: &Connection, sign: i64) -> Result<Vec<(i64, Sum)>> {
    let sql = "SELECT id, sum FROM examples LEFT JOIN sums ON example = id WHERE sign = ? ORDER BY id";
    let mut list = connection.prepare_cached(sql)?;
    let rows = list.query_and_then([sign], |row| {
        let (id, sum): (i64, Option<Sum>) = row.try_into()?;
        Ok((id, sum.map_or_else(|| Stored::read(connection, id).map(|stored| stored.sum()), Ok)?))
    })?;
    rows.collect()
}

/// The same for two signs with the same examples, in whatever order they were taught.
pub fn sorted_sums(connection: &Connection, sign: i64) -> Result<Vec<Sum>> {
    let mut sums: Vec<Sum> = of_sign(connection, sign)?.into_iter().map(|example| example.1).collect();
    sums.sort_unstable();
    Ok(sums)
}

fn save_sum(connection: &Connection, example: i64, sum: Sum) -> Result<()> {
    connection.prepare_cached("REPLACE INTO sums VALUES (?, ?)")?.execute((example, sum))?;
    Ok(())
}

pub fn save_missing_sums(connection: &Connection) -> Result<()> {
    for listed in signs::all(connection)? {
        of_sign(connection, listed.sign.id)?
            .into_iter()
            .try_for_each(|(id, sum)| save_sum(connection, id, sum))?;
    }
    Ok(())
}

/// Embeddings that are not in the store yet.
pub struct Fresh {
    /// What made them: see [`hands::mark`].
    pub mark: String,
    /// Each with its example's id.
    pub embeddings: Vec<(i64, Vec<u8>)>,
}

impl Fresh {
    pub fn save(&self, connection: &Connection) -> Result<()> {
        let mut save = connection
            .prepare_cached("REPLACE INTO embeddings SELECT id, ?, ? FROM examples WHERE id = ?")?;
        self.embeddings
            .iter()
            .try_for_each(|(example, value)| save.execute((&self.mark, value, example)).map(drop))?;
        Ok(())
    }
}

/// Every sign's embeddings. Those that are missing, or that another matcher made, are made again.
pub fn embedded(connection: &Connection, embedder: &mut dyn Embedder) -> Result<(Vec<Taught>, Fresh)> {
    let posture = hands::read(connection)?;
    let (mark, mut embeddings) = (hands::mark(embedder.name(), &posture), Vec::new());
    let mut list = connection.prepare(
        "SELECT id, value FROM examples LEFT JOIN embeddings ON example = id AND matcher = ? WHERE sign = ? ORDER BY id",
    )?;
    let mut embedding = |gloss: &str, (id, stored): (i64, Option<Vec<u8>>)| {
        if let Some(value) = stored {
            return Ok(value);
        }
        let value = embedder
            .embed(&Stored::read(connection, id)?.decode()?, &posture)
            .with_context(|| format!("an example of {gloss:?} cannot be read, so remove that sign"))?;
        embeddings.push((id, value.clone()));
        anyhow::Ok(value)
    };
    let taught = |signs::Listed { sign, .. }| {
        let rows = list.query_map((&mark, sign.id), |row| row.try_into())?;
        Ok(Taught { examples: rows.map(|row| embedding(&sign.gloss, row?)).collect::<Result<_>>()?, sign })
    };
    let taught = signs::all(connection)?.into_iter().map(taught).collect::<Result<_>>()?;
    Ok((taught, Fresh { mark, embeddings }))
}

/// Ends a change that has brought examples in, or altered how they are read. It fails unless the
/// service could take them all up.
pub fn make_ready(connection: &Connection, embedder: &mut dyn Embedder) -> Result<()> {
    signs::check_room(connection)?;
    embedded(connection, embedder)?.1.save(connection)
}
