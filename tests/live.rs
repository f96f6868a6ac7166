//! What a kiosk sees: phrases, held shapes, desks, other people, and teaching on the spot.

use fewsign_signer::{Film, Sign};
use serde_json::Value;

use crate::common::*;

fn watch(sandbox: &Sandbox, film: &Film) -> Vec<Value> {
    sandbox.film("in.y4m", film, 15);
    let events = sandbox.run("fewsign run --input in.y4m");
    events.iter().for_each(|event| println!("{event}"));
    events
}

#[track_caller]
fn hears(sandbox: &Sandbox, film: &Film, glosses: &[&str]) {
    assert_eq!(field(&watch(sandbox, film), "gloss"), glosses);
}

/// Teaches from one stream, and returns what was said on stderr.
fn teach(sandbox: &Sandbox, arguments: &str, takes: &Film) -> String {
    sandbox.film("takes.y4m", takes, 15);
    stderr(&succeed(&mut sandbox.command(&format!("fewsign enroll {arguments} --input takes.y4m"))))
}

fn time(event: &Value, name: &str) -> f32 {
    event[name].as_f64().unwrap() as f32 / 1000.0
}

#[test]
fn a_phrase_gives_each_sign_once_in_order_and_before_it_ends() {
    let (sandbox, film) =
        (Sandbox::with_store(), Film::phrase(&[Sign::Two, Sign::Wave, Sign::Wide, Sign::Point], 40));
    let events = watch(&sandbox, &film);
    assert_eq!(field(&events, "gloss"), ["two", "wave", "wide", "point"]);
    for (event, [_, end]) in signs(&events).into_iter().zip(film.spans()) {
        assert!(time(event, "at_ms") < end + 0.8, "{event}");
    }
    hears(&sandbox, &Film::phrase(&[Sign::Two, Sign::Two], 41), &["two", "two"]);
    hears(&sandbox, &Film::new(&[Sign::Wave, Sign::Wave], 42), &["wave", "wave"]);
}

#[test]
fn a_sign_that_starts_a_longer_one_waits_for_it() {
    let sandbox = Sandbox::with_store();
    sandbox.run("fewsign signs remove two");
    teach(&sandbox, "long --takes 2", &Film::new(&[Sign::WaveTwo; 2], 43));
    hears(&sandbox, &Film::new(&[Sign::WaveTwo, Sign::Wave], 44), &["long", "wave"]);
}

#[test]
fn held_shapes_are_reported_once_while_they_are_held() {
    let sandbox = Sandbox::with_store();
    for fingers in 1..=3 {
        teach(
            &sandbox,
            &format!("{fingers} --takes 2"),
            &Film::new(&[Sign::Held(fingers); 2], 45 + u64::from(fingers)),
        );
    }
    let film = Film::phrase(&[Sign::Held(2), Sign::Held(1), Sign::Held(3), Sign::Held(3), Sign::Held(3)], 49);
    let events = watch(&sandbox, &film);
    assert_eq!(field(&events, "gloss"), ["2", "1", "3"]);
    assert!(
        signs(&events).into_iter().zip(film.spans()).all(|(event, [_, end])| time(event, "at_ms") < *end)
    );
}

#[test]
fn hands_may_rest_on_a_desk() {
    let sandbox = Sandbox::with_store();
    let film = Film::new(&[Sign::Wave, Sign::Wide, Sign::Two, Sign::Two], 50).at_a_desk().delayed(3.0);
    let events = watch(&sandbox, &film);
    assert_eq!(field(&events, "event"), ["signer_arrived", "sign", "sign", "sign", "sign"]);
    assert_eq!(field(&events, "gloss"), ["wave", "wide", "two", "two"]);
}

#[test]
fn a_store_can_read_one_hand_or_learn_a_rest() {
    let sandbox = Sandbox::with_store();
    sandbox.refuses("fewsign posture --hands left", "take 1 of \"wave\" cannot be read");
    assert_eq!(field(&sandbox.run("fewsign posture --hands right"), "hands"), ["right"]);
    hears(&sandbox, &Film::new(&[Sign::Wave], 51).mirrored(), &[]);
    hears(&sandbox, &Film::new(&[Sign::Wave], 51), &["wave"]);
    sandbox.configure("mirrored = true");
    hears(&sandbox, &Film::new(&[Sign::Wave], 51).mirrored(), &["wave"]);
    hears(&sandbox, &Film::new(&[Sign::Wave], 51), &[]);
    sandbox.configure("");

    sandbox.film("rest.y4m", &Film::new(&[], 52).delayed(1.0), 15);
    sandbox.refuses("fewsign posture --rest --input rest.y4m", "no hand lay still");
    sandbox.film("rest.y4m", &Film::new(&[], 52).at_a_desk().delayed(1.0), 15);
    assert_eq!(
        sandbox.run("fewsign posture --hands both --rest --input rest.y4m")[0]["rests"],
        serde_json::json!(["left", "right"])
    );
    teach(&sandbox, "knock", &Film::new(&[Sign::Knock; 3], 53).at_a_desk());
    hears(&sandbox, &Film::new(&[Sign::Knock], 54).at_a_desk(), &["knock"]);
    assert_eq!(sandbox.run("fewsign posture --no-rest")[0]["rests"], serde_json::json!([]));
}

#[test]
fn a_waved_hand_is_the_one_that_is_read_whether_or_not_the_camera_mirrors() {
    for mirrors in [false, true] {
        let sandbox = Sandbox::new();
        let seen = |film: Film| if mirrors { film.mirrored() } else { film };
        for nothing in [Film::new(&[], 50).at_a_desk().delayed(3.0), Film::new(&[Sign::Cross; 2], 50)] {
            sandbox.film("hand.y4m", &nothing, 15);
            sandbox.refuses("fewsign posture --hands waved --input hand.y4m", "no hand was waved alone");
        }
        sandbox.film("hand.y4m", &seen(Film::new(&[Sign::Wave; 2], 51).at_a_desk()), 15);
        sandbox.run("fewsign posture --hands waved --input hand.y4m");
        teach(&sandbox, "knock", &seen(Film::new(&[Sign::Knock; 3], 53)));
        hears(&sandbox, &seen(Film::new(&[Sign::Knock], 54)), &["knock"]);
        hears(&sandbox, &seen(Film::new(&[Sign::Knock], 54).mirrored()), &[]);
    }
}

#[test]
fn a_mirror_pair_keeps_its_sides_and_other_signs_do_not() {
    let sandbox = Sandbox::with_store();
    teach(&sandbox, "yes --takes 2", &Film::new(&[Sign::Knock; 2], 55));
    let said = teach(&sandbox, "no --takes 2", &Film::new(&[Sign::Knock; 2], 56).mirrored());
    assert!(said.contains("\"no\" is the mirror image of \"yes\"") && !said.contains("too like"), "{said}");
    hears(&sandbox, &Film::new(&[Sign::Knock, Sign::Two], 57), &["yes", "two"]);
    hears(&sandbox, &Film::new(&[Sign::Knock, Sign::Two], 58).mirrored(), &["no", "two"]);
    assert_eq!(sandbox.run("fewsign signs check").last().unwrap()["check"], "mirror");
}

#[test]
fn teaching_flags_odd_takes_and_twins_and_refuses_lost_hands() {
    let sandbox = Sandbox::with_store();
    let said = teach(
        &sandbox,
        "knock --takes 4",
        &Film::new(&[Sign::Knock, Sign::Knock, Sign::Cross, Sign::Knock], 59),
    );
    assert!(
        said.contains("take 4 of 4")
            && said.matches("disagrees").count() == 1
            && said.contains("take 3 of \"knock\""),
        "{said}"
    );
    assert!(
        teach(&sandbox, "hello --takes 2", &Film::new(&[Sign::Wave; 2], 60)).contains("too like \"wave\"")
    );
    let lines = sandbox.run("fewsign signs check");
    assert!(lines[1]["leave_one_out"] == 1.0 && lines[4]["odd_takes"] == serde_json::json!([3]), "{lines:?}");
    assert!(lines[6]["glosses"] == serde_json::json!(["hello", "wave"]), "{lines:?}");
    assert_eq!(
        field(&watch(&sandbox, &Film::new(&[Sign::Wave], 61)), "event"),
        ["signer_arrived", "unknown"]
    );

    // Something covers the hand for part of the first take.
    sandbox.film("in.y4m", &Film::new(&[Sign::Held(1); 2], 62), 15);
    let cover = "drawbox=x=90:y=120:w=170:h=200:c=0xDCE8EC:t=fill:enable='between(t,1.2,1.9)'";
    succeed(&mut sandbox.command(&format!("ffmpeg -i in.y4m -vf {cover} covered.y4m")));
    let output = succeed(&mut sandbox.command("fewsign enroll one --takes 1 --input covered.y4m"));
    assert!(stderr(&output).contains("not kept: the hands were lost"), "{}", stderr(&output));
}

#[test]
fn a_take_of_another_sign_is_named_and_does_not_give_the_word() {
    let sandbox = Sandbox::new();
    sandbox.takes(".", &[Sign::Wave, Sign::Cross], 0..2);
    let said =
        stderr(&succeed(&mut sandbox.command("fewsign enroll wave wave/0.y4m cross/0.y4m wave/1.y4m")));
    assert!(said.contains("take 2 of \"wave\" (cross/0.y4m) disagrees"), "{said}");
    hears(&sandbox, &Film::new(&[Sign::Cross, Sign::Wave], 73), &["wave"]);
}

#[test]
fn a_taught_sign_pauses_and_resumes() {
    let sandbox = Sandbox::with_store();
    teach(&sandbox, "hush --pause --takes 2", &Film::new(&[Sign::Knock; 2], 63));
    let events = watch(&sandbox, &Film::new(&[Sign::Knock, Sign::Wave, Sign::Knock, Sign::Two], 64));
    assert_eq!(field(&events, "event"), ["signer_arrived", "paused", "resumed", "sign"]);
}

#[test]
fn crossing_hands_stay_two_hands() {
    let sandbox = Sandbox::with_store();
    teach(&sandbox, "cross --takes 2", &Film::new(&[Sign::Cross; 2], 65));
    hears(&sandbox, &Film::new(&[Sign::Cross, Sign::Wide], 66), &["cross", "wide"]);
    sandbox.run("fewsign extract in.y4m -o points");
    let recording = sandbox.recordings("points").remove(0).1;
    let hands = recording
        .frames()
        .filter_map(|frame| frame.hand(fewsign_core::Side::Left).zip(frame.hand(fewsign_core::Side::Right)));
    let apart: Vec<f32> = hands
        .map(|(left, right)| left.iter().zip(right).map(|(a, b)| (a - b).norm()).sum::<f32>() / 21.0)
        .collect();
    assert!(apart.len() > 30 && apart.iter().all(|&distance| distance > 0.02), "{apart:?}");
}

#[test]
fn an_idle_companion_or_a_poster_gives_up_the_lock_unless_it_is_pinned() {
    let sandbox = Sandbox::with_store();
    let signer = Film::new(&[Sign::Wave, Sign::Two], 67).placed(-130.0, 0.7).delayed(1.0);
    let companion = Film::new(&[], 68).placed(130.0, 1.0);
    let poster = Film::new(&[Sign::Held(2)], 68).mirrored().frozen(1.0).placed(130.0, 0.85);
    for other in [&poster, &companion] {
        let events = watch(&sandbox, &signer.clone().with(other.clone()));
        let kinds: Vec<&str> =
            field(&events, "event").into_iter().filter(|kind| *kind != "unknown").collect();
        assert_eq!(kinds, ["signer_arrived", "signer_left", "signer_arrived", "sign", "sign"]);
        assert_eq!(field(&events, "gloss"), ["wave", "two"]);
    }
    for (settings, glosses) in
        [("pinned = true", 0), ("zone = [0.5, 0, 1, 1]", 0), ("pinned = true\nzone = [0, 0, 0.5, 1]", 2)]
    {
        sandbox.configure(settings);
        assert_eq!(signs(&sandbox.run("fewsign run --input in.y4m")).len(), glosses, "{settings}");
    }
}

#[test]
fn a_signer_keeps_the_lock_from_a_passer_by_and_from_another_signer() {
    let sandbox = Sandbox::with_store();
    let signer = Film::new(&[Sign::Two, Sign::Point], 69).placed(-60.0, 0.9);
    let walker = Film::new(&[], 70).placed(340.0, 0.6).walking(-130.0);
    let waving = Film::new(&[Sign::Wave; 2], 70).placed(170.0, 0.6).walking(110.0);
    let rival = Film::new(&[Sign::Wave; 2], 71).placed(220.0, 0.6).delayed(0.8);
    for film in [
        signer.clone().delayed(1.5).with(walker),
        signer.clone().delayed(1.5).with(waving),
        signer.with(rival),
    ] {
        assert_eq!(field(&watch(&sandbox, &film), "event"), ["signer_arrived", "sign", "sign"]);
    }
}

#[test]
fn a_signer_is_told_when_badly_placed_and_is_seen_to_leave() {
    let (sandbox, idle) = (Sandbox::with_store(), Film::new(&[], 72).delayed(1.5));
    for (right, scale, hint) in [(0.0, 0.32, "too_far"), (0.0, 1.7, "too_near"), (240.0, 1.0, "cut_off")] {
        assert_eq!(field(&watch(&sandbox, &idle.clone().placed(right, scale)), "hint"), [hint]);
    }
    let events = watch(&sandbox, &idle.delayed(3.5).walking(250.0));
    assert!(
        events[0]["event"] == "signer_arrived" && events.last().unwrap()["event"] == "signer_left",
        "{events:?}"
    );
}
