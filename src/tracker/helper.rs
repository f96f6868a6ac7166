//! Runs the hand network on a second core, so that two hands take no longer than one.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use anyhow::{Context, Result};
use fewsign_infer::Model;

use super::networks::sighting;
use fewsign_core::Hand;

const GONE: &str = "the second hand's thread has stopped";

/// Its thread ends when it is dropped.
pub struct Helper {
    crops: SyncSender<Vec<i8>>,
    /// Each with its crop's buffer, to be used again.
    sightings: Receiver<(Result<Option<Hand>>, Vec<i8>)>,
    spare: Vec<i8>,
}

impl Helper {
    pub fn new(hand: Model) -> Result<Self> {
        let ((crops, inbox), (outbox, sightings)) = (sync_channel::<Vec<i8>>(1), sync_channel(1));
        std::thread::Builder::new().spawn(move || {
            let mut session = hand.session().ok()?;
            inbox.iter().try_for_each(|rgb| {
                outbox.send((session.run(&rgb).and_then(|outputs| sighting(&outputs)), rgb)).ok()
            })
        })?;
        Ok(Self { crops, sightings, spare: Vec::new() })
    }

    /// Starts on the crop that `sample` fills in.
    pub fn start(&mut self, sample: impl FnOnce(&mut Vec<i8>)) -> Result<()> {
        sample(&mut self.spare);
        self.crops.send(std::mem::take(&mut self.spare)).ok().context(GONE)
    }

    /// Waits for the result.
    pub fn finish(&mut self) -> Result<Option<Hand>> {
        let (sighting, rgb) = self.sightings.recv().context(GONE)?;
        self.spare = rgb;
        sighting
    }
}
