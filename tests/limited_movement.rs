//! Real signs that the encoder never saw, remade as a signer with limited movement might make them.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use fastrand::Rng;
use fewsign_core::features::centre;
use fewsign_core::landmarks::MISSING;
use fewsign_core::motion::STEPS;
use fewsign_core::{Frame, Hand, Point, Side, Take};
use fewsign_corpus::{Format, Label, Recording, Writer};
use nalgebra::Rotation2;

use crate::common::*;

const FPS: f32 = 15.0;
const SIGNS: usize = 10;
const SIGNERS: usize = 4;
const LAP: Point = Point::new(-0.3, 1.2);
const CHEST: Point = Point::new(0.15, 0.35);

/// One clip, with the right hand in view throughout, of each sign that the shipped encoder held out.
fn held_out(sandbox: &Sandbox) -> Vec<Vec<Frame>> {
    let model =
        fewsign_infer::Model::load(&std::fs::read(root().join("models/encoder.onnx")).unwrap()).unwrap();
    let training: serde_json::Value =
        serde_json::from_str(model.metadata("fewsign.training").unwrap()).unwrap();
    let mut clips = BTreeMap::new();
    for (label, recording) in sandbox.recordings("data/train") {
        if training["held_out"].as_array().unwrap().iter().all(|gloss| *gloss != label.gloss) {
            continue;
        }
        let frames: Vec<Frame> = recording.frames().collect();
        if Take::new(&frames).is_ok_and(|take| take.motion().steps.iter().all(|[_, right]| right.is_some())) {
            clips.entry(label.gloss).or_insert(frames);
        }
    }
    clips.into_values().collect()
}

struct Signer {
    rng: Rng,
    /// The shape of both hands at rest.
    relaxed: Hand,
    /// Where the right hand rests.
    rest: Point,
    seconds: f32,
    rows: Vec<[Point; 75]>,
}

fn moved(hand: Hand, to: Point) -> Hand {
    hand.map(|point| point + to - centre(&hand))
}

impl Signer {
    /// Adds a frame, with the trunk leaning, the left hand at the chest, and a tremor of 5 Hz.
    fn show(&mut self, right: Hand) {
        let at = self.rows.len() as f32 / FPS;
        let lean = Rotation2::new(0.25 + 0.03 * (at * 0.7).sin());
        let mut row = [MISSING; 75];
        let mut put = |index: usize, point: Point| row[index] = lean * point * 0.25 + Point::new(0.5, 0.4);
        put(11, Point::new(0.5, 0.0));
        put(12, Point::new(-0.5, 0.0));
        for (side, hand) in Side::BOTH.into_iter().zip([moved(self.relaxed, CHEST), right]) {
            let tremor = Point::new((at * 5.1 * TAU).sin(), (at * 4.6 * TAU).cos()) * 0.025;
            for (index, point) in side.hand().zip(hand) {
                put(index, point + tremor + Point::new(self.rng.f32() - 0.5, self.rng.f32() - 0.5) * 0.01);
            }
        }
        self.rows.push(row);
    }

    fn wait(&mut self, hand: Hand, seconds: f32) {
        (0..(seconds * FPS) as usize).for_each(|_| self.show(hand));
    }

    /// Signs at half size, at a new pace and place each time, with a pause somewhere in it.
    fn sign(&mut self, clip: &[Frame], pause: f32) {
        let (take, rest) = (Take::new(clip).unwrap(), moved(self.relaxed, self.rest));
        let [pace, size, warp, stop, x, y] = [(); 6].map(|()| self.rng.f32() - 0.5);
        let frames = (self.seconds * (1.0 + pace * 0.4) * FPS) as usize;
        self.wait(rest, 0.6);
        for frame in 0..frames {
            let share = frame as f32 / frames as f32;
            let full = take.motion_at([share.powf(1.0 + warp * 0.5); STEPS]).steps[0][1].unwrap_or(rest);
            let small = moved(
                full,
                self.rest + (centre(&full) - LAP) * (0.5 + size * 0.15) + Point::new(x, y) * 0.08,
            );
            let away = (share.min(1.0 - share) * 10.0).min(1.0);
            let hand = std::array::from_fn(|joint| rest[joint].lerp(&small[joint], away));
            self.show(hand);
            if frame == ((0.5 + stop * 0.6) * frames as f32) as usize {
                self.wait(hand, pause);
            }
        }
        self.wait(rest, 0.6);
    }

    fn save(&mut self, writer: &mut Writer, gloss: usize) {
        let recording = Recording {
            format: Format::new(FPS.into(), 480, 480).unwrap(),
            rows: std::mem::take(&mut self.rows),
        };
        writer
            .add(&Label { clip: "take".into(), gloss: gloss.to_string(), ..Label::default() }, recording)
            .unwrap();
    }
}

/// Per cent of signs reported once and right, and given a wrong gloss.
fn measure(clips: &[Vec<Frame>], posture: &str, rest: Point, seconds: f32, pause: f32) -> [usize; 2] {
    let (mut right, mut wrong) = (0, 0);
    for (seed, clips) in clips.as_chunks::<SIGNS>().0.iter().take(SIGNERS).enumerate() {
        let (sandbox, relaxed) =
            (Sandbox::new(), Take::new(&clips[0]).unwrap().motion().steps[0][1].unwrap());
        let mut signer =
            Signer { rng: Rng::with_seed(seed as u64), relaxed, rest, seconds, rows: Vec::new() };
        let [mut still, mut takes, mut stream] =
            ["still", "takes", "stream"].map(|name| Writer::new(&sandbox.path(name)).unwrap());
        signer.wait(moved(relaxed, rest), 3.0);
        signer.save(&mut still, 0);
        for (gloss, clip) in clips.iter().enumerate().cycle().take(3 * SIGNS) {
            signer.sign(clip, 0.0);
            signer.save(&mut takes, gloss);
        }
        let ends: Vec<f32> = clips
            .iter()
            .map(|clip| {
                signer.sign(clip, pause);
                signer.rows.len() as f32 / FPS * 1000.0
            })
            .collect();
        signer.save(&mut stream, 0);
        [still, takes, stream].into_iter().for_each(|writer| writer.finish().unwrap());
        sandbox.run(&format!("fewsign posture {posture}"));
        sandbox.run("fewsign enroll --corpus takes");
        let (events, mut said) = (sandbox.run("fewsign run --input stream"), vec![Vec::new(); SIGNS]);
        for event in signs(&events) {
            let middle =
                (event["start_ms"].as_f64().unwrap() + event["end_ms"].as_f64().unwrap()) as f32 / 2.0;
            said[ends.partition_point(|&end| end < middle)]
                .push(event["gloss"].as_str().unwrap().parse::<usize>().unwrap());
        }
        right += said.iter().enumerate().filter(|(gloss, said)| **said == [*gloss]).count();
        wrong +=
            said.iter().enumerate().filter(|(gloss, said)| said.iter().any(|said| said != gloss)).count();
    }
    [right, wrong].map(|count| count * 100 / (SIGNS * SIGNERS))
}

#[test]
#[ignore = "needs FEWSIGN_DATA"]
fn small_slow_signs_with_a_tremor_and_a_pause_are_reported_once() {
    let (clips, mut results) = (held_out(&Sandbox::with_data()), Vec::new());
    assert!(clips.len() >= SIGNS * SIGNERS);
    for (posture, rest) in [
        ("--hands right", LAP),
        ("--rest --input still", Point::new(-0.3, 1.5)),
        ("--rest --input still", Point::new(-0.4, 0.5)),
    ] {
        for (seconds, pause) in [(2.0, 0.0), (2.0, 1.5), (6.7, 0.0), (5.0, 1.5)] {
            let [right, wrong] = measure(&clips, posture, rest, seconds, pause);
            println!(
                "{posture}, rest at {}, {seconds} s, pause of {pause} s: {right}% right, {wrong}% wrong",
                rest.y
            );
            results.push((right, wrong));
        }
    }
    assert!(results.iter().all(|&(right, wrong)| right >= 95 && wrong <= 2));
}
