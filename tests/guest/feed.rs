//! Stands in for a camera, and for whatever goes wrong with one.
//!
//! - `feed DEVICE FOURCC FRAME...` plays files of 320x240 into a `v4l2loopback` device, 10 a second.
//! - `feed DEVICE set CONTROL` presses a control of a `vivid` device, by its id in hex.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};
use v4l::control::{Control, Value};
use v4l::video::Output;
use v4l::{Device, Format, FourCC};

/// The first frame is held while the service finds the camera, and the last while it decides.
const HELD: usize = 25;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, device, fourcc, frames @ ..] = &arguments[..] else { bail!("too few arguments") };
    let mut device = Device::with_path(device)?;
    if fourcc == "set" {
        return Ok(device.set_control(Control {
            id: u32::from_str_radix(&frames[0], 16)?,
            value: Value::Boolean(true),
        })?);
    }
    device.set_format(&Format::new(320, 240, FourCC::new(fourcc.as_bytes().try_into()?)))?;
    for index in 0..frames.len() + 2 * HELD {
        device.write_all(&std::fs::read(&frames[index.saturating_sub(HELD).min(frames.len() - 1)])?)?;
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
