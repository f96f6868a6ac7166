//! A virtual keyboard, through Linux's `uinput`, on which signs press keys or type their glosses.

mod strokes;

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use evdev::uinput::VirtualDevice;
use evdev::{AttributeSet, EventType, InputEvent, KeyCode};
use fewsign_core::Event;
use fewsign_store::gloss_key;

use super::Output;
pub use strokes::Stroke;

pub const DEVICE: &str = "/dev/uinput";
pub const CURE: &str =
    "load the module with `sudo modprobe uinput`, and give access as docs/dialogue.md says";
/// `examples/fewsign-keys.rules` knows the keyboard by this name.
const NAME: &str = "Fewsign keys";
/// A desktop takes this long to notice a new keyboard.
const SETTLE: Duration = Duration::from_secs(1);
/// The pause after each stroke. A reader's buffer holds only a few.
const GAP: Duration = Duration::from_millis(8);
const QUEUED_WORDS: usize = 16;

pub struct Settings {
    /// The stroke for each gloss that has one, by [`gloss_key`].
    pub keys: BTreeMap<String, Stroke>,
    /// Whether any other gloss, or a spelled word, is typed.
    pub types: bool,
    /// The stroke for an unknown movement, and for a text that cannot be typed.
    pub unknown: Option<Stroke>,
}

impl Settings {
    fn strokes(&self, event: &Event) -> Vec<Stroke> {
        let unknown = || self.unknown.iter().cloned().collect();
        match (event, event.text()) {
            (Event::Sign { gloss, .. }, _) if self.keys.contains_key(&gloss_key(gloss)) => {
                vec![self.keys[&gloss_key(gloss)].clone()]
            }
            (_, Some(text)) if self.types => strokes::of_text(text).unwrap_or_else(|| {
                log::warn!(
                    "a word was not typed, because a US keyboard lacks one of its characters: rename it"
                );
                unknown()
            }),
            (Event::Unknown { .. }, _) => unknown(),
            _ => Vec::new(),
        }
    }
}

pub struct Keys {
    settings: Settings,
    queue: SyncSender<Vec<Stroke>>,
    typist: JoinHandle<std::io::Result<()>>,
    created: Instant,
}

impl Keys {
    pub fn start(settings: Settings) -> Result<Self> {
        // udev takes a device for a keyboard if it has the keys from Esc on.
        let usual = (KeyCode::KEY_ESC.0..=KeyCode::KEY_SPACE.0).map(KeyCode);
        let named =
            settings.keys.values().chain(&settings.unknown).flat_map(|stroke| stroke.0.iter().copied());
        let keys: AttributeSet<KeyCode> = usual.chain(named).collect();
        let device = VirtualDevice::builder()
            .and_then(|builder| builder.name(NAME).with_keys(&keys)?.build())
            .map_err(|error| anyhow::anyhow!("cannot press keys through {DEVICE} ({error}): {CURE}"))?;
        let (queue, words) = sync_channel(QUEUED_WORDS);
        let typist =
            std::thread::Builder::new().name("keys".into()).spawn(move || type_all(device, &words))?;
        Ok(Self { settings, queue, typist, created: Instant::now() })
    }
}

/// Each stroke's presses and releases go to the kernel in one write, so no key is left down even if the process
/// is killed.
fn type_all(mut device: VirtualDevice, words: &Receiver<Vec<Stroke>>) -> std::io::Result<()> {
    for Stroke(keys) in words.iter().flatten() {
        let changes = keys.iter().map(|key| (key, 1)).chain(keys.iter().rev().map(|key| (key, 0)));
        let report = InputEvent::new(EventType::SYNCHRONIZATION.0, 0, 0);
        let events =
            changes.flat_map(|(key, value)| [InputEvent::new(EventType::KEY.0, key.0, value), report]);
        device.emit(&events.collect::<Vec<_>>())?;
        std::thread::sleep(GAP);
    }
    // The keyboard vanishes with the process, and with it whatever has not been read.
    std::thread::sleep(GAP * 20);
    Ok(())
}

impl Output for Keys {
    fn send(&mut self, event: &Event) -> Result<()> {
        let strokes = self.settings.strokes(event);
        match (!strokes.is_empty()).then(|| self.queue.try_send(strokes)) {
            Some(Err(TrySendError::Disconnected(_))) => {
                bail!("the virtual keyboard has failed: see `sudo dmesg`")
            }
            Some(Err(TrySendError::Full(_))) => {
                log::warn!("a word was not typed, because words came too fast")
            }
            _ => {}
        }
        Ok(())
    }

    fn wait_until_ready(&mut self) {
        std::thread::sleep(SETTLE.saturating_sub(self.created.elapsed()));
    }

    fn finish(self: Box<Self>) -> Result<()> {
        drop(self.queue);
        self.typist
            .join()
            .ok()
            .and_then(Result::ok)
            .context("the virtual keyboard has failed: see `sudo dmesg`")
    }
}
