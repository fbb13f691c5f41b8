#!/bin/sh
# llvm.sh [release | config]: prints the LLVM release to build with, or the path of its llvm-config.
#
# $CRULLER_LLVM is a release or the path of an llvm-config. Without it, the first release that is
# installed with clang's libraries is taken. If none is, `release` prints the one to install.
set -eu
RELEASES="19 22"

fail() {
    echo "error: $*" >&2
    exit 1
}

release_of() {
    "$1" --version 2>/dev/null | sed -n '1s/^\([0-9][0-9]*\)\..*/\1/p'
}

has_clang() {
    libraries=$("$1" --libdir)
    [ -f "$("$1" --includedir)/clang/Basic/Version.h" ] &&
        { [ -f "$libraries/libclangBasic.a" ] || [ -f "$libraries/libclang-cpp.so" ]; }
}

chosen=${CRULLER_LLVM:-}
named=
case "$chosen" in
    "") wanted=$RELEASES ;;
    *[!0-9]*)
        named=$chosen
        wanted=$(release_of "$named")
        [ -n "$wanted" ] || fail "CRULLER_LLVM is '$chosen', which is neither a release nor an llvm-config that runs"
        ;;
    *) wanted=$chosen ;;
esac
case " $RELEASES " in
    *" $wanted "*) ;;
    *) fail "CRULLER_LLVM asks for LLVM $wanted, and the release must be one of: $RELEASES" ;;
esac

for release in $wanted; do
    for config in "${named:-llvm-config-$release}" "${named:-llvm-config$release}" "${named:-llvm-config}"; do
        if [ "$(release_of "$config")" = "$release" ] && has_clang "$config"; then
            if [ "${1:-release}" = config ]; then command -v "$config"; else echo "$release"; fi
            exit
        fi
    done
done
if [ -n "$named" ]; then
    fail "the LLVM of $named lacks clang's headers, or its libraries (libclangBasic.a or libclang-cpp.so)"
elif [ "${1:-release}" = config ]; then
    fail "no llvm-config on PATH is of LLVM $(echo $wanted | sed 's/ / or /') with clang's headers and libraries." \
        "Install them, or set CRULLER_LLVM to the path of an llvm-config"
fi
echo "${wanted%% *}"
