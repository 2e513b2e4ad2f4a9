#!/usr/bin/env bash
# The Jetson Nano's gcc, CMake, GStreamer and Python, on x86-64.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

cached gcc-7 conda_packages {gcc,gxx}_impl_linux-64=7.5.0 sysroot_linux-64=2.17 cmake=3.10.2
cached gstreamer-1.14 conda_packages {gstreamer,gst-plugins-base,gst-plugins-good}=1.14.5 \
    pkg-config cairo cmocka libpng libtiff python=3.6 numpy pytest scipy

use_gstreamer "$cache/gstreamer-1.14"
export PATH=$cache/gcc-7/bin:$PATH CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
build_and_test -DNZ_CUDA=OFF -DNZ_PYTEST="$cache/gstreamer-1.14/bin/pytest" \
    -L 'no-driver|^driver$' -E cli_growth "$@"
