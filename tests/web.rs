//! Who may reach the set-up page and the events. `tests/browser` tests the page itself.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use fewsign_signer::{Film, Sign};

use crate::common::*;
use crate::kiosk::*;

struct Site {
    kiosk: Kiosk,
    origin: String,
    token: String,
    read_only: String,
}

impl Site {
    fn start(sandbox: &Sandbox) -> Self {
        let mut kiosk = Kiosk::start(sandbox.command("fewsign run --input - --web 127.0.0.1:0"));
        let printed = kiosk.log.expect("http://");
        let [page, events] = ["link", "link --events"]
            .map(|command| field(&sandbox.run(&format!("fewsign {command}")), "link").concat());
        assert!(printed.ends_with(&page));
        let (origin, token) = page.split_once("/?token=").unwrap();
        Self {
            kiosk,
            origin: origin.into(),
            token: token.into(),
            read_only: events.split_once('=').unwrap().1.into(),
        }
    }

    fn send(&self, request: &str, token: &str, headers: &[&str], body: &[u8]) -> TcpStream {
        let (method, path) = request.split_once(' ').unwrap();
        http(&format!("{}{path}?token={token}", self.origin), method, headers, body)
    }

    /// `None` if the connection is closed unanswered.
    fn status(&self, request: &str, token: &str, headers: &[&str], body: &[u8]) -> Option<u16> {
        let line = BufReader::new(self.send(request, token, headers, body)).lines().next()?.ok()?;
        line.split(' ').nth(1)?.parse().ok()
    }
}

const ROUTES: [&str; 10] = [
    "GET /",
    "GET /watch",
    "GET /preview",
    "GET /movement/1",
    "GET /export",
    "POST /import/preview",
    "POST /store",
    "POST /service",
    "POST /import/replace",
    "GET /other",
];

#[test]
fn every_request_needs_the_token_our_host_and_our_origin() {
    let sandbox = Sandbox::with_store();
    sandbox.configure("web_hosts = ['kiosk.local']\nweb_origins = ['http://Kiosk.test:3000/']");
    let (site, before) = (Site::start(&sandbox), sandbox.read("signs.db"));
    let (remove, listed) = (br#"{"do":"remove","id":1}"#, "Origin: http://kiosk.test:3000");
    for route in ROUTES.into_iter().chain(["GET /events"]) {
        for token in ["", "0", &site.token[1..]] {
            assert_eq!(site.status(route, token, &[], remove), Some(401), "{route}");
        }
        for header in [
            "Host: other.test",
            "Host: 192.0.2.1",
            "Host: localhost.other.test",
            "Origin: http://other.test",
            "Origin: null",
        ] {
            assert_eq!(site.status(route, &site.token, &[header], remove), Some(403), "{route} {header}");
        }
    }
    for route in ROUTES {
        assert_eq!(site.status(route, &site.read_only, &[], remove), Some(401), "{route}");
        assert_eq!(site.status(route, &site.token, &[listed], remove), Some(403), "{route}");
    }
    assert!(sandbox.read("signs.db") == before);
    for host in ["Host: localhost:9", "Host: KIOSK.local", "Host: [::1]:80"] {
        assert_eq!(site.status("GET /", &site.token, &[host], b""), Some(200), "{host}");
    }
    Lines::of(site.send("GET /events", &site.read_only, &[listed], b""))
        .expect("access-control-allow-origin: http://kiosk.test:3000");
}

#[test]
fn bodies_and_connections_are_limited_and_dead_clients_hold_up_nothing() {
    let sandbox = Sandbox::with_store();
    let mut site = Site::start(&sandbox);
    assert_eq!(site.status("POST /store", &site.token, &[], &[b' '; 9000]), Some(413));
    assert_eq!(site.status("POST /import/add", &site.token, &["Content-Length: 2000000000"], b""), Some(413));
    assert_eq!(site.status("POST /import/add", &site.token, &[], b"a letter"), Some(422));
    assert_eq!(site.status("POST /store", &site.token, &[], b"{"), Some(400));

    let mut events = Lines::of(site.send("GET /events", &site.read_only, &[], b""));
    events.expect("retry");
    let deaf: Vec<TcpStream> = (0..40).map(|_| site.send("GET /watch", &site.token, &[], b"")).collect();
    assert_eq!(site.status("GET /", &site.token, &[], b""), None);
    site.kiosk.show(&Film::new(&[Sign::Wave, Sign::Two], 1));
    let heard = events.up_to("two").join("\n");
    assert!(
        heard.contains(r#"data: {"event":"sign","gloss":"wave""#) && !heard.contains("points"),
        "{heard}"
    );
    drop(deaf);
    until(|| site.status("GET /", &site.token, &[], b"") == Some(200));
}

#[test]
fn stalled_uploads_lock_nobody_out_and_a_killed_one_leaves_no_file() {
    let sandbox = Sandbox::with_store();
    let site = Site::start(&sandbox);
    let files = || sandbox.path("").read_dir().unwrap().count();
    let (before, stall) = (files(), |route| site.send(route, &site.token, &["Content-Length: 8000"], b"{"));
    let _stalled: Vec<TcpStream> =
        ["POST /import/add", "POST /store"].repeat(40).into_iter().map(stall).collect();
    assert_eq!(site.status("GET /", &site.token, &[], b""), Some(200));
    drop(site);
    assert_eq!(files(), before);
}

#[test]
fn checks_whose_callers_have_gone_are_never_started() {
    let sandbox = Sandbox::with_store();
    let (site, check) = (Site::start(&sandbox), br#"{"do":"check"}"#);
    // While another program holds the store, each check waits for seconds before it fails. So all of
    // these, one after another, would take longer than the last caller waits.
    let holder = rusqlite::Connection::open(sandbox.path("signs.db")).unwrap();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let callers: Vec<TcpStream> =
        (0..30).map(|_| site.send("POST /store", &site.token, &[], check)).collect();
    // Requests are read in order, so this answer shows that the others are queued.
    assert_eq!(site.status("GET /", &site.token, &[], b""), Some(200));
    drop(callers);
    assert_eq!(site.status("POST /store", &site.token, &[], check), Some(422));
    drop(holder);
    assert_eq!(site.status("POST /store", &site.token, &[], check), Some(200));
}

#[test]
fn a_file_plays_at_its_own_pace_and_the_page_is_served_after_its_end() {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::new(&[Sign::Wave], 1), 15);
    let started = std::time::Instant::now();
    let mut kiosk = Kiosk::start(sandbox.command("fewsign run --input in.y4m --web 127.0.0.1:0"));
    let event: serde_json::Value = serde_json::from_str(&kiosk.events.expect("wave")).unwrap();
    assert!(started.elapsed().as_millis() as u64 >= event["at_ms"].as_u64().unwrap());
    std::thread::sleep(std::time::Duration::from_secs(2));
    // It is played again for a page that opens later.
    let link = field(&sandbox.run("fewsign link"), "link").concat().replace("/?", "/watch?");
    Lines::of(http(&link, "GET", &[], b"")).expect("wave");
}

#[test]
fn it_is_off_by_default_and_each_device_makes_its_own_token() {
    let sandbox = Sandbox::with_store();
    let mut kiosk = Kiosk::start(sandbox.command("fewsign run --input - --live"));
    kiosk.feed_until(&frames(&Film::new(&[], 1)), "signer_arrived");
    sandbox.refuses("fewsign link", "the set-up page is off");
    assert!(kiosk.finish().success() && !sandbox.path("signs.db.tokens").exists());

    let first = Site::start(&sandbox).token;
    assert!(
        first.len() == 32
            && sandbox.path("signs.db.tokens").metadata().unwrap().permissions().mode() & 0o77 == 0
    );
    assert_eq!(Site::start(&sandbox).token, first);
    sandbox.configure("web = '127.0.0.1:8080'");
    let output = succeed(&mut sandbox.command("fewsign link"));
    assert!(
        stdout(&output).contains(&format!("http://127.0.0.1:8080/?token={first}"))
            && stderr(&output).contains('█')
    );
    // As on a card that was cloned from another device.
    let tokens = String::from_utf8(sandbox.read("signs.db.tokens")).unwrap();
    sandbox.write("signs.db.tokens", tokens.replace("\"device\":\"", "\"device\":\"other"));
    assert_ne!(Site::start(&sandbox).token, first);
}
