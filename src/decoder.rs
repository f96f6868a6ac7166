//! From landmarks to events: a session, with the matcher and the signs that it scores against.

use std::collections::BTreeSet;

use fewsign_core::limits::MAX_EXAMPLES;
use fewsign_core::vocabulary::Policy;
use fewsign_core::{Command, Event, ExampleClip, Fault, Frame, Input, Reason, Role, Session, Sign, SignInfo};
use fewsign_infer::Matcher;
use fewsign_store::{EmbeddedSign, GlossIndex, SignSet, Summary, Taught};

use crate::alphabet::letter_of;
use crate::confirmation::Unconfirmed;
use crate::{Error, Matching, Result, Update, Usage};

/// Turns inputs into events. It never touches the disk, so it never has to wait.
pub struct Decoder {
    /// The state machine, which takes commands and holds the events.
    pub session: Session,
    /// How each sign has fared.
    pub usage: Usage,
    pub(crate) matcher: Box<dyn Matcher>,
    /// The policy from the settings, whose `slip` stands unless the store has its own.
    configured: Policy,
    /// Every sign of the store, in order of id.
    listed: Vec<SignInfo>,
    /// For each sign in the matcher, the take number of each example that could be read.
    pub(crate) take_numbers: Vec<Vec<usize>>,
    summary: Summary,
    /// News from the store that waits for the signer to finish.
    pending: Option<Update>,
    revision: u64,
    /// Why the store cannot be read, while it cannot.
    unreadable: Option<(Reason, String)>,
    /// The ids of the signs to listen for, unless that is all of them.
    menu: Option<BTreeSet<i64>>,
    /// The last few movements. None is kept unless field examples are allowed.
    unconfirmed: Option<Unconfirmed>,
    field_example_count: usize,
}

impl Decoder {
    /// Makes a decoder that knows no signs yet.
    pub fn new(matching: &Matching) -> Result<Self> {
        let (session, listed, take_numbers, summary, pending) = Default::default();
        let matcher = matching.matcher()?;
        Ok(Self {
            session,
            configured: matcher.policy(),
            matcher,
            listed,
            take_numbers,
            summary,
            pending,
            revision: 0,
            unreadable: None,
            usage: Usage::default(),
            menu: None,
            unconfirmed: (matching.field_examples > 0).then(Unconfirmed::default),
            field_example_count: 0,
        })
    }

    /// Makes a decoder that knows these signs.
    pub fn with_signs(matching: &Matching, signs: SignSet) -> Result<Self> {
        let mut decoder = Self::new(matching)?;
        decoder.set_signs(signs).map(|()| decoder)
    }

    /// Takes the next input.
    pub fn push(&mut self, input: &Input) -> Result<()> {
        let earlier = self.session.events().len();
        self.session.push(input, &mut *self.matcher)?;
        let events = &self.session.events()[earlier..];
        events.iter().for_each(|event| self.usage.note(event, &self.listed));
        self.unconfirmed.iter_mut().for_each(|unconfirmed| unconfirmed.push(input, events));
        if self.session.is_idle() { self.take_up_pending() } else { Ok(()) }
    }

    /// Takes news from the store. It waits until no sign is in progress, unless it ends teaching.
    pub fn update(&mut self, mut update: Update) -> Result<()> {
        if let Some(lexicon) = update.lexicon.take() {
            self.session.set_lexicon(lexicon);
            self.apply_menu();
        }
        update.signs = update.signs.or(self.pending.take().and_then(|pending| pending.signs));
        let is_due = update.taught.is_some() || self.session.is_idle();
        self.pending = Some(update);
        if is_due { self.take_up_pending() } else { Ok(()) }
    }

    /// Applies any news that is waiting, even in the middle of a sign.
    pub fn take_up_pending(&mut self) -> Result<()> {
        let Some(update) = self.pending.take() else { return Ok(()) };
        update.signs.map_or(Ok(()), |signs| self.set_signs(signs))?;
        self.session.set_fault(Fault::Store, update.faults.worst());
        self.unreadable = update.faults.unreadable;
        self.session.set_fault(Fault::NoSigns, update.no_signs);
        if let Some(taught) = update.taught {
            let advise = |taught: Taught| (self.advice(&taught, |_| None), taught.info);
            let outcome = taught.map(advise).map_err(|error| (error.reason(), error.to_string()));
            self.session.end_teaching(outcome);
        }
        Ok(())
    }

    fn set_signs(&mut self, SignSet { settings, signs, mut field, summary }: SignSet) -> Result<()> {
        self.session.give_up(&mut *self.matcher)?;
        self.revision += 1;
        // Field examples get only the room that the taught ones leave.
        let room = MAX_EXAMPLES.saturating_sub(summary.examples);
        self.field_example_count = 0;
        self.matcher.clear();
        self.matcher
            .set_policy(Policy { slip: settings.slip.unwrap_or(self.configured.slip), ..self.configured });
        (self.listed, self.take_numbers, self.summary) = (Vec::new(), Vec::new(), summary);
        let mut usable = Vec::new();
        let added = signs.into_iter().try_for_each(|EmbeddedSign { sign, examples }| {
            self.listed.push(SignInfo { sign: sign.clone(), examples: examples.len() });
            let readable = (1..).zip(examples).filter_map(|(take, example)| Some((take, example?)));
            let (takes, mut examples): (Vec<usize>, Vec<_>) = readable.unzip();
            if !examples.is_empty() {
                // Movements to ignore need not resemble each other.
                let checked = if sign.role == Role::Ignore { 0 } else { takes.len() };
                examples.extend(
                    field.remove(&sign.id).into_iter().flatten().take(room - self.field_example_count),
                );
                self.field_example_count += examples.len() - takes.len();
                self.matcher.add_sign(&examples, checked)?;
                self.take_numbers.push(takes);
                usable.push(sign);
            }
            Ok(())
        });
        // An alphabet is full of twins, but all of them are taught. A movement is ignored because it was taken for a sign.
        self.matcher
            .calibrate(&|sign| usable[sign].role != Role::Ignore && letter_of(&usable[sign]).is_none());
        // Even after a failure, the session's signs must be the matcher's.
        self.session.set_signs(usable, settings.posture);
        self.apply_menu();
        self.usage.keep_current(&self.listed);
        added
    }

    /// Every taught sign, in order of id.
    pub fn signs(&self) -> &[SignInfo] {
        &self.listed
    }

    /// Counts how often the signs have been replaced.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The counts and the fingerprint of the signs in use.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The classifier and the `slip` in force.
    pub fn policy(&self) -> Policy {
        self.matcher.policy()
    }

    pub(crate) fn index(&self) -> GlossIndex {
        self.listed.iter().map(|info| info.sign.clone()).collect()
    }

    /// The role of the sign with this gloss, or that of a word if there is none.
    pub fn role_of(&self, gloss: &str) -> Result<Role> {
        Ok(self.index().find(gloss)?.map_or(Role::Word, |sign| sign.role))
    }

    /// Starts to record takes of a sign, unless they could not be added to those in use. With an empty
    /// gloss, the sign gets a number for a name.
    pub fn teach(&mut self, gloss: &str, role: Role, takes: usize, countdown: u64) -> Result<()> {
        if let Some((reason, message)) = self.unreadable.clone() {
            return Err(Error::StoreUnreadable(reason, message));
        }
        let index = self.index();
        let mut names = (self.listed.len() + 1..).map(|number| format!("sign {number}"));
        let unused = gloss.is_empty().then(|| names.find(|name| index.spellings(name).is_empty()));
        let gloss = unused.flatten().unwrap_or(gloss.into());
        if !self.session.is_teaching() {
            index.check_teachable(&gloss, role, self.summary.examples.saturating_add(takes))?;
        }
        Ok(self.session.command(Command::Teach { gloss, role, takes, countdown })?)
    }

    /// Listens only for these signs, or with `None` for all. Signs that pause or are ignored always apply.
    /// The menu holds their ids, so it outlasts a rename.
    pub fn set_menu(&mut self, glosses: Option<&[impl AsRef<str>]>) -> Result<()> {
        let index = self.index();
        let id = |gloss: &str| Ok(index.find(gloss)?.ok_or_else(|| Error::NotTaught(gloss.into()))?.id);
        let ids =
            glosses.map(|glosses| glosses.iter().map(|gloss| id(gloss.as_ref())).collect::<Result<_>>());
        self.menu = ids.transpose()?;
        self.apply_menu();
        Ok(())
    }

    fn apply_menu(&mut self) {
        let (signs, is_spelling) = (self.session.signs(), self.session.word_count().is_some());
        let is_wanted = |sign: &Sign| {
            self.menu.as_ref().is_none_or(|ids| ids.contains(&sign.id))
                && !(is_spelling && letter_of(sign).is_some())
        };
        self.matcher.set_menu(&|place| signs[place].role != Role::Word || is_wanted(&signs[place]));
    }

    /// The number of signs on the menu, if there is one.
    pub fn menu_size(&self) -> Option<usize> {
        self.menu.as_ref().map(BTreeSet::len)
    }

    /// The signs that are being listened for.
    pub(crate) fn listed_signs(&self) -> impl Iterator<Item = &Sign> {
        let signs = self.session.signs().iter().enumerate();
        signs.filter(|(place, _)| self.matcher.is_listed(*place)).map(|(_, sign)| sign)
    }

    /// The number of field examples in use.
    pub fn field_example_count(&self) -> usize {
        self.field_example_count
    }

    /// The id of the sign with this gloss.
    pub fn id_of(&self, gloss: &str) -> Result<i64> {
        Ok(self.index().find(gloss)?.ok_or_else(|| Error::NotTaught(gloss.into()))?.id)
    }

    /// Hands over the recent movement that was likeliest to be the sign with an id, for
    /// [`crate::SignManager::add_field_example`].
    pub fn confirm(&mut self, id: i64) -> Result<Vec<Frame>> {
        let unconfirmed = self.unconfirmed.as_mut().ok_or(Error::FieldExamplesForbidden)?;
        self.listed.iter().find(|info| info.sign.id == id).ok_or(fewsign_store::Error::NoSuchId(id))?;
        let clip = unconfirmed
            .find(id)
            .and_then(|frames| ExampleClip::new(frames.into(), self.session.posture()).ok());
        let clip = clip.filter(|clip| !clip.hands_lost).ok_or(Error::NothingToConfirm)?;
        unconfirmed.clear();
        Ok(clip.frames)
    }

    /// Starts the clock again from zero, for another stream.
    pub fn restart(&mut self) {
        self.session.restart();
        self.unconfirmed.iter_mut().for_each(|unconfirmed| *unconfirmed = Unconfirmed::default());
    }

    /// Plays a clip from the start of a fresh session, and returns the events that it gives.
    pub fn play(&mut self, frames: &[Frame]) -> Result<Vec<Event>> {
        self.restart();
        self.session.set_paused(None);
        self.session.take_events();
        frames
            .iter()
            .cloned()
            .map(Input::Frame)
            .chain([Input::End])
            .try_for_each(|input| self.push(&input))?;
        Ok(self.session.take_events())
    }

    /// Lists the few signs on the menu that are nearest to a clip, nearest first, each with its probability.
    pub fn n_best(&mut self, frames: &[Frame]) -> Result<Vec<(&Sign, f32)>> {
        let best = self.session.posture().with_take(frames, |take| self.matcher.n_best(take))??;
        Ok(best.into_iter().map(|(sign, chance)| (&self.session.signs()[sign], chance)).collect())
    }
}
