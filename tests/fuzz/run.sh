#!/usr/bin/env bash
# Fuzzes each parser under ASan and UBSan, on one core. Needs clang and its libFuzzer.
#
#   tests/fuzz/run.sh [SECONDS [TARGET...]]
#
# SECONDS is for each target, 6 by default. NZ_FUZZ_SEED changes the random seed, and
# NZ_FUZZ_BUILD the build folder. An input that fails is left in that folder's findings/: once the
# fault is fixed, move it to tests/fuzz/seeds/TARGET under a telling name, where CTest runs it.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=${here%/tests/fuzz}
build=${NZ_FUZZ_BUILD:-$root/build-fuzz}
seconds=${1:-6}
targets=("${@:2}")
if [[ ${#targets[@]} == 0 ]]; then
    targets=("$here"/seeds/*)
    targets=("${targets[@]##*/}")
fi
if [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 [SECONDS [TARGET...]]" >&2
    exit 2
fi

# Shows a command's output only if it fails.
logged() {
    "$@" >"$build/log" 2>&1 || { tail -n 60 "$build/log" >&2 && return 1; }
}

mkdir -p "$build/findings"
build=$(cd "$build" && pwd)
cd "$build"
logged cmake "$root" -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_C_FLAGS="-O1 -fsanitize=fuzzer-no-link" -DNZ_SANITIZE=address,undefined \
    -DNZ_TESTS=ON -DNZ_FUZZ=ON -DNZ_CUDA=OFF
logged cmake --build . --target fuzzers -- -j"$(nproc)"

# GLib's own pools would hide leaks and overruns.
export G_SLICE=always-malloc G_DEBUG=fatal-warnings
for target in "${targets[@]}"; do
    corpus=$(mktemp -d corpus.XXXXXX)
    logged "tests/bin/fuzz_$target" -seed="${NZ_FUZZ_SEED:-1}" -max_total_time="$seconds" \
        -max_len=2048 -timeout=60 -artifact_prefix="$build/findings/$target-" \
        "$corpus" "$here/seeds/$target"
    rm -r "$corpus"
    echo "$target: $(tail -n 1 log)"
done
