#!/usr/bin/env bash
# The plugin and the command on the newest GStreamer, built by the newest CMake.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

cached gstreamer-1.28 conda_packages {gstreamer,gst-plugins-base,gst-plugins-good}=1.28 \
    pkg-config cairo cmocka libjpeg-turbo libpng libtiff zlib expat cmake=4

use_gstreamer "$cache/gstreamer-1.28"
build_and_test -DNZ_CUDA=OFF -L no-driver -E cli_growth "$@"
