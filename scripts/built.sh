#!/bin/sh
# Prints the folder in which cargo builds $PROFILE.
set -eu
target=$(scripts/cargo.sh metadata --no-deps --format-version 1 | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')
if [ "$PROFILE" = dev ]; then echo "$target/debug"; else echo "$target/$PROFILE"; fi
