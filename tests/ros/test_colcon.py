"""colcon builds a clone of HEAD, and its setup script is all that a pipeline then needs."""

import os
import re
import subprocess
import sys
from pathlib import Path

from ros_support import LOSSLESS, ROOT, environment, finish, listen, running, spin_until


def test_the_package_has_the_projects_version():
    version = re.search(r"nonzero VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text()).group(1)
    assert f"<version>{version}</version>" in (ROOT / "package.xml").read_text()


def test_a_workspace_builds_and_publishes(node, tmp_path, monkeypatch):
    subprocess.run(["git", "clone", "-q", ROOT, "src/nonzero"], check=True)
    for name in ("GST_PLUGIN_PATH", "PYTHONPATH"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("GST_REGISTRY", str(tmp_path / "registry.bin"))
    colcon = [Path(sys.executable).with_name("colcon"), "build", "--cmake-args", "-DNZ_CUDA=OFF"]
    cached = {"CMAKE_C_COMPILER_LAUNCHER": "ccache", "CCACHE_BASEDIR": str(tmp_path)}
    subprocess.run(colcon, check=True, env={**os.environ, **cached})
    os.rename("build", "gone")

    clouds = listen(node, "/points")
    line = f"videotestsrc num-buffers=1 ! nzcompact min=0 ! nzrossink {LOSSLESS}"
    script = f"source install/setup.bash && exec gst-launch-1.0 {line}"
    with running(["bash", "-c", script], env=environment()) as process:
        spin_until(node, lambda: clouds, process)
        finish(process)
    assert clouds[0].width == 320 * 240
