"""OpenVINO's GPU plugin against its CPU plugin, in the release that `PYTHONPATH` names."""

import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from checks import compare, device, main, must_launch, need, require, skip
from openvino_layers import ov
from openvino_networks import NETWORKS, Network, mobilenet

# The greatest error, relative to an output's greatest value.
TOLERANCES = {"f32": 2e-5, "f16": 1e-2}
# In halves, a box near a threshold may be kept or dropped otherwise.
STRAY_BOXES = {"f32": 0, "f16": 2}
# The CPU's plugin would otherwise use bf16 or 8 bits where it can.
EXACTLY = {"INFERENCE_PRECISION_HINT": "f32", "EXECUTION_MODE_HINT": "ACCURACY"}


def architecture() -> int:
    """From `CL_DEVICE_IP_VERSION_INTEL`, which PyOpenCL cannot ask for."""
    version = ctypes.c_uint32()
    query = ctypes.CDLL("libOpenCL.so.1").clGetDeviceInfo
    handle = ctypes.c_void_p(device().int_ptr)
    query(handle, 0x4250, ctypes.c_size_t(4), ctypes.byref(version), None)
    return version.value >> 22


def compile_for_gpu(network: Network, precision: str, **more: str) -> Any:
    core = ov.Core()
    if "GPU" not in core.available_devices and architecture() in (7, 8):
        skip("this release knows no GPU before Gen9")
    if precision == "f16":
        need("cl_khr_fp16")
    core.set_property(more)
    return core.compile_model(network.model, "GPU", {"INFERENCE_PRECISION_HINT": precision})


def compare_boxes(actual: np.ndarray, expected: np.ndarray, limit: float, strays: int) -> None:
    """Each row of one must have its like in the other."""
    actual, expected = (rows.reshape(-1, rows.shape[-1]) for rows in (actual, expected))
    require(len(np.unique(expected, axis=0)) >= 10, "the CPU found too few boxes for a test")
    distances = np.abs(actual[:, None] - expected).max(axis=2)
    for nearest in (distances.min(axis=0), distances.min(axis=1)):
        compare(nearest, np.zeros_like(nearest), limit, strays)


def compare_with_cpu(network: Network, on_gpu: Any, precision: str) -> None:
    on_cpu = ov.Core().compile_model(network.model, "CPU", EXACTLY)
    for inputs in network.requests:
        outputs = zip(on_gpu(inputs).to_tuple(), on_cpu(inputs).to_tuple(), strict=True)
        for number, (actual, expected) in enumerate(outputs, 1):
            limit = (TOLERANCES[precision] + network.step) * np.abs(expected).max()
            print(f"output {number}, {expected.shape}, within {limit:.3g}")
            if network.detects and number == len(on_cpu.outputs):
                compare_boxes(actual, expected, limit, STRAY_BOXES[precision])
            else:
                compare(actual, expected, limit)


def check_network(build: Callable[[], Network], precision: str) -> None:
    network = build()
    must_launch(network.launches * len(network.requests))
    on_gpu = compile_for_gpu(network, precision)
    compare_with_cpu(network, on_gpu, precision)
    layers = [layer.get_rt_info() for layer in on_gpu.get_runtime_model().get_ops()]
    kernels = {layer["primitiveType"].astype(str) for layer in layers}
    print("kernels:", *sorted(kernels))
    used = {layer["runtimePrecision"].astype(str) for layer in layers}
    # With dp4a the plugin keeps a quantised network in bytes, which leaves no layer for halves.
    in_bytes = network.step > 0 and architecture() >= 12
    require(("f16" in used) == (precision == "f16" and not in_bytes), f"the layers are in {used}")
    require(not in_bytes or any("imad" in name for name in kernels), "no kernel uses dp4a")


def check_cache() -> None:
    """The cache holds the driver's program binaries."""
    network = mobilenet()
    must_launch(network.launches)
    compile_for_gpu(network, "f16", CACHE_DIR="models")
    written = {path: path.stat().st_mtime_ns for path in Path("models").glob("*.blob")}
    require(written, "no model was cached")
    compare_with_cpu(network, compile_for_gpu(network, "f16", CACHE_DIR="models"), "f16")
    # OpenVINO replaces a model that it cannot load.
    is_kept = all(path.stat().st_mtime_ns == time for path, time in written.items())
    require(is_kept, "the model was compiled again")


if __name__ == "__main__":
    checks: dict[str, Callable[[], None]] = {
        f"{name}-{precision}": partial(check_network, build, precision)
        for name, build in NETWORKS.items()
        for precision in TOLERANCES
    }
    main(checks | {"cache": check_cache})
