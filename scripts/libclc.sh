#!/bin/sh
# Prints the path of the libclc file to build with. $CRULLER_LIBCLC names it, or its folder.
set -eu

# Of libclc's builds, this is the one with no target's own instructions in the maths.
FILE=nvptx64--.bc

if [ -n "${CRULLER_LIBCLC:-}" ]; then
    set -- "$CRULLER_LIBCLC/$FILE" "$CRULLER_LIBCLC"
    advice="CRULLER_LIBCLC is '$CRULLER_LIBCLC', which is neither libclc's $FILE nor its folder"
else
    unpacked=$(dirname "$0")/../.deps/libclc/usr/lib/clc
    listed=$(pkg-config --variable=libexecdir libclc 2>/dev/null) || listed=/usr/lib/clc
    set -- "$unpacked/$FILE" "$listed/$FILE" /usr/lib/clc/$FILE /usr/lib64/clc/$FILE /usr/share/clc/$FILE
    advice="libclc's $FILE was not found. Install libclc 19, or set CRULLER_LIBCLC to that file's folder"
fi
for file in "$@"; do
    if [ -f "$file" ]; then
        exec realpath -- "$file"
    fi
done
echo "error: $advice" >&2
exit 1
