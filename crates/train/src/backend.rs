//! Chooses what to train on.

use anyhow::{Context, Result};
use burn::tensor::Device;
use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Backend {
    /// A GPU if this build has a back end that finds one, and else the CPU
    Auto,
    Cpu,
    /// An NVIDIA GPU. Needs a build with `--features cuda`
    Cuda,
    /// Any Vulkan adapter, a software one too. Needs a build with `--features wgpu`
    Wgpu,
}

impl Backend {
    /// Opens the device, and says which it is.
    pub fn open(self) -> Result<Device> {
        let missing = |feature| {
            format!("there is no {feature} device: check the driver, and build with `--features {feature}`")
        };
        let gpu = match self {
            Self::Auto => cuda().or_else(|| wgpu(false)),
            Self::Cpu => None,
            Self::Cuda => Some(cuda().with_context(|| missing("cuda"))?),
            Self::Wgpu => Some(wgpu(true).with_context(|| missing("wgpu"))?),
        };
        Ok(gpu.unwrap_or_else(|| {
            log::info!("using the CPU, with {} threads", rayon::current_num_threads());
            Device::flex()
        }))
    }
}

/// The device, if it can do a sum. burn panics when a driver or an adapter is missing.
#[cfg(any(feature = "cuda", feature = "wgpu"))]
fn working(open: impl FnOnce() -> Device + std::panic::UnwindSafe) -> Option<Device> {
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|panic| log::debug!("{panic}")));
    let device = std::panic::catch_unwind(|| {
        let device = open();
        (burn::tensor::Tensor::<1>::ones([2], &device).sum().into_scalar::<f32>() == 2.0).then_some(device)
    });
    std::panic::set_hook(hook);
    let name = |device: &Device| device.identity().map(|identity| identity.name).unwrap_or_default();
    device.ok().flatten().inspect(|device| log::info!("using the GPU: {}", name(device)))
}

#[cfg(feature = "cuda")]
fn cuda() -> Option<Device> {
    working(|| Device::cuda(0))
}

#[cfg(not(feature = "cuda"))]
fn cuda() -> Option<Device> {
    None
}

/// A software adapter is slower than the CPU back end, so it serves only when asked for.
#[cfg(feature = "wgpu")]
fn wgpu(allow_software: bool) -> Option<Device> {
    use burn::tensor::DeviceKind::{Cpu, DiscreteGpu, IntegratedGpu};
    let kinds = [DiscreteGpu(0), IntegratedGpu(0)].into_iter().chain(allow_software.then_some(Cpu));
    kinds.into_iter().find_map(|kind| working(|| Device::wgpu(kind)))
}

#[cfg(not(feature = "wgpu"))]
fn wgpu(_allow_software: bool) -> Option<Device> {
    None
}
