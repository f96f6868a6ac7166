//! Loads an ONNX graph into tract, and runs it.

use std::sync::Arc;

use fewsign_kernels::InstructionSet;
use prost::Message;
use tract_onnx::pb::ModelProto;
use tract_onnx::prelude::*;

use crate::ops::{self, KernelOp};
use crate::{Error, Result};

/// A loaded graph with one input. Clones share its weights.
#[derive(Clone)]
pub struct Model {
    plan: Arc<TypedRunnableModel>,
    input_shape: Vec<usize>,
    metadata: Vec<(String, String)>,
}

impl Model {
    /// Loads an ONNX file's bytes, for the best instruction set of this processor.
    pub fn load(onnx: &[u8]) -> Result<Self> {
        Self::load_for(onnx, InstructionSet::best())
    }

    /// Loads an ONNX file's bytes, for one instruction set.
    pub fn load_for(onnx: &[u8], set: InstructionSet) -> Result<Self> {
        let mut proto = ModelProto::decode(onnx).or(Err(Error::NotOnnx))?;
        let kernels = crate::fuse::fuse(proto.graph.as_mut().ok_or(Error::NotOnnx)?, set)?;
        let mut model = ops::reader().model_for_proto_model(&proto)?;
        for (name, kernel) in kernels {
            model.node_by_name_mut(&name)?.op = KernelOp::boxed(kernel);
        }
        let model = model.into_optimized()?;
        let input_shape = model.input_fact(0)?.shape.as_concrete().filter(|_| model.inputs.len() == 1);
        let input_shape = input_shape.ok_or(Error::BadInput)?.to_vec();
        let metadata = proto.metadata_props.into_iter().map(|entry| (entry.key, entry.value)).collect();
        Ok(Self { plan: model.into_runnable()?, input_shape, metadata })
    }

    /// The dimensions of its input.
    pub fn input_shape(&self) -> &[usize] {
        &self.input_shape
    }

    /// The value of a key in its ONNX metadata.
    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.metadata.iter().find(|entry| entry.0 == key).map(|entry| entry.1.as_str())
    }

    /// Prepares to run the graph. Each thread needs a session of its own.
    pub fn session(&self) -> Result<Session> {
        Ok(Session { state: self.plan.spawn()?, input_shape: self.input_shape.clone() })
    }
}

/// Runs a [`Model`] again and again.
pub struct Session {
    state: TypedSimpleState,
    input_shape: Vec<usize>,
}

impl Session {
    /// Runs the graph on an input of `i8` or `f32`, whichever it takes.
    pub fn run<T: Datum + Copy>(&mut self, input: &[T]) -> Result<Outputs> {
        let input = Tensor::from_shape(&self.input_shape, input)?;
        Ok(Outputs(self.state.run(tvec!(input.into_tvalue()))?))
    }
}

/// The results of one run.
pub struct Outputs(TVec<TValue>);

impl Outputs {
    /// The numbers of one output.
    pub fn get(&self, index: usize) -> Result<&[f32]> {
        Ok(ops::values(self.0.get(index).ok_or(Error::TooFewOutputs)?)?)
    }

    /// The numbers of the last output.
    pub fn last(&self) -> Result<&[f32]> {
        self.get(self.0.len().saturating_sub(1))
    }
}
