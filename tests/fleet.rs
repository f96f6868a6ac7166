//! Renaming, restoring, and taking one kiosk's signs to others.

use fewsign_signer::{Film, Sign};
use serde_json::Value;

use crate::common::*;

fn fingerprint(sandbox: &Sandbox, store: &str) -> String {
    field(&sandbox.run(&format!("fewsign status --store {store}")), "fingerprint").concat()
}

/// As in `1 wave 3`: each sign's id, gloss and examples.
fn listed(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let line =
        |sign: &Value| format!("{} {} {}", sign["id"], sign["gloss"].as_str().unwrap(), sign["examples"]);
    sandbox.run(format!("fewsign signs list {flags}").trim()).iter().map(line).collect()
}

fn with_knock() -> Sandbox {
    let sandbox = Sandbox::with_store();
    sandbox.film("knock.y4m", &Film::new(&[Sign::Knock], 1), 15);
    sandbox
}

#[test]
fn a_set_travels_whole_and_a_second_import_adds_nothing() {
    let sandbox = with_knock();
    let unmigrated = fingerprint(&sandbox, "signs.db");
    sandbox.run("fewsign signs rename wave hello");
    sandbox.refuses("fewsign signs rename hello two", "already");
    assert_ne!(fingerprint(&sandbox, "signs.db"), unmigrated);
    sandbox.run("fewsign signs rename hello wave");
    assert_eq!(fingerprint(&sandbox, "signs.db"), unmigrated);
    for change in [
        "enroll scratch knock.y4m --ignore",
        "enroll gone knock.y4m",
        "signs remove gone point",
        "signs slip 0.02",
        "posture --hands right",
    ] {
        sandbox.run(&format!("fewsign {change}"));
    }
    sandbox.run("fewsign signs export set.db");
    sandbox.refuses("fewsign signs export set.db", "exists");
    sandbox.refuses("fewsign signs export signs.db", "exists");
    assert!(listed(&sandbox, "--removed --store set.db").is_empty());

    sandbox.refuses("fewsign signs import set.db --store new.db", "another posture");
    assert_eq!(sandbox.run("fewsign signs import set.db --store new.db --replace")[0]["examples_added"], 10);
    assert_eq!(sandbox.run("fewsign signs list --store new.db"), sandbox.run("fewsign signs list"));
    assert_eq!(fingerprint(&sandbox, "new.db"), fingerprint(&sandbox, "signs.db"));
    assert!(
        sandbox.run("fewsign signs slip --store new.db")[0]["slip"] == 0.02
            && sandbox.run("fewsign posture --store new.db")[0]["hands"] == "right"
    );
    let before = sandbox.read("new.db");
    for flag in ["", " --replace", " --renumber"] {
        assert_eq!(
            sandbox.run(&format!("fewsign signs import set.db --store new.db{flag}"))[0]["examples_added"],
            0
        );
        assert!(sandbox.read("new.db") == before);
    }
    assert!(field(&sandbox.run("fewsign run --input knock.y4m --store new.db"), "gloss").is_empty());
    // The first kiosk has used id 6.
    assert_eq!(sandbox.run("fewsign enroll other knock.y4m --store new.db")[0]["id"], 7);
}

#[test]
fn ids_that_clash_are_refused_renumbered_or_replaced_and_nothing_is_lost() {
    let sandbox = with_knock();
    sandbox.run("fewsign enroll knock knock.y4m --store other.db");
    sandbox.run("fewsign enroll two knock.y4m --store other.db");
    sandbox.refuses("fewsign signs import other.db", "--replace");
    sandbox.run("fewsign signs export before.db");
    for _ in 0..2 {
        sandbox.run("fewsign signs import other.db --renumber");
        assert_eq!(listed(&sandbox, ""), ["1 wave 3", "2 point 3", "3 two 4", "4 wide 3", "5 knock 1"]);
    }
    assert_eq!(sandbox.run("fewsign signs import before.db --replace")[0]["signs_removed"], 2);
    assert_eq!(fingerprint(&sandbox, "signs.db"), fingerprint(&sandbox, "before.db"));
    assert_eq!(listed(&sandbox, "--removed"), ["3 two 4", "5 knock 1"]);
    // The replaced sign and its replacement change places.
    for examples in [4, 3] {
        assert_eq!(sandbox.run("fewsign signs restore two")[0]["examples"], examples);
    }
    sandbox.run("fewsign signs import other.db --replace");
    sandbox.run("fewsign signs restore wave");
    sandbox.run("fewsign signs restore wide");
    assert_eq!(listed(&sandbox, ""), ["1 knock 1", "2 two 1", "4 wide 3", "6 wave 3"]);
}

#[test]
fn a_removed_sign_can_be_restored_until_it_is_purged() {
    let sandbox = with_knock();
    sandbox.film("wave.y4m", &Film::new(&[Sign::Wave], 2), 15);
    let whole = fingerprint(&sandbox, "signs.db");
    sandbox.run("fewsign signs export before.db");
    sandbox.run("fewsign signs remove wave");
    sandbox.run("fewsign signs restore wave");
    assert!(
        fingerprint(&sandbox, "signs.db") == whole
            && field(&sandbox.run("fewsign classify wave.y4m"), "gloss") == ["wave"]
    );

    let sql = "SELECT substr(frames, 9, 64) FROM examples WHERE sign = 1";
    let landmarks: Vec<u8> = rusqlite::Connection::open(sandbox.path("signs.db"))
        .unwrap()
        .query_row(sql, [], |row| row.get(0))
        .unwrap();
    sandbox.run("fewsign signs remove wave two");
    sandbox.refuses("fewsign signs purge wave wide", "no such removed sign");
    sandbox.run("fewsign signs purge wave");
    sandbox.refuses("fewsign signs restore wave", "no such removed sign");
    assert!(
        listed(&sandbox, "--removed") == ["3 two 3"]
            && !sandbox.read("signs.db").windows(64).any(|bytes| bytes == landmarks)
    );
    // Its id is still its own, and no other sign's.
    sandbox.run("fewsign enroll knock knock.y4m --store other.db");
    sandbox.refuses("fewsign signs import other.db", "clashes");
    // Nothing else of it is left, in the store or in an export.
    sandbox.run("fewsign signs export after.db");
    for trace in ["wave".into(), fewsign_graphs::sha256(b"wave")] {
        let holds = |file| sandbox.read(file).windows(trace.len()).any(|bytes| bytes == trace.as_bytes());
        assert!(!holds("signs.db") && !holds("after.db"));
    }
    sandbox.run("fewsign signs import before.db --replace");
    assert_eq!(fingerprint(&sandbox, "signs.db"), whole);
}

#[test]
fn a_dropped_take_goes_back_to_its_sign_and_no_id_gets_a_second_meaning() {
    let sandbox = with_knock();
    sandbox.run("fewsign signs examples wave --drop 2");
    sandbox.run("fewsign signs rename wave hello");
    sandbox.run("fewsign signs restore wave");
    assert_eq!(listed(&sandbox, ""), ["1 hello 3", "2 point 3", "3 two 3", "4 wide 3"]);

    // Id 1 comes to mean `knock`, which is then removed too.
    sandbox.run("fewsign enroll knock knock.y4m --store other.db");
    sandbox.run("fewsign signs import other.db --replace");
    sandbox.run("fewsign signs remove knock");
    assert_eq!(sandbox.run("fewsign signs restore hello")[0]["id"], 5);
    assert_eq!(sandbox.run("fewsign signs restore knock")[0]["id"], 1);
}

#[test]
fn only_replace_takes_over_the_files_slip() {
    let sandbox = Sandbox::with_store();
    for command in ["slip 0.3", "export set.db", "slip 0.01"] {
        sandbox.run(&format!("fewsign signs {command}"));
    }
    // A store with no slip of its own keeps the default.
    sandbox.run("fewsign signs import set.db --store fresh.db");
    assert_eq!(sandbox.run("fewsign signs slip --store fresh.db")[0]["slip"], 0.04);
    for (flag, slip) in [("", 0.01), (" --renumber", 0.01), (" --replace", 0.3)] {
        sandbox.run(&format!("fewsign signs import set.db{flag}"));
        assert_eq!(sandbox.run("fewsign signs slip")[0]["slip"], slip);
    }
}

#[test]
fn status_shows_what_else_can_make_two_devices_answer_differently() {
    let sandbox = Sandbox::with_store();
    let usual = sandbox.run("fewsign status").remove(0);
    sandbox.configure("matcher = 'dtw'\nslip = 0.1\nrotation = 90");
    let other = sandbox.run("fewsign status").remove(0);
    assert!(usual["fingerprint"] == other["fingerprint"] && usual["encoder"].as_str().unwrap().len() == 12);
    assert!(other["encoder"] == "dtw" && other["slip"] == 0.1 && other["rotation"] == 90, "{other}");
}

#[test]
fn a_bad_file_imports_nothing_and_a_damaged_store_is_not_written() {
    let sandbox = with_knock();
    sandbox.run("fewsign signs export set.db");
    let good = sandbox.read("set.db");
    let mut flipped = good.clone();
    flipped[good.len() - 5000] ^= 1;
    for (bytes, cause) in [
        (&good[..good.len() - 9000], "damaged"),
        (&flipped, "damaged"),
        (b"a letter", "not a Fewsign store"),
        (b"", "empty"),
    ] {
        sandbox.write("bad.db", bytes);
        sandbox.refuses("fewsign signs import bad.db --replace", cause);
    }
    sandbox.refuses("fewsign signs import signs.db --replace", "itself");

    // The damage is in a page that teaching need not read.
    let mut damaged = sandbox.read("signs.db");
    let middle = damaged.len() / 2 / 4096 * 4096;
    damaged[middle..middle + 8192].fill(0xff);
    sandbox.write("signs.db", damaged);
    sandbox.refuses("fewsign enroll knock knock.y4m", "damaged");
    sandbox.refuses("fewsign signs export copy.db", "damaged");
    assert!(!sandbox.path("copy.db").exists());
}
