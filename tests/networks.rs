//! The graphs: how they are obtained, and that our kernels compute what the files say.

use std::path::Path;

use fewsign_graphs::pose::{Network, WHEEL};
use fewsign_infer::{InstructionSet, Model, Outputs};
use fewsign_signer::{Film, Sign, WIDTH};

use crate::common::*;

/// With the same int8 inputs, an output differs from ONNX Runtime's by no more than this.
const LAYER_TOLERANCE: f32 = 1e-4;
/// End to end it is far looser. ONNX Runtime sums in floats, so a value near a tie may round the
/// other way, and that changes roundings in every later layer. Its own outputs move by up to 0.19
/// when one input byte in a thousand changes by 1.
const GRAPH_TOLERANCE: f32 = 0.25;

/// A square of the drawn signer that suits the network.
fn input_for(network: Network) -> Vec<i8> {
    let picture = Film::new(&[Sign::Wave], 0).draw(0.75);
    let ([left, top, span], side) = match network {
        Network::Person | Network::Body => ([80, 0, 480], network.manifest().side),
        _ => ([90, 50, 190], network.manifest().side),
    };
    let value = |i: usize| {
        picture.data()
            [((top + i / 3 / side * span / side) * WIDTH + left + i / 3 % side * span / side) * 4 + i % 3]
    };
    (0..side * side * 3).map(|i| (value(i) ^ 0x80).cast_signed()).collect()
}

/// The length of the difference, over that of `theirs`. A lone logit may be near 0, so it is
/// measured against one that is sure.
fn difference(ours: &[f32], theirs: &[f32]) -> f32 {
    assert_eq!(ours.len(), theirs.len());
    let squares: f32 = ours.iter().zip(theirs).map(|(a, b)| (a - b).powi(2)).sum();
    (squares / theirs.iter().map(|value| value * value).sum::<f32>().max(100.0)).sqrt()
}

fn assert_agrees_with_onnx_runtime(onnx: &Path, input: Vec<u8>, run: impl Fn(&[u8]) -> Outputs) {
    let sandbox = Sandbox::new();
    sandbox.write("input", input);
    let printed = sandbox.peer("run_onnx.py", &[onnx, "input".as_ref(), "probe.onnx".as_ref()]).stdout;
    let theirs: Vec<Vec<f32>> = serde_json::from_slice(&printed).unwrap();
    let (whole, probe) = (run(&std::fs::read(onnx).unwrap()), run(&sandbox.read("probe.onnx")));
    let steps = probe.get(theirs.len()).unwrap();
    assert!(steps.len() > 10 && steps.iter().all(|&steps| steps <= 1.0), "{}: {steps:?}", onnx.display());
    for (index, theirs) in theirs.iter().enumerate() {
        let [layer, graph] = [&probe, &whole].map(|ours| difference(ours.get(index).unwrap(), theirs));
        println!("{} output {index}: {layer:e} by layer, {graph:.3} end to end", onnx.display());
        assert!(layer < LAYER_TOLERANCE && graph < GRAPH_TOLERANCE);
    }
}

#[test]
fn pose_networks_agree_with_onnx_runtime_and_give_the_same_bytes_on_every_instruction_set() {
    let sandbox = Sandbox::new();
    let ready = sandbox.run("fewsign models");
    assert_eq!(ready.len(), Network::ALL.len());
    for (network, file) in Network::ALL.into_iter().zip(field(&ready, "file")) {
        let (onnx, input) = (std::fs::read(file).unwrap(), input_for(network));
        let run = |set| Model::load_for(&onnx, set).unwrap().session().unwrap().run(&input).unwrap();
        let reference = run(InstructionSet::Reference);
        for outputs in InstructionSet::available().filter(|&set| set != InstructionSet::Reference).map(run) {
            assert!((0..2).all(|index| outputs.get(index).ok() == reference.get(index).ok()), "{network:?}");
        }
        let bytes = input.iter().map(|byte| byte.cast_unsigned()).collect();
        assert_agrees_with_onnx_runtime(file.as_ref(), bytes, |onnx| {
            Model::load(onnx).unwrap().session().unwrap().run(&input).unwrap()
        });
    }
}

#[test]
fn the_encoder_is_small_and_agrees_with_onnx_runtime() {
    let path = root().join("models/encoder.onnx");
    let (onnx, mut rng) = (std::fs::read(&path).unwrap(), fastrand::Rng::with_seed(0));
    assert!(onnx.len() < 3_000_000);
    let model = Model::load(&onnx).unwrap();
    let input: Vec<f32> = (0..model.input_shape().iter().product()).map(|_| rng.f32() * 2.0 - 1.0).collect();
    let bytes = input.iter().flat_map(|value| value.to_le_bytes()).collect();
    assert_agrees_with_onnx_runtime(&path, bytes, |onnx| {
        Model::load(onnx).unwrap().session().unwrap().run(&input).unwrap()
    });
}

#[test]
fn networks_are_fetched_on_first_use_and_a_damaged_one_is_replaced() {
    let sandbox = Sandbox::with_store();
    sandbox.film("in.y4m", &Film::new(&[Sign::Wave], 1), 10);
    sandbox.configure("models = 'cache'");
    let command = |line: &str| {
        let mut command = sandbox.command(line);
        command.env_remove("FEWSIGN_MODELS");
        command
    };
    let offline = |line: &str| command(line).env("PIP_NO_INDEX", "1").output().unwrap();

    let refusal = offline("fewsign run --input in.y4m");
    assert!(
        !refusal.status.success() && stderr(&refusal).contains(&format!("fewsign models --from {WHEEL}"))
    );
    assert!(stderr(&offline("fewsign models --from in.y4m")).contains("is not a whole copy"));
    assert_eq!(field(&json_lines(&succeed(&mut command("fewsign run --input in.y4m"))), "gloss"), ["wave"]);

    let ready = json_lines(&offline("fewsign models"));
    let file = field(&ready, "file")[0];
    let whole = std::fs::read(file).unwrap();
    std::fs::write(file, &whole[1..]).unwrap();
    succeed(&mut sandbox.command(&format!(
        "python3 -m pip download {} {}",
        fewsign_graphs::pose::PIP_OPTIONS,
        fewsign_graphs::pose::PACKAGE
    )));
    assert!(offline(&format!("fewsign models --from {WHEEL}")).status.success());
    assert!(std::fs::read(file).unwrap() == whole);
}
