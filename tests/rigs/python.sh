#!/usr/bin/env bash
# pip, from a checkout and from a git URL, with the newest NumPy and OpenCV and with the oldest
# Python and NumPy. The tests run on what was installed.
# shellcheck source=tests/rigs/common.sh
source "$(dirname "$0")/common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git init -q --bare -b main "$work/origin.git"
git -C "$work/origin.git" fetch -q --update-shallow "$root" HEAD:main
git clone -q "file://$work/origin.git" "$work/clone"
cp -r "$work/clone/"{config,docs,tests} "$work"
cd "$work"
export CCACHE_BASEDIR=$work CMAKE_ARGS=${cached_build[0]} TMPDIR=$work
export PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1
unset PYTHONPATH

test_installed() {
    "$1/bin/python" -c 'import sys, numpy; print(sys.version.split()[0], numpy.__version__)'
    PYTHONPATH=tests/cli "$1/bin/python" -m pytest -q -rs --tb=short -p no:cacheprovider \
        --ignore tests/python/test_device.py tests/python
}

echo "--- from a git URL"
/usr/bin/python3 -m venv newest
newest/bin/pip install --quiet "git+file://$work/origin.git" pytest opencv-python-headless
package=$(newest/bin/python -c 'import nonzero; print(nonzero.__path__[0])')
[[ $package == "$work/newest/"* && -f $package/py.typed ]]
if command -v nvcc >/dev/null; then
    LC_ALL=C grep -qaF -e '.visible .entry' -e $'\x50\xed\x55\xba' "$package/libnonzero.so" # PTX, or a fat binary
fi
test_installed newest

echo "--- from a checkout, on Python 3.6 and pip 9"
cached python-3.6 conda_packages python=3.6 numpy=1.13 pytest
"$cache/python-3.6/bin/python" -m venv --system-site-packages oldest
# Ubuntu 18.04's pip 9 ignores what is installed, and would build NumPy from source.
oldest/bin/pip install --quiet pip==9.0.1 setuptools==39.0.1
(cd clone && CMAKE_ARGS+=" -DNZ_CUDA=OFF" ../oldest/bin/pip install --quiet --ignore-installed --no-index .)
[[ ! $(git -C clone status --porcelain) ]]
rm -rf clone
test_installed oldest
