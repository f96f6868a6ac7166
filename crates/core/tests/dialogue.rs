//! Seeded property tests of menus, N-best lists and fingerspelling.

mod common;

use std::convert::Infallible;
use std::time::Duration;

use common::frame;
use fastrand::Rng;
use fewsign_core::limits::EMBEDDING_LEN;
use fewsign_core::rejection::Rejection;
use fewsign_core::spelling::{Letter, Lexicon, Word};
use fewsign_core::spotter::Scorer;
use fewsign_core::vocabulary::{Descriptor, Match, Policy, Vocabulary};
use fewsign_core::*;

const LETTERS: u8 = 12;

struct NoSigns;

impl Scorer for NoSigns {
    type Error = Infallible;

    fn best_match(&mut self, _: &Take) -> Result<Option<Match>, Infallible> {
        Ok(None)
    }

    fn usual_length(&self) -> Duration {
        Duration::ZERO
    }
}

fn letter(shape: u8) -> Letter {
    let frames: Vec<Frame> =
        (0..15).map(|step| frame(f64::from(step) / 15.0, Some(0.1), shape.into())).collect();
    let mut letter = Letter::default();
    let Ok(()) = letter.add_example(&Take::new(&frames).unwrap(), |_| Ok::<_, Infallible>(None));
    letter
}

/// No letter is next to itself, because these hands do not move between two letters.
fn word(rng: &mut Rng) -> Vec<u8> {
    let mut letters: Vec<u8> = (0..rng.usize(1..7)).map(|_| rng.u8(..LETTERS)).collect();
    letters.dedup();
    letters
}

#[test]
fn a_word_of_the_list_is_read_once_at_any_rate_and_pace() {
    let alphabet: Vec<Letter> = (0..LETTERS).map(letter).collect();
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let list: Vec<Vec<u8>> = (0..rng.usize(1..300)).map(|_| word(rng)).collect();
        let words = list.iter().map(|word| Word {
            text: format!("{word:?}"),
            letters: word.iter().copied().map(Some).collect(),
        });
        let mut session = Session::default();
        session.set_lexicon(Some(Lexicon::new(alphabet.clone(), words.collect())));

        let (meant, period, pace) =
            (rng.choice(&list).unwrap(), 1.0 / f64::from(rng.u8(10..=60)), 0.5 + rng.f64() * 2.0);
        for at in
            (0..).map(|step| f64::from(step) * period).take_while(|at| *at < pace * meant.len() as f64 + 1.0)
        {
            let shown = meant
                .get((at / pace) as usize)
                .map_or(frame(at, None, 0), |&shape| frame(at, Some(0.1), shape.into()));
            let Ok(()) = session.push(&Input::Frame(shown), &mut NoSigns);
        }
        let events: Vec<_> =
            session.take_events().into_iter().filter(|event| event.movement().is_some()).collect();
        assert!(
            matches!(&events[..], [only] if only.text() == Some(&format!("{meant:?}"))),
            "seed {seed}: {meant:?} gave {events:?}"
        );
    }
}

#[test]
fn guesses_are_on_the_menu_and_their_chances_add_up_to_one_at_most() {
    let run = || {
        let rejection = Rejection {
            threshold: [0.0, 0.2, 0.02],
            confidence: [-3.0, -1.0, 0.0, 10.0, 5.0],
            background: 1.0,
        };
        let mut vocabulary = Box::new(Vocabulary::new(rejection));
        for seed in 0..60 {
            let rng = &mut Rng::with_seed(seed);
            // Few dimensions make the signs crowd each other.
            let mut random = || {
                let values: Vec<f32> = (0..EMBEDDING_LEN / 32).map(|_| rng.f32() - 0.5).collect();
                Descriptor {
                    articulation: Articulation::default(),
                    whole: Embedding::new(&values),
                    opening: None,
                }
            };
            let (signs, query): (Vec<_>, _) = ((0..seed + 1).map(|_| random()).collect(), random());
            vocabulary.clear();
            signs.iter().for_each(|sign| vocabulary.add_sign(std::slice::from_ref(sign), 1).unwrap());
            let nearest = vocabulary.best_match(&query, Policy::default()).unwrap();
            assert_eq!(vocabulary.n_best(&query)[0], (nearest.sign, nearest.confidence));

            let menu: Vec<usize> =
                (0..signs.len()).filter(|&sign| sign == nearest.sign || rng.f32() < 0.2).collect();
            vocabulary.set_menu(|sign| menu.contains(&sign));
            let (listed, guesses) =
                (vocabulary.best_match(&query, Policy::default()).unwrap(), vocabulary.n_best(&query));
            assert!(listed.sign == nearest.sign && listed.margin >= nearest.margin, "seed {seed}");
            assert!(
                guesses.len() == menu.len().min(4) && guesses.iter().all(|guess| menu.contains(&guess.0))
            );
            assert!(guesses.iter().map(|guess| guess.1).sum::<f32>() <= 1.0 + 1e-6);
        }
    };
    std::thread::Builder::new().stack_size(1 << 28).spawn(run).unwrap().join().unwrap();
}
