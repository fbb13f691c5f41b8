"""ffmpeg's OpenCL filters, against its CPU filters.

Where the CPU's filter uses another algorithm, or there is none, the reference is the same command
on Intel's driver.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from checks import compare, main, peer, picture, require, run


@dataclass
class Case:
    opencl: str
    cpu: str | None = None
    # The pixel format of each input, and what else prepares it.
    inputs: tuple[str, ...] = ("format=yuv420p",)
    output: str = "yuv420p"
    # Pixels at each edge that are not compared, where the two filters extend the picture unalike.
    margin: int = 0
    frames: int = 3
    # Multiples of 8, or some of deshake's work-items return before a barrier.
    width: int = 104
    height: int = 56
    # The frames stay in VA-API surfaces, as in a media server.
    is_shared: bool = False


def high_range(transfer: str) -> tuple[str, ...]:
    colours = f"color_trc={transfer}:color_primaries=bt2020:colorspace=bt2020nc"
    return (f"format=p010,setparams={colours}",)


def tonemap(options: str, transfer: str = "smpte2084", output: str = "nv12") -> Case:
    opencl = f"tonemap_opencl={options}:format={output}"
    # From the second frame on, work-items race to read the average that one of them updates.
    return Case(opencl, inputs=high_range(transfer), output=output, frames=1)


INSET = "hflip,scale=40:30"
MATRIX = "0 -1 0 -1 5 -1 0 -1 0"
CASES = {
    "tonemap-hable": tonemap("tonemap=hable:t=bt709:m=bt709:p=bt709"),
    "tonemap-mobius-p010": tonemap("tonemap=mobius:t=bt2020", output="p010"),
    "tonemap-hlg": tonemap("tonemap=reinhard:desat=0:t=bt709:p=bt709", "arib-std-b67"),
    "unsharp": Case("unsharp_opencl=5:5:1:3:3:0.5"),
    "unsharp-vaapi": Case("unsharp_opencl", None, ("format=nv12",), "nv12", is_shared=True),
    "unsharp-wide": Case("unsharp_opencl=19:5:1"),
    "nlmeans": Case("nlmeans_opencl=s=10:p=3:r=5"),
    "overlay": Case(
        "overlay_opencl=16:8", "overlay=16:8", ("format=yuv420p", f"{INSET},format=yuv420p")
    ),
    "overlay-alpha": Case(
        "overlay_opencl=16:8",
        "overlay=16:8",
        ("format=yuv420p", f"{INSET},format=yuva420p,lut=a=100"),
    ),
    "avgblur": Case("avgblur_opencl=2", "avgblur=2", margin=4),
    "boxblur": Case("boxblur_opencl=2:2", "boxblur=2:2", margin=8),
    "colorkey": Case("colorkey_opencl=0xe6d999:0.2:0.3", None, ("format=rgba",), "rgba"),
    "convolution": Case(f"convolution_opencl={MATRIX}", f"convolution={MATRIX}", margin=2),
    "deshake": Case("deshake_opencl"),
    "dilation": Case("dilation_opencl", "dilation", margin=2),
    "erosion": Case("erosion_opencl", "erosion", margin=2),
    "pad": Case("pad_opencl=120:80:8:6:red", "pad=120:80:8:6:red", ("format=rgba",), "rgba"),
    "prewitt": Case("prewitt_opencl", "prewitt", margin=2),
    "roberts": Case("roberts_opencl", "roberts", margin=2),
    "sobel": Case("sobel_opencl", "sobel", margin=2),
    "transpose": Case("transpose_opencl=clock", "transpose=clock"),
    "xfade": Case("xfade_opencl=fade:0.08", None, ("format=yuv420p", "hflip,format=yuv420p")),
}


# For each way to hold frames: the options, and the filters before and after.
Route = tuple[str, str, str]
HOST = ("", "", "")
COPIED = ("-init_hw_device opencl=cl:0.0 -filter_hw_device cl", ",hwupload", ",hwdownload")
SHARED = (
    "-init_hw_device vaapi=va -init_hw_device opencl=cl@va -filter_hw_device va",
    ",hwupload,hwmap=derive_device=opencl",
    ",hwmap=derive_device=vaapi:reverse=1,format=vaapi,hwmap=mode=read+direct",
)


def filtered(case: Case, name: str, chain: str, route: Route, *launcher: str) -> np.ndarray:
    gpu, upload, download = route
    numbers = range(len(case.inputs))
    graph = "".join(f"[0]{case.inputs[number]}{upload}[in{number}];" for number in numbers)
    graph += "".join(f"[in{number}]" for number in numbers)
    graph += f"{chain}{download},format={case.output}"
    graph += f",crop=iw-{2 * case.margin}:ih-{2 * case.margin}"
    size = f"{case.width}x{case.height}"
    words = f"ffmpeg -v warning -xerror -y {gpu} -f rawvideo -pix_fmt rgb24 -s {size}"
    run(*launcher, *words.split(), "-i", "input", "-filter_complex", graph, "-f", "rawvideo", name)
    return np.fromfile(name, "<u2") >> 6 if case.output == "p010" else np.fromfile(name, np.uint8)


def write_input(case: Case) -> None:
    """A picture that pans."""
    margin = 2 * case.frames
    scene = (255 * picture(case.height + margin, case.width + margin)).astype(np.uint8)
    starts = range(0, margin, 2)
    np.stack([scene[n:, n:][: case.height, : case.width] for n in starts]).tofile("input")


def check(case: Case) -> None:
    write_input(case)
    actual = filtered(case, "actual", case.opencl, SHARED if case.is_shared else COPIED)
    if case.cpu:
        expected = filtered(case, "expected", case.cpu, HOST)
    else:
        expected = filtered(case, "expected", case.opencl, COPIED, *peer())
    require(np.unique(expected).size > 16, "the reference is blank")
    compare(actual, expected, 1)


if __name__ == "__main__":
    main({name: partial(check, case) for name, case in CASES.items()})
