"""Launches for the benchmark, on pictures that fill the GPU. Other scripts check the results."""

import os
from dataclasses import replace
from pathlib import Path

import darktable
import ffmpeg
import numpy as np
import opencv
from checks import main, picture, run
from darktable_history import Settings, sidecar

WIDTH, HEIGHT = 384, 256
# The benchmark has the kernels of the first three, and the last has a size of its own.
OTHER_FILTERS = ("unsharp", "overlay", "sobel", "pad")
# Each takes minutes to simulate at this size.
SLOW_EDITS = ("diffuse", "nlmeans")
OPERATIONS = """
    bilateral-filter box-blur diffraction-patterns edge-laplace gaussian-blur-selective hue-chroma
    motion-blur-circular motion-blur-linear noise-reduction oilify pixelize simplex-noise
""".split()
# These make a picture of their own, which has no edges.
SOURCES = ("diffraction-patterns", "simplex-noise")


def run_ffmpeg() -> None:
    for name, small in ffmpeg.CASES.items():
        if not name.startswith(OTHER_FILTERS):
            case = replace(small, width=WIDTH, height=HEIGHT, frames=min(small.frames, 2))
            ffmpeg.write_input(case)
            ffmpeg.filtered(case, "output", case.opencl, ffmpeg.COPIED)


def run_darktable() -> None:
    """Each way to demosaic, and then the other modules together."""
    darktable.WIDTH, darktable.HEIGHT = WIDTH // 2, HEIGHT // 2
    edits = [edit for name, edit in darktable.EDITS.items() if name not in SLOW_EDITS]
    modules: dict[str, Settings] = {}
    for edit in edits:
        modules |= {} if edit.sensor else edit.modules
    options = darktable.core_options(Path("cache"))
    for edit in [edit for edit in edits if edit.sensor] + [darktable.Edit(modules)]:
        Path("edit.xmp").write_text(sidecar(edit.modules))
        darktable.export(darktable.write_photo(edit.sensor), edit, "output", options)


def run_opencv() -> None:
    # The checks add `-g`, which changes the code.
    del os.environ["OPENCV_OPENCL_BUILD_EXTRA_OPTIONS"]
    colours = picture(HEIGHT, WIDTH)
    for function in opencv.FUNCTIONS.values():
        for kind in function.types:
            source = opencv.converted(colours, function.channels[-1], kind)
            function.apply(opencv.cv2.UMat(source))
    opencv.cv2.ocl.finish()


def run_gegl() -> None:
    width, height = 256, 192
    pixels = (picture(height, width) * 255).astype(np.uint8)
    Path("input.ppm").write_bytes(f"P6\n{width} {height}\n255\n".encode() + pixels.tobytes())
    os.environ.update(GEGL_USE_OPENCL="yes", GEGL_THREADS="1")
    for name in OPERATIONS:
        crop = ["crop", f"width={width}", f"height={height}"] if name in SOURCES else []
        run("gegl", "input.ppm", "-o", "output.ppm", "--", name, *crop)


if __name__ == "__main__":
    main({"ffmpeg": run_ffmpeg, "darktable": run_darktable, "opencv": run_opencv, "gegl": run_gegl})
