//! Movements that must give no word: untaught signs, and other people's hands.

use fewsign_signer::{Film, Sign};

use crate::common::*;

const SIGNS: [Sign; 7] =
    [Sign::Wave, Sign::Point, Sign::Two, Sign::Wide, Sign::Knock, Sign::Cross, Sign::Held(3)];
const SEEDS: usize = 6;

#[test]
fn in_small_stores_the_teachers_untaught_signs_get_no_gloss_unless_they_have_a_near_twin() {
    let sandbox = Sandbox::new();
    sandbox.takes("films", &SIGNS, 100..100 + SEEDS as u64);
    sandbox.run("fewsign extract films -o points");
    let takes = sandbox.recordings("points");
    let (mut slipped, mut right, mut taught) = (Vec::new(), 0, 0);
    // Each bit of a set stands for a sign.
    for set in (1..1usize << SIGNS.len()).filter(|set| [1, 3].contains(&set.count_ones())) {
        let is_taught =
            |gloss: &str| (0..SIGNS.len()).any(|sign| set >> sign & 1 == 1 && SIGNS[sign].name() == gloss);
        let (examples, queries): (Vec<_>, Vec<_>) = takes
            .iter()
            .enumerate()
            .partition(|(place, take)| is_taught(&take.0.gloss) && (place + set) % SEEDS <= set % 3);
        for (folder, clips) in [("examples", &examples), ("queries", &queries)] {
            let clips = clips.iter().map(|(_, (label, recording))| (label.gloss.clone(), recording.clone()));
            sandbox.corpus(&format!("{folder}{set}"), clips);
        }
        sandbox.run(&format!("fewsign enroll --store {set}.db --corpus examples{set}"));
        let verdicts = sandbox.run(&format!("fewsign classify --explain --store {set}.db queries{set}"));
        assert_eq!(verdicts.len(), queries.len());
        for ((_, (label, _)), verdict) in queries.iter().zip(&verdicts) {
            let said = field(verdict["events"].as_array().unwrap(), "gloss");
            taught += usize::from(is_taught(&label.gloss));
            right += usize::from(said == [&label.gloss]);
            slipped.extend(
                said.iter()
                    .filter(|&&said| said != label.gloss)
                    .map(|said| format!("{} as {said}", label.gloss)),
            );
        }
    }
    assert_eq!(right, taught);
    // These two differ only in that `cross` moves inwards first. One that is not taught is still taken for the other.
    slipped.retain(|slip| !["cross as wide", "wide as cross"].contains(&slip.as_str()));
    assert!(slipped.is_empty(), "{slipped:?}");
}

#[test]
fn a_hand_that_signs_behind_the_signer_gives_no_word() {
    let (sandbox, mut said) = (Sandbox::with_store(), Vec::new());
    sandbox.configure("pinned = true");
    let signers = [
        Film::new(&[], 1).delayed(3.0),
        Film::new(&[], 1).at_a_desk().delayed(3.0),
        Film::new(&[Sign::Point], 2),
    ];
    for (index, signer) in signers.into_iter().enumerate() {
        for (right, walk) in [(-40.0, 0.0), (-110.0, 0.0), (60.0, -120.0), (-260.0, 120.0)] {
            for sign in [Sign::Wave, Sign::Two] {
                let other =
                    Film::new(&[sign], 3).mirrored().placed(right - 120.0, 0.8).walking(walk).delayed(0.4);
                sandbox.film("in.y4m", &signer.clone().with(other), 15);
                let events = sandbox.run("fewsign run --input in.y4m");
                let wrong =
                    field(&events, "gloss").into_iter().filter(|&gloss| gloss != "point" || index < 2);
                said.extend(wrong.map(|gloss| format!("{gloss}, behind signer {index} at {right}")));
            }
        }
    }
    assert!(said.is_empty(), "{said:?}");
}
