//! Keeps a running decoder's signs in step with their store.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use fewsign_core::spelling::Lexicon;
use fewsign_core::{Frame, Reason, Role, Takes};
use fewsign_store::{Embeddings, NewExample, SignSet, Stamp, Store, Taught};

use crate::alphabet::{Alphabet, letter_of};
use crate::{Decoder, Error, Matching, Result, WordList};

/// A store that could not be read, or could not keep the embeddings, is tried again this often.
const RETRY_PERIOD: Duration = Duration::from_secs(5);
const RETRY_WRITE_PERIOD: Duration = Duration::from_secs(60);
/// Takes that were just signed wait this long for another program to let go of the store.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// News from a [`SignManager`], for [`crate::Decoder::update`].
#[derive(Default)]
pub struct Update {
    /// The signs, if they have been read again.
    pub(crate) signs: Option<SignSet>,
    /// The list for fingerspelling, if that or the letters have changed.
    pub(crate) lexicon: Option<Option<Lexicon>>,
    pub(crate) faults: StoreFaults,
    /// The message of the `no_signs` fault, if that stands.
    pub(crate) no_signs: Option<String>,
    /// What became of the takes that were to be stored.
    pub(crate) taught: Option<Result<Taught, fewsign_store::Error>>,
}

impl Update {
    /// What became of the takes that were to be stored, if this news is about them.
    pub fn taught(&self) -> Option<&Result<Taught, fewsign_store::Error>> {
        self.taught.as_ref()
    }
}

/// What is wrong with a store, as messages.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct StoreFaults {
    /// Why it cannot be read at all.
    pub unreadable: Option<(Reason, String)>,
    /// Which example is damaged.
    damaged: Option<String>,
    /// Why the embeddings could not be saved.
    unsaved: Option<String>,
}

impl StoreFaults {
    /// The message of the worst.
    pub fn worst(&self) -> Option<String> {
        self.unreadable.clone().map(|fault| fault.1).or(self.damaged.clone()).or(self.unsaved.clone())
    }
}

enum Undo {
    Taught { sign: i64, examples: Vec<i64> },
    Forgot { gloss: String },
    Confirmed { example: i64 },
}

/// Does all of a running decoder's work on its store: it notices changes, stores takes, and undoes.
/// Any of that may be slow, so the service gives it a thread of its own.
pub struct SignManager {
    store: Store,
    matching: Matching,
    embeddings: Embeddings,
    saves_embeddings: bool,
    /// The store's stamp when it was last read, if it has been.
    stamp: Option<Option<Stamp>>,
    /// When to try again after a failure to read the store.
    retry_read_at: Option<Instant>,
    /// When to try again after a failure to save the embeddings.
    retry_save_at: Option<Instant>,
    faults: StoreFaults,
    has_words: bool,
    /// Takes that are waiting to be stored, and since when.
    waiting: Option<(Takes, Instant)>,
    /// Takes that are stored, and are waiting for the signs to be read again.
    taught: Option<Taught>,
    undo: Option<Undo>,
    words: Option<WordList>,
    /// The taught letters, which are read only when a list first needs them.
    alphabet: Option<Alphabet>,
    /// This changes whenever the letters or their examples do.
    letters_hash: u64,
    /// A change of the list that has not been handed over yet.
    lexicon: Option<Option<Lexicon>>,
}

impl SignManager {
    /// Unless it `saves_embeddings`, the store is written only to teach, forget or undo.
    pub fn new(store: Store, matching: &Matching, saves_embeddings: bool) -> Self {
        Self {
            store,
            matching: matching.clone(),
            embeddings: matching.embeddings(),
            saves_embeddings,
            stamp: None,
            retry_read_at: None,
            retry_save_at: None,
            faults: StoreFaults::default(),
            has_words: false,
            waiting: None,
            taught: None,
            undo: None,
            words: None,
            alphabet: None,
            letters_hash: 0,
            lexicon: None,
        }
    }

    /// The store that it manages.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Reads the store now, and fails if it cannot be read.
    pub fn load(&mut self) -> Result<Update> {
        let signs = self.read(&self.store.clone())?;
        self.save_embeddings();
        Ok(self.update(Some(signs), None))
    }

    /// Queues takes, for [`Self::poll`] to store.
    pub fn store_takes(&mut self, takes: Takes) {
        self.waiting = Some((takes, Instant::now()));
    }

    /// Does whatever is due, and returns the news if there is any. It waits up to `timeout` for another
    /// program that holds the store, and otherwise leaves the work for the next call.
    pub fn poll(&mut self, timeout: Duration) -> Option<Update> {
        let (store, faults_before) = (Store { timeout, ..self.store.clone() }, self.faults.clone());
        let failure = self.store_waiting(&store).err();
        let is_due =
            self.stamp != Some(store.stamp()) || self.retry_read_at.is_some_and(|at| Instant::now() >= at);
        let signs = match (is_due || self.taught.is_some()).then(|| self.read(&store)) {
            Some(Err(error)) if error.reason() == Reason::Busy && self.stamp.is_some() => {
                return failure.map(|error| self.update(None, Some(Err(error))));
            }
            Some(Err(error)) => {
                self.faults.unreadable = Some((error.reason(), error.to_string()));
                self.retry_read_at = Some(Instant::now() + RETRY_PERIOD);
                self.stamp = Some(store.stamp());
                None
            }
            read => read.and_then(Result::ok),
        };
        self.save_embeddings();
        // If the letters cannot be read now, the old ones serve until the next call.
        if let Some(words) =
            self.words.clone().filter(|_| self.alphabet.is_none() && self.faults.unreadable.is_none())
        {
            self.lexicon = self
                .alphabet(&store)
                .ok()
                .map(|alphabet| Some(alphabet.lexicon(&words)))
                .or(self.lexicon.take());
        }
        let taught = failure.map(Err).or(self.taught.take().map(Ok));
        (signs.is_some() || self.lexicon.is_some() || taught.is_some() || self.faults != faults_before)
            .then(|| self.update(signs, taught))
    }

    fn update(&mut self, signs: Option<SignSet>, taught: Option<fewsign_store::Result<Taught>>) -> Update {
        let no_signs = (!self.has_words && self.faults.unreadable.is_none()).then(|| {
            format!("{} has no signs: teach some with `fewsign enroll`, or try --starter", self.store)
        });
        Update { signs, lexicon: self.lexicon.take(), faults: self.faults.clone(), no_signs, taught }
    }

    fn read(&mut self, store: &Store) -> fewsign_store::Result<SignSet> {
        let stamp = store.stamp();
        let signs = store.load(&mut self.embeddings)?;
        // An example that was dropped while the store was being read is not damaged.
        let damage = signs.damage().next().filter(|_| store.stamp() == stamp);
        (self.faults.unreadable, self.faults.damaged) =
            (None, damage.map(|error| format!("{store}: {error}")));
        (self.stamp, self.retry_read_at) = (Some(stamp), None);
        self.has_words = signs.signs.iter().any(|one| one.sign.role == Role::Word);
        let mut hasher = DefaultHasher::new();
        signs
            .signs
            .iter()
            .filter_map(|one| Some((letter_of(&one.sign)?, &one.examples)))
            .for_each(|letter| letter.hash(&mut hasher));
        if std::mem::replace(&mut self.letters_hash, hasher.finish()) != hasher.finish() {
            self.alphabet = None;
        }
        Ok(signs)
    }

    fn alphabet(&mut self, store: &Store) -> Result<&Alphabet> {
        let alphabet = self.alphabet.take().map_or_else(|| Alphabet::read(store, &self.matching), Ok)?;
        Ok(self.alphabet.insert(alphabet))
    }

    /// Sets the list of words to read as fingerspelling, or ends spelling with `None`. The next call to
    /// [`Self::poll`] hands over the change.
    pub fn spell(&mut self, words: Option<WordList>) -> Result<()> {
        // The letters may have been taught since the last poll.
        self.alphabet.take_if(|_| self.stamp != Some(self.store.stamp()));
        let lexicon = |list: &WordList| {
            let alphabet = self.alphabet(&self.store.clone())?;
            alphabet.check(list).map(|()| alphabet.lexicon(list)).map_err(Error::from)
        };
        (self.lexicon, self.words) = (Some(words.as_ref().map(lexicon).transpose()?), words);
        Ok(())
    }

    /// Gives a decoder its first menu and list of words, once it has the store's signs.
    pub fn listen(
        &mut self,
        decoder: &mut Decoder,
        menu: Option<&[String]>,
        words: Option<WordList>,
    ) -> Result<()> {
        decoder.set_menu(menu)?;
        self.spell(words)?;
        decoder.update(self.update(None, None))
    }

    /// Stores a movement from [`crate::Decoder::confirm`] as a field example of the sign with an id.
    pub fn add_field_example(&mut self, id: i64, frames: &[Frame]) -> Result<()> {
        let example = self.store.add_field_example(id, frames, self.matching.field_examples)?;
        self.undo = Some(Undo::Confirmed { example });
        Ok(())
    }

    /// The signs are served from memory whether or not this works.
    fn save_embeddings(&mut self) {
        let needed = self.embeddings.unsaved_bytes();
        if needed == 0 || !self.saves_embeddings {
            self.faults.unsaved = None;
        } else if self.retry_save_at.is_none_or(|at| Instant::now() >= at) {
            let stamp = self.store.stamp();
            let saved = match self.store.free_space() {
                Some(free) if free < needed && self.store.check_writable().is_ok() => {
                    Err(fewsign_store::Error::DiskFull)
                }
                _ => Store { timeout: Duration::ZERO, ..self.store.clone() }
                    .save_embeddings(&mut self.embeddings),
            };
            // A write that failed part of the way wears the disk, so it is not repeated soon.
            let wait = if self.store.stamp() == stamp { RETRY_PERIOD } else { RETRY_WRITE_PERIOD };
            self.retry_save_at = saved.is_err().then(|| Instant::now() + wait);
            // A store that is read-only by design is no fault. It only takes longer to start.
            let failure =
                saved.err().filter(|error| matches!(error.reason(), Reason::DiskFull | Reason::Disk));
            self.faults.unsaved = failure
                .map(|error| format!("{} cannot keep its new embeddings: {}", self.store, error.cause()));
        }
    }

    fn store_waiting(&mut self, store: &Store) -> fewsign_store::Result<()> {
        let Some((takes, since)) = self.waiting.take() else { return Ok(()) };
        let new: Vec<_> =
            takes.clips.iter().map(|frames| NewExample { gloss: &takes.gloss, frames }).collect();
        match store.teach(&new, takes.role, &mut self.embeddings) {
            Err(error) if error.reason() == Reason::Busy && since.elapsed() < LONGEST_WAIT => {
                self.waiting = Some((takes, since));
            }
            result => {
                self.taught = result?.pop();
                self.undo = self
                    .taught
                    .as_ref()
                    .map(|taught| Undo::Taught { sign: taught.info.sign.id, examples: taught.added.clone() });
            }
        }
        Ok(())
    }

    /// Removes the sign with an id. It can be restored, or undone.
    pub fn forget(&mut self, id: i64) -> Result<()> {
        self.undo = Some(Undo::Forgot { gloss: self.store.remove_id(id)?.0.sign.gloss });
        Ok(())
    }

    /// Takes back the last sign that was taught, forgotten or confirmed through this manager.
    pub fn undo(&mut self) -> Result<()> {
        match self.undo.as_ref().ok_or(Error::NothingToUndo)? {
            Undo::Taught { sign, examples } => drop(self.store.drop_examples(*sign, examples)?),
            Undo::Forgot { gloss } => drop(self.store.restore(gloss, None)?),
            Undo::Confirmed { example } => self.store.erase_field_example(*example)?,
        }
        self.undo = None;
        Ok(())
    }
}
