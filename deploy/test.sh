#!/usr/bin/env bash
# Installs what is missing, builds nonzero, and runs its tests.
#   deploy/test.sh [-DCMAKE_OPTION=VALUE]... [CTEST_OPTION]...
# With -L quick the tests take under a minute. NZ_BUILD names the build folder.
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"

build=${NZ_BUILD:-$root/build}
options=(-DNZ_TESTS=ON)
while [[ ${1-} == -D* ]]; do
    options+=("$1")
    shift
done

install_packages build test

# Ubuntu 18.04, and so JetPack 4, has a pytest that is too old.
if command -v pytest-3 >/dev/null && [[ $(pytest-3 --version 2>&1) == *"version 3."* ]]; then
    mkdir -p "$build"
    tools=$(realpath "$build")/pytest
    if [[ ! -x $tools/bin/pytest ]]; then
        /usr/bin/python3 -m venv --system-site-packages "$tools"
        "$tools/bin/pip" install --quiet pytest==7.0.1
    fi
    options+=(-DNZ_PYTEST="$tools/bin/pytest")
fi

configure "$build" "${options[@]}"
compile "$build"
run_tests "$build" "$@"
