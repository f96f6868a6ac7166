//! Enrolment: asks the signer for takes of a sign, and cuts them from the stream of frames.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::time::Duration;

use crate::limits::MAX_SIGN_LENGTH;
use crate::spotter::{Detection, Scorer, Spotter};
use crate::vocabulary::Match;
use crate::{Event, Frame, Posture, Reason, RecentFrames, Role, Take, Unusable};

/// An example keeps this much of its clip on each side of the sign, for a later encoder to use.
const MARGIN: Duration = Duration::from_millis(400);
/// A movement that starts this soon after the hands were lost is the rest of the same take.
const SAME_TAKE: Duration = Duration::from_secs(1);
/// A clip with no hand raised for longer than this holds two movements. A shorter limit would
/// refuse clips in which a tracker lost the hands for a while.
const LONGEST_REST: Duration = Duration::from_millis(1500);

/// A clip that is fit to be stored as an example of a sign.
#[derive(Clone, Debug)]
pub struct ExampleClip {
    /// The frames of the sign, with a margin on each side.
    pub frames: Vec<Frame>,
    /// Whether the hands were out of view for part of the sign.
    pub hands_lost: bool,
}

impl ExampleClip {
    /// Trims a clip to its sign, and checks that the spotter could report such a sign.
    pub fn new(mut frames: Vec<Frame>, posture: &Posture) -> Result<Self, Unusable> {
        // In another posture, the hands that are not read would mislead the trimming.
        if let Some(take) = Take::new(&frames).ok().filter(|_| *posture == Posture::default()) {
            let kept = take.start().saturating_sub(MARGIN)..=take.start() + take.length() + MARGIN;
            frames.retain(|frame| kept.contains(&frame.at));
            frames.shrink_to_fit();
        }
        let hands_lost = posture.with_take(&frames, |take| match take {
            _ if take.length() > MAX_SIGN_LENGTH => Err(Unusable::TooLong),
            _ if take.longest_rest() > LONGEST_REST => Err(Unusable::SeveralMovements),
            _ => Ok(take.has_dropout()),
        })??;
        Ok(Self { frames, hands_lost })
    }
}

/// The takes of one sign, ready to be stored.
#[derive(Clone, Debug)]
pub struct Takes {
    /// The sign's name.
    pub gloss: String,
    /// What recognising the sign should do.
    pub role: Role,
    /// The frames of each take.
    pub clips: Vec<Vec<Frame>>,
}

/// A scorer that knows no sign, so that the spotter reports each movement whole.
struct NoSigns;

impl Scorer for NoSigns {
    type Error = Infallible;

    fn best_match(&mut self, _take: &Take) -> Result<Option<Match>, Infallible> {
        Ok(None)
    }

    fn usual_length(&self) -> Duration {
        Duration::ZERO
    }
}

#[derive(Clone, Copy)]
enum Stage {
    /// The countdown keeps the hand that pressed the button from being taken for the sign.
    Counting { seconds_left: u64, next: Option<Duration> },
    /// Each movement is a take.
    Recording,
}

/// The state of teaching one sign.
pub(crate) struct Enrolment {
    pub takes: Takes,
    wanted: usize,
    stage: Stage,
    spotter: Box<Spotter>,
    /// The frames since the last take.
    recent: RecentFrames,
    /// When the last movement ended, if its hands were lost.
    lost_at: Option<Duration>,
    /// The first frame since it began, or since a take was last kept or dropped.
    waiting_since: Option<Duration>,
    /// The take that was dropped last, and its place among the takes.
    dropped: Option<(usize, Vec<Frame>)>,
}

impl Enrolment {
    /// Asks for the first take after `countdown` seconds of frames, or at once if that is 0.
    pub fn start(
        takes: Takes,
        wanted: usize,
        countdown: u64,
        posture: Posture,
        events: &mut Vec<Event>,
    ) -> Self {
        let (recent, lost_at, waiting_since, mut spotter) = <(_, _, _, Box<Spotter>)>::default();
        spotter.posture = posture;
        let stage = match countdown {
            0 => Stage::Recording,
            seconds_left => Stage::Counting { seconds_left, next: None },
        };
        let enrolment = Self { takes, wanted, stage, spotter, recent, lost_at, waiting_since, dropped: None };
        events.extend((countdown == 0).then(|| enrolment.prompt()));
        enrolment
    }

    pub fn is_complete(&self) -> bool {
        self.takes.clips.len() == self.wanted
    }

    /// How long it has gone without a take.
    pub fn waited(&self, now: Duration) -> Duration {
        now.saturating_sub(self.waiting_since.unwrap_or(now))
    }

    fn prompt(&self) -> Event {
        Event::Prompt { take: self.takes.clips.len() + 1, takes: self.wanted }
    }

    /// Drops a take, counted from 1, or else the last. Returns the new prompt, if there is such a take.
    pub fn drop_take(&mut self, take: Option<usize>) -> Option<Event> {
        let kept = self.takes.clips.len();
        let take = Some(take.unwrap_or(kept)).filter(|take| (1..=kept).contains(take))?;
        self.dropped = Some((take - 1, self.takes.clips.remove(take - 1)));
        self.waiting_since = None;
        Some(self.prompt())
    }

    /// Puts the take that was dropped last back in its place. Returns whether there was one.
    pub fn restore_take(&mut self, events: &mut Vec<Event>) -> bool {
        let Some((place, frames)) = self.dropped.take() else { return false };
        self.takes.clips.insert(place, frames);
        self.waiting_since = None;
        events.push(Event::Kept { take: place + 1 });
        events.extend((!self.is_complete()).then(|| self.prompt()));
        true
    }

    pub fn push(&mut self, frame: &Frame, events: &mut Vec<Event>) {
        self.waiting_since.get_or_insert(frame.at);
        self.recent.push(frame);
        let mut movement = None;
        let Ok(()) = self.spotter.push(frame, &mut NoSigns, |found| movement = Some(found));
        match (self.stage, movement) {
            (Stage::Counting { next, .. }, _) if next.is_some_and(|next| frame.at < next) => {}
            (Stage::Counting { seconds_left: 0, .. }, _) if self.spotter.is_busy() => {}
            (Stage::Counting { seconds_left: 0, .. }, _) => {
                self.stage = Stage::Recording;
                self.recent.clear();
                events.push(self.prompt());
            }
            (Stage::Counting { seconds_left, .. }, _) => {
                let next = Some(frame.at + Duration::from_secs(1));
                self.stage = Stage::Counting { seconds_left: seconds_left - 1, next };
                events.push(Event::Countdown { seconds: seconds_left });
            }
            (Stage::Recording, Some(movement)) => self.consider(movement, events),
            (Stage::Recording, None) => {}
        }
    }

    /// Completes a take that is in progress, at the end of a clip.
    pub fn finish(&mut self, events: &mut Vec<Event>) {
        let mut movement = None;
        let Ok(()) = self.spotter.finish(&mut NoSigns, |found| movement = Some(found));
        if let (Stage::Recording, Some(movement)) = (self.stage, movement) {
            self.consider(movement, events);
        }
        self.recent.clear();
    }

    /// Drops a take that is in progress.
    pub fn interrupt(&mut self) {
        self.spotter.abandon();
        self.recent.clear();
    }

    /// Forgets every time that it has seen, because the clock is starting again.
    pub fn restart(&mut self) {
        let posture = self.spotter.posture;
        (self.spotter, self.recent, self.lost_at, self.waiting_since) = Default::default();
        (self.spotter.posture, self.stage) = (posture, Stage::Recording);
    }

    fn consider(&mut self, movement: Detection, events: &mut Vec<Event>) {
        let take = self.takes.clips.len() + 1;
        events.push(match self.cut(&movement) {
            Ok(frames) => {
                self.takes.clips.push(frames);
                self.waiting_since = None;
                Event::Kept { take }
            }
            Err(reason @ Reason::Long) => {
                let longest = MAX_SIGN_LENGTH.as_secs();
                let message = format!("it lasted over {longest} seconds: rest the hands after the sign");
                Event::Refused { take, reason, message }
            }
            Err(reason) => {
                let message = "the hands were lost in it: keep them in view and well lit".into();
                Event::Refused { take, reason, message }
            }
        });
        self.recent.forget_before(movement.end + Duration::from_nanos(1));
        events.extend((!self.is_complete()).then(|| self.prompt()));
    }

    fn cut(&mut self, &Detection { start, end, .. }: &Detection) -> Result<Vec<Frame>, Reason> {
        let follows_loss = self.lost_at.is_some_and(|lost| start < lost + SAME_TAKE);
        self.lost_at = self.spotter.lost_a_hand().then_some(end);
        if self.lost_at.is_some() || follows_loss {
            return Err(Reason::Lost);
        }
        if end - start > MAX_SIGN_LENGTH {
            return Err(Reason::Long);
        }
        let frames = self.recent.cut(start.saturating_sub(MARGIN)..=end + MARGIN);
        let clip = ExampleClip::new(frames, &self.spotter.posture).ok().filter(|clip| !clip.hands_lost);
        clip.map(|clip| clip.frames).ok_or(Reason::Lost)
    }
}
