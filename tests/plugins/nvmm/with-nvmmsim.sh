#!/usr/bin/env bash
# Runs a test under nvmmsim. Exits with 77, for skipped, if that is not to be had.
#   with-nvmmsim.sh [OPTION]... -- COMMAND...
set -euo pipefail

if [[ ! -x ${NZ_SHARED-}/nvmmsim/run || ${NZ_EMULATOR-}${NZ_SANITIZE-} ]]; then
    echo "skipped: it needs a plain native build, and nvmmsim in NZ_SHARED (${NZ_SHARED-})"
    exit 77
fi
exec "$NZ_SHARED/nvmmsim/run" "$@"
