#!/bin/sh
# Prints the licences of everything that is linked into Cruller's files, from the copies that this
# machine builds with. With `dist`, they are the files of `make dist`.
set -eu
cd "$(dirname "$0")/.."

LINKED_PACKAGES="-p cruller -p cl-runtime -p gbe-backend -p cruller-sim"
texts=$(mktemp -d)
: >"$texts/order"
trap 'rm -rf "$texts"' EXIT

# entry NAME LICENCE FILE...: prints a line of the list, and keeps each new text under a number.
entry() {
    line="$1: $2"
    shift 2
    for file in "$@"; do
        [ -f "$file" ] || continue
        digest=$(sha256sum <"$file" | cut -d ' ' -f 1)
        if [ ! -e "$texts/$digest" ]; then
            cp "$file" "$texts/$digest"
            echo "$digest" >>"$texts/order"
        fi
        mark=" [$(grep -n "$digest" "$texts/order" | cut -d : -f 1)]"
        line=${line%"$mark"}$mark
    done
    echo "$line"
}

# The copyright file of the Debian package that holds a file, if one does.
notice_of() {
    package=$(dpkg-query --search "$(realpath -m -- "$1")" 2>/dev/null | cut -d : -f 1 | head -n 1)
    echo "/usr/share/doc/$package/copyright"
}

llvm=$(scripts/llvm.sh config)
libraries=$("$llvm" --libdir)
library() { "$("$llvm" --bindir)/clang++" -print-file-name="$1"; }
libclc=$(scripts/libclc.sh)

echo "Cruller's licence is MIT OR Apache-2.0. The following are linked into its files."
echo "A number in brackets is that of a text below."
echo
entry "LLVM $("$llvm" --version)" "Apache-2.0 WITH LLVM-exception" \
    "$(notice_of "$libraries/libLLVMCore.a")"
entry "clang $("$llvm" --version)" "Apache-2.0 WITH LLVM-exception" \
    "$(notice_of "$libraries/libclangBasic.a")"
entry libclc "Apache-2.0 WITH LLVM-exception AND (MIT OR NCSA)" \
    "$(notice_of "$libclc")" "${libclc%/lib/clc/*}/share/doc/libclc-19/copyright"
entry libstdc++ "GPL-3.0-or-later WITH GCC-exception-3.1" "$(notice_of "$(library libstdc++.a)")"
entry zlib Zlib "$(notice_of "$(library libz.a)")"
entry zstd "BSD-3-Clause OR GPL-2.0-only" "$(notice_of "$(library libzstd.a)")"
entry "Rust's standard library" "MIT OR Apache-2.0"
if [ "${1:-}" = dist ]; then
    entry "glibc, in cruller-gbe" LGPL-2.1-or-later "$(notice_of "$(library libc.a)")" \
        /usr/share/common-licenses/LGPL-2.1
    entry "LLVM's libunwind" "Apache-2.0 WITH LLVM-exception"
fi

host=$(scripts/cargo.sh --version --verbose | sed -n 's/^host: //p')
scripts/cargo.sh metadata --locked --format-version 1 --filter-platform "$host" >"$texts/metadata"
scripts/cargo.sh tree --locked $LINKED_PACKAGES --edges normal,no-proc-macro --prefix none \
    --format '{p} {l}' >"$texts/tree"
# Cruller's own crates have their folder in brackets, and repeats a star.
grep -v -e ' (/' -e '(\*)$' -e '^$' "$texts/tree" | sort -u | while read -r name version licence; do
    manifest=$(grep -o "\"manifest_path\":\"[^\"]*/$name-${version#v}/Cargo.toml" "$texts/metadata")
    folder=$(dirname "${manifest#*:\"}")
    entry "$name ${version#v}" "$licence" "$folder"/LICEN[CS]E* "$folder"/COPYING* "$folder"/NOTICE*
done

number=0
while read -r digest; do
    number=$((number + 1))
    printf '\n======== Text %s ========\n\n' $number
    cat "$texts/$digest"
done <"$texts/order"
