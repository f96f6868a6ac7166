//! Drops the channels of inverted residual blocks that never fire.
//!
//! In the late blocks of MediaPipe's networks, up to half of the expanded channels stay at zero on
//! every sample. The block's result is the same without them.

use crate::calibration::{Calibration, Channel};
use crate::graph::{Activation, Conv, Graph, Id, Op};

/// The kernels work on this many channels at once, so dropping fewer saves nothing.
const PANEL: usize = 16;

pub fn prune(graph: &mut Graph, calibration: &mut Calibration) {
    for id in 0..graph.nodes.len() {
        if let Some(block) = block_ending_at(graph, id) {
            prune_block(graph, calibration, block);
        }
    }
}

fn conv(graph: &Graph, id: Id) -> Option<&Conv> {
    if let Op::Conv(conv) = &graph.nodes[id].op { Some(conv) } else { None }
}

/// An expansion, a depthwise convolution and a projection, where nothing else reads the first two.
fn block_ending_at(graph: &Graph, project: Id) -> Option<[Id; 3]> {
    conv(graph, project).filter(|conv| !conv.depthwise && conv.window.size == 1)?;
    let private = |id: &Id| {
        let node = &graph.nodes[*id];
        graph.readers(*id).count() == 1
            && !graph.outputs.contains(id)
            && node.inputs.len() == 1
            && matches!(node.activation, Activation::Relu | Activation::Relu6)
    };
    let before = |id: Id, depthwise: bool| {
        Some(graph.nodes[id].inputs[0]).filter(|input| {
            private(input) && conv(graph, *input).is_some_and(|conv| conv.depthwise == depthwise)
        })
    };
    let mix = before(project, true)?;
    Some([before(mix, false)?, mix, project])
}

fn prune_block(graph: &mut Graph, calibration: &mut Calibration, [expand, mix, project]: [Id; 3]) {
    let is_dead = |channel: &Channel| channel.high == 0.0 && channel.mean == 0.0;
    let [expanded, mixed] = [expand, mix].map(|id| &calibration.0[&id]);
    let highest = if graph.nodes[mix].activation == Activation::Relu6 { 6.0 } else { f32::INFINITY };
    // What the projection reads from each channel, if that never changes.
    let mut constants: Vec<Option<f32>> = (0..mixed.len())
        .map(|channel| match is_dead(&mixed[channel]) {
            true => Some(0.0),
            false => conv(graph, mix)
                .filter(|_| is_dead(&expanded[channel]))
                .map(|conv| conv.bias[channel].clamp(0.0, highest)),
        })
        .collect();
    let alive = constants.iter().filter(|constant| constant.is_none()).count();
    let spared = alive.max(1).next_multiple_of(PANEL) - alive;
    constants
        .iter_mut()
        .filter(|constant| constant.is_some())
        .take(spared)
        .for_each(|constant| *constant = None);

    for id in [expand, mix, project] {
        let node = &mut graph.nodes[id];
        let Op::Conv(Conv { weights, bias, .. }) = &mut node.op else { continue };
        if id == project {
            for (filter, bias) in weights.chunks(constants.len()).zip(bias) {
                *bias += filter
                    .iter()
                    .zip(&constants)
                    .map(|(weight, constant)| weight * constant.unwrap_or(0.0))
                    .sum::<f32>();
            }
            keep(weights, &constants, 1);
        } else {
            let fan_in = weights.len() / bias.len();
            keep(weights, &constants, fan_in);
            keep(bias, &constants, 1);
            node.shape[3] = bias.len();
            calibration.0.entry(id).and_modify(|channels| keep(channels, &constants, 1));
        }
    }
}

/// Keeps the runs of `run` values whose channel is not constant. The channels come round again and again.
fn keep<T>(values: &mut Vec<T>, constants: &[Option<f32>], run: usize) {
    let mut kept = constants.iter().cycle().flat_map(|constant| std::iter::repeat_n(constant.is_none(), run));
    values.retain(|_| kept.next() == Some(true));
}
