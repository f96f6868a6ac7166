//! Settings. Flags override the config file, which overrides the board's profile.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use fewsign_core::classifier::Classifier;
use fewsign_core::rejection::{DEFAULT_SLIP, SLIPS};
use fewsign_core::vocabulary::Policy;
use fewsign_graphs::pose::Network;
use serde::Deserialize;

use crate::board::Board;
use crate::models::Cache;

const SYSTEM_FILE: &str = "/etc/fewsign/config.toml";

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

/// `docs/configuration.md` describes each key.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    store: Option<PathBuf>,
    pub input: Option<PathBuf>,
    pub serial: Option<String>,
    baud: Option<u32>,
    models: Option<PathBuf>,
    pub matcher: Option<MatcherKind>,
    pub encoder: Option<PathBuf>,
    classifier: Option<String>,
    slip: Option<f32>,
    zone: Option<[f32; 4]>,
    #[serde(default)]
    pub pinned: bool,
    camera_size: Option<[u32; 2]>,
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
        let text = std::fs::read_to_string(path)
            .context("it cannot be read as text, so check the path and save it as UTF-8")?;
        let mut config: Self = toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(0, |span| text[..span.start].matches('\n').count()) + 1;
            anyhow!("line {line}: {}", error.message().replace('\n', ", "))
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

    pub fn store(&self, flag: Option<PathBuf>) -> Result<PathBuf> {
        let usual = || Some(dirs::data_dir()?.join("fewsign/signs.db"));
        flag.or(self.store.clone())
            .or_else(usual)
            .context("there is no home folder for the store: name a file with --store")
    }

    pub fn models(&self) -> Result<Cache> {
        let named = std::env::var_os("FEWSIGN_MODELS").map(PathBuf::from).or(self.models.clone());
        let folder = named.or_else(|| Some(dirs::cache_dir()?.join("fewsign/models")));
        let size = self.hand_network.or(self.board.as_ref().and_then(|board| board.hand_network));
        Ok(Cache {
            hand: if size == Some(HandNetwork::Lite) { Network::HandLite } else { Network::Hand },
            folder: folder.context("there is no home folder for the pose networks: set FEWSIGN_MODELS")?,
        })
    }

    pub fn policy(&self) -> Result<Policy> {
        let slip = self.slip.unwrap_or(DEFAULT_SLIP);
        ensure!(
            SLIPS.contains(&slip),
            "`slip` is a share from {} to {}: write 0.02 for 2%",
            SLIPS.start(),
            SLIPS.end()
        );
        Ok(Policy { classifier: self.classifier()?, slip })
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
