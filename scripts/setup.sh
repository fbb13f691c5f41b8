#!/bin/sh
# Installs the Debian packages that `build`, `dist`, `test`, `validate` or `applications` needs,
# and never removes one. Without apt, it says what the build lacks.
set -eu
cd "$(dirname "$0")/.."

OLDEST_RUST=1.95
LLVM=$(scripts/llvm.sh)
BUILD="g++ ocl-icd-libopencl1"
case "$(scripts/llvm.sh config 2>/dev/null || echo /usr/bin/llvm-config)" in
    /usr/bin/* | /usr/lib/llvm-*)
        BUILD="$BUILD clang-$LLVM libclang-$LLVM-dev libclang-common-$LLVM-dev libzstd-dev
               llvm-$LLVM llvm-$LLVM-dev zlib1g-dev"
        ;;
esac
TEST="clang-15 gdb i965-va-driver intel-media-va-driver intel-opencl-icd libegl1 libgl1-mesa-dri
      libigc-tools libva-drm2 llvm-spirv-15 ocl-icd-opencl-dev spirv-tools"
VALIDATE="clinfo libclang-rt-$LLVM-dev oclgrind piglit python3-venv"
APPLICATIONS="clblast-tests clfft-client clpeak darktable ffmpeg gegl hashcat hashcat-data
              libclblast1 python-pyopencl-doc python3-mako python3-opencv python3-pyopencl
              python3-pytest python3-scipy python3-silx"
OPENVINO_RELEASES="2023.3.0 2024.6.0 2026.5.1"
MINILM=all-MiniLM-L6-v2
UNPACKED_LIBCLC=.deps/libclc
LIBCLC_FILE=usr/lib/clc/nvptx64--.bc

fail() {
    echo "error: $*" >&2
    exit 1
}

case "${1:-}" in
    build) packages=$BUILD ;;
    dist) packages="$BUILD python3-venv" ;;
    test) packages="$BUILD $TEST" ;;
    validate) packages="$BUILD $TEST $VALIDATE" ;;
    # Intel's driver comes first, so that hashcat's need for some driver does not bring PoCL.
    applications) packages="$BUILD $TEST $VALIDATE $APPLICATIONS" ;;
    *) fail "usage: setup.sh build | dist | test | validate | applications" ;;
esac

check_rust() {
    advice="Cruller needs Rust $OLDEST_RUST or later, which https://rustup.rs installs"
    version=$(scripts/cargo.sh --version 2>/dev/null) || fail "cargo does not run. $advice"
    number=$(echo "$version" | cut -d ' ' -f 2)
    printf '%s\n' "$OLDEST_RUST" "$number" | sort --version-sort --check=quiet ||
        fail "$version is too old. $advice"
}

installed() {
    [ "$(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | head -n 1)" = installed ]
}

apt_get() {
    if [ "$(id -u)" = 0 ]; then
        DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 "$@"
    else
        command -v sudo >/dev/null || fail "sudo is missing. As root, run: scripts/setup.sh $purpose"
        sudo env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 "$@"
    fi
}

# One unreachable source fails the update, though the others may have all that is needed.
update_once() {
    [ -n "${updated:-}" ] || apt_get update || true
    updated=yes
}

install() {
    update_once
    apt_get install --yes --no-remove --no-install-recommends "$@"
}

# libclc's versions conflict with each other, and mesa-opencl-icd needs another one. Where that
# stands in the way, the package is unpacked into the checkout instead.
provide_libclc() {
    if [ -n "${CRULLER_LIBCLC:-}" ] || installed libclc-19 || [ -f "$UNPACKED_LIBCLC/$LIBCLC_FILE" ]; then
        return
    fi
    if [ ! -e "/$LIBCLC_FILE" ] && install libclc-19; then
        return
    fi
    echo "Unpacking libclc-19 into $UNPACKED_LIBCLC"
    mkdir -p .deps
    scratch=$(mktemp -d .deps/download.XXXXXX)
    trap 'rm -rf "$scratch"' EXIT
    if download_libclc || { update_once && download_libclc; }; then
        dpkg-deb --extract "$scratch"/libclc-19_*.deb "$scratch/files"
        rm -rf "$UNPACKED_LIBCLC"
        mv "$scratch/files" "$UNPACKED_LIBCLC"
        chown -R --reference=. .deps
    elif "$("$(scripts/llvm.sh config)" --bindir)/llvm-nm" "/$LIBCLC_FILE" >/dev/null 2>&1; then
        echo "Using the installed /$LIBCLC_FILE instead"
    else
        fail "cannot download libclc-19, and LLVM $LLVM can read no installed libclc"
    fi
}

download_libclc() {
    (cd "$scratch" && apt-get -q download libclc-19)
}

# Without their dependencies, the releases lack the package that sends telemetry.
provide_openvino() {
    tools=.deps/python
    /usr/bin/python3 -m venv "$tools"
    pip="$tools/bin/python -m pip install --quiet --disable-pip-version-check"
    for release in $OPENVINO_RELEASES; do
        folder=.deps/openvino/$release
        [ -d "$folder" ] || $pip --no-deps --target "$folder" "openvino==$release" ||
            fail "cannot install OpenVINO $release from PyPI"
    done
    if [ ! -f ".deps/$MINILM/onnx/model.onnx" ]; then
        $pip huggingface_hub && HF_HUB_DISABLE_TELEMETRY=1 "$tools/bin/python" -c "
from huggingface_hub import hf_hub_download
for file in 'vocab.txt', 'onnx/model.onnx':
    hf_hub_download('Xenova/$MINILM', file, local_dir='.deps/$MINILM')" ||
            echo "Cannot fetch Xenova/$MINILM. Its tests need a copy, named with --minilm"
    fi
    chown -R --reference=. .deps
}

purpose=$1
check_rust
if ! command -v apt-get >/dev/null; then
    scripts/llvm.sh config >/dev/null
    scripts/libclc.sh >/dev/null
    case "$purpose" in
        build | dist) ;;
        *) echo "The tests assume this system's equivalents of these Debian packages:" $packages ;;
    esac
    exit
fi
missing=
for package in $packages; do
    installed "$package" || missing="$missing $package"
done
if [ -n "$missing" ]; then
    echo "Installing:$missing"
    install $missing || fail "cannot install:$missing"
fi
provide_libclc
[ "$purpose" != applications ] || provide_openvino
