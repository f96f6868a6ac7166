//! Settings. Flags override the config file, which overrides the board's profile.

use std::io::Read;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use fewsign_core::classifier::Classifier;
use fewsign_core::rejection::DEFAULT_SLIP;
use fewsign_core::vocabulary::Policy;
use fewsign_graphs::pose::Network;
use serde::Deserialize;

use crate::board::Board;
use crate::models::Cache;
use crate::store::{Store, check_slip};

const SYSTEM_FILE: &str = "/etc/fewsign/config.toml";
const MAX_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MatcherKind {
    Encoder,
    Dtw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HandNetwork {
    Full,
    Lite,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SerialFormat {
    #[default]
    Framed,
    Plain,
}

/// `docs/configuration.md` describes each key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    store: Option<PathBuf>,
    pub input: Option<PathBuf>,
    pub serial: Option<String>,
    baud: Option<u32>,
    #[serde(default)]
    pub serial_format: SerialFormat,
    #[serde(default)]
    pub serial_changes: bool,
    serial_settle_ms: Option<u16>,
    serial_gap_ms: Option<u8>,
    pub web: Option<SocketAddr>,
    #[serde(default)]
    pub web_hosts: Vec<String>,
    #[serde(default)]
    pub web_origins: Vec<String>,
    models: Option<PathBuf>,
    pub matcher: Option<MatcherKind>,
    pub encoder: Option<PathBuf>,
    classifier: Option<String>,
    slip: Option<f32>,
    zone: Option<[f32; 4]>,
    #[serde(default)]
    pub pinned: bool,
    camera_size: Option<[u32; 2]>,
    #[serde(default)]
    rotation: u16,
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
        config.policy()?;
        let zone @ [left, top, right, bottom] = config.zone();
        ensure!(
            left < right && top < bottom && zone.iter().all(|edge| (0.0..=1.0).contains(edge)),
            "`zone` must be [left, top, right, bottom], as fractions of the picture from 0 to 1"
        );
        ensure!((5.0..=60.0).contains(&config.tracking_rate()), "`tracking_rate` must be from 5 to 60");
        ensure!((2.0..=60.0).contains(&config.body_rate()), "`body_rate` must be from 2 to 60");
        ensure!(config.baud() > 0, "`baud` must be above 0");
        ensure!([0, 90, 180, 270].contains(&config.rotation), "`rotation` must be 0, 90, 180 or 270");
        crate::capture::image::check_size(config.camera_size()[0] as usize, config.camera_size()[1] as usize)
            .context("`camera_size`")?;
        for origin in &mut config.web_origins {
            *origin = origin.trim_end_matches('/').to_lowercase();
            ensure!(
                origin
                    .split_once("://")
                    .is_some_and(|(_, host)| !host.is_empty() && !host.contains(['/', '*'])),
                "`web_origins` has {origin:?}: write each as in \"http://localhost:3000\", with no path"
            );
        }
        ensure!(
            config.matcher != Some(MatcherKind::Dtw) || config.encoder.is_none(),
            "`matcher = \"dtw\"` uses no encoder: remove one of the two lines"
        );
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

    pub fn models(&self) -> Result<Cache> {
        let named = std::env::var_os("FEWSIGN_MODELS").map(PathBuf::from).or(self.models.clone());
        let packaged =
            || Some(std::env::current_exe().ok()?.ancestors().nth(2)?.join("share/fewsign/models"));
        let folder = named
            .or_else(|| packaged().filter(|folder| folder.is_dir()))
            .or_else(|| Some(dirs::cache_dir()?.join("fewsign/models")));
        let size = self.hand_network.or(self.board.as_ref().and_then(|board| board.hand_network));
        Ok(Cache {
            hand: if size == Some(HandNetwork::Lite) { Network::HandLite } else { Network::Hand },
            folder: folder.context("there is no home folder for the pose networks: set FEWSIGN_MODELS")?,
        })
    }

    pub fn policy(&self) -> Result<Policy> {
        Ok(Policy { classifier: self.classifier()?, slip: check_slip(self.slip.unwrap_or(DEFAULT_SLIP))? })
    }

    /// Where a signer's face must be.
    pub fn zone(&self) -> [f32; 4] {
        self.zone.unwrap_or([0.0, 0.0, 1.0, 1.0])
    }

    fn classifier(&self) -> Result<Classifier> {
        let Some(name) = &self.classifier else { return Ok(Classifier::default()) };
        let names = Classifier::ALL.map(|entry| entry.1).join(", ");
        Classifier::named(name)
            .with_context(|| format!("there is no classifier {name:?}: choose one of {names}"))
    }

    /// The serial port, with `header` resolved.
    pub fn serial_port(&self, flag: Option<&str>) -> Result<Option<String>> {
        match flag.or(self.serial.as_deref()) {
            Some("header") => {
                let board = self
                    .board
                    .as_ref()
                    .context("this board has no profile: name its port, as in `--serial /dev/ttyUSB0`")?;
                board.header_uart().map(Some)
            }
            port => Ok(port.map(String::from)),
        }
    }

    /// How long a receiver may take to start when the port opens. An Arduino takes 2 seconds.
    pub fn serial_settle(&self) -> Duration {
        Duration::from_millis(self.serial_settle_ms.unwrap_or(2500).into())
    }

    /// The least time between two pieces of a line.
    pub fn serial_gap(&self) -> Duration {
        Duration::from_millis(self.serial_gap_ms.unwrap_or(10).into())
    }

    /// How many quarter turns clockwise bring the picture upright.
    pub fn quarter_turns(&self) -> u8 {
        (self.rotation / 90) as u8
    }

    pub fn baud(&self) -> u32 {
        self.baud.unwrap_or(115_200)
    }

    pub fn camera_size(&self) -> [u32; 2] {
        self.camera_size.unwrap_or([640, 480])
    }

    /// The most runs of the body network a second.
    pub fn body_rate(&self) -> f32 {
        self.body_rate.or(self.board.as_ref().and_then(|board| board.body_rate)).unwrap_or(60.0)
    }

    /// Steps a second.
    pub fn tracking_rate(&self) -> f32 {
        self.tracking_rate.or(self.board.as_ref().and_then(|board| board.tracking_rate)).unwrap_or(15.0)
    }
}

/// serde quotes an unknown word, and then all that it knows. Only the nearest of those is of use.
fn with_cure(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let nearest = quoted.next().filter(|_| message.starts_with("unknown ")).and_then(|wrong| {
        let likeness = |known: &&str| strsim::jaro_winkler(&wrong.to_lowercase(), known);
        quoted.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    });
    match (nearest, message.split_once(", expected")) {
        (Some(nearest), Some((cause, _))) => format!("{cause}: did you mean `{nearest}`?"),
        _ => format!(
            "{}: write `key = value`, with quotes around text but not numbers, and start a comment with #",
            message.replace('\n', ", ")
        ),
    }
}
