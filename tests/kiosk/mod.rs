//! A running service, with the drawn signer on its stdin.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use fewsign_signer::{Film, HEIGHT, WIDTH};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// Only a test that fails waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const FRAME_BYTES: usize = "FRAME\n".len() + WIDTH * HEIGHT * 3 / 2;
const FPS: usize = 15;

/// The lines of a stream, as they come.
pub struct Lines {
    receiver: Receiver<String>,
    pub seen: Vec<String>,
}

impl Lines {
    pub fn of(stream: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = channel();
        std::thread::spawn(move || {
            BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { receiver, seen: Vec::new() }
    }

    /// The lines up to and with the next that has `text` in it.
    #[track_caller]
    pub fn up_to(&mut self, text: &str) -> Vec<String> {
        let (first, deadline) = (self.seen.len(), Instant::now() + PATIENCE);
        while !self.seen[first..].last().is_some_and(|line| line.contains(text)) {
            let Ok(line) = self.receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            else {
                panic!("no line with {text:?} came after {:#?}", self.seen)
            };
            self.seen.push(line);
        }
        self.seen[first..].into()
    }

    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        self.up_to(text).pop().unwrap()
    }

    /// Whether a line with `text` has come since the last one that was read.
    pub fn has_come(&mut self, text: &str) -> bool {
        self.receiver.try_iter().inspect(|line| self.seen.push(line.clone())).any(|line| line.contains(text))
    }

    /// Everything, once the stream has ended.
    pub fn all(&mut self) -> String {
        self.seen.extend(&self.receiver);
        self.seen.join("\n")
    }
}

/// It is killed when it is dropped.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.0.id() as i32), signal).unwrap();
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        until(|| self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
pub fn until(mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn frames(film: &Film) -> Vec<u8> {
    let mut video = Vec::new();
    film.write(FPS, &mut video).unwrap();
    video.split_off(video.len() % FRAME_BYTES)
}

pub struct Kiosk {
    pub process: Process,
    camera: Option<ChildStdin>,
    is_live: bool,
    pub events: Lines,
    pub log: Lines,
}

impl Kiosk {
    /// `command` reads Y4M on stdin. With `--live` the frames come at their own pace.
    pub fn start(mut command: Command) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (events, log) =
            (Lines::of(child.stdout.take().unwrap()), Lines::of(child.stderr.take().unwrap()));
        let mut camera = child.stdin.take().unwrap();
        writeln!(camera, "YUV4MPEG2 W{WIDTH} H{HEIGHT} F{FPS}:1").unwrap();
        Self {
            process: Process(child),
            camera: Some(camera),
            is_live: command.get_args().any(|word| word == "--live"),
            events,
            log,
        }
    }

    pub fn feed(&mut self, frames: &[u8]) {
        for frame in frames.chunks(FRAME_BYTES) {
            self.camera.as_mut().unwrap().write_all(frame).unwrap();
            if self.is_live {
                std::thread::sleep(Duration::from_secs(1) / FPS as u32);
            }
        }
    }

    pub fn show(&mut self, film: &Film) {
        self.feed(&frames(film));
    }

    /// Shows the same frames until an event has `text` in it.
    #[track_caller]
    pub fn feed_until(&mut self, frames: &[u8], text: &str) {
        until(|| {
            self.feed(frames);
            self.events.has_come(text)
        });
    }

    /// Ends the input, and waits for the service.
    pub fn finish(&mut self) -> ExitStatus {
        self.camera = None;
        self.process.wait()
    }
}

/// Sends a request for a link of the service's, and returns the connection. A `Host` among the
/// headers replaces the link's.
pub fn http(link: &str, method: &str, headers: &[&str], body: &[u8]) -> TcpStream {
    let (address, path) = link.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let usual = [
        format!("Host: {address}"),
        format!("Content-Length: {}", body.len()),
        "Content-Type: application/json".into(),
        "Connection: close".into(),
    ];
    let usual = usual
        .iter()
        .map(String::as_str)
        .filter(|line| headers.iter().all(|own| own.split(':').next() != line.split(':').next()));
    let head: String = usual.chain(headers.iter().copied()).map(|line| format!("{line}\r\n")).collect();
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    // The server may refuse it before it is all sent.
    let _ = stream.write_all(&[format!("{method} /{path} HTTP/1.1\r\n{head}\r\n").as_bytes(), body].concat());
    stream
}
