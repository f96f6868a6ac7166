//! Poor light, odd colours, and files as cameras and recorders really write them.

use fewsign_signer::{Film, Sign};
use serde_json::Value;

use crate::common::*;

const GLOSSES: [&str; 2] = ["two", "wave"];

fn filmed() -> Sandbox {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::new(&[Sign::Two, Sign::Wave], 1), 15);
    sandbox
}

fn through(sandbox: &Sandbox, options: &str, file: &str) -> Vec<Value> {
    succeed(&mut sandbox.command(&format!("ffmpeg -y -i in.y4m {options} {file}")));
    sandbox.run(&format!("fewsign run --input {file}"))
}

#[test]
fn dim_light_other_colours_and_wide_pixels_give_the_same_glosses() {
    let sandbox = filmed();
    for filter in [
        "lutyuv=y=16+(val-16)/6:u=128+(val-128)/6:v=128+(val-128)/6",
        // Everything but the face turns blue, as if the signer wore gloves.
        "split[face][rest];[face]crop=140:190:255:0[face];[rest]hue=h=180[rest];[rest][face]overlay=255:0",
        "format=gray",
        "scale=320:480,setsar=2",
    ] {
        assert_eq!(
            field(&through(&sandbox, &format!("-vf {filter}"), "out.y4m"), "gloss"),
            GLOSSES,
            "{filter}"
        );
    }
}

#[test]
fn raw_frames_from_a_ribbon_camera_are_read_through_the_pipe_in_the_manual() {
    let sandbox = filmed();
    let manual = std::fs::read_to_string(root().join("docs/cameras.md")).unwrap();
    let pipe = manual.split_once("--codec yuv420 -o - |").unwrap().1.split_once("```").unwrap().0;
    // This stands in for `rpicam-vid`, which writes bare frames at the camera's pace.
    let camera = "ffmpeg -v error -re -i in.y4m -r 30 -f rawvideo -pix_fmt yuv420p -";
    let fewsign = format!("{} run", env!("CARGO_BIN_EXE_fewsign"));
    sandbox.write("pipe.sh", format!("{camera} | {}", pipe.replace("fewsign run", &fewsign)));
    assert!(field(&sandbox.run("sh pipe.sh"), "event").contains(&"signer_arrived"));
}

#[test]
fn a_signer_is_seen_to_leave_when_the_lens_is_covered() {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::new(&[], 1).delayed(7.0), 15);
    let events = through(&sandbox, "-vf drawbox=c=black:t=fill:enable='gt(t,3)'", "out.y4m");
    assert!(field(&events, "event").contains(&"signer_left"), "{events:?}");
}

#[test]
fn darkness_and_a_camera_on_its_side_get_a_hint() {
    let sandbox = filmed();
    for (filter, hint, cure) in [
        ("lutyuv=y=16+(val-16)/20", "too_dark", "add light"),
        ("transpose=cclock", "rotated", "rotation = 90"),
        ("transpose=clock", "rotated", "rotation = 270"),
    ] {
        let events = through(&sandbox, &format!("-vf {filter}"), "out.y4m");
        assert!(field(&events, "hint").contains(&hint), "{filter}: {events:?}");
        assert!(field(&events, "message").iter().any(|message| message.contains(cure)), "{events:?}");
    }
}

/// `.ci/full ffmpegs` runs this with each supported release of ffmpeg.
#[test]
fn files_keep_their_times_and_are_read_whole_when_their_size_changes() {
    let sandbox = filmed();
    let times = |events: &[Value]| -> Vec<i64> {
        assert_eq!(field(events, "gloss"), GLOSSES);
        signs(events).iter().map(|event| event["start_ms"].as_i64().unwrap()).collect()
    };
    let truth = times(&sandbox.run("fewsign run --input in.y4m"));
    for (start, size, part) in [("-t", "640x480", "a.ts"), ("-ss", "320x240", "b.ts")] {
        let line = format!("ffmpeg -i in.y4m {start} 2.2 -s {size} -c:v mpeg2video -q:v 2 -r 30 {part}");
        succeed(&mut sandbox.command(&line));
    }
    sandbox.write("parts.txt", "file a.ts\nfile b.ts\n");
    succeed(&mut sandbox.command("ffmpeg -f concat -i parts.txt -c copy resized.mkv"));
    for events in
        [sandbox.run("fewsign run --input resized.mkv"), through(&sandbox, "-vf fps=12 -q:v 2", "slow.mp4")]
    {
        assert!(
            times(&events).iter().zip(&truth).all(|(time, truth)| (time - truth).abs() < 300),
            "{events:?}"
        );
    }
}
