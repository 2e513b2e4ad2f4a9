#!/usr/bin/env bash
# Every test, as deploy/test.sh runs them, with warnings as errors.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

# `cuda10` runs the simulated Nano's tests too, and with the PTX that a Nano would be given.
if [[ " ${NZ_STAGES-} " == *" cuda10 "* ]] && conda_fits; then
    set -- -E 'gpusim-nano$' "$@"
fi

CMAKE_GENERATOR=Ninja NZ_BUILD=$build "$root/deploy/test.sh" "${strict_build[@]}" "$@"
