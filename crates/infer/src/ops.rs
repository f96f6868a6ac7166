//! Our operators, as tract sees them.

use std::cell::RefCell;
use std::fmt;

use fewsign_kernels::{Kernel, Output, Scratch, Shape};
use tract_onnx::model::ParsingContext;
use tract_onnx::pb::NodeProto;
use tract_onnx::tract_hir::internal::*;

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

type Built = TractResult<(Box<dyn InferenceOp>, Vec<String>)>;

/// tract's ONNX reader, with its quantised operators replaced.
pub fn reader() -> tract_onnx::Onnx {
    let mut onnx = tract_onnx::onnx();
    onnx.op_register.insert("QuantizeLinear", |_, _| Ok((expand(Quantise), vec![])));
    for op_type in ["DequantizeLinear", "QLinearConv", "QLinearMatMul"] {
        onnx.op_register.insert(op_type, refuse);
    }
    onnx
}

fn refuse(_: &ParsingContext, node: &NodeProto) -> Built {
    bail!("no int8 kernel covers the {} that makes {:?}", node.op_type, node.output.concat())
}

fn dims(shape: Shape) -> [usize; 4] {
    [1, shape.height, shape.width, shape.channels]
}

/// A fused int8 kernel.
#[derive(Clone)]
pub struct KernelOp(Arc<Kernel>);

impl KernelOp {
    pub fn boxed(kernel: Kernel) -> Box<dyn InferenceOp> {
        expand(Self(Arc::new(kernel)))
    }

    fn output_type(&self) -> DatumType {
        if self.0.gives_floats() { DatumType::F32 } else { DatumType::I8 }
    }
}

impl fmt::Debug for KernelOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({:?} -> {:?})", self.0.inputs(), self.0.output())
    }
}

impl PartialEq for KernelOp {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for KernelOp {}

impl Expansion for KernelOp {
    fn name(&self) -> StaticName {
        Op::name(self)
    }

    fn rules<'r, 'p: 'r, 's: 'r>(
        &'s self,
        solver: &mut Solver<'r>,
        inputs: &'p [TensorProxy],
        outputs: &'p [TensorProxy],
    ) -> InferenceResult {
        let expected = self.0.inputs().iter().map(|&shape| (shape, DatumType::I8));
        let expected = expected.chain([(self.0.output(), self.output_type())]);
        for (tensor, (shape, datum_type)) in inputs.iter().chain(outputs).zip(expected) {
            solver.equals(&tensor.datum_type, datum_type)?;
            solver.equals(&tensor.shape, ShapeFactoid::from(dims(shape)))?;
        }
        Ok(())
    }

    fn wire(&self, name: &str, model: &mut TypedModel, inputs: &[OutletId]) -> TractResult<TVec<OutletId>> {
        model.wire_node(name, self.clone(), inputs)
    }
}

impl Op for KernelOp {
    fn name(&self) -> StaticName {
        "Kernel".into()
    }

    op_as_typed_op!();
}

impl EvalOp for KernelOp {
    op_out_of_plan!();

    fn eval(&self, _: &EvalContext, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let inputs: TVec<&[i8]> = inputs.iter().map(|input| values(input)).collect::<TractResult<_>>()?;
        // SAFETY: a kernel writes every number of its output.
        let mut tensor = unsafe { Tensor::uninitialized_dt(self.output_type(), &dims(self.0.output()))? };
        let mut view = tensor.try_as_plain_ram_mut()?;
        let output = match self.0.gives_floats() {
            true => Output::Floats(view.as_slice_mut()?),
            false => Output::Bytes(view.as_slice_mut()?),
        };
        SCRATCH.with_borrow_mut(|scratch| self.0.run(&inputs, output, scratch));
        Ok(tvec!(tensor.into_tvalue()))
    }
}

impl TypedOp for KernelOp {
    fn output_facts(&self, _: &[&TypedFact]) -> TractResult<TVec<TypedFact>> {
        Ok(tvec!(self.output_type().fact(dims(self.0.output()))))
    }

    as_op!();
}

/// `QuantizeLinear` to int8 with one scale. It rounds ties to even, as ONNX and the kernels do.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Quantise;

impl Expansion for Quantise {
    fn name(&self) -> StaticName {
        Op::name(self)
    }

    fn rules<'r, 'p: 'r, 's: 'r>(
        &'s self,
        solver: &mut Solver<'r>,
        inputs: &'p [TensorProxy],
        outputs: &'p [TensorProxy],
    ) -> InferenceResult {
        let ([values, scale, zero], [output]) = (inputs, outputs) else { bail!("it needs a zero point") };
        solver.equals(&scale.rank, 0)?;
        solver.equals(&zero.datum_type, DatumType::I8)?;
        solver.equals(&output.datum_type, DatumType::I8)?;
        solver.equals(&output.shape, &values.shape)
    }

    fn wire(&self, name: &str, model: &mut TypedModel, inputs: &[OutletId]) -> TractResult<TVec<OutletId>> {
        model.wire_node(name, Quantise, inputs)
    }
}

impl Op for Quantise {
    fn name(&self) -> StaticName {
        "Quantise".into()
    }

    op_as_typed_op!();
}

impl EvalOp for Quantise {
    op_out_of_plan!();

    fn eval(&self, _: &EvalContext, inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        /// Adding this leaves a small number's nearest integer in the sum's low bits, with no
        /// call to a rounding function.
        const ROUNDER: f32 = (3 << 22) as f32;
        let (scale, zero) = (values::<f32>(&inputs[1])?[0], f32::from(values::<i8>(&inputs[2])?[0]));
        let quantise = |value: &f32| {
            ((value / scale).clamp(-128.0 - zero, 127.0 - zero) + ROUNDER + zero).to_bits() as i8
        };
        let mut tensor = Tensor::zero::<i8>(inputs[0].shape())?;
        let mut view = tensor.try_as_plain_ram_mut()?;
        view.as_slice_mut()?
            .iter_mut()
            .zip(values(&inputs[0])?)
            .for_each(|(byte, value)| *byte = quantise(value));
        Ok(tvec!(tensor.into_tvalue()))
    }
}

impl TypedOp for Quantise {
    fn output_facts(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TypedFact>> {
        Ok(tvec!(DatumType::I8.fact(inputs[0].shape.clone())))
    }

    as_op!();
}

pub fn values<T: Datum>(tensor: &Tensor) -> TractResult<&[T]> {
    tensor.try_as_plain_ram()?.as_slice()
}
