//! `fewsign posture`

use std::fmt;
use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use fewsign_core::body::Shoulders;
use fewsign_core::posture::{Rest, waved_hand};
use fewsign_core::{Frame, Input, Side};
use serde::Serialize;

use super::config::Config;
use super::flags::{InputFlags, StoreFlag};
use crate::link::stdout;
use crate::service::{Listener, Player};

/// A rest or a waved hand is taught from this much of the input.
const LENGTH: Duration = Duration::from_secs(3);
/// A rest may be as low as a lap.
const LOWEST_REST: f32 = 2.2;

#[derive(Clone, Copy, ValueEnum)]
enum Hands {
    Left,
    Right,
    Both,
    /// The hand that the signer waves in the next three seconds of the input, even if the camera mirrors its picture
    Waved,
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
            posture.only = match hands {
                Hands::Waved => {
                    let frames = record(&self.input, config, "wave the hand that you sign with")?;
                    let cure =
                        "no hand was waved alone: wave one hand in view, and keep the other down or still";
                    Some(waved_hand(&frames).context(cure)?)
                }
                named => Side::BOTH.get(named as usize).copied(),
            };
        }
        if self.no_rest {
            posture.rests = [None; 2];
        }
        if self.rest {
            let frames = record(&self.input, config, "rest your hands as you do between signs")?;
            posture.rests = Side::BOTH.map(|side| Rest::of(&frames, side));
            ensure!(
                posture.rests != [None; 2],
                "no hand lay still in view: hands that rest out of view need no taught rest"
            );
        }
        if posture != before {
            store.set_posture(&posture)?;
            // The embeddings are only a cache, and the service makes any that are missing.
            let mut embeddings = fewsign::Matching::load(&config.recognition())?.embeddings();
            let saved = store.load(&mut embeddings).and_then(|_| store.save_embeddings(&mut embeddings));
            saved.unwrap_or_else(|error| log::warn!("{error}"));
        }
        let rests = Side::BOTH.into_iter().filter(|&side| posture.rests[side as usize].is_some());
        stdout::print(&Shown {
            hands: posture.only.map_or("both", Side::name),
            rests: rests.map(Side::name).collect(),
        })
    }
}

/// Tells the signer what to do, and records them doing it.
fn record(input: &InputFlags, config: &Config, prompt: &str) -> Result<Vec<Frame>> {
    let (mut source, mut recorder) = (input.source(config)?.opened()?, Recorder(Vec::new()));
    log::info!("{prompt}, for {} seconds", LENGTH.as_secs());
    Player::new(&config.recognition(), &mut recorder).play(&mut source)?;
    Ok(recorder.0)
}

/// Keeps the first frames that have somebody in them.
struct Recorder(Vec<Frame>);

impl Listener for Recorder {
    fn push(&mut self, input: Input) -> Result<ControlFlow<()>> {
        let done = match input {
            Input::Frame(frame) => {
                let done = self.0.first().is_some_and(|first| frame.at >= first.at + LENGTH);
                self.0.extend(Shoulders::of_frame(&frame).map(|_| frame));
                done
            }
            Input::End => true,
            Input::CameraFailed(message) => bail!(message),
            Input::Interrupted | Input::Picture(_) | Input::CameraHealth(_) => false,
        };
        Ok(if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn reach(&self) -> f32 {
        LOWEST_REST
    }
}
