//! Seeded property tests of the spotter, with dynamic time warping as its scorer.

mod common;

use std::convert::Infallible;
use std::time::Duration;

use common::frame;
use fastrand::Rng;
use fewsign_core::dtw::{REJECTION, Template};
use fewsign_core::landmarks::MISSING;
use fewsign_core::presence::{Change, Presence};
use fewsign_core::spotter::*;
use fewsign_core::vocabulary::*;
use fewsign_core::*;

/// Past 2³² milliseconds.
const LATE: f64 = 5e6;

/// Three signs of a second each, and how often it has been asked.
struct Taught(Box<Vocabulary<Template>>, usize);

fn describe(take: &Take) -> Descriptor<Template> {
    Descriptor {
        articulation: Articulation::of(take),
        whole: Template::new(take),
        opening: Some(Template::new(&take.opening())),
    }
}

impl Scorer for Taught {
    type Error = Infallible;

    fn best_match(&mut self, take: &Take) -> Result<Option<Match>, Infallible> {
        self.1 += 1;
        Ok(self.0.best_match(&describe(take), Policy::default()))
    }

    fn usual_length(&self) -> Duration {
        self.0.usual_length()
    }
}

/// A hand of the sign's own shape, on the sign's own path, at a share of the way.
fn signing(sign: u64, share: f64, seconds: f64) -> Frame {
    let angle = (share * 4.0) as f32 + sign as f32 * 2.0;
    let mut frame = frame(seconds, Some(0.1 + 0.4 * angle.sin()), sign);
    if sign >= 3 {
        // Untaught signs are two-handed.
        let other = common::frame(seconds, Some(-0.3), 9).points;
        frame.points[Side::Left.hand()].copy_from_slice(&other[Side::Right.hand()]);
    }
    frame.points[Side::Right.hand()].iter_mut().for_each(|point| point.x += 0.08 * angle.cos());
    frame
}

/// A vocabulary needs a large stack while it is made.
fn with_scorer(test: impl FnOnce(&mut Taught) + Send + 'static) {
    let run = move || {
        let mut vocabulary = Box::new(Vocabulary::new(REJECTION));
        for sign in 0..3 {
            let frames: Vec<Frame> =
                (0..=30).map(|i| f64::from(i) / 30.0).map(|at| signing(sign, at, at)).collect();
            vocabulary.add_sign(&[describe(&Take::new(&frames).unwrap())], 1).unwrap();
        }
        test(&mut Taught(vocabulary, 0));
    };
    std::thread::Builder::new().stack_size(1 << 28).spawn(run).unwrap().join().unwrap();
}

/// Its length, and its frame at a share of that and at a time.
type Part<'a> = (f64, &'a dyn Fn(f64, f64) -> Frame);

/// Plays parts at a rate from 8 to 60 with jitter. Returns each decision and its time.
fn play(
    scorer: &mut impl Scorer<Error = Infallible>,
    rng: &mut Rng,
    parts: &[Part],
) -> Vec<(Detection, f64)> {
    let (mut spotter, mut found) = (Box::<Spotter>::default(), Vec::new());
    let (mut now, mut start, period) = (LATE, LATE, 1.0 / f64::from(rng.u8(8..=60)));
    for (length, part) in parts {
        while now < start + length {
            let Ok(()) =
                spotter.push(&part((now - start) / length, now), scorer, |one| found.push((one, now - LATE)));
            now += period * (0.7 + 0.6 * rng.f64());
        }
        start += length;
    }
    assert!(!spotter.is_busy());
    found
}

fn down(_: f64, at: f64) -> Frame {
    frame(at, Some(1.3), 0)
}

fn signs(found: &[(Detection, f64)]) -> Vec<Option<u64>> {
    found.iter().map(|(detection, _)| detection.matched.ok().map(|matched| matched.sign as u64)).collect()
}

#[test]
fn a_lone_sign_is_reported_once_and_soon_at_any_rate_with_a_dropout() {
    with_scorer(|scorer| {
        for seed in 0..80 {
            let rng = &mut Rng::with_seed(seed);
            let (sign, length) = (rng.u64(..4), 0.8 + rng.f64() * 0.7);
            let blurred = |share: f64, at| {
                if (0.4..0.5).contains(&share) { frame(at, None, 0) } else { signing(sign, share, at) }
            };
            let found =
                play(scorer, rng, &[(length, &blurred), (0.8, &down), (length, &blurred), (0.8, &down)]);
            assert_eq!(signs(&found), [(sign < 3).then_some(sign); 2], "seed {seed}");
            assert!(found[0].1 < length + WAIT_WHEN_LOST.as_secs_f64() + 0.17, "seed {seed}");
        }
    });
}

#[test]
fn a_phrase_is_reported_in_order_with_spans_that_do_not_overlap() {
    with_scorer(|scorer| {
        for seed in 0..60 {
            let rng = &mut Rng::with_seed(seed);
            let phrase: Vec<u64> =
                std::iter::successors(Some(0), |last| Some((last + rng.u64(1..3)) % 3)).take(14).collect();
            let fluent =
                |share: f64, at| signing(phrase[(share * 14.0) as usize], (share * 14.0).fract(), at);
            let length = 14.0 * (0.85 + rng.f64() * 0.4);
            let found = play(scorer, rng, &[(length, &fluent), (0.8, &down)]);
            assert_eq!(signs(&found), phrase.iter().copied().map(Some).collect::<Vec<_>>(), "seed {seed}");
            assert!(found.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start));
            assert!(
                found.iter().all(|(detection, at)| at + LATE - detection.end.as_secs_f64() < 1.5),
                "seed {seed}"
            );
        }
    });
}

#[test]
fn a_phrase_is_read_at_twice_the_taught_speed() {
    with_scorer(|scorer| {
        let (mut said, mut meant) = (0, 0);
        for seed in 0..60 {
            let rng = &mut Rng::with_seed(seed);
            let phrase: Vec<u64> =
                std::iter::successors(Some(0), |last| Some((last + rng.u64(1..3)) % 3)).take(3).collect();
            let fast = |share: f64, at| signing(phrase[(share * 3.0) as usize], (share * 3.0).fract(), at);
            let found: Vec<u64> =
                signs(&play(scorer, rng, &[(1.5, &fast), (0.8, &down)])).into_iter().flatten().collect();
            let mut rest = phrase.iter();
            assert!(
                found.iter().all(|sign| rest.any(|next| next == sign)),
                "seed {seed}: {found:?} for {phrase:?}"
            );
            (said, meant) = (said + found.len(), meant + phrase.len());
        }
        assert!(said * 100 >= meant * 95, "{said} of {meant}");
    });
}

/// Gives each window the sign, the margin and the probability of several signs that a script gives for its start and end.
struct Scripted<F>(F);

impl<F: Fn(f64, f64) -> (usize, f64, f32)> Scorer for Scripted<F> {
    type Error = Infallible;

    fn best_match(&mut self, take: &Take) -> Result<Option<Match>, Infallible> {
        let start = take.start().as_secs_f64() - LATE;
        let (sign, margin, several_signs) = self.0(start, start + take.length().as_secs_f64());
        Ok(Some(Match {
            sign,
            confidence: 1.0,
            margin: margin as f32,
            needed_margin: 0.0,
            unambiguous: true,
            has_rival: false,
            length: self.usual_length(),
            longer_sign: None,
            several_signs,
        }))
    }

    fn usual_length(&self) -> Duration {
        Duration::from_secs(1)
    }
}

type Script = fn(f64, f64) -> (usize, f64, f32);

fn two_movements_give(allowed: &'static [&[Option<u64>]], script: Script) {
    a_short_and_a_long_movement_give(0.8, allowed, script);
}

/// Plays a movement of `short` seconds and one of a second, in either order, and expects one of the `allowed`
/// results. The script is told how many seconds of each a window holds.
fn a_short_and_a_long_movement_give(short: f64, allowed: &'static [&[Option<u64>]], script: Script) {
    with_scorer(move |_| {
        for seed in 0..40 {
            let mut parts: [Part; 3] = [
                (short, &|share, at| signing(1, share, at)),
                (1.0, &|share, at| signing(0, share, at)),
                (0.8, &down),
            ];
            let swapped = seed % 2 == 1;
            if swapped {
                parts.swap(0, 1);
            }
            let join = parts[0].0;
            let mut scorer = Scripted(|start: f64, end: f64| {
                let [first, second] =
                    [end.min(join) - start, end - start.max(join)].map(|held| held.max(0.0));
                if swapped { script(second, first) } else { script(first, second) }
            });
            let mut found = signs(&play(&mut scorer, &mut Rng::with_seed(seed), &parts));
            if swapped {
                found.reverse();
            }
            assert!(allowed.contains(&&found[..]), "seed {seed}: {found:?}");
        }
    });
}

#[test]
fn a_short_untaught_sign_beside_a_taught_one_is_unknown() {
    two_movements_give(&[&[None, Some(0)]], |short, long| (0, long - short - 0.5, 0.0));
}

#[test]
fn a_movement_that_hardly_spoils_a_match_is_unknown_only_if_it_looks_like_another_sign() {
    two_movements_give(&[&[Some(0)]], |short, long| (0, long.min(0.8) - 0.71 - short / 100.0, 0.0));
    two_movements_give(&[&[None, Some(0)]], |short, long| {
        (0, long.min(0.8) - 0.71 - short / 100.0, f32::from(short.min(long) > 0.25))
    });
}

#[test]
fn a_movement_too_short_for_a_sign_is_unknown_if_the_encoder_finds_two_signs() {
    a_short_and_a_long_movement_give(0.24, &[&[None, Some(0)]], |short, long| {
        (0, long.min(0.6) - 0.45, f32::from(short > 0.05 && long > 0.25))
    });
}

#[test]
fn a_weak_match_in_part_of_a_movement_is_reported_only_in_a_phrase() {
    two_movements_give(&[&[None]], |short, long| (0, long.min(0.6) - 0.54 - (short - 0.2).max(0.0), 0.0));
    two_movements_give(&[&[None, Some(0)]], |short, long| {
        (0, long.min(0.6) - 0.54 - (short - 0.2).max(0.0), f32::from(short.min(long) > 0.25))
    });
}

#[test]
fn a_taught_sign_does_not_vanish_in_a_window_that_its_neighbour_matches() {
    two_movements_give(&[&[Some(1), Some(0)], &[None, Some(0)]], |short, long| match long < 0.3 {
        true => (1, short.min(0.5) - 0.41, 0.0),
        false => (0, long.min(0.8) - 0.71, 0.0),
    });
}

#[test]
fn an_interrupted_sign_is_unknown() {
    with_scorer(|scorer| {
        let (mut spotter, mut found) = (Box::<Spotter>::default(), Vec::new());
        for at in (0..24).map(|frame| f64::from(frame) / 30.0) {
            let Ok(()) = spotter.push(&signing(0, at, at), scorer, |one| found.push(one));
        }
        for _ in 0..2 {
            let Ok(()) = spotter.interrupt(scorer, |one| found.push(one));
        }
        assert!(
            matches!(
                found[..],
                [Detection { matched: Err(UnknownReason::HandsLost), start: Duration::ZERO, .. }]
            ),
            "{found:?}"
        );
    });
}

#[test]
fn a_pause_neither_splits_nor_doubles_a_sign() {
    with_scorer(|scorer| {
        for seed in 0..80 {
            let rng = &mut Rng::with_seed(seed);
            let (sign, stop, pause) = (rng.u64(..3), 0.2 + rng.f64() * 0.8, 0.3 + rng.f64() * 1.9);
            let part =
                |from: f64, to: f64| move |share: f64, at| signing(sign, from + share * (to - from), at);
            let parts: [Part; 4] = [
                (stop, &part(0.0, stop)),
                (pause, &part(stop, stop)),
                (1.0 - stop, &part(stop, 1.0)),
                (0.8, &down),
            ];
            assert_eq!(
                signs(&play(scorer, rng, &parts)).into_iter().flatten().collect::<Vec<_>>(),
                [sign],
                "seed {seed}"
            );
        }
    });
}

#[test]
fn a_frame_costs_no_more_however_long_the_hands_are_up() {
    with_scorer(|scorer| {
        let (mut spotter, mut found) = (Box::<Spotter>::default(), Vec::new());
        for at in (0..30 * 120).map(|i| f64::from(i) / 30.0) {
            scorer.1 = 0;
            let Ok(()) = spotter.push(&signing(7, at, at), scorer, |one| found.push(one));
            assert!(scorer.1 <= 8);
        }
        let Ok(()) = spotter.finish(scorer, |one| found.push(one));
        assert!(
            matches!(
                found[..],
                [Detection { matched: Err(UnknownReason::UnlikeAnything), start: Duration::ZERO, .. }]
            ),
            "{found:?}"
        );
    });
}

#[test]
fn a_flicker_or_resting_hands_give_nothing() {
    with_scorer(|scorer| {
        let rng = &mut Rng::with_seed(0);
        assert!(play(scorer, rng, &[(0.15, &|share, at| signing(0, share, at)), (0.8, &down)]).is_empty());
        assert!(play(scorer, rng, &[(30.0, &|_, at| frame(at, Some(0.9), 0))]).is_empty());
    });
}

#[test]
fn any_frames_at_any_times_are_survived() {
    with_scorer(|scorer| {
        for seed in 0..40 {
            let (mut rng, mut spotter, mut presence) =
                (Rng::with_seed(seed), Box::<Spotter>::default(), Presence::default());
            let (mut at, mut share, mut present, mut last_end) = (0.0, 0.0, false, Duration::ZERO);
            let [spoilt, gone, still] = [(); 3].map(|()| rng.f32().powi(3));
            for _ in 0..1500 {
                at +=
                    [0.0, 0.001, 0.03, 0.03, 0.07, 0.3, 12.0 * f64::from(rng.u8(..20) == 0)][rng.usize(..7)];
                share += if rng.f32() < still * 4.0 { 0.0 } else { 0.05 };
                let mut frame = signing(share as u64 % 4, share % 1.0, at);
                if rng.f32() < gone {
                    frame.points[33..].fill(MISSING);
                }
                if rng.f32() < spoilt {
                    frame.points[[11, 12, 63, 58][rng.usize(..4)]].x =
                        [f32::NAN, f32::INFINITY, -3e38, 7.0][rng.usize(..4)];
                }
                let Ok(()) = spotter.push(&frame, scorer, |one| {
                    assert!(
                        last_end <= one.start && one.start <= one.end && one.end <= frame.at,
                        "seed {seed}: {one:?}"
                    );
                    last_end = one.end;
                });
                if let Some(change) = presence.push(&frame) {
                    assert_eq!(present, change != Change::Arrived);
                    present = change != Change::Left;
                }
            }
        }
    });
}

/// An arm that is up, with no hand to be seen.
fn unseen(_: f64, at: f64) -> Frame {
    let mut frame = frame(at, None, 0);
    frame.points[Side::Right.wrist()] = Point::new(0.45, 0.45);
    frame
}

#[test]
fn a_sign_whose_hand_is_not_seen_is_unknown_once_beside_any_other() {
    with_scorer(|scorer| {
        let (sign, glimpse): (Part, Part) =
            ((1.0, &|share, at| signing(0, share, at)), (0.15, &|_, at| signing(0, 0.0, at)));
        let (hidden, blurred, rest): (Part, Part, Part) = ((2.0, &unseen), (0.2, &unseen), (0.8, &down));
        for (parts, meant) in [
            (&[hidden, rest][..], &[None][..]),
            (&[glimpse, hidden, rest], &[None]),
            (&[hidden, sign, rest], &[None, Some(0)]),
            (&[sign, hidden, rest], &[Some(0), None]),
            (&[sign, hidden, sign, rest], &[Some(0), None, Some(0)]),
            (&[blurred, sign, blurred, rest], &[Some(0)]),
        ] {
            for seed in 0..20 {
                let found = play(scorer, &mut Rng::with_seed(seed), parts);
                assert_eq!(signs(&found), meant, "seed {seed}");
                assert!(
                    found.iter().all(|one| one
                        .0
                        .matched
                        .err()
                        .is_none_or(|why| why == UnknownReason::HandsLost))
                );
            }
        }
    });
}

/// Plays one movement for 2.4 times its taught length. The script is told whether a window lies across its middle.
fn a_long_movement_gives(meant: &'static [Option<u64>], margin: fn(bool) -> f64) {
    with_scorer(move |_| {
        for seed in 0..40 {
            let mut scorer = Scripted(|start: f64, end: f64| {
                let is_long = end - start > 1.6;
                (0, if is_long { -0.3 } else { margin(start < 0.95 && end > 1.45) }, 0.0)
            });
            let parts: [Part; 2] = [(2.4, &|share, at| signing(0, share * 2.4, at)), (0.8, &down)];
            let said = signs(&play(&mut scorer, &mut Rng::with_seed(seed), &parts));
            assert_eq!(said, meant, "seed {seed}");
        }
    });
}

#[test]
fn a_sign_is_reported_twice_only_if_there_is_a_break_between_the_two() {
    a_long_movement_gives(&[Some(0), Some(0)], |across| if across { -0.1 } else { 0.3 });
    a_long_movement_gives(&[Some(0), None], |_| 0.3);
}
