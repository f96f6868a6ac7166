//! The pose networks' files: fetched from Google's package, converted to int8 ONNX, and cached.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fewsign_graphs::pose::{Network, PACKAGE, PIP_OPTIONS, WHEEL};
use fewsign_graphs::sha256;
use fewsign_infer::Model;

use crate::{Error, HandNetwork, Result};

/// This is more than any of the networks takes.
const MAX_NETWORK_BYTES: u64 = 16 << 20;
/// Where the Debian package keeps the networks.
const PACKAGED_FOLDER: &str = "/usr/share/fewsign/models";

/// A folder of converted pose networks.
pub struct ModelCache {
    /// The folder, which need not exist yet.
    pub folder: PathBuf,
}

impl ModelCache {
    /// Chooses the folder that `FEWSIGN_MODELS` names, or else `named`, or else an installed one
    /// that has this build's networks, or else one in the user's cache.
    pub fn locate(named: Option<&Path>) -> Result<Self> {
        let beside_program =
            || Some(std::env::current_exe().ok()?.ancestors().nth(2)?.join("share/fewsign/models"));
        let mut installed =
            beside_program().into_iter().chain([PACKAGED_FOLDER.into()]).map(|folder| Self { folder });
        let named = std::env::var_os("FEWSIGN_MODELS").map(PathBuf::from).or(named.map(PathBuf::from));
        named
            .map(|folder| Self { folder })
            .or_else(|| {
                installed.find(|cache| Network::ALL.iter().any(|&network| cache.path(network).exists()))
            })
            .or_else(|| Some(Self { folder: dirs::cache_dir()?.join("fewsign/models") }))
            .ok_or(Error::NoFolder)
    }

    /// A network's file. The name has part of its sum in it, so that releases can share a folder.
    pub fn path(&self, network: Network) -> PathBuf {
        let manifest = network.manifest();
        self.folder.join(format!("{}-{:.8}.onnx", manifest.name, manifest.onnx_sha256))
    }

    /// The networks that a tracker runs, in the order of [`Network::ALL`].
    pub fn in_use(hand: HandNetwork) -> impl Iterator<Item = Network> {
        Network::ALL.into_iter().filter(move |&network| network != Network::Hand || hand == HandNetwork::Full)
    }

    fn verified(&self, network: Network) -> Option<Vec<u8>> {
        fs::read(self.path(network)).ok().filter(|onnx| sha256(onnx) == network.manifest().onnx_sha256)
    }

    /// Loads the networks of [`Self::in_use`]. They are fetched on first use.
    pub fn load(&self, hand: HandNetwork) -> Result<Vec<Model>> {
        let load = |network: Network| {
            let prepared = || self.prepare(None).map(|()| self.verified(network));
            let onnx = self.verified(network).map_or_else(prepared, |onnx| Ok(Some(onnx)))?;
            Ok(Model::load(&onnx.ok_or(Error::Conversion(network.manifest().name))?)?)
        };
        Self::in_use(hand).map(load).collect()
    }

    /// Lists the networks that are not there, or are damaged.
    pub fn missing(&self) -> Vec<Network> {
        Network::ALL.into_iter().filter(|&network| self.verified(network).is_none()).collect()
    }

    /// Makes the networks that are missing or damaged, from `wheel` or else from a download.
    pub fn prepare(&self, wheel: Option<&Path>) -> Result<()> {
        if self.missing().is_empty() {
            return Ok(());
        }
        let unwritable = |error| Error::Unwritable(self.folder.clone(), error);
        // Several programs may start at once. One fetches, and the others find the work done.
        let lock =
            fs::create_dir_all(&self.folder).and_then(|()| File::open(&self.folder)).map_err(unwritable)?;
        lock.lock().map_err(unwritable)?;
        let missing = self.missing();
        if missing.is_empty() {
            return Ok(());
        }
        let scratch = tempfile::tempdir_in(&self.folder).map_err(unwritable)?;
        let wheel = wheel.map_or_else(|| download(scratch.path()), |wheel| Ok(wheel.into()))?;
        for (index, &network) in missing.iter().enumerate() {
            let name = network.manifest().name;
            log::info!("converting the {name} network to int8 ({} of {})", index + 1, missing.len());
            let onnx =
                network.convert(&unpack(&wheel, network)?).map_err(|_| Error::WrongWheel(wheel.clone()))?;
            if sha256(&onnx) != network.manifest().onnx_sha256 {
                return Err(Error::Conversion(name));
            }
            let save = || -> io::Result<File> {
                let mut file = tempfile::NamedTempFile::new_in(scratch.path())?;
                file.write_all(&onnx)?;
                file.as_file().set_permissions(fs::Permissions::from_mode(0o644))?;
                Ok(file.persist(self.path(network))?)
            };
            save().map_err(unwritable)?;
        }
        Ok(())
    }
}

/// Reads a network's TFLite file out of MediaPipe's wheel. It is not yet verified.
pub fn unpack(wheel: &Path, network: Network) -> Result<Vec<u8>> {
    let read = || -> io::Result<Vec<u8>> {
        let (mut archive, mut bytes) =
            (zip::ZipArchive::new(BufReader::new(File::open(wheel)?))?, Vec::new());
        archive.by_name(network.manifest().member)?.take(MAX_NETWORK_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(|_| Error::WrongWheel(wheel.into()))
}

/// Fetches MediaPipe's wheel with pip, which honours the user's index and proxy, and returns its path.
pub fn download(folder: &Path) -> Result<PathBuf> {
    log::info!("fetching the pose networks: {PACKAGE}, 36 MB, once");
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "download", "--disable-pip-version-check", "--retries=1", PACKAGE]);
    let output = pip.args(PIP_OPTIONS.split(' ')).current_dir(folder).stdin(Stdio::null()).output();
    let output = output.map_err(|error| Error::Download(format!("python3 could not be run: {error}")))?;
    let (wheel, said) = (folder.join(WHEEL), String::from_utf8_lossy(&output.stderr));
    log::debug!("pip: {said}");
    if wheel.exists() {
        return Ok(wheel);
    }
    // pip ends with the same line whether the network is down or the index lacks the file.
    let cause = match said.lines().rfind(|line| !line.trim().is_empty()) {
        _ if said.contains("Retrying") => "the package index cannot be reached".into(),
        last => format!("pip said: {}", last.unwrap_or("nothing").trim()),
    };
    Err(Error::Download(cause))
}
