#!/usr/bin/env bash
# Builds a Debian package for this system, and prints its path.
#   deploy/package.sh [-DCMAKE_OPTION=VALUE]...
# NZ_BUILD names the build folder.
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"

build=${NZ_BUILD:-$root/build-deb}
install_packages build package
# Only with this prefix does the plugin land where GStreamer looks.
configure "$build" -DCMAKE_INSTALL_PREFIX=/usr -DNZ_ROS=OFF "$@" >&2
compile "$build" >&2
rm -f "$build"/nonzero_*.deb
(cd "$build" && umask 022 && cpack >&2)
echo "$build"/nonzero_*.deb
