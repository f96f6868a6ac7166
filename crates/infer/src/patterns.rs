//! Recognises the groups of standard ONNX nodes that a kernel can run.
//!
//! With `x̂` for `DequantizeLinear(x)`, and spatial operators wrapped in transposes so that every
//! tensor between groups has channels last:
//!
//! ```text
//! group = QuantizeLinear([PRelu] (sum)) | QuantizeLinear(move) | conv
//! sum   = conv | Add(conv, x̂) | Add(x̂, x̂) | x̂ | Resize(x̂) | GlobalAveragePool(x̂)
//! move  = MaxPool(x̂) | DepthToSpace(x̂) | Pad(x̂) | Slice(x̂)
//! conv  = Conv(x̂, ŵ, b̂)
//! ```

use fewsign_kernels::{Blend, Conv, Layer, Mix, Rearrange, Requantise, Shape, Term, Window};
use tract_onnx::pb::NodeProto;

use crate::index::{Element, Index, attribute, has_only, ints};
use crate::{CHANNELS_FIRST, CHANNELS_LAST, transposed};

/// A kernel's job, and the int8 tensors that it reads.
pub struct Group<'a> {
    pub layer: Layer,
    pub inputs: Vec<Quantised<'a>>,
}

/// An int8 tensor, seen through its `DequantizeLinear`.
#[derive(Clone, Copy)]
pub struct Quantised<'a> {
    pub name: &'a str,
    /// Whether no other node reads it.
    pub private: bool,
    shape: Shape,
    scale: f32,
    zero: i8,
}

impl Quantised<'_> {
    fn term(&self, output_scale: f32) -> Term {
        Term { scale: self.scale / output_scale, zero: self.zero }
    }
}

impl<'a> Index<'a> {
    /// The group that ends in the tensor `name`.
    pub fn group(&self, name: &str) -> Option<Group<'a>> {
        let Some(quantise) = self.made_by(name, "QuantizeLinear") else {
            let (conv, input) = self.conv(name, 1.0)?;
            return (!conv.depthwise).then(|| Group { layer: Layer::Conv(conv), inputs: vec![input] });
        };
        let (scale, zero) = (self.scalar(quantise, 1)?, self.scalar(quantise, 2)?);
        let result = quantise.input.first()?;
        if let Some((how, input)) = self.rearrange(result) {
            let layer = Layer::Rearrange(input.shape, how);
            return ((input.scale, input.zero) == (scale, zero))
                .then(|| Group { layer, inputs: vec![input] });
        }
        let (sum, slopes) = match self.made_by(result, "PRelu") {
            Some(prelu) if self.dims(prelu, 1)?.len() == 1 => {
                (prelu.input.first()?, Some(self.values(prelu, 1)?))
            }
            _ => (result, None),
        };
        let requantise = Requantise { slopes, zero };
        let (first, second) = match self.made_by(sum, "Add") {
            Some(add) => (add.input.first()?, Some(self.quantised(add.input.get(1)?)?)),
            None => (sum, None),
        };
        if let Some((conv, input)) = self.conv(first, scale) {
            let conv =
                Conv { skip: second.map(|skip| skip.term(scale)), requantise: Some(requantise), ..conv };
            return Some(Group {
                layer: Layer::Conv(conv),
                inputs: [input].into_iter().chain(second).collect(),
            });
        }
        let (mix, input) = self.mix(first).filter(|(mix, _)| *mix == Mix::Same || second.is_none())?;
        let inputs: Vec<_> = [input].into_iter().chain(second).collect();
        let terms = inputs.iter().map(|input| input.term(scale)).collect();
        Some(Group { layer: Layer::Blend(Blend { input: input.shape, terms, mix, requantise }), inputs })
    }

    fn quantised(&self, name: &str) -> Option<Quantised<'a>> {
        let node = self.made_by(name, "DequantizeLinear")?;
        let source = node.input.first()?;
        Some(Quantised {
            name: source,
            private: self.uses(name) == 1 && self.uses(source) == 1,
            shape: self.shape(source)?,
            scale: self.scalar(node, 1)?,
            zero: self.scalar(node, 2)?,
        })
    }

    /// An operator between the two transposes, and its input.
    fn spatial(&self, name: &str, op_type: &str) -> Option<(&'a NodeProto, Quantised<'a>)> {
        let before_transpose = |name: &str, order: [i64; 4]| {
            self.made_by(name, "Transpose").filter(|node| ints(node, "perm") == order)?.input.first()
        };
        let node = self.made_by(before_transpose(name, CHANNELS_LAST)?, op_type)?;
        Some((node, self.quantised(before_transpose(node.input.first()?, CHANNELS_FIRST)?)?))
    }

    /// A convolution's weights or bias, with one scale for each output channel and no zero point.
    fn per_channel<T: Element>(
        &self,
        conv: &NodeProto,
        input: usize,
    ) -> Option<(&'a [i64], Vec<T>, Vec<f32>)> {
        let node = self.made_by(conv.input.get(input)?, "DequantizeLinear")?;
        let symmetric = node.input.len() == 2 || self.values::<i8>(node, 2)?.iter().all(|&zero| zero == 0);
        (symmetric && attribute(node, "axis")?.i == 0).then_some(())?;
        Some((self.dims(node, 0)?, self.values(node, 0)?, self.values(node, 1)?))
    }

    fn conv(&self, name: &str, output_scale: f32) -> Option<(Conv, Quantised<'a>)> {
        let (node, input) = self.spatial(name, "Conv")?;
        let (dims, weights, weight_scales) = self.per_channel::<i8>(node, 1)?;
        let (_, bias, bias_scales) = self.per_channel::<i32>(node, 2)?;
        let (&[_, depth, size, columns], &[stride, across], &[top, left, bottom, right]) =
            (dims, ints(node, "strides"), ints(node, "pads"))
        else {
            return None;
        };
        let groups = attribute(node, "group")?.i;
        let plain = has_only(node, &["strides", "pads", "group", "kernel_shape"])
            && (size, stride, top, bottom) == (columns, across, left, right)
            && (groups == 1 || depth == 1)
            && groups.checked_mul(depth) == Some(input.shape.channels as i64)
            && weight_scales.iter().map(|scale| scale * input.scale).eq(bias_scales.iter().copied());
        let [depth, size, stride, before, after] =
            [depth, size, stride, top, bottom].map(|n| u16::try_from(n).ok());
        let (depth, size) = (usize::from(depth?), usize::from(size?));
        (plain && depth * size > 0).then_some(())?;
        let conv = Conv {
            input: input.shape,
            input_zero: input.zero,
            window: Window { size, stride: stride?.into(), padding: [before?.into(), after?.into()] },
            depthwise: groups > 1,
            weights: transposed(&weights, depth, size * size),
            bias,
            scales: bias_scales.iter().map(|scale| scale / output_scale).collect(),
            skip: None,
            requantise: None,
        };
        Some((conv, input))
    }

    fn mix(&self, name: &str) -> Option<(Mix, Quantised<'a>)> {
        if let Some((node, input)) = self.spatial(name, "Resize") {
            let linear = has_only(node, &["mode"]) && attribute(node, "mode")?.s == b"linear";
            return (linear && self.values::<f32>(node, 2)? == [1.0, 1.0, 2.0, 2.0])
                .then_some((Mix::Double, input));
        }
        let mean = self.spatial(name, "GlobalAveragePool").map(|(_, input)| (Mix::Mean, input));
        mean.or_else(|| Some((Mix::Same, self.quantised(name)?)))
    }

    fn rearrange(&self, name: &str) -> Option<(Rearrange, Quantised<'a>)> {
        if let Some((node, input)) = self.spatial(name, "MaxPool") {
            let halves = ["kernel_shape", "strides"].iter().all(|name| ints(node, name) == [2, 2]);
            return (halves && node.attribute.len() == 2).then_some((Rearrange::MaxPool, input));
        }
        if let Some((node, input)) = self.spatial(name, "DepthToSpace") {
            let plain = has_only(node, &["blocksize"]) && attribute(node, "blocksize")?.i == 2;
            return plain.then_some((Rearrange::DepthToSpace, input));
        }
        let node = self.made_by(name, "Pad").or_else(|| self.made_by(name, "Slice"))?;
        let input = self.quantised(node.input.first()?).filter(|_| node.attribute.is_empty())?;
        let arguments: Option<Vec<Vec<i64>>> = (1..node.input.len()).map(|i| self.values(node, i)).collect();
        let count = match (node.op_type.as_str(), &arguments?.concat()[..]) {
            ("Pad", &[0, 0, 0, 0, 0, 0, 0, added]) => {
                input.shape.channels + usize::from(u16::try_from(added).ok()?)
            }
            ("Slice", &[0, end, 3]) => input.shape.channels.min(end.try_into().ok()?),
            _ => return None,
        };
        Some((Rearrange::Channels { count, fill: input.zero }, input))
    }
}
