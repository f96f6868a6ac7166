//! Kills a command at random moments while it writes the store. `FEWSIGN_KILLS` says how often.

use std::process::Stdio;
use std::time::Instant;

use fewsign_signer::Sign;

use crate::common::*;

#[test]
fn every_acknowledged_example_outlasts_a_kill() {
    let wanted: usize = std::env::var("FEWSIGN_KILLS").map_or(100, |count| count.parse().unwrap());
    let (sandbox, mut rng) = (Sandbox::with_store(), fastrand::Rng::with_seed(0));
    sandbox.takes("videos", &[Sign::Knock], 0..2);
    sandbox.run("fewsign extract videos -o knock");
    sandbox.run("fewsign enroll --corpus knock");
    let mut takes = sandbox.recordings("knock");
    sandbox.run("fewsign signs export set.db");
    let examples = |flag: &str| {
        sandbox
            .run(&format!("fewsign signs list{flag}"))
            .iter()
            .map(|sign| sign["examples"].as_u64().unwrap())
            .sum::<u64>()
    };
    let state = || (examples(""), examples(" --removed"));
    let (journal, mut longest) = (sandbox.path("signs.db-journal"), 1e-3_f32);
    let (mut kills, mut rolled_back, mut acknowledged) = (0, 0, 0);
    while kills < wanted {
        // A take that the store has already would not be added.
        takes.iter_mut().flat_map(|take| &mut take.1.rows).for_each(|row| row[0].x = rng.f32());
        std::fs::remove_dir_all(sandbox.path("knock")).unwrap();
        sandbox.corpus("knock", takes.iter().map(|take| ("knock".into(), take.1.clone())));
        let before @ (live, removed) = state();
        let (command, after) = match before {
            (_, 40..) => ("signs purge", (live, 0)),
            (30.., _) => ("signs import set.db --replace", (14, removed + live - 12)),
            _ => ("enroll --corpus knock", (live + 2, removed)),
        };
        // A kill may leave a journal that was never made valid, and SQLite reads past one.
        let stamp = || journal.metadata().and_then(|file| file.modified()).ok();
        let stale = stamp();
        let mut child = sandbox
            .command(&format!("fewsign {command}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        // The journal is there from the first write until the commit.
        while stamp() == stale && child.try_wait().unwrap().is_none() {}
        let (writing, delay) = (Instant::now(), rng.f32() * longest);
        while writing.elapsed().as_secs_f32() < delay {}
        let mid_write = journal.exists();
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();
        // Keeps the moments spread over the whole write, and a little past it.
        longest *= if mid_write { 1.05 } else { 0.85 };

        let (now, said) = (state(), !output.stdout.is_empty());
        assert!(now == after || (now == before && !said), "`{command}` took {before:?} to {now:?}");
        kills += usize::from(mid_write && !output.status.success());
        rolled_back += usize::from(now == before);
        acknowledged += usize::from(said);
    }
    let report = json_lines(&sandbox.command("fewsign doctor").output().unwrap());
    assert!(report.iter().any(|line| line["check"] == "store" && line["ok"] == true), "{report:?}");
    println!(
        "{kills} kills during writes: {rolled_back} changes were rolled back, and {acknowledged} acknowledged"
    );
    assert!(rolled_back > wanted / 10);
}
