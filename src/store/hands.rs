//! A store's posture, in its `hands` table. A rest is its tolerance, then x and y of its 21
//! points, all as little-endian `f32`.

use anyhow::Result;
use fewsign_core::posture::Rest;
use fewsign_core::{Point, Posture, Side};
use rusqlite::{Connection, OptionalExtension};

pub fn name(side: Side) -> &'static str {
    ["left", "right"][side as usize]
}

pub fn read(connection: &Connection) -> Result<Posture> {
    let mut posture = Posture::default();
    for side in Side::BOTH {
        let row =
            connection.query_row("SELECT is_read, rest FROM hands WHERE side = ?", [name(side)], |row| {
                row.try_into()
            });
        let (is_read, rest): (bool, Option<Vec<u8>>) = row.optional()?.unwrap_or((true, None));
        posture.only = if is_read { posture.only } else { Some(side.other()) };
        posture.rests[side as usize] =
            rest.map(|bytes| decode(&bytes).ok_or_else(super::file::damaged)).transpose()?;
    }
    Ok(posture)
}

pub fn write(connection: &Connection, posture: &Posture) -> Result<()> {
    for side in Side::BOTH {
        let row = (
            name(side),
            posture.only != Some(side.other()),
            posture.rests[side as usize].as_ref().map(encode),
        );
        connection.execute("REPLACE INTO hands VALUES (?, ?, ?)", row)?;
    }
    Ok(())
}

/// What marks the embeddings that a matcher makes in a posture.
pub fn mark(matcher: &str, posture: &Posture) -> String {
    let rests =
        posture.rests.iter().map(|rest| rest.as_ref().map(|rest| fewsign_graphs::sha256(&encode(rest))));
    let parts = [posture.only.map(|side| name(side).into())].into_iter().chain(rests);
    parts.fold(matcher.into(), |mark, part| mark + "/" + &part.unwrap_or_default())
}

fn encode(rest: &Rest) -> Vec<u8> {
    [&rest.tolerance]
        .into_iter()
        .chain(rest.hand.iter().flatten())
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

fn decode(bytes: &[u8]) -> Option<Rest> {
    let values: Vec<f32> = bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect();
    let (&tolerance, points) =
        values.split_first().filter(|_| values.iter().all(|value| value.is_finite()))?;
    let points: Vec<Point> = points.as_chunks().0.iter().map(|&point| point.into()).collect();
    Some(Rest { tolerance, hand: points.try_into().ok()? })
}
