#!/usr/bin/env bash
# The library under ThreadSanitizer.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

export TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1
# The sweeps of sizes and settings are slow here, and add no new way for threads to meet.
build_and_test -DNZ_CUDA=OFF -DNZ_GSTREAMER=OFF -DNZ_SANITIZE=thread \
    -DCMAKE_C_FLAGS_RELEASE="-O1 -g1" -L 'no-driver|stand-in' \
    -E 'compactor/large|rule/random|cpu/paths' "$@"
