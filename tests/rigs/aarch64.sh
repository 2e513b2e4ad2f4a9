#!/usr/bin/env bash
# The library with its NEON paths, the plugin and the command, on an emulated Cortex-A57.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

# Unpacks this system's arm64 packages, with all that they need, and installs nothing.
arm64_packages() {
    local apt=$1/apt file
    mkdir -p "$apt"/{lists,archives}/partial
    local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
        -o Dir::State::status=/dev/null -o Dir::State::lists="$apt/lists" -o Dir::Cache="$apt"
        -o APT::Sandbox::User="$(id -un)")
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install -y --download-only --no-install-recommends "${@:2}"
    for file in "$apt"/archives/*.deb; do
        dpkg -x "$file" "$1"
    done
    rm -rf "$apt"
    find "$1" -type l -lname '/*' | while read -r file; do
        ln -sfnr "$1$(readlink "$file")" "$file"
    done
}

mapfile -t libraries < <(packages_in build test | grep -E -- '-dev$|plugins-(base|good)$|0-tools$')
cached sysroot arm64_packages "${libraries[@]}"

# An emulated process cannot start GStreamer's scanner, and loading every plugin takes long.
export GST_REGISTRY_FORK=no GST_REGISTRY=$build/registry.bin
export GST_PLUGIN_SYSTEM_PATH=$cache/sysroot/usr/lib/aarch64-linux-gnu/gstreamer-1.0
# Tests that make their clips with gst-launch-1.0 need the one that fits those plugins.
mkdir -p "$build/tools"
printf '#!/bin/bash\nexec qemu-aarch64 -L %q %q "$@"\n' "$cache/sysroot"{,/usr/bin/gst-launch-1.0} \
    >"$build/tools/gst-launch-1.0"
chmod +x "$build/tools/gst-launch-1.0"
export PATH=$build/tools:$PATH
build_and_test -DCMAKE_TOOLCHAIN_FILE="$root/deploy/aarch64.cmake" -DCMAKE_SYSROOT="$cache/sysroot" \
    -DNZ_CUDA=OFF -L 'no-driver|^driver$' -E compactor/large "$@"
