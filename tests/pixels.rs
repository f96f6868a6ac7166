//! From the drawn signer's pixels to glosses, through each way in and out.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use fewsign_core::{Side, landmarks::is_present};

use fewsign_signer::{Film, Sign};
use serialport::{SerialPort, TTYPort};

use crate::common::*;

const PHRASE: [Sign; 3] = [Sign::Two, Sign::Wide, Sign::Wave];
const GLOSSES: [&str; 3] = ["two", "wide", "wave"];

#[test]
fn the_demos_video_gives_the_right_glosses_on_a_serial_port() {
    let sandbox = Sandbox::new();
    let outcomes = sandbox.run("fewsign demo --store signs.db --video demo.y4m --animation demo.gif");
    assert_eq!(field(&outcomes, "signed"), ["wave", "two", "wide", "held3", "point", "wave"]);
    assert!(outcomes.iter().all(|outcome| outcome["right"] == true));
    assert!(sandbox.read("demo.gif").starts_with(b"GIF89a"));

    let (mut receiver, port) = TTYPort::pair().unwrap();
    receiver.set_timeout(Duration::from_secs(5)).unwrap();
    let events = sandbox.run(&format!("fewsign run --input demo.y4m --serial {}", port.name().unwrap()));
    assert_eq!(field(&events, "gloss"), ["wave", "two", "wide", "point", "wave"]);
    let lines = BufReader::new(receiver)
        .lines()
        .map(Result::unwrap)
        .filter(|line| !line.contains("BEAT") && !line.contains("MAYBE"));
    let bodies: Vec<String> =
        lines.take(8).map(|line| line.split_once(',').unwrap().1.split('*').next().unwrap().into()).collect();
    let expected = [
        "START,1",
        "ARRIVED",
        "SIGN,1,wave",
        "SIGN,3,two",
        "SIGN,4,wide",
        "UNKNOWN,unlike_anything",
        "SIGN,2,point",
        "SIGN,1,wave",
    ];
    assert_eq!(bodies, expected);
}

#[test]
fn the_demo_fails_when_it_misses() {
    // This encoder makes the same of every sign.
    let sandbox = Sandbox::new();
    let mut graph = fewsign_graphs::Graph::default();
    let input = graph.add(fewsign_graphs::Op::Floats, &[], &[1, 16, 2, 176]);
    let sum = graph.add(fewsign_graphs::Op::Onnx("ReduceSum", vec![]), &[input], &[1, 1, 1, 1]);
    let zeros =
        [0.0, -1.0].map(|value| graph.add(fewsign_graphs::Op::Constant(vec![value]), &[], &[1, 1, 1, 1]));
    graph.outputs = [sum].into_iter().chain(zeros).collect();
    graph.metadata = vec![
        ("fewsign.features", "hands-1".into()),
        ("fewsign.threshold", "0 0 0".into()),
        ("fewsign.chance", "0 0 0 0 0".into()),
    ];
    sandbox.write("blind.onnx", fewsign_graphs::to_float(&graph));
    sandbox.configure("encoder = 'blind.onnx'");
    sandbox.refuses("fewsign demo", "got a sign wrong");
}

#[test]
fn a_file_and_stdin_give_the_same_events_at_the_right_times() {
    let (sandbox, film) = (Sandbox::with_store(), Film::new(&PHRASE, 11));
    sandbox.film("in.y4m", &film, 30);
    let events = sandbox.run("fewsign run --input in.y4m");
    assert_eq!(field(&events, "gloss"), GLOSSES);
    for (event, [start, end]) in signs(&events).into_iter().zip(film.spans()) {
        let [from, to, decided] =
            ["start_ms", "end_ms", "at_ms"].map(|time| event[time].as_f64().unwrap() as f32 / 1000.0);
        assert!(
            from > *start
                && to < *end
                && to - from > (end - start) / 3.0
                && (to..end + 0.2).contains(&decided),
            "{event}"
        );
    }
    let piped =
        succeed(sandbox.command("fewsign run --input -").stdin(File::open(sandbox.path("in.y4m")).unwrap()));
    assert_eq!(json_lines(&piped), events);
}

#[test]
fn the_frame_rate_its_jitter_and_handedness_do_not_matter() {
    let sandbox = Sandbox::with_store();
    for (film, fps) in
        [(Film::new(&PHRASE, 12), 8), (Film::new(&PHRASE, 13), 60), (Film::new(&PHRASE, 14).mirrored(), 25)]
    {
        sandbox.film("in.y4m", &film.jittered(0.3 / fps as f32), fps);
        assert_eq!(
            field(&sandbox.run("fewsign run --input in.y4m"), "gloss"),
            GLOSSES,
            "at {fps} frames a second"
        );
    }
}

#[test]
fn other_files_sizes_and_pixel_formats_give_the_same_glosses() {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::new(&PHRASE, 15), 15);
    for (options, name) in [
        ("-s 321x241 -pix_fmt yuv444p", "a.y4m"),
        ("-pix_fmt yuvj422p", "b.y4m"),
        ("-s 480x480 -aspect 4:3", "c:d.mp4"),
    ] {
        succeed(&mut sandbox.command(&format!("ffmpeg -i in.y4m {options} file:{name}")));
        assert_eq!(
            field(&sandbox.run(&format!("fewsign run --input {name}")), "gloss"),
            GLOSSES,
            "{options}"
        );
    }
}

#[test]
fn a_piped_camera_is_stamped_on_arrival_and_sees_newly_taught_signs() {
    let sandbox = Sandbox::new();
    sandbox.film("in.y4m", &Film::new(&[Sign::Wave], 16), 15);
    sandbox.run("fewsign models");
    let mut service = sandbox
        .command("fewsign run --input - --live")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut events = BufReader::new(service.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(events.next().unwrap().contains("no_signs"));
    sandbox.run("fewsign enroll wave in.y4m");

    // The header claims 15 frames a second, and they come at 8.
    let (video, mut camera) = (sandbox.read("in.y4m"), service.stdin.take().unwrap());
    let (header, frames) = video.split_at(video.iter().position(|&byte| byte == b'\n').unwrap() + 1);
    camera.write_all(header).unwrap();
    for frame in frames.chunks(6 + 640 * 480 * 3 / 2) {
        camera.write_all(frame).unwrap();
        std::thread::sleep(Duration::from_millis(125));
    }
    drop(camera);
    let event: serde_json::Value =
        serde_json::from_str(&events.find(|line| line.contains("gloss")).unwrap()).unwrap();
    assert!(event["gloss"] == "wave" && event["at_ms"].as_u64() > Some(2500), "{event}");
    assert!(service.wait().unwrap().success());
}

#[test]
fn takes_can_be_cut_from_one_stream() {
    let sandbox = Sandbox::with_store();
    sandbox.film("takes.y4m", &Film::new(&[Sign::Knock; 2], 17), 15);
    sandbox.refuses("fewsign enroll knock --input takes.y4m", "after 2 of 3 takes");
    assert_eq!(sandbox.run("fewsign enroll knock --input takes.y4m --takes 2")[0]["examples"], 2);
    sandbox.film("in.y4m", &Film::new(&[Sign::Knock], 18), 15);
    assert_eq!(field(&sandbox.run("fewsign run --input in.y4m"), "gloss"), ["knock"]);
}

#[test]
fn extracted_landmarks_serve_as_a_corpus_and_as_pose_files() {
    let sandbox = Sandbox::with_store();
    sandbox.takes("videos", &[Sign::Point, Sign::Wide], 19..20);
    sandbox.write("videos/point/broken.mp4", "not a video");
    let extraction = succeed(&mut sandbox.command("fewsign extract videos -o new/landmarks"));
    assert!(stderr(&extraction).contains("broken.mp4"));

    let hands = sandbox.recordings("new/landmarks").into_iter().map(|(label, recording)| {
        let frames = sandbox.read(&format!(
            "videos/{}.{}",
            label.clip,
            if recording.rows.len() > 1 { "y4m" } else { "mp4" }
        ));
        assert_eq!(recording.rows.len(), (frames.len() / (640 * 480 * 3 / 2)).max(1));
        Side::BOTH.map(|side| is_present(&recording.rows[recording.rows.len() / 2][side.hand().start]))
    });
    assert_eq!(hands.collect::<Vec<_>>(), [[false, true], [false, false], [true, true]]);

    let answers = sandbox.run("fewsign classify new/landmarks");
    assert_eq!(field(&answers, "clip"), ["point/19", "point/broken", "wide/19"]);
    assert!(
        field(&answers, "gloss") == ["point", "wide"]
            && answers[1]["gloss"].is_null()
            && answers[2]["accepted"] == true
    );
    let events = sandbox.run("fewsign run --input new/landmarks");
    assert!(
        field(&events, "gloss") == ["point", "wide"]
            && signs(&events)[1]["start_ms"].as_u64() > signs(&events)[0]["at_ms"].as_u64()
    );

    sandbox.peer("write_poses.py", &["new/landmarks".as_ref(), "poses".as_ref()]);
    assert_eq!(field(&sandbox.run("fewsign classify poses"), "gloss"), ["point", "wide"]);
    assert_eq!(field(&sandbox.run("fewsign run --input poses/wide/2.pose"), "gloss"), ["wide"]);
    let pose = sandbox.read("poses/wide/2.pose");
    sandbox.write("cut.pose", &pose[..pose.len() - 9]);
    sandbox.refuses("fewsign enroll wide cut.pose", "cut short");
}

#[test]
fn the_end_of_input_closes_an_open_sign() {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::new(&[Sign::Wave], 20), 15);
    succeed(&mut sandbox.command("ffmpeg -i in.y4m -t 1.8 up.y4m"));
    assert_eq!(field(&sandbox.run("fewsign run --input up.y4m"), "gloss"), ["wave"]);
}

#[test]
fn the_starter_signs_are_plain_words() {
    let starter = fewsign::Recognizer::with_starter_signs(Default::default()).unwrap();
    assert!(starter.signs().iter().any(|info| info.sign.gloss == "what"));
    assert!(starter.signs().iter().all(|info| !info.sign.gloss.contains('#')));
}

#[test]
fn bench_reports_every_stage() {
    let lines = Sandbox::new().run("fewsign bench");
    assert!(field(&lines, "stage").contains(&"hand network") && field(&lines, "stage").len() == 13);
    assert_eq!(field(&lines, "instructions"), [fewsign_infer::InstructionSet::best().name()]);
}
