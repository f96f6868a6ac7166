//! Field examples: customers' movements whose sign they have confirmed.
//!
//! They have a table of their own, which is made when it is first needed. So they never take the place of a
//! taught example, never leave the device in an export, and are erased with their sign.

use fewsign_core::Frame;
use fewsign_core::limits::MAX_FIELD_EXAMPLES;
use rusqlite::Connection;

use crate::examples::Example;
use crate::{Result, Store, frames, signs};

const CREATE: &str = "CREATE TABLE IF NOT EXISTS field_examples (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sign INTEGER NOT NULL REFERENCES signs ON DELETE CASCADE,
    aspect REAL NOT NULL,
    format INTEGER NOT NULL,
    frames BLOB NOT NULL,
    sum BLOB NOT NULL
) STRICT";

fn exists(connection: &Connection) -> Result<bool> {
    Ok(connection.table_exists(None, "field_examples")?)
}

/// Reads the field examples, each with its sign's id, oldest first. One that is damaged is left out.
pub fn all(connection: &Connection) -> Result<Vec<(i64, Example)>> {
    if !exists(connection)? {
        return Ok(Vec::new());
    }
    let sql = "SELECT aspect, format, frames, sum, sign FROM field_examples WHERE length(frames) <= ?
               ORDER BY id LIMIT ?";
    let mut query = connection.prepare(sql)?;
    let read = |row: &rusqlite::Row| Ok((row.get(4)?, Example::of_row(row)?));
    Ok(query.query_map((frames::MAX_BYTES, MAX_FIELD_EXAMPLES as i64), read)?.flatten().collect())
}

impl Store {
    /// Adds a field example to the sign with an id, and returns the example's id. The oldest are erased once the
    /// sign has more than `most`, or the store more than [`MAX_FIELD_EXAMPLES`].
    pub fn add_field_example(&self, sign: i64, clip: &[Frame], most: u8) -> Result<i64> {
        self.change(|connection| {
            signs::get(connection, sign)?;
            connection.execute(CREATE, [])?;
            let sql = "INSERT INTO field_examples (aspect, format, frames, sum, sign) VALUES (?, ?, ?, ?, ?)";
            let Example { aspect, format, frames, sum } = Example::new(clip);
            let id = connection.prepare(sql)?.insert((aspect, format, frames, sum, sign))?;
            let trim = "DELETE FROM field_examples WHERE id IN (
                SELECT id FROM field_examples WHERE ?1 IS NULL OR sign = ?1 ORDER BY id DESC LIMIT -1 OFFSET ?2
            )";
            connection.execute(trim, (Some(sign), most))?;
            connection.execute(trim, (None::<i64>, MAX_FIELD_EXAMPLES as i64))?;
            Ok(id)
        })
    }

    /// Erases one field example, if it is still there.
    pub fn erase_field_example(&self, id: i64) -> Result<()> {
        self.change(|connection| match exists(connection)? {
            true => Ok(connection.execute("DELETE FROM field_examples WHERE id = ?", [id]).map(drop)?),
            false => Ok(()),
        })
    }

    /// Erases every field example, and returns how many there were. This works on a full disk.
    pub fn unlearn(&self) -> Result<usize> {
        self.erase(|connection| match exists(connection)? {
            true => Ok(connection.execute("DELETE FROM field_examples", [])?),
            false => Ok(0),
        })
    }

    /// Counts the field examples.
    pub fn field_example_count(&self) -> Result<usize> {
        Ok(self.try_read(all)?.map_or(0, |all| all.len()))
    }
}
