//! Seeded property tests of the core's logic.

mod common;

use std::time::Duration;

use common::frame;

use fastrand::Rng;
use fewsign_core::classifier::Classifier;
use fewsign_core::features::features;
use fewsign_core::landmarks::MISSING;
use fewsign_core::limits::*;
use fewsign_core::rejection::Rejection;

use fewsign_core::dtw::Template;
use fewsign_core::support::{Nearest, SupportSet};
use fewsign_core::*;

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
        assert!(Template::new(&take).similarity(&Template::new(&take)).is_finite());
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

fn add(set: &mut SupportSet<Embedding>, examples: &[Embedding]) -> bool {
    set.add_sign(examples.iter().cloned(), Articulation::default()).is_ok()
}

fn classify(set: &SupportSet<Embedding>, query: &Embedding, classifier: Classifier) -> Nearest {
    set.classify(query, &Articulation::default(), classifier, |_| Some(0.0)).unwrap()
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
            assert!(add(
                &mut set,
                &(0..rng.usize(1..14)).map(|_| Embedding::new(&near(centre, 0.5, rng))).collect::<Vec<_>>()
            ));
        }
        let (sign, rule) = (
            rng.usize(..centres.len()),
            Rejection {
                threshold: [0.0, 0.2, 0.02],
                confidence: [-5.0, 0.0, 0.0, 10.0, 0.0],
                background: 1.0,
            },
        );
        let [query, stranger] = [0.5, 50.0].map(|spread| Embedding::new(&near(&centres[sign], spread, rng)));
        for &classifier in Classifier::ALL {
            let [found, strange] = [&query, &stranger].map(|query| classify(&set, query, classifier));
            assert!(
                found.sign == sign && rule.margin(&found, 0.04) > 0.0 && Rejection::is_unambiguous(&found),
                "{classifier}, seed {seed}"
            );
            assert!(rule.margin(&strange, 0.04) < 0.0 && rule.confidence(&strange) < rule.confidence(&found));
            assert!(rule.margin(&strange, 0.01) < rule.margin(&strange, 0.04));
        }
    }
}

#[test]
fn a_review_or_a_refused_sign_leaves_the_set_as_it_was() {
    let (mut set, query) = (SupportSet::<Embedding>::default(), Embedding::new(&[2.0, 0.0]));
    assert!(add(&mut set, &[Embedding::new(&[1.0, 0.0]), Embedding::new(&[0.0, 5.0])]));
    let found = classify(&set, &query, Classifier::Blend);
    assert!((found.score - (0.5f32.sqrt() + 1.0) / 2.0 * 2f32.powf(0.25)).abs() < 1e-5);
    assert!(!add(&mut set, &vec![Embedding::new(&[1.0]); MAX_EXAMPLES - 1]));
    assert!(set.review(0, 0).unwrap().own.unwrap().score == 0.0 && set.review(0, 2).is_none());
    assert_eq!(classify(&set, &query, Classifier::Blend), found);
}

#[test]
fn crowding_lowers_a_score_and_an_idle_movement_vetoes_it() {
    let mut set = SupportSet::<Embedding>::default();
    assert!(add(&mut set, &[Embedding::new(&[1.0, 0.0])]));
    let [plain, crowded, idle] =
        [(0.0, 0.0), (0.5, 0.0), (0.0, 0.9)].map(|(training_signs, idle_movements)| {
            classify(
                &set,
                &Embedding::new(&[1.0, 1.0]).with_cohort(Cohort { training_signs, idle_movements }),
                Classifier::Blend,
            )
        });
    assert!(
        crowded.score < plain.score && Rejection::is_unambiguous(&plain) && !Rejection::is_unambiguous(&idle)
    );
}

#[test]
fn warping_forgives_timing_but_not_shape() {
    for seed in 0..20 {
        let mut dawdling = clip(30, seed);
        dawdling
            .iter_mut()
            .for_each(|frame| frame.at = Duration::from_secs_f32(frame.at.as_secs_f32().powf(1.4) * 3.0));
        let [even, dawdling, other] =
            [clip(30, seed), dawdling, clip(30, seed + 99)].map(|c| Template::new(&Take::new(&c).unwrap()));
        assert!(even.similarity(&dawdling) > 0.97 && even.similarity(&other) < 0.9, "seed {seed}");
        assert_eq!(even.similarity(&dawdling), dawdling.similarity(&even));
        let mut bytes = Vec::new();
        even.write(&mut bytes);
        assert_eq!(Template::from_bytes(&bytes), Some(even));
    }
}

#[test]
fn what_every_sign_has_in_common_counts_against_a_match() {
    let mut set = SupportSet::<Embedding>::default();
    let rule = Rejection { background: 1.0, ..Rejection::default() };
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let shared = near(&[0.0; EMBEDDING_LEN], 1.5, rng);
        let [plain, alike] = [&[0.0; EMBEDDING_LEN][..], &shared].map(|centre| {
            set.clear();
            let signs: Vec<_> = (0..20).map(|_| Embedding::new(&near(centre, 2.0, rng))).collect();
            assert!(signs.chunks(1).all(|sign| add(&mut set, sign)));
            let found = classify(&set, &signs[0], Classifier::Blend);
            found.score - rule.normalised(&found)
        });
        assert!(plain.abs() < 0.08 && alike > 0.09, "seed {seed}: {plain}, {alike}");
    }
}
