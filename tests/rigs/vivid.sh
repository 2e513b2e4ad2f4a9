#!/usr/bin/env bash
# Capture from the kernel's vivid driver, faults included, in an emulated PC.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

"$root/tests/rigs/with-vivid.sh" --prepare
configure "$build" -G Ninja "${strict_build[@]}" -DNZ_CUDA=OFF -DNZ_VIVID=ON
compile "$build" test_camera_vivid
run_tests "$build" -R camera/vivid "$@"
