//! The table of examples. Each has a SHA-256 sum, which identifies it and reveals damage.

use fewsign_core::{Frame, Posture, Sign};
use rusqlite::{Connection, OptionalExtension, Row};
use sha2::{Digest, Sha256};

use crate::{Error, Result, frames};

pub type Sum = [u8; 32];

pub fn sum(aspect: f32, frames: &[u8]) -> Sum {
    Sha256::new().chain_update(aspect.to_le_bytes()).chain_update(frames).finalize().into()
}

/// An example as it is stored.
pub struct Example {
    pub aspect: f32,
    pub format: i64,
    pub frames: Vec<u8>,
    /// The sum that it had when it was first stored.
    pub sum: Sum,
}

impl Example {
    pub fn new(clip: &[Frame]) -> Self {
        let (aspect, frames) = (clip.first().map_or(1.0, |frame| frame.aspect), frames::encode(clip));
        Self { aspect, format: frames::FORMAT, sum: sum(aspect, &frames), frames }
    }

    /// Reads a row that starts with an aspect, a format, frames and a sum.
    pub fn of_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { aspect: row.get(0)?, format: row.get(1)?, frames: row.get(2)?, sum: row.get(3)? })
    }

    /// Reads an example and decodes it. Returns `None` if it is damaged or gone.
    pub fn read(connection: &Connection, id: i64) -> Result<Option<(Self, Vec<Frame>)>> {
        let sql = "SELECT aspect, format, frames, sum FROM examples JOIN sums ON example = id
                   WHERE id = ? AND length(frames) <= ?";
        let row = connection.prepare_cached(sql)?.query_row([id, frames::MAX_BYTES], Self::of_row).optional();
        match row.map_err(Error::from) {
            Ok(example) => Ok(example.and_then(|example| example.decode().map(|clip| (example, clip)))),
            Err(Error::Damaged) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Returns `None` if it is damaged.
    pub fn decode(&self) -> Option<Vec<Frame>> {
        let is_whole = self.format == frames::FORMAT && self.sum == sum(self.aspect, &self.frames);
        is_whole.then(|| frames::decode(&self.frames, self.aspect)).flatten()
    }

    /// Adds it to a sign, and returns its id.
    pub fn add_to(&self, connection: &Connection, sign: i64) -> Result<i64> {
        self.add_with_id(connection, sign, None)
    }

    /// The same, but an example that is coming back can have its old id.
    pub fn add_with_id(&self, connection: &Connection, sign: i64, id: Option<i64>) -> Result<i64> {
        let sql = "INSERT INTO examples (id, sign, aspect, format, frames) VALUES (?, ?, ?, ?, ?)";
        let id =
            connection.prepare_cached(sql)?.insert((id, sign, self.aspect, self.format, &self.frames))?;
        connection.prepare_cached("INSERT INTO sums VALUES (?, ?)")?.execute((id, self.sum))?;
        Ok(id)
    }

    /// Writes it over a copy of itself, if that has been damaged.
    pub fn repair(&self, connection: &Connection, id: i64) -> Result<()> {
        if Self::read(connection, id)?.is_none() {
            let sql = "UPDATE examples SET aspect = ?, format = ?, frames = ? WHERE id = ?";
            connection.execute(sql, (self.aspect, self.format, &self.frames, id))?;
        }
        Ok(())
    }
}

/// Lists the id and the sum of each of a sign's examples, oldest first. A sum that is damaged is all zeros.
pub fn of_sign(connection: &Connection, sign: i64) -> Result<Vec<(i64, Sum)>> {
    let sql = "SELECT id, sum FROM examples LEFT JOIN sums ON example = id WHERE sign = ? ORDER BY id";
    let mut list = connection.prepare_cached(sql)?;
    let rows = list.query_map([sign], |row| Ok((row.get(0)?, row.get(1).unwrap_or_default())))?;
    Ok(rows.collect::<Result<_, _>>()?)
}

/// Lists the ids of a sign's examples, oldest first.
pub fn ids(connection: &Connection, sign: i64) -> Result<Vec<i64>> {
    Ok(of_sign(connection, sign)?.into_iter().map(|example| example.0).collect())
}

/// Reads an example's frames. Returns `None` if it is damaged or gone.
pub fn frames(connection: &Connection, id: i64) -> Result<Option<Vec<Frame>>> {
    Ok(Example::read(connection, id)?.map(|read| read.1))
}

/// This is the same for two signs with the same examples, in whatever order they were taught.
pub fn sorted_sums(connection: &Connection, sign: i64) -> Result<Vec<Sum>> {
    let mut sums: Vec<Sum> = of_sign(connection, sign)?.into_iter().map(|example| example.1).collect();
    sums.sort_unstable();
    Ok(sums)
}

/// Refuses a posture in which one of a sign's examples would have no hand left.
pub fn check_readable(connection: &Connection, sign: &Sign, posture: &Posture) -> Result<()> {
    for (index, (id, _)) in of_sign(connection, sign.id)?.into_iter().enumerate() {
        if let Some(Err(why)) =
            Example::read(connection, id)?.map(|(_, clip)| posture.with_take(&clip, |_| ()))
        {
            return Err(Error::UnreadableExample { gloss: sign.gloss.clone(), take: index + 1, why });
        }
    }
    Ok(())
}

/// Reads every example of a sign, and names the first that is damaged.
pub fn verify(connection: &Connection, sign: &Sign) -> Result<()> {
    for (index, (id, _)) in of_sign(connection, sign.id)?.into_iter().enumerate() {
        if Example::read(connection, id)?.is_none() {
            return Err(Error::DamagedExample { gloss: sign.gloss.clone(), take: index + 1 });
        }
    }
    Ok(())
}
