#!/usr/bin/env bash
# Runs a benchmark of this folder beside the peers that the manual's figures name, which it installs
# in NZ_CACHE on first use:  tests/bench/with-peers.sh run.py --only jobs
set -euo pipefail
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/../rigs/common.sh"

script=$root/tests/bench/${1-}
if [[ ! -f $script ]]; then
    echo "usage: $0 run.py|analysis.py|geometry.py|ids.py|jobs.py [ARGUMENT...]" >&2
    exit 2
fi

# Apart from the system's packages, which were built for another NumPy.
# shellcheck disable=SC2317 # cached calls it
own_python() {
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --no-compile "${@:2}"
}

if [[ $1 == ids.py ]]; then # norfair needs NumPy 1
    cached trackers-python own_python norfair==2.3.0 trackpy==0.7 numba
    exec "$cache/trackers-python/bin/python" "$script" "${@:2}"
fi
cached bench-python own_python numpy==2.4.6 opencv-python-headless==5.1.0.95 sep==1.4.1 \
    trackpy==0.7 matplotlib
if [[ $HOSTTYPE == x86_64 ]] && command -v micromamba >/dev/null; then
    cached highway conda_packages libhwy=1.4.0
    export NZ_HIGHWAY=$cache/highway
fi
exec "$cache/bench-python/bin/python" "$script" "${@:2}"
