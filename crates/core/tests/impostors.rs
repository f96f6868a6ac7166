//! Seeded property tests of the threshold's check against the taught signs.

use fastrand::Rng;
use fewsign_core::limits::EMBEDDING_LEN;
use fewsign_core::rejection::Rejection;
use fewsign_core::vocabulary::{Descriptor, Policy, Vocabulary};
use fewsign_core::{Articulation, Embedding};

const RULE: Rejection = Rejection { threshold: [0.5, 0.0, 0.0], confidence: [0.0; 5], background: 0.0 };
const TAUGHT: usize = 60;

fn near(centre: &[f32], spread: f32, rng: &mut Rng) -> Vec<f32> {
    centre.iter().map(|value| value + (rng.f32() - 0.5) * spread).collect()
}

/// Makes 100 signs, of which the first `2 * pairs` are near twins in pairs.
fn language(pairs: usize, rng: &mut Rng) -> Vec<Vec<f32>> {
    let mut signs: Vec<_> = (0..100).map(|_| near(&[0.0; EMBEDDING_LEN], 1.0, rng)).collect();
    for pair in signs.chunks_mut(2).take(pairs) {
        let shared = near(&[0.0; EMBEDDING_LEN], 1.1, rng);
        pair.fill_with(|| near(&shared, 1.0, rng));
    }
    signs
}

/// Teaches the first signs, and gives the per cent of the taught signs and of the others that are accepted. It gives them
/// before the vocabulary is calibrated, and after. The first `menu` signs are on the menu, and the first `typical` are tried.
fn accepted(signs: Vec<Vec<f32>>, [menu, typical]: [usize; 2], mut rng: Rng) -> [[usize; 2]; 2] {
    let run = move || {
        let mut take = |sign: &Vec<f32>| Descriptor {
            articulation: Articulation::default(),
            whole: Embedding::new(&near(sign, 0.5, &mut rng)),
            opening: None,
        };
        let mut vocabulary = Box::new(Vocabulary::new(RULE));
        for sign in &signs[..TAUGHT] {
            vocabulary.add_sign(&[take(sign), take(sign), take(sign)], 0).unwrap();
        }
        vocabulary.set_menu(|sign| sign < menu);
        let groups = [&signs[..TAUGHT], &signs[TAUGHT..]].map(|signs| signs.iter().map(&mut take).collect());
        let margins = |vocabulary: &Vocabulary<Embedding>| {
            groups.each_ref().map(|queries: &Vec<_>| {
                let found =
                    queries.iter().filter_map(|query| vocabulary.best_match(query, Policy::default()));
                100 * found.filter(|found| found.passes()).count() / queries.len()
            })
        };
        let before = margins(&vocabulary);
        vocabulary.calibrate(|sign| sign < typical);
        [before, margins(&vocabulary)]
    };
    // A vocabulary needs a large stack while it is made.
    std::thread::Builder::new().stack_size(1 << 28).spawn(run).unwrap().join().unwrap()
}

#[test]
fn twins_among_the_taught_signs_keep_most_untaught_twins_out() {
    let mut slipped = [0; 2];
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let mut signs = language(25, &mut rng);
        rng.shuffle(&mut signs);
        let [before, after] = accepted(signs, [TAUGHT; 2], rng);
        assert_eq!([before[0], after[0]], [100; 2], "seed {seed}");
        slipped = [slipped[0] + before[1], slipped[1] + after[1]];
    }
    assert!(slipped[0] >= 20 * 18 && slipped[1] <= 20 * 6, "{slipped:?}");
}

#[test]
fn one_pair_of_twins_or_twins_that_do_not_count_leave_the_threshold_alone() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let (pairs, counted) = [(1, [TAUGHT; 2]), (20, [6, TAUGHT]), (20, [TAUGHT, 6])][seed as usize % 3];
        let mut signs = language(pairs, &mut rng);
        // The first six signs have no taught twin, and each untaught sign is just near enough to one of them.
        signs[..TAUGHT].rotate_right(6);
        for untaught in TAUGHT..signs.len() {
            signs[untaught] = near(&signs[untaught % 6], 1.4, &mut rng);
        }
        let [before, after] = accepted(signs, counted, rng);
        assert!(before == after && before[1] > 50, "seed {seed}: {before:?}, {after:?}");
    }
}
