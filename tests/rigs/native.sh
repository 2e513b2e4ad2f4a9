#!/usr/bin/env bash
# Every test, as deploy/test.sh runs them, with warnings as errors.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

CMAKE_GENERATOR=Ninja NZ_BUILD=$build "$root/deploy/test.sh" "${strict_build[@]}" "$@"
