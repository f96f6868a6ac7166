//! The store keeps what was taught.

use std::os::unix::fs::PermissionsExt;

use fewsign_core::classifier::Classifier;
use fewsign_signer::{Film, Sign};
use rusqlite::Connection;
use serde_json::json;

use crate::common::*;

/// Adds `wave`, a landmark corpus of one clip.
fn with_wave(sandbox: Sandbox) -> Sandbox {
    sandbox.takes("videos", &[Sign::Wave], 30..31);
    sandbox.run("fewsign extract videos -o wave");
    sandbox
}

/// Writes a corpus with a part of that clip under each gloss. No two of its clips are quite the same.
fn repeat_wave(sandbox: &Sandbox, folder: &str, glosses: impl IntoIterator<Item = String>) {
    let (mut recording, mut rng) = (sandbox.recordings("wave").remove(0).1, fastrand::Rng::new());
    recording.rows = recording.rows[15..20].into();
    let varied = |gloss| {
        recording.rows[0][0].x = rng.f32();
        recording.rows[1][0].x = rng.f32();
        (gloss, recording.clone())
    };
    sandbox.corpus(folder, glosses.into_iter().map(varied));
}

fn version(sandbox: &Sandbox) -> i32 {
    let store = Connection::open(sandbox.path("signs.db")).unwrap();
    store.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

/// Never remake this fixture: every later release must open it as it is.
#[test]
fn a_store_of_the_first_release_opens_whole_with_any_matcher() {
    let sandbox = Sandbox::with_store();
    let signs = sandbox.run("fewsign signs list");
    assert_eq!(field(&signs, "gloss"), ["wave", "point", "two", "wide"]);
    assert!(signs.iter().zip(1..).all(|(sign, id)| sign["id"] == id && sign["examples"] == 3));
    sandbox.takes("videos", &[Sign::Wave, Sign::Point, Sign::Two, Sign::Wide], 31..32);
    sandbox.run("fewsign extract videos -o queries");
    let classifiers: Vec<_> = Classifier::ALL.iter().map(|name| format!("classifier = '{name}'")).collect();
    let before = sandbox.read("signs.db");
    for settings in ["matcher = 'dtw'".to_owned()].iter().chain(&classifiers) {
        sandbox.configure(settings);
        assert_eq!(
            field(&sandbox.run("fewsign run --input queries"), "gloss"),
            ["point", "two", "wave", "wide"],
            "{settings}"
        );
    }
    // It is migrated only when its signs change.
    assert!(sandbox.read("signs.db") == before);
    sandbox.run("fewsign signs rename two 2");
    assert_eq!(version(&sandbox), 3);
    assert_eq!(field(&sandbox.run("fewsign run --input queries"), "gloss"), ["point", "2", "wave", "wide"]);
}

/// Nor this one.
#[test]
fn a_store_of_the_second_release_opens_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("signs.db", std::fs::read(root().join("tests/fixtures/store-v2.db")).unwrap());
    assert_eq!(field(&sandbox.run("fewsign status"), "fingerprint"), ["6f20d1f1f3da"]);
    sandbox.run("fewsign signs restore two");
    sandbox.film("in.y4m", &Film::new(&[Sign::Wave, Sign::Knock, Sign::Two], 32), 15);
    assert_eq!(field(&sandbox.run("fewsign run --input in.y4m"), "gloss"), ["wave", "two"]);
}

#[test]
fn a_store_that_cannot_be_written_is_embedded_in_memory() {
    let sandbox = with_wave(Sandbox::with_store());
    sandbox.run("fewsign signs slip 0.05");
    // Root may write anywhere, so the file says of itself that it must not be written.
    let mut bytes = sandbox.read("signs.db");
    bytes[18] = 3;
    sandbox.write("signs.db", &bytes);
    sandbox.configure("matcher = 'dtw'");
    assert_eq!(field(&sandbox.run("fewsign classify wave"), "gloss"), ["wave"]);
    assert!(sandbox.read("signs.db") == bytes);
    sandbox.refuses("fewsign signs remove wave", "access is denied");
}

#[test]
fn a_new_store_is_private_and_run_makes_none() {
    let sandbox = with_wave(Sandbox::new());
    let events = sandbox.run("fewsign run --input wave");
    assert!(
        events[0]["fault"] == "no_signs"
            && field(&events, "gloss").is_empty()
            && !sandbox.path("signs.db").exists()
    );
    sandbox.refuses("fewsign classify wave", "has no signs");
    sandbox.refuses("fewsign signs list", "no store");
    sandbox.run("fewsign enroll --corpus wave --store deep/er/signs.db");
    assert_eq!(sandbox.path("deep/er/signs.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn removal_is_all_or_nothing_and_ids_are_never_reused() {
    let sandbox = with_wave(Sandbox::with_store());
    sandbox.refuses("fewsign signs remove wave wade", "no sign \"wade\"");
    sandbox.run("fewsign signs remove wave wide");
    assert_eq!(field(&sandbox.run("fewsign run --input wave"), "event"), ["signer_arrived", "unknown"]);
    assert_eq!(sandbox.run("fewsign enroll --corpus wave")[0]["id"], 5);
    assert_eq!(field(&sandbox.run("fewsign signs list"), "gloss"), ["point", "two", "wave"]);
}

#[test]
fn a_movement_can_be_taught_to_give_nothing() {
    let sandbox = with_wave(Sandbox::with_store());
    sandbox.refuses("fewsign enroll --corpus wave --ignore", "taught without --ignore");
    sandbox.run("fewsign signs remove wave");
    sandbox.run("fewsign enroll --corpus wave --ignore");
    assert_eq!(field(&sandbox.run("fewsign run --input wave"), "event"), ["signer_arrived"]);
}

#[test]
fn glosses_come_back_exactly_and_twins_are_not_guessed_between() {
    let sandbox = with_wave(Sandbox::new());
    let glosses = ["01118", "Accept", "what#1", "a,\"b\"\n;", "'); DROP TABLE signs; --", "ありがとう"];
    repeat_wave(&sandbox, "odd", glosses.map(String::from));
    sandbox.run("fewsign enroll --corpus odd");
    assert_eq!(field(&sandbox.run("fewsign signs list"), "gloss"), glosses);
    let answer = &sandbox.run("fewsign classify odd")[0];
    assert!(answer["clip"] == "007" && answer["gloss"].is_string() && answer["accepted"] == false);
}

#[test]
fn one_word_typed_in_four_ways_is_one_sign_and_older_twins_are_kept_and_named() {
    let sandbox = with_wave(Sandbox::with_store());
    repeat_wave(&sandbox, "typed", ["café", "cafe\u{301}", "café ", "Café"].map(String::from));
    let output = succeed(&mut sandbox.command("fewsign enroll --corpus typed"));
    assert!(stderr(&output).contains("\"Café\" is the same word as \"café\""), "{}", stderr(&output));
    assert_eq!(json_lines(&output), [json!({ "id": 5, "gloss": "café", "role": "word", "examples": 4 })]);
    sandbox.refuses("fewsign signs rename two CAFÉ", "already");

    sandbox.sql("UPDATE signs SET gloss = 'Wave' WHERE gloss = 'two'");
    let lines = sandbox.run("fewsign signs check");
    assert!(
        lines.contains(&json!({ "check": "twins", "glosses": ["wave", "Wave"], "ids": [1, 3] })),
        "{lines:?}"
    );
    sandbox.refuses("fewsign signs remove WAVE", "type one of them exactly");
    assert_eq!(sandbox.run("fewsign signs remove Wave")[0]["id"], 3);
}

#[test]
fn teaching_the_same_corpus_twice_adds_nothing() {
    let sandbox = with_wave(Sandbox::new());
    sandbox.run("fewsign enroll --corpus wave");
    let again = succeed(&mut sandbox.command("fewsign enroll --corpus wave"));
    assert!(json_lines(&again)[0]["examples"] == 1 && stderr(&again).contains("in the store already"));
}

#[test]
fn a_damaged_embedding_is_remade_and_a_damaged_example_is_named_while_the_rest_serve() {
    let sandbox = with_wave(Sandbox::with_store());
    sandbox.run("fewsign enroll --corpus wave");
    let sound = sandbox.run("fewsign run --input wave");
    for value in ["x''", "x'00'", "zeroblob(length(value))", "randomblob(length(value))"] {
        sandbox.sql(&format!("UPDATE embeddings SET value = {value} WHERE example % 4 = 1"));
        assert_eq!(sandbox.run("fewsign run --input wave"), sound, "{value}");
    }

    for damage in ["frames = zeroblob(length(frames))", "format = 2"] {
        sandbox.sql(&format!("DELETE FROM embeddings; UPDATE examples SET {damage} WHERE id = 5"));
        let (events, cause) = (sandbox.run("fewsign run --input wave"), "take 2 of \"point\" is damaged");
        assert!(
            field(&events, "message")[0].contains(cause) && field(&events, "gloss") == ["wave"],
            "{events:?}"
        );
        let report = json_lines(&sandbox.command("fewsign doctor").output().unwrap());
        assert!(field(&report, "message").iter().any(|message| message.contains(cause)), "{report:?}");
    }
    sandbox.run("fewsign signs examples point --drop 2");
    assert_eq!(sandbox.run("fewsign run --input wave")[0]["event"], "signer_arrived");
}

#[test]
fn dropping_takes_does_not_grow_the_store_and_purging_shrinks_it() {
    let sandbox = with_wave(Sandbox::new());
    repeat_wave(&sandbox, "many", vec!["wave".to_owned(); 40]);
    sandbox.run("fewsign enroll --corpus many");
    let whole = sandbox.read("signs.db").len();
    (0..30).for_each(|_| drop(sandbox.run("fewsign signs examples wave --drop 1")));
    assert!(sandbox.read("signs.db").len() < whole * 5 / 4);
    sandbox.run("fewsign signs purge");
    assert!(sandbox.read("signs.db").len() < whole * 2 / 3);
    assert_eq!(sandbox.run("fewsign signs examples wave").len(), 10);
}

#[test]
fn a_command_that_only_reads_changes_nothing() {
    let sandbox = with_wave(Sandbox::with_store());
    sandbox.run("fewsign enroll --corpus wave");
    let before = sandbox.read("signs.db");
    sandbox.configure("matcher = 'dtw'");
    for command in ["classify wave", "run --input wave", "signs check", "status", "signs export copy.db"] {
        sandbox.run(&format!("fewsign {command}"));
        assert!(sandbox.read("signs.db") == before, "{command}");
    }
}

#[test]
fn a_full_store_refuses_more() {
    let sandbox = with_wave(Sandbox::with_store());
    repeat_wave(&sandbox, "many", (0..2044).map(|number| number.to_string()));
    sandbox.run("fewsign enroll --corpus many");
    sandbox.refuses("fewsign enroll extra videos/wave/30.y4m", "room for 2048 signs");
    assert_eq!(sandbox.run("fewsign enroll --corpus wave")[0]["examples"], 4);
}

#[test]
fn commands_at_the_same_time_lose_nothing() {
    let sandbox = with_wave(Sandbox::new());
    let commands = ["a", "b", "c", "d", "e", "f"].map(|folder| {
        repeat_wave(&sandbox, folder, ["wave".into()]);
        format!("fewsign enroll --corpus {folder}")
    });
    std::thread::scope(|scope| {
        commands.iter().for_each(|command| drop(scope.spawn(|| sandbox.run(command))))
    });
    assert_eq!(sandbox.run("fewsign signs list")[0]["examples"], 6);
}

#[test]
fn another_file_is_never_taken_for_a_store() {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::new(&[Sign::Wave], 1), 10);
    let good = sandbox.read("signs.db");
    Connection::open(sandbox.path("other.db"))
        .unwrap()
        .execute_batch("CREATE TABLE signs (road TEXT)")
        .unwrap();
    Connection::open(sandbox.path("signs.db")).unwrap().pragma_update(None, "user_version", 999).unwrap();
    for (bytes, cause) in [
        (sandbox.read("signs.db"), "newer release"),
        (sandbox.read("other.db"), "not a Fewsign store"),
        (b"my notes".repeat(99), "not a Fewsign store"),
        (b"\n".into(), "not a Fewsign store"),
        (good[..good.len() / 2].into(), "damaged"),
    ] {
        sandbox.write("signs.db", bytes);
        for command in
            ["run --input in.y4m", "classify in.y4m", "enroll wave in.y4m", "signs list", "signs remove wave"]
        {
            sandbox.refuses(&format!("fewsign {command}"), cause);
        }
    }
}
