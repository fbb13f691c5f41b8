#!/bin/sh
# `make dist`: builds an archive that runs wherever it is unpacked, on any distribution with glibc
# 2.31 or later.
set -eu
cd "$(dirname "$0")/.."
umask 022

OLDEST_GLIBC=2.31
TARGET=x86_64-unknown-linux-gnu

# zig links against an older glibc than this machine has.
tools=$PWD/.deps/zig
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check 'cargo-zigbuild==0.24.1' 'ziglang==0.14.1'
PATH=$tools/bin:$PATH cargo-zigbuild zigbuild --locked --release --target $TARGET.$OLDEST_GLIBC \
    -p cruller -p cl-runtime -p cruller-sim
# LLVM's archives need this machine's glibc, so the compiler takes that with it.
RUSTFLAGS="-C target-feature=+crt-static -C relocation-model=static" \
    scripts/cargo.sh build --locked --release --target $TARGET -p gbe-backend --features static-libc

built=$(PROFILE=$TARGET/release scripts/built.sh)
newest=$(objdump --private-headers "$built/cruller" "$built/cruller-gbe" "$built"/libcruller*.so |
    sed -n 's/.* GLIBC_//p' | sort --version-sort | tail -n 1)
if ! printf '%s\n' "$newest" $OLDEST_GLIBC | sort --version-sort --check=quiet; then
    echo "error: the files need glibc $newest, and must run with $OLDEST_GLIBC" >&2
    exit 1
fi

name=cruller-$("$built/cruller" --version | cut -d ' ' -f 2)-x86_64-linux
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
scripts/stage.sh "$built" "$scratch/$name"
# The compiler is linked in a way that no test uses.
CRULLER_CACHE=0 "$scratch/$name/bin/cruller" compile -t skl -o "$scratch/saxpy.bin" kernels/saxpy.cl
scripts/licences.sh dist >"$scratch/$name/share/doc/cruller/copyright"
install -m 755 scripts/install.sh "$scratch/$name/install.sh"
install -m 644 README.md CHANGELOG.md "$scratch/$name"
install -D -m 644 -t "$scratch/$name/docs" docs/*.md docs/*.svg
archive=$(PROFILE=release scripts/built.sh)/$name.tar.gz
mkdir -p "${archive%/*}"
tar --create --gzip --owner=0 --group=0 --sort=name --file "$archive" --directory "$scratch" "$name"
echo "made $archive"
