"""Builds libnonzero with CMake, and bundles it in the Python package.

CMAKE_ARGS in the environment adds options, such as -DNZ_CUDA=OFF.
"""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
VERSION = re.findall(r"nonzero VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text("utf-8"))[0]
# JetPack 4's pip 9 fetches a requirement even if it is installed, and cannot build NumPy.
HAS_OLD_NUMPY = sys.version_info < (3, 7) and importlib.util.find_spec("numpy") is not None


class BuildWithCMake(build_ext):
    def get_ext_filename(self, name):
        """ctypes loads these, so their names carry no version of Python."""
        return os.path.join(*name.split(".")) + ".so"

    def build_extensions(self):
        if not shutil.which("cmake"):
            raise SystemExit(
                "nonzero needs CMake and a C compiler: sudo apt install cmake g++ make"
            )
        options = ["-DNZ_GSTREAMER=OFF", *shlex.split(os.environ.get("CMAKE_ARGS", ""))]
        target = ["--target", "nonzero_python", "--", f"-j{os.cpu_count() or 1}"]
        # A fresh folder, so that a CUDA toolkit installed since the last build is found.
        with tempfile.TemporaryDirectory() as folder:
            subprocess.check_call(["cmake", *options, str(ROOT)], cwd=folder)
            subprocess.check_call(["cmake", "--build", folder, *target])
            built = Path(folder, "python", "nonzero")
            package = Path(self.get_ext_fullpath("nonzero.libnonzero")).parent
            for library in built.glob("**/*.so"):  # With libyaml, there is a module too.
                path = package / library.relative_to(built)
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(str(library), str(path))


setup(
    name="nonzero",
    version=VERSION,
    description="Ordered lists of the samples that matter, on the CPU or CUDA, in fixed memory",
    license="MIT",
    python_requires=">=3.6",
    install_requires=[] if HAS_OLD_NUMPY else ["numpy>=1.13"],
    extras_require={"bag": ["rosbags>=0.10.11", "pillow>=8"]},
    entry_points={"console_scripts": ["nonzero-bag = nonzero._bag:main"]},
    package_dir={"": "src/python"},
    packages=["nonzero"],
    package_data={"nonzero": ["py.typed"]},
    ext_modules=[Extension("nonzero.libnonzero", []), Extension("nonzero.libcapsule", [])],
    cmdclass={"build_ext": BuildWithCMake},
    options={"build": {"build_base": "build-python"}},
    zip_safe=False,
)
