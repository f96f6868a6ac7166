//! The thread that does all of the service's work on the disk, so that none of it holds up recognition.

use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};
use fewsign::{SignManager, Update};

use crate::link::{RequestError, Status};

/// The store is checked for changes this often.
const POLL_PERIOD: Duration = Duration::from_millis(250);
/// A routine check waits no longer than this for another program that holds the store.
const BUSY_TIMEOUT: Duration = Duration::from_millis(500);

type Work = Box<dyn FnOnce(&mut SignManager) -> fewsign::Result<()> + Send>;

/// Where to answer a request.
pub struct Reply {
    pub to: Sender<Result<Status, RequestError>>,
    /// Whether the new signs must be in use by the time of the answer, even if that cuts off a movement.
    pub is_urgent: bool,
}

/// What the thread sends back.
pub struct Done {
    pub update: Option<Update>,
    /// The request that it was working on, and how that went.
    pub answer: Option<(Reply, fewsign::Result<()>)>,
}

pub struct Storage {
    /// Each link waits for its answer, so only a few jobs are ever queued.
    jobs: Sender<(Work, Option<Reply>)>,
    pub done: Receiver<Done>,
}

impl Storage {
    pub fn start(mut manager: SignManager) -> Result<Self> {
        let ((jobs, inbox), (outbox, done)) = (unbounded::<(Work, Option<Reply>)>(), bounded(1));
        std::thread::Builder::new().name("store".into()).spawn(move || {
            crate::process::lower_priority();
            loop {
                let answer = match inbox.recv_timeout(POLL_PERIOD) {
                    Ok((work, reply)) => {
                        let result = work(&mut manager);
                        reply.map(|reply| (reply, result))
                    }
                    Err(RecvTimeoutError::Timeout) => None,
                    Err(RecvTimeoutError::Disconnected) => return,
                };
                let update = manager.poll(BUSY_TIMEOUT);
                if update.is_some() || answer.is_some() {
                    // The service may be ending, and the jobs that are left must still be done.
                    let _ = outbox.send(Done { update, answer });
                }
            }
        })?;
        Ok(Self { jobs, done })
    }

    /// Queues work. Its result comes back in [`Self::done`] if there is a `reply` to send it to.
    pub fn run(
        &self,
        reply: Option<Reply>,
        work: impl FnOnce(&mut SignManager) -> fewsign::Result<()> + Send + 'static,
    ) {
        // If the thread has stopped, the service finds out from `done`.
        let _ = self.jobs.send((Box::new(work), reply));
    }

    /// Queues work on the files beside the store.
    pub fn run_quietly(&self, work: impl FnOnce() + Send + 'static) {
        self.run(None, |_| {
            work();
            Ok(())
        });
    }

    /// Lets the queued work finish, for up to `timeout`. Anything slower is a transaction or only a cache.
    pub fn finish(self, timeout: Duration) {
        let (Self { jobs, done }, deadline) = (self, std::time::Instant::now() + timeout);
        drop(jobs);
        while done.recv_deadline(deadline).is_ok() {}
    }
}
