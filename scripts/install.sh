#!/bin/sh
# Installs Cruller from an unpacked archive, or for `make install` from the checkout's build.
# It uses sudo only for a folder that the user cannot write.
set -eu

USAGE="usage: [PREFIX=/usr/local] [SYSCONFDIR=/etc] [DESTDIR=] $0 [install | uninstall]"

# Not every shell expands the tilde of `make PREFIX=~/x`, and the ICD file needs an absolute path.
absolute() {
    case "$1" in
        "~" | "~/"*) set -- "$HOME${1#"~"}" ;;
    esac
    realpath --canonicalize-missing --no-symlinks -- "${1:-/}"
}

prefix=$(absolute "${PREFIX-/usr/local}")
libraries=${prefix%/}/lib/cruller
stage=${DESTDIR:+$(absolute "$DESTDIR")}
vendors=$stage$(absolute "${SYSCONFDIR-/etc}")/OpenCL/vendors
share=$stage${prefix%/}/share
LIBRARY_FILES="libcruller.so libcruller_sim.so cruller-gbe"
# Patterns, within PREFIX/share.
SHARED_FILES="man/man1/cruller.1 man/man1/cruller-*.1 bash-completion/completions/cruller.bash
              fish/vendor_completions.d/cruller.fish zsh/vendor-completions/_cruller
              doc/cruller/copyright"

# Runs a command with the rights to write in the folder $1, which need not exist yet.
writing() {
    existing=$1
    shift
    while [ ! -e "$existing" ]; do existing=$(dirname "$existing"); done
    if [ -w "$existing" ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "error: cannot write in $existing. Run this as root, or set PREFIX and SYSCONFDIR" >&2
        exit 1
    fi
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

install_files() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    tree=$(dirname "$0")
    if [ ! -d "$tree/lib/cruller" ]; then
        tree=$scratch
        scripts/stage.sh "$(scripts/built.sh)" "$tree"
    fi
    # An archive that was unpacked as its own prefix needs only the ICD file.
    if [ "$(realpath -- "$tree")" != "$(realpath --canonicalize-missing -- "$stage$prefix")" ]; then
        put 755 "$tree/bin/cruller" "$stage$prefix/bin"
        for file in $LIBRARY_FILES; do
            put 755 "$tree/lib/cruller/$file" "$stage$libraries"
        done
        for file in $(cd "$tree/share" && echo $SHARED_FILES); do
            put 644 "$tree/share/$file" "$share/${file%/*}"
        done
    fi
    printf '%s\n' "$libraries/libcruller.so" >"$scratch/cruller.icd"
    put 644 "$scratch/cruller.icd" "$vendors"
}

uninstall_files() {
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
}

case "${1:-install}" in
    install) install_files ;;
    uninstall) uninstall_files ;;
    *)
        echo "$USAGE" >&2
        exit 2
        ;;
esac
