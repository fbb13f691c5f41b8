"""Small networks with the blocks of well-known ones, and their inputs."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from checks import RANDOM, picture, skip
from openvino_layers import (
    Node,
    add_bias,
    attention,
    channel_means,
    compressed_dense,
    convolution,
    dense,
    depthwise,
    floats,
    grouped,
    integers,
    layer_norm,
    max_pool,
    ops,
    ov,
    quantise,
    quantised_weights,
    reshape,
    transpose,
    weights,
    window,
)

VOCABULARY = 50


@dataclass
class Network:
    model: Any
    # Each is the inputs of one inference.
    requests: list[list[np.ndarray]]
    # The fewest kernels that one inference takes.
    launches: int
    # The last output is rows of boxes and scores, whose order depends on rounding.
    detects: bool = False
    # What rounding to 8 bits adds to the error, relative to an output's greatest value.
    step: float = 0


def planes(height: int, width: int, batch: int = 1) -> np.ndarray:
    pictures = np.array([picture(height, width) for _ in range(batch)], np.float32)
    return np.ascontiguousarray(4 * pictures.transpose(0, 3, 1, 2) - 2)


def mobilenet() -> Network:
    image = ops.parameter([1, 3, 32, 32], np.float32)
    stem = ops.hswish(convolution(image, 16, 3, 2))
    x = ops.clamp(depthwise(ops.clamp(convolution(stem, 48), 0, 6), 3), 0, 6)
    x = ops.add(convolution(x, 16), stem)
    x = ops.hswish(depthwise(ops.hswish(convolution(x, 72)), 5, 2))
    gate = ops.hsigmoid(convolution(ops.relu(convolution(channel_means(x), 24)), 72))
    features = convolution(ops.multiply(x, gate), 40)
    classes = ops.softmax(dense(reshape(channel_means(features), 1, -1), 10), 1)
    return Network(ov.Model([features, classes], [image]), [[planes(32, 32)]], 10)


def resnet() -> Network:
    image = ops.parameter([2, 3, 32, 32], np.float32)
    stem = max_pool(ops.relu(convolution(image, 32, 7, 2)), 3, 2)
    basic = ops.relu(ops.add(convolution(ops.relu(convolution(stem, 32, 3)), 32, 3), stem))
    neck = ops.relu(convolution(ops.relu(convolution(basic, 16)), 16, 3, 2))
    features = ops.relu(ops.add(convolution(neck, 64), convolution(basic, 64, 1, 2)))
    pooled = ops.avg_pool(features, [1, 1], [0, 0], [0, 0], [4, 4], True)
    classes = dense(reshape(pooled, 2, -1), 10)
    return Network(ov.Model([features, classes], [image]), [[planes(32, 32, 2)]], 10)


def segmentation() -> Network:
    """With over ten convolutions, OpenVINO keeps channels in blocks of 16, as for large networks."""
    image = ops.parameter([1, 3, 16, 16], np.float32)
    stem = ops.relu(convolution(image, 32, 3))
    x = max_pool(stem, 3, 2)
    for _ in range(3):
        x = ops.add(x, convolution(ops.relu(depthwise(ops.relu(convolution(x, 64)), 3)), 32))
    x = ops.relu(grouped(ops.relu(convolution(x, 64, 3)), 32, 2, 3))
    doubled = ops.convolution_backprop_data(
        x, weights((32, 16, 4, 4), 128), [2, 2], pads_begin=[1, 1], pads_end=[1, 1]
    )
    labels = convolution(ops.concat([ops.relu(doubled), stem], 1), 16)
    return Network(ov.Model([labels], [image]), [[planes(16, 16)]], 15)


def ssd() -> Network:
    """It takes a camera's bytes, as Frigate's detector does."""
    side = 32
    kinds = 3
    priors_per_cell = 3
    frame = ops.parameter([1, side, side, 3], np.uint8)
    image = transpose(ops.convert(frame, np.float32), 0, 3, 1, 2)
    x = ops.subtract(ops.multiply(image, floats(4 / 255)), floats(2))
    x = ops.relu(convolution(x, 16, 3, 2))
    offsets: list[Node] = []
    scores: list[Node] = []
    priors = []
    for cells in (8, 4):
        x = ops.relu(convolution(ops.relu(depthwise(x, 3, 2)), 32))
        for head, count in ((offsets, 4), (scores, kinds)):
            outputs = convolution(x, priors_per_cell * count, 3)
            head.append(reshape(transpose(outputs, 0, 2, 3, 1), 1, -1))
        shapes = {
            "min_size": [48 / cells],
            "aspect_ratio": [2.0],
            "flip": True,
            "offset": 0.5,
            "variance": [0.1, 0.1, 0.2, 0.2],
        }
        boxes = ops.prior_box(integers([cells] * 2), integers([side] * 2), shapes)
        priors.append(ops.unsqueeze(boxes, integers([0])))
    places = ops.concat(offsets, 1)
    chances = reshape(ops.softmax(reshape(ops.concat(scores, 1), 1, -1, kinds), 2), 1, -1)
    choice = {
        "keep_top_k": [20],
        "top_k": 50,
        "nms_threshold": 0.45,
        "confidence_threshold": 0.1,
        "code_type": "caffe.PriorBoxParameter.CENTER_SIZE",
        "normalized": True,
    }
    found = ops.detection_output(places, chances, ops.concat(priors, 2), choice)
    pixels = (255 * picture(side, side)[None]).astype(np.uint8)
    return Network(ov.Model([places, chances, found], [frame]), [[pixels]], 10, detects=True)


def yolo() -> Network:
    def block(x: Node, outputs: int, size: int = 1, stride: int = 1) -> Node:
        return ops.swish(convolution(x, outputs, size, stride))

    cells = 8
    image = ops.parameter([1, 3, 32, 32], np.float32)
    first, second = ops.split(block(block(image, 16, 3, 2), 32, 3, 2), integers(1), 2).outputs()
    fine = block(ops.concat([first, second, ops.add(block(second, 16, 3), second)], 1), 32)
    coarse = block(fine, 16, 3, 2)
    pyramid = block(ops.concat([coarse, max_pool(coarse, 5, 1)], 1), 16)
    doubled = ops.interpolate(pyramid, floats([2, 2]), "nearest", "scales", axes=integers([2, 3]))
    head = ops.sigmoid(convolution(block(ops.concat([doubled, fine], 1), 32, 3), 5))
    rows = transpose(reshape(head, 1, 5, -1), 0, 2, 1)
    shifts, sizes, scores = ops.variadic_split(rows, integers(2), integers([2, 2, 1])).outputs()
    grid = np.indices((cells, cells)).reshape(2, -1).T
    centres = ops.multiply(ops.add(shifts, floats(grid)), floats(1 / cells))
    reach = ops.multiply(sizes, floats([0.25, 0.125]))
    boxes = ops.concat([ops.subtract(centres, reach), ops.add(centres, reach)], 2)
    kept = ops.non_max_suppression(
        boxes, transpose(scores, 0, 2, 1), integers(12), floats(0.3), floats(0.1)
    )
    indices = ops.gather(kept.output(0), integers(2), integers(1))
    found = ops.concat([ops.gather(part, indices, integers(1)) for part in (boxes, scores)], 2)
    # A smooth picture would give neighbouring boxes all but equal scores.
    noise = RANDOM.normal(0, 3, (1, 3, 32, 32)).astype(np.float32)
    return Network(ov.Model([head, found], [image]), [[noise]], 10, detects=True)


def encoder(shape: list[int], requests: list[tuple[int, int]]) -> Network:
    width = 64
    tokens = ops.parameter(shape, np.int64)
    x = layer_norm(ops.gather(weights((VOCABULARY, width), 1), tokens, integers(0)))
    x = layer_norm(ops.add(x, attention(x, 4)))
    x = layer_norm(ops.add(x, dense(ops.gelu(dense(x, 2 * width), "erf"), width)))
    texts = [[RANDOM.integers(0, VOCABULARY, size)] for size in requests]
    return Network(ov.Model([x], [tokens]), texts, 10)


def transformer() -> Network:
    return encoder([1, 20], [(1, 20)])


def dynamic_transformer() -> Network:
    return encoder([-1, -1], [(1, 5), (2, 17), (1, 1)])


def dynamic_convolution() -> Network:
    image = ops.parameter([-1, 3, -1, -1], np.float32)
    x = max_pool(ops.relu(convolution(image, 16, 3)), 3, 2)
    features = convolution(ops.relu(depthwise(x, 3)), 24)
    model = ov.Model([features, channel_means(features)], [image])
    return Network(model, [[planes(16, 24)], [planes(13, 9, 2)]], 5)


def quantised() -> Network:
    """A residual block in 8 bits, as NNCF writes it."""

    def layer(x: Node, inputs: int, outputs: int, size: int, stride: int = 1) -> Node:
        filters = quantised_weights((outputs, inputs, size, size), inputs * size**2)
        return add_bias(ops.convolution(x, filters, *window(size, stride)))

    def rectify(x: Node) -> Node:
        return quantise(ops.relu(x), 0, 255 / 64)

    image = ops.parameter([1, 3, 24, 24], np.float32)
    stem = rectify(layer(quantise(image, -2, 127 / 64), 3, 32, 3, 2))
    filters = reshape(quantised_weights((32, 1, 3, 3), 9), 32, 1, 1, 3, 3)
    x = rectify(add_bias(ops.group_convolution(stem, filters, *window(3, 1))))
    x = quantise(layer(x, 32, 32, 1), -4, 127 / 32)
    features = layer(max_pool(rectify(ops.add(x, stem)), 3, 2), 32, 16, 3)
    classes = ops.matmul(
        reshape(rectify(features), 1, -1), quantised_weights((10, 576), 576), False, True
    )
    return Network(ov.Model([features, classes], [image]), [[planes(24, 24)]], 6, step=0.02)


def compressed() -> Network:
    """A language model's gated layer with weights of 4 and 8 bits, on a prompt and on one token."""
    width = 128
    state = ops.parameter([1, -1, width], np.float32)
    gate = ops.swish(compressed_dense(state, width, 4, 32))
    x = ops.multiply(gate, compressed_dense(state, width, 8, width))
    model = ov.Model([compressed_dense(x, 64, 4, 64)], [state])
    states = [[RANDOM.normal(0, 1, (1, tokens, width)).astype(np.float32)] for tokens in (9, 1)]
    return Network(model, states, 3)


def decoder() -> Network:
    """A language model's layer on one token. These kernels count on what Intel's compiler does with
    a negative base in `native_powr`, and with a shuffle from lanes that skip a branch."""
    width = 192
    state = ops.parameter([1, 1, width], np.float32)
    squares = ops.reduce_mean(ops.power(state, floats([[[2]]])), integers([-1]), True)
    scale = ops.divide(floats([[[1]]]), ops.sqrt(ops.add(squares, floats([[[1e-5]]]))))
    normal = ops.multiply(ops.multiply(state, scale), weights((1, 1, width), 1))
    past = ops.parameter([1, 3, -1, 64], np.float32)
    mixed = ops.scaled_dot_product_attention(reshape(normal, 1, 3, 1, 64), past, past)
    model = ov.Model([dense(reshape(mixed, 1, width), VOCABULARY)], [state, past])
    shapes = [(1, 1, width), (1, 3, 20, 64)]
    inputs = [RANDOM.normal(0, 1, shape).astype(np.float32) for shape in shapes]
    return Network(model, [inputs], 3)


def minilm() -> Network:
    """Xenova/all-MiniLM-L6-v2, from the folder that `MINILM` names."""
    folder = Path(os.environ["MINILM"])
    if not (folder / "onnx/model.onnx").exists():
        skip(f"{folder} has no onnx/model.onnx")
    vocabulary = (folder / "vocab.txt").read_text().splitlines()
    words = "[CLS] old chips still learn . [SEP]".split()
    tokens = np.array([[vocabulary.index(word) for word in words]])
    inputs = [tokens, np.ones_like(tokens), np.zeros_like(tokens)]
    return Network(ov.Core().read_model(folder / "onnx/model.onnx"), [inputs], 60)


NETWORKS = {
    "mobilenet": mobilenet,
    "resnet": resnet,
    "segmentation": segmentation,
    "ssd": ssd,
    "yolo": yolo,
    "transformer": transformer,
    "decoder": decoder,
    "dynamic-transformer": dynamic_transformer,
    "dynamic-convolution": dynamic_convolution,
    "quantised": quantised,
    "compressed": compressed,
    "minilm": minilm,
}
