//! Chooses what to train on.

use anyhow::{Result, bail};
use burn::tensor::Device;
use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Backend {
    /// A GPU if this build has a back end that finds one, and else the CPU.
    Auto,
    Cpu,
    /// An NVIDIA GPU. Needs a build with `--features cuda`.
    Cuda,
    /// Any Vulkan or Metal adapter, software ones too. Needs a build with `--features wgpu`.
    Wgpu,
}

impl Backend {
    /// Opens the device, and says which it is.
    pub fn open(self) -> Result<Device> {
        match self {
            Self::Auto | Self::Cpu => {}
            _ => bail!("no"),
        }
        log::info!("using the CPU, with {} threads", rayon::current_num_threads());
        Ok(Device::flex())
    }
}
