#!/usr/bin/env bash
# Each way to get nonzero, from a clone outside the checkout, used with no variables set.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

# With these folders and options, most objects are those that the stage `native` has compiled.
demo=clone/build-ci/demo package=clone/build-ci/package
as_native=(-G Ninja "${cached_build[@]}" -DNZ_WERROR=ON)

bare() {
    env -i PATH=/usr/local/bin:/usr/bin:/bin HOME="$work/home" "$@"
}

# expect_tools COMMAND: the plugin records three white frames, and the command replays the demo.
expect_tools() {
    rm -rf "$work/home/.cache"
    bare gst-launch-1.0 -q videotestsrc pattern=white num-buffers=3 \
        ! video/x-raw,format=GRAY8,width=8,height=4 ! nzcompact ! fdsink >"$work/white.nz"
    [[ $(bare "$1" convert "$work/white.nz" -o - | wc -l) == $((1 + 3 * 8 * 4)) ]]
    expect_replay "$1"
}

expect_replay() {
    bare "$1" replay "$work/demo.mkv" --min 128 -o - | cmp - "$work/demo.csv"
}

# expect_consumer NAME CMAKE_OPTION...
expect_consumer() {
    cmake -S "$root/tests/rigs/consumer" -B "$work/$1" -G Ninja "${cached_build[@]}" "${@:2}"
    compile "$work/$1"
    bare "$work/$1/consumer"
}

# Runs in a mount namespace, where changes to the system last only as long as it does.
install_for_everyone() {
    local folder
    mount -t tmpfs changes "$work/changes"
    for folder in usr etc var; do
        mkdir "$work/changes/$folder"{,.work}
        mount -t overlay overlay "/$folder" -o \
            "lowerdir=/$folder,upperdir=$work/changes/$folder,workdir=$work/changes/$folder.work"
    done
    apt-get install -y -qq --no-install-recommends "$work/$package"/nonzero_*.deb
    expect_tools nonzero
    [[ $(dpkg-query -W -f '${Depends}' nonzero) == *libgstreamer1.0-0* ]]
    dpkg --purge nonzero
    [[ ! -e /usr/bin/nonzero ]]

    cmake --install "$work/$demo"
    expect_tools nonzero
}

if [[ ${1-} == --in-namespace ]]; then
    work=$2
    install_for_everyone
    exit
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work"/{home,changes}
git init -q --bare -b main "$work/origin.git"
git -C "$work/origin.git" fetch -q --update-shallow "$root" HEAD:main
git clone -q "file://$work/origin.git" "$work/clone"
export CCACHE_BASEDIR=$work/clone

echo "--- the demo"
cmake -S "$work/clone" -B "$work/$demo" "${as_native[@]}" >/dev/null
NZ_BUILD=$work/$demo "$work/clone/deploy/demo.sh"
cp "$work/$demo"/demo.{mkv,csv} "$work"
[[ $(tail -n 1 "$work/demo.csv") == 89,* ]]

echo "--- one user's install"
bare cmake --install "$work/$demo" --prefix "$work/home/.local"
expect_tools "$work/home/.local/bin/nonzero"

echo "--- that install, moved"
prefix="$work/another place"
mv "$work/home/.local" "$prefix"
expect_replay "$prefix/bin/nonzero"
expect_consumer find_package -DCMAKE_PREFIX_PATH="$prefix"
# shellcheck disable=SC2162 # pkg-config escapes spaces
read -a flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs nonzero)
cc "$root/tests/rigs/consumer/main.c" "${flags[@]}" -Wl,-rpath,"$prefix/lib" -o "$work/pkg-config"
bare "$work/pkg-config"

echo "--- FetchContent"
CCACHE_BASEDIR=$work expect_consumer fetch -DNZ_URL="file://$work/origin.git" -DNZ_CUDA=OFF

echo "--- the Debian package, and an install in /usr/local"
NZ_BUILD=$work/$package "$work/clone/deploy/package.sh" "${as_native[@]}" -DNZ_CUDA=OFF
unshare --mount true || skip "a trial install for every user needs root and a mount namespace"
unshare --mount "$0" --in-namespace "$work"
