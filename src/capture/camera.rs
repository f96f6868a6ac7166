//! Finds a V4L2 camera, agrees on a format, and finds it again after it is unplugged.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use v4l::capability::{Capabilities, Flags};
use v4l::control::{Control, Value};
use v4l::video::Capture;
use v4l::video::capture::Parameters;
use v4l::{Device, FourCC};

use super::image::{Geometry, Packing, check_size};
use super::v4l2::{self, Stream};
use super::{PATIENCE, Picture, Pixels, Source};

/// In order of preference. `None` is MJPEG, which costs a decode.
const FORMATS: [([u8; 4], Option<Packing>); 3] =
    [(*b"YUYV", Some(Packing::Yuyv)), (*b"NV12", Some(Packing::Nv12)), (*b"MJPG", None)];
const WANTED_FPS: u32 = 30;
/// A format that USB carries slower than this gives way to the next.
const ENOUGH_FPS: f32 = 20.0;

/// `V4L2_CID_EXPOSURE_AUTO_PRIORITY`, which lets a camera halve its rate in dim light.
const EXPOSURE_PRIORITY: u32 = 0x009a_0903;
const PIPE_IT: &str = "pipe it in with GStreamer and `--input - --live`, as docs/cameras.md shows";

/// A camera's name and its socket, which outlast its device number.
type Identity = (String, String);

pub struct Camera {
    /// With none, the first real camera.
    path: Option<PathBuf>,
    /// Once it has been opened: what it is, and which other cameras were there.
    known: Option<(Identity, Vec<Identity>)>,
    size: [u32; 2],
    /// With the layout of its frames, which is `None` for MJPEG.
    stream: Option<(Stream, Option<Geometry>)>,
    started: Duration,
}

impl Camera {
    /// It is opened when the first picture is wanted, if not before.
    pub fn new(path: Option<&Path>, size: [u32; 2]) -> Self {
        Self {
            path: path.map(PathBuf::from),
            known: None,
            size,
            stream: None,
            started: v4l2::monotonic_now(),
        }
    }

    /// Starts afresh, under whatever number the camera has now. Its clock runs on.
    pub fn open(&mut self) -> Result<()> {
        self.stream = None;
        let path = self.find()?;
        let mut open = || {
            let (device, capabilities) = probe(&path)?;
            self.stream = Some(start(device, self.size)?);
            let own = identity(capabilities);
            let others = cameras().map(|camera| camera.1).filter(|other| *other != own).collect();
            self.known = Some((own, others));
            anyhow::Ok(())
        };
        open().with_context(|| path.display().to_string())
    }

    /// The same camera, or else a newcomer that has taken its place: one of the same name in
    /// another socket, or any if none was named. Never one that was there beside it.
    fn find(&self) -> Result<PathBuf> {
        let Some((own, others)) = &self.known else { return self.path.clone().map_or_else(first_camera, Ok) };
        let stands_in = |(path, found): &(PathBuf, Identity)| {
            !others.contains(found)
                && (found.0 == own.0
                    || self
                        .path
                        .as_ref()
                        .is_none_or(|named| named.canonicalize().is_ok_and(|named| named == *path)))
        };
        let found = cameras().filter(stands_in).min_by_key(|(_, found)| found != own);
        Ok(found.context("the camera is unplugged: plug it in again")?.0)
    }
}

impl Source for Camera {
    fn next(&mut self, _wanted_from: Duration) -> Result<Option<Picture<'_>>> {
        if self.stream.is_none() {
            self.open()?;
        }
        let (stream, geometry) = self.stream.as_mut().context("the camera is closed")?;
        let whole = |stream: &Stream| {
            stream.frame().is_some_and(|(bytes, _)| geometry.is_none_or(|g| g.view(bytes).is_some()))
        };
        let waiting = Instant::now();
        while !(stream.advance(PATIENCE).context("the camera has stopped, so check its cable")?
            && whole(stream))
        {
            ensure!(
                waiting.elapsed() < PATIENCE,
                "the camera gives no pictures: check its cable and its power"
            );
        }
        let arrivals = std::mem::take(&mut stream.arrivals);
        let (bytes, stamp) = stream.frame().context("the camera's frame has gone")?;
        let pixels =
            geometry.and_then(|geometry| geometry.view(bytes)).map_or(Pixels::Jpeg(bytes), Pixels::Yuv);
        Ok(Some(Picture { at: stamp.saturating_sub(self.started), arrivals, pixels }))
    }

    fn is_live(&self) -> bool {
        true
    }

    fn recover(&mut self) -> Option<Result<()>> {
        Some(self.open())
    }
}

/// A camera's device, its name and its formats. This works while another program is using it.
pub fn describe(path: Option<&Path>) -> Result<String> {
    let path = path.map_or_else(first_camera, |path| Ok(path.into()))?;
    let (device, capabilities) = probe(&path).with_context(|| path.display().to_string())?;
    Ok(format!("{} is {:?}, and offers {}", path.display(), capabilities.card, names(&formats(&device)?)))
}

fn formats(device: &Device) -> Result<Vec<FourCC>> {
    Ok(device.enum_formats().map_err(explain)?.iter().map(|format| format.fourcc).collect())
}

fn names(formats: &[FourCC]) -> String {
    formats.iter().map(|fourcc| String::from_utf8_lossy(&fourcc.repr)).collect::<Vec<_>>().join(", ")
}

fn cameras() -> impl Iterator<Item = (PathBuf, Identity)> {
    nodes().into_iter().filter_map(|path| probe(&path).ok().map(|probed| (path, identity(probed.1))))
}

fn identity(capabilities: Capabilities) -> Identity {
    (capabilities.card, capabilities.bus)
}

fn nodes() -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        v4l::context::enum_devices().iter().map(|node| node.path().into()).collect();
    paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    paths
}

/// Metadata and codec nodes are passed over. If nothing is left, the first node's fault is told.
fn first_camera() -> Result<PathBuf> {
    let nodes = nodes();
    let camera = nodes.iter().find(|path| probe(path).is_ok()).or(nodes.first());
    camera
        .cloned()
        .context("no camera was found: plug one in, name a video with --input, or try `fewsign demo`")
}

fn probe(path: &Path) -> Result<(Device, Capabilities)> {
    let device = Device::with_path(path).map_err(explain)?;
    let capabilities =
        device.query_caps().ok().context("it is not a camera: name a device such as /dev/video0")?;
    let flags = capabilities.capabilities;
    ensure!(!flags.contains(Flags::VIDEO_CAPTURE_MPLANE), "it is a multi-planar device: {PIPE_IT}");
    ensure!(
        flags.contains(Flags::VIDEO_CAPTURE | Flags::STREAMING) && !flags.contains(Flags::VIDEO_M2M),
        "it does not capture video: leave out --input to use the first real camera"
    );
    Ok((device, capabilities))
}

fn start(device: Device, size: [u32; 2]) -> Result<(Stream, Option<Geometry>)> {
    let offered = formats(&device)?;
    let mut chosen = None;
    for (fourcc, packing) in FORMATS.into_iter().filter(|format| offered.contains(&FourCC::new(&format.0))) {
        let format = v4l2::set_format(&device, fourcc, size).map_err(explain)?;
        // The driver may answer with another format than the one asked for.
        chosen = (format.pixelformat.to_le_bytes() == fourcc).then_some((format, packing));
        let interval =
            device.set_params(&Parameters::with_fps(WANTED_FPS)).map(|parameters| parameters.interval);
        let slow = interval.is_ok_and(|time| (time.denominator as f32) < time.numerator as f32 * ENOUGH_FPS);
        if chosen.is_some() && !slow {
            break;
        }
    }
    let Some((format, packing)) = chosen else {
        bail!("it offers {}, and none of YUYV, NV12 and MJPEG: {PIPE_IT}", names(&offered));
    };
    let (width, height) = (format.width as usize, format.height as usize);
    check_size(width, height)?;
    log::info!("camera: {width}x{height}, {}", FourCC::from(format.pixelformat));
    if device.set_control(Control { id: EXPOSURE_PRIORITY, value: Value::Boolean(false) }).is_err() {
        log::debug!("the camera has no exposure priority to turn off");
    }
    let geometry = packing.map(|packing| {
        let stride = (format.bytesperline as usize).max(width * if packing == Packing::Yuyv { 2 } else { 1 });
        let full_range = format.quantization == v4l::format::Quantization::FullRange as u32;
        Geometry { width, height, stride, packing, full_range }
    });
    Ok((Stream::start(device).map_err(explain)?, geometry))
}

fn explain(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::PermissionDenied => {
            anyhow!("permission denied: run `sudo usermod -aG video $USER` and log in again")
        }
        ErrorKind::ResourceBusy => {
            anyhow!(
                "another program is using it: find that with `sudo fuser -v /dev/video*`, or run `sudo systemctl stop fewsign`"
            )
        }
        _ => anyhow!("{error}: plug the camera in again, and see `ls /dev/video*`"),
    }
}
