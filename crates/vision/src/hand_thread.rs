//! Runs the hand network on a second core, so that two hands take no longer than one.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use fewsign_infer::Model;

use crate::networks::{Sighting, sighting};
use crate::{Error, Result};

/// A handle to the thread, which ends when this is dropped.
pub struct HandThread {
    /// Each crop comes with the number of the network to run on it.
    crops: SyncSender<(usize, Vec<i8>)>,
    /// Each result comes with its crop's buffer, which is used again.
    results: Receiver<(Result<Sighting>, Vec<i8>)>,
    spare: Vec<i8>,
}

impl HandThread {
    pub fn start(networks: &[Model]) -> Result<Self> {
        let ((crops, inbox), (outbox, results)) = (sync_channel::<(usize, Vec<i8>)>(1), sync_channel(1));
        let mut sessions: Vec<_> = networks.iter().map(Model::session).collect::<Result<_, _>>()?;
        let serve = move || {
            inbox.iter().try_for_each(|(network, rgb)| {
                let outputs = sessions[network].run(&rgb).map_err(Error::from);
                outbox.send((outputs.and_then(|outputs| sighting(&outputs)), rgb)).ok()
            })
        };
        std::thread::Builder::new().name("hand".into()).spawn(serve).or(Err(Error::HandThread))?;
        Ok(Self { crops, results, spare: Vec::new() })
    }

    /// Starts one of the networks on the crop that `sample` fills in.
    pub fn send(&mut self, network: usize, sample: impl FnOnce(&mut Vec<i8>)) -> Result<()> {
        sample(&mut self.spare);
        self.crops.send((network, std::mem::take(&mut self.spare))).or(Err(Error::HandThread))
    }

    /// Waits for the result.
    pub fn receive(&mut self) -> Result<Sighting> {
        let (hand, rgb) = self.results.recv().or(Err(Error::HandThread))?;
        self.spare = rgb;
        hand
    }
}
