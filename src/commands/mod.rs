//! One module for each command.

mod animation;
pub mod bench;
mod calibrate;

pub mod classify;
pub mod demo;
pub mod doctor;
pub mod enroll;
pub mod extract;
pub mod link;
pub mod manual;
pub mod models;
pub mod posture;
pub mod run;
pub mod signs;
pub mod status;

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub struct StoreFlag {
    /// The file of taught signs [default: the config's, or signs.db in your data folder]
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,
}

#[derive(Args)]
pub struct InputFlags {
    /// A V4L2 device, a video, `-` for Y4M on stdin, a .pose file or a corpus [default: the first camera]
    #[arg(long, value_name = "SRC")]
    input: Option<PathBuf>,
    /// The input is a camera that is piped in: stamp its frames as they arrive, and skip old ones
    #[arg(long)]
    live: bool,
}

impl InputFlags {
    fn input(&self, config: &crate::config::Config) -> anyhow::Result<crate::input::Input> {
        crate::input::Input::new(self.input.as_deref().or(config.input.as_deref()), self.live, config)
    }
}
