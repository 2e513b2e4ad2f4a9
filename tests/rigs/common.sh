# shellcheck shell=bash
# What the stages of .ci/run share. Source it. Downloads are kept in NZ_CACHE.
# shellcheck source=deploy/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../deploy/common.sh"

cache=${NZ_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/nonzero}
build=$root/build-ci/$(basename "$0" .sh)
shared=${NZ_SHARED:-$root/../shared}
mkdir -p "$cache" "$build"

# Another checkout of the same files gets the same objects.
export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
cached_build=(-DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
strict_build=("${cached_build[@]}" -DNZ_TESTS=ON -DNZ_WERROR=ON -DNZ_SHARED="$shared")

skip() {
    echo "skipped: $1"
    exit 77
}

# cached NAME MAKER ARGUMENT... runs `MAKER $cache/NAME ARGUMENT...`, unless it already has.
cached() (
    folder=$cache/$1
    exec 9>"$folder.lock"
    flock 9
    [[ ! -f $folder/.made || $(<"$folder/.made") != "${*:2}" ]] || exit 0
    rm -rf "$folder"
    "$2" "$folder" "${@:3}"
    echo "${*:2}" >"$folder/.made"
)

conda_fits() {
    [[ $HOSTTYPE == x86_64 ]] && command -v micromamba >/dev/null
}

conda_packages() {
    conda_fits || skip "this rig needs micromamba, on x86-64"
    flock "$cache/conda.lock" micromamba create -y -q -p "$1" -c conda-forge "${@:2}"
}

pip_packages() {
    /usr/bin/python3 -m venv --system-site-packages "$1"
    "$1/bin/pip" install --quiet "${@:2}"
}

# build_and_test [-DCMAKE_OPTION=VALUE]... [CTEST_OPTION]...
build_and_test() {
    local options=()
    while [[ ${1-} == -D* ]]; do
        options+=("$1")
        shift
    done
    configure "$build" -G Ninja "${strict_build[@]}" "${options[@]}"
    compile "$build" -k0
    run_tests "$build" "$@"
}

# use_gstreamer PREFIX builds and runs against that conda environment and no other libraries,
# save libv4l2, which conda-forge lacks.
use_gstreamer() {
    local borrowed=$build/borrowed
    mkdir -p "$borrowed"
    cp -uL /usr/include/libv4l2.h "$(pkg-config --variable=libdir libv4l2)/libv4l2.so" "$borrowed"
    printf '%s\n' "Name: libv4l2" "Description: the system's" "Version: 1" \
        "Libs: -L$borrowed -lv4l2" "Cflags: -I$borrowed" >"$borrowed/libv4l2.pc"
    export PATH=$1/bin:$PATH GST_REGISTRY=$build/registry.bin
    export PKG_CONFIG_LIBDIR=$1/lib/pkgconfig:$1/share/pkgconfig:$borrowed
    export LDFLAGS="-L$borrowed -Wl,-rpath,$1/lib -Wl,--allow-shlib-undefined"
}
