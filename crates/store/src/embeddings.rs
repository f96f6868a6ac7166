//! The embeddings of the examples, which are only a cache.
//!
//! Each is stored with a checksum over itself, its example and what made it. One that is missing,
//! damaged, or made by another matcher is made again from the example. That is slow, so it is never
//! done inside a transaction, where it would hold up every other program.

use std::collections::{HashMap, HashSet};

use fewsign_core::{Frame, Posture, Sign, SignInfo};
use rusqlite::Connection;

use crate::examples::{self, Example, Sum};
use crate::{Error, Result, Settings, Store, Summary, field, settings, signs};

const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
/// Examples are read and embedded this many at a time, which bounds the memory that takes.
pub const BATCH: usize = 64;

/// Makes embeddings for a store, which treats them as opaque bytes.
pub trait Embedder: Send {
    /// Identifies the matcher, so that its embeddings are never used by another.
    fn cache_key(&self) -> &str;

    /// Embeds each clip, read in a posture. A clip with no hand left in that posture gives `None`.
    fn embed(&mut self, clips: &[&[Frame]], posture: &Posture) -> Result<Vec<Option<Vec<u8>>>>;
}

/// An embedder, with the embeddings that it has made. Those stay in memory, so that no example is
/// embedded twice even if the store cannot keep the result.
pub struct Embeddings {
    embedder: Box<dyn Embedder>,
    posture: Posture,
    /// This names the matcher and the posture in the table.
    mark: String,
    made: HashMap<Sum, Vec<u8>>,
    unsaved: HashSet<Sum>,
}

/// A sign with the embeddings of its examples.
pub struct EmbeddedSign {
    /// The sign.
    pub sign: Sign,
    /// The embedding of each example, oldest first. It is `None` if the example cannot be read.
    pub examples: Vec<Option<Vec<u8>>>,
}

/// Everything that a matcher needs from a store.
#[derive(Default)]
pub struct SignSet {
    /// The store's own settings.
    pub settings: Settings,
    /// The signs, in order of id.
    pub signs: Vec<EmbeddedSign>,
    /// The embeddings of the field examples, by their sign's id.
    pub field: HashMap<i64, Vec<Vec<u8>>>,
    /// The counts and the fingerprint.
    pub summary: Summary,
}

impl SignSet {
    /// Names each example that cannot be read, and so is left out.
    pub fn damage(&self) -> impl Iterator<Item = Error> {
        self.signs.iter().flat_map(|EmbeddedSign { sign, examples }| {
            let missing = (1..).zip(examples).filter(|(_, embedding)| embedding.is_none());
            missing.map(|(take, _)| Error::DamagedExample { gloss: sign.gloss.clone(), take })
        })
    }
}

impl Embeddings {
    /// Starts with none.
    pub fn new(embedder: Box<dyn Embedder>) -> Self {
        let (posture, mark, made, unsaved) = Default::default();
        let mut embeddings = Self { embedder, posture, mark, made, unsaved };
        embeddings.set_posture(&posture);
        embeddings
    }

    /// About how many bytes of the disk it would take to save those that are only in memory.
    pub fn unsaved_bytes(&self) -> u64 {
        self.unsaved.iter().filter_map(|sum| self.made.get(sum)).map(|value| 3 * value.len() as u64).sum()
    }

    pub(crate) fn set_posture(&mut self, posture: &Posture) {
        let mark = format!("checked/{}{}", self.embedder.cache_key(), settings::describe(posture));
        if mark != self.mark {
            (self.posture, self.mark, self.made, self.unsaved) =
                (*posture, mark, HashMap::new(), HashSet::new());
        }
    }

    /// Takes in embeddings that were read from a store, so that their examples are not embedded again.
    pub(crate) fn adopt(&mut self, embeddings: Vec<(Sum, Vec<u8>)>) {
        self.made.extend(embeddings);
    }

    /// Embeds clips, each of which comes with its sum, apart from those that are in memory already.
    pub(crate) fn make(&mut self, mut clips: Vec<(Sum, Vec<Frame>)>) -> Result<()> {
        clips.retain(|clip| !self.made.contains_key(&clip.0));
        let frames: Vec<&[Frame]> = clips.iter().map(|clip| &clip.1[..]).collect();
        for ((sum, _), embedding) in clips.iter().zip(self.embedder.embed(&frames, &self.posture)?) {
            self.unsaved.extend(embedding.as_ref().map(|_| *sum));
            self.made.extend(embedding.map(|embedding| (*sum, embedding)));
        }
        Ok(())
    }

    /// Reads and embeds stored examples, apart from those that are in memory already.
    pub(crate) fn make_stored(&mut self, connection: &Connection, mut wanted: Vec<(i64, Sum)>) -> Result<()> {
        wanted.retain(|(_, sum)| !self.made.contains_key(sum));
        for batch in wanted.chunks(BATCH) {
            let read = batch.iter().filter_map(|&(id, _)| Example::read(connection, id).transpose());
            self.make(
                read.map(|read| read.map(|(example, clip)| (example.sum, clip))).collect::<Result<_>>()?,
            )?;
        }
        Ok(())
    }

    fn checksum(&self, sum: &Sum, embedding: &[u8]) -> [u8; 4] {
        let mut digest = CRC.digest();
        [self.mark.as_bytes(), sum, embedding].into_iter().for_each(|part| digest.update(part));
        digest.finalize().to_le_bytes()
    }

    /// Reads an example's embedding from the table, unless it is missing, damaged or another matcher's.
    pub(crate) fn stored(&self, connection: &Connection, (id, sum): (i64, Sum)) -> Option<Vec<u8>> {
        let mut query = connection.prepare_cached("SELECT value FROM embeddings WHERE example = ?").ok()?;
        let mut value: Vec<u8> = query.query_row([id], |row| row.get(0)).ok()?;
        let checksum = value.split_off(value.len().checked_sub(4)?);
        (checksum == self.checksum(&sum, &value)).then_some(value)
    }

    /// Writes to the table those of these examples' embeddings that are in memory.
    pub(crate) fn write(&self, connection: &Connection, examples: &[(i64, Sum)]) -> Result<()> {
        let mut save = connection
            .prepare_cached("REPLACE INTO embeddings SELECT id, ?, ? FROM examples WHERE id = ?")?;
        for (id, sum) in examples {
            if let Some(embedding) = self.made.get(sum) {
                save.execute((&self.mark, [embedding, &self.checksum(sum, embedding)[..]].concat(), id))?;
            }
        }
        Ok(())
    }
}

/// Lists the id and the sum of every example of these signs.
pub fn examples_of(connection: &Connection, signs: &[SignInfo]) -> Result<Vec<Vec<(i64, Sum)>>> {
    signs.iter().map(|info| examples::of_sign(connection, info.sign.id)).collect()
}

impl Store {
    /// Reads every sign with its embeddings, and changes nothing. A store that does not exist has no signs.
    pub fn load(&self, embeddings: &mut Embeddings) -> Result<SignSet> {
        let Some(mut connection) = self.open()? else { return Ok(SignSet::default()) };
        let mut attempt = || {
            let snapshot = connection.transaction()?;
            let (settings, all) = (Settings::read(&snapshot)?, signs::all(&snapshot)?);
            let (summary, ids) = (Summary::read(&snapshot)?, examples_of(&snapshot, &all)?);
            signs::room_for(summary.signs, summary.examples)?;
            embeddings.set_posture(&settings.posture);
            let ids = ids.concat();
            let stored: Vec<_> = ids.iter().map(|&example| embeddings.stored(&snapshot, example)).collect();
            let learned = field::all(&snapshot)?;
            drop(snapshot);

            let missing: Vec<_> =
                ids.iter().zip(&stored).filter(|row| row.1.is_none()).map(|row| *row.0).collect();
            let (live, needed): (HashSet<Sum>, HashSet<Sum>) = (
                ids.iter().map(|example| example.1).chain(learned.iter().map(|one| one.1.sum)).collect(),
                missing.iter().map(|example| example.1).collect(),
            );
            embeddings.made.retain(|sum, _| live.contains(sum));
            embeddings.make_stored(&connection, missing)?;
            let mut field = HashMap::<i64, Vec<_>>::new();
            for batch in learned.chunks(BATCH) {
                embeddings
                    .make(batch.iter().filter_map(|(_, one)| Some((one.sum, one.decode()?))).collect())?;
                for (sign, example) in batch {
                    field.entry(*sign).or_default().extend(embeddings.made.get(&example.sum).cloned());
                }
            }
            embeddings.unsaved.retain(|sum| needed.contains(sum));
            let mut examples = ids
                .iter()
                .zip(stored)
                .map(|((_, sum), stored)| stored.or_else(|| embeddings.made.get(sum).cloned()));
            let embedded = |info: SignInfo| EmbeddedSign {
                examples: examples.by_ref().take(info.examples).collect(),
                sign: info.sign,
            };
            Ok(SignSet { settings, signs: all.into_iter().map(embedded).collect(), field, summary })
        };
        self.explain(attempt())
    }

    /// Saves the embeddings that [`Self::load`] had to make. This leaves an older store in its own schema.
    pub fn save_embeddings(&self, embeddings: &mut Embeddings) -> Result<()> {
        if !embeddings.unsaved.is_empty() {
            let mut unsaved =
                self.read(|connection| examples_of(connection, &signs::all(connection)?))?.concat();
            unsaved.retain(|(_, sum)| embeddings.unsaved.contains(sum));
            self.write(|connection| embeddings.write(connection, &unsaved))?;
            embeddings.unsaved.clear();
        }
        Ok(())
    }
}
