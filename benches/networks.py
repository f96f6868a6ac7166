"""Each pose network on one thread: ours, XNNPACK's float and ONNX Runtime's int8, in turns."""

import statistics
import timeit
from collections.abc import Callable
from importlib.metadata import distribution

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter
from measure import fewsign, row

ROUNDS = 5
TFLITE = {
    "person": "pose_detection/pose_detection",
    "body": "pose_landmark/pose_landmark_full",
    "palm": "palm_detection/palm_detection_lite",
    "recrop": "holistic_landmark/hand_recrop",
    "hand": "hand_landmark/hand_landmark_full",
    "hand-lite": "hand_landmark/hand_landmark_lite",
}


def milliseconds(work: Callable[[], object]) -> float:
    return 1000 * statistics.median(timeit.repeat(work, number=1, repeat=15))


def compare(name: str, onnx: str) -> None:
    tflite = distribution("mediapipe").locate_file(f"mediapipe/modules/{TFLITE[name]}.tflite")
    xnnpack = Interpreter(str(tflite), num_threads=1)
    xnnpack.allocate_tensors()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(onnx, options)
    grey = {given.name: np.zeros(given.shape, np.int8) for given in session.get_inputs()}
    config = "hand_network = 'lite'" if name == "hand-lite" else ""
    rounds = [
        (
            fewsign("bench", f"{name} network", config=config).lines[0]["ms"],
            milliseconds(xnnpack.invoke),
            milliseconds(lambda: session.run(None, grey)),
        )
        for _ in range(ROUNDS)
    ]
    ours, theirs, runtime = map(min, zip(*rounds))
    row(name, ours, theirs, runtime, ours / theirs)


if __name__ == "__main__":
    row("ms", "Fewsign", "XNNPACK", "ONNX Runtime", "share of XNNPACK's")
    for line in fewsign("models").lines:
        compare(line["network"], line["file"])
