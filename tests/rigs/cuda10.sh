#!/usr/bin/env bash
# The kernels through the Jetson Nano's CUDA 10.2 compiler. Its PTX must use no local memory on
# sm_53, for spills or arrays, and must pass under gpusim's Nano with no rule relaxed.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

cached cuda-10.2 conda_packages --no-deps cudatoolkit=10.2.89
# That package has no assembler. 12.9 is the last that knows sm_53.
cached cuda-12.9 conda_packages --no-deps cuda-nvcc-tools=12.9

ptx=$build/ptx
mkdir -p "$ptx"
cc "$root/tests/rigs/nvrtc.c" "$cache/cuda-10.2/lib/libnvrtc.so.10.2" -o "$ptx/nvrtc"
for source in "$root"/kernels/*/*.cu; do
    name=$ptx/$(basename "$source" .cu)
    # The x86-64 NVRTC lacks the Tegra targets, and finds its own parts only by this variable.
    LD_LIBRARY_PATH=$cache/cuda-10.2/lib "$ptx/nvrtc" "$source" -arch=compute_52 -std=c++14 \
        --fmad=false -I"$root" -I"$root/src" >"$name.ptx"
    "$cache/cuda-12.9/bin/ptxas" -arch=sm_53 --warn-on-spills --warn-on-local-memory-usage \
        --warning-as-error "$name.ptx" -o "$name.cubin"
    echo "${source##*/}: no spills or local memory on sm_53"
done

build_and_test -DNZ_PTX_DIR="$ptx" -R 'gpusim-nano$' "$@"
