#!/usr/bin/env bash
# Installs what is missing, builds nonzero, and turns a video into a list of points.
#   deploy/demo.sh [VIDEO [OPTION]...]     the options are those of `nonzero replay`
# With no video it makes a clip of a moving ball. NZ_BUILD names the build folder.
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"

if [[ ${1-} == -* ]]; then
    echo "usage: deploy/demo.sh [VIDEO [OPTION]...]" >&2
    [[ $1 == -h || $1 == --help ]] && exit 0
    exit 2
fi

build=${NZ_BUILD:-$root/build}
install_packages build
configure "$build" >&2
compile "$build" >&2

if (($# == 0)); then
    # GStreamer would parse a path given as a property, so the shell opens the file.
    gst-launch-1.0 -q videotestsrc pattern=ball num-buffers=90 \
        ! video/x-raw,format=I420,width=1280,height=720,framerate=30/1 \
        ! jpegenc ! matroskamux streamable=true ! fdsink >"$build/demo.mkv"
    set -- "$build/demo.mkv" --min 128
fi

points=$build/demo.csv
"$build/bin/nonzero" replay -o "$points" "$@"
head -n 6 "$points"
echo "The whole list is $points, and the command is $build/bin/nonzero." >&2
