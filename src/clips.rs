//! The landmarks of each clip of a corpus, for the commands that take a clip as a whole.

use std::sync::mpsc::sync_channel;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use fewsign_core::Frame;
use fewsign_corpus::{Content, Corpus, Entry, Format, Recording};
use indicatif::{ProgressBar, ProgressStyle};

use crate::capture::{Source, Video};
use crate::config::Config;
use crate::tracker::Tracker;

/// Clips that a worker may finish before the first of them is used.
const LOOK_AHEAD: usize = 8;

pub struct Clip {
    /// The frames that were tracked, in order.
    pub frames: Vec<Frame>,
    format: Format,
    /// Frames in the source, skipped ones too.
    len: usize,
}

impl Clip {
    pub fn track(tracker: &mut Tracker, mut video: Video, longest: Duration) -> Result<Self> {
        let mut frames = Vec::new();
        tracker.reset();
        while let Some(picture) = video.next(tracker.wanted_from())? {
            fewsign_corpus::check_length(picture.at, longest)?;
            frames.extend(tracker.track(&picture, |_| ())?);
        }
        Ok(Self { frames, format: video.format, len: video.frames })
    }

    /// A row for every frame of the source, interpolated where the tracker skipped one.
    pub fn to_recording(&self) -> Recording {
        let row = |index: usize| {
            let at = self.format.time_of(index);
            let next = self.frames.partition_point(|frame| frame.at <= at);
            let before = &self.frames[next - 1];
            self.frames.get(next).map_or(before.points, |next| before.towards(next, at).points)
        };
        Recording { format: self.format, rows: (0..self.len).map(row).collect() }
    }
}

/// Hands `each` every clip in order, or what is wrong with it. Videos are tracked on all cores.
pub fn for_each(
    corpus: &Corpus,
    config: &Config,
    longest: Duration,
    reach: f32,
    mut each: impl FnMut(&Entry, Result<Clip>) -> Result<()>,
) -> Result<()> {
    let entries = corpus.entries();
    // A file that is not there should be told at once, not after a download.
    let videos = entries
        .iter()
        .filter(|entry| {
            entry.is_video() && entry.file().is_some_and(|file| file.exists() || file.as_os_str() == "-")
        })
        .count();
    let models = if videos > 0 { Some(config.models()?.load()?) } else { None };
    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(videos).max(1);
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} clips, {eta} left")?;
    let progress = if videos > 1 {
        ProgressBar::new(entries.len() as u64).with_style(style)
    } else {
        ProgressBar::hidden()
    };
    let read = |tracker: &mut Option<Tracker>, entry: &Entry| match corpus.content(entry)? {
        Content::Landmarks(recording) => {
            fewsign_corpus::check_length(recording.length(), longest)?;
            Ok(Clip {
                frames: recording.frames().collect(),
                format: recording.format,
                len: recording.rows.len(),
            })
        }
        Content::Video(path) => {
            let (video, models) =
                (Video::open(path)?, models.as_deref().context("it has only just appeared: try again")?);
            let ready = tracker.take().map_or_else(|| Tracker::new(models, config), Ok)?;
            let tracker = tracker.insert(ready);
            tracker.reach = reach;
            Clip::track(tracker, video, longest)
        }
    };
    std::thread::scope(|scope| {
        let start = |worker: usize| {
            let (sender, receiver) = sync_channel(LOOK_AHEAD);
            scope.spawn(move || {
                let mut tracker = None;
                entries
                    .iter()
                    .skip(worker)
                    .step_by(workers)
                    .try_for_each(|entry| sender.send(read(&mut tracker, entry)).ok())
            });
            receiver
        };
        let receivers: Vec<_> = (0..workers).map(start).collect();
        for (entry, receiver) in entries.iter().zip(receivers.iter().cycle()) {
            let clip = receiver.recv()?;
            progress.suspend(|| each(entry, clip))?;
            progress.inc(1);
        }
        progress.finish_and_clear();
        Ok(())
    })
}

/// Applies the rule for unusable clips. In a corpus each is named and passed over, and only a
/// corpus with nothing usable is an error. A file that the user named is an error at once.
pub struct Tally {
    lenient: bool,
    usable: usize,
}

impl Tally {
    pub fn new(corpus: &Corpus) -> Self {
        Self { lenient: corpus.is_folder(), usable: 0 }
    }

    pub fn note<T>(&mut self, entry: &Entry, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => {
                self.usable += 1;
                Ok(Some(value))
            }
            Err(error) if self.lenient => {
                log::warn!("{entry} is unusable: {error:#}");
                Ok(None)
            }
            Err(error) => Err(anyhow!("{entry}: {error:#}")),
        }
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.usable > 0, "no clip could be used: see the lines above");
        Ok(())
    }
}
