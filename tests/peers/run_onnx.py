"""Runs a file on ONNX Runtime, prints its outputs as JSON, and writes a probe of it.

run_onnx.py MODEL INPUT PROBE, where INPUT holds the raw bytes of the input tensor.

In the probe, each layer reads ONNX Runtime's own int8 tensors, so that roundings cannot pile up.
It has one more output: how many steps each int8 tensor is, at most, from ONNX Runtime's.
"""

import copy
import json
import sys

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


def run(model: onnx.ModelProto, tensors: list[str], raw_input: str) -> list[np.ndarray]:
    """The model's outputs, and then those tensors."""
    model = copy.deepcopy(model)
    model.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in tensors)
    options = onnxruntime.SessionOptions()
    # Each node runs as the standard defines it. The fused int8 kernels saturate on AVX2.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    [declared] = session.get_inputs()
    values = np.fromfile(raw_input, np.int8 if "int8" in declared.type else np.float32)
    return session.run(None, {declared.name: values.reshape(declared.shape)})


def make_probe(graph: onnx.GraphProto, given: dict[str, np.ndarray]) -> None:
    for node in graph.node:
        node.input[:] = [f"{name}.given" if name in given else name for name in node.input]
    for name, values in given.items():
        graph.initializer.append(numpy_helper.from_array(values, f"{name}.given"))
        graph.value_info.append(helper.make_tensor_value_info(f"{name}.given", TensorProto.INT8, values.shape))
        graph.node.extend(
            [
                helper.make_node("Cast", [name], [f"{name}.ours"], to=TensorProto.FLOAT),
                helper.make_node("Cast", [f"{name}.given"], [f"{name}.theirs"], to=TensorProto.FLOAT),
                helper.make_node("Sub", [f"{name}.ours", f"{name}.theirs"], [f"{name}.error"]),
                helper.make_node("Abs", [f"{name}.error"], [f"{name}.size"]),
                helper.make_node("ReduceMax", [f"{name}.size"], [f"{name}.steps"]),
            ]
        )
    graph.node.append(helper.make_node("Concat", [f"{name}.steps" for name in given], ["steps"], axis=3))
    graph.output.append(helper.make_tensor_value_info("steps", TensorProto.FLOAT, [1, 1, 1, len(given)]))


def main(path: str, raw_input: str, probe: str) -> None:
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    quantised = [node.output[0] for node in model.graph.node if node.op_type == "QuantizeLinear"]
    results, count = run(model, quantised, raw_input), len(model.graph.output)
    print(json.dumps([output.ravel().tolist() for output in results[:count]]))
    make_probe(model.graph, dict(zip(quantised, results[count:])))
    onnx.save(model, probe)


if __name__ == "__main__":
    main(*sys.argv[1:])
