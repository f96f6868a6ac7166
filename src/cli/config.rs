//! Settings. Flags override the config file, which overrides the board's profile.

use std::collections::BTreeMap;
use std::io::Read;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use fewsign::{Classifier, HandNetwork, MatcherKind, Matching, TrackerSettings};
use fewsign_store::{Store, gloss_key};
use fewsign_vision::ModelCache;
use serde::Deserialize;

use super::board::Board;
use crate::link::keys::{self, Stroke};
use crate::link::serial::{self, Port};
use crate::link::status::InForce;
use crate::link::web;

const SYSTEM_FILE: &str = "/etc/fewsign/config.toml";
const MAX_BYTES: u64 = 64 << 10;

/// The config file. `docs/configuration.md` describes each key. Each part of the program gets its own
/// settings from one of the methods here, and never sees the rest.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    store: Option<PathBuf>,
    pub input: Option<PathBuf>,
    pub serial: Option<String>,
    baud: Option<u32>,
    #[serde(default)]
    serial_format: serial::Format,
    #[serde(default)]
    serial_changes: bool,
    serial_settle_ms: Option<u16>,
    serial_gap_ms: Option<u8>,
    pub web: Option<SocketAddr>,
    #[serde(default)]
    web_hosts: Vec<String>,
    #[serde(default)]
    web_origins: Vec<String>,
    #[serde(default)]
    keys: BTreeMap<String, Stroke>,
    #[serde(default)]
    type_glosses: bool,
    unknown_key: Option<Stroke>,
    #[serde(default)]
    field_examples: u8,
    models: Option<PathBuf>,
    matcher: Option<MatcherKind>,
    encoder: Option<PathBuf>,
    classifier: Option<Classifier>,
    slip: Option<f32>,
    zone: Option<[f32; 4]>,
    #[serde(default)]
    pinned: bool,
    camera_size: Option<[u32; 2]>,
    #[serde(default)]
    rotation: u16,
    #[serde(default)]
    mirrored: bool,
    tracking_rate: Option<f32>,
    body_rate: Option<f32>,
    hand_network: Option<HandNetwork>,
    #[serde(skip)]
    pub board: Option<Board>,
}

impl Config {
    /// Reads `path`, or else the user's file or the system's, if there is one.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let usual = dirs::config_dir()
            .map(|folder| folder.join("fewsign/config.toml"))
            .into_iter()
            .chain([SYSTEM_FILE.into()]);
        let path = path.map(PathBuf::from).or_else(|| usual.into_iter().find(|path| path.exists()));
        let read = |path: PathBuf| Self::read(&path).with_context(|| path.display().to_string());
        Ok(Self { board: Board::detect()?, ..path.map(read).transpose()?.unwrap_or_default() })
    }

    fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .context("it cannot be read, so check the path")?;
        ensure!(
            bytes.len() as u64 <= MAX_BYTES,
            "it is over {} kB: name a TOML file of settings",
            MAX_BYTES >> 10
        );
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!malformed, "it is not UTF-8 text: save it as UTF-8");
        let mut config: Self = toml::from_str(&text).map_err(|error| {
            let line = error
                .span()
                .map_or(0, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count())
                + 1;
            anyhow!("line {line}: {}", with_cure(error.message()))
        })?;
        config.recognition().check()?;
        let distinct = config.keys().map_or(0, |settings| settings.keys.len());
        ensure!(distinct == config.keys.len(), "`keys` has one gloss in two spellings: remove one");
        ensure!(config.baud != Some(0), "`baud` must be above 0");
        let [width, height] = config.camera_size().map(|side| side as usize);
        fewsign_capture::check_size(width, height).context("`camera_size`")?;
        for origin in &mut config.web_origins {
            *origin = origin.trim_end_matches('/').to_lowercase();
            ensure!(
                origin
                    .split_once("://")
                    .is_some_and(|(_, host)| !host.is_empty() && !host.contains(['/', '*'])),
                "`web_origins` has {origin:?}: write each as in \"http://localhost:3000\", with no path"
            );
        }
        for relative in [&mut config.store, &mut config.models, &mut config.encoder].into_iter().flatten() {
            *relative = match (relative.strip_prefix("~"), dirs::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => path.with_file_name("").join(&relative),
            };
        }
        Ok(config)
    }

    pub fn store(&self, flag: Option<PathBuf>) -> Result<Store> {
        let usual = || Some(dirs::data_dir()?.join("fewsign/signs.db"));
        flag.or(self.store.clone())
            .or_else(usual)
            .map(Store::at)
            .context("there is no home folder for the store: name a file with --store")
    }

    pub fn models(&self) -> Result<ModelCache> {
        Ok(ModelCache::locate(self.models.as_deref())?)
    }

    /// The library's settings.
    pub fn recognition(&self) -> fewsign::Settings {
        let (usual, board) = (fewsign::Settings::default(), self.board.as_ref());
        let tracker = TrackerSettings {
            tracking_rate: self
                .tracking_rate
                .or(board.and_then(|board| board.tracking_rate))
                .unwrap_or(usual.tracker.tracking_rate),
            body_rate: self
                .body_rate
                .or(board.and_then(|board| board.body_rate))
                .unwrap_or(usual.tracker.body_rate),
            hand_network: self
                .hand_network
                .or(board.and_then(|board| board.hand_network))
                .unwrap_or_default(),
            zone: self.zone.unwrap_or(usual.tracker.zone),
            pinned: self.pinned,
            rotation: self.rotation,
            mirrored: self.mirrored,
        };
        fewsign::Settings {
            matcher: self.matcher,
            encoder: self.encoder.clone(),
            classifier: self.classifier.unwrap_or_default(),
            slip: self.slip.unwrap_or(usual.slip),
            field_examples: self.field_examples,
            models: self.models.clone(),
            tracker,
        }
    }

    /// The tracker's settings for clips, which did not come from this device's camera and are taken as they are.
    pub fn clip_tracking(&self) -> TrackerSettings {
        TrackerSettings { rotation: 0, mirrored: false, ..self.recognition().tracker }
    }

    pub fn in_force(&self, matching: &Matching) -> InForce {
        InForce::new(matching, &self.recognition(), self.camera_size())
    }

    /// The serial line's settings, if the flag or the config names a port.
    pub fn serial(&self, flag: Option<&str>) -> Result<Option<serial::Settings>> {
        let no_profile = "this board has no profile: name its port, as in `--serial /dev/ttyUSB0`";
        let port = match flag.or(self.serial.as_deref()) {
            None => return Ok(None),
            Some("header") => self.board.as_ref().context(no_profile)?.header_uart(),
            Some(path) => Port::Device(path.into()),
        };
        Ok(Some(serial::Settings {
            port,
            baud: self.baud.unwrap_or(115_200),
            format: self.serial_format,
            allows_changes: self.serial_changes,
            // An Arduino takes 2 seconds to start.
            settle: Duration::from_millis(self.serial_settle_ms.unwrap_or(2500).into()),
            gap: Duration::from_millis(self.serial_gap_ms.unwrap_or(10).into()),
        }))
    }

    /// The virtual keyboard's settings, if the config asks for one.
    pub fn keys(&self) -> Option<keys::Settings> {
        (self.type_glosses || self.unknown_key.is_some() || !self.keys.is_empty()).then(|| keys::Settings {
            keys: self.keys.iter().map(|(gloss, stroke)| (gloss_key(gloss), stroke.clone())).collect(),
            types: self.type_glosses,
            unknown: self.unknown_key.clone(),
        })
    }

    /// The set-up page's settings, for an address.
    pub fn web_at(&self, address: SocketAddr) -> web::Settings {
        web::Settings { address, hosts: self.web_hosts.clone(), origins: self.web_origins.clone() }
    }

    pub fn camera_size(&self) -> [u32; 2] {
        self.camera_size.unwrap_or([640, 480])
    }
}

/// serde quotes an unknown word, and then all that it knows. If one of those is near, it alone is of use.
fn with_cure(message: &str) -> String {
    const NEAR: f64 = 0.7;
    let mut quoted = message.split('`').skip(1).step_by(2);
    let nearest = quoted.next().filter(|_| message.starts_with("unknown ")).and_then(|wrong| {
        let likeness = |known: &&str| strsim::jaro_winkler(&wrong.to_lowercase(), known);
        quoted.filter(|known| likeness(known) >= NEAR).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    });
    match (nearest, message.split_once(", expected")) {
        (Some(nearest), Some((cause, _))) => format!("{cause}: did you mean `{nearest}`?"),
        (None, Some((cause, known))) if cause.starts_with("unknown ") => format!("{cause}: write{known}"),
        _ if message.starts_with("there is no key") => message.into(),
        _ => format!(
            "{}: write `key = value`, with quotes around text but not numbers, and start a comment with #",
            message.replace('\n', ", ")
        ),
    }
}
