#!/usr/bin/env bash
# Everything under ASan and UBSan: the kernels too, through the stand-in driver.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

build_and_test -DNZ_CUDA=OFF -DNZ_SANITIZE=address,undefined \
    -DCMAKE_C_FLAGS_RELEASE="-O1 -g1" -DCMAKE_CXX_FLAGS_RELEASE=-g1 -L 'no-driver|stand-in' "$@"
