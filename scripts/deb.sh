#!/bin/sh
# `make deb`: packs what `make install PREFIX=/usr` installs, into the build's folder.
set -eu
umask 022

MAX_INSTALLED_KIB=102400

built=$(scripts/built.sh)
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
PREFIX=/usr SYSCONFDIR=/etc DESTDIR=$root scripts/install.sh install >/dev/null
gzip -9n "$root"/usr/share/man/man1/*
install -D -m 644 -t "$root/usr/share/doc/cruller" README.md CHANGELOG.md
install -D -m 644 -t "$root/usr/share/doc/cruller/docs" docs/*.md docs/*.svg

size=$(du --summarize --apparent-size -k "$root" | cut -f 1)
if [ "$PROFILE" = release ] && [ "$size" -gt $MAX_INSTALLED_KIB ]; then
    echo "error: the package would install $size KiB, and its limit is $MAX_INSTALLED_KIB" >&2
    exit 1
fi

mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<END
Package: cruller
Version: $("$built/cruller" --version | cut -d ' ' -f 2)
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-Cruller}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $size
Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)), libgcc-s1, ocl-icd-libopencl1 | libopencl1
Suggests: libva2
Provides: opencl-icd
Section: libs
Priority: optional
Description: OpenCL driver for Intel Gen GPUs
 An installable client driver for Ivy Bridge to Raptor Lake, with its compiler,
 a GPU simulator and the cruller command.
END
dpkg-deb --root-owner-group -Zzstd --build "$root" "$built"
