//! The store keeps what was taught.

mod common;

use std::os::unix::fs::PermissionsExt;

use common::*;
use fewsign_corpus::{Content, Corpus, Label, Writer};
use fewsign_puppet::{Film, Sign};
use rusqlite::Connection;

/// Adds `wave`, a landmark corpus of one clip.
fn with_wave(desk: Desk) -> Desk {
    desk.takes("videos", &[Sign::Wave], 30..31);
    desk.run("fewsign extract videos -o wave");
    desk
}

/// That clip again, under each gloss.
fn repeat_wave(desk: &Desk, folder: &str, glosses: impl IntoIterator<Item = String>) {
    let corpus = Corpus::open(&desk.path("wave")).unwrap();
    let Content::Landmarks(mut recording) = corpus.content(&corpus.entries()[0]).unwrap() else { panic!() };
    recording.rows = recording.rows[15..20].into();
    let mut writer = Writer::new(&desk.path(folder)).unwrap();
    glosses.into_iter().for_each(|gloss| {
        writer.add(&Label { clip: "007".into(), gloss, ..Label::default() }, &recording).unwrap()
    });
    writer.finish().unwrap();
}

/// Never remake this fixture: every later release must open it as it is.
#[test]
fn a_store_of_the_first_release_opens_whole_with_any_matcher() {
    let desk = Desk::with_store();
    let signs = desk.run("fewsign signs list");
    assert_eq!(field(&signs, "gloss"), ["wave", "point", "two", "wide"]);
    assert!(signs.iter().zip(1..).all(|(sign, id)| sign["id"] == id && sign["examples"] == 3));
    desk.takes("videos", &[Sign::Wave, Sign::Point, Sign::Two, Sign::Wide], 31..32);
    desk.run("fewsign extract videos -o queries");
    let classifiers =
        fewsign_core::classifier::Classifier::ALL.map(|(_, name)| format!("classifier = '{name}'"));
    for settings in ["matcher = 'dtw'".to_owned()].iter().chain(&classifiers) {
        desk.configure(settings);
        assert_eq!(
            field(&desk.run("fewsign run --input queries"), "gloss"),
            ["point", "two", "wave", "wide"],
            "{settings}"
        );
    }
    // Its embeddings were saved, but it is migrated only when its signs change.
    let version = || {
        Connection::open(desk.path("signs.db"))
            .unwrap()
            .pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))
            .unwrap()
    };
    assert_eq!(version(), 1);
    desk.run("fewsign signs rename two 2");
    assert_eq!(version(), 2);
}

/// Nor this one.
#[test]
fn a_store_of_the_second_release_opens_whole() {
    let desk = Desk::new();
    desk.write("signs.db", std::fs::read(root().join("tests/fixtures/store-v2.db")).unwrap());
    assert_eq!(field(&desk.run("fewsign status"), "fingerprint"), ["6f20d1f1f3da"]);
    desk.run("fewsign signs restore two");
    desk.film("in.y4m", &Film::new(&[Sign::Wave, Sign::Knock, Sign::Two], 32), 15);
    assert_eq!(field(&desk.run("fewsign run --input in.y4m"), "gloss"), ["wave", "two"]);
}

#[test]
fn a_store_that_cannot_be_written_is_embedded_in_memory() {
    let desk = with_wave(Desk::with_store());
    // Root may write anywhere, so the file says of itself that it must not be written.
    let mut bytes = desk.read("signs.db");
    bytes[18] = 3;
    desk.write("signs.db", &bytes);
    desk.configure("matcher = 'dtw'");
    assert_eq!(field(&desk.run("fewsign classify wave"), "gloss"), ["wave"]);
    assert!(desk.read("signs.db") == bytes);
    desk.refuses("fewsign signs remove wave", "access is denied");
}

#[test]
fn a_new_store_is_private_and_run_makes_none() {
    let desk = with_wave(Desk::new());
    let events = desk.run("fewsign run --input wave");
    assert!(
        events[0]["fault"] == "no_signs"
            && field(&events, "gloss").is_empty()
            && !desk.path("signs.db").exists()
    );
    desk.refuses("fewsign classify wave", "has no signs");
    desk.refuses("fewsign signs list", "no store");
    desk.run("fewsign enroll --corpus wave --store deep/er/signs.db");
    assert_eq!(desk.path("deep/er/signs.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn removal_is_all_or_nothing_and_ids_are_never_reused() {
    let desk = with_wave(Desk::with_store());
    desk.refuses("fewsign signs remove wave Wide", "no sign \"Wide\"");
    desk.run("fewsign signs remove wave wide");
    assert_eq!(field(&desk.run("fewsign run --input wave"), "event"), ["signer_arrived", "unknown"]);
    assert_eq!(desk.run("fewsign enroll --corpus wave")[0]["id"], 5);
    assert_eq!(field(&desk.run("fewsign signs list"), "gloss"), ["point", "two", "wave"]);
}

#[test]
fn a_movement_can_be_taught_to_give_nothing() {
    let desk = with_wave(Desk::with_store());
    desk.refuses("fewsign enroll --corpus wave --ignore", "taught without --ignore");
    desk.run("fewsign signs remove wave");
    desk.run("fewsign enroll --corpus wave --ignore");
    assert_eq!(field(&desk.run("fewsign run --input wave"), "event"), ["signer_arrived"]);
}

#[test]
fn glosses_come_back_exactly_and_twins_are_not_guessed_between() {
    let desk = with_wave(Desk::new());
    let glosses =
        ["01118", "Accept", "accept", "what#1", "a,\"b\"\n;", "'); DROP TABLE signs; --", "ありがとう"];
    repeat_wave(&desk, "odd", glosses.map(String::from));
    desk.run("fewsign enroll --corpus odd");
    assert_eq!(field(&desk.run("fewsign signs list"), "gloss"), glosses);
    let answer = &desk.run("fewsign classify odd")[0];
    assert!(answer["clip"] == "007" && answer["gloss"].is_string() && answer["accepted"] == false);
}

#[test]
fn a_full_store_refuses_more() {
    let desk = with_wave(Desk::with_store());
    repeat_wave(&desk, "many", (0..2044).map(|number| number.to_string()));
    desk.run("fewsign enroll --corpus many");
    desk.refuses("fewsign enroll extra videos/wave/30.y4m", "room for 2048 signs");
    assert_eq!(desk.run("fewsign enroll --corpus wave")[0]["examples"], 4);
}

#[test]
fn commands_at_the_same_time_lose_nothing() {
    let desk = with_wave(Desk::new());
    std::thread::scope(|scope| {
        (0..6).for_each(|_| drop(scope.spawn(|| desk.run("fewsign enroll --corpus wave"))))
    });
    assert_eq!(desk.run("fewsign signs list")[0]["examples"], 6);
}

#[test]
fn another_file_is_never_taken_for_a_store() {
    let desk = Desk::with_store();
    desk.film("in.y4m", &Film::new(&[Sign::Wave], 1), 10);
    let good = desk.read("signs.db");
    Connection::open(desk.path("other.db")).unwrap().execute_batch("CREATE TABLE signs (road TEXT)").unwrap();
    Connection::open(desk.path("signs.db")).unwrap().pragma_update(None, "user_version", 999).unwrap();
    for (bytes, cause) in [
        (desk.read("signs.db"), "newer release"),
        (desk.read("other.db"), "not a Fewsign store"),
        (b"my notes".repeat(99), "not a Fewsign store"),
        (b"\n".into(), "not a Fewsign store"),
        (good[..good.len() / 2].into(), "damaged"),
    ] {
        desk.write("signs.db", bytes);
        for command in
            ["run --input in.y4m", "classify in.y4m", "enroll wave in.y4m", "signs list", "signs remove wave"]
        {
            desk.refuses(&format!("fewsign {command}"), cause);
        }
    }
}
