//! Opens a serial port, and says who or what is in the way.

use std::fs;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::unistd::{AccessFlags, access};
use serialport::{ErrorKind, TTYPort};

/// Another process that has a port open.
pub struct Holder {
    pub name: String,
    pid: u32,
    /// The systemd service that it belongs to.
    unit: Option<String>,
}

impl Holder {
    /// A console does not hold its port exclusively. It would read our replies as a user's name.
    fn is_console(&self) -> bool {
        self.name.contains("getty")
            || self.name == "login"
            || self.unit.as_ref().is_some_and(|unit| unit.contains("getty"))
    }

    /// Who it is, and the command that frees the port.
    pub fn complaint(&self, path: &str) -> anyhow::Error {
        let Self { name, pid, unit } = self;
        let tty = Path::new(path).canonicalize().unwrap_or_default();
        let usual = format!("nvgetty serial-getty@{}", tty.file_name().unwrap_or_default().display());
        match (self.is_console(), unit) {
            (true, unit) => {
                let units = unit.as_ref().filter(|unit| unit.contains("getty")).unwrap_or(&usual);
                anyhow!(
                    "a login console ({name}, process {pid}) holds it: run `sudo systemctl mask --now {units}`"
                )
            }
            (false, Some(unit)) => {
                anyhow!("{name} (process {pid}) holds it: run `sudo systemctl disable --now {unit}`")
            }
            (false, None) => anyhow!("{name} (process {pid}) holds it: run `sudo kill {pid}`"),
        }
    }
}

/// Only root sees other users' open files, but anyone sees whose terminal a port is.
pub fn holders(path: &str) -> Vec<Holder> {
    let Ok(port) = Path::new(path).canonicalize() else { return Vec::new() };
    let device = port.metadata().map_or(0, |port| port.rdev());
    let holder = |process: fs::DirEntry| {
        let pid = process.file_name().to_str()?.parse().ok().filter(|&pid| pid != std::process::id())?;
        let read = |file: &str| fs::read_to_string(process.path().join(file)).ok();
        let stat = read("stat")?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let terminal = rest.split_whitespace().nth(4)?.parse::<u64>().ok().filter(|&terminal| terminal != 0);
        let mut files = fs::read_dir(process.path().join("fd")).into_iter().flatten().flatten();
        (terminal == Some(device)
            || files.any(|file| file.path().read_link().is_ok_and(|target| target == port)))
        .then(|| Holder {
            name: name.into(),
            pid,
            unit: read("cgroup")
                .unwrap_or_default()
                .lines()
                .filter_map(|line| line.rsplit('/').next())
                .find(|last| last.ends_with(".service"))
                .map(String::from),
        })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(holder).collect()
}

/// Finds what can be found without opening the port, which would reset an Arduino.
pub fn check(path: &str) -> Result<()> {
    let Ok(file) = fs::metadata(path) else {
        bail!("it does not exist: check the cable, and the name with `ls /dev/serial/by-id /dev/tty[AUT]*`")
    };
    ensure!(
        file.file_type().is_char_device(),
        "it is not a serial port: name one, as in `--serial /dev/ttyUSB0`"
    );
    if let Some(console) = holders(path).iter().find(|holder| holder.is_console()) {
        return Err(console.complaint(path));
    }
    ensure!(
        access(path, AccessFlags::R_OK | AccessFlags::W_OK).is_ok(),
        "permission denied: run `sudo usermod -aG dialout $USER` and log in again"
    );
    Ok(())
}

pub fn open(path: &str, baud: u32) -> Result<TTYPort> {
    check(path)?;
    let port = serialport::new(path, baud).open_native().map_err(|error| {
        match (error.kind(), holders(path).first()) {
            (ErrorKind::NoDevice, Some(holder)) => holder.complaint(path),
            (ErrorKind::NoDevice, None) => {
                anyhow!("another program holds it: find that with `sudo fuser -v {path}`")
            }
            _ => anyhow!("it cannot be opened ({error}): name a port such as /dev/ttyUSB0"),
        }
    })?;
    // Otherwise a write can block past its timeout.
    // SAFETY: the port is open for as long as it is borrowed.
    fcntl(unsafe { BorrowedFd::borrow_raw(port.as_raw_fd()) }, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok(port)
}
