"""The benchmark's untuned set: kernels of silx, PyOpenCL and clFFT, on data that fills the GPU.

Do not read these kernels' code to tune the compiler: whoever does must replace them.
"""

import clfft
import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from checks import RANDOM, device, main, picture
from pyopencl import algorithm, bitonic_sort, clmath, clrandom
from silx.opencl.backprojection import Backprojection
from silx.opencl.codec.byte_offset import ByteOffset
from silx.opencl.convolution import Convolution
from silx.opencl.image import ImageProcessing
from silx.opencl.linalg import LinAlg
from silx.opencl.medfilt import MedianFilter2D
from silx.opencl.projection import Projection
from silx.opencl.statistics import Statistics

SIDE = 256
ANGLES = 32
ELEMENTS = 1 << 17


def run_silx() -> None:
    image = np.ascontiguousarray(picture(SIDE, SIDE)[:, :, 0], np.float32)
    context = cl.Context([device()])
    MedianFilter2D(image.shape, (5, 5), ctx=context).medfilt2d(image)
    for weights in (np.ones(7, np.float32), np.ones((5, 5), np.float32)):
        Convolution(image.shape, weights, ctx=context)(image)
    Statistics(template=image, ctx=context).process(image)
    processing = ImageProcessing(template=image, ctx=context)
    processing.normalize(image)
    processing.histogram(image, 255)
    algebra = LinAlg(image.shape, ctx=context)
    algebra.divergence(algebra.gradient(image, return_to_host=True))
    sinogram = Projection(image.shape, ANGLES, ctx=context).projection(image)
    Backprojection(sinogram.shape, ctx=context).backprojection(sinogram)
    codec = ByteOffset(dec_size=image.size, ctx=context)
    codec.decode(codec.encode_to_bytes((image * 1000).astype(np.int32)))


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
    main({"silx": run_silx, "pyopencl": run_pyopencl, "clfft": run_clfft})
