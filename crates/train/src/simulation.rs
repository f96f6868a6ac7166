//! Simulated signs and idle movements, as training meets them.

use fastrand::Rng;
use fewsign_core::{Frame, Take};
use fewsign_corpus::{Format, Label, Recording};
use fewsign_signer::{Activity, Camera, Lexeme, Limits, Parameter, Performance, Person};
use rayon::prelude::*;

use crate::dataset::Clip;
use crate::phrases;

/// Training uses only signs below this number, so those from it on are unseen by every encoder.
pub const FIRST_UNSEEN: u64 = 1 << 32;
/// About the rate at which the device tracks hands.
const FPS: u32 = 14;
/// The share of takes that are cut out of a phrase. More would suit phrases better, and single signs worse.
const IN_A_PHRASE: f32 = 0.2;
/// The share of takes by a person whose movement is limited.
const LIMITED: f32 = 0.02;

/// The sign with a number. Every fourth is a near twin of the one before it.
pub fn lexeme(number: u64) -> Lexeme {
    match number % 4 {
        3 => Lexeme::twin(number - 1, Parameter::ALL[(number / 4 % 4) as usize]),
        _ => Lexeme::invented(number),
    }
}

/// A fresh take of some signs in a row, by a new person before a new camera. Their neighbours in a phrase are from
/// `others`.
pub fn take(wanted: &[&Lexeme], others: &[Lexeme], rng: &mut Rng) -> Vec<Frame> {
    until_usable(rng, |rng| {
        let mut person = Person::new(rng);
        if rng.f32() < LIMITED {
            person.limits =
                Limits { tremor: rng.f32() * 0.03, reach: 1.0 - rng.f32() * 0.3, one_handed: false };
        }
        let in_a_phrase = rng.f32() < IN_A_PHRASE;
        let mut neighbour = || rng.choice(others).filter(|_| in_a_phrase && rng.f32() < 0.7);
        let (before, after) = (neighbour(), neighbour());
        let signs: Vec<&Lexeme> = before.into_iter().chain(wanted.iter().copied()).chain(after).collect();
        let (performance, first) =
            (Performance::of_signs(&person, &signs, rng), usize::from(before.is_some()));
        let seconds = phrases::window(performance.strokes(), first..first + wanted.len(), rng);
        let seconds = seconds.start..seconds.end.min(performance.length());
        Camera::new(FPS as f32, rng).record(&performance, seconds, rng)
    })
}

/// A movement that is no sign, from rest to rest or cut out of a longer one.
pub fn idle_movement(rng: &mut Rng) -> Vec<Frame> {
    until_usable(rng, |rng| {
        let (activity, gestures) = (Activity::ALL[rng.usize(..Activity::ALL.len())], rng.usize(1..=3));
        let performance = Performance::of_activity(&Person::new(rng), activity, gestures, rng);
        let start = if gestures == 1 { 0.0 } else { rng.f32() * performance.length() / 2.0 };
        Camera::new(FPS as f32, rng).record(&performance, start..performance.length().min(start + 2.0), rng)
    })
}

/// The camera may miss the hands altogether.
fn until_usable(rng: &mut Rng, record: impl Fn(&mut Rng) -> Vec<Frame>) -> Vec<Frame> {
    loop {
        let frames = record(rng);
        if Take::new(&frames).is_ok() {
            return frames;
        }
    }
}

/// Turns a simulated camera's frames into a clip of a corpus.
pub fn recording(frames: &[Frame], fps: u32) -> fewsign_corpus::Result<Recording> {
    Ok(Recording {
        format: Format::new(fps.into(), 1000, 1000)?,
        rows: frames.iter().map(|frame| frame.points).collect(),
    })
}

/// Takes of some signs, which depend only on the signs' numbers.
pub fn clips(numbers: std::ops::Range<u64>, takes: usize) -> anyhow::Result<Vec<Clip>> {
    let of_sign = |number: u64| {
        let (sign, mut rng) = (lexeme(number), Rng::with_seed(!number).fork());
        (0..takes).map(move |index| {
            let (gloss, signer) = (format!("invented{number}"), index.to_string());
            let label = Label { clip: format!("{gloss}-{index}"), gloss, signer };
            Clip::new(label, recording(&take(&[&sign], &[], &mut rng), FPS)?)
        })
    };
    numbers.into_par_iter().flat_map_iter(of_sign).collect()
}
