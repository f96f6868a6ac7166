//! From a run's checkpoints to one int8 ONNX file.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use burn::tensor::Device;
use fastrand::Rng;
use fewsign_core::classifier::Classifier;
use fewsign_graphs::{Attribute, Calibration, Graph, Op};
use fewsign_infer::{EncoderInfo, Method, Model};
use nalgebra::DMatrix;

use crate::cohort::{self, Direction};
use crate::dataset::{Sign, Split};
use crate::episodes::{self, Described, Task};
use crate::network::graph::{Writer, linear};
use crate::network::{encode, several_signs};
use crate::provenance::{Exported, Provenance};
use crate::recipe::Recipe;
use crate::run::{Checkpoint, Run};
use crate::table::Table;
use crate::{calibrate, dataset, epoch, member, simulation, whiten};

/// The whitening and the cohort stand on about this many signs. Simulated ones make up for a small corpus.
const REFERENCE_SIGNS: usize = 1280;
const SIMULATED_TAKES: usize = 8;

/// Varied clips that the whitening is fitted on.
const WHITENING_CLIPS: usize = 12_000;
/// Varied clips that the int8 ranges are measured on.
const RANGE_CLIPS: usize = 500;
/// The export is compared with the float network on these.
const TASKS: [Task; 4] = [
    Task { ways: 16, shots: 1 },
    Task { ways: 16, shots: 5 },
    Task { ways: 100, shots: 1 },
    Task { ways: 100, shots: 5 },
];

/// Returns the file's bytes, and prints what quantisation costs on the held-out signs.
pub fn export(run: &Run, split: &Split, device: &Device) -> Result<Vec<u8>> {
    let recipe = &run.recipe;
    let unfinished =
        || format!("{} is not trained yet: run the same `train` command again", run.folder.display());
    let members: Vec<Checkpoint> = (0..recipe.network.members)
        .map(|member| run.load(member)?.with_context(unfinished))
        .collect::<Result<_>>()?;

    let simulated = REFERENCE_SIGNS.saturating_sub(split.train.len()).min(recipe.data.simulated_signs);
    let simulated = simulation::clips(0..simulated as u64, SIMULATED_TAKES)?;
    let signs = [split.train.clone(), dataset::by_sign(&simulated)].concat();
    let mut rng = Rng::with_seed(recipe.seed);
    let mut samples = epoch::real_samples(&signs);
    samples = samples.repeat((WHITENING_CLIPS / samples.len()).clamp(1, 8));
    rng.shuffle(&mut samples);
    samples.truncate(WHITENING_CLIPS);
    let mut inputs: Vec<Vec<f32>> =
        samples.iter().map(|sample| sample.input(recipe, &signs, &[], &mut rng)).collect();
    let whitening = recipe.export.whitening.map(|strength| {
        let parts: Vec<_> =
            members.iter().map(|m| member::embed(recipe, &m.weights, &inputs, device)).collect();
        let width = parts[0].nrows();
        let joined = DMatrix::from_fn(width * parts.len(), inputs.len(), |row, clip| {
            parts[row / width][(row % width, clip)]
        });
        whiten::fit(joined, &samples.iter().map(|sample| sample.class).collect::<Vec<_>>(), strength)
    });

    inputs.truncate(RANGE_CLIPS);
    let mut info = EncoderInfo {
        layout: recipe.features,
        rejection: recipe.export.unfitted(),
        counts_signs: recipe.counts_signs(),
    };
    let build = |cohort: [Vec<Direction>; 2]| {
        let mut graph = join(recipe, &members, whitening.clone(), cohort);
        graph.metadata = info.to_metadata();
        Calibration::measure(&graph, inputs.clone()).map(|ranges| (graph, ranges))
    };
    // The cohort is made of embeddings, so a draft with none comes first.
    let (draft, ranges) = build([(); 2].map(|()| vec![Direction::zeros()]))?;
    let draft = Model::load(&fewsign_graphs::to_int8(&draft, &ranges))?;
    let (mut graph, ranges) = build(cohort::directions(&draft, &signs, &mut rng)?)?;
    let unseen = split.calibration();
    let describe = |onnx: Vec<u8>| Described::new(&Method::Encoder(Model::load(&onnx)?), &unseen);
    let (mut float, mut int8) =
        (describe(fewsign_graphs::to_float(&graph))?, describe(fewsign_graphs::to_int8(&graph, &ranges))?);
    let mut table = Table::new(["held-out signs", "float %", "int8 %"]);
    for task in TASKS {
        let episodes = episodes::draw(&unseen, task, 6000 / task.ways);
        let [float, int8] = [&mut float, &mut int8]
            .map(|described| described.accuracy(&episodes, Classifier::default(), false));
        table.0.push(vec![task.as_drawn(&episodes).to_string(), float?.to_string(), int8?.to_string()]);
    }
    print!("{table}");

    info.rejection =
        recipe.export.rejection().map_or_else(|| calibrate::rejection(&mut int8, &unseen), Ok)?;
    graph.metadata = info.to_metadata();
    graph.metadata.push(provenance(run, split, &members[0])?.to_metadata()?);
    Ok(fewsign_graphs::to_int8(&graph, &ranges))
}

/// The members side by side, with the outputs of [`fewsign_infer::EncoderOutput`].
fn join(
    recipe: &Recipe,
    members: &[Checkpoint],
    whitening: Option<(Vec<f32>, Vec<f32>)>,
    cohort: [Vec<Direction>; 2],
) -> Graph {
    let mut graph = Graph::default();
    graph.has_bounded_sums = true;
    let input = graph.add(Op::Floats, &[], &[&[1], &recipe.features.shape()[..]].concat());
    let write = |(member, checkpoint): (usize, &Checkpoint)| {
        let mut writer = Writer { graph: &mut graph, weights: &checkpoint.weights, member, attention: None };
        let encoded = encode(&mut writer, &recipe.network, input);
        let several =
            (member == 0 && recipe.counts_signs()).then(|| several_signs(&mut writer, encoded.pooled));
        (encoded.embedding, [several, writer.attention])
    };
    let (parts, extras): (Vec<_>, Vec<_>) = members.iter().enumerate().map(write).unzip();
    let shape = [1, 1, 1, graph.shape(parts[0])[3] * parts.len()];
    let mut embedding = graph.add(Op::Onnx("Concat", vec![("axis", Attribute::Int(3))]), &parts, &shape);
    if let Some((weights, bias)) = whitening {
        embedding = linear(&mut graph, embedding, weights, bias);
    }
    let width = graph.shape(embedding)[3];
    let [trained, idle] = cohort.map(|directions| {
        let weights =
            directions.iter().flat_map(|direction| &direction.as_slice()[..width]).copied().collect();
        linear(&mut graph, embedding, weights, vec![0.0; directions.len()])
    });
    graph.outputs = [embedding, trained, idle].into_iter().chain(extras[0].into_iter().flatten()).collect();
    graph
}

fn provenance(run: &Run, split: &Split, first: &Checkpoint) -> Result<Provenance> {
    let names = |signs: &[Sign]| signs.iter().map(|sign| sign.gloss.to_owned()).collect::<Vec<_>>();
    let mut glosses: BTreeSet<String> = names(&split.train).into_iter().collect();
    for source in run.plan.start_from.iter().chain(&run.plan.teacher) {
        glosses.extend(Exported::read(source)?.provenance.glosses);
    }
    Ok(Provenance {
        recipe: run.plan.recipe.clone(),
        glosses: glosses.into_iter().collect(),
        held_out: run.plan.corpus.as_ref().map_or(Vec::new(), |_| names(&split.held_out)),
        test: names(&split.test),
        history: first.history.clone(),
    })
}
