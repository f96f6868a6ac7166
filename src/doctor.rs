//! Checks everything that the service needs. A failure says its cause and the command that cures it.

use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use fewsign_infer::InstructionSet;
use nix::unistd::{Group, User};
use serde::Serialize;

use crate::capture::Source;
use crate::capture::camera::{self, Camera};
use crate::config::Config;
use crate::input::is_camera;
use crate::link::serial::port;
use crate::service::State;
use crate::store::{PACKAGED_FOLDER, Store};

/// Recognition is tested from this rate up.
const LEAST_FPS: f32 = 7.5;
const MEASURED_FOR: Duration = Duration::from_secs(2);
/// Room to teach a few dozen signs.
const LEAST_FREE_BYTES: u64 = 5 << 20;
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
pub fn examine(config: &Config, store: &Store, service: Result<Option<&State>>) -> Vec<Finding> {
    let state = service.as_ref().ok().copied().flatten();
    let checks = [
        ("board", Ok(board(config))),
        ("service", running(store, service)),
        ("camera", camera(config, state)),
        ("permissions", permissions(store)),
        ("serial", serial(config, state)),
        ("models", models(config)),
        ("store", signs(store)),
        ("teaching", teaching(store)),
    ];
    let finding = |(check, result): (_, Result<String>)| Finding {
        check,
        ok: result.is_ok(),
        message: result.unwrap_or_else(|error| format!("{error:#}")),
    };
    checks.map(finding).into()
}

fn board(config: &Config) -> String {
    let name = config.board.as_ref().map_or("no profile, so the defaults", |board| &board.name);
    format!("{name}: {}, {} steps a second", InstructionSet::best().name(), config.tracking_rate())
}

fn running(store: &Store, service: Result<Option<&State>>) -> Result<String> {
    let Some(state) = service? else {
        ensure!(
            !store.path.starts_with(PACKAGED_FOLDER),
            "it is not running: run `sudo systemctl restart fewsign`, and see `journalctl -u fewsign`"
        );
        return Ok("none runs on this store".into());
    };
    let fault = if state.faults.contains_key(&state.condition) { " fault" } else { "" };
    Ok(format!("running: {}{fault}", state.condition))
}

fn camera(config: &Config, state: Option<&State>) -> Result<String> {
    let path = config.input.as_deref();
    let (described, fps) = match state {
        Some(state) => {
            if let Some(message) =
                ["camera", "covered", "frozen"].iter().find_map(|fault| state.faults.get(*fault))
            {
                bail!("{message}, then check with `sudo fewsign doctor`");
            }
            let Some(vitals) = state.vitals else {
                return Ok("the service has not measured a live camera".into());
            };
            let described = match state.input.as_deref().map(Path::new) {
                Some(path) if !is_camera(path) => "it is piped in".into(),
                path => camera::describe(path)
                    .unwrap_or_else(|_| "it has another name since it was plugged in".into()),
            };
            (format!("{described}; {} damaged frames", vitals.damaged_frames), vitals.fps)
        }
        None if path.is_some_and(|path| !is_camera(path)) => return Ok("`input` is not a camera".into()),
        None => (camera::describe(path)?, measure(Camera::new(path, config.camera_size()))?),
    };
    ensure!(
        fps >= LEAST_FPS,
        "{described}; it gives only {fps:.1} frames a second: add light, or choose a `camera_size` from `v4l2-ctl --list-formats-ext`"
    );
    Ok(format!("{described}; {fps:.1} frames a second"))
}

fn measure(mut camera: Camera) -> Result<f32> {
    camera.next(Duration::ZERO)?;
    let (started, mut arrivals) = (Instant::now(), 0);
    while started.elapsed() < MEASURED_FOR {
        arrivals += camera.next(Duration::ZERO)?.map_or(0, |picture| picture.arrivals);
    }
    Ok(arrivals as f32 / started.elapsed().as_secs_f32())
}

/// Those of whoever runs the doctor show in the other checks. These are the packaged service's.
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

fn serial(config: &Config, state: Option<&State>) -> Result<String> {
    if let Some(State { serial_port: Some(path), faults, dropped_serial_lines, .. }) = state {
        // Root may see a holder that the service cannot.
        port::check(path).with_context(|| path.clone())?;
        return match faults.get("serial") {
            Some(message) => Err(anyhow!("{message}")),
            None => Ok(format!("the service holds {path}; {dropped_serial_lines} lines dropped")),
        };
    }
    let Some(path) = config.serial_port(None)? else { return Ok("no port is set".into()) };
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
    let (_, name) = crate::recogniser::matcher(config)?;
    Ok(format!("the pose networks in {} are whole; the matcher is {name:.12}", cache.folder.display()))
}

fn signs(store: &Store) -> Result<String> {
    store.verify()?;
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
        free >= LEAST_FREE_BYTES,
        "the disk is full: free some space, as with `sudo journalctl --vacuum-size=10M`"
    );
    Ok(format!("the store can be written, with {} MB free", free >> 20))
}
