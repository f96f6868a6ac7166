//! What the service does when it is asked, and teaching while it runs.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::view::{Clip, View};
use super::{Request, Service, State, remote};
use crate::event::Event;
use crate::input::Sight;
use crate::refusal::{name_of, refusal};
use crate::review::advice;
use crate::store::{Lesson, Role, Store};
use crate::teacher::Teacher;
use crate::watcher::PausedBy;

const COUNTDOWN_SECONDS: u64 = 3;
/// Teaching that nobody finishes must not leave a kiosk deaf, nor learn from the next customer.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Teaching {
    teacher: Teacher,
    role: Role,
    /// When it began, or a take was last kept or dropped.
    progressed: Instant,
}

pub enum Undoable {
    Taught { sign: i64, examples: Vec<i64> },
    Forgot { gloss: String },
}

impl Service {
    pub(super) fn answer(&mut self, request: Request) -> Result<State> {
        match request {
            Request::Status => {}
            Request::Pause => self.pause(Some(PausedBy::Command))?,
            Request::Resume => self.pause(None)?,
            Request::Teach { gloss, takes, role } => self.start_teaching(gloss, takes.into(), role)?,
            Request::DropTake { take } => self.drop_take(Some(take))?,
            Request::Undo if self.teaching.is_some() => self.drop_take(None)?,
            Request::Undo => self.undo()?,
            Request::Cancel => {
                ensure!(self.teaching.is_some(), not_teaching());
                self.abandon(refusal!("cancelled", "it was cancelled"))?;
            }
            Request::Forget { id } => self.forget(id)?,
            Request::Learn { attempt, gloss } => self.learn(attempt, &gloss)?,
            Request::Refresh => self.refresh(true)?,
        }
        let (serial_port, dropped_serial_lines) = self.outlets.serial_state();
        Ok(State {
            condition: self.condition().into(),
            faults: self.faults.clone(),
            input: self.source.as_ref().map(|path| path.display().to_string()),
            vitals: self.vitals,
            slip: self.watcher.recogniser.policy.slip,
            serial_port,
            dropped_serial_lines,
            dropped_stdout_lines: self.outlets.dropped_stdout_lines,
            days: self.history.days.clone(),
        })
    }

    fn store(&self) -> Result<Store> {
        self.store.clone().ok_or_else(remote::no_store)
    }

    fn pause(&mut self, by: Option<PausedBy>) -> Result<()> {
        // A sign that began during the pause was not meant to be read.
        self.watcher.muted |= self.watcher.paused.is_some();
        let event = self.watcher.pause(by);
        self.report(event)
    }

    fn start_teaching(&mut self, mut gloss: String, takes: usize, role: Role) -> Result<()> {
        ensure!(
            self.teaching.is_none(),
            refusal!("busy", "a sign is being taught already: finish or cancel that first")
        );
        ensure!(takes > 0, refusal!("bad_field", "teaching needs a take or more"));
        if let Some(message) = self.faults.get("camera") {
            bail!(refusal!("camera", "{message}"));
        }
        self.refresh(true)?;
        if gloss.is_empty() {
            let signs = &self.watcher.recogniser.signs;
            let names = (signs.len() + 1..).map(|number| format!("sign {number}"));
            gloss.extend(names.into_iter().find(|name| signs.iter().all(|sign| sign.gloss != *name)));
        }
        self.store()?.check_teachable(&gloss, role, takes)?;
        let teacher = Teacher::new(gloss, takes, self.watcher.recogniser.posture, COUNTDOWN_SECONDS);
        self.teaching = Some(Teaching { teacher, role, progressed: Instant::now() });
        Ok(())
    }

    fn drop_take(&mut self, take: Option<usize>) -> Result<()> {
        let teaching = self.teaching.as_mut().ok_or_else(not_teaching)?;
        let prompt = teaching.teacher.drop_take(take)?;
        self.note_progress();
        self.report([prompt])
    }

    fn note_progress(&mut self) {
        let Some(Teaching { teacher, progressed, .. }) = &mut self.teaching else { return };
        *progressed = Instant::now();
        self.outlets.hub.show(|| View::Takes {
            takes: teacher.lessons.iter().map(|lesson| Clip::of(&lesson.frames)).collect(),
        });
    }

    pub(super) fn teach(&mut self, sight: &Sight) -> Result<()> {
        let Some(teaching) = &mut self.teaching else { return Ok(()) };
        let events = teaching.teacher.see(sight, &mut self.watcher.recogniser);
        if events.iter().any(|event| matches!(event, Event::Kept { .. })) {
            self.note_progress();
        }
        self.report(events)?;
        let Some(Teaching { teacher, role, .. }) =
            self.teaching.take_if(|teaching| teaching.teacher.is_done())
        else {
            return Ok(());
        };
        match self.save(&teacher.lessons, role) {
            Ok(events) => self.report(events),
            Err(error) => self.abandon(error),
        }
    }

    /// Stores the lessons of one sign. Returns advice, and then the news that it is taught.
    fn save(&mut self, lessons: &[Lesson], role: Role) -> Result<Vec<Event>> {
        let (mut taught, examples) = self.watcher.recogniser.teach(&self.store()?, lessons, role)?;
        let listed = taught.swap_remove(0);
        self.undoable = Some(Undoable::Taught { sign: listed.sign.id, examples });
        self.refresh(true)?;
        let mut events = advice(&mut self.watcher.recogniser, &listed.sign);
        events.push(Event::Taught(listed));
        Ok(events)
    }

    pub(super) fn time_out_teaching(&mut self) -> Result<()> {
        if self.teaching.as_ref().is_none_or(|teaching| teaching.progressed.elapsed() < PATIENCE) {
            return Ok(());
        }
        self.abandon(refusal!("timeout", "no take came for {} seconds: start again", PATIENCE.as_secs()))
    }

    fn abandon(&mut self, why: anyhow::Error) -> Result<()> {
        (self.teaching, self.watcher.muted) = (None, true);
        self.report([Event::Abandoned { reason: name_of(&why).into(), message: format!("{why:#}") }])
    }

    fn learn(&mut self, attempt: u32, gloss: &str) -> Result<()> {
        ensure!(
            self.teaching.is_none(),
            refusal!("busy", "a sign is being taught: finish or cancel that first")
        );
        let recogniser = &mut self.watcher.recogniser;
        let role =
            recogniser.signs.iter().find(|sign| sign.gloss == gloss).map_or(Role::Word, |sign| sign.role);
        let (lesson, _) = recogniser.lesson(gloss, self.attempts.frames(attempt)?)?;
        let events = self.save(&[lesson], role)?;
        self.attempts.forget(attempt);
        self.report(events)
    }

    fn forget(&mut self, id: i64) -> Result<()> {
        let store = self.store()?;
        let listed = store.list()?.into_iter().find(|listed| listed.sign.id == id);
        let gloss = listed.ok_or_else(|| refusal!("no_such_sign", "no sign has id {id}"))?.sign.gloss;
        store.remove(std::slice::from_ref(&gloss))?;
        self.undoable = Some(Undoable::Forgot { gloss });
        self.refresh(true)
    }

    fn undo(&mut self) -> Result<()> {
        let store = self.store()?;
        match &self.undoable {
            Some(Undoable::Taught { sign, examples }) => store.drop_examples(*sign, examples)?,
            Some(Undoable::Forgot { gloss }) => {
                drop(store.restore(gloss, None, &mut self.watcher.recogniser)?)
            }
            None => bail!(refusal!("nothing", "there is nothing to undo")),
        }
        self.undoable = None;
        self.refresh(true)
    }
}

fn not_teaching() -> anyhow::Error {
    refusal!("nothing", "no sign is being taught")
}
