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
use super::{Picture, Pixels, Source};

/// In order of preference. `None` is MJPEG, which costs a decode.
const FORMATS: [([u8; 4], Option<Packing>); 3] =
    [(*b"YUYV", Some(Packing::Yuyv)), (*b"NV12", Some(Packing::Nv12)), (*b"MJPG", None)];
const WANTED_FPS: u32 = 30;
/// A format that USB carries slower than this gives way to the next.
const ENOUGH_FPS: f32 = 20.0;
/// A camera that gives no good frame for this long has failed.
const PATIENCE: Duration = Duration::from_secs(5);
/// `V4L2_CID_EXPOSURE_AUTO_PRIORITY`, which lets a camera halve its rate in dim light.
const EXPOSURE_PRIORITY: u32 = 0x009a_0903;
const PIPE_IT: &str = "pipe it in with GStreamer and `--input - --live`, as docs/cameras.md shows";

pub struct Camera {
    /// Its name and its socket, which outlast its device number.
    identity: (String, String),
    size: [u32; 2],
    /// With the layout of its frames, which is `None` for MJPEG.
    stream: Option<(Stream, Option<Geometry>)>,
    started: Duration,
}

impl Camera {
    /// Opens a device, or with no path the first real camera.
    pub fn open(path: Option<&Path>, size: [u32; 2]) -> Result<Self> {
        let path = match path {
            Some(path) => path.into(),
            None => first_camera()?,
        };
        let open = || {
            let (device, capabilities) = probe(&path)?;
            let stream = Some(start(device, size)?);
            anyhow::Ok(Self {
                identity: identity(capabilities),
                size,
                stream,
                started: v4l2::monotonic_now(),
            })
        };
        open().with_context(|| path.display().to_string())
    }

    /// Starts afresh, under whatever number the camera has now. Its clock runs on.
    pub fn reopen(&mut self) -> Result<()> {
        self.stream = None;
        let mut cameras = nodes().into_iter().filter_map(|path| probe(&path).ok());
        let same = cameras
            .find_map(|(device, capabilities)| (identity(capabilities) == self.identity).then_some(device));
        self.stream = Some(start(same.context("the camera is unplugged")?, self.size)?);
        Ok(())
    }
}

impl Source for Camera {
    fn next(&mut self) -> Result<Option<Picture<'_>>> {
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
        let (bytes, stamp) = stream.frame().context("the camera's frame has gone")?;
        let pixels =
            geometry.and_then(|geometry| geometry.view(bytes)).map_or(Pixels::Jpeg(bytes), Pixels::Yuv);
        Ok(Some(Picture { at: stamp.saturating_sub(self.started), pixels }))
    }
}

fn identity(capabilities: Capabilities) -> (String, String) {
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
    let offered: Vec<FourCC> =
        device.enum_formats().map_err(explain)?.iter().map(|format| format.fourcc).collect();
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
        let names: Vec<_> = offered.iter().map(|fourcc| String::from_utf8_lossy(&fourcc.repr)).collect();
        bail!("it offers {}, and none of YUYV, NV12 and MJPEG: {PIPE_IT}", names.join(", "));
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
            anyhow!("another program is using it: find that with `fuser -v /dev/video*`")
        }
        _ => anyhow!("{error}: plug the camera in again"),
    }
}
