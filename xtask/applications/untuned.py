"""The benchmark's untuned set: kernels of GEGL, PyOpenCL and clFFT, on data that fills the GPU.

Do not read these kernels' code to tune the compiler: whoever does must replace them.
"""

import os
from pathlib import Path

import clfft
import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from checks import RANDOM, device, main, picture, run
from pyopencl import algorithm, bitonic_sort, clmath, clrandom

WIDTH, HEIGHT = 256, 192
ELEMENTS = 1 << 17
OPERATIONS = """
    alien-map bilateral-filter box-blur brightness-contrast cell-noise channel-mixer color-exchange
    color-temperature color-to-alpha diffraction-patterns edge-laplace edge-sobel exposure
    gaussian-blur gaussian-blur-selective hue-chroma invert-linear levels mono-mixer
    motion-blur-circular motion-blur-linear noise-hurl noise-reduction oilify pixelize posterize
    red-eye-removal simplex-noise stretch-contrast texturize-canvas threshold value-invert
    video-degradation vignette
""".split()
# These make a picture of their own, which has no edges.
SOURCES = ("cell-noise", "diffraction-patterns", "simplex-noise")


def run_gegl() -> None:
    pixels = (picture(HEIGHT, WIDTH) * 255).astype(np.uint8)
    Path("input.ppm").write_bytes(f"P6\n{WIDTH} {HEIGHT}\n255\n".encode() + pixels.tobytes())
    os.environ.update(GEGL_USE_OPENCL="yes", GEGL_THREADS="1")
    for name in OPERATIONS:
        crop = ["crop", f"width={WIDTH}", f"height={HEIGHT}"] if name in SOURCES else []
        run("gegl", "input.ppm", "-o", "output.ppm", "--", name, *crop)


def run_pyopencl() -> None:
    queue = cl.CommandQueue(cl.Context([device()]))
    keys = cl_array.to_device(queue, RANDOM.integers(0, 1 << 16, ELEMENTS, np.int32))
    values = cl_array.to_device(queue, RANDOM.random(ELEMENTS, np.float32))
    cl_array.dot(values, values)
    cl_array.cumsum(keys)
    cl_array.take(values, keys)
    cl_array.if_positive(values - 0.5, values, values**3)
    clmath.bessel_jn(2, values[: ELEMENTS // 8].astype(np.float64))
    algorithm.unique(keys)
    algorithm.RadixSort(queue.context, "int *keys", "keys[i]", ["keys"])(keys, key_bits=4)
    bitonic_sort.BitonicSort(queue.context)(values[: ELEMENTS // 8].copy())
    clrandom.PhiloxGenerator(queue.context, seed=1).fill_normal(values)
    clrandom.ThreefryGenerator(queue.context, seed=1).fill_uniform(values)
    queue.finish()


def run_clfft() -> None:
    for shape in clfft.SHAPES:
        clfft.BATCH = ELEMENTS // int(np.prod(shape))
        clfft.check_transform(shape, clfft.SINGLE)


if __name__ == "__main__":
    main({"gegl": run_gegl, "pyopencl": run_pyopencl, "clfft": run_clfft})
