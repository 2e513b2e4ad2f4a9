# shellcheck shell=bash
# What the scripts in deploy, .ci and tests/rigs share. Source it.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# packages_in GROUP... prints those groups of packages.txt, a name to a line.
packages_in() {
    local group
    for group; do
        awk -v group="$group" '$1 == group { for (i = 2; i <= NF; i++) print $i }' \
            "$root/deploy/packages.txt"
    done
}

# Importing it would fail for want of NumPy, so it is only looked for.
has_opencv() {
    [[ -e /etc/nv_tegra_release ]] ||
        /usr/bin/python3 -c 'import importlib.util as u; exit(not u.find_spec("cv2"))' 2>/dev/null
}

# install_packages GROUP... asks for root only if something is missing. It fails rather than remove a
# package, since on a board that may be one of NVIDIA's own.
install_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu: install the likes of deploy/packages.txt yourself." >&2
        return
    fi
    for package in $(packages_in "$@"); do
        # Ubuntu's OpenCV would hide JetPack's from every program on the board.
        [[ $package != python3-opencv ]] || ! has_opencv || continue
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    # One dead source need not stop us: if it matters, the install says so.
    as_root apt-get update -qq || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        --no-remove -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2
}

# configure FOLDER [CMAKE_OPTION]... CMake 3.10 has no -B.
configure() {
    mkdir -p "$1"
    (cd "$1" && cmake "${@:2}" "$root")
}

# compile FOLDER [ARGUMENT_OF_MAKE_OR_NINJA]...
compile() {
    cmake --build "$1" -- -j"$(nproc)" "${@:2}"
}

# run_tests FOLDER [CTEST_OPTION]... fails if the options match no test.
run_tests() (
    cd "$1"
    if [[ $(ctest -N "${@:2}") == *"Total Tests: 0" ]]; then
        echo "No test matches: ${*:2}" >&2
        exit 1
    fi
    ctest --output-on-failure -j"$(nproc)" "${@:2}"
)
