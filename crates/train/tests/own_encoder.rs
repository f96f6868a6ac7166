//! The path from a folder of videos to one's own encoder on the device, with both real binaries.

#[allow(dead_code, reason = "the tests of the service use the rest")]
#[path = "../../../tests/common/mod.rs"]
mod common;

use std::process::Stdio;
use std::sync::LazyLock;

use common::*;
use fewsign_signer::Sign;

/// A small run. The corpus is too small to fit a threshold on, so one is stated.
const QUICK: &str = "--set network.members=1 --set training.batch=12 \
    --set export.threshold=[0.5,0,0] --set export.confidence=[0,0,0,1,0] --device cpu";

/// `points.npz` and `clips.csv` of 8 drawn signs with 3 takes each, and of 3 other signs.
static LANDMARKS: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let (sandbox, mut files) = (Sandbox::new(), Vec::new());
    let invented: Vec<Sign> = (0..8).map(Sign::Invented).collect();
    for (name, signs) in [("own", &invented[..]), ("other", &[Sign::Wave, Sign::Two, Sign::Wide])] {
        sandbox.takes("videos", signs, 0..3);
        sandbox.run(&format!("fewsign extract videos -o {name}"));
        std::fs::remove_dir_all(sandbox.path("videos")).unwrap();
        files.extend(
            ["points.npz", "clips.csv"]
                .map(|file| format!("{name}/{file}"))
                .map(|file| (file.clone(), sandbox.read(&file))),
        );
    }
    files
});

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_store();
    LANDMARKS.iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
    sandbox
}

fn train(sandbox: &Sandbox, arguments: &str) -> std::process::Output {
    succeed(&mut sandbox.command(&format!("fewsign-train {arguments}")))
}

/// Of the 9 other clips, how many the device gets right with an encoder.
fn right_on_the_device(sandbox: &Sandbox, run: &str) -> usize {
    sandbox.configure(&format!("encoder = '{run}/encoder.onnx'"));
    let answers = sandbox.run("fewsign classify other");
    field(&answers, "clip")
        .iter()
        .zip(field(&answers, "gloss"))
        .filter(|(clip, gloss)| clip.starts_with(gloss))
        .count()
}

#[test]
fn videos_become_an_encoder_that_runs_on_the_device() {
    let sandbox = sandbox();
    let output = train(&sandbox, &format!("train own -o run --set training.epochs=16 {QUICK}"));
    assert!(stderr(&output).contains("using the CPU") && stdout(&output).contains("int8 %"));
    assert_eq!(right_on_the_device(&sandbox, "run"), 9);

    train(&sandbox, "export run -o again.onnx");
    assert!(sandbox.read("again.onnx") == sandbox.read("run/encoder.onnx"));
    let table = stdout(&train(
        &sandbox,
        "evaluate other run dtw --tasks 3x2 --classifiers blend,labels-ep --transductive",
    ));
    assert!(
        table.contains("| dtw | labels-ep, transductive | 100.0 ± 0.0 |")
            && table.contains("| run | blend | 100.0"),
        "{table}"
    );
    let table = stdout(&train(&sandbox, "live other dtw --tasks 2x2 --episodes 3"));
    assert!(table.contains("| dtw | 2-way 2-shot | 100.0 ± 0.0 | 0.0 ± 0.0 |"), "{table}");
    sandbox.refuses("fewsign-train evaluate own run", "trained on 6 of these signs (sign");
}

#[test]
fn an_encoder_learns_from_the_simulator_alone() {
    let sandbox = Sandbox::new();
    sandbox.run("fewsign-train simulate signs --count 160 -o signs");
    let accuracy = |run: &str, options: &str| -> f32 {
        let small = "data.simulated_signs=300 data.hold_out=8 network.width=64 network.feed_forward=64 \
            network.hand_layers=[64] network.blocks=1 training.epochs=1 training.batch=64";
        let small: String = small.split(' ').map(|setting| format!(" --set {setting}")).collect();
        train(&sandbox, &format!("train --recipe open -o {run} --device cpu {options}{small}"));
        let table = stdout(&train(&sandbox, &format!("evaluate signs {run} --tasks 16x1")));
        table.split("| blend | ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
    };
    let untrained = accuracy("untrained", "--set data.simulated_clips=64 --set training.rate=1e-9");
    let trained = accuracy("trained", "--set data.simulated_clips=12000");
    assert!(trained > untrained + 10.0, "{untrained} and {trained}");
    assert!(stdout(&train(&sandbox, "calibrate signs trained")).starts_with("threshold = ["));
}

#[test]
fn a_threshold_that_would_not_be_safe_is_refused() {
    let sandbox = sandbox();
    sandbox.refuses("fewsign-train train own -o run", "a safe threshold needs 30: use a corpus of 120");
    assert!(!sandbox.path("run").exists());
    let mut clips = sandbox.recordings("own").into_iter().map(|(_, recording)| recording).cycle();
    sandbox.corpus("few", (0..40).map(|clip| (format!("sign{}", clip / 2), clips.next().unwrap())));
    sandbox.refuses("fewsign-train calibrate few dtw", "5 signs with two clips or more are held out");
}

#[test]
fn each_kind_of_simulation_is_a_corpus_that_the_device_reads() {
    let sandbox = Sandbox::new();
    for (kind, clips, gloss) in [
        ("signs --tremor 0.02 --reach 0.8 --one-handed", 3, "sign0"),
        ("twins", 15, "sign2-movement"),
        ("phrases", 3, " sign"),
        ("letters", 26, "Z"),
        ("spelling --words jazz,Boston", 2, "B O S T O N"),
        ("talk", 3, "talk"),
        ("fidgeting", 3, "fidgeting"),
        ("rest", 3, "rest"),
    ] {
        sandbox.run(&format!("fewsign-train simulate {kind} --count 3 --signers 2 -o out"));
        let recordings = sandbox.recordings("out");
        assert!(
            recordings.len() == clips * 2 && recordings.iter().any(|clip| clip.0.gloss.contains(gloss)),
            "{kind}"
        );
    }
    sandbox.run("fewsign-train simulate signs --count 10 --signers 5 -o taught");
    sandbox.run("fewsign-train simulate signs --count 10 --signers 3 --seed 1 -o strangers");
    sandbox.run("fewsign enroll --corpus taught");
    let (answers, truth) = (sandbox.run("fewsign classify strangers"), sandbox.recordings("strangers"));
    let right = answers.iter().zip(truth).filter(|(answer, clip)| answer["gloss"] == clip.0.gloss).count();
    assert!(right >= 27, "{right} of 30");

    sandbox.run("fewsign-train simulate signs --count 2 --signers 1 --video -o videos");
    sandbox.run("fewsign extract videos -o tracked");
    assert_eq!(sandbox.recordings("tracked").len(), 2);
    sandbox.refuses("fewsign-train simulate spelling --words né -o out", "from A to Z");
}

/// A third of the signs are untaught, and strangers make the phrases.
#[test]
fn both_built_in_encoders_read_taught_signs_beside_untaught_ones() {
    let sandbox = Sandbox::new();
    sandbox.run("fewsign-train simulate signs --count 20 --signers 3 -o taught");
    sandbox.run("fewsign-train simulate phrases --count 30 --signers 3 --seed 1 -o phrases");
    sandbox.run("fewsign enroll --corpus taught");
    let (taught, phrases) = (sandbox.recordings("taught"), sandbox.recordings("phrases"));
    for (encoder, [least_right, most_wrong, most_silent]) in
        [("encoder.onnx", [86, 7, 4]), ("open.onnx", [79, 3, 0])]
    {
        sandbox.use_encoder(encoder);
        let [mut known, mut right, mut wrong, mut silent] = [0; 4];
        for (verdict, (label, _)) in sandbox.run("fewsign classify --explain phrases").iter().zip(&phrases) {
            let (events, meant) = (verdict["events"].as_array().unwrap(), label.gloss.split(' '));
            let said = field(events, "gloss");
            known += meant.clone().filter(|&word| taught.iter().any(|clip| clip.0.gloss == word)).count();
            right += meant.clone().filter(|word| said.contains(word)).count();
            wrong += said.iter().filter(|&&word| meant.clone().all(|other| other != word)).count();
            let is_complete = meant.clone().all(|word| said.contains(&word));
            silent += usize::from(!is_complete && !field(events, "event").contains(&"unknown"));
        }
        println!("{encoder}: {right} right of {known}, {wrong} wrong, {silent} silent");
        assert!(right * 100 >= known * least_right && wrong <= most_wrong && silent <= most_silent);
    }
}

/// The signs come in families of five, whose members differ from the first in one part. Strangers make them all.
#[test]
fn a_store_of_near_twins_raises_its_own_threshold() {
    let sandbox = Sandbox::new();
    sandbox.run("fewsign-train simulate twins --count 20 --signers 3 -o all");
    sandbox.run("fewsign-train simulate twins --count 20 --signers 3 --seed 1 -o strangers");
    let (clips, strangers) = (sandbox.recordings("all"), sandbox.recordings("strangers"));
    let mut taught: Vec<_> = clips.iter().map(|clip| clip.0.gloss.clone()).collect();
    taught.sort();
    taught.dedup();
    fastrand::Rng::with_seed(0).shuffle(&mut taught);
    taught.truncate(60);
    let examples = clips.into_iter().map(|(label, recording)| (label.gloss, recording));
    sandbox.corpus("taught", examples.filter(|example| taught.contains(&example.0)));
    sandbox.run("fewsign enroll --corpus taught");
    for (encoder, [least_right, most_slipped]) in [("encoder.onnx", [130, 27]), ("open.onnx", [110, 14])] {
        sandbox.use_encoder(encoder);
        let [mut right, mut slipped] = [0; 2];
        for (verdict, (label, _)) in sandbox.run("fewsign classify strangers").iter().zip(&strangers) {
            let accepted = verdict["accepted"] == true;
            right += usize::from(accepted && verdict["gloss"] == label.gloss);
            slipped += usize::from(accepted && !taught.contains(&label.gloss));
        }
        println!(
            "{encoder}: {right} of 180 taught signs are right, and {slipped} of 120 untaught ones get a gloss"
        );
        assert!(right >= least_right && slipped <= most_slipped);
    }
}

/// The open encoder learned from no recording, so all 1,408 signs of `train` are new to it.
#[test]
#[ignore = "needs FEWSIGN_DATA"]
fn the_slip_holds_from_3_to_200_signs() {
    let sandbox = Sandbox::with_data();
    std::fs::copy(root().join("models/open.onnx"), sandbox.path("open.onnx")).unwrap();
    let output = train(&sandbox, "live data/train open.onnx --tasks 3x1,200x5 --episodes 20");
    let table = String::from_utf8(output.stdout).unwrap();
    println!("{table}");
    let rows: Vec<Vec<&str>> = table.lines().skip(2).map(|row| row.split(" | ").collect()).collect();
    assert_eq!(rows.len(), 2);
    // These two columns are the untaught signs that get a gloss, alone and in a phrase.
    for cell in rows.iter().flat_map(|row| &row[4..6]) {
        assert!(cell.split(' ').next().unwrap().parse::<f32>().unwrap() <= 4.0, "{table}");
    }
}

#[test]
fn each_papers_recipe_trains_from_pose_files_and_runs_on_the_device() {
    let sandbox = sandbox();
    sandbox.peer("write_poses.py", &["own".as_ref(), "poses".as_ref()]);
    for (run, options) in [
        ("a", "contrastive --set loss.triplets=24"),
        ("b", "contrastive --set loss.triplets=24 --set features=unstretched-landmarks-1"),
        ("c", "spoter"),
    ] {
        train(&sandbox, &format!("train poses -o {run} --recipe {options} --set training.epochs=3 {QUICK}"));
        assert!(right_on_the_device(&sandbox, run) >= 7, "{options}");
    }
    train(&sandbox, "report other a c dtw --tasks 3x1 -o report.html");
    let page = String::from_utf8(sandbox.read("report.html")).unwrap();
    assert_eq!([page.matches("<svg").count(), page.matches("class=heat").count()], [3 * 2 + 2 * 3, 3 + 2]);
    assert!(!page.contains("src=") && !page.contains("href=") && !page.contains("NaN"));
}

#[test]
fn fine_tuning_starts_from_the_shipped_weights() {
    let sandbox = sandbox();
    std::fs::copy(root().join("models/encoder.onnx"), sandbox.path("shipped.onnx")).unwrap();
    let options = "--set training.epochs=1 --set training.masking_epochs=1 --set training.rate=1e-6 --teacher shipped.onnx \
        --set data.simulated_signs=40 --set data.simulated_clips=120";
    train(&sandbox, &format!("train own -o tuned --from shipped.onnx {options} {QUICK}"));
    assert_eq!(right_on_the_device(&sandbox, "tuned"), 9);
    let weights = |file| {
        fewsign_graphs::parameters(&sandbox.read(file)).unwrap().remove("member0.output").unwrap().remove(0)
    };
    assert!(
        weights("shipped.onnx")
            .iter()
            .zip(weights("tuned/encoder.onnx"))
            .all(|(old, new)| (old - new).abs() < 0.01)
    );
}

#[test]
fn a_killed_run_resumes_to_the_same_encoder() {
    let sandbox = sandbox();
    let arguments = |run: &str| format!("train own -o {run} --set training.epochs=30 {QUICK}");
    let mut killed = sandbox
        .command(&format!("fewsign-train {}", arguments("broken")))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !sandbox.path("broken/member-0.checkpoint").exists() {
        assert!(killed.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert!(stderr(&train(&sandbox, &arguments("broken"))).contains("resumes after epoch"));
    train(&sandbox, &arguments("whole"));
    let weights = |file| fewsign_graphs::parameters(&sandbox.read(file)).unwrap();
    assert!(weights("broken/encoder.onnx") == weights("whole/encoder.onnx"));
    sandbox
        .refuses(&format!("fewsign-train {} --set seed=1", arguments("whole")), "another corpus or recipe");
}

#[test]
fn mistakes_are_named() {
    let sandbox = sandbox();
    sandbox.refuses("fewsign-train train other -o run", "has 3 signs");
    sandbox.refuses("fewsign-train train own -o run --set training.epoks=3", "unknown field `epoks`");
    sandbox.refuses("fewsign-train train own -o run --set network.heads=7", "heads divide");
    sandbox.refuses("fewsign-train evaluate other signs.db", "not an encoder");
    sandbox.refuses("fewsign-train export own -o out.onnx", "not a run");
    sandbox.write("videos/wave/1.mp4", "");
    sandbox.refuses("fewsign-train train videos -o run", "fewsign extract videos");
    sandbox.write(
        "other/clips.csv",
        [sandbox.read("other/clips.csv"), b"blank,wave,,0,0,30,640,480\n".into()].concat(),
    );
    assert!(
        stderr(&train(&sandbox, "evaluate other dtw --tasks 3x1")).contains("clip \"blank\" is left out")
    );
}

#[test]
#[ignore = "needs FEWSIGN_GPU_TRAINER, a build with the GPU back ends, and a Vulkan driver"]
fn wgpu_gives_the_losses_of_the_cpu() {
    let (sandbox, gpu_trainer) = (sandbox(), std::env::var("FEWSIGN_GPU_TRAINER").unwrap());
    let small = "members=1 hand_layers=[32] width=32 feed_forward=32 embedding=16 blocks=1 heads=2";
    let small: String = small.split(' ').map(|setting| format!(" --set network.{setting}")).collect();
    let quick = QUICK.replace(" --device cpu", "");
    let losses = |trainer: &str, device: &str| {
        let line = format!(
            "{trainer} train own -o {device} --device {device} --set training.epochs=3 {quick}{small}"
        );
        let log = stderr(&succeed(&mut sandbox.command(&line)));
        println!("{log}");
        assert_eq!(log.contains("using the GPU"), device == "wgpu");
        log.split("loss ")
            .skip(1)
            .map(|rest| rest.split(',').next().unwrap().parse().unwrap())
            .collect::<Vec<f32>>()
    };
    let (cpu, wgpu) = (losses("fewsign-train", "cpu"), losses(&gpu_trainer, "wgpu"));
    assert!(
        cpu.len() == 3 && cpu[2] < cpu[0] && cpu.iter().zip(&wgpu).all(|(a, b)| (a / b - 1.0).abs() < 0.002)
    );
    // Whether or not there is a GPU, the default finds something to train on.
    let refusal =
        sandbox.command(&format!("{gpu_trainer} train own -o own/clips.csv/run {quick}")).output().unwrap();
    assert!(
        stderr(&refusal).contains("using the ") && !stderr(&refusal).contains("panic"),
        "{}",
        stderr(&refusal)
    );
}
