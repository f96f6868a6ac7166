//! The checks of `fewsign doctor`, which the set-up page shows too. A failure says its cause and the
//! command that cures it.

use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use fewsign_infer::InstructionSet;
use nix::unistd::{Group, User};
use serde::Serialize;

use super::config::Config;
use crate::link::Status;
use crate::link::keys;
use crate::link::serial::port;
use fewsign::Matching;
use fewsign_capture::{Camera, Source, is_camera};
use fewsign_core::{Condition, Fault};
use fewsign_store::{GlossIndex, PACKAGED_FOLDER, Store};

/// Recognition is tested from this rate up.
const MIN_FPS: f32 = 7.5;
const MEASURED_FOR: Duration = Duration::from_secs(2);
/// Room to teach a few dozen signs.
const MIN_FREE_BYTES: u64 = 5 << 20;
/// The packaged service runs as this user.
const SERVICE_USER: &str = "fewsign";

#[derive(Serialize)]
pub struct Finding {
    check: &'static str,
    pub ok: bool,
    message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:6} {:12} {}", if self.ok { "ok" } else { "FAILED" }, self.check, self.message)
    }
}

/// `service` is what the service that runs on this store says of itself.
pub fn run(config: &Config, store: &Store, service: Result<Option<&Status>>) -> Vec<Finding> {
    let status = service.as_ref().ok().copied().flatten();
    let checks = [
        ("board", Ok(board(config))),
        ("service", running(store, service)),
        ("camera", camera(config, status)),
        ("permissions", permissions(store)),
        ("serial", serial(config, status)),
        ("models", models(config)),
        ("store", signs(store, status)),
        ("teaching", teaching(store)),
    ];
    let finding = |(check, result): (_, Result<String>)| Finding {
        check,
        ok: result.is_ok(),
        message: result.unwrap_or_else(|error| format!("{error:#}")),
    };
    let keys = config.keys().map(|settings| ("keys", keys(&settings, store)));
    checks.into_iter().chain(keys).map(finding).collect()
}

fn keys(settings: &keys::Settings, store: &Store) -> Result<String> {
    let opened = std::fs::File::options().write(true).open(keys::DEVICE);
    ensure!(opened.is_ok(), "{} cannot be opened: {}", keys::DEVICE, keys::CURE);
    let taught: GlossIndex = store.list()?.into_iter().map(|info| info.sign).collect();
    match settings.keys.keys().find(|gloss| taught.spellings(gloss).is_empty()) {
        Some(gloss) => bail!("`keys` has {gloss:?}, which is not taught: teach it, or correct the config"),
        None => Ok(format!("{} can be opened, and {} signs have a key", keys::DEVICE, settings.keys.len())),
    }
}

fn board(config: &Config) -> String {
    let name = config.board.as_ref().map_or("no profile, so the defaults", |board| &board.name);
    format!(
        "{name}: {}, {} steps a second",
        InstructionSet::best().name(),
        config.recognition().tracker.tracking_rate
    )
}

fn running(store: &Store, service: Result<Option<&Status>>) -> Result<String> {
    let Some(status) = service? else {
        ensure!(
            !store.path.starts_with(PACKAGED_FOLDER),
            "it is not running: run `sudo systemctl restart fewsign`, and see `journalctl -u fewsign`"
        );
        return Ok("none runs on this store".into());
    };
    let fault = if matches!(status.condition, Condition::Fault(_)) { " fault" } else { "" };
    Ok(format!("running: {}{fault}", status.condition))
}

fn camera(config: &Config, status: Option<&Status>) -> Result<String> {
    let path = config.input.as_deref();
    let (described, fps) = match status {
        Some(status) => {
            if let Some(message) = [Fault::Camera, Fault::Covered, Fault::Frozen]
                .iter()
                .find_map(|fault| status.faults.get(fault))
            {
                bail!("{message}, then check with `sudo fewsign doctor`");
            }
            let Some(health) = status.camera else {
                return Ok("the service has not measured a live camera".into());
            };
            let described = match status.input.as_deref().map(Path::new) {
                Some(path) if is_camera(path) => Camera::describe(path)?,
                _ => "it is piped in".into(),
            };
            (format!("{described}; {} damaged frames", health.damaged_frames), health.fps)
        }
        None if path.is_some_and(|path| !is_camera(path)) => return Ok("`input` is not a camera".into()),
        None => {
            let mut camera = Camera::new(path, config.camera_size());
            let fps = camera.measure_fps(MEASURED_FOR)?;
            (camera.device().map(Camera::describe).transpose()?.unwrap_or_default(), fps)
        }
    };
    ensure!(
        fps >= MIN_FPS,
        "{described}; it gives only {fps:.1} frames a second: add light, or choose a `camera_size` from `v4l2-ctl --list-formats-ext`"
    );
    Ok(format!("{described}; {fps:.1} frames a second"))
}

/// Checks the packaged service's permissions. Those of whoever runs the doctor show in the other checks.
fn permissions(store: &Store) -> Result<String> {
    let Some(user) =
        User::from_name(SERVICE_USER).ok().flatten().filter(|_| store.path.starts_with(PACKAGED_FOLDER))
    else {
        return Ok(format!("checked as user {}", nix::unistd::geteuid()));
    };
    for name in ["video", "dialout"] {
        ensure!(
            Group::from_name(name)?.is_some_and(|group| group.mem.contains(&user.name)),
            "the service is not in group {name}: run `sudo usermod -aG {name} {SERVICE_USER}`"
        );
    }
    for path in [Path::new(PACKAGED_FOLDER), &store.path] {
        ensure!(
            path.metadata().ok().is_none_or(|file| file.uid() == user.uid.as_raw()),
            "{} is not the service's: run `sudo chown -R {SERVICE_USER}: {PACKAGED_FOLDER}`",
            path.display()
        );
    }
    Ok(format!("user {SERVICE_USER} may use cameras, serial ports and the store"))
}

fn serial(config: &Config, status: Option<&Status>) -> Result<String> {
    if let Some((status, path)) =
        status.and_then(|status| Some((status, status.outputs.serial_port.as_ref()?)))
    {
        // Root may see a holder that the service cannot.
        if Path::new(path).exists() {
            port::check(path).with_context(|| path.clone())?;
        }
        return match status.faults.get(&Fault::Serial) {
            Some(message) => Err(anyhow!("{message}")),
            None => {
                Ok(format!("the service holds {path}; {} lines dropped", status.outputs.dropped_serial_lines))
            }
        };
    }
    let Some(settings) = config.serial(None)? else { return Ok("no port is set".into()) };
    let path = settings.port.path().with_context(|| settings.port.to_string())?;
    port::check(&path).with_context(|| path.clone())?;
    if let Some(holder) = port::holders(&path).first() {
        return Err(holder.complaint(&path).context(path));
    }
    let unsure = config.serial.as_deref() == Some("header")
        && config.board.as_ref().is_some_and(|board| !board.uart_confirmed);
    Ok(format!(
        "{path} is free{}",
        if unsure { ", but is not confirmed to be the header's: see that START arrives" } else { "" }
    ))
}

fn models(config: &Config) -> Result<String> {
    let cache = config.models()?;
    ensure!(
        cache.missing().is_empty(),
        "pose networks are missing from {} or damaged: run `fewsign models`, or install the package again",
        cache.folder.display()
    );
    let name = Matching::load(&config.recognition())?.encoder_name().to_owned();
    Ok(format!("the pose networks in {} are whole; the matcher is {name}", cache.folder.display()))
}

fn signs(store: &Store, status: Option<&Status>) -> Result<String> {
    store.verify()?;
    if let Some(message) = status.and_then(|status| status.faults.get(&Fault::Store)) {
        bail!("{message}");
    }
    let set = store.summary()?;
    ensure!(set.signs > 0, "{store} has no signs: teach one with `fewsign enroll hello`");
    Ok(format!(
        "{store} is whole: {} signs, {} examples, fingerprint {}",
        set.signs, set.examples, set.fingerprint
    ))
}

fn teaching(store: &Store) -> Result<String> {
    store.check_writable()?;
    let free = store.free_space().unwrap_or_default();
    ensure!(
        free >= MIN_FREE_BYTES,
        "the disk is full: free some space, as with `sudo journalctl --vacuum-size=10M`"
    );
    Ok(format!("the store can be written, with {} MB free", free >> 20))
}
