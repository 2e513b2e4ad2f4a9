#!/usr/bin/env bash
# in-guest.sh PROGRAM runs the vivid tests on the CPU, and some again on the stand-in CUDA driver.
set -euo pipefail

# An emulated processor takes minutes to scan every plugin.
export GST_PLUGIN_SYSTEM_PATH=$TMPDIR/plugins GST_REGISTRY_FORK=no G_SLICE=always-malloc
mkdir "$GST_PLUGIN_SYSTEM_PATH"
ln -s "$NZ_STOCK_PLUGINS"/libgst{app,coreelements,video4linux2}.so "$GST_PLUGIN_SYSTEM_PATH"

cd "$TMPDIR"
NZ_TEST_BACKEND=cpu "$1"
NZ_TEST_BACKEND=cuda LD_LIBRARY_PATH=$NZ_STAND_IN_DIR "$1" allocations
"$(dirname "$0")/../tune/on-vivid.sh"
