#!/usr/bin/env bash
# Runs a test on one CUDA driver. Exits with 77, for skipped, if that driver is not to be had.
#   with-driver.sh stand-in FOLDER -- COMMAND...
#   with-driver.sh gpusim [OPTION]... -- COMMAND...
#   with-driver.sh real -- COMMAND...
#   with-driver.sh missing REASON -- COMMAND...
set -euo pipefail

skip() {
    echo "skipped: $1"
    exit 77
}

has_gpu() {
    [[ -e /dev/nvidiactl || -e /dev/nvhost-gpu || -e /dev/nvgpu || -e /usr/lib/wsl/lib/libcuda.so.1 ]]
}

# The command may expect a failure, or hide a child's output, so findings are read from files.
run_simulated() {
    [[ -x ${NZ_SHARED-}/gpusim/run ]] || skip "no gpusim in NZ_SHARED (${NZ_SHARED-})"
    command -v nvcc >/dev/null || skip "gpusim needs nvcc on PATH"
    local status=0
    statistics=$(mktemp -d)
    trap 'rm -rf "$statistics"' EXIT
    # Unoptimised, its reader of PTX takes most of a test's time.
    GPUSIM_CXXFLAGS=-O1 "$NZ_SHARED/gpusim/run" --stats "$statistics/%p.json" "$@" || status=$?
    if grep -rh '"findings": {[^}]' "$statistics"; then
        exit 1
    fi
    exit "$status"
}

driver=$1
shift
case $driver in
stand-in) LD_LIBRARY_PATH=$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "${@:3}" ;;
gpusim) run_simulated "$@" ;;
real)
    has_gpu || skip "no NVIDIA GPU"
    exec "${@:2}"
    ;;
missing) skip "$1" ;;
*) exit 2 ;;
esac
