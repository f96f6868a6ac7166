//! Bad input gets one line with its cause, a non-zero exit, and an untouched store.

use fewsign_signer::{Film, Sign};

use crate::common::*;

fn refused_everywhere(sandbox: &Sandbox, file: &str, cause: &str) {
    for command in ["run --input", "enroll wave", "classify", "extract -o out"] {
        sandbox.refuses(&format!("fewsign {command} {file}"), cause);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn missing_empty_and_wrong_files() {
    let sandbox = Sandbox::with_store();
    for name in ["a.mp4", "a.y4m", "a.pose"] {
        refused_everywhere(&sandbox, name, "does not exist");
        sandbox.write(name, "");
        refused_everywhere(&sandbox, name, "empty");
        sandbox.write(name, "Dear all,\nthis is a letter.\n".repeat(99));
        refused_everywhere(&sandbox, name, "it is not");
    }
    std::fs::rename(sandbox.path("a.mp4"), sandbox.path("letter.txt")).unwrap();
    refused_everywhere(&sandbox, "letter.txt", "not a video");
    refused_everywhere(&sandbox, "-", "stdin: it is empty");
    sandbox.refuses("fewsign run --input /dev/null", "not a camera");
    sandbox.refuses("fewsign enroll --corpus a.y4m", "not a folder");
    std::fs::create_dir(sandbox.path("bare")).unwrap();
    sandbox.refuses("fewsign run --input bare", "has no clips");
}

#[test]
fn impossible_headers() {
    let sandbox = Sandbox::with_store();
    for (header, cause) in [
        ("W99999 H99999 F30:1", "4096"),
        ("W18446744073709551615 H2 F30:1", "4096"),
        ("W2 H2 F30:1", "from 16"),
        ("W64 H64 F30:0", "frame rate"),
        ("W64 H64 F30:1 C420p10", "8 bits"),
        ("W64 H64 F30:1", "after 0 frames"),
    ] {
        sandbox.write("in.y4m", format!("YUV4MPEG2 {header}\n"));
        sandbox.refuses("fewsign run --input in.y4m", cause);
    }
}

#[test]
fn files_that_are_cut_short() {
    let sandbox = Sandbox::with_store();
    sandbox.film("whole.y4m", &Film::new(&[Sign::Wave], 1), 10);
    succeed(&mut sandbox.command("ffmpeg -i whole.y4m whole.mp4 whole.mkv -movflags faststart whole.mov"));
    for kind in ["y4m", "mp4", "mkv", "mov"] {
        let whole = sandbox.read(&format!("whole.{kind}"));
        sandbox.write(&format!("cut.{kind}"), &whole[..whole.len() * 2 / 3]);
        refused_everywhere(&sandbox, &format!("cut.{kind}"), "cut short");
    }
    // One bad take spoils the command, so that it can be repeated without doubling the good ones.
    sandbox.refuses("fewsign enroll wave whole.y4m cut.y4m", "cut.y4m");
}

#[test]
fn takes_with_nothing_to_teach() {
    let sandbox = Sandbox::new();
    succeed(&mut sandbox.command("ffmpeg -f lavfi -i color=gray:d=1 nobody.mp4"));
    sandbox.film("idle.y4m", &Film::new(&[], 1), 15);
    sandbox.refuses("fewsign enroll wave nobody.mp4", "nobody is in it");
    sandbox.refuses("fewsign enroll wave idle.y4m", "no raised hand");
    sandbox.refuses("fewsign enroll  idle.y4m", "gloss is empty");
    sandbox.refuses(&format!("fewsign enroll {} idle.y4m", "é".repeat(65)), "128 bytes");
    sandbox.write("clips.csv", "clip,gloss,file\n1,wave,nobody.mp4\n2,wave,gone.mp4\n");
    sandbox.refuses("fewsign enroll --corpus .", "no clip could be used");
    sandbox.refuses("fewsign extract . -o .", "would be overwritten");
    // For the service, an empty scene is normal.
    assert!(sandbox.run("fewsign run --starter --input nobody.mp4").is_empty());
}

#[test]
fn a_long_clip_or_one_with_several_signs_is_not_taught() {
    let sandbox = Sandbox::new();
    sandbox.film("long.y4m", &Film::phrase(&[Sign::Wave; 12], 1), 10);
    sandbox.refuses("fewsign enroll wave long.y4m", "10 seconds");
    sandbox.film("several.y4m", &Film::new(&[Sign::Wave], 1), 10);
    sandbox.run("fewsign extract several.y4m -o one");
    let mut several = sandbox.recordings("one").remove(0).1;
    several.rows = [&several.rows[..], &[several.rows[0]; 15], &several.rows[..]].concat();
    sandbox.corpus("two", [("wave".into(), several)]);
    let said = stderr(&sandbox.command("fewsign enroll --corpus two").output().unwrap());
    assert!(said.contains("more than one") && !sandbox.path("signs.db").exists(), "{said}");
}

#[test]
fn a_pose_file_larger_than_the_memory_allowed_is_played_and_is_not_taught() {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::new(&[Sign::Wave], 1), 15);
    sandbox.run("fewsign extract in.y4m -o take.pose");
    assert_eq!(field(&sandbox.run("fewsign run --input take.pose"), "gloss"), ["wave"]);
    sandbox.peer("write_long_pose.py", &["take.pose".as_ref(), "long.pose".as_ref()]);
    let fewsign = sandbox.command("fewsign").get_program().display().to_string();
    let limited = format!("prlimit --data=200000000 {fewsign}");
    assert_eq!(field(&sandbox.run(&format!("{limited} run --input long.pose")), "gloss"), ["wave"]);
    sandbox.refuses(&format!("{limited} enroll wave long.pose"), "longer than");
}

#[test]
fn mistakes_in_the_config() {
    let sandbox = Sandbox::with_store();
    sandbox.write("junk.onnx", "junk");
    sandbox.film("idle.y4m", &Film::new(&[], 1), 15);
    for (settings, cause) in [
        ("serail = '/dev/ttyS0'", "line 2: unknown field `serail`: did you mean `serial`?"),
        ("\nSLIP = 0.1", "line 3: unknown field `SLIP`: did you mean `slip`?"),
        ("matcher = 'DTW'", "did you mean `dtw`?"),
        ("Kiosk settings", "start a comment with #"),
        ("rotation = 45", "0, 90, 180 or 270"),
        (&"#".repeat(70_000), "over 64 kB"),
        ("baud = 'fast'", "line 2"),
        ("classifier = 'best'", "write one of `blend`"),
        ("tracking_rate = 0", "from 5 to 60"),
        ("encoder = 'junk.onnx'", "junk.onnx"),
        ("serial = 'no/such/port'", "does not exist"),
    ] {
        sandbox.configure(settings);
        sandbox.refuses("fewsign run --input idle.y4m", cause);
    }
    sandbox.configure("matcher = 'dtw'");
    sandbox.refuses("fewsign run --starter --input idle.y4m", "only with the shipped encoder");
    let saved = "\u{feff}store = 'signs.db'\r\n\r\nbaud = 9600\r\n";
    for bytes in [saved.into(), saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()] {
        sandbox.write("config.toml", bytes);
        assert_eq!(sandbox.run("fewsign signs list").len(), 4);
    }
}
