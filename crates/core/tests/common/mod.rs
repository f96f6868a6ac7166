use std::time::Duration;

use fastrand::Rng;
use fewsign_core::*;

/// A signer whose right knuckle is so far below the shoulders, with a hand shape from `seed`.
pub fn frame(seconds: f64, depth: Option<f32>, seed: u64) -> Frame {
    let (mut frame, mut rng) =
        (Frame::empty(Duration::from_secs_f64(seconds), 1.0), Rng::with_seed(seed).fork());
    frame.points[11..13].copy_from_slice(&[Point::new(0.6, 0.4), Point::new(0.4, 0.4)]);
    if let Some(depth) = depth {
        let knuckle = Point::new(0.45, 0.4 + depth * 0.2);
        frame.points[Side::Right.hand()]
            .fill_with(|| knuckle + Point::new(rng.f32() - 0.5, rng.f32() - 0.5) * 0.1);
        frame.points[Side::Right.hand().start + landmarks::KNUCKLE] = knuckle;
    }
    frame
}
