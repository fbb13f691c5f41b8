#!/bin/sh
# `make install` and `make uninstall`. It uses sudo only for a folder that the user cannot write.
set -eu

# Not every shell expands the tilde of `make PREFIX=~/x`, and the ICD file needs an absolute path.
absolute() {
    case "$1" in
        "~" | "~/"*) set -- "$HOME${1#"~"}" ;;
    esac
    realpath --canonicalize-missing --no-symlinks -- "${1:-/}"
}

prefix=$(absolute "$PREFIX")
libraries=${prefix%/}/lib/cruller
stage=${DESTDIR:+$(absolute "$DESTDIR")}
vendors=$stage$(absolute "$SYSCONFDIR")/OpenCL/vendors
share=$stage${prefix%/}/share
LIBRARY_FILES="libcruller.so libcruller_sim.so cruller-gbe"
# Patterns, within a scratch folder that becomes PREFIX/share.
SHARED_FILES="man/man1/cruller.1 man/man1/cruller-*.1 bash-completion/completions/cruller.bash
              fish/vendor_completions.d/cruller.fish zsh/vendor-completions/_cruller
              doc/cruller/copyright"

# Runs a command with the rights to write in the folder $1, which need not exist yet.
writing() {
    existing=$1
    shift
    while [ ! -e "$existing" ]; do existing=$(dirname "$existing"); done
    if [ -w "$existing" ]; then "$@"; else sudo "$@"; fi
}

# install(1) replaces a file instead of rewriting it, so running programs keep their copy.
put() {
    writing "$3" install -D -m "$1" -t "$3" -- "$2"
    echo "installed $3/${2##*/}"
}

remove() {
    if [ -e "$1" ]; then
        writing "${1%/*}" rm --dir -- "$1"
        echo "removed $1"
    fi
}

if [ "$1" = install ]; then
    built=$(scripts/built.sh)
    put 755 "$built/cruller" "$stage$prefix/bin"
    for file in $LIBRARY_FILES; do
        put 755 "$built/$file" "$stage$libraries"
    done
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    "$built/cruller" manual "$scratch"
    mkdir -p "$scratch/doc/cruller"
    scripts/licences.sh >"$scratch/doc/cruller/copyright"
    for file in $(cd "$scratch" && echo $SHARED_FILES); do
        put 644 "$scratch/$file" "$share/${file%/*}"
    done
    printf '%s\n' "$libraries/libcruller.so" >"$scratch/cruller.icd"
    put 644 "$scratch/cruller.icd" "$vendors"
else
    # An ICD file that names another prefix belongs to another installation.
    if grep -qsxF -- "$libraries/libcruller.so" "$vendors/cruller.icd"; then
        remove "$vendors/cruller.icd"
    fi
    for file in $LIBRARY_FILES; do
        remove "$stage$libraries/$file"
    done
    remove "$stage$libraries"
    for file in $(cd "$share" 2>/dev/null && echo $SHARED_FILES); do
        remove "$share/$file"
    done
    remove "$share/doc/cruller"
    remove "$stage$prefix/bin/cruller"
fi
