#!/bin/sh
# Runs cargo. Under `sudo make install` it runs as the checkout's owner, whose toolchain it is and
# who must still own the build folder afterwards.
set -eu
if [ "$(id -u)" = 0 ] && [ "${SUDO_USER:-root}" != root ] && [ "$(stat -c %U .)" = "$SUDO_USER" ]; then
    exec sudo -u "$SUDO_USER" -H --preserve-env=CARGO_TARGET_DIR,CRULLER_LLVM,CRULLER_LIBCLC \
        sh -c 'PATH=$HOME/.cargo/bin:$PATH exec cargo "$@"' cargo "$@"
fi
exec cargo "$@"
