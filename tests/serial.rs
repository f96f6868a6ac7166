//! The serial line, on a pseudo-terminal.

use std::fs::File;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::time::Duration;

use fastrand::Rng;
use fewsign_core::wire;
use fewsign_signer::{Film, HEIGHT, Performance, Person, Sign, WIDTH};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::Signal;
use nix::sys::termios::{SetArg, cfmakeraw, tcgetattr, tcsetattr};

use crate::common::*;
use crate::kiosk::*;

const RUN: &str = "fewsign run --input - --serial port";

/// Makes `port`, and returns the receiver's end and the service's.
fn plug_in(sandbox: &Sandbox) -> (File, OwnedFd) {
    let pair = nix::pty::openpty(None, None).unwrap();
    let mut raw = tcgetattr(&pair.slave).unwrap();
    cfmakeraw(&mut raw);
    tcsetattr(&pair.slave, SetArg::TCSANOW, &raw).unwrap();
    for end in [&pair.master, &pair.slave] {
        fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
    }
    let _ = std::fs::remove_file(sandbox.path("port"));
    std::os::unix::fs::symlink(nix::unistd::ttyname(&pair.slave).unwrap(), sandbox.path("port")).unwrap();
    (pair.master.into(), pair.slave)
}

struct Receiver {
    port: File,
    lines: Lines,
    tag: u16,
    _kept_open: OwnedFd,
}

impl Receiver {
    fn new(sandbox: &Sandbox) -> Self {
        let (port, _kept_open) = plug_in(sandbox);
        Self { lines: Lines::of(port.try_clone().unwrap()), port, tag: 700, _kept_open }
    }

    /// Returns the reply, with any items before it, and without their numbers and tags.
    fn ask(&mut self, command: &str) -> String {
        self.tag += 1;
        self.port.write_all(wire::line(self.tag, command.split(',')).unwrap().as_bytes()).unwrap();
        let (tag, mut reply) = (format!(",{}", self.tag), Vec::<String>::new());
        while reply.last().is_none_or(|line| line.starts_with("ITEM")) {
            let line = self.lines.expect(&tag);
            reply.push(body(&line).replacen(&tag, "", 1));
        }
        reply.join(" ")
    }

    /// What comes up to a line with `text`, but for heartbeats and comings and goings.
    fn hears(&mut self, text: &str) -> Vec<String> {
        let lines = self.lines.up_to(text).iter().map(|line| body(line).to_owned()).collect::<Vec<_>>();
        lines
            .into_iter()
            .filter(|line| !["BEAT", "ARRIVED", "LEFT"].iter().any(|kind| line.starts_with(kind)))
            .collect()
    }
}

fn body(line: &str) -> &str {
    line.split_once(',').unwrap().1.split_once('*').unwrap().0
}

fn start(sandbox: &Sandbox, settings: &str) -> (Kiosk, Receiver) {
    sandbox.configure(&format!("serial_settle_ms = 0\n{settings}"));
    let mut receiver = Receiver::new(sandbox);
    let kiosk = Kiosk::start(sandbox.command(RUN));
    assert!(receiver.lines.expect("START").starts_with("$0,START,1*"));
    (kiosk, receiver)
}

fn rest() -> Film {
    Film::new(&[], 1).delayed(3.2)
}

#[test]
fn commands_get_tagged_replies_and_changes_are_off_by_default() {
    let sandbox = Sandbox::with_store();
    let (mut kiosk, mut receiver) = start(&sandbox, "");
    // Noise, a wrong sum, a line with no end, and one of the service's own lines come back.
    let noise =
        [&b"\xff\0boot\r\n$1,PING*0000\n$"[..], &[b'x'; 5000], wire::line(2, ["SIGN"]).unwrap().as_bytes()]
            .concat();
    receiver.port.write_all(&noise).unwrap();
    assert_eq!(receiver.ask("ping"), "OK");
    assert!(receiver.lines.seen.iter().all(|line| !line.contains("ERROR")));
    let fingerprint = field(&sandbox.run("fewsign status"), "fingerprint").concat();
    assert_eq!(receiver.ask("STATUS"), format!("OK,ready,4,12,{fingerprint},0"));
    assert_eq!(receiver.ask("LIST,2"), "ITEM,3,3,word,two ITEM,4,3,word,wide OK,0");
    for (command, why) in [
        ("TEACH,x", "forbidden"),
        ("FORGET,1", "forbidden"),
        ("UNDO", "forbidden"),
        ("CANCEL", "nothing"),
        ("LIST,x", "bad_field"),
        ("DANCE", "unknown_command"),
    ] {
        assert_eq!(receiver.ask(command), format!("ERROR,{why}"));
    }

    assert_eq!(receiver.ask("PAUSE"), "OK");
    sandbox.run("fewsign signs rename two 2");
    kiosk.show(&Film::new(&[Sign::Wave], 2));
    kiosk.show(&rest());
    receiver.lines.expect("BEAT,paused,0");
    assert_eq!(receiver.ask("RESUME"), "OK");
    kiosk.show(&Film::new(&[Sign::Two], 3));
    assert_eq!(receiver.hears("SIGN"), ["SIGN,3,2"]);
    assert!(kiosk.finish().success() && !kiosk.events.all().contains("wave"));
}

#[test]
fn a_device_with_no_screen_teaches_undoes_cancels_and_forgets() {
    let sandbox = Sandbox::with_store();
    let (mut kiosk, mut receiver) = start(&sandbox, "serial_changes = true");
    assert_eq!(receiver.ask("TEACH,knock,2"), "OK");
    assert_eq!(receiver.ask("TEACH,other"), "ERROR,busy");
    // The hand that pressed the button is no take, and a taught sign gives no gloss.
    kiosk.show(&Film::new(&[Sign::Wave], 4));
    kiosk.show(&rest());
    kiosk.show(&Film::new(&[Sign::Two], 5));
    assert_eq!(
        receiver.hears("PROMPT,2"),
        ["COUNT,3", "COUNT,2", "COUNT,1", "PROMPT,1,2", "KEPT,1", "PROMPT,2,2"]
    );
    assert_eq!(receiver.ask("UNDO"), "OK");
    // This one stops with the hand up, which something then covers.
    let wave = frames(&Film::new(&[Sign::Wave], 6));
    let mut covered = wave[19 * FRAME_BYTES..][..FRAME_BYTES].to_vec();
    let (luma, chroma) = covered[6..].split_at_mut(WIDTH * HEIGHT);
    luma.chunks_mut(WIDTH).take(230).for_each(|row| row[60..260].fill(220));
    for plane in chroma.chunks_mut(WIDTH * HEIGHT / 4) {
        plane.chunks_mut(WIDTH / 2).take(115).for_each(|row| row[30..130].fill(128));
    }
    kiosk.feed(&wave[..20 * FRAME_BYTES]);
    kiosk.feed(&covered.repeat(15));
    kiosk.show(&rest());
    kiosk.show(&Film::new(&[Sign::Knock; 3], 7));
    assert_eq!(
        receiver.hears("SIGN"),
        ["REFUSED,1,lost", "PROMPT,1,2", "KEPT,1", "PROMPT,2,2", "KEPT,2", "TAUGHT,5,2", "SIGN,5,knock"]
    );

    assert_eq!(receiver.ask("UNDO"), "OK");
    assert_eq!(receiver.ask("UNDO"), "ERROR,nothing");
    assert_eq!(receiver.ask("FORGET,5"), "ERROR,no_such_sign");
    assert_eq!(receiver.ask("FORGET,1"), "OK");
    // A retry is not carried out twice.
    receiver.tag -= 1;
    assert_eq!(receiver.ask("FORGET,1"), "OK");
    kiosk.show(&Film::new(&[Sign::Wave], 8));
    assert_eq!(receiver.hears("UNKNOWN"), ["UNKNOWN,unlike_anything"]);
    assert_eq!(receiver.ask("UNDO"), "OK");
    assert_eq!(receiver.ask("TEACH"), "OK");
    assert_eq!(receiver.ask("CANCEL"), "OK");
    assert!(receiver.lines.seen.iter().any(|line| line.contains("ABANDONED,cancelled")));
    assert_eq!(field(&sandbox.run("fewsign signs list"), "gloss"), GLOSSES);
}

#[test]
fn teaching_is_abandoned_when_the_signer_leaves() {
    let sandbox = Sandbox::with_store();
    let (mut kiosk, mut receiver) = start(&sandbox, "serial_changes = true");
    assert_eq!(receiver.ask("TEACH,knock,2"), "OK");
    kiosk.show(&rest());
    kiosk.show(&Film::new(&[Sign::Knock], 17));
    kiosk.show(&Film::new(&[], 17).delayed(3.5).walking(250.0));
    kiosk.show(&Film::new(&[Sign::Wave; 2], 18));
    assert!(receiver.hears("SIGN,1,wave").contains(&"ABANDONED,left".into()), "{:?}", receiver.lines.seen);
    assert_eq!(field(&sandbox.run("fewsign signs list"), "gloss"), GLOSSES);
}

#[test]
fn a_pause_outlasts_a_restart() {
    let sandbox = Sandbox::with_store();
    assert_eq!(start(&sandbox, "").1.ask("PAUSE"), "OK");
    let (mut kiosk, mut receiver) = start(&sandbox, "");
    kiosk.show(&Film::new(&[Sign::Wave], 19));
    kiosk.show(&rest());
    assert!(receiver.ask("STATUS").starts_with("OK,paused"));
    assert_eq!(receiver.ask("RESUME"), "OK");
    assert!(kiosk.finish().success() && !kiosk.events.all().contains("wave"));
    assert!(start(&sandbox, "").1.ask("STATUS").starts_with("OK,ready"));
}

#[test]
fn while_another_program_holds_the_store_signs_are_counted_recognised_and_taught() {
    let sandbox = Sandbox::with_store();
    let (mut kiosk, mut receiver) = start(&sandbox, "serial_changes = true");
    let import = rusqlite::Connection::open(sandbox.path("signs.db")).unwrap();
    import.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert!(receiver.ask("STATUS").starts_with("OK,ready,4,12,"));
    kiosk.show(&Film::new(&[Sign::Wave], 20));
    receiver.hears("SIGN,1,wave");
    assert_eq!(receiver.ask("TEACH,knock,1"), "OK");
    kiosk.show(&rest());
    kiosk.feed(&frames(&Film::new(&[Sign::Knock], 21))[..30 * FRAME_BYTES]);
    // The input is held back while the takes wait, so the rest of it comes from another thread.
    std::thread::scope(|scope| {
        scope.spawn(|| kiosk.show(&rest()));
        receiver.hears("KEPT,1");
        // This is longer than any one wait for the store.
        std::thread::sleep(Duration::from_secs(6));
        assert!(receiver.ask("STATUS").starts_with("OK,teaching,4,12,"));
        drop(import);
        assert_eq!(receiver.hears("TAUGHT"), ["TAUGHT,5,1"]);
    });
}

const GLOSSES: [&str; 4] = ["wave", "point", "two", "wide"];

#[test]
fn plain_mode_sends_each_gloss_as_one_line_and_nothing_else() {
    let sandbox = Sandbox::with_store();
    sandbox.run("fewsign signs rename wave a,\nb\u{1b}ありがとう");
    sandbox.configure("serial_format = 'plain'\nserial_settle_ms = 0");
    let (mut receiver, mut kiosk) = (Receiver::new(&sandbox), Kiosk::start(sandbox.command(RUN)));
    kiosk.show(&Film::new(&[Sign::Wave, Sign::Held(3), Sign::Two], 9));
    assert_eq!(receiver.lines.up_to("two"), ["a,\\nb\\u{1b}ありがとう", "two"]);
}

#[test]
fn an_absent_receiver_stalls_nothing_and_never_gets_an_old_sign() {
    let sandbox = Sandbox::with_store();
    sandbox.configure("serial_settle_ms = 0");
    let mut kiosk = Kiosk::start(sandbox.command(RUN));
    for seed in [10, 11] {
        kiosk.events.expect("\"fault\":\"serial\"");
        kiosk.show(&Film::new(&[Sign::Wave], seed));
        kiosk.events.expect("wave");
        let (port, _kept_open) = plug_in(&sandbox);
        kiosk.events.expect("cleared");
        kiosk.show(&Film::new(&[Sign::Two], seed));
        // The reads block, so the heartbeats that they pass over are counted to bound the wait.
        let lines = std::io::BufRead::lines(std::io::BufReader::new(port)).map(Result::unwrap).take(12);
        let lines: Vec<String> =
            lines.filter(|line| line.contains("START") || line.contains("SIGN")).take(2).collect();
        assert!(
            body(&lines[0]) == "START,1" && !lines[0].starts_with("$0,") && body(&lines[1]) == "SIGN,3,two",
            "{lines:?}"
        );
    }
}

#[test]
fn a_slow_line_drops_signs_that_have_grown_stale_and_counts_them() {
    let sandbox = Sandbox::with_store();
    sandbox.run(&format!("fewsign signs rename wave {}", "é".repeat(64)));
    // Such a line now takes 3 seconds.
    let (mut kiosk, mut receiver) = start(&sandbox, "serial_gap_ms = 250");
    kiosk.show(&Film::new(&[Sign::Wave; 4], 12));
    (0..4).for_each(|_| drop(kiosk.events.expect("gloss")));
    let status = receiver.ask("STATUS");
    let (sent, dropped) = (
        receiver.lines.seen.iter().filter(|line| line.contains("SIGN")).count(),
        status.rsplit(',').next().unwrap(),
    );
    assert!(sent < 4 && dropped == (4 - sent).to_string(), "{:?}", receiver.lines.seen);
    assert!(
        receiver
            .lines
            .seen
            .last()
            .unwrap()
            .starts_with(&format!("${},", receiver.lines.seen.len() - 1 + 4 - sent))
    );
}

#[test]
fn a_login_console_on_the_port_is_named_with_the_command_that_frees_it() {
    let sandbox = Sandbox::with_store();
    let (_receiver, port) = plug_in(&sandbox);
    std::os::unix::fs::symlink("/bin/sleep", sandbox.path("agetty")).unwrap();
    let _console =
        Process(std::process::Command::new(sandbox.path("agetty")).arg("99").stdin(port).spawn().unwrap());
    sandbox.configure("serial = 'port'");
    let report = json_lines(&sandbox.command("fewsign doctor").output().unwrap());
    let found =
        report.iter().find(|line| line["check"] == "serial" && line["ok"] == false).unwrap().to_string();
    for said in [found, Kiosk::start(sandbox.command(RUN)).events.expect("fault")] {
        assert!(said.contains("agetty") && said.contains("sudo systemctl disable --now nvgetty"), "{said}");
    }
}

#[test]
fn the_arduino_example_outlasts_its_reset_and_teaches_with_one_button() {
    let sandbox = Sandbox::with_store();
    let gloss = format!("$a,b*%{}", "é".repeat(60));
    sandbox.run(&format!("fewsign signs rename two {gloss}"));
    sandbox.configure("serial_changes = true");
    let mut compile = sandbox.command("g++ -Wall -Wextra -Werror -fsanitize=address,undefined -o arduino -I");
    succeed(
        compile.arg(root().join("examples/arduino/receiver")).arg(root().join("tests/peers/arduino.cpp")),
    );
    let (port, _) = plug_in(&sandbox);
    let mut arduino = Process(
        std::process::Command::new(sandbox.path("arduino"))
            .stdin(port)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let (mut heard, mut kiosk) =
        (Lines::of(arduino.0.stdout.take().unwrap()), Kiosk::start(sandbox.command(RUN)));
    kiosk.show(&Film::new(&[Sign::Two], 13));
    assert_eq!(
        heard.up_to("pin").into_iter().filter(|line| !line.starts_with("BEAT")).collect::<Vec<_>>(),
        ["START|1|", "ARRIVED||", &format!("SIGN|3|{gloss}"), "pin 6"]
    );

    arduino.signal(Signal::SIGUSR1);
    heard.expect("OK|1|");
    kiosk.show(&rest());
    heard.expect("pin 13");
    kiosk.show(&Film::new(&[Sign::Knock; 4], 14));
    ["TAUGHT|5|3", "SIGN|5|sign 5", "pin 8"].iter().for_each(|line| drop(heard.expect(line)));
}

#[test]
fn the_python_example_prints_glosses_and_passes_over_damaged_lines() {
    let sandbox = Sandbox::with_store();
    sandbox.run("fewsign signs rename wave ありがとう,%");
    let (mut kiosk, mut receiver) = start(&sandbox, "");
    kiosk.show(&Film::new(&[Sign::Wave], 15));
    let line = receiver.lines.expect("SIGN") + "\n";
    drop(kiosk);

    let (mut wire, _kept_open) = plug_in(&sandbox);
    let mut python = std::process::Command::new(root().join("scripts/python"));
    let mut python = Process(
        python
            .arg(root().join("examples/read_serial.py"))
            .arg(sandbox.path("port"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut printed = Lines::of(python.0.stdout.take().unwrap());
    until(|| {
        write!(wire, "{}noise{line}", line.replace("%25", "%26")).is_ok() && printed.has_come("ありがとう")
    });
    assert_eq!(printed.seen, ["ありがとう,%"]);

    // A sign that waited in the port's buffer while the receiver was held up is stale.
    let sign = |gloss| wire::line(1, ["SIGN", "1", gloss]).unwrap().to_string();
    python.signal(Signal::SIGSTOP);
    std::thread::sleep(Duration::from_millis(200));
    write!(wire, "{}", sign("stale")).unwrap();
    std::thread::sleep(Duration::from_secs(3));
    python.signal(Signal::SIGCONT);
    until(|| write!(wire, "{}", sign("fresh")).is_ok() && printed.has_come("fresh"));
    assert!(!printed.seen.contains(&"stale".into()));
}

#[test]
fn the_speech_example_speaks_each_gloss() {
    let sandbox = Sandbox::with_store();
    sandbox.run("fewsign signs rename -- wave --version");
    sandbox.film("in.y4m", &Film::new(&[Sign::Wave, Sign::Two], 16), 15);
    sandbox.write("events", succeed(&mut sandbox.command("fewsign run --input in.y4m")).stdout);
    let mut speak = std::process::Command::new(root().join("examples/speak.sh"));
    let sound = succeed(speak.arg("--stdout").stdin(File::open(sandbox.path("events")).unwrap())).stdout;
    assert!(sound.len() > 20_000 && sound.windows(8).filter(|bytes| bytes == b"WAVEfmt ").count() == 2);
}

#[test]
fn a_receiver_sets_menus_and_lists_and_confirms_a_sign() {
    let sandbox = Sandbox::with_store();
    sandbox.run("fewsign-train simulate letters -o letters --signers 1");
    sandbox.run("fewsign enroll --corpus letters");
    let (mut kiosk, mut receiver) = start(&sandbox, "field_examples = 1\nserial_changes = true");
    for (command, reply) in
        [("MORE,wave", "OK"), ("ONLY,two", "OK"), ("ONLY,point,tow", "ERROR,no_such_sign")]
    {
        assert_eq!(receiver.ask(command), reply);
    }
    kiosk.show(&Film::new(&[Sign::Point, Sign::Wave, Sign::Two], 1));
    let mut heard = receiver.hears("two");
    heard.retain(|line| !line.starts_with("MAYBE"));
    assert_eq!(heard, ["UNKNOWN,off_menu", "SIGN,1,wave", "SIGN,3,two"]);

    let learned = || sandbox.run("fewsign status")[0]["field_examples"].clone();
    assert_eq!([receiver.ask("CONFIRM,2"), receiver.ask("CONFIRM,1")], ["ERROR,nothing", "OK"]);
    assert_eq!(
        ["USAGE,1", "USAGE,2", "USAGE,99"].map(|ask| receiver.ask(ask)),
        ["OK,1,0,0", "OK,0,0,0", "ERROR,no_such_sign"]
    );
    assert!(learned() == 1 && receiver.ask("UNDO") == "OK" && learned() == 0);
    kiosk.show(&Film::new(&[Sign::Two], 2));
    receiver.hears("two");
    assert!(
        receiver.ask("CONFIRM,3") == "OK"
            && learned() == 1
            && receiver.ask("UNLEARN") == "OK"
            && learned() == 0
    );

    // A retry after a lost reply must not replace the list with its last line.
    assert_eq!([receiver.ask("MORE,Hull,Bob"), receiver.ask("SPELL,Cardiff")], ["OK"; 2]);
    receiver.tag -= 1;
    assert_eq!(receiver.ask("SPELL,Cardiff"), "OK");
    let (person, rng) = (Person::new(&mut Rng::with_seed(1)), &mut Rng::with_seed(1));
    kiosk.show(&rest());
    kiosk.show(&Film::of_performance(&Performance::of_spelling(&person, "hull", rng).unwrap(), 1));
    kiosk.show(&rest());
    assert!(matches!(
        body(&receiver.lines.expect("Hull")).split(',').collect::<Vec<_>>()[..],
        ["WORD", "Hull"] | ["MAYBE", "0", _, "Hull"]
    ));
}
