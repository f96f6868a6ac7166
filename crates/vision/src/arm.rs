//! Where an arm ends, and how fast it moves.

use std::time::Duration;

use fewsign_core::Point;
use fewsign_core::body::RAISED_ABOVE;

/// A hand that rises or sinks faster than this, in shoulder widths a second, may be blurred.
const BLURRING_SPEED: f32 = 2.5;
/// A hand that sinks at a blurring speed below this line has finished its sign, and is not searched for.
const DROPPING_BELOW: f32 = 0.5;
/// A hand is coming to rest if it sinks faster than this, and will no longer be raised in [`SINKING_TIME`].
const SINKING_SPEED: f32 = 1.0;
const SINKING_TIME: Duration = Duration::from_millis(130);
/// Such a hand takes at least this long to stop and rise again.
const SETTLING_TIME: Duration = Duration::from_millis(220);

/// Where a hand was last known to be, from its own network or from the body's.
#[derive(Clone, Copy)]
pub struct Arm {
    at: Duration,
    /// Its knuckle, in body-centred coordinates.
    pub place: Point,
    /// In shoulder widths a second.
    pub velocity: Point,
}

impl Arm {
    pub fn new(last: Option<Self>, at: Duration, place: Point) -> Self {
        let velocity = last.map_or(Point::zeros(), |last| {
            if at > last.at { (place - last.place) / (at - last.at).as_secs_f32() } else { last.velocity }
        });
        Self { at, place, velocity }
    }

    pub fn is_raised(&self) -> bool {
        self.place.y < RAISED_ABOVE
    }

    pub fn may_be_blurred(&self) -> bool {
        self.velocity.y.abs() > BLURRING_SPEED
    }

    /// Whether it is falling fast, and already low.
    pub fn is_dropping(&self) -> bool {
        self.velocity.y > BLURRING_SPEED && self.place.y > DROPPING_BELOW
    }

    /// If it is coming to rest, the time before which it will not rise again.
    pub fn rests_until(&self) -> Option<Duration> {
        let soon = self.place.y + self.velocity.y * SINKING_TIME.as_secs_f32();
        (self.velocity.y > SINKING_SPEED && soon > RAISED_ABOVE).then_some(self.at + SETTLING_TIME)
    }
}
