//! Finds out whether the camera is on its side or upside down.
//!
//! Until somebody has been seen upright, a search that finds nobody upright is repeated with the
//! picture turned each way. A camera does not turn once it is mounted, so after that this costs nothing.

use std::time::Duration;

use crate::Result;
use crate::hand::Step;
use crate::signer::Signer;

/// The turned pictures are searched no more often than this. Each time costs three runs of the detector.
const PERIOD: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Orientation {
    is_confirmed: bool,
    next_search: Duration,
    /// The quarter turns clockwise after which somebody was upright.
    pub missing_turns: Option<u8>,
}

impl Orientation {
    /// Takes the result of a search for a signer, and returns the signer unless the picture may be turned.
    pub fn check(&mut self, step: &mut Step, found: Option<Signer>) -> Result<Option<Signer>> {
        if self.is_confirmed || found.as_ref().is_some_and(Signer::is_upright) {
            (self.is_confirmed, self.missing_turns) = (true, None);
            return Ok(found);
        }
        if step.at >= self.next_search {
            self.next_search = step.at + PERIOD;
            for turns in 1..4 {
                let image = step.image.turned(turns);
                let mut step = Step { networks: step.networks, image: &image, ..*step };
                let person = step.networks.person(&image, &|face| Some(face.side))?;
                let signer = person.map_or(Ok(None), |(_, crop)| Signer::find(&mut step, crop))?;
                if signer.is_some_and(|signer| signer.is_upright()) {
                    self.missing_turns = Some(turns);
                    break;
                }
            }
        }
        Ok(None)
    }
}
