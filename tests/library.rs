//! The Rust library gives what the command line gives.

use fewsign::{Event, Recognizer};
use fewsign_capture::{Pixels, Source, Video};
use fewsign_signer::{Film, Sign};
use serde_json::Value;

use crate::common::*;

fn as_printed(events: Vec<Event>) -> Vec<Value> {
    events.iter().map(|event| serde_json::from_str(&serde_json::to_string(event).unwrap()).unwrap()).collect()
}

#[test]
fn pictures_and_landmarks_give_the_events_of_run_on_another_thread() {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::new(&[Sign::Wave, Sign::Held(3), Sign::Two], 1), 30);
    sandbox.run("fewsign extract in.y4m -o points");

    let (mut recognizer, mut events) = (Recognizer::open(sandbox.path("signs.db")).unwrap(), Vec::new());
    let mut video = Video::open(&sandbox.path("in.y4m")).unwrap();
    while let Some(picture) = video.next(Default::default()).unwrap() {
        let Pixels::Raw(image) = picture.pixels else { panic!() };
        events.extend(recognizer.push_image(&image, picture.at).unwrap());
    }
    events.extend(std::thread::spawn(move || recognizer.finish().unwrap()).join().unwrap());
    let printed = sandbox.run("fewsign run --input in.y4m");
    assert!(as_printed(events) == printed && field(&printed, "gloss") == ["wave", "two"]);

    let (mut recognizer, recording) =
        (Recognizer::open(sandbox.path("signs.db")).unwrap(), sandbox.recordings("points").remove(0).1);
    let mut events: Vec<Event> =
        recording.frames().flat_map(|frame| recognizer.push_landmarks(&frame).unwrap()).collect();
    events.extend(recognizer.finish().unwrap());
    assert_eq!(as_printed(events), sandbox.run("fewsign run --input points"));
}

#[test]
fn it_sees_what_another_program_does_to_the_store() {
    let sandbox = Sandbox::with_store();
    let mut recognizer = Recognizer::open(sandbox.path("signs.db")).unwrap();
    sandbox.run("fewsign signs remove point two wide");
    recognizer.finish().unwrap();
    assert!(matches!(recognizer.signs(), [only] if only.sign.gloss == "wave"));
}
