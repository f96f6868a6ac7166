//! The state machine behind every interface: inputs and commands go in, and events come out.
//!
//! A [`Session`] decides who is present, whether recognition is paused, which faults stand, and how
//! teaching goes. It reads no clock and does no I/O. Its owner supplies the [`Scorer`], stores the
//! takes that it records, and tells it when the taught signs change.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use crate::enrolment::Enrolment;
use crate::presence::{Change, Presence};
use crate::reader::{Finding, Reader};
use crate::spelling::Lexicon;
use crate::spotter::Scorer;
use crate::{
    CameraHealth, Command, CommandError, Condition, Event, Fault, Frame, Hint, Input, LONGEST_GAP,
    PictureProblem, Posture, Reason, Role, Sign, SignInfo, Takes,
};

/// Teaching is abandoned after this long without a take, so that it cannot leave a kiosk deaf.
const TEACHING_TIMEOUT: Duration = Duration::from_secs(30);

/// What paused recognition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PausedBy {
    /// A pause sign, which can also resume it.
    Sign,
    /// A command, which a sign cannot override.
    Command,
}

#[derive(Default)]
enum Teaching {
    #[default]
    Off,
    Recording(Enrolment),
    /// The takes are complete. They are `None` once the owner has collected them.
    Storing(Option<Takes>),
}

/// One stream of frames, and everything that is decided about it.
#[derive(Default)]
pub struct Session {
    /// The taught signs, in the scorer's order.
    signs: Vec<Sign>,
    reader: Reader,
    presence: Presence,
    paused: Option<PausedBy>,
    /// While this is set, no sign is reported. It clears when the hands are next at rest.
    muted: bool,
    teaching: Teaching,
    faults: BTreeMap<Fault, String>,
    picture: Option<PictureProblem>,
    /// The time of the newest frame.
    now: Duration,
    events: Vec<Event>,
    ignored: Vec<Event>,
}

impl Session {
    /// Takes the next input.
    pub fn push<S: Scorer + ?Sized>(&mut self, input: &Input, scorer: &mut S) -> Result<(), S::Error> {
        self.ignored.clear();
        match input {
            Input::Frame(frame) => self.push_frame(frame, scorer)?,
            Input::End => {
                let found = self.reader.finish(false, scorer)?;
                self.report(found);
                self.enrol(Enrolment::finish);
            }
            Input::Interrupted => self.interrupt(scorer)?,
            Input::Picture(problem) => {
                self.picture = *problem;
                self.hint();
            }
            Input::CameraHealth(health) => self.check_camera(health),
            Input::CameraFailed(message) => {
                let change = self.presence.end();
                self.note_presence(change);
                self.set_fault(Fault::Covered, None);
                self.set_fault(Fault::Frozen, None);
                self.set_fault(Fault::Camera, Some(message.clone()));
                self.abandon(Reason::Camera, message);
            }
        }
        Ok(())
    }

    /// Removes and returns the events that have not been collected yet, oldest first.
    pub fn take_events(&mut self) -> Vec<Event> {
        core::mem::take(&mut self.events)
    }

    /// The events that have not been collected yet, oldest first.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The `Sign` events that the last input would have given, if their signs were not to be ignored.
    pub fn ignored(&self) -> &[Event] {
        &self.ignored
    }

    /// How the signer is placed, or `None` if nobody is in view.
    pub fn framing(&self) -> Option<Hint> {
        self.presence.has_signer().then(|| self.presence.framing())
    }

    /// Why the pictures are hard to read, if they are.
    pub fn picture_problem(&self) -> Option<PictureProblem> {
        self.picture
    }

    fn push_frame<S: Scorer + ?Sized>(&mut self, frame: &Frame, scorer: &mut S) -> Result<(), S::Error> {
        if frame.at > self.now + LONGEST_GAP || self.presence.is_newcomer(frame) {
            self.interrupt(scorer)?;
        }
        self.now = frame.at;
        self.muted |= self.recorded_takes().is_some();
        let found = self.reader.push(frame, scorer)?;
        let change = self.presence.push(frame);
        self.note_presence(change);
        self.report(found);
        self.muted &= self.reader.is_busy();
        self.enrol(|enrolment, events| enrolment.push(frame, events));
        Ok(())
    }

    /// Reports the movement in progress as unknown, and ignores the rest of it. Call this before the scorer's
    /// signs change, so that no sign is dropped without a word.
    pub fn give_up<S: Scorer + ?Sized>(&mut self, scorer: &mut S) -> Result<(), S::Error> {
        if self.reader.is_busy() {
            let found = self.reader.finish(true, scorer)?;
            self.report(found);
            self.muted = true;
        }
        Ok(())
    }

    fn interrupt<S: Scorer + ?Sized>(&mut self, scorer: &mut S) -> Result<(), S::Error> {
        let found = self.reader.finish(true, scorer)?;
        self.report(found);
        self.enrol(|enrolment, _| enrolment.interrupt());
        Ok(())
    }

    fn at_ms(&self) -> u64 {
        self.now.as_millis() as u64
    }

    fn note_presence(&mut self, change: Option<Change>) {
        let at_ms = self.at_ms();
        match change {
            Some(Change::Arrived) => {
                self.events.push(Event::SignerArrived { at_ms });
                // A pause outlasts the signer who asked for it, so the next one must be told.
                self.events.extend(self.paused.map(|_| Event::Paused { at_ms }));
            }
            Some(Change::Left) => {
                self.events.push(Event::SignerLeft { at_ms });
                self.abandon(Reason::Left, "the signer left: start again, and stay in view");
            }
            Some(Change::Framed) if self.picture.is_none() => self.hint(),
            Some(Change::Framed) | None => {}
        }
    }

    /// Reports the hint that applies now. A problem with the picture comes before the signer's place in it.
    fn hint(&mut self) {
        let (hint, message) = match (self.picture, self.presence.framing()) {
            (Some(PictureProblem::TooDark), _) => {
                (Hint::TooDark, "the picture is too dark: add light".into())
            }
            (Some(PictureProblem::Rotated { rotation }), _) => (
                Hint::Rotated,
                format!("the picture is not upright: set `rotation = {rotation}` in the config"),
            ),
            (None, hint @ Hint::TooNear) => (hint, "the signer is too near: step back".into()),
            (None, hint @ Hint::TooFar) => (hint, "the signer is too far: come closer".into()),
            (None, hint @ Hint::CutOff) => {
                (hint, "the signer is cut off: bring the head and chest into view".into())
            }
            (None, _) => (Hint::Ok, "the signer is well placed".into()),
        };
        self.events.push(Event::Hint { hint, message, at_ms: self.at_ms() });
    }

    fn report(&mut self, found: Vec<Finding>) {
        if self.muted {
            return;
        }
        for finding in found {
            let (role, event) = finding.into_event(&self.signs, self.at_ms());
            match (role, self.paused) {
                (Role::Pause, None) => self.set_paused(Some(PausedBy::Sign)),
                (Role::Pause, Some(PausedBy::Sign)) => self.set_paused(None),
                (_, Some(_)) => {}
                (Role::Ignore, None) => self.ignored.push(event),
                (Role::Word, None) => self.events.push(event),
            }
        }
    }

    fn check_camera(&mut self, health: &CameraHealth) {
        let all_damaged = "the camera's pictures are all damaged: try a shorter cable or another port";
        let covered = "the camera is covered, or it is dark: clear the lens, or add light";
        let frozen = "the camera's picture is frozen: unplug the camera and plug it in again";
        self.set_fault(Fault::Camera, (health.tracked_fps == 0.0).then(|| all_damaged.into()));
        self.set_fault(Fault::Covered, health.covered.then(|| covered.into()));
        self.set_fault(Fault::Frozen, health.frozen.then(|| frozen.into()));
        // Neither gives the frames by which teaching would time out.
        if health.tracked_fps == 0.0 || health.frozen {
            self.abandon(Reason::Camera, if health.frozen { frozen } else { all_damaged });
        }
    }

    /// Carries out a command.
    pub fn command(&mut self, command: Command) -> Result<(), CommandError> {
        match command {
            Command::Pause | Command::Resume => {
                // A sign that began during the pause was not meant to be read.
                self.muted |= self.paused.is_some();
                self.set_paused((command == Command::Pause).then_some(PausedBy::Command));
            }
            Command::Teach { .. } if self.is_teaching() => return Err(CommandError::AlreadyTeaching),
            Command::Teach { takes: 0, .. } => return Err(CommandError::NoTakes),
            Command::Teach { gloss, role, takes: wanted, countdown } => {
                if let Some(message) = self.faults.get(&Fault::Camera) {
                    return Err(CommandError::Camera(message.clone()));
                }
                let (takes, posture) = (Takes { gloss, role, clips: Vec::new() }, *self.posture());
                self.teaching = Teaching::Recording(Enrolment::start(
                    takes,
                    wanted,
                    countdown,
                    posture,
                    &mut self.events,
                ));
                self.muted = true;
            }
            Command::DropTake(take) => {
                let Teaching::Recording(enrolment) = &mut self.teaching else {
                    return Err(CommandError::NotTeaching);
                };
                self.events.push(enrolment.drop_take(take).ok_or(CommandError::NoSuchTake)?);
            }
            Command::RestoreTake => {
                let mut restored = Err(CommandError::NotTeaching);
                self.enrol(|enrolment, events| {
                    restored = enrolment.restore_take(events).then_some(()).ok_or(CommandError::NoSuchTake);
                });
                return restored;
            }
            Command::Cancel if self.recorded_takes().is_none() => return Err(CommandError::NotTeaching),
            Command::Cancel => self.abandon(Reason::Cancelled, "it was cancelled"),
        }
        Ok(())
    }

    /// Gives the enrolment its turn, if there is one, and ends it when it is complete or has timed out.
    fn enrol(&mut self, step: impl FnOnce(&mut Enrolment, &mut Vec<Event>)) {
        let Teaching::Recording(enrolment) = &mut self.teaching else { return };
        step(enrolment, &mut self.events);
        if enrolment.is_complete() {
            self.teaching = Teaching::Storing(Some(enrolment.takes.clone()));
            // What is left of the last take must not be reported.
            self.muted = true;
        } else if enrolment.waited(self.now) >= TEACHING_TIMEOUT {
            let seconds = TEACHING_TIMEOUT.as_secs();
            self.abandon(Reason::Timeout, &format!("no take came for {seconds} seconds: start again"));
        }
    }

    /// Ends the recording of takes, if there is one.
    fn abandon(&mut self, reason: Reason, message: &str) {
        if self.recorded_takes().is_some() {
            (self.teaching, self.muted) = (Teaching::Off, true);
            self.events.push(Event::Abandoned { reason, message: message.into() });
        }
    }

    /// The takes that have been kept so far, while a sign is being recorded.
    pub fn recorded_takes(&self) -> Option<&Takes> {
        match &self.teaching {
            Teaching::Recording(enrolment) => Some(&enrolment.takes),
            _ => None,
        }
    }

    /// Hands over a sign's takes once they are complete. The owner stores them, and then calls
    /// [`Self::end_teaching`]. Recognition goes on meanwhile.
    pub fn takes_to_store(&mut self) -> Option<Takes> {
        match &mut self.teaching {
            Teaching::Storing(takes) => takes.take(),
            _ => None,
        }
    }

    /// Adds takes that were recorded in some other way, as if they had just been signed.
    pub fn teach_from(&mut self, takes: Takes) -> Result<(), CommandError> {
        if self.is_teaching() {
            return Err(CommandError::AlreadyTeaching);
        }
        self.teaching = Teaching::Storing(Some(takes));
        Ok(())
    }

    /// Reports that the takes were stored, after any advice on them, or why they were not.
    pub fn end_teaching(&mut self, outcome: Result<(Vec<Event>, SignInfo), (Reason, String)>) {
        self.teaching = Teaching::Off;
        match outcome {
            Ok((advice, taught)) => self.events.extend(advice.into_iter().chain([Event::Taught(taught)])),
            Err((reason, message)) => self.events.push(Event::Abandoned { reason, message }),
        }
    }

    /// Whether a sign is being recorded or stored.
    pub fn is_teaching(&self) -> bool {
        !matches!(self.teaching, Teaching::Off)
    }

    /// Pauses recognition, or resumes it with `None`. An event is reported only if that changes anything.
    pub fn set_paused(&mut self, by: Option<PausedBy>) {
        let at_ms = self.at_ms();
        match (core::mem::replace(&mut self.paused, by), by) {
            (None, Some(_)) => self.events.push(Event::Paused { at_ms }),
            (Some(_), None) => self.events.push(Event::Resumed { at_ms }),
            _ => {}
        }
    }

    /// What has paused recognition, if anything has.
    pub fn paused(&self) -> Option<PausedBy> {
        self.paused
    }

    /// Replaces the taught signs, which must be in the scorer's order. If no pause sign is left, a
    /// pause that a sign began ends.
    pub fn set_signs(&mut self, signs: Vec<Sign>, posture: Posture) {
        // What is left of a sign in progress may look like another.
        self.muted |= self.reader.is_busy();
        self.reader.abandon(posture);
        self.signs = signs;
        if self.paused == Some(PausedBy::Sign) && self.signs.iter().all(|sign| sign.role != Role::Pause) {
            self.set_paused(None);
        }
    }

    /// Starts to read fingerspelled words against a list, or stops with `None`. It applies from the next time
    /// that the hands are at rest, and a word that is in progress until then is reported as unknown.
    pub fn set_lexicon(&mut self, lexicon: Option<Lexicon>) {
        self.reader.set_lexicon(lexicon);
    }

    /// The number of words in the list for fingerspelling, if there is a list.
    pub fn word_count(&self) -> Option<usize> {
        self.reader.word_count()
    }

    /// The taught signs, in the scorer's order.
    pub fn signs(&self) -> &[Sign] {
        &self.signs
    }

    /// How the signer's hands are read.
    pub fn posture(&self) -> &Posture {
        self.reader.posture()
    }

    /// Whether the signs can be replaced now without losing a sign or a take that is in progress.
    pub fn is_idle(&self) -> bool {
        (!self.reader.is_busy() || self.faults.contains_key(&Fault::Frozen))
            && self.recorded_takes().is_none()
    }

    /// Starts the clock again from zero, for the next of several recordings. The signs, the pause, the
    /// faults and the takes that have been kept all stay.
    pub fn restart(&mut self) {
        self.presence = Presence::default();
        self.now = Duration::ZERO;
        self.reader.restart();
        self.enrol(|enrolment, _| enrolment.restart());
    }

    /// Sets a fault's message, or clears the fault with `None`. It is reported when it begins and when it clears.
    pub fn set_fault(&mut self, fault: Fault, message: Option<String>) {
        let event = match message {
            Some(message) => {
                let begins = self.faults.insert(fault, message.clone()).is_none();
                begins.then_some(Event::Fault { fault, message })
            }
            None => self.faults.remove(&fault).map(|_| Event::Cleared { fault }),
        };
        self.events.extend(event);
    }

    /// The faults that stand, each with its message.
    pub fn faults(&self) -> &BTreeMap<Fault, String> {
        &self.faults
    }

    /// What the session is doing. A fault of the serial line does not keep it from anything.
    pub fn condition(&self) -> Condition {
        match self.faults.keys().find(|&&fault| fault != Fault::Serial) {
            _ if self.is_teaching() => Condition::Teaching,
            Some(&fault) => Condition::Fault(fault),
            None if self.paused.is_some() => Condition::Paused,
            None => Condition::Ready,
        }
    }
}
