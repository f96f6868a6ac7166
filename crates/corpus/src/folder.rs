//! The three kinds of corpus folder: landmarks, a table of files, and a tree of files.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::points::Points;
use crate::table::{Row, Table};
use crate::{Format, Label, POINTS_FILE, Recording, TABLE_FILE, pose};

/// In a tree with no table, files with other endings are not takes.
const VIDEO_ENDINGS: [&str; 15] = [
    "mp4", "m4v", "mov", "mkv", "webm", "avi", "y4m", "mpg", "mpeg", "wmv", "flv", "ogv", "mts", "3gp", "gif",
];

/// One clip of a corpus.
pub struct Entry {
    /// Its name, gloss and signer.
    pub label: Label,
    place: Place,
}

enum Place {
    Rows(Format, Range<usize>),
    File(PathBuf),
}

/// What a clip is made of.
pub enum Content<'a> {
    /// Points, ready to use.
    Landmarks(Recording),
    /// Pixels, which need the tracker.
    Video(&'a Path),
}

/// A list of clips.
pub struct Corpus {
    entries: Vec<Entry>,
    points: Option<Points>,
    is_folder: bool,
}

impl Corpus {
    /// Opens a corpus folder that has at least one clip.
    pub fn open(folder: &Path) -> Result<Self> {
        let name = folder.display();
        ensure!(folder.exists(), "{name} does not exist: check the path");
        ensure!(folder.is_dir(), "{name} is not a folder: name the folder that holds {TABLE_FILE}");
        let corpus = if folder.join(TABLE_FILE).exists() {
            Self::of_table(folder)?
        } else {
            let entries = tree(folder).with_context(|| format!("cannot list {name}"))?;
            Self { entries, points: None, is_folder: true }
        };
        ensure!(
            !corpus.entries.is_empty(),
            "{name} has no clips: list them in {TABLE_FILE}, or lay them out as GLOSS/take.mp4"
        );
        Ok(corpus)
    }

    /// Video or `.pose` files of one gloss, each named after its file.
    pub fn of_files(gloss: &str, files: &[PathBuf]) -> Self {
        let entry = |file: &PathBuf| {
            let clip = file.file_stem().unwrap_or_default().to_string_lossy().into();
            let label = Label { clip, gloss: gloss.into(), signer: String::new() };
            Entry { label, place: Place::File(file.clone()) }
        };
        Self { entries: files.iter().map(entry).collect(), points: None, is_folder: false }
    }

    fn of_table(folder: &Path) -> Result<Self> {
        let (table_path, points_path) = (folder.join(TABLE_FILE), folder.join(POINTS_FILE));
        let in_table = || table_path.display().to_string();
        let table = Table::read(&table_path).with_context(in_table)?;
        let points = if table.has("file") && !(table.has("start") && points_path.exists()) {
            None
        } else {
            ensure!(
                points_path.exists(),
                "{} has no `file` column and no {POINTS_FILE} beside it: add one of them",
                in_table()
            );
            Some(Points::read(&points_path).with_context(|| points_path.display().to_string())?)
        };
        let entries = table.rows(|row| {
            let [clip, gloss, signer] = ["clip", "gloss", "signer"].map(|name| row.text(name));
            let label = Label { clip: clip?.into(), gloss: gloss?.into(), signer: signer?.into() };
            let place = match &points {
                Some(points) => rows_of(row, points.len)?,
                None => Place::File(file_of(row, folder)?),
            };
            Ok(Entry { label, place })
        });
        Ok(Self { entries: entries.with_context(in_table)?, points, is_folder: true })
    }

    /// Whether it is a folder, rather than files that were named one by one.
    pub fn is_folder(&self) -> bool {
        self.is_folder
    }

    /// The clips, in order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Reads a clip's landmarks, or says which video it is.
    pub fn content<'a>(&self, entry: &'a Entry) -> Result<Content<'a>> {
        Ok(match &entry.place {
            Place::Rows(format, range) => {
                let points = self.points.as_ref().context("the clip is from another corpus")?;
                Content::Landmarks(Recording { format: *format, rows: points.rows(range.clone()) })
            }
            Place::File(path) if pose::is_pose(path) => Content::Landmarks(pose::read(path)?),
            Place::File(path) => Content::Video(path),
        })
    }
}

impl Entry {
    /// The clip's own file, if it has one.
    pub fn file(&self) -> Option<&Path> {
        match &self.place {
            Place::Rows(..) => None,
            Place::File(path) => Some(path),
        }
    }

    /// Whether the clip is pixels.
    pub fn is_video(&self) -> bool {
        self.file().is_some_and(|path| !pose::is_pose(path))
    }
}

impl std::fmt::Display for Entry {
    /// Names the clip in a message.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.file() {
            Some(path) if path == Path::new("-") => f.write_str("stdin"),
            Some(path) => path.display().fmt(f),
            None => write!(f, "clip {:?}", self.label.clip),
        }
    }
}

fn rows_of(row: &Row, available: usize) -> Result<Place> {
    let start = row.count("start")? as usize;
    let end = start + row.count("frames")? as usize;
    ensure!(
        end <= available,
        "the clip ends at row {end}, but {POINTS_FILE} has {available}: use the two files that were made together"
    );
    let format = Format::new(row.number("fps")?, row.count("width")?, row.count("height")?)?;
    Ok(Place::Rows(format, start..end))
}

fn file_of(row: &Row, folder: &Path) -> Result<PathBuf> {
    // A table made on Windows has backslashes in its paths.
    Ok(folder.join(row.text("file")?.replace('\\', "/")))
}

fn tree(folder: &Path) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for sign in visible(folder)?.into_iter().filter(|path| path.is_dir()) {
        let gloss = sign.file_name().and_then(|name| name.to_str());
        let gloss =
            gloss.with_context(|| format!("the name of {} is not UTF-8: rename it", sign.display()))?;
        let is_video = |path: &Path| {
            path.extension().is_some_and(|end| VIDEO_ENDINGS.iter().any(|v| end.eq_ignore_ascii_case(v)))
        };
        let mut takes = visible(&sign)?;
        takes.retain(|path| is_video(path) || pose::is_pose(path));
        for mut entry in Corpus::of_files(gloss, &takes).entries {
            entry.label.clip = format!("{gloss}/{}", entry.label.clip);
            entries.push(entry);
        }
    }
    Ok(entries)
}

/// What a folder holds, in order of name, without hidden files such as macOS's `._take.mp4`.
fn visible(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_cached_key(std::fs::DirEntry::file_name);
    Ok(entries.iter().map(std::fs::DirEntry::path).collect())
}
