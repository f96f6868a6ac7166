//! Video files, which ffmpeg turns into Y4M.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};

/// Left to itself, ffmpeg also follows playlists, and draws a text file as a video.
const CONTAINERS: &str =
    "mov,matroska,avi,mpeg,mpegts,flv,ogg,asf,gif,h264,hevc,mjpeg,m4v,mpegvideo,yuv4mpegpipe,nut,ivf,mxf,dv";
/// Starts the clock at the first frame, and makes pixels square.
const FILTERS: &str = "setpts=PTS-STARTPTS,scale=round(iw*sar):ih";
/// ffmpeg exits with 0 on a file that is cut short, and only warns with one of these.
const CUT_SHORT: [&str; 4] = ["partial file", "ended prematurely", "Packet corrupt", "corrupt input packet"];

/// ffmpeg's output. Its end is an error if ffmpeg did not get through the file.
struct Decoding {
    child: Child,
    output: ChildStdout,
    log: File,
}

pub fn decode(path: &Path) -> Result<impl Read + use<>> {
    super::stream(path)?;
    let log = tempfile::tempfile().context("cannot write to the temporary folder, so set TMPDIR")?;
    // The prefix keeps a name such as `-y` or `http:x` a file's name.
    let mut input = OsString::from("file:");
    input.push(path);
    let mut child = Command::new("ffmpeg")
        .args(["-nostdin", "-v", "warning", "-format_whitelist", CONTAINERS, "-i"])
        .arg(input)
        .args(["-map", "0:v:0", "-vf", FILTERS, "-pix_fmt", "yuv420p", "-f", "yuv4mpegpipe", "-"])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(log.try_clone()?)
        .spawn()
        .context("ffmpeg is needed to read it, so run `sudo apt install ffmpeg`")?;
    let output = child.stdout.take().context("ffmpeg has no output")?;
    Ok(Decoding { child, output, log })
}

impl Read for Decoding {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.output.read(buffer)?;
        if count > 0 || buffer.is_empty() {
            return Ok(count);
        }
        let succeeded = self.child.wait()?.success();
        self.log.rewind()?;
        for line in BufReader::new(&self.log).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            log::debug!("ffmpeg: {line}");
            if CUT_SHORT.iter().any(|sign| line.contains(sign)) {
                return Err(io::Error::other("it is cut short or damaged: record or copy it again"));
            }
        }
        let unreadable =
            "it is not a video, or it is cut short: name a whole video file, a .pose file or a corpus";
        if succeeded { Ok(0) } else { Err(io::Error::other(unreadable)) }
    }
}

impl Drop for Decoding {
    fn drop(&mut self) {
        // Either fails only if ffmpeg has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
