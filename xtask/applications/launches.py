"""Launches for the benchmark, on pictures that fill the GPU. Other scripts check the results."""

import os
from dataclasses import replace
from pathlib import Path

import darktable
import ffmpeg
import opencv
from checks import main, picture
from darktable_history import Settings, sidecar

WIDTH, HEIGHT = 384, 256
# The benchmark has the kernels of the first three, and the last has a size of its own.
OTHER_FILTERS = ("unsharp", "overlay", "sobel", "pad")
# Each takes minutes to simulate at this size.
SLOW_EDITS = ("diffuse", "nlmeans")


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


if __name__ == "__main__":
    main({"ffmpeg": run_ffmpeg, "darktable": run_darktable, "opencv": run_opencv})
