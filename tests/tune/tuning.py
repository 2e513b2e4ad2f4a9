"""Runs nonzero tune on a generated scene, and speaks to that server alone."""

import contextlib
import csv
import http.client
import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from helpers import command_line, run

PATIENCE_SECONDS = 120
# Colour, then centre and radius as shares of the height. The red's hues lie on both sides of 0.
BALLS = [
    ((225, 40, 40), 0.40, 0.62, 0.12),
    ((225, 40, 40), 1.42, 0.30, 0.07),
    ((40, 100, 230), 0.90, 0.40, 0.10),
    ((235, 200, 50), 1.25, 0.72, 0.09),
]


def scene(height=180, frames=6, travel=0.002):
    """Shaded balls that sway on a grey floor, as RGB frames of 16:9."""
    y, x = np.mgrid[:height, : height * 16 // 9] / height
    noise = np.random.RandomState(1).normal(0, 2.5, (*x.shape, 3))
    floor = (70 + 50 * y - 25 * (x - 0.9) ** 2)[..., None] + noise
    for number in range(frames):
        frame = floor.copy()
        for colour, left, top, radius in BALLS:
            across = (x - left - travel * np.sin(2 * np.pi * number / frames)) / radius
            down = (y - top) / radius
            inside = across**2 + down**2 < 1
            light = 1 - 0.07 * ((across[inside] + 0.4) ** 2 + (down[inside] + 0.4) ** 2)
            frame[inside] = light[:, None] * colour + noise[inside]
        yield frame.clip(0, 255).astype(np.uint8)


def save_scene(path, **options):
    """As a stream of PPM images."""
    with open(str(path), "wb") as file:
        for frame in scene(**options):
            file.write(b"P6 %d %d 255\n" % frame.shape[1::-1] + frame.tobytes())
    return path


def area_of(ball, height=180):
    """X, Y, W and H of a square within that ball."""
    _, x, y, radius = BALLS[ball]
    return [
        round(height * each) for each in (x - radius * 0.7, y - radius * 0.7, *[radius * 1.4] * 2)
    ]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        result = condition()
        if result:
            return result
        assert time.monotonic() < deadline
        time.sleep(0.02)


def replayed_blobs(clip, preset, number):
    """That frame's blobs by replay, as the page is told them."""
    text = run("replay", clip, "--preset-file", preset, "--blobs", "-o", "-", "--format=csv").stdout
    return [
        {
            "box": [int(line[side]) for side in ("left", "top", "right", "bottom")],
            "area": int(line["area"]),
            "class": int(line["class"]),
            "id": int(line.get("id", 0)),
        }
        for line in csv.DictReader(text.splitlines())
        if int(line["frame"]) == number
    ]


class Server:
    def __init__(self, process):
        self.process = process
        self.address = process.stdout.readline().decode().strip()
        self.url = urlsplit(self.address)
        assert self.url.hostname.startswith("127.")

    def connect(self):
        return http.client.HTTPConnection(self.url.hostname, self.url.port, PATIENCE_SECONDS)

    def request(self, method, target, **options):
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, target, **options)
            reply = connection.getresponse()
            reply.text = reply.read().decode()
            return reply

    def ask(self, method, path, query):
        query = urlencode({name.replace("_", "-"): value for name, value in query.items()})
        return json.loads(self.request(method, f"{self.url.path}{path}?{query}").text)

    def get(self, path, **query):
        return self.ask("GET", path, query)

    def post(self, path, **query):
        return self.ask("POST", path, query)

    def frame(self, condition=bool):
        """The first frame from now on that meets the condition."""

        def look():
            frame = self.get("frame").get("frame")
            return frame and condition(frame) and frame

        return wait_for(look)

    def pick(self, area, **query):
        return self.post("pick", area=",".join(map(str, area)), **query)


@contextlib.contextmanager
def tuning(*words, status=0, **options):
    """A server that has a frame. It must end cleanly when it is interrupted."""
    command = command_line("tune", "--backend=cpu", *words)
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            server = Server(process)
            server.frame()
            yield server
            process.send_signal(signal.SIGTERM)
            assert process.wait(PATIENCE_SECONDS) == status
        finally:
            process.kill()
