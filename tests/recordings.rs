//! Real people. `FEWSIGN_DATA` names a folder with the corpora that `docs/testing.md` lists.

use fewsign_corpus::Corpus;

use crate::common::*;

fn glosses(sandbox: &Sandbox, corpus: &str) -> Vec<String> {
    Corpus::open(&sandbox.path(corpus))
        .unwrap()
        .entries()
        .iter()
        .map(|entry| entry.label.gloss.clone())
        .collect()
}

#[test]
#[ignore = "needs FEWSIGN_DATA"]
fn signs_of_one_corpus_are_recognised_in_another() {
    let sandbox = Sandbox::with_data();
    sandbox.run("fewsign enroll --corpus data/novel");
    let (answers, truth) =
        (sandbox.run("fewsign classify data/other-corpus"), glosses(&sandbox, "data/other-corpus"));
    let right = answers.iter().zip(&truth).filter(|(answer, gloss)| answer["gloss"] == **gloss).count();
    assert!(right * 100 >= truth.len() * 95, "{right} of {}", truth.len());
}

#[test]
#[ignore = "needs FEWSIGN_DATA"]
fn the_starter_signs_give_right_glosses_from_an_office_camera() {
    let sandbox = Sandbox::with_data();
    let (mut right, mut wrong, mut offered) = (0, 0, 0);
    for entry in Corpus::open(&sandbox.path("data/video-office")).unwrap().entries() {
        let video = sandbox.path("data/video-office").join(entry.file().unwrap().file_name().unwrap());
        let events = json_lines(&succeed(sandbox.command("fewsign run --starter --input").arg(video)));
        let unknown = events.iter().filter(|event| event["event"] == "unknown");
        offered += usize::from(
            unknown.into_iter().any(|event| event["alternatives"][0]["gloss"] == entry.label.gloss),
        );
        for said in field(&events, "gloss") {
            *if said == entry.label.gloss { &mut right } else { &mut wrong } += 1;
        }
    }
    println!("{right} right, {wrong} wrong, {offered} offered as the first guess");
    assert!(right >= 5 && right + offered >= 13 && wrong == 0);
}

#[test]
#[ignore = "needs FEWSIGN_DATA"]
fn people_who_are_not_signing_give_no_gloss() {
    let events = Sandbox::with_data().run("fewsign run --starter --input data/video-no-signing");
    assert_eq!(field(&events, "gloss"), [""; 0]);
}

#[test]
#[ignore = "needs FEWSIGN_DATA"]
fn real_phrases_give_right_words_or_unknown() {
    let sandbox = Sandbox::with_data();
    sandbox.run("fewsign enroll --corpus data/phrase-signs");
    for (encoder, most_errors, most_wrong) in [("encoder.onnx", 31, 1), ("open.onnx", 35, 0)] {
        sandbox.use_encoder(encoder);
        let [mut words, mut errors, mut wrong, mut silent] = [0; 4];
        let verdicts = sandbox.run("fewsign classify --explain data/phrases");
        for (verdict, phrase) in verdicts.iter().zip(glosses(&sandbox, "data/phrases")) {
            let (events, meant) =
                (verdict["events"].as_array().unwrap(), phrase.split(' ').collect::<Vec<_>>());
            let said = field(events, "gloss");
            (words, errors) = (words + meant.len(), errors + strsim::generic_levenshtein(&meant, &said));
            wrong += said.iter().filter(|word| !meant.contains(word)).count();
            let is_complete = meant.iter().all(|word| said.contains(word));
            silent += usize::from(!is_complete && !field(events, "event").contains(&"unknown"));
        }
        println!(
            "{encoder}: {errors} errors in {words} words, {wrong} wrong words, {silent} signs lost silently"
        );
        assert!(words == 53 && errors <= most_errors && wrong <= most_wrong && silent == 0);
    }
}

#[test]
#[ignore = "needs FEWSIGN_DATA"]
fn people_who_talk_with_their_hands_give_no_gloss() {
    let sandbox = Sandbox::with_data();
    sandbox.run("fewsign enroll --corpus data/novel");
    assert_eq!(field(&sandbox.run("fewsign run --input data/talk"), "gloss"), [""; 0]);
}

/// Each signer's words are read with the letters of the other three.
#[test]
#[ignore = "needs FEWSIGN_DATA"]
fn words_are_spelled_with_other_peoples_letters() {
    let (sandbox, mut counts) = (Sandbox::with_data(), [0; 3]);
    for signer in ["0", "1"] {
        for (corpus, is_own) in [("letters", false), ("spelled", true)] {
            let clips = sandbox.recordings(&format!("data/{corpus}")).into_iter();
            let clips = clips.filter(|(label, _)| (label.signer == signer) == is_own);
            sandbox.corpus(corpus, clips.map(|(label, recording)| (label.gloss, recording)));
        }
        sandbox.run(&format!("fewsign enroll --store {signer}.db --corpus letters"));
        let report = sandbox
            .run(&format!("fewsign evaluate --store {signer}.db spelled --spell data/spelled/words.txt"));
        for line in report.iter().filter(|line| line["result"] == "sign") {
            for (count, name) in counts.iter_mut().zip(["right", "wrong", "missed"]) {
                *count += line[name].as_u64().unwrap();
            }
        }
    }
    println!("right, wrong and missed: {counts:?}");
    assert!(counts[0] >= 11 && counts[1] <= 2);
}
