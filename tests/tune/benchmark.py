#!/usr/bin/python3
"""Times the tuning page at 1280x720 and 30 frames a second, with one Chromium as its viewer.

    tests/ros/loopback-only.sh tests/tune/benchmark.py

The server, its source and the browser share two cores. NZ_COMMAND names another build.
"""

import os
import statistics
import tempfile
import time

from browsing import chromium, drag, find
from tuning import area_of, scene, tuning, wait_for

CHANGES, SECONDS = 30, 10
# From a change in a field until the page has painted the first frame that shows it.
TIME_A_CHANGE = """
const [area, count, done] = arguments, began = performance.now();
const field = document.getElementById("setting-min-area"), blobs = document.getElementById("blobs");
new MutationObserver((_, watch) => {
  if (blobs.textContent !== count) return;
  watch.disconnect();
  requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
}).observe(blobs, {childList: true});
field.value = area;
field.dispatchEvent(new Event("change"));"""
# Like a camera, it drops the frames that are not taken in time.
SOURCE = (
    "multifilesrc location={}/%d.rgb loop=true ! rawvideoparse format=rgb width=1280 height=720 "
    "framerate=30/1 ! identity sync=true ! queue leaky=downstream max-size-buffers=3"
)


def measure(page, server):
    first, began = server.frame(), time.monotonic()
    time.sleep(SECONDS)
    last, seconds = server.frame(), time.monotonic() - began
    frames = last["serial"] - first["serial"]
    print(f"stream  {frames / seconds:.1f} frames/s, {last['drops'] - first['drops']} dropped")
    waits = []
    for change in range(CHANGES):
        time.sleep(0.1 + 0.007 * change)
        words = ("1", "3") if change % 2 else ("10000", "2")
        waits.append(page.execute_async_script(TIME_A_CHANGE, *words))
    print(f"change  median {statistics.median(waits):.0f} ms, most {max(waits):.0f} ms")


def main():
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print(f"load    {os.getloadavg()[0]:.1f} before the run")
    with tempfile.TemporaryDirectory() as folder:
        for number, frame in enumerate(scene(720, frames=10, travel=0.01)):
            frame.tofile(f"{folder}/{number}.rgb")
        with tuning("--pipeline", SOURCE.format(folder)) as server, chromium() as page:
            page.get(server.address)
            wait_for(lambda: find(page, "#shape").text)
            for ball, count in ((0, "2"), (2, "3")):
                drag(page, area_of(ball, 720), 1280, 720)
                wait_for(lambda count=count: find(page, "#blobs").text == count)
            measure(page, server)


if __name__ == "__main__":
    main()
