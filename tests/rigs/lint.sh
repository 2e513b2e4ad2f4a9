#!/usr/bin/env bash
# Formatters and linters over every file, tests too.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/ros/wheels.sh
source "$root/tests/ros/wheels.sh"
cd "$root"

# each PATTERN... -- COMMAND... runs the command on the files that match, and notes a failure.
status=0
each() {
    local patterns=()
    while [[ $1 != -- ]]; do
        patterns+=("$1")
        shift
    done
    git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" |
        xargs -0 --no-run-if-empty "${@:2}" || status=1
}

# clang-tidy is slow, so a file is passed over while it, its headers and the rules are unchanged.
# shellcheck disable=SC2317 # xargs calls it
tidy() {
    local compiler mark
    mark=$passed/$(
        for compiler in cc aarch64-linux-gnu-gcc; do
            "$compiler" -MM -MG -I. -Isrc -Isrc/include -Iplugins/include -Itests "${*: -1}"
        done 2>/dev/null | grep -o '[^ ]*\.h\b' | xargs cat "${*: -1}" 2>/dev/null |
            cat - <(echo "${*//$PWD/}") | sha256sum | cut -c-32
    )
    [[ -e $mark ]] || { clang-tidy -p "$build" --quiet "$@" 2>&1 && touch "$mark"; } |
        grep -v 'warnings\? generated\.$'
    [[ -e $mark ]]
}

cached linters pip_packages ruff==0.17.8 mypy==2.5.0 numpy
untidied=(':!docs')
if ros_wheels_fit; then
    install_ros_wheels
    export AMENT_PREFIX_PATH=$ros
else
    echo "skipped: clang-tidy on plugins/ros/node.c, which needs ROS 2's headers"
    untidied+=(':!plugins/ros/node.c')
fi
configure "$build" -G Ninja "${strict_build[@]}" -DNZ_CUDA=OFF >/dev/null
rules=$(cat .clang-tidy cmake/Compiler.cmake <(clang-tidy --version) | sha256sum)
passed=$cache/tidy/${rules:0:16}
mkdir -p "$passed"
export -f tidy
export build passed

each '*.[ch]' '*.cu' '*.cuh' '*.[ch]pp' -- clang-format --dry-run --Werror
each '*.sh' '*.bash' .ci/run deploy/service/nonzero-record.in -- shellcheck --external-sources
# A Node.js that is not Debian's own does not look where Debian's ESLint keeps its parts.
each '*.js' -- env NODE_PATH=/usr/share/nodejs eslint --format unix
each '*/jsconfig.json' -- -n1 tsc --checkJs --project
each '*.py' '*.pyi' -- "$cache/linters/bin/ruff" check --quiet
each '*.py' '*.pyi' -- "$cache/linters/bin/ruff" format --check --quiet
each 'src/*.py' -- "$cache/linters/bin/mypy" --strict
each '*.c' "${untidied[@]}" -- -n1 -P"$(nproc)" bash -c 'tidy "$@"' tidy
read -ra example_flags < <(pkg-config --cflags-only-I gstreamer-app-1.0)
each 'docs/*.c' -- -n1 -P"$(nproc)" bash -c 'tidy "$@"' tidy \
    "${example_flags[@]/#-I/--extra-arg=-isystem}" --extra-arg=-I"$root/plugins/include"
each 'src/lib/cpu/*.c' 'src/lib/record/*.c' -- -n1 -P"$(nproc)" bash -c 'tidy "$@"' tidy \
    --extra-arg=--target=aarch64-linux-gnu --extra-arg=-Wno-unused-command-line-argument
exit "$status"
