//! Every kind of file that the binary reads, damaged at random: it ends with a result or one error, and never panics.

use fastrand::Rng;
use fewsign_signer::Sign;

use crate::common::*;
use crate::kiosk::Process;

const ROUNDS: usize = 80;

/// The damage is in the first `reach` bytes or the last few, where formats keep their sizes.
fn survives(sandbox: &Sandbox, file: &str, reach: usize, command: &str) {
    let (good, mut rng) = (sandbox.read(file), Rng::with_seed(0));
    sandbox.run(command);
    let mut refused = 0;
    for round in 0..ROUNDS {
        let mut bytes = good.clone();
        for _ in 0..rng.usize(1..4) {
            let near = rng.usize(..reach.min(bytes.len()));
            let at = if rng.u8(..4) == 0 { bytes.len() - 1 - near % 200 } else { near };
            match rng.u8(..8) {
                0 => bytes.truncate(at + 1),
                1 => drop(bytes.splice(at..at, *b"99999999")),
                2 => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
                3 => bytes[at] = 0,
                _ => bytes[at] ^= 1 << rng.u8(..8),
            }
        }
        sandbox.write(file, bytes);
        let log = std::fs::File::create(sandbox.path("log")).unwrap();
        let status =
            Process(sandbox.command(command).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
                .wait();
        let said = String::from_utf8_lossy(&sandbox.read("log")).into_owned();
        assert!(
            matches!(status.code(), Some(0 | 1)) && !said.contains("panicked"),
            "{file}, round {round}: {status}: {said}"
        );
        refused += usize::from(!status.success());
    }
    sandbox.write(file, good);
    assert!(refused > 0);
}

#[test]
fn configs_and_stores() {
    let sandbox = Sandbox::with_store();
    sandbox.configure(
        "slip = 0.02\nzone = [0, 0, 1, 1]\nweb = '127.0.0.1:80'\nweb_origins = ['http://é']\nrotation = 90\n",
    );
    survives(&sandbox, "config.toml", usize::MAX, "fewsign signs slip");
    sandbox.run("fewsign signs export set.db");
    survives(&sandbox, "set.db", 12 * 4096, "fewsign signs import set.db --replace --store other.db");
    survives(&sandbox, "signs.db", 12 * 4096, "fewsign signs check");
}

#[test]
fn corpora_pose_files_and_video() {
    let sandbox = Sandbox::with_store();
    sandbox.takes("videos", &[Sign::Wave], 0..1);
    sandbox.run("fewsign extract videos -o points");
    sandbox.peer("write_poses.py", &["points".as_ref(), "poses".as_ref()]);
    survives(&sandbox, "points/clips.csv", usize::MAX, "fewsign classify points");
    survives(&sandbox, "points/points.npz", 300, "fewsign classify points");
    survives(&sandbox, "poses/wave/0.pose", 3000, "fewsign classify poses/wave/0.pose");
    succeed(&mut sandbox.command("ffmpeg -i videos/wave/0.y4m -frames:v 2 -s 32x32 small.y4m"));
    survives(&sandbox, "small.y4m", 80, "fewsign run --input small.y4m");
}

#[test]
fn encoders() {
    let sandbox = Sandbox::with_store();
    sandbox.write("encoder.onnx", std::fs::read(root().join("models/encoder.onnx")).unwrap());
    sandbox.configure("encoder = 'encoder.onnx'");
    survives(&sandbox, "encoder.onnx", 20_000, "fewsign signs check");
}
