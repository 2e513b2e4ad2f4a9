"""For tests that act on a program while it runs."""

import contextlib
import os
import signal
import subprocess
import time

from helpers import HANG_SECONDS


@contextlib.contextmanager
def running(words, **options):
    """A process in a group of its own, with its input piped. The group is killed at the end."""
    with subprocess.Popen(words, stdin=subprocess.PIPE, start_new_session=True, **options) as child:
        try:
            yield child
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)


def feed(child, data):
    child.stdin.write(data)
    child.stdin.flush()


def wait_until(child, condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert child.poll() is None, "the program ended early"
        assert time.monotonic() < deadline
        time.sleep(0.01)
