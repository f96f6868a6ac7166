//! The profiles in `boards/`, chosen by the device tree.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

const PROFILES: [&str; 6] = [
    include_str!("../boards/jetson-nano.toml"),
    include_str!("../boards/jetson-tx2.toml"),
    include_str!("../boards/jetson-xavier-nx.toml"),
    include_str!("../boards/jetson-orin.toml"),
    include_str!("../boards/raspberry-pi-4.toml"),
    include_str!("../boards/raspberry-pi-5.toml"),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    pub name: String,
    /// Its chip, as the device tree names it.
    compatible: String,
    /// The UART on its pin header: a device, or a controller whose device differs between releases.
    uart: String,
    /// Whether that is known to be right.
    #[serde(default)]
    pub uart_confirmed: bool,
    pub tracking_rate: Option<f32>,
    pub body_rate: Option<f32>,
    pub hand_network: Option<crate::config::HandNetwork>,
}

impl Board {
    /// `None` on a machine that has no profile.
    pub fn detect() -> Result<Option<Self>> {
        Self::matching(&std::fs::read_to_string("/proc/device-tree/compatible").unwrap_or_default())
    }

    fn matching(compatible: &str) -> Result<Option<Self>> {
        let boards: Vec<Self> = PROFILES.into_iter().map(toml::from_str).collect::<Result<_, _>>()?;
        Ok(boards.into_iter().find(|board| compatible.split('\0').any(|name| name == board.compatible)))
    }

    pub fn header_uart(&self) -> Result<String> {
        if self.uart.starts_with('/') {
            return Ok(self.uart.clone());
        }
        let ports = Path::new("/sys/bus/platform/devices").join(&self.uart).join("tty").read_dir();
        let port = ports.into_iter().flatten().flatten().next();
        let port = port
            .with_context(|| format!("the {}'s header UART is off: turn it on with `sudo /opt/nvidia/jetson-io/jetson-io.py`, or name a port with --serial", self.name))?;
        Ok(format!("/dev/{}", port.file_name().display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_device_tree_chooses_the_profile() {
        let nano =
            Board::matching("nvidia,p3449-0000+p3448-0000\0nvidia,jetson-nano\0nvidia,tegra210\0").unwrap();
        assert_eq!(nano.unwrap().header_uart().unwrap(), "/dev/ttyTHS1");
        assert!(Board::matching("linux,dummy-virt\0").unwrap().is_none());
    }
}
