use std::fmt;
use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use fewsign_core::body::Shoulders;
use fewsign_core::posture::Rest;
use fewsign_core::{Frame, Side};
use serde::Serialize;

use super::{InputFlags, StoreFlag};
use crate::config::Config;
use crate::input::{Listener, Sight};
use crate::link::stdout;
use crate::recogniser::Recogniser;
use crate::store::hands;

/// A rest is taught from this much of the input.
const REST_LENGTH: Duration = Duration::from_secs(3);
/// It may be as low as a lap.
const LOWEST_REST: f32 = 2.2;

#[derive(Clone, Copy, ValueEnum)]
enum Hands {
    Left,
    Right,
    Both,
}

#[derive(Args)]
pub struct Posture {
    #[command(flatten)]
    store: StoreFlag,
    /// Read only this hand of the signer's, or both
    #[arg(long, value_enum)]
    hands: Option<Hands>,
    /// Learn where the hands rest, from three seconds of the input
    #[arg(long)]
    rest: bool,
    /// Forget where the hands rest
    #[arg(long, conflicts_with = "rest")]
    no_rest: bool,
    #[command(flatten)]
    input: InputFlags,
}

#[derive(Serialize)]
struct Shown {
    hands: &'static str,
    /// The hands that have a taught rest.
    rests: Vec<&'static str>,
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rests = if self.rests.is_empty() { "none".into() } else { self.rests.join(" and ") };
        write!(f, "hands read: {}; taught rest: {rests}", self.hands)
    }
}

impl Posture {
    pub fn run(self, config: &Config) -> Result<()> {
        let store = config.store(self.store.store)?;
        let before = store.settings()?.posture;
        let mut posture = before;
        if let Some(hands) = self.hands {
            posture.only = Side::BOTH.get(hands as usize).copied();
        }
        if self.no_rest {
            posture.rests = [None; 2];
        }
        if self.rest {
            let (input, mut sitter) = (self.input.input(config)?.opened()?, Sitter(Vec::new()));
            log::info!("rest your hands as you do between signs, for {} seconds", REST_LENGTH.as_secs());
            input.play(config, &mut sitter)?;
            posture.rests = Side::BOTH.map(|side| Rest::of(&sitter.0, side));
            ensure!(
                posture.rests != [None; 2],
                "no hand lay still in view: hands that rest out of view need no taught rest"
            );
        }
        if posture != before {
            store.set_posture(&posture, &mut Recogniser::new(config)?)?;
        }
        let rests = Side::BOTH.into_iter().filter(|&side| posture.rests[side as usize].is_some());
        stdout::print(&Shown {
            hands: posture.only.map_or("both", hands::name),
            rests: rests.map(hands::name).collect(),
        })
    }
}

/// Keeps the first frames that have somebody in them.
struct Sitter(Vec<Frame>);

impl Listener for Sitter {
    fn see(&mut self, sight: Sight) -> Result<ControlFlow<()>> {
        let done = match sight {
            Sight::Frame(frame) => {
                let done = self.0.first().is_some_and(|first| frame.at >= first.at + REST_LENGTH);
                self.0.extend(Shoulders::of_frame(&frame).map(|_| frame));
                done
            }
            Sight::Ended => true,
            Sight::Failed(message) => bail!(message),
            Sight::Interrupted | Sight::Vitals(_) => false,
        };
        Ok(if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn reach(&self) -> f32 {
        LOWEST_REST
    }
}
