//! What the service does when a link asks.

use anyhow::Result;
use fewsign::{Error, SignManager, WordList};
use fewsign_core::{Command, ExampleClip, Frame, Role, Sign, Takes};
use fewsign_store::GlossIndex;

use super::Service;
use super::storage::Reply;
use crate::link::status::Dialogue;
use crate::link::{Label, Pending, Request, RequestError, SignName, Status};

/// The hand that pressed the button has this many seconds to go down.
const COUNTDOWN_SECONDS: u64 = 3;
/// The gloss of the sign that collects the movements which a page asks to have ignored.
const IGNORED_GLOSS: &str = "ignored movements";
/// A snapshot lists no more signs to teach again than this, so that it stays small.
const MOST_TO_TEACH_AGAIN: usize = 20;

/// The part of a request that is left for the store's thread.
type StoreWork = Box<dyn FnOnce(&mut SignManager) -> fewsign::Result<()> + Send>;

impl Service {
    /// Answers a request, or hands it to the store's thread, which answers it through [`Self::take_done`].
    pub(super) fn answer(&mut self, Pending { request, reply }: Pending) -> Result<()> {
        // A customer may already be making their next sign.
        let is_urgent = !matches!(request, Request::Spell { .. } | Request::Confirm { .. });
        let started = self.start_request(request);
        self.report()?;
        match (started, &self.storage) {
            (Ok(Some(work)), Some(storage)) => storage.run(Some(Reply { to: reply, is_urgent }), work),
            (Ok(Some(_)), None) => drop(reply.send(Err(Error::NoStore.into()))),
            // Whoever asked may have given up.
            (started, _) => drop(reply.send(started.map(|_| self.status()))),
        }
        Ok(())
    }

    fn start_request(&mut self, request: Request) -> Result<Option<StoreWork>, RequestError> {
        let command = match request {
            Request::Status => return Ok(None),
            Request::Pause => Command::Pause,
            Request::Resume => Command::Resume,
            Request::Cancel => Command::Cancel,
            Request::DropTake { take } => Command::DropTake(Some(take)),
            Request::RestoreTake => Command::RestoreTake,
            Request::Undo if self.decoder.session.is_teaching() => Command::DropTake(None),
            Request::Undo => return Ok(Some(Box::new(SignManager::undo))),
            Request::Forget { id } => return Ok(Some(Box::new(move |manager| manager.forget(id)))),
            Request::Refresh => return Ok(Some(Box::new(|_| Ok(())))),
            Request::Only { glosses } => {
                self.decoder.set_menu(glosses.as_deref())?;
                self.audience.note_change();
                return Ok(None);
            }
            Request::Spell { words } => {
                return Ok(Some(Box::new(|manager| manager.spell(words.map(WordList::new).transpose()?))));
            }
            Request::Confirm { sign } => {
                let id = match sign {
                    SignName::Id(id) => id,
                    SignName::Gloss(gloss) => self.decoder.id_of(&gloss)?,
                };
                let frames = self.decoder.confirm(id)?;
                return Ok(Some(Box::new(move |manager| manager.add_field_example(id, &frames))));
            }
            Request::Unlearn => {
                return Ok(Some(Box::new(|manager| Ok(manager.store().unlearn().map(drop)?))));
            }
            Request::Teach { gloss, takes, role } => {
                self.check_writable()?;
                self.decoder.teach(&gloss, role, takes.into(), COUNTDOWN_SECONDS)?;
                if let Some(recorded) = self.decoder.session.recorded_takes() {
                    self.audience.start_lesson(recorded, takes.into(), COUNTDOWN_SECONDS);
                }
                return Ok(None);
            }
            Request::Learn { movement, label } => {
                let frames =
                    self.audience.broadcast.movements.get(movement).ok_or(RequestError::MovementGone)?;
                self.learn(frames.to_vec(), label)?;
                self.audience.attempts.learning = Some(movement);
                let takes = self.decoder.session.takes_to_store();
                return Ok(Some(Box::new(|manager| {
                    takes.into_iter().for_each(|takes| manager.store_takes(takes));
                    Ok(())
                })));
            }
        };
        self.decoder.session.command(command).map_err(Error::from)?;
        Ok(None)
    }

    fn check_writable(&self) -> fewsign::Result<()> {
        Ok(self.store.as_ref().ok_or(Error::NoStore)?.check_writable()?)
    }

    fn learn(&mut self, frames: Vec<Frame>, label: Label) -> fewsign::Result<()> {
        self.check_writable()?;
        // The sign may have just been renamed or removed.
        self.decoder.take_up_pending()?;
        let (gloss, role) = self.resolve(label)?;
        let clip = ExampleClip::new(frames, self.decoder.session.posture())?;
        Ok(self.decoder.session.teach_from(Takes { gloss, role, clips: vec![clip.frames] })?)
    }

    /// Finds the gloss and the role that a label stands for.
    fn resolve(&self, label: Label) -> fewsign::Result<(String, Role)> {
        let mut signs = self.decoder.signs().iter().map(|info| &info.sign);
        let of_sign = |sign: &Sign| (sign.gloss.clone(), sign.role);
        Ok(match label {
            Label::Id(id) => {
                of_sign(signs.find(|sign| sign.id == id).ok_or(fewsign_store::Error::NoSuchId(id))?)
            }
            Label::Gloss(gloss) => of_sign(signs.cloned().collect::<GlossIndex>().get(&gloss)?),
            Label::NewWord(gloss) => {
                fewsign_store::check_gloss(&gloss)?;
                let role = self.decoder.role_of(&gloss)?;
                (gloss, role)
            }
            Label::Ignored => (IGNORED_GLOSS.into(), Role::Ignore),
        })
    }

    pub(super) fn status(&self) -> Status {
        let signs = self.decoder.signs();
        Status { signs: signs.into(), usage: self.decoder.usage.of(signs), ..self.status_without_signs() }
    }

    pub(super) fn status_without_signs(&self) -> Status {
        let (decoder, session) = (&self.decoder, &self.decoder.session);
        let to_teach_again = decoder.usage.of(decoder.signs()).into_iter().filter(|sign| sign.teach_again);
        Status {
            dialogue: Dialogue {
                menu: decoder.menu_size(),
                words: session.word_count(),
                field_examples: decoder.field_example_count(),
            },
            usage: to_teach_again.take(MOST_TO_TEACH_AGAIN).collect(),
            condition: session.condition(),
            paused: session.paused().is_some(),
            faults: session.faults().clone(),
            input: self.input.clone(),
            camera: self.camera,
            set: self.decoder.summary().clone(),
            revision: self.revision,
            signs: Vec::new(),
            settings: self.in_force.clone().with_store(Some(self.decoder.policy().slip), session.posture()),
            outputs: self.output_status.clone(),
            days: self.history.days.clone(),
        }
    }
}
