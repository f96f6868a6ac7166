//! An int8 graph computes what its float graph does, on seeded random networks with every operator.

use fastrand::Rng;
use fewsign_graphs::*;
use fewsign_infer::Model;

fn conv(graph: &mut Graph, rng: &mut Rng, inputs: &[Id], size: usize, channels: Option<usize>) -> Id {
    let &[_, height, width, depth] = graph.shape(inputs[0]) else { panic!() };
    let (outputs, fan_in) = (channels.unwrap_or(depth), size * size * channels.map_or(1, |_| depth));
    // Channels of very different sizes, as trained networks have.
    let gains: Vec<f32> =
        (0..outputs).map(|_| 5.0 * 0.1f32.powf(rng.f32()) / (fan_in as f32).sqrt()).collect();
    let weights = (0..outputs * fan_in).map(|i| (rng.f32() - 0.5) * gains[i / fan_in]).collect();
    // In a wide layer, some channels never fire.
    let bias = (0..outputs)
        .map(|_| if outputs > 32 && rng.u8(..3) == 0 { -500.0 } else { rng.f32() * 0.1 })
        .collect();
    let window = Window { size, stride: 1, padding: [size / 2; 2] };
    graph.add(
        Op::Conv(Conv { window, depthwise: channels.is_none(), weights, bias }),
        inputs,
        &[1, height, width, outputs],
    )
}

fn network(rng: &mut Rng) -> Graph {
    let mut graph = Graph::default();
    let input = graph.add(Op::Pixels { scale: 0.1, zero: 0 }, &[], &[1, 8, 8, 3]);
    let stem = conv(&mut graph, rng, &[input], 3, Some(16));
    let wide = conv(&mut graph, rng, &[stem], 1, Some(80));
    graph.activate(wide, Activation::Relu6);
    graph.name(wide, "wide");
    let mixed = conv(&mut graph, rng, &[wide], 5, None);
    graph.activate(mixed, Activation::Relu);
    let block = conv(&mut graph, rng, &[mixed, stem], 1, Some(16));
    graph.activate(block, Activation::PRelu((0..16).map(|_| rng.f32()).collect()));
    let pooled = graph.add(Op::MaxPool, &[block], &[1, 4, 4, 16]);
    let padded = graph.add(Op::Channels, &[pooled], &[1, 4, 4, 24]);
    let doubled = graph.add(Op::Blend(Mix::Double), &[padded], &[1, 8, 8, 24]);
    let sliced = graph.add(Op::Channels, &[doubled], &[1, 8, 8, 16]);
    let sum = graph.add(Op::Blend(Mix::Same), &[sliced, block], &[1, 8, 8, 16]);
    let mean = graph.add(Op::Blend(Mix::Mean), &[sum], &[1, 1, 1, 16]);
    let last = conv(&mut graph, rng, &[sum], 1, Some(16));
    let spread = graph.add(Op::DepthToSpace, &[last], &[1, 16, 16, 4]);
    graph.outputs = [mean, spread].map(|head| conv(&mut graph, rng, &[head], 1, Some(5))).into();
    graph
}

#[test]
fn int8_stays_close_to_float() {
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let graph = network(rng);
        let samples: Vec<Vec<i8>> = (0..60).map(|_| (0..8 * 8 * 3).map(|_| rng.i8(..)).collect()).collect();
        let ranges = Calibration::measure(&graph, samples[1..].to_vec()).unwrap().to_bytes();
        let int8 = to_int8(&graph, &Calibration::from_bytes(&graph, &ranges).unwrap());
        assert!(parameters(&int8).unwrap()["wide"][1].len() < 80);
        let [int8, float] = [int8, to_float(&graph)]
            .map(|onnx| Model::load(&onnx).unwrap().session().unwrap().run(&samples[0]).unwrap());
        for output in 0..2 {
            let pairs = || int8.get(output).unwrap().iter().zip(float.get(output).unwrap());
            let share = (pairs().map(|(a, b)| (a - b).powi(2)).sum::<f32>()
                / pairs().map(|(_, b)| b * b).sum::<f32>())
            .sqrt();
            assert!(share < 0.05, "seed {seed}, output {output}: {share}");
        }
    }
}

/// Stock tract would run it with the first scale alone, and say nothing.
#[test]
fn a_quantised_node_that_no_kernel_covers_is_refused() {
    let mut graph = Graph::default();
    let input = graph.add(Op::Pixels { scale: 1.0, zero: 0 }, &[], &[1, 1, 1, 2]);
    let scales = graph.add(Op::Constant(vec![1.0, 2.0]), &[], &[2]);
    graph.outputs = vec![graph.add(Op::Onnx("DequantizeLinear", vec![]), &[input, scales], &[1, 1, 1, 2])];
    assert!(format!("{:#}", Model::load(&to_float(&graph)).err().unwrap()).contains("no int8 kernel covers"));
}
