#!/bin/sh
# stage.sh BUILT TREE: lays out the files of cargo's folder BUILT in TREE, as they lie under a prefix.
set -eu
built=$1
tree=$2

install -D -m 755 -t "$tree/bin" "$built/cruller"
install -D -m 755 -t "$tree/lib/cruller" \
    "$built/libcruller.so" "$built/libcruller_sim.so" "$built/cruller-gbe"
mkdir -p "$tree/share/doc/cruller"
"$built/cruller" manual "$tree/share"
"$(dirname "$0")/licences.sh" >"$tree/share/doc/cruller/copyright"
