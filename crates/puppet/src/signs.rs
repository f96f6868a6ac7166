//! The made-up signs, as key poses.

use fastrand::Rng;

use crate::Point;
use crate::hand::Curls;

const OPEN: Curls = [0.0; 5];
const POINTING: Curls = [1.0, 0.0, 1.0, 1.0, 1.0];
const TWO: Curls = [1.0, 0.0, 0.0, 1.0, 1.0];
const FIST: Curls = [1.0; 5];
const HORNS: Curls = [0.0, 0.0, 1.0, 1.0, 0.0];

/// An arm, described as the right one. The left is drawn as its mirror image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arm {
    pub wrist: Point,
    /// Radians from fingers up, towards the middle of the body.
    pub turn: f32,
    pub curls: Curls,
}

impl Arm {
    pub const RESTING: Arm = Arm { wrist: Point::new(-0.62, 2.25), turn: 0.5, curls: OPEN };

    pub const ON_A_DESK: Arm = Arm { wrist: Point::new(-0.62, 1.02), turn: 1.2, curls: OPEN };

    fn new(x: f32, y: f32, turn: f32, curls: Curls) -> Self {
        Self { wrist: Point::new(x, y), turn, curls }
    }

    pub fn varied(self, shift: Point, turn: f32) -> Self {
        if self == Self::RESTING {
            self
        } else {
            Self { wrist: self.wrist + shift, turn: self.turn + turn, ..self }
        }
    }

    pub fn towards(&self, other: &Self, share: f32) -> Self {
        let mix = |from: f32, to: f32| from + (to - from) * share;
        let curls = std::array::from_fn(|finger| mix(self.curls[finger], other.curls[finger]));
        Self { wrist: self.wrist.lerp(&other.wrist, share), turn: mix(self.turn, other.turn), curls }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    /// In seconds.
    pub at: f32,
    /// The right arm, then the left.
    pub arms: [Arm; 2],
}

/// A made-up sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// An open hand waves beside the head.
    Wave,
    /// An index finger rises.
    Point,
    /// Two fingers move out from the chest.
    Two,
    /// Two open hands move apart.
    Wide,
    /// A fist knocks twice.
    Knock,
    /// Two open hands pass each other in front of the chest.
    Cross,
    /// A hand is held still beside the head, with one to three fingers up.
    Held(u8),
    /// A wave, and then two fingers move out from the chest.
    WaveTwo,
    /// One of an endless supply, by number.
    Invented(u64),
}

impl Sign {
    /// A gloss for it.
    pub fn name(self) -> String {
        match self {
            Sign::Invented(number) => format!("sign{number}"),
            Sign::Held(fingers) => format!("held{fingers}"),
            named => format!("{named:?}").to_lowercase(),
        }
    }

    pub(crate) fn keys(self) -> Vec<Key> {
        let twice = |a: Arm, b: Arm| vec![a, b, a, b, a];
        let (poses, seconds, both) = match self {
            Sign::Wave => {
                (twice(Arm::new(-0.85, 0.0, 0.25, OPEN), Arm::new(-1.0, 0.0, -0.35, OPEN)), 1.1, false)
            }
            Sign::Point => {
                (vec![Arm::new(-0.5, 0.85, 0.1, POINTING), Arm::new(-0.7, 0.0, 0.0, POINTING)], 0.9, false)
            }
            Sign::Two => (vec![Arm::new(-0.1, 0.75, 0.3, TWO), Arm::new(-0.95, 0.65, -0.2, TWO)], 0.9, false),
            Sign::Wide => {
                (vec![Arm::new(-0.36, 0.75, 0.1, OPEN), Arm::new(-0.95, 0.65, -0.25, OPEN)], 0.9, true)
            }
            Sign::Knock => {
                (twice(Arm::new(-0.45, 0.5, 0.2, FIST), Arm::new(-0.35, 0.85, 0.45, FIST)), 1.1, false)
            }
            Sign::Cross => {
                let key = |at: f32, x: f32| Key {
                    at,
                    arms: [Arm::new(x, 0.6, 0.2, OPEN), Arm::new(x, 0.8, 0.2, OPEN)],
                };
                return vec![key(0.0, -0.7), key(0.6, 0.3), key(1.2, -0.7)];
            }
            Sign::Held(fingers) => {
                let curls = std::array::from_fn(|finger| f32::from(!(1..=fingers.into()).contains(&finger)));
                (vec![Arm::new(-0.8, 0.3, 0.0, curls); 2], 1.6, false)
            }
            Sign::WaveTwo => {
                let second = Sign::Two.keys().into_iter().map(|key| Key { at: key.at + 1.35, ..key });
                return Sign::Wave.keys().into_iter().chain(second).collect();
            }
            Sign::Invented(number) => {
                let mut rng = Rng::with_seed(number).fork();
                let curls = [OPEN, POINTING, TWO, HORNS][number as usize % 4];
                let pose =
                    |_| Arm::new(-0.4 - rng.f32() * 0.6, rng.f32() * 0.9, rng.f32() * 0.8 - 0.3, curls);
                ((0..3).map(pose).collect(), 1.0, number % 3 == 0)
            }
        };
        let key = |(index, &arm): (usize, &Arm)| Key {
            at: seconds * index as f32 / (poses.len() - 1) as f32,
            arms: [arm, if both { arm } else { Arm::RESTING }],
        };
        poses.iter().enumerate().map(key).collect()
    }
}
