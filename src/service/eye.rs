//! The thread that reads the input and tracks it.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Result, anyhow};

use super::{Message, Remote};
use crate::capture::image::Image;
use crate::config::Config;
use crate::input::{Input, Listener, Sight};

/// The tracker's state passes through the stack.
const STACK_BYTES: usize = 8 << 20;

/// How far below the shoulders hands matter. It changes with the store's posture.
#[derive(Clone, Default)]
pub struct Reach(Arc<AtomicU32>);

impl Reach {
    pub fn set(&self, reach: f32) {
        self.0.store(reach.to_bits(), Ordering::Relaxed);
    }
}

struct Eye {
    remote: Remote,
    reach: Reach,
}

pub fn start(input: Input, config: Config, remote: Remote, reach: Reach) -> Result<()> {
    std::thread::Builder::new().name("tracker".into()).stack_size(STACK_BYTES).spawn(move || {
        let mut eye = Eye { remote, reach };
        let played = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| input.play(&config, &mut eye)));
        eye.remote.post(Message::Finished(
            played.unwrap_or_else(|_| Err(anyhow!("the tracker has stopped: please report this"))),
        ))
    })?;
    Ok(())
}

impl Listener for Eye {
    fn see(&mut self, sight: Sight) -> Result<ControlFlow<()>> {
        Ok(if self.remote.post(Message::Sight(sight)) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    }

    fn reach(&self) -> f32 {
        f32::from_bits(self.reach.0.load(Ordering::Relaxed))
    }

    fn picture(&mut self, image: &Image) {
        self.remote.hub.offer_picture(image);
    }
}
