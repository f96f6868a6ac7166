//! Asks for takes of a sign, and cuts them from a live input.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Result, ensure};
use fewsign_core::limits::MAX_SIGN_LENGTH;
use fewsign_core::presence::Presence;
use fewsign_core::spotter::{Judge, Spotted, Spotter};
use fewsign_core::vocabulary::Fit;
use fewsign_core::{Frame, Posture, Take};

use crate::event::Event;
use crate::input::Sight;
use crate::recent::Recent;
use crate::recogniser::{MARGIN, Recogniser};
use crate::refusal::{name_of, refusal};
use crate::store::Lesson;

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

/// ```text
///              the count is over, and no hand is moving            the last take is kept
///  Counting ───────────────────────────────────────────► Asking ─────────────────────────► done
///                                                         │  ▲ a take is kept or refused
///                                                         └──┘
/// ```
#[derive(Clone, Copy)]
enum Stage {
    /// The seconds that are left, and when the next one is due. The hand that pressed the button
    /// must not be taken for the sign.
    Counting(u64, Option<Duration>),
    Asking,
}

pub struct Teacher {
    pub gloss: String,
    wanted: usize,
    pub lessons: Vec<Lesson>,
    stage: Stage,
    spotter: Box<Spotter>,
    presence: Presence,
    /// Since the last take.
    recent: Recent,
    lost_at: Option<Duration>,
}

impl Teacher {
    /// It asks for the first take after `countdown` seconds of the input.
    pub fn new(gloss: String, wanted: usize, posture: Posture, countdown: u64) -> Self {
        let (lessons, presence, recent, mut spotter) = <(_, _, _, Box<Spotter>)>::default();
        spotter.posture = posture;
        let stage = if countdown > 0 { Stage::Counting(countdown, None) } else { Stage::Asking };
        Self { gloss, wanted, lessons, stage, spotter, presence, recent, lost_at: None }
    }

    pub fn is_done(&self) -> bool {
        self.lessons.len() == self.wanted
    }

    pub fn prompt(&self) -> Event {
        Event::Prompt { take: self.lessons.len() + 1, takes: self.wanted }
    }

    /// Drops a take, counted from 1, or else the last. It is asked for again.
    pub fn drop_take(&mut self, take: Option<usize>) -> Result<Event> {
        let take = take.unwrap_or(self.lessons.len());
        ensure!(
            (1..=self.lessons.len()).contains(&take),
            refusal!("nothing", "there is no such take to drop")
        );
        self.lessons.remove(take - 1);
        Ok(self.prompt())
    }

    pub fn see(&mut self, sight: &Sight, recogniser: &mut Recogniser) -> Vec<Event> {
        let mut movement = None;
        match sight {
            Sight::Frame(frame) => {
                if self.presence.is_newcomer(frame) {
                    self.see(&Sight::Interrupted, recogniser);
                }
                self.presence.push(frame);
                self.recent.push(frame);
                let Ok(()) = self.spotter.push(frame, &mut Untaught, |spotted| movement = Some(spotted));
            }
            Sight::Ended => {
                let Ok(()) = self.spotter.finish(&mut Untaught, |spotted| movement = Some(spotted));
            }
            Sight::Interrupted => {
                self.spotter.abandon();
                self.recent.clear();
            }
            Sight::Vitals(_) | Sight::Failed(_) => {}
        }
        let events = match (self.stage, sight, movement) {
            (Stage::Counting(left, due), Sight::Frame(frame), _) => {
                self.count(left, due, frame).into_iter().collect()
            }
            (Stage::Asking, _, Some(movement)) => self.consider(movement, recogniser),
            _ => Vec::new(),
        };
        if matches!(sight, Sight::Ended) {
            self.recent.clear();
        }
        events
    }

    fn count(&mut self, left: u64, due: Option<Duration>, frame: &Frame) -> Option<Event> {
        if due.is_some_and(|due| frame.at < due) || (left == 0 && self.spotter.is_busy()) {
            return None;
        }
        if left == 0 {
            self.stage = Stage::Asking;
            self.recent.clear();
            return Some(self.prompt());
        }
        self.stage = Stage::Counting(left - 1, Some(frame.at + Duration::from_secs(1)));
        Some(Event::Countdown { seconds: left })
    }

    fn consider(&mut self, movement: Spotted, recogniser: &mut Recogniser) -> Vec<Event> {
        let take = self.lessons.len() + 1;
        let verdict = match self.lesson(movement, recogniser) {
            Ok(lesson) => {
                self.lessons.push(lesson);
                Event::Kept { take }
            }
            Err(error) => {
                Event::Refused { take, reason: name_of(&error).into(), message: format!("{error:#}") }
            }
        };
        self.recent.forget_before(movement.end + Duration::from_nanos(1));
        [verdict].into_iter().chain((!self.is_done()).then(|| self.prompt())).collect()
    }

    fn lesson(&mut self, Spotted { start, end, .. }: Spotted, recogniser: &mut Recogniser) -> Result<Lesson> {
        let lost = || refusal!("lost", "the hands were lost in it: keep them in view and well lit");
        let follows_loss = self.lost_at.is_some_and(|lost| start < lost + SAME_TAKE);
        self.lost_at = self.spotter.lost_a_hand().then_some(end);
        ensure!(self.lost_at.is_none() && !follows_loss, lost());
        ensure!(
            end - start <= MAX_SIGN_LENGTH,
            refusal!(
                "long",
                "it lasted over {} seconds: rest the hands after the sign",
                MAX_SIGN_LENGTH.as_secs()
            )
        );
        match recogniser.lesson(&self.gloss, self.recent.cut(start.saturating_sub(MARGIN)..=end + MARGIN)) {
            Ok((lesson, false)) => Ok(lesson),
            _ => Err(lost()),
        }
    }
}
