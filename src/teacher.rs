//! Asks for takes of a sign, and cuts them from a live input.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Result, ensure};
use fewsign_core::limits::MAX_SIGN_LENGTH;
use fewsign_core::presence::{Change, Framing, Presence};
use fewsign_core::spotter::{Judge, Spotted, Spotter};
use fewsign_core::vocabulary::Fit;
use fewsign_core::{Frame, Take};

use crate::input::Listener;
use crate::link::Event;
use crate::recogniser::{MARGIN, Recogniser};
use crate::store::Lesson;

/// With its pauses, a take may last this long.
const LONGEST_TAKE: Duration = MAX_SIGN_LENGTH.saturating_add(Duration::from_secs(5));
/// What starts this soon after the hands were lost is the rest of the same take.
const SAME_TAKE: Duration = Duration::from_secs(1);

/// It knows no sign, so the spotter reports each movement whole.
struct Untaught;

impl Judge for Untaught {
    type Error = Infallible;

    fn fit(&mut self, _take: &Take) -> Result<Option<Fit>, Infallible> {
        Ok(None)
    }

    fn usual_length(&self) -> Duration {
        Duration::ZERO
    }
}

pub struct Teacher<'a> {
    recogniser: &'a mut Recogniser,
    gloss: &'a str,
    wanted: usize,
    lessons: Vec<Lesson>,
    spotter: Box<Spotter>,
    presence: Presence,
    /// Since the last take, as they were tracked.
    frames: VecDeque<Frame>,
    lost_at: Option<Duration>,
}

impl<'a> Teacher<'a> {
    /// Asks for the first take.
    pub fn start(recogniser: &'a mut Recogniser, gloss: &'a str, wanted: usize) -> Self {
        let mut spotter = Box::<Spotter>::default();
        spotter.posture = recogniser.posture;
        let (lessons, presence, frames) = Default::default();
        let teacher = Self { recogniser, gloss, wanted, lessons, spotter, presence, frames, lost_at: None };
        teacher.prompt();
        teacher
    }

    pub fn finish(self) -> Result<Vec<Lesson>> {
        let (kept, wanted) = (self.lessons.len(), self.wanted);
        ensure!(
            kept == wanted,
            "the input ended after {kept} of {wanted} takes: lower the hands between takes, or set --takes"
        );
        Ok(self.lessons)
    }

    fn prompt(&self) {
        log::info!(
            "take {} of {}: sign {:?}, then rest your hands",
            self.lessons.len() + 1,
            self.wanted,
            self.gloss
        );
    }

    fn consider(&mut self, movement: Option<Spotted>) -> ControlFlow<()> {
        let Some(movement) = movement else { return ControlFlow::Continue(()) };
        match self.lesson(movement) {
            Ok(lesson) => self.lessons.push(lesson),
            Err(error) => log::warn!("that take is not kept: {error:#}"),
        }
        self.frames.retain(|frame| frame.at > movement.end);
        if self.lessons.len() == self.wanted {
            return ControlFlow::Break(());
        }
        self.prompt();
        ControlFlow::Continue(())
    }

    fn lesson(&mut self, Spotted { start, end, .. }: Spotted) -> Result<Lesson> {
        const LOST: &str = "the hands were lost in it: keep them in view and well lit";
        let follows_loss = self.lost_at.is_some_and(|lost| start < lost + SAME_TAKE);
        self.lost_at = self.spotter.lost_a_hand().then_some(end);
        ensure!(self.lost_at.is_none() && !follows_loss, LOST);
        ensure!(end - start <= MAX_SIGN_LENGTH, "it lasted over {} seconds", MAX_SIGN_LENGTH.as_secs());
        let kept = start.saturating_sub(MARGIN)..=end + MARGIN;
        let frames = self.frames.iter().filter(|frame| kept.contains(&frame.at)).cloned().collect();
        let (lesson, lost) = self.recogniser.lesson(self.gloss, frames)?;
        ensure!(!lost, LOST);
        Ok(lesson)
    }
}

impl Listener for Teacher<'_> {
    fn frame(&mut self, frame: &Frame) -> Result<ControlFlow<()>> {
        if self.presence.is_newcomer(frame) {
            self.interrupted();
        }
        if let Some(Change::Framed(framing)) = self.presence.push(frame)
            && let Event::Hint { message, .. } = Event::hint(framing, 0)
            && framing != Framing::Good
        {
            log::warn!("{message}");
        }
        self.frames.drain(..self.frames.partition_point(|kept| kept.at + LONGEST_TAKE < frame.at));
        self.frames.push_back(frame.clone());
        let mut movement = None;
        self.spotter.push(frame, &mut Untaught, |spotted| movement = Some(spotted))?;
        Ok(self.consider(movement))
    }

    fn ended(&mut self) -> Result<ControlFlow<()>> {
        let mut movement = None;
        self.spotter.finish(&mut Untaught, |spotted| movement = Some(spotted))?;
        let flow = self.consider(movement);
        self.frames.clear();
        Ok(flow)
    }

    fn interrupted(&mut self) {
        self.spotter.abandon();
        self.frames.clear();
    }

    fn reach(&self) -> f32 {
        self.recogniser.posture.reach()
    }
}
