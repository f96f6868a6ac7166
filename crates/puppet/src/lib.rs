//! A drawn signer, for the demo and for tests. The pose networks track it as they do a person.
//!
//! Its signs are made up, and belong to no sign language.

#![forbid(unsafe_code)]

mod draw;
mod hand;
mod signs;

use std::io::Write;

use fastrand::Rng;
use tiny_skia::{Pixmap, Transform};

pub use signs::Sign;
use signs::{Arm, Key};

/// The picture's width.
pub const WIDTH: usize = 640;
/// The picture's height.
pub const HEIGHT: usize = 480;

/// In shoulder widths from the middle of the shoulders, with y down.
type Point = nalgebra::Vector2<f32>;

const SHOULDER_PIXELS: f32 = 172.0;
const REST_SECONDS: f32 = 0.4;
const RISE_SECONDS: f32 = 0.35;

/// Signs performed one after another.
#[derive(Clone)]
pub struct Film {
    /// The right arm and the left, at times in seconds.
    keys: Vec<Key>,
    /// When each sign's hands start to rise, and when they are down again.
    spans: Vec<[f32; 2]>,
    placement: Transform,
    /// In pixels a second.
    walk: f32,
    /// How far a picture may be from its time, in seconds.
    jitter: f32,
    /// Other people.
    behind: Vec<Film>,
}

impl Film {
    /// The hands go down between the signs. The seed varies where the signer stands, and the pace, size and place of each sign.
    pub fn new(signs: &[Sign], seed: u64) -> Self {
        Self::of(signs, seed, false)
    }

    /// The same, with the hands kept up between the signs.
    pub fn phrase(signs: &[Sign], seed: u64) -> Self {
        Self::of(signs, seed, true)
    }

    fn of(signs: &[Sign], seed: u64, fluent: bool) -> Self {
        let mut rng = Rng::with_seed(seed).fork();
        let mut vary = |limit: f32| (rng.f32() * 2.0 - 1.0) * limit;
        let scale = SHOULDER_PIXELS * (1.0 + vary(0.04));
        let placement = Transform::from_row(scale, 0.0, 0.0, scale, 320.0 + vary(20.0), 215.0 + vary(8.0));
        let rest = |at: f32| Key { at, arms: [Arm::RESTING; 2] };
        let (mut keys, mut spans, mut clock) = (vec![rest(0.0)], Vec::new(), REST_SECONDS);
        for (index, sign) in signs.iter().enumerate() {
            let (pace, shift, turn) = (1.0 + vary(0.15), Point::new(vary(0.04), vary(0.04)), vary(0.08));
            keys.extend((index == 0 || !fluent).then(|| rest(clock)));
            keys.extend(sign.keys().iter().map(|key| Key {
                at: clock + RISE_SECONDS + key.at * pace,
                arms: key.arms.map(|arm| arm.varied(shift + Point::new(vary(0.015), vary(0.015)), turn)),
            }));
            let end = keys[keys.len() - 1].at + RISE_SECONDS;
            let lowers = index + 1 == signs.len() || !fluent;
            keys.extend(lowers.then(|| rest(end)));
            spans.push([clock, end]);
            clock = if lowers { end + REST_SECONDS } else { end - RISE_SECONDS };
        }
        keys.push(rest(clock));
        Self { keys, spans, placement, walk: 0.0, jitter: 0.0, behind: Vec::new() }
    }

    /// The same film in a mirror, as a left-handed signer would perform it.
    pub fn mirrored(self) -> Self {
        Self { placement: self.placement.post_scale(-1.0, 1.0).post_translate(WIDTH as f32, 0.0), ..self }
    }

    /// With the signer this many pixels to the right, and this many times as large from the head down.
    pub fn placed(self, right: f32, scale: f32) -> Self {
        Self {
            placement: self
                .placement
                .pre_translate(0.0, -1.0)
                .pre_scale(scale, scale)
                .pre_translate(0.0, 1.0)
                .post_translate(right, 0.0),
            ..self
        }
    }

    /// With the signer walking to the right, at this many pixels a second.
    pub fn walking(self, walk: f32) -> Self {
        Self { walk, ..self }
    }

    /// With each picture taken up to this many seconds early or late.
    pub fn jittered(self, jitter: f32) -> Self {
        Self { jitter, ..self }
    }

    /// With this many seconds of rest first.
    pub fn delayed(mut self, seconds: f32) -> Self {
        self.keys[1..].iter_mut().for_each(|key| key.at += seconds);
        self.spans.iter_mut().flatten().for_each(|time| *time += seconds);
        self
    }

    /// With the hands resting in view, on a desk.
    pub fn at_a_desk(mut self) -> Self {
        self.keys
            .iter_mut()
            .flat_map(|key| &mut key.arms)
            .filter(|arm| **arm == Arm::RESTING)
            .for_each(|arm| *arm = Arm::ON_A_DESK);
        self
    }

    /// A poster of the signer at one time.
    pub fn frozen(self, at: f32) -> Self {
        let arms = self.arms(at);
        Self { keys: self.keys.iter().map(|key| Key { arms, ..*key }).collect(), ..self }
    }

    /// With somebody else behind the signer.
    pub fn with(mut self, other: Film) -> Self {
        self.behind.push(other);
        self
    }

    /// When each sign's hands start to rise and when they are down again, in seconds.
    pub fn spans(&self) -> &[[f32; 2]] {
        &self.spans
    }

    /// The picture at a time in seconds.
    pub fn draw(&self, at: f32) -> Pixmap {
        let mut pixmap = draw::room();
        for film in self.behind.iter().chain([self]) {
            draw::person(&mut pixmap, film.arms(at), film.placement.post_translate(film.walk * at, 0.0));
        }
        pixmap
    }

    fn arms(&self, at: f32) -> [Arm; 2] {
        let next = self.keys.partition_point(|key| key.at <= at).clamp(1, self.keys.len() - 1);
        let (from, to) = (&self.keys[next - 1], &self.keys[next]);
        let share = ((at - from.at) / (to.at - from.at)).clamp(0.0, 1.0);
        let eased = share * share * (3.0 - 2.0 * share);
        [0, 1].map(|side| from.arms[side].towards(&to.arms[side], eased))
    }

    /// Writes the film as Y4M.
    pub fn write(&self, fps: usize, out: impl Write) -> Result<(), y4m::Error> {
        let mut encoder = y4m::encode(WIDTH, HEIGHT, y4m::Ratio::new(fps, 1)).write_header(out)?;
        let mut rng = Rng::with_seed(0);
        for frame in 0..(self.keys[self.keys.len() - 1].at * fps as f32) as usize {
            let picture = self.draw(frame as f32 / fps as f32 + (rng.f32() * 2.0 - 1.0) * self.jitter);
            let [y, u, v] = [(1, [66, 129, 25], 16), (2, [-38, -74, 112], 128), (2, [112, -94, -18], 128)]
                .map(|(step, weights, offset)| plane(&picture, step, weights, offset));
            encoder.write_frame(&y4m::Frame::new([&y, &u, &v], None))?;
        }
        Ok(())
    }
}

/// One plane of BT.601 YUV, from every `step`th pixel.
fn plane(picture: &Pixmap, step: usize, weights: [i32; 3], offset: i32) -> Vec<u8> {
    let mut plane = Vec::with_capacity(WIDTH * HEIGHT);
    for row in picture.data().chunks_exact(WIDTH * 4).step_by(step) {
        let sum = |rgb: &[u8]| (0..3).map(|c| i32::from(rgb[c]) * weights[c]).sum::<i32>();
        plane.extend(row.chunks_exact(4 * step).map(|rgb| (((sum(rgb) + 128) >> 8) + offset) as u8));
    }
    plane
}
