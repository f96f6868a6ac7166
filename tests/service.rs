//! The service, left alone: its faults, its ending, what it keeps private, and `doctor`.

use std::io::{BufRead, BufReader};
use std::os::unix::net::UnixDatagram;
use std::process::Stdio;

use fewsign_corpus::{Format, Recording};
use fewsign_signer::{Film, Sign};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::common::*;
use crate::kiosk::*;

const LIVE: &str = "fewsign run --input - --live";

/// Frames with a sensor's noise, so that no two are the same.
fn noisy(mut frames: Vec<u8>) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(0);
    frames
        .chunks_mut(FRAME_BYTES)
        .flat_map(|frame| &mut frame[6..])
        .for_each(|value| *value = value.saturating_add(rng.u8(..3)));
    frames
}

fn resting() -> Vec<u8> {
    noisy(frames(&Film::new(&[], 1)))
}

fn check<'a>(report: &'a [Value], name: &str) -> &'a Value {
    report.iter().find(|line| line["check"] == name).unwrap()
}

#[test]
fn sigterm_and_a_closed_stdout_end_it_cleanly() {
    let sandbox = Sandbox::new();
    for command in [LIVE, "fewsign run --input -"] {
        let mut kiosk = Kiosk::start(sandbox.command(command));
        kiosk.events.expect("no_signs");
        kiosk.process.signal(Signal::SIGTERM);
        assert!(kiosk.process.wait().success());

        // It has nothing more to print, and ends all the same.
        let mut service =
            Process(sandbox.command(command).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        assert!(BufReader::new(service.0.stdout.take().unwrap()).lines().next().is_some());
        assert!(service.wait().success());
    }
}

#[test]
fn a_covered_frozen_or_silent_camera_is_a_fault_that_clears_and_is_counted() {
    let sandbox = Sandbox::with_store();
    let mut kiosk = Kiosk::start(sandbox.command(LIVE));
    let dark = [&b"FRAME\n"[..], &[20; FRAME_BYTES - 6]].concat();
    kiosk.feed_until(&noisy(dark.repeat(5)), r#""event":"fault","fault":"covered""#);
    kiosk.feed_until(&resting(), r#""event":"cleared","fault":"covered""#);
    // It freezes with a hand up, late in a sign.
    let wave = frames(&Film::new(&[Sign::Wave], 2));
    kiosk.feed(&wave[..24 * FRAME_BYTES]);
    kiosk.feed_until(&wave[24 * FRAME_BYTES..][..FRAME_BYTES], r#""event":"fault","fault":"frozen""#);
    assert!(kiosk.events.seen.iter().all(|event| !event.contains("gloss")), "{:?}", kiosk.events.seen);
    kiosk.events.expect(r#""event":"fault","fault":"camera""#);
    let report = json_lines(&sandbox.command("fewsign doctor").output().unwrap());
    assert!(check(&report, "camera")["ok"] == false && check(&report, "service")["ok"] == true, "{report:?}");
    kiosk.feed_until(&resting(), r#""event":"cleared","fault":"camera""#);
    kiosk.feed_until(&noisy(wave), "wave");
    kiosk.process.signal(Signal::SIGTERM);
    assert!(kiosk.process.wait().success());

    let history = String::from_utf8(sandbox.read("signs.db.history")).unwrap();
    let days: Vec<Value> = serde_json::from_str(&history).unwrap();
    let total = |pointer: &str| days.iter().filter_map(|day| day.pointer(pointer)?.as_u64()).sum::<u64>();
    assert!(
        ["/starts", "/faults/covered", "/faults/frozen", "/faults/camera", "/accepted"]
            .iter()
            .all(|count| total(count) >= 1),
        "{history}"
    );
    assert!(!history.contains("wave"));
}

#[test]
fn enroll_signs_and_doctor_work_while_it_runs() {
    let sandbox = Sandbox::with_store();
    let days: Vec<Value> = (0..99).map(|day| json!({ "day": day.to_string(), "starts": 1 })).collect();
    sandbox.write("signs.db.history", json!(days).to_string());
    let mut kiosk = Kiosk::start(sandbox.command(LIVE));
    kiosk.feed_until(&resting(), "signer_arrived");

    // Whoever begins teaching and goes away cancels it.
    let leaver = Process(sandbox.command("fewsign enroll nothing").spawn().unwrap());
    kiosk.feed_until(&resting(), "countdown");
    drop(leaver);
    kiosk.feed_until(&resting(), "cancelled");

    let mut enroll =
        Process(sandbox.command("fewsign enroll knock --takes 2").stdout(Stdio::piped()).spawn().unwrap());
    let knock = noisy(frames(&Film::new(&[Sign::Knock], 3)));
    kiosk.feed_until(&resting(), "prompt");
    kiosk.feed_until(&knock, "taught");
    assert!(
        enroll.wait().success()
            && Lines::of(enroll.0.stdout.take().unwrap()).all().contains("\"examples\":2")
    );
    sandbox.run("fewsign signs rename knock door");
    kiosk.feed_until(&knock, "\"gloss\":\"door\"");

    assert_eq!(sandbox.run("fewsign status")[0]["service"], "ready");
    let report = json_lines(&sandbox.command("fewsign doctor").output().unwrap());

    assert!(
        ["board", "service", "models", "store", "teaching"]
            .iter()
            .all(|name| check(&report, name)["ok"] == true),
        "{report:?}"
    );
    assert!(field(&report, "day").len() == 30 && !json!(report).to_string().contains("door"));
}

#[test]
fn doctor_measures_the_real_frame_rate_whatever_the_camera_claims() {
    let sandbox = Sandbox::with_store();
    let mut kiosk = Kiosk::start(sandbox.command(LIVE));
    until(|| {
        for frame in resting().chunks(FRAME_BYTES) {
            kiosk.feed(frame);
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        let report = json_lines(&sandbox.command("fewsign doctor").output().unwrap());
        check(&report, "camera")["message"].as_str().unwrap().contains("frames a second: add light")
    });
}

#[test]
fn doctor_gives_a_command_with_each_failure() {
    let sandbox = Sandbox::new();
    sandbox.configure("input = '/dev/video99'\nserial = '/dev/ttyNONE'\nmodels = 'none'");
    for store in ["", "not a store, but long enough"] {
        sandbox.write("signs.db", store);
        let output = sandbox.command("fewsign doctor").env_remove("FEWSIGN_MODELS").output().unwrap();
        let failed: Vec<Value> = json_lines(&output).into_iter().filter(|line| line["ok"] == false).collect();
        assert_eq!(field(&failed, "check"), ["camera", "serial", "models", "store"]);
        assert!(
            output.status.code() == Some(1)
                && field(&failed, "message").iter().all(|message| message.contains('`')),
            "{failed:?}"
        );
    }
}

/// The unit's own command line, with our input.
fn packaged(sandbox: &Sandbox, input: &str) -> (Kiosk, UnixDatagram) {
    let unit = std::fs::read_to_string(root().join("packaging/fewsign.service")).unwrap();
    let line = unit.lines().find_map(|line| line.strip_prefix("ExecStart=/usr/bin/")).unwrap();
    let systemd = UnixDatagram::bind(sandbox.path("notify")).unwrap();
    systemd.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut command = sandbox.command(&format!("{line} --input {input}"));
    command
        .env("NOTIFY_SOCKET", sandbox.path("notify"))
        .env("WATCHDOG_USEC", "1000000")
        .env("RUST_LOG", "fewsign=trace");
    (Kiosk::start(command), systemd)
}

fn told(systemd: &UnixDatagram) -> String {
    let mut bytes = [0; 99];
    let count = systemd.recv(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes[..count]).trim().into()
}

#[test]
fn the_packaged_service_waits_for_a_camera_and_a_sound_store_and_feeds_its_watchdog() {
    let sandbox = Sandbox::with_store();
    let good = sandbox.read("signs.db");
    sandbox.write("signs.db", &good[..good.len() / 2]);
    let (mut kiosk, systemd) = packaged(&sandbox, "/dev/video99");
    assert_eq!(told(&systemd), "READY=1");
    kiosk.log.expect("the store cannot be read");
    kiosk.log.expect("plug the camera in");
    (0..8).for_each(|_| assert_eq!(told(&systemd), "WATCHDOG=1"));
    assert!(sandbox.read("signs.db") == good[..good.len() / 2]);
    sandbox.write("signs.db", good);
    kiosk.log.expect("the store fault has cleared");
    kiosk.process.signal(Signal::SIGTERM);
    until(|| told(&systemd) == "STOPPING=1");
    assert!(kiosk.process.wait().success());
}

#[test]
fn the_packaged_service_logs_no_gloss_landmark_or_token_and_dumps_no_core() {
    let sandbox = Sandbox::with_store();
    sandbox.run("fewsign signs rename wave confidential");
    let (mut kiosk, systemd) = packaged(&sandbox, "- --web 127.0.0.1:0");
    assert_eq!(told(&systemd), "READY=1");
    std::thread::spawn(move || while systemd.recv(&mut [0; 99]).is_ok() {});
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", kiosk.process.0.id())).unwrap();
    assert!(limits.lines().any(|line| line.split_whitespace().eq("Max core file size 0 0 bytes".split(' '))));
    let link = field(&sandbox.run("fewsign link --events"), "link").concat();
    let mut events = Lines::of(http(&link, "GET", &[], b""));
    events.expect("retry");
    kiosk.show(&Film::new(&[Sign::Wave], 4));
    events.expect("confidential");
    // A fault whose message names the sign.
    sandbox.sql("DELETE FROM embeddings; REPLACE INTO hands VALUES ('right', 0, NULL)");
    events.expect("take 1 of \\\"confidential");
    assert!(kiosk.finish().success());

    let (journal, tokens) = (
        kiosk.events.all() + &kiosk.log.all(),
        serde_json::from_slice::<Value>(&sandbox.read("signs.db.tokens")).unwrap(),
    );
    let secrets = [
        "confidential",
        "signer",
        "0.",
        tokens["page"].as_str().unwrap(),
        tokens["events"].as_str().unwrap(),
    ];
    assert!(journal.contains("fault") && secrets.iter().all(|secret| !journal.contains(secret)), "{journal}");
}

#[test]
fn the_packaged_service_refuses_to_teach_into_ram() {
    let (sandbox, ram) = (Sandbox::with_store(), tempfile::tempdir_in("/dev/shm").unwrap());
    let store = ram.path().join("signs.db");
    std::fs::copy(sandbox.path("signs.db"), &store).unwrap();
    sandbox.write("config.toml", format!("store = {store:?}"));
    let (_kiosk, systemd) = packaged(&sandbox, "- --live");
    assert_eq!(told(&systemd), "READY=1");
    std::thread::spawn(move || while systemd.recv(&mut [0; 99]).is_ok() {});
    sandbox.refuses("fewsign enroll knock", "would vanish at the next boot");
}

#[test]
fn a_store_that_goes_bad_or_a_full_disk_leaves_recognition_going() {
    let sandbox = Sandbox::with_store();
    sandbox.film("knock.y4m", &Film::new(&[Sign::Knock], 5), 15);
    let mut kiosk = Kiosk::start(sandbox.command("fewsign run --input -"));
    kiosk.show(&Film::new(&[Sign::Two], 6));
    kiosk.events.expect("two");
    // No file may grow. The guest test has a disk that is really full.
    let enroll = sandbox.command("fewsign enroll knock knock.y4m");
    let mut limited = sandbox.command("sh -c");
    let output = limited
        .arg("trap '' XFSZ; ulimit -f 1; exec \"$0\" \"$@\"")
        .arg(enroll.get_program())
        .args(enroll.get_args())
        .output()
        .unwrap();
    assert!(
        stderr(&output).contains("the disk is full") && sandbox.run("fewsign signs list").len() == 4,
        "{}",
        stderr(&output)
    );
    sandbox.write("signs.db", "scribbled over");
    kiosk.events.expect("\"fault\":\"store\"");
    kiosk.show(&Film::new(&[Sign::Wave], 7));
    kiosk.events.expect("wave");
    assert_eq!(sandbox.read("signs.db"), b"scribbled over");
}

#[test]
fn with_no_room_for_new_embeddings_it_serves_from_memory_and_reports_the_fault() {
    let sandbox = Sandbox::with_store();
    sandbox.configure("matcher = 'dtw'");
    let mut limited = sandbox.command("sh -c");
    limited
        .arg("trap '' XFSZ; ulimit -f 1; exec \"$0\" \"$@\"")
        .arg(sandbox.command("fewsign").get_program());
    limited.args(LIVE.split(' ').skip(1));
    let mut kiosk = Kiosk::start(limited);
    assert!(kiosk.events.expect("\"fault\":\"store\"").contains("the disk is full"));
    kiosk.feed_until(&noisy(frames(&Film::new(&[Sign::Wave], 1))), "wave");
    assert_eq!(sandbox.run("fewsign status")[0]["service"], "store");
}

#[test]
fn the_control_socket_outlasts_a_failed_accept() {
    let sandbox = Sandbox::with_store();
    let mut kiosk = Kiosk::start(sandbox.command(LIVE));
    kiosk.feed_until(&resting(), "signer_arrived");
    let limit = |files: u32| {
        succeed(&mut sandbox.command(&format!("prlimit --pid {} --nofile={files}:", kiosk.process.0.id())));
    };
    limit(0);
    // The first client gets the descriptor that `accept` had already reserved.
    let clients =
        [(); 2].map(|()| Process(sandbox.command("fewsign status").stdout(Stdio::null()).spawn().unwrap()));
    std::thread::sleep(std::time::Duration::from_secs(1));
    limit(1024);
    drop(clients);
    assert!(sandbox.run("fewsign status")[0]["service"].is_string());
}

#[test]
fn a_crash_loop_is_counted_and_does_not_rewrite_the_history() {
    let sandbox = Sandbox::with_store();
    for _ in 0..3 {
        assert!(
            !sandbox.command("fewsign run --unattended --input gone.y4m").output().unwrap().status.success()
        );
    }
    assert!(!sandbox.path("signs.db.history").exists());
    let report = json_lines(&sandbox.command("fewsign doctor").output().unwrap());
    assert_eq!(report.iter().filter_map(|line| line["starts"].as_u64()).sum::<u64>(), 3);
}

#[test]
fn a_camera_on_its_side_or_upside_down_is_turned() {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::new(&[Sign::Two, Sign::Wide], 8), 15);
    for (degrees, filter) in [(90, "transpose=cclock"), (180, "hflip,vflip"), (270, "transpose=clock")] {
        succeed(&mut sandbox.command(&format!("ffmpeg -y -i in.y4m -vf {filter} turned.y4m")));
        sandbox.configure(&format!("rotation = {degrees}"));
        assert_eq!(
            field(&sandbox.run("fewsign run --input turned.y4m"), "gloss"),
            ["two", "wide"],
            "{degrees}"
        );
    }
}

#[test]
fn times_past_32_bits_of_milliseconds_change_nothing() {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::phrase(&[Sign::Two, Sign::Wave], 9), 15);
    sandbox.run("fewsign extract in.y4m -o early");
    let phrase = sandbox.recordings("early").remove(0).1;
    let empty = |fps, frames| Recording {
        format: Format::new(fps, 640, 480).unwrap(),
        rows: vec![fewsign_core::Frame::empty(Default::default(), 1.0).points; frames],
    };
    // The phrase starts 1.3 seconds before 2^32 ms.
    let clips = vec![empty(0.1, 1000); 429].into_iter().chain([empty(1.0, 4966), phrase]);
    sandbox.corpus("late", clips.map(|clip| (String::new(), clip)));
    let (early, mut late) =
        (sandbox.run("fewsign run --input early"), sandbox.run("fewsign run --input late"));
    let times = late
        .iter_mut()
        .flat_map(|event| event.as_object_mut().unwrap())
        .filter(|(name, _)| name.ends_with("_ms"));
    times.for_each(|(_, time)| *time = (time.as_u64().unwrap() - 4_294_966_000).into());
    assert!(late == early && field(&late, "gloss") == ["two", "wave"], "{late:?}");
}
