#!/bin/sh
# Cargo starts every program and test through this script (.cargo/config.toml).
# The test binaries of utests go through their launcher; all else runs untouched.
case "${CARGO_PKG_NAME:-}:$1" in
    utests:*/deps/*) exec "${1%/deps/*}/utests-launcher" "$@" ;;
    *) exec "$@" ;;
esac
