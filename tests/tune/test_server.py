"""nonzero tune, asked as its page asks."""

import contextlib
import os
import re
import resource
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from tuning import area_of, replayed_blobs, run, save_scene, tuning, wait_for

REQUESTS = [("GET", path) for path in ("", "page.js", "page.css", "state", "frame", "pixel")]
REQUESTS += [("POST", path) for path in ("set?min=1", "pick", "control", "play", "save")]
plain_build = pytest.mark.skipif(bool(os.environ.get("NZ_SANITIZE")), reason="sanitized")


@pytest.fixture
def server():
    with tuning(save_scene("clip.ppm"), "--save", "out.conf") as running:
        yield running


def values(server):
    return {each["name"]: each["value"] for each in server.get("state")["settings"]}


def refusal(*words, status=2):
    return run("tune", *words, status=status).stderr


# Safe by default


def test_it_listens_on_loopback_alone_and_says_how_to_reach_it(server):
    port = server.url.port
    listeners = re.findall(rf"(\w+):{port:04X} 0+:0000 0A", Path("/proc/net/tcp").read_text())
    assert listeners == ["0100007F"]
    server.process.stdout.readline()
    assert f"ssh -N -L {port}:127.0.0.1:{port} ".encode() in server.process.stdout.readline()
    with tuning("clip.ppm", "--listen=127.0.0.2:0") as other:
        assert other.url.hostname == "127.0.0.2"
        assert other.url.path != server.url.path
    assert "in use" in refusal("clip.ppm", f"--listen=127.0.0.1:{port}", status=1)


def test_every_request_needs_the_token_and_our_own_host_and_origin(server):
    token, port = server.url.path, server.url.port
    assert re.fullmatch("/[0-9a-f]{32}/", token)
    foreign = [{"Host": name} for name in ("a.invalid", "localhost.invalid", "127.0.0.1.invalid")]
    foreign += [{"Host": b"localhost:1\xfc"}]
    foreign += [{"Origin": name} for name in ("http://a.invalid", "null", "http://127.0.0.1:1")]
    for method, path in REQUESTS:
        for wrong in ("/", token[:-2] + "x/", token[:-2] + "/", token[:-1] + "0/"):
            assert server.request(method, wrong + path).status == 403
        for headers in foreign:
            assert server.request(method, token + path, headers=headers).status == 403
    assert server.get("state")["revision"] == 0
    assert not Path("out.conf").exists()
    for host in (f"127.0.0.1:{port}", "localhost:8080"):
        reply = server.request("GET", token, headers={"Host": host, "Origin": "http://" + host})
        assert reply.status == 200
        assert "default-src 'self'" in reply.getheader("Content-Security-Policy")


def test_no_request_names_a_file(server):
    Path("other.conf").write_text("min = 7\n")
    for name in ("mask", "min-map", "reference-image", "preset-file"):
        assert "cannot name a file" in server.post("set", **{name: "other.conf"})["error"]
    for name in ("save", "min_map", "calibration"):
        target = f"{server.url.path}set?{name}=other.conf"
        assert server.request("POST", target).status == 422
    assert "one line" in server.post("set", roi="1,1,2,2\nmask=other.conf")["error"]
    for path in ("clip.ppm", "../clip.ppm", "save"):
        assert server.request("GET", server.url.path + path).status == 404
    assert "error" not in server.post("save", save="other.conf", file="other.conf")
    assert Path("other.conf").read_text() == "min = 7\n"
    assert Path("out.conf").read_text() == "# Saved by nonzero tune.\nbackend = cpu\n"


def test_a_request_has_no_body_and_at_most_32_kib(server):
    target = server.url.path + "set?min="
    assert server.request("POST", target + "1", body=b"x").status == 413
    with contextlib.suppress(ConnectionError):
        assert server.request("POST", target + "0" * 32768).status == 414
    assert server.get("state")["revision"] == 0
    assert server.request("POST", target + "0" * 16000).status == 200


@plain_build
def test_stalled_and_closed_browsers_hold_up_no_frame_and_no_memory():
    def resident_kib():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status).group(1))

    def play(frames):
        serial = server.frame()["serial"]
        server.frame(lambda frame: frame["serial"] > serial + frames)

    source = "videotestsrc pattern=snow ! video/x-raw,format=GRAY8,framerate=100/1"
    with tuning("--pipeline", source, "--min=250") as server, contextlib.ExitStack() as stack:
        ask = f"GET {server.url.path}frame HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        play(5)
        before = resident_kib()
        for text in (ask * 300, ask[:20], ask * 300):
            browser = stack.enter_context(socket.socket())
            browser.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            browser.connect((server.url.hostname, server.url.port))
            browser.sendall(text)
        browser.close()
        play(100)
        # Queued, the replies or the frames would take 7 MiB or more.
        assert resident_kib() - before < 4096


# Settings and picking


def test_every_setting_is_offered_and_no_choice_ends_the_stream(server):
    settings = server.get("state")["settings"]
    listed = run("tune", "--help").stdout.split("Settings for", 1)[1]
    assert [each["name"] for each in settings] == re.findall(
        r"(?m)^ +--([\w-]+)(?:[ \[]|$)", listed
    )
    server.post("play", action="pause")
    for each in settings:
        for text in each["choices"] or ["1"]:
            before, serial = values(server), server.frame()["serial"]
            if "error" in server.post("set", **{each["name"]: text}):
                assert values(server) == before
            else:
                server.frame(lambda frame, serial=serial: frame["serial"] > serial)
                server.post("set", **{each["name"]: ""})
    assert server.get("frame")["failure"] is None


def test_a_refused_value_changes_nothing(server):
    server.post("set", min=100)
    before = values(server)
    assert "above max" in server.post("set", gap=2, max=50)["error"]
    assert "for a camera" in server.post("set", gap=2, controls="gain=1")["error"]
    assert values(server) == before


def test_samples_widen_a_class_and_background_narrows_it():
    def blobs_after(area, count, **query):
        assert "error" not in server.pick(area, **query)
        server.frame(lambda frame: frame["blobCount"] == count)

    with tuning(save_scene("one.ppm", frames=1), "--min=200", "--min-area=50") as server:
        blobs_after(area_of(0), 2)
        picked = run("inspect", "one.ppm", "--pick", ",".join(map(str, area_of(0)))).stdout
        assert values(server)["classes"] == picked.splitlines()[0]
        blobs_after(area_of(3), 3, **{"class": 0})
        server.post("set", classes="warm=170:40/100:255/100:255")
        blobs_after(area_of(0), 3, **{"class": 0})
        assert values(server)["classes"] == "warm=170:40/100:255/100:255"
        blobs_after(area_of(3), 2, background=1, **{"class": 0})
        server.post("set", classes="")
        blobs_after(area_of(2), 1)
        blobs_after(area_of(3), 2, **{"class": 0})
        blobs_after(area_of(3), 1, background=1, **{"class": 0})
        assert "within the frame" in server.pick([310, 0, 11, 1])["error"]


def test_one_drag_finds_the_tape_and_not_the_lamps():
    picture = Path(os.environ.get("NZ_SHARED", ""), "data", "retroreflective_target.jpg")
    if not picture.exists():
        pytest.skip("NZ_SHARED names no folder of recordings")
    with tuning(picture) as server:
        server.pick([330, 260, 385, 160])
        (tape,) = server.frame(lambda frame: frame["blobs"][0]["class"])["blobs"]
        assert tape["box"] == pytest.approx([340, 268, 703, 412], abs=4)


def test_a_jpeg_is_read_as_replay_reads_it_with_the_same_rule():
    shutil.copy(str(Path(__file__).parents[1] / "cli" / "awkward" / "webcam.jpg"), "a.jpg")
    with tuning("a.jpg", "--save=a.conf") as server:
        plain = server.frame()["format"]
        server.post("set", classes="0:180/0:255/100:255")
        server.post("save")
        blobs = server.frame(lambda frame: frame["format"] != plain)["blobs"]
        assert blobs
        assert blobs == replayed_blobs("a.jpg", "a.conf", 0)
        server.post("set", classes="")
        server.frame(lambda frame: frame["format"] == plain)


def test_a_deep_pixel_is_given_exactly():
    Path("deep.pgm").write_bytes(b"P5 2 1 65535\n\x01\x02\xff\xfe")
    with tuning("deep.pgm") as server:
        assert server.get("pixel", x=1, y=0) == {"sample": 65534, "signal": 65534}
        assert server.get("pixel", x=2, y=0) == {}
        assert "no colours" in server.pick([0, 0, 1, 1])["error"]


# Playing


def test_a_clip_loops_and_steps(server):
    server.frame(lambda frame: frame["serial"] > 7)
    server.post("play", action="pause")
    server.post("set", min=250)
    number = server.frame(lambda frame: frame["kept"] < 1000)["number"]
    for _ in range(7):
        server.post("play", action="step")
        before, number = number, server.frame(lambda f, n=number: f["number"] != n)["number"]
        assert number == (before + 1) % 6


def test_the_first_frame_after_a_change_shows_it():
    source = "videotestsrc pattern=white ! video/x-raw,format=GRAY8,width=8,height=8"
    with tuning("--pipeline", source, "--min=1") as server:
        for width in range(1, 9):
            server.post("set", roi=f"0,0,{width},1")
            assert wait_for(lambda: server.get("frame", after=1).get("frame"))["kept"] == width


def test_settings_can_be_saved_after_the_input_fails():
    with tuning(save_scene("clip.ppm"), "--min=9", "--save=out.conf", status=1) as server:
        Path("clip.ppm").unlink()
        assert "clip.ppm" in wait_for(lambda: server.get("frame")["failure"])
        assert "min = 9" in server.post("save")["preset"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "needs INPUT"),
        ("a.ppm --pipeline videotestsrc", "not both"),
        ("--pipeline videotestsrc --width 3", "is for INPUT"),
        ("a.ppm --listen 8080", "ADDRESS:PORT"),
        ("a.ppm --listen 127.0.0.1:65536", "ADDRESS:PORT"),
        ("a.ppm --save -", "regular file"),
        ("a.ppm --save a.ppm", "a.ppm"),
        ("a.ppm --save absent/a.conf", "absent/a.conf"),
        ("--pipeline nonesuch", "nonesuch"),
        ("--pipeline audiotestsrc", "no raw video"),
    ],
)
def test_a_mistake_is_named_at_the_start(words, message):
    save_scene("a.ppm", frames=1)
    assert message in refusal(*words.split(), status=None)


@plain_build
def test_a_build_without_the_module_says_what_it_lacks():
    build = Path(os.environ["NZ_COMMAND"]).parents[1]
    shutil.copy(str(build / "lib" / "libnonzero.so.0"), "libnonzero.so.0")
    alone = dict(os.environ, LD_PRELOAD=os.path.abspath("libnonzero.so.0"))
    assert "install libmicrohttpd-dev" in run("tune", "a", status=1, env=alone).stderr


# Saving


def test_a_preset_is_loaded_changed_and_saved_over_itself():
    Path("presets").mkdir()
    Path("presets/lens.yaml").write_text(
        "cam0: {camera_model: pinhole, intrinsics: [99, 99, 160, 90], resolution: [320, 180],\n"
        "  distortion_model: radtan, distortion_coeffs: [0, 0, 0, 0]}\n"
    )
    Path("presets/a #1.pgm").write_bytes(b"P5 320 180 255\n" + b"\1" * 320 * 180)
    Path("presets/a.conf").write_text('mask = "a #1.pgm"\ngap = 3\ncalibration = lens.yaml:cam0\n')
    save_scene("clip.ppm", frames=1)
    with tuning("clip.ppm", "--preset-file=presets/a.conf", "--save=presets/a.conf") as server:
        server.post("set", gap="")
        server.pick(area_of(2))
        preset = server.post("save")["preset"]
        assert "gap" not in preset
        assert f"calibration = {Path.cwd()}/presets/lens.yaml:cam0" in preset.replace('"', "")
        blobs = server.frame(lambda frame: frame["blobs"][0]["class"])["blobs"]
        assert blobs == replayed_blobs("clip.ppm", "presets/a.conf", 0)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.ppm", "--preset-file=a.conf"], "would overwrite an input"),
        (["--pipeline", "filesrc location=a.yaml ! decodebin"], "which is no preset"),
    ],
)
def test_a_file_that_is_read_is_not_saved_over(words, message):
    save_scene("a.ppm", frames=1)
    Path("a.yaml").write_text("cam0: {intrinsics: [99, 99, 160, 90]}\n")
    Path("a.conf").write_text("calibration = a.yaml:cam0\n")
    assert message in refusal(*words, "--save=a.yaml", status=None)
    assert Path("a.yaml").read_text().startswith("cam0")


def test_an_empty_file_and_a_preset_of_no_settings_are_saved_over():
    Path("out.conf").touch()
    with tuning(save_scene("clip.ppm", frames=1), "--save=out.conf") as server:
        for _ in range(2):
            assert server.post("save")["preset"] == Path("out.conf").read_text()


def test_a_failed_save_keeps_the_earlier_preset():
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    Path("out.conf").write_text("min = 5\n")
    with tuning(save_scene("clip.ppm"), "--save=out.conf", preexec_fn=fill_disk) as server:
        assert "out.conf" in server.post("save")["error"]
    assert Path("out.conf").read_text() == "min = 5\n"
    assert sorted(os.listdir()) == ["clip.ppm", "out.conf"]


@plain_build
def test_the_lines_shown_run_in_a_shell_whatever_the_names():
    name = "a b'c\"d$(touch x);!\\,e"
    source = 'videotestsrc num-buffers=2 name="it\'s $(touch x)" ! video/x-raw,format=(string)RGB'
    path = f"{Path(os.environ['NZ_COMMAND']).parent}:{os.environ['PATH']}"
    shell = dict(os.environ, PATH=path, GST_PLUGIN_PATH=os.environ["NZ_PLUGIN_DIR"])
    save_scene(name + ".ppm", frames=1)
    for words, line, output in [
        ([name + ".ppm"], "replay", "blobs.csv"),
        (["--pipeline", source], "launch", "blobs.nz"),
    ]:
        with tuning(*words, "--min=200", "--save", name) as server:
            subprocess.run(server.post("save")[line], shell=True, env=shell, check=True)
        assert Path(output).stat().st_size > 200
    assert not Path("x").exists()
