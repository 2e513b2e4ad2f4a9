#!/usr/bin/env bash
# The Jetson Nano's gcc, CMake, GStreamer, FFmpeg and Python, on x86-64.
# With --fetch it only downloads them.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

cached gcc-7 conda_packages {gcc,gxx}_impl_linux-64=7.5.0 sysroot_linux-64=2.17 cmake=3.10.2
cached gstreamer-1.14 conda_packages {gstreamer,gst-plugins-base,gst-plugins-good}=1.14.5 \
    pkg-config cairo cmocka libpng libtiff python=3.6 numpy pytest scipy
# No one environment can hold both.
cached ffmpeg-3.4 conda_packages ffmpeg=3.4.2 cfitsio=3.430
[[ ${1-} != --fetch ]] || exit 0

use_gstreamer "$cache/gstreamer-1.14"
PKG_CONFIG_LIBDIR+=:$cache/ffmpeg-3.4/lib/pkgconfig
LDFLAGS+=" -Wl,-rpath,$cache/ffmpeg-3.4/lib"
export PATH=$cache/gcc-7/bin:$PATH CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
# nvmmsim's element is built for the system's GStreamer. Our own stand-in runs here.
build_and_test -DNZ_CUDA=OFF -DNZ_PYTEST="$cache/gstreamer-1.14/bin/pytest" \
    -L 'no-driver|^driver$' -E 'cli/growth|nvmmsim' "$@"
