"""Networks in 8-bit integers, which run about twice as fast."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from onnx.helper import make_node
from onnxruntime.quantization import (
    CalibrationDataReader,
    QuantType,
    quantize_dynamic,
    quantize_static,
)

from linetrail.geometry import Array
from linetrail_training.layers import INPUT_MIDDLE, INPUT_SPREAD


class Samples(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, name: str, pictures: Iterable[Array]) -> None:
        self._name, self._pictures = name, iter(pictures)

    def get_next(self) -> dict[str, Array] | None:
        picture = next(self._pictures, None)
        return None if picture is None else {self._name: picture[None]}


def quantise(source: Path, target: Path, pictures: Iterable[Array]) -> None:
    """`pictures` show the range of each layer's values."""
    with TemporaryDirectory(dir=target.parent) as folder:
        folded, whole = Path(folder) / "folded.onnx", Path(folder) / "whole.onnx"
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        options.intra_op_num_threads = 1
        onnxruntime.InferenceSession(source, options)
        graph = onnx.load(folded).graph
        logging.disable(logging.WARNING)  # it advises the folding that has just been done
        # Seven-bit weights cannot overflow the 16-bit sums of a CPU without VNNI.
        quantize_static(
            folded,
            whole,
            Samples(graph.input[0].name, pictures),
            per_channel=True,
            reduce_range=True,
            activation_type=QuantType.QUInt8,
            nodes_to_quantize=convolutional_part(graph),
        )
        quantize_dynamic(whole, whole, ["MatMul"], per_channel=True, reduce_range=True)
        logging.disable(logging.NOTSET)
        model = onnx.load(whole)
        feed_bytes_directly(model.graph)
        double_by_copying(model.graph)
        drop_unused_weights(model.graph)
        onnx.save(model, whole)
        whole.replace(target)


def convolutional_part(graph: onnx.GraphProto) -> list[str]:
    """The nodes from the first convolution to the last. What follows keeps its precision."""
    places = [place for place, node in enumerate(graph.node) if node.op_type == "Conv"]
    kinds = {"Conv", "Relu", "Add", "Resize"}
    return [node.name for node in graph.node[places[0] : places[-1] + 1] if node.op_type in kinds]


def feed_bytes_directly(graph: onnx.GraphProto) -> None:
    """Drop the steps that turn the picture's bytes into floats and back into the same bytes."""
    takers = {node.input[0]: node for node in graph.node if node.input}
    transpose = takers[graph.input[0].name]
    dropped = [takers[transpose.output[0]]]
    while dropped[-1].op_type != "QuantizeLinear":
        dropped.append(takers[dropped[-1].output[0]])
    scaling = np.float32(1 / INPUT_SPREAD), np.uint8(INPUT_MIDDLE)
    for name, value in zip(dropped[-1].input[1:], scaling, strict=True):
        tensor = next(tensor for tensor in graph.initializer if tensor.name == name)
        tensor.CopyFrom(onnx.numpy_helper.from_array(np.array(value), name))
    transpose.output[0] = dropped[-1].output[0]
    for node in dropped:
        graph.node.remove(node)


def double_by_copying(graph: onnx.GraphProto) -> None:
    """Replace each Resize, which doubles a plane, by copies of its bytes: ten times faster."""
    makers = {node.output[0]: node for node in graph.node}
    takers = {node.input[0]: node for node in graph.node if node.input}
    shapes = {value.name: value.type.tensor_type.shape for value in graph.value_info}
    for resize in [node for node in graph.node if node.op_type == "Resize"]:
        before, after = makers[resize.input[0]], takers[resize.output[0]]
        depth = shapes[resize.output[0]].dim[1].dim_value
        cells, wide, rows, shape, doubled = (f"{resize.name}/{step}" for step in range(5))
        graph.initializer.append(onnx.numpy_helper.from_array(np.array([1, -1, 0, depth]), shape))
        steps = [
            make_node("Transpose", before.input[:1], [cells], perm=[0, 2, 3, 1]),
            make_node("Concat", [cells, cells], [wide], axis=3),
            make_node("Concat", [wide, wide], [rows], axis=2),
            make_node("Reshape", [rows, shape], [doubled]),
            make_node("Transpose", [doubled], after.output, perm=[0, 3, 1, 2]),
        ]
        for step in steps:
            graph.node.insert(list(graph.node).index(after), step)
        for node in before, resize, after:
            graph.node.remove(node)


def drop_unused_weights(graph: onnx.GraphProto) -> None:
    used = {name for node in graph.node for name in node.input}
    for tensor in [tensor for tensor in graph.initializer if tensor.name not in used]:
        graph.initializer.remove(tensor)
