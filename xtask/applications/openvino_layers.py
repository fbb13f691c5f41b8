"""Layers with seeded weights, in the operators that every tested release of OpenVINO has."""

import sys
from collections.abc import Sequence
from typing import Any

# OpenVINO reports its use over the network if it can import this.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import numpy as np  # noqa: E402
import openvino as ov  # noqa: E402
from checks import RANDOM  # noqa: E402

runtime: Any = ov if hasattr(ov, "opset13") else ov.runtime
ops = runtime.opset13
# An operator of a network, which stands for its output.
Node = Any


def floats(values: Any) -> Node:
    return ops.constant(np.array(values, np.float32))


def integers(values: Any) -> Node:
    return ops.constant(np.array(values, np.int64))


def weights(shape: Sequence[int], inputs: int) -> Node:
    """They keep a sum of so many inputs at about the size of one."""
    return floats(RANDOM.normal(0, 1.2 / np.sqrt(inputs), shape))


def length(x: Node, axis: int) -> int:
    output = x.output(0) if hasattr(x, "output") else x
    return list(output.get_partial_shape())[axis].get_length()


def reshape(x: Node, *shape: int) -> Node:
    """A 0 keeps that axis's length."""
    return ops.reshape(x, integers(shape), True)


def transpose(x: Node, *order: int) -> Node:
    return ops.transpose(x, integers(order))


def window(size: int, stride: int) -> tuple[list[int], ...]:
    """The strides, the padding before and after, and the dilations of a convolution."""
    return [stride] * 2, [size // 2] * 2, [size // 2] * 2, [1, 1]


def add_bias(x: Node) -> Node:
    return ops.add(x, weights((1, length(x, 1), 1, 1), 25))


def convolution(x: Node, outputs: int, size: int = 1, stride: int = 1) -> Node:
    inputs = length(x, 1)
    filters = weights((outputs, inputs, size, size), inputs * size**2)
    return add_bias(ops.convolution(x, filters, *window(size, stride)))


def grouped(x: Node, outputs: int, groups: int, size: int, stride: int = 1) -> Node:
    inputs = length(x, 1) // groups
    filters = weights((groups, outputs // groups, inputs, size, size), inputs * size**2)
    return add_bias(ops.group_convolution(x, filters, *window(size, stride)))


def depthwise(x: Node, size: int, stride: int = 1) -> Node:
    return grouped(x, length(x, 1), length(x, 1), size, stride)


def max_pool(x: Node, size: int, stride: int) -> Node:
    strides, before, after, dilations = window(size, stride)
    return ops.max_pool(x, strides, dilations, before, after, [size] * 2).output(0)


def channel_means(x: Node) -> Node:
    return ops.reduce_mean(x, integers([2, 3]), True)


def dense(x: Node, outputs: int) -> Node:
    inputs = length(x, -1)
    product = ops.matmul(x, weights((outputs, inputs), inputs), False, True)
    return ops.add(product, weights((outputs,), 25))


def compressed_dense(x: Node, outputs: int, bits: int, group: int) -> Node:
    """Each group of a row's weights has a zero point and a scale, as NNCF stores them."""
    inputs = length(x, -1)
    rows = (outputs,) if group == inputs else (outputs, inputs // group)
    levels = RANDOM.integers(0, 2**bits, (*rows, group), np.uint8)
    zeros = RANDOM.integers(2 ** (bits - 1) - 1, 2 ** (bits - 1) + 1, (*rows, 1), np.uint8)
    scales = RANDOM.uniform(2, 4, (*rows, 1)) / 2**bits / np.sqrt(inputs)

    def widened(values: np.ndarray) -> Node:
        kind = ov.Type.u4 if bits == 4 else ov.Type.u8
        shape = ov.Shape(values.shape)
        return ops.convert(runtime.op.Constant(kind, shape, values.ravel().tolist()), np.float32)

    matrix = ops.multiply(ops.subtract(widened(levels), widened(zeros)), floats(scales))
    if group != inputs:
        matrix = ops.reshape(matrix, integers([outputs, inputs]), False)
    return ops.matmul(x, matrix, False, True)


def quantise(x: Node, low: Any, high: Any, levels: int = 256) -> Node:
    return ops.fake_quantize(x, floats(low), floats(high), floats(low), floats(high), levels)


def quantised_weights(shape: Sequence[int], inputs: int) -> Node:
    """They use half of their range, since a CPU without VNNI saturates sums of larger products."""
    steps = RANDOM.uniform(0.02, 0.04, [shape[0]] + [1] * (len(shape) - 1)) / np.sqrt(inputs)
    return quantise(floats(steps * RANDOM.integers(-63, 64, shape)), -127 * steps, 127 * steps, 255)


def layer_norm(x: Node) -> Node:
    width = length(x, -1)
    normal = ops.mvn(x, integers([-1]), True, 1e-5, "inside_sqrt")
    scaled = ops.multiply(normal, floats(RANDOM.uniform(0.5, 1.5, width)))
    return ops.add(scaled, weights((width,), 25))


def attention(x: Node, heads: int) -> Node:
    width = length(x, -1)
    queries, keys, values = (
        transpose(reshape(dense(x, width), 0, 0, heads, width // heads), 0, 2, 1, 3)
        for _ in range(3)
    )
    scores = ops.multiply(ops.matmul(queries, keys, False, True), floats((heads / width) ** 0.5))
    mixed = ops.matmul(ops.softmax(scores, 3), values, False, False)
    return dense(reshape(transpose(mixed, 0, 2, 1, 3), 0, 0, width), width)
