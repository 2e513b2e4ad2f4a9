#!/usr/bin/env bash
# Packs the library's CUDA tests and the benchmark against CUB into one archive, for a machine
# that has NVIDIA's driver and nothing else. There, unpack it and run nonzero-gpu/run.sh.
#   tests/gpu/bundle.sh [BUILD [ARCHIVE]]
# BUILD is a folder in which deploy/test.sh has built everything, with nvcc.
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/../../deploy/common.sh"

build=$(realpath "${1:-$root/build}")
archive=${2:-nonzero-gpu.tar.gz}
export PATH=$PATH:/usr/local/cuda/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/nonzero-gpu
mkdir -p "$bundle"/{tests,lib}

# The soak test reads a preset from the source tree, which does not travel.
(cd "$build" && ctest -N -V -L '^real$' -E soak) |
    sed -n 's|.*"real" "--" "\(.*/tests/bin/[^"]*\)"$|\1|p' |
    while read -r program; do
        [[ $(ldd "$program") == *libglib* ]] || cp "$program" "$bundle/tests"
    done
if [[ ! $(ls "$bundle/tests") ]]; then
    echo "$build has no CUDA tests. Build them first, with nvcc, by deploy/test.sh." >&2
    exit 1
fi

# Machine code for every GPU runs under a driver that is older than this nvcc. PTX would not.
targets=-arch=compute_53
[[ $(nvcc --help) != *all-major* ]] || targets=-arch=all-major
library=$(dirname "$(find "$build"/lib* -name libnonzero.so)")
nvcc -O1 "${NZ_BUNDLE_ARCH:-$targets}" -Wno-deprecated-gpu-targets -cudart shared \
    -I"$root/src/include" "$root/tests/bench/device.cu" -L"$library" -lnonzero -o "$bundle/against-cub"

toolkit=$(dirname "$(realpath "$(command -v nvcc)")")/..
LD_LIBRARY_PATH=$library:$toolkit/lib64:$toolkit/lib ldd "$bundle"/{tests/*,against-cub} |
    awk '$1 ~ /^lib(nonzero|cmocka|cudart)/ { print $3 }' | sort -u | xargs cp -t "$bundle/lib"
for folder in "$toolkit"/{,../}compute-sanitizer; do
    [[ ! -x $folder/compute-sanitizer ]] || cp -rL "$folder" "$bundle"
done
cp "$root/tests/gpu/run.sh" "$bundle"
tar -czf "$archive" -C "$work" nonzero-gpu
echo "$archive: $(find "$bundle/tests" -type f | wc -l) test programs and the benchmark"
