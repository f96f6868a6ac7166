//! Menus, second guesses, spelling and field examples, through the command line, HTTP and the library.
//! `tests/serial.rs` has the serial line's part.

use std::io::Read;
use std::time::Duration;

use fewsign::{Event, Frame, Reason, Recognizer, Settings, UnknownReason, WordList};
use fewsign_signer::{Film, Sign};
use serde_json::{Value, json};

use crate::common::*;
use crate::kiosk::*;

const STATIONS: [&str; 6] = ["Boston", "New York", "Hull", "Zürich", "Bath", "Cardiff"];

/// What each movement was reported as: its gloss, its text, or why it was unknown.
fn said(events: &[Value]) -> Vec<&str> {
    let movements = events.iter().filter(|event| event["alternatives"].is_array());
    movements
        .filter_map(|event| ["gloss", "text", "reason"].iter().find_map(|name| event[name].as_str()))
        .collect()
}

fn landmarks(sandbox: &Sandbox, signs: &[Sign], seed: u64) -> Vec<Frame> {
    sandbox.film("in.y4m", &Film::new(signs, seed), 15);
    sandbox.run("fewsign extract in.y4m -o points");
    sandbox.recordings("points").remove(0).1.frames().collect()
}

fn push(recognizer: &mut Recognizer, frames: &[Frame]) -> Vec<Event> {
    let events = frames.iter().flat_map(|frame| recognizer.push_landmarks(frame).unwrap());
    events.filter(|event| event.movement().is_some()).collect()
}

fn play(recognizer: &mut Recognizer, frames: &[Frame]) -> Vec<Event> {
    let mut events = push(recognizer, frames);
    events.extend(recognizer.finish().unwrap());
    events
}

fn texts(events: &[Event]) -> Vec<Option<&str>> {
    events.iter().map(Event::text).collect()
}

/// Adds `hi`, which is signed just as `wave` is, so that a wave is between the two.
fn with_twin() -> Sandbox {
    let sandbox = Sandbox::with_store();
    sandbox.run("fewsign signs remove wave");
    sandbox.takes("takes", &[Sign::Wave], 1..3);
    sandbox.run("fewsign extract takes -o waves");
    let waves = sandbox.recordings("waves");
    let both = ["wave", "hi"]
        .into_iter()
        .flat_map(|gloss| waves.iter().map(move |one| (gloss.into(), one.1.clone())));
    sandbox.corpus("twins", both);
    sandbox.run("fewsign enroll --corpus twins");
    sandbox
}

/// Teaches the alphabet by three simulated people, and has four others spell these words in `spelled`.
fn with_letters(words: &str) -> Sandbox {
    let sandbox = Sandbox::with_store();
    sandbox.run("fewsign-train simulate letters -o letters --signers 3");
    sandbox.run("fewsign enroll --corpus letters");
    sandbox.run(&format!("fewsign-train simulate spelling -o spelled --signers 4 --seed 1 --words {words}"));
    sandbox.write("stations.txt", format!("\u{feff}{}\r\n\r\n", STATIONS.join("\r\n")));
    sandbox
}

#[test]
fn a_menu_reports_its_own_signs_and_those_that_pause() {
    let sandbox = Sandbox::with_store();
    landmarks(&sandbox, &[Sign::Wave, Sign::Two, Sign::Point, Sign::Held(3)], 1);
    let events = sandbox.run("fewsign run --input points --only=TWO --only=point");
    assert_eq!(said(&events), ["off_menu", "two", "point", "unlike_anything"]);
    assert!(!events.iter().any(|event| event.to_string().contains("wave")));
    sandbox.refuses("fewsign run --input points --only=two --only=tow", "no sign \"tow\"");

    sandbox.run("fewsign signs remove two");
    sandbox.takes("takes", &[Sign::Two], 2..4);
    sandbox.run("fewsign enroll --pause hush takes/two/2.y4m takes/two/3.y4m");
    let events = sandbox.run("fewsign run --input points --only=wave --only=point");
    assert!(said(&events) == ["wave"] && field(&events, "event").contains(&"paused"));
}

#[test]
fn a_menu_changes_between_any_two_frames_and_loses_no_sign() {
    let sandbox = Sandbox::with_store();
    let (frames, mut recognizer) =
        (landmarks(&sandbox, &[Sign::Wave], 1), Recognizer::open(sandbox.path("signs.db")).unwrap());
    for cut in (0..frames.len()).step_by(3) {
        for (before, after) in [("two", "wave"), ("wave", "two")] {
            recognizer.only(Some(&[before])).unwrap();
            let early = push(&mut recognizer, &frames[..cut]);
            recognizer.only(Some(&[after])).unwrap();
            assert_eq!(recognizer.only(Some(&[before, "nothing"])).unwrap_err().reason(), Reason::NoSuchSign);
            let late = play(&mut recognizer, &frames[cut..]);
            let heard = |menu| vec![(menu == "wave").then_some("wave")];
            let expected = if early.is_empty() { (vec![], heard(after)) } else { (heard(before), vec![]) };
            assert_eq!((texts(&early), texts(&late)), expected, "at frame {cut}");
        }
    }
}

#[test]
fn unknown_says_why_and_offers_its_guesses() {
    let sandbox = with_twin();
    let (frames, mut recognizer) =
        (landmarks(&sandbox, &[Sign::Wave], 9), Recognizer::open(sandbox.path("signs.db")).unwrap());
    let mut unknown = |frames: &[Frame]| match &play(&mut recognizer, frames)[..] {
        [Event::Unknown { reason, alternatives, .. }] => (*reason, alternatives.clone()),
        other => panic!("{other:?}"),
    };
    let (reason, guesses) = unknown(&frames);
    let mut names: Vec<_> = guesses.iter().map(|guess| guess.text()).collect();
    names.sort_unstable();
    assert!(reason == UnknownReason::BetweenSigns && names == ["hi", "wave"], "{guesses:?}");
    assert!(guesses[0].score() >= guesses[1].score() && guesses[0].score() + guesses[1].score() <= 1.0);

    // The camera stalls in the middle of the sign.
    let stalled = Frame { at: Duration::from_secs(9), ..frames[0].clone() };
    assert_eq!(unknown(&[&frames[..frames.len() / 2], &[stalled]].concat()).0, UnknownReason::HandsLost);
    let other = landmarks(&sandbox, &[Sign::Held(3)], 1);
    assert_eq!(unknown(&other).0, UnknownReason::UnlikeAnything);
    let hurried: Vec<_> = other.iter().map(|frame| Frame { at: frame.at / 6, ..frame.clone() }).collect();
    assert_eq!(unknown(&hurried).0, UnknownReason::TooShort);
}

#[test]
fn a_spelled_word_comes_as_the_list_has_it() {
    let sandbox = with_letters("boston,newyork,hull,zurich,cardiff,liverpool");
    let report = sandbox.run("fewsign evaluate spelled --spell stations.txt");
    let total = report.last().unwrap();
    assert!(
        total["right"].as_f64() >= Some(80.0) && total["wrong"] == 0.0 && total["untaught"] == 0.0,
        "{report:?}"
    );

    let events = sandbox.run("fewsign run --input spelled --spell stations.txt");
    let mut words = field(&events, "text");
    words.sort_unstable();
    words.dedup();
    assert_eq!(words, ["Boston", "Cardiff", "Hull", "New York", "Zürich"]);
    assert!(said(&events).len() == 24 && signs(&events).is_empty(), "{:?}", said(&events));

    // Other signs still apply, and letters alone never do.
    landmarks(&sandbox, &[Sign::Wave], 1);
    assert_eq!(said(&sandbox.run("fewsign run --input points --spell stations.txt")), ["wave"]);
    assert!(signs(&sandbox.run("fewsign run --input letters --spell stations.txt")).is_empty());
    sandbox.write("greek.txt", "Αθήνα\n");
    sandbox.refuses("fewsign run --input spelled --spell greek.txt", "\"α\" is not taught");
    sandbox.refuses("fewsign run --input spelled --spell missing.txt", "check the path");
}

#[test]
fn the_list_changes_at_run_time_and_follows_the_letters() {
    let sandbox = with_letters("boston");
    let frames: Vec<Frame> = sandbox.recordings("spelled").remove(0).1.frames().collect();
    let mut recognizer = Recognizer::open(sandbox.path("signs.db")).unwrap();
    let list = |words: &[&str]| Some(WordList::new(words).unwrap());
    recognizer.spell(list(&STATIONS)).unwrap();
    assert_eq!(recognizer.spell(list(&["東京"])).unwrap_err().reason(), Reason::NoSuchSign);
    assert_eq!(texts(&play(&mut recognizer, &frames)), [Some("Boston")]);

    // A word of the old list is not reported once there is a new one.
    let (start, end) = frames.split_at(frames.len() / 2);
    assert!(push(&mut recognizer, start).is_empty());
    recognizer.spell(list(&["Bolton 2", "BOSTON"])).unwrap();
    assert_eq!(texts(&play(&mut recognizer, end)), [None]);
    assert_eq!(texts(&play(&mut recognizer, &frames)), [Some("BOSTON")]);

    sandbox.run("fewsign signs rename B 8");
    recognizer.spell(list(&["Boston", "8oston"])).unwrap();
    assert_eq!(texts(&play(&mut recognizer, &frames)), [Some("8oston")]);
    recognizer.spell(None).unwrap();
    assert!(!play(&mut recognizer, &frames).iter().any(|event| matches!(event, Event::Word { .. })));
}

#[test]
fn field_examples_are_off_by_default_bounded_private_and_erased_in_one_step() {
    let sandbox = with_twin();
    let (frames, before) = (landmarks(&sandbox, &[Sign::Wave], 9), sandbox.run("fewsign status").remove(0));
    let (mut recognizer, stored) =
        (Recognizer::open(sandbox.path("signs.db")).unwrap(), sandbox.read("signs.db"));
    play(&mut recognizer, &frames);
    assert!(
        recognizer.confirm("hi").unwrap_err().reason() == Reason::Forbidden
            && sandbox.read("signs.db") == stored
    );

    let settings = Settings { field_examples: 2, ..Settings::default() };
    let mut recognizer = Recognizer::with_settings(sandbox.path("signs.db"), settings).unwrap();
    for _ in 0..3 {
        play(&mut recognizer, &frames);
        assert_eq!(recognizer.confirm("two").unwrap_err().reason(), Reason::Nothing);
        recognizer.confirm("HI").unwrap();
        assert_eq!(recognizer.confirm("hi").unwrap_err().reason(), Reason::Nothing);
    }
    let mut expected = before.clone();
    expected["field_examples"] = 2.into();
    assert_eq!(sandbox.run("fewsign status"), [expected]);
    let nearest = sandbox.run("fewsign classify --explain points").remove(0)["nearest_example"].clone();
    assert!(nearest["gloss"] == "hi" && nearest["take"].is_null());
    sandbox.run("fewsign signs check");
    sandbox.run("fewsign signs export copy.db");
    assert_eq!(sandbox.run("fewsign status --store copy.db")[0]["field_examples"], 0);

    // The next customer cannot confirm the last one's movement.
    play(&mut recognizer, &frames);
    push(&mut recognizer, &[Frame::empty(Duration::from_secs(9), 1.0)]);
    assert_eq!(recognizer.confirm("hi").unwrap_err().reason(), Reason::Nothing);

    std::fs::copy(sandbox.path("signs.db"), sandbox.path("other.db")).unwrap();
    sandbox.run("fewsign signs remove hi --store other.db");
    assert_eq!(sandbox.run("fewsign status --store other.db")[0]["field_examples"], 0);
    assert_eq!(sandbox.run("fewsign signs unlearn"), [json!({ "erased": 2 })]);
    assert_eq!(sandbox.run("fewsign status"), [before]);
}

/// Posts to a route beside a link, and returns the whole reply.
fn post(link: &str, path: &str, headers: &[&str], body: &str) -> String {
    let (base, token) = link.split_once("/events").unwrap();
    let mut reply = String::new();
    http(&format!("{base}/{path}{token}"), "POST", headers, body.as_bytes())
        .read_to_string(&mut reply)
        .unwrap();
    reply
}

#[test]
fn a_kiosk_leads_the_dialogue_and_the_service_counts_its_near_misses() {
    let sandbox = with_twin();
    sandbox.configure("field_examples = 1\nweb_origins = ['http://localhost:3000']");
    sandbox.refuses("fewsign only two", "no service");
    let mut kiosk = Kiosk::start(sandbox.command("fewsign run --input - --web 127.0.0.1:0"));
    kiosk.log.expect("http://");
    let [link, read_only] = ["--kiosk", "--events"]
        .map(|flag| field(&sandbox.run(&format!("fewsign link {flag}")), "link").concat());
    for (link, path, origin, body, reply) in [
        (&read_only, "only", "http://localhost:3000", "null", "401"),
        (&link, "only", "http://localhost:3001", "null", "403"),
        (&link, "service", "http://localhost:3000", r#"{"do":"pause"}"#, "403"),
        (
            &link,
            "only",
            "http://localhost:3000",
            r#"["two"]"#,
            "access-control-allow-origin: http://localhost:3000",
        ),
        (&link, "only", "http://localhost:3000", r#"["wave", "tow"]"#, r#""reason":"no_such_sign""#),
        (&link, "only", "http://localhost:3000", "two", "an array of glosses"),
        (&link, "spell", "http://localhost:3000", r#"["Bath"]"#, "is not taught"),
    ] {
        let answer = post(link, path, &[&format!("Origin: {origin}")], body);
        assert!(answer.contains(reply), "{path} {body}: {answer}");
    }
    assert!(post(&link, "service", &[], r#"{"do":"pause"}"#).contains("401"));
    kiosk.show(&Film::new(&[Sign::Point, Sign::Two], 1));
    assert!(kiosk.events.up_to(r#""gloss":"two""#).concat().contains("off_menu"));
    assert_eq!(sandbox.run("fewsign status")[0]["menu"], 1);

    sandbox.run("fewsign only");
    for seed in 10..15 {
        kiosk.show(&Film::new(&[Sign::Wave], seed));
        kiosk.events.expect("between_signs");
    }
    assert!(
        Lines::of(http(&link.replace("/events", "/usage"), "GET", &[], b""))
            .all()
            .contains(r#""near_misses":5"#)
    );
    assert!(post(&link, "confirm", &[], r#""hi""#).contains("204"));
    sandbox.refuses("fewsign confirm hi", "no recent movement");
    kiosk.process.signal(nix::sys::signal::Signal::SIGTERM);
    kiosk.finish();

    let (status, usage) = (sandbox.run("fewsign status").remove(0), sandbox.run("fewsign status --usage"));
    assert!(
        usage[0]["near_misses"] == 5 && usage[1]["gloss"] == "two" && usage[1]["reported"] == 1,
        "{usage:?}"
    );
    assert!(status["teach_again"] == json!([usage[0]["gloss"]]) && status["field_examples"] == 1);
    sandbox.film("more.y4m", &Film::new(&[Sign::Wave], 20), 15);
    sandbox.run(&format!("fewsign enroll {} more.y4m", usage[0]["gloss"].as_str().unwrap()));
    assert_eq!(sandbox.run("fewsign status")[0]["teach_again"], json!([]));
}

#[test]
fn evaluate_counts_what_run_reports_and_fails_below_a_target() {
    let sandbox = Sandbox::with_store();
    sandbox.takes("takes", &[Sign::Wave, Sign::Two, Sign::Held(3)], 7..8);
    sandbox.run("fewsign extract takes -o points");
    let [held, two, wave] = sandbox.recordings("points").try_into().ok().unwrap();
    let clips =
        [("WAVE", &wave), ("wave", &two), ("wave", &held), ("two", &two), ("", &held), ("other", &wave)];
    sandbox.corpus("trial", clips.map(|(gloss, clip)| (gloss.into(), clip.1.clone())));

    let report = sandbox.run("fewsign evaluate trial --min-right 50 --max-wrong 25% --max-untaught 50");
    for line in [
        json!({ "result": "sign", "gloss": "wave", "right": 1, "wrong": 1, "missed": 1 }),
        json!({ "result": "sign", "gloss": "point", "right": 0, "wrong": 0, "missed": 0 }),
        json!({ "result": "confusion", "gloss": "wave", "taken_for": "two", "clips": 1 }),
        json!({ "result": "confusion", "gloss": "other", "taken_for": "wave", "clips": 1 }),
        json!({ "result": "slip", "slip": 0.02, "right": 50.0, "wrong": 25.0, "missed": 25.0, "untaught": 50.0 }),
    ] {
        assert!(report.contains(&line), "{line} is not in {report:?}");
    }
    sandbox.refuses("fewsign evaluate trial --min-right 51", "50.0% misses --min-right 51");
    sandbox.refuses("fewsign evaluate trial --max-wrong 1", "25.0% misses");
    sandbox.refuses("fewsign evaluate trial --min-right 0.9", "per cent");
    sandbox.refuses("fewsign evaluate trial --only=point --min-right 50", "no clip");

    let explained = sandbox.run("fewsign classify --explain points");
    assert!(explained[0]["why"].as_str().unwrap().contains("below the threshold"), "{explained:?}");
    assert!(explained[1]["accepted"] == true && explained[1]["nearest_example"]["gloss"] == "two");
    sandbox.run("fewsign enroll --corpus points");
    assert!(
        stderr(&succeed(&mut sandbox.command("fewsign evaluate points")))
            .contains("3 of the clips are taught")
    );
    assert_eq!(sandbox.run("fewsign classify --explain points")[1]["nearest_example"]["take"], 4);
}

#[test]
fn a_wrong_key_is_named_and_a_played_file_presses_none() {
    let sandbox = Sandbox::with_store();
    landmarks(&sandbox, &[Sign::Wave], 1);
    sandbox.configure("[keys]\nwave = 'entre'");
    sandbox.refuses("fewsign run --input points", "line 3: there is no key \"ENTRE\"");
    sandbox.configure("[keys]\nwave = 'enter'\nWave = 'tab'");
    sandbox.refuses("fewsign run --input points", "two spellings");
    sandbox.configure("[keys]\nwave = 'f24'");
    assert_eq!(said(&sandbox.run("fewsign run --input points")), ["wave"]);
}
