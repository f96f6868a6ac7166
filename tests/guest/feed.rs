//! Plays files into a `v4l2loopback` device, each as one frame, at 10 frames a second.
//!
//! `feed DEVICE FOURCC WIDTH HEIGHT FRAME...`

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};
use v4l::video::Output;
use v4l::{Device, Format, FourCC};

/// The first frame is held while the service starts, and the last while it decides.
const HELD: usize = 10;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, device, fourcc, width, height, frames @ ..] = &arguments[..] else { bail!("too few arguments") };
    let mut device = Device::with_path(device)?;
    device.set_format(&Format::new(
        width.parse()?,
        height.parse()?,
        FourCC::new(fourcc.as_bytes().try_into()?),
    ))?;
    for index in 0..frames.len() + 2 * HELD {
        device.write_all(&std::fs::read(&frames[index.saturating_sub(HELD).min(frames.len() - 1)])?)?;
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
