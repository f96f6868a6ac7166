//! Look-ups in an ONNX graph, by tensor name.

use std::collections::HashMap;

use bytemuck::Pod;
use fewsign_kernels::Shape;
use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::tensor_shape_proto::dimension;
use tract_onnx::pb::{AttributeProto, GraphProto, NodeProto, TensorProto, ValueInfoProto, type_proto};

pub struct Index<'a> {
    producers: HashMap<&'a str, &'a NodeProto>,
    constants: HashMap<&'a str, &'a TensorProto>,
    declared: HashMap<&'a str, &'a ValueInfoProto>,
    uses: HashMap<&'a str, usize>,
}

/// A type that a constant may hold.
pub trait Element: Pod {
    /// Its name in ONNX.
    const TYPE: DataType;
}

impl Element for i8 {
    const TYPE: DataType = DataType::Int8;
}

impl Element for i32 {
    const TYPE: DataType = DataType::Int32;
}

impl Element for i64 {
    const TYPE: DataType = DataType::Int64;
}

impl Element for f32 {
    const TYPE: DataType = DataType::Float;
}

impl<'a> Index<'a> {
    pub fn new(graph: &'a GraphProto) -> Self {
        let mut uses = HashMap::new();
        for name in graph.node.iter().flat_map(|node| &node.input).chain(graph.output.iter().map(|o| &o.name))
        {
            *uses.entry(name.as_str()).or_default() += 1;
        }
        Self {
            producers: graph
                .node
                .iter()
                .filter_map(|node| Some((node.output.first()?.as_str(), node)))
                .collect(),
            constants: graph.initializer.iter().map(|tensor| (tensor.name.as_str(), tensor)).collect(),
            declared: graph
                .input
                .iter()
                .chain(&graph.value_info)
                .map(|info| (info.name.as_str(), info))
                .collect(),
            uses,
        }
    }

    /// The node that makes a tensor, if it is of this type.
    pub fn made_by(&self, name: &str, op_type: &str) -> Option<&'a NodeProto> {
        self.producers.get(name).copied().filter(|node| node.op_type == op_type)
    }

    /// How many nodes and graph outputs read a tensor.
    pub fn uses(&self, name: &str) -> usize {
        self.uses.get(name).copied().unwrap_or(0)
    }

    /// The dimensions of a node's input, if it is a constant.
    pub fn dims(&self, node: &NodeProto, input: usize) -> Option<&'a [i64]> {
        Some(&self.constants.get(node.input.get(input)?.as_str())?.dims)
    }

    /// The values of a node's input, if it is a constant of this type.
    pub fn values<T: Element>(&self, node: &NodeProto, input: usize) -> Option<Vec<T>> {
        let tensor = self.constants.get(node.input.get(input)?.as_str())?;
        let size = tensor
            .dims
            .iter()
            .try_fold(size_of::<T>(), |size, &dim| size.checked_mul(dim.try_into().ok()?))?;
        (tensor.data_type == T::TYPE as i32 && tensor.raw_data.len() == size)
            .then(|| bytemuck::pod_collect_to_vec(&tensor.raw_data))
    }

    /// The value of a node's input, if it is a constant with just one.
    pub fn scalar<T: Element>(&self, node: &NodeProto, input: usize) -> Option<T> {
        self.values(node, input).filter(|values| values.len() == 1).map(|values| values[0])
    }

    /// The declared shape of a tensor that is one image, channels last.
    pub fn shape(&self, name: &str) -> Option<Shape> {
        let type_proto::Value::TensorType(tensor) =
            self.declared.get(name)?.r#type.as_ref()?.value.as_ref()?;
        let dims = tensor.shape.as_ref()?.dim.iter().map(|dim| match dim.value {
            Some(dimension::Value::DimValue(len)) => u16::try_from(len).ok().map(usize::from),
            _ => None,
        });
        match dims.collect::<Option<Vec<_>>>()?[..] {
            [1, height, width, channels] => Some(Shape { height, width, channels }),
            _ => None,
        }
    }
}

pub fn attribute<'a>(node: &'a NodeProto, name: &str) -> Option<&'a AttributeProto> {
    node.attribute.iter().find(|attribute| attribute.name == name)
}

/// A list attribute, or nothing if the node lacks it.
pub fn ints<'a>(node: &'a NodeProto, name: &str) -> &'a [i64] {
    attribute(node, name).map_or(&[], |attribute| &attribute.ints)
}

/// Whether the node has no attribute but these, so that none can change its meaning unseen.
pub fn has_only(node: &NodeProto, names: &[&str]) -> bool {
    node.attribute.iter().all(|attribute| names.contains(&attribute.name.as_str()))
}
