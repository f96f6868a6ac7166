//! Drives the real binaries.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use fewsign_corpus::{Content, Corpus, Entry, Label, Recording, Writer};
use fewsign_signer::{Film, Sign};
use serde_json::Value;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .find(|folder| folder.join("Cargo.lock").exists())
        .unwrap()
}

/// A folder to work in, with an empty config.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.configure("");
        sandbox
    }

    /// With `signs.db`, which knows the demo's signs.
    pub fn with_store() -> Self {
        let sandbox = Self::new();
        fs::copy(root().join("tests/fixtures/store-v1.db"), sandbox.path("signs.db")).unwrap();
        sandbox
    }

    /// With `data`, the corpora that `FEWSIGN_DATA` names.
    pub fn with_data() -> Self {
        let (sandbox, data) =
            (Self::new(), PathBuf::from(std::env::var_os("FEWSIGN_DATA").expect("FEWSIGN_DATA is not set")));
        std::os::unix::fs::symlink(data.canonicalize().unwrap(), sandbox.path("data")).unwrap();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn configure(&self, settings: &str) {
        self.write("config.toml", format!("store = 'signs.db'\n{settings}"));
    }

    /// Configures one of the encoders in `models`.
    pub fn use_encoder(&self, name: &str) {
        self.configure(&format!("encoder = {:?}", root().join("models").join(name)));
    }

    pub fn film(&self, name: &str, film: &Film, fps: usize) {
        self.write(name, "");
        film.write(fps, BufWriter::new(File::create(self.path(name)).unwrap())).unwrap();
    }

    /// A video corpus with no table.
    pub fn takes(&self, folder: &str, signs: &[Sign], seeds: std::ops::Range<u64>) {
        for (sign, seed) in signs.iter().flat_map(|&sign| seeds.clone().map(move |seed| (sign, seed))) {
            self.film(&format!("{folder}/{}/{seed}.y4m", sign.name()), &Film::new(&[sign], seed), 15);
        }
    }

    /// A command line, split at spaces. Our own programs are those that were built with this test.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let program = match words.next().unwrap() {
            ours if ours.starts_with("fewsign") => {
                let known =
                    option_env!("CARGO_BIN_EXE_fewsign").or(option_env!("CARGO_BIN_EXE_fewsign-train"));
                Path::new(known.expect("this package has no program")).with_file_name(ours)
            }
            other => other.into(),
        };
        let mut command = Command::new(program);
        command.args(words).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("FEWSIGN_CONFIG", self.path("config.toml")).env_remove("RUST_LOG");
        command
    }

    /// The JSON lines of a command that must succeed.
    pub fn run(&self, line: &str) -> Vec<Value> {
        json_lines(&succeed(&mut self.command(line)))
    }

    /// Checks that a command fails with one line that has `cause` in it, and leaves the store alone.
    pub fn refuses(&self, line: &str, cause: &str) {
        let before = fs::read(self.path("signs.db")).ok();
        let output = self.command(line).output().unwrap();
        let said = stderr(&output);
        let errors: Vec<&str> = said.lines().skip_while(|line| !line.starts_with("error: ")).collect();
        assert!(
            output.status.code() == Some(1) && errors.len() == 1 && errors[0].contains(cause),
            "`{line}` said: {said}"
        );
        assert!(fs::read(self.path("signs.db")).ok() == before, "`{line}` changed the store");
    }

    /// The clips of a landmark corpus, in memory.
    pub fn recordings(&self, folder: &str) -> Vec<(Label, Recording)> {
        let corpus = Corpus::open(&self.path(folder)).unwrap();
        let load = |entry: &Entry| {
            let Content::Landmarks(landmarks) = corpus.content(entry).unwrap() else {
                panic!("it is a video")
            };
            (entry.label.clone(), landmarks.load(Duration::MAX).unwrap())
        };
        corpus.entries().iter().map(load).collect()
    }

    /// Writes a landmark corpus with these glosses and clips.
    pub fn corpus(&self, folder: &str, clips: impl IntoIterator<Item = (String, Recording)>) {
        let mut writer = Writer::new(&self.path(folder)).unwrap();
        for (gloss, recording) in clips {
            writer.add(&Label { clip: "007".into(), gloss, ..Label::default() }, recording).unwrap();
        }
        writer.finish().unwrap();
    }

    /// Runs SQL on the store, as damage or an older release might have changed it.
    pub fn sql(&self, statements: &str) {
        rusqlite::Connection::open(self.path("signs.db")).unwrap().execute_batch(statements).unwrap();
    }

    /// Runs one of `tests/peers`.
    pub fn peer(&self, script: &str, arguments: &[&Path]) -> Output {
        let mut python = Command::new(root().join("scripts/python"));
        succeed(
            python.arg(root().join("tests/peers").join(script)).args(arguments).current_dir(self.0.path()),
        )
    }
}

pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?} said: {}", stderr(&output));
    output
}

pub fn stdout(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

pub fn json_lines(output: &Output) -> Vec<Value> {
    stdout(output).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The values of a text field, in the lines that have it.
pub fn field<'a>(lines: &'a [Value], name: &str) -> Vec<&'a str> {
    lines.iter().filter_map(|line| line[name].as_str()).collect()
}

/// The events that have a gloss.
pub fn signs(events: &[Value]) -> Vec<&Value> {
    events.iter().filter(|event| event["event"] == "sign").collect()
}
