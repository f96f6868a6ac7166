//! Every instruction set of this processor gives the reference's bytes, on seeded random layers.

use fastrand::Rng;
use fewsign_kernels::*;

const CASES: u64 = 150;

fn bytes(rng: &mut Rng, len: usize, lowest: i8) -> Vec<i8> {
    // Extremes are where a narrow intermediate would saturate.
    let extreme = rng.u8(..4) == 0;
    let byte = |_| if extreme { [lowest, lowest, 127][rng.usize(..3)] } else { rng.i8(lowest..) };
    (0..len).map(byte).collect()
}

fn shape(rng: &mut Rng) -> Shape {
    let width = if rng.u8(..8) == 0 { rng.usize(100..130) } else { rng.usize(5..23) };
    Shape { height: rng.usize(5..16), width, channels: channels(rng) }
}

fn channels(rng: &mut Rng) -> usize {
    if rng.bool() { rng.usize(1..7) * 8 } else { rng.usize(1..40) }
}

fn term(rng: &mut Rng) -> Term {
    Term { scale: if rng.bool() { 0.5 } else { rng.f32() }, zero: rng.i8(..) }
}

fn requantise(rng: &mut Rng, channels: usize) -> Requantise {
    let slopes = rng.bool().then(|| (0..channels).map(|_| rng.f32() * 2.0 - 0.5).collect());
    Requantise { slopes, zero: rng.i8(..) }
}

/// Shrinks a filter until it is just bounded.
fn bound(filter: &mut [i8]) {
    for group in bounded::groups(filter.len()) {
        let mut room = [bounded::LIMIT; 2];
        for tap in group {
            let room = &mut room[usize::from(filter[tap] < 0)];
            let size = filter[tap].unsigned_abs().min(*room);
            *room -= size;
            filter[tap] = filter[tap].signum() * size.cast_signed();
        }
    }
}

fn conv(rng: &mut Rng, input: Shape, depthwise: bool) -> Conv {
    let size = [1, 2, 3, 5][rng.usize(..4)].min(input.height).min(input.width);
    let window = match !depthwise && rng.bool() {
        true => Window::POINT,
        false => Window { size, stride: rng.usize(1..=2), padding: [rng.usize(..size), rng.usize(..size)] },
    };
    let channels = if depthwise { input.channels } else { channels(rng) };
    let fan_in = window.size * window.size * if depthwise { 1 } else { input.channels };
    let mut weights = bytes(rng, channels * fan_in, -127);
    if rng.bool() {
        weights.chunks_mut(fan_in).for_each(bound);
    }
    Conv {
        input,
        input_zero: rng.i8(..),
        window,
        depthwise,
        weights,
        bias: (0..channels).map(|_| rng.i32(-9000..9000)).collect(),
        scales: (0..channels).map(|_| rng.f32() * 0.02 / (fan_in as f32).sqrt()).collect(),
        skip: None,
        requantise: Some(requantise(rng, channels)),
    }
}

/// The output's bits.
fn run(layer: &Layer, set: InstructionSet, inputs: &[Vec<i8>], scratch: &mut Scratch) -> Vec<i64> {
    let kernel = Kernel::new(layer.clone(), set).unwrap();
    let inputs: Vec<&[i8]> = inputs.iter().map(Vec::as_slice).collect();
    let len = kernel.output().size();
    // What lies past the end must come through untouched.
    let (mut bytes, mut floats) = (vec![77; len + 64], vec![77.0; len + 64]);
    match kernel.gives_floats() {
        true => kernel.run(&inputs, Output::Floats(&mut floats[..len]), scratch),
        false => kernel.run(&inputs, Output::Bytes(&mut bytes[..len]), scratch),
    }
    bytes.into_iter().map(i64::from).chain(floats.into_iter().map(|f| f.to_bits().into())).collect()
}

fn assert_same_everywhere(make: impl Fn(&mut Rng) -> Layer) {
    let mut scratch = Scratch::default();
    for seed in 0..CASES {
        let rng = &mut Rng::with_seed(seed);
        let layer = make(rng);
        let inputs: Vec<_> = layer.inputs().iter().map(|shape| bytes(rng, shape.size(), -128)).collect();
        let expected = run(&layer, InstructionSet::Reference, &inputs, &mut scratch);
        for set in InstructionSet::available().filter(|&set| set != InstructionSet::Reference) {
            assert!(run(&layer, set, &inputs, &mut scratch) == expected, "{set:?} differs at seed {seed}");
        }
    }
}

/// Under emulation, guards against a run that passes because it tested nothing.
#[test]
#[ignore = "needs FEWSIGN_EXPECT_SIMD to name the emulated processor's instruction set"]
fn the_expected_instruction_set_is_in_use() {
    assert_eq!(Ok(format!("{:?}", InstructionSet::best())), std::env::var("FEWSIGN_EXPECT_SIMD"));
}

#[test]
fn dense() {
    assert_same_everywhere(|rng| {
        let input = shape(rng);
        let mut conv = conv(rng, input, false);
        conv.skip = rng.bool().then(|| term(rng));
        conv.requantise.take_if(|_| rng.u8(..4) == 0);
        Layer::Conv(conv)
    });
}

#[test]
fn weights_just_over_the_bound_are_still_exact() {
    for (weights, pixel) in [
        ([127, 0, 0, 0, 1, 1, 0, 0], 127),
        ([0, 0, -1, -127, 0, 0, 0, -1], 127),
        ([0, 0, 127, 2, 0, 0, -127, -2], -128),
    ] {
        let input = Shape { height: 1, width: 1, channels: 8 };
        let layer = Layer::Conv(Conv { input, weights: weights.into(), requantise: None, ..halving() });
        let [best, expected] = [InstructionSet::best(), InstructionSet::Reference]
            .map(|set| run(&layer, set, &[vec![pixel; 8]], &mut Scratch::default()));
        assert_eq!(best, expected, "{weights:?}");
    }
}

#[test]
fn depthwise() {
    assert_same_everywhere(|rng| {
        let input = shape(rng);
        Layer::Conv(conv(rng, input, true))
    });
}

#[test]
fn dense_then_depthwise() {
    assert_same_everywhere(|rng| {
        let input = shape(rng);
        let dense = conv(rng, input, false);
        let depthwise = conv(rng, dense.output(), true);
        Layer::Expand(Box::new([dense, depthwise]))
    });
}

#[test]
fn blend() {
    assert_same_everywhere(|rng| {
        let input = shape(rng);
        let terms = (0..rng.usize(1..=2)).map(|_| term(rng)).collect();
        let mix = [Mix::Same, Mix::Double, Mix::Mean][rng.usize(..3)];
        Layer::Blend(Blend { input, terms, mix, requantise: requantise(rng, input.channels) })
    });
}

fn reference(layer: Layer, input: &[i8]) -> Vec<i64> {
    let len = layer.output().size();
    run(&layer, InstructionSet::Reference, &[input.to_vec()], &mut Scratch::default())[..len].to_vec()
}

fn halving() -> Conv {
    Conv {
        input: Shape { height: 1, width: 5, channels: 1 },
        input_zero: 1,
        window: Window::POINT,
        depthwise: false,
        weights: vec![3],
        bias: vec![2],
        scales: vec![0.5],
        skip: None,
        requantise: Some(Requantise { slopes: None, zero: 10 }),
    }
}

#[test]
fn the_reference_rounds_ties_to_even_and_saturates() {
    assert_eq!(reference(Layer::Conv(halving()), &[1, 2, 4, 127, -128]), [11, 12, 16, 127, -128]);
}

#[test]
fn rearrangements_move_the_right_bytes() {
    let moved = |height, width, channels, how| {
        reference(Layer::Rearrange(Shape { height, width, channels }, how), &[1, 8, 3, 4, 5, 6, 7, 2])
    };
    assert_eq!(moved(2, 2, 2, Rearrange::MaxPool), [7, 8]);
    assert_eq!(moved(1, 2, 4, Rearrange::DepthToSpace), [1, 8, 5, 6, 3, 4, 7, 2]);
    assert_eq!(moved(1, 2, 4, Rearrange::Channels { count: 1, fill: 0 }), [1, 5]);
    assert_eq!(moved(1, 2, 4, Rearrange::Channels { count: 5, fill: 9 }), [1, 8, 3, 4, 9, 5, 6, 7, 2, 9]);
}

#[test]
fn layers_that_would_differ_between_processors_are_refused() {
    let refused = |conv| Kernel::new(Layer::Conv(conv), InstructionSet::best()).is_err();
    assert!(!refused(halving()));
    assert!(refused(Conv { weights: vec![-128], ..halving() }));
    assert!(refused(Conv { weights: vec![1, 1], ..halving() }));
    assert!(refused(Conv { scales: vec![f32::NAN], ..halving() }));
    assert!(refused(Conv { scales: vec![1e9], ..halving() }));
    assert!(refused(Conv { bias: vec![i32::MAX], ..halving() }));
}
