#!/usr/bin/env bash
# Runs what bundle.sh packed beside it, and writes nonzero-gpu.txt in the current folder.
#   run.sh [tests | bench | sanitize]...      All three by default.
# NZ_TESTS is a pattern that picks among the tests; NZ_BENCH is "WIDTH HEIGHT RING_FRAMES ROUNDS".
set -uo pipefail

here=$(cd "$(dirname "$0")" && pwd)
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/lib
export PATH=$PATH:/usr/local/cuda/bin:$here/compute-sanitizer
export NZ_TEST_BACKEND=cuda NZ_TEST_DRIVER=${NZ_TEST_DRIVER:-real}
status=0

# attempt NAME COMMAND... shows the command's words only if it fails.
attempt() {
    local words began=$SECONDS
    if words=$("${@:2}" 2>&1); then
        echo "passed   $1 ($((SECONDS - began)) s)"
    elif (($? == 77)); then
        echo "skipped  $1: ${words#skipped: }"
    else
        printf 'FAILED   %s\n%s\n' "$1" "$(tail -n 60 <<<"$words")"
        status=1
    fi
}

run_tests() {
    local program
    # shellcheck disable=SC2231 # it is a pattern
    for program in "$here"/tests/${NZ_TESTS:-*}; do
        attempt "${program##*/}" "$program"
    done
}

run_sanitize() {
    local tool program
    if ! command -v compute-sanitizer >/dev/null; then
        echo "skipped  compute-sanitizer: neither machine has it"
        return
    fi
    # These launch every kernel. The large frames of the others would take hours.
    for tool in memcheck racecheck synccheck initcheck; do
        for program in test_lib_{rule_{rules,tables},cuda_device,device_array_dlpack,reductions_{pairsum,lattice}}; do
            attempt "$tool $program" compute-sanitizer --tool "$tool" --error-exitcode 1 \
                --report-api-errors no "$here/tests/$program"
        done
    done
}

median() {
    cut -d' ' -f"$1" | sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

run_bench() {
    local share lines numbers
    read -ra numbers <<<"${NZ_BENCH:-1920 1080 128 201}"
    echo "${numbers[0]}x${numbers[1]} GRAY8 in device memory; median microseconds, by events"
    printf '%8s %10s %10s %10s\n' kept nonzero CUB copy
    for share in 0 0.001 0.01 0.1 0.5 1; do
        if ! lines=$("$here/against-cub" "$share" "${numbers[@]}" 2>&1); then
            echo "FAILED   the benchmark: $lines"
            status=1
            return
        fi
        printf '%8s %10.1f %10.1f %10.1f\n' "$share" "$(sed 1d <<<"$lines" | median 1)" \
            "$(sed 1d <<<"$lines" | median 2)" "$(sed 1d <<<"$lines" | median 3)"
    done
    echo "on ${lines%%$'\n'*}"
}

main() {
    local part
    uname -srm
    nvidia-smi -L 2>/dev/null
    head -qn1 /proc/driver/nvidia/version /etc/nv_tegra_release 2>/dev/null
    for part; do
        "run_$part" || status=1
    done
    return "$status"
}

(($#)) || set -- tests bench sanitize
main "$@" 2>&1 | tee nonzero-gpu.txt
