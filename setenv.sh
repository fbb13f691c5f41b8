# Source this before `cargo test`. The tests then find their kernels, and utests/runner.sh builds
# the driver and puts them on a GPU or on the simulator. Nothing else in the shell changes.

# bash and zsh name the sourced file. Plain sh does not, so there the search starts from here.
cruller_root=$PWD
if [ -n "${BASH_SOURCE:-}${ZSH_VERSION:-}" ]; then
    cruller_root=$(CDPATH="" cd -- "$(dirname -- "${BASH_SOURCE:-$0}")" >/dev/null && pwd)
fi
while [ -n "$cruller_root" ] && [ ! -f "$cruller_root/utests/runner.sh" ]; do
    cruller_root=${cruller_root%/*}
done

if [ -z "$cruller_root" ]; then
    echo "setenv.sh: source this file from inside the Cruller checkout" >&2
    unset cruller_root
    return 1
fi
export OCL_KERNEL_PATH="$cruller_root/kernels"
unset cruller_root
