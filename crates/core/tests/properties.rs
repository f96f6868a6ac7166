//! Seeded property tests of the core's logic.

use std::time::Duration;

use fastrand::Rng;
use fewsign_core::classifier::Classifier;
use fewsign_core::features::features;
use fewsign_core::landmarks::MISSING;
use fewsign_core::limits::*;
use fewsign_core::rejection::Rejection;
use fewsign_core::spotter::*;
use fewsign_core::support::SupportSet;
use fewsign_core::trace::Trace;
use fewsign_core::wire::Message;
use fewsign_core::*;

/// A signer whose right knuckle is so far below the shoulders, with a hand shape from `seed`.
fn frame(seconds: f64, depth: Option<f32>, seed: u64) -> Frame {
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

fn clip(fps: usize, seed: u64) -> Vec<Frame> {
    (0..=fps).map(|i| frame(i as f64 / fps as f64, Some(0.8 - i as f32 / fps as f32), seed)).collect()
}

fn distance(a: &[Frame], b: &[Frame]) -> f32 {
    let [a, b] = [a, b].map(|frames| features(&Take::new(frames).unwrap().motion().views().next().unwrap()));
    let [a, b] = [&a, &b].map(|rows| rows.as_flattened().as_flattened());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn features_do_not_depend_on_the_camera_or_on_handedness() {
    for seed in 0..40 {
        let (mut rng, plain) = (Rng::with_seed(seed), clip(30, seed));
        let (turn, scale, aspect) =
            (nalgebra::Rotation2::new(rng.f32() - 0.5), 0.3 + rng.f32(), 0.5 + rng.f32());
        let (mut moved, mirrored) = (clip(rng.usize(8..=60), seed), rng.bool());
        for frame in &mut moved {
            frame.aspect = aspect;
            frame.points =
                frame.points.map(|point| (turn * point * scale).component_div(&Point::new(aspect, 1.0)));
            if mirrored {
                frame.points.iter_mut().for_each(|point| point.x = 1.0 - point.x);
                frame.points.swap(11, 12);
                frame.points[33..].rotate_left(21);
            }
        }
        assert!(distance(&plain, &moved) < 0.01, "seed {seed}");
        assert!(distance(&plain, &clip(30, seed + 1)) > 1.0);
    }
}

#[test]
fn a_short_gap_in_a_hand_is_bridged() {
    let mut gapped = clip(30, 1);
    gapped[10..16].iter_mut().for_each(|frame| frame.points[33..].fill(MISSING));
    assert!(distance(&clip(30, 1), &gapped) < 0.01);
}

#[test]
fn any_points_give_finite_inputs_or_a_reason() {
    let mut usable = 0;
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let mut frames = clip(rng.usize(1..20), seed);
        let spoilt = rng.f32().powi(2);
        for value in frames.iter_mut().flat_map(|frame| &mut frame.points).flatten() {
            if rng.f32() < spoilt {
                *value = [f32::NAN, f32::INFINITY, 0.0, -3e38, 7.0][rng.usize(..5)];
            }
        }
        let Ok(take) = Take::new(&frames) else { continue };
        usable += 1;
        assert!(Trace::new(&take).similarity(&Trace::new(&take)).is_finite());
        for layout in Layout::ALL {
            let len: usize = layout.shape().iter().product();
            let sound = |input: &[f32]| {
                (input.len() == len && input.iter().all(|v| v.is_finite())).then_some(()).ok_or(seed)
            };
            assert_eq!(layout.for_each_view(&take, sound), Ok(()));
        }
    }
    assert!(usable > 50);
    assert_eq!(Take::new(&[frame(0.0, Some(1.6), 0)]).err(), Some(Unusable::NoHands));
    assert_eq!(Take::new(&[]).err(), Some(Unusable::NoSigner));
}

#[test]
fn each_sign_is_spotted_once_at_any_rate_with_jitter_and_dropouts() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        // Past 2³² milliseconds.
        let (mut now, period) = (5e6, 1.0 / f64::from(rng.u8(8..=60)));
        let mut spotter = Box::<Spotter>::default();
        for _ in 0..4 {
            let (start, length) = (now, 0.7 + rng.f64() * 7.0);
            let mut found = Vec::new();
            while now < start + length + 0.8 {
                let lost = (0.3..0.4).contains(&(now - start));
                let depth = if now > start + length { Some(1.3) } else { Some(0.2).filter(|_| !lost) };
                found.extend(
                    spotter
                        .push(&frame(now, depth, seed))
                        .map(|s| ([s.start, s.end, s.decided], s.frames.is_some())),
                );
                now += period * (0.7 + 0.6 * rng.f64());
            }
            let [([from, to, decided], true)] = found[..] else { panic!("seed {seed}: {found:?}") };
            assert!(
                (from.as_secs_f64() - start).abs() < 1e-6
                    && (start + length - to.as_secs_f64()) < 1.3 * period
            );
            assert!(decided - to <= WAIT_WHEN_LOST + Duration::from_secs_f64(1.3 * period));
        }
    }
}

#[test]
fn a_flicker_is_no_sign_and_nor_are_hands_that_stay_up() {
    let mut spotter = Box::<Spotter>::default();
    assert!((0..30).all(|i| spotter.push(&frame(f64::from(i) / 30.0, (i < 5).then_some(0.9), 0)).is_none()));
    assert!((30..9000).all(|i| spotter.push(&frame(f64::from(i) / 30.0, Some(0.5), 0)).is_none()));
    assert!(spotter.finish().is_some_and(|spotted| spotted.frames.is_none()));
    assert!(spotter.finish().is_none());
}

fn near(centre: &[f32], spread: f32, rng: &mut Rng) -> Vec<f32> {
    centre.iter().map(|value| value + (rng.f32() - 0.5) * spread).collect()
}

#[test]
fn every_classifier_finds_the_sign_whatever_the_numbers_of_examples() {
    let mut set = SupportSet::<Embedding>::default();
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        set.clear();
        let centres: Vec<Vec<f32>> =
            (0..rng.usize(1..30)).map(|_| near(&[0.0; EMBEDDING_LEN], 1.0, rng)).collect();
        for centre in &centres {
            set.add_sign(
                &(0..rng.usize(1..14)).map(|_| Embedding::new(&near(centre, 0.5, rng))).collect::<Vec<_>>(),
            )
            .unwrap();
        }
        let (sign, rule) = (rng.usize(..centres.len()), Rejection { weights: [0.0, 0.2, 0.02] });
        let [query, stranger] = [0.5, 50.0].map(|spread| Embedding::new(&near(&centres[sign], spread, rng)));
        for (classifier, name) in Classifier::ALL {
            let found = set.classify(&query, classifier).unwrap();
            assert!(found.sign == sign && rule.accepts(&found), "{name}, seed {seed}");
            assert!(!rule.accepts(&set.classify(&stranger, classifier).unwrap()));
        }
    }
}

#[test]
fn the_score_is_half_the_mean_and_half_the_nearest() {
    let mut set = SupportSet::<Embedding>::default();
    set.add_sign(&[Embedding::new(&[1.0, 0.0]), Embedding::new(&[0.0, 5.0])]).unwrap();
    let found = set.classify(&Embedding::new(&[2.0, 0.0]), Classifier::Blend).unwrap();
    assert!((found.score - (0.5f32.sqrt() + 1.0) / 2.0).abs() < 1e-5);
    assert!(set.add_sign(&vec![Embedding::new(&[1.0]); MAX_EXAMPLES - 1]).is_err());
    assert_eq!(set.classify(&Embedding::new(&[2.0, 0.0]), Classifier::Blend), Some(found));
}

#[test]
fn warping_forgives_timing_but_not_shape() {
    for seed in 0..20 {
        let mut dawdling = clip(30, seed);
        dawdling
            .iter_mut()
            .for_each(|frame| frame.at = Duration::from_secs_f32(frame.at.as_secs_f32().powf(1.4) * 3.0));
        let [even, dawdling, other] =
            [clip(30, seed), dawdling, clip(30, seed + 99)].map(|c| Trace::new(&Take::new(&c).unwrap()));
        assert!(even.similarity(&dawdling) > 0.97 && even.similarity(&other) < 0.9, "seed {seed}");
        assert_eq!(even.similarity(&dawdling), dawdling.similarity(&even));
        assert_eq!(Trace::from_bytes(even.as_bytes()), Some(even));
    }
}

#[test]
fn any_gloss_is_one_field_of_one_printable_line() {
    // The sum is that of Python's binascii.crc_hqx(b"7,SIGN,3,a%2Cb", 0xffff).
    assert_eq!(Message::Sign { id: 3, gloss: "a,b" }.to_line(7).unwrap(), "$7,SIGN,3,a%2Cb*601B\n");
    let mut rng = Rng::with_seed(0);
    for _ in 0..500 {
        let gloss: String = (0..MAX_GLOSS_BYTES / 4)
            .map(|_| if rng.bool() { rng.char(..) } else { rng.char(..'0') })
            .collect();
        let line = Message::Sign { id: i64::MAX, gloss: &gloss }.to_line(u16::MAX).unwrap();
        let body = line.strip_suffix('\n').unwrap();
        assert!(body.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
        let [_, _, _, _, escaped, _] = body.split(['$', ',', '*']).collect::<Vec<_>>()[..] else {
            panic!("{body}")
        };
        let mut parts = escaped.split('%');
        let plain = parts.next().unwrap().bytes();
        let rest = parts.flat_map(|part| {
            [u8::from_str_radix(&part[..2], 16).unwrap()].into_iter().chain(part[2..].bytes())
        });
        assert!(plain.chain(rest).eq(gloss.bytes()));
    }
    assert!(Message::Sign { id: i64::MAX, gloss: &"\n".repeat(MAX_GLOSS_BYTES) }.to_line(u16::MAX).is_ok());
}
