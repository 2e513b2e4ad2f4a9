"""colcon builds a clone of HEAD from what package.xml lists, and its setup script is enough."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from ros_support import LOSSLESS, ROOT, environment, finish, listen, running, spin_until

# The Debian packages behind those of package.xml's rosdep keys that are named otherwise.
DEBIAN = {
    "ffmpeg-dev": "libavcodec-dev libavformat-dev libavutil-dev libswscale-dev",
    "libjpeg": "libjpeg-dev",
    "yaml": "libyaml-dev",
    "zlib": "zlib1g-dev",
}


def link_listed_libraries(folder):
    """Fills it with the pkg-config files that rosdep would bring, and no others."""
    keys = re.findall(r"<depend>(.*)<", Path("src/nonzero/package.xml").read_text())
    names = " ".join(DEBIAN.get(key, key) for key in keys if key in DEBIAN or "-dev" in key).split()
    others = ["recommends", "suggests", "conflicts", "breaks", "replaces", "enhances"]
    command = ["apt-cache", "depends", "--recurse", "--installed", *(f"--no-{x}" for x in others)]
    needed = re.findall(r"(?m)^\w\S*", subprocess.check_output([*command, *names], text=True))
    files = subprocess.run(["dpkg", "-L", *needed], capture_output=True, text=True).stdout
    folder.mkdir()
    for path in set(re.findall(r"(?m)^/.*/pkgconfig/.*\.pc$", files)):
        (folder / Path(path).name).symlink_to(path)


def test_the_package_has_the_projects_version():
    version = re.search(r"nonzero VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text()).group(1)
    assert f"<version>{version}</version>" in (ROOT / "package.xml").read_text()


def test_a_workspace_builds_and_publishes(node, tmp_path, monkeypatch):
    subprocess.run(["git", "clone", "-q", ROOT, "src/nonzero"], check=True)
    for name in ("GST_PLUGIN_PATH", "PYTHONPATH"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("GST_REGISTRY", str(tmp_path / "registry.bin"))
    link_listed_libraries(tmp_path / "listed")
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(tmp_path / "listed"))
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

    share = Path("install/nonzero/share")
    assert (share / "ament_index/resource_index/packages/nonzero").exists()
    (launched,) = ElementTree.parse(share / "nonzero/launch/node.launch.xml").iter("node")
    program = "install/nonzero/lib/{pkg}/{exec}".format(**launched.attrib)
    assert os.access(program, os.X_OK)
    Path("a.yaml").write_text("intrinsics: [1, 1, 0, 0]")
    words = [sys.executable, program, "--ros-args", "-p", "calibration:=a.yaml"]
    assert (
        "distortion_coefficients is missing"
        in subprocess.run(words, capture_output=True, text=True).stderr
    )

    Path("a.fits").write_text("SIMPLE  =                    T".ljust(2880))
    replay = ["install/nonzero/bin/nonzero", "replay", "a.fits"]
    assert "install libcfitsio-dev" in subprocess.run(replay, capture_output=True, text=True).stderr
