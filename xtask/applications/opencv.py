"""OpenCV's functions on a `UMat` against the same on an array, and small networks likewise."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

# OpenCV reads some of these as it loads. Without them, it hides a failure by using the CPU.
os.environ |= {
    "OPENCV_OPENCL_RAISE_ERROR": "1",
    "OPENCV_OPENCL_ABORT_ON_BUILD_ERROR": "1",
    "OPENCV_OCL4DNN_TUNING_RAISE_CHECK_ERROR": "1",
    "OPENCV_OPENCL_PERF_CHECK_BYPASS": "1",
    "OPENCV_OPENCL_BUILD_EXTRA_OPTIONS": "-g",
}

import cv2
import numpy as np
from checks import RANDOM, compare, main, must_launch, need, picture

# OpenCV has separate kernels, on Intel's GPUs, for sizes that are multiples of 16.
SIZES = [(64, 96), (42, 70)]
SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
TURN = cv2.getRotationMatrix2D((30, 20), 20, 1.1)
TILT = np.array([[1, 0.1, 2], [0.05, 1, -3], [0.001, 0.002, 1]])
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (5, 5))


@dataclass
class Function:
    apply: Callable[[Any], Any]
    channels: tuple[int, ...] = (1, 3, 4)
    types: tuple[type, ...] = (np.uint8, np.float32)
    # The greatest error in bytes, and in floats relative to the greatest value.
    limits: tuple[float, float] = (1, 1e-5)


def resize(method: int, x: float, y: float) -> Function:
    return Function(lambda m: cv2.resize(m, None, fx=x, fy=y, interpolation=method))


def convert(code: int, **more: Any) -> Function:
    return Function(lambda m: cv2.cvtColor(m, code), (3,), **more)


def product(m: Any) -> Any:
    square = cv2.UMat(m, (0, 32), (0, 32)) if isinstance(m, cv2.UMat) else m[:32, :32]
    return cv2.gemm(square, square, 2, square, 3, flags=cv2.GEMM_2_T)


BYTES, FLOATS = (np.uint8,), (np.float32,)
FUNCTIONS = {
    "filter-box": Function(lambda m: cv2.blur(m, (3, 3))),
    "filter-box-wide": Function(lambda m: cv2.blur(m, (9, 7))),
    "filter-gaussian": Function(lambda m: cv2.GaussianBlur(m, (5, 5), 0)),
    # With more than nine rows, the kernel's work-items race as they move rows in local memory.
    "filter-gaussian-wide": Function(lambda m: cv2.GaussianBlur(m, (15, 9), 2)),
    "filter-median": Function(lambda m: cv2.medianBlur(m, 5)),
    "filter-bilateral": Function(lambda m: cv2.bilateralFilter(m, 5, 30, 3), (1, 3), BYTES),
    "filter-2d": Function(lambda m: cv2.filter2D(m, -1, SHARPEN)),
    "filter-sobel": Function(lambda m: cv2.Sobel(m, cv2.CV_32F, 1, 0)),
    "filter-laplacian": Function(lambda m: cv2.Laplacian(m, cv2.CV_32F, ksize=5)),
    "filter-erode": Function(lambda m: cv2.erode(m, None)),
    "filter-gradient": Function(lambda m: cv2.morphologyEx(m, cv2.MORPH_GRADIENT, CROSS)),
    "filter-canny": Function(lambda m: cv2.Canny(m, 60, 160), (1,), BYTES),
    "filter-harris": Function(lambda m: cv2.cornerHarris(m, 3, 3, 0.04), (1,)),
    "resize-nearest": resize(cv2.INTER_NEAREST, 2, 0.5),
    "resize-linear": resize(cv2.INTER_LINEAR, 1.5, 1.5),
    "resize-area": resize(cv2.INTER_AREA, 0.7, 0.4),
    "resize-area-half": resize(cv2.INTER_AREA, 0.5, 0.5),
    "resize-pyramid-down": Function(cv2.pyrDown),
    "resize-pyramid-up": Function(cv2.pyrUp),
    # Positions are rounded to a 32nd of a pixel, at times to another than on the CPU.
    "warp-affine": Function(lambda m: cv2.warpAffine(m, TURN, (64, 40)), limits=(8, 1 / 32)),
    "warp-tilt": Function(lambda m: cv2.warpPerspective(m, TILT, (64, 40)), limits=(8, 1 / 32)),
    "colour-grey": convert(cv2.COLOR_BGR2GRAY),
    "colour-rgba": convert(cv2.COLOR_BGR2RGBA),
    "colour-ycrcb": convert(cv2.COLOR_BGR2YCrCb),
    "colour-hsv": convert(cv2.COLOR_BGR2HSV),
    "colour-from-hls": Function(lambda m: cv2.cvtColor(m, cv2.COLOR_HLS2BGR, dstCn=3), (3,)),
    # For floats the CPU interpolates in a table.
    "colour-lab": convert(cv2.COLOR_BGR2Lab, limits=(1, 0.01)),
    "colour-luv": convert(cv2.COLOR_BGR2Luv),
    "colour-i420": convert(cv2.COLOR_BGR2YUV_I420, types=BYTES),
    "colour-from-nv12": Function(
        lambda m: cv2.cvtColor(cv2.vconcat([m, m, m]), cv2.COLOR_YUV2BGR_NV12), (1,), BYTES
    ),
    "histogram-equalize": Function(cv2.equalizeHist, (1,), BYTES),
    "histogram-clahe": Function(cv2.createCLAHE(2, (2, 2)).apply, (1,), BYTES),
    "integral": Function(cv2.integral, (1,), BYTES),
    "sum": Function(cv2.sumElems),
    "extremes": Function(lambda m: cv2.minMaxLoc(m)[:2], (1,)),
    "transpose": Function(cv2.transpose),
    "gemm": Function(product, (1,), FLOATS),
    "dft": Function(lambda m: cv2.dft(m, flags=cv2.DFT_COMPLEX_OUTPUT), (1,), FLOATS),
    "nlmeans": Function(lambda m: cv2.fastNlMeansDenoising(m, None, 10, 3, 7), (1,), BYTES),
}


def converted(colours: np.ndarray, channels: int, kind: type) -> np.ndarray:
    planes = colours[:, :, np.arange(channels) % 3]
    return (planes * (255 if kind == np.uint8 else 1)).astype(kind, order="C")


def check_function(function: Function) -> None:
    must_launch(len(SIZES) * len(function.channels) * len(function.types))
    for size in SIZES:
        colours = picture(*size)
        for channels in function.channels:
            for kind in function.types:
                source = converted(colours, channels, kind)
                print(f"{source.shape} of {source.dtype}")
                result = function.apply(cv2.UMat(source))
                actual = result.get() if isinstance(result, cv2.UMat) else np.array(result)
                cv2.ocl.setUseOpenCL(False)
                expected = np.array(function.apply(source))
                cv2.ocl.setUseOpenCL(True)
                steps, fraction = function.limits
                is_float = expected.dtype.kind == "f"
                compare(actual, expected, fraction * np.abs(expected).max() if is_float else steps)


@dataclass
class Convolution:
    """The shapes are those for which OpenCV chooses `kernel`."""

    kernel: str
    inputs: int
    outputs: int
    size: int
    groups: int = 1


CONVOLUTIONS = {
    "gemm-like": Convolution("U_GEMM_LIKE_CONV", 8, 32, 3),
    "gemm-like-5x5": Convolution("U_GEMM_LIKE_CONV", 3, 16, 5),
    "direct": Convolution("IDLF", 6, 24, 3),
    "direct-grouped": Convolution("IDLF", 8, 32, 3, groups=2),
    "depthwise": Convolution("DWCONV", 16, 16, 3, groups=16),
}


def network(shape: Convolution) -> Callable[[int], np.ndarray]:
    """A convolution with a rectifier and pooling, in Darknet's format, to run on any target."""
    description = f"""[net]\nwidth=20\nheight=12\nchannels={shape.inputs}
[convolutional]\nfilters={shape.outputs}\nsize={shape.size}\ngroups={shape.groups}
stride=1\npad=1\nactivation=leaky
[maxpool]\nsize=2\nstride=2\n"""
    # A version and a count of training steps, then the biases and the weights.
    count = shape.outputs * (1 + shape.inputs // shape.groups * shape.size**2)
    weights = np.array([0, 2, 0, 0, 0], np.int32).tobytes()
    weights += RANDOM.uniform(-0.3, 0.3, count).astype(np.float32).tobytes()
    source = RANDOM.uniform(-1, 1, (2, shape.inputs, 12, 20)).astype(np.float32)

    def forward(target: int) -> np.ndarray:
        files = (np.frombuffer(data, np.uint8) for data in (description.encode(), weights))
        net = cv2.dnn.readNetFromDarknet(*files)
        net.setPreferableBackend(cv2.dnn.DNN_BACKEND_OPENCV)
        net.setPreferableTarget(target)
        net.setInput(source)
        return net.forward()

    return forward


def check_network(shape: Convolution, in_halves: bool) -> None:
    if in_halves:
        need("cl_khr_fp16")
    forward = network(shape)
    # The plain kernel runs once too, for OpenCV to check the other against.
    must_launch(2, shape.kernel)
    actual = forward(cv2.dnn.DNN_TARGET_OPENCL_FP16 if in_halves else cv2.dnn.DNN_TARGET_OPENCL)
    compare(actual, forward(cv2.dnn.DNN_TARGET_CPU), 0.02 if in_halves else 1e-5)


if __name__ == "__main__":
    checks = {name: partial(check_function, function) for name, function in FUNCTIONS.items()}
    for name, shape in CONVOLUTIONS.items():
        checks[f"dnn-{name}"] = partial(check_network, shape, False)
        checks[f"dnn-{name}-fp16"] = partial(check_network, shape, True)
    main(checks)
