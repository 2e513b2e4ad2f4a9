#!/usr/bin/env bash
# The plugin and the command on the newest GStreamer and FFmpeg, built by the newest CMake.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

cached gstreamer-1.28 conda_packages {gstreamer,gst-plugins-base,gst-plugins-good}=1.28 \
    pkg-config cairo cmocka libjpeg-turbo libpng libtiff zlib expat cmake=4
cached ffmpeg-8 conda_packages ffmpeg=8 cfitsio

use_gstreamer "$cache/gstreamer-1.28"
PKG_CONFIG_LIBDIR+=:$cache/ffmpeg-8/lib/pkgconfig
LDFLAGS+=" -Wl,-rpath,$cache/ffmpeg-8/lib"
# The system's OpenCV would load the system's GLib, which is too old for this GStreamer.
echo "raise ImportError" >"$build/borrowed/cv2.py"
export PYTHONPATH=$build/borrowed
# The library and the Python package use none of these, and are compiled as in `native`.
build_and_test -DNZ_CUDA=OFF -L no-driver -E '^lib/|^python/|bench/(peers|analysis)|cli/growth' "$@"
