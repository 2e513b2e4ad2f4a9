"""Which of the manual's shell commands are run. docs/internals/contributing.md states the rule."""

import re
import shlex

# A command that matches one of these is left out, for that reason.
LEFT_OUT = {
    "it changes the machine": r"\b(sudo|apt|pip3?|systemctl|journalctl|nonzero-record)\b",
    "it builds, which .ci/run tests": r"\b(cmake|make|ctest|cc)\s|^make$|deploy/|\.ci/|tests/",
    "it opens devices": r"/dev/(?!null|std)|\bnonzero doctor\b|\bv4l2-ctl\b",
    "it names an address": r"://",
    "it has a source or sink that is a device or a socket": (
        r"\b(?!(videotest|file|multifile|fd|fake)(src|sink)\b|testsrc\b)\w+(src|sink)\b"
    ),
}

# Any other command may start these programs alone.
PROGRAMS = {"nonzero", "gst-launch-1.0", "gst-inspect-1.0", "ffmpeg", "python3"}
PROGRAMS |= {"cat", "cmp", "cut", "echo", "grep", "head", "ls", "mkdir", "printf", "tail", "wc"}


def split(script):
    """Yields each command of a script, with its continuation lines joined."""
    command = ""
    for line in script.replace("\\\n", " ").splitlines(True):
        command += line
        try:
            words = shlex.split(command, comments=True)
        except ValueError:  # A quotation goes on in the next line.
            continue
        if words:
            yield re.sub(r"\s+#\s[^'\"]*$|\s+$", "", command)
        command = ""
    assert not command, "a quotation never ends: " + command


def calls(command):
    """The words of each program that a command starts, less leading variables."""
    found = [[]]
    for word in shlex.split(command, comments=True):
        if word in ("|", "||", "&&", "&", ";"):
            found.append([])
        elif found[-1] or not re.match(r"\w+=|sudo$", word):
            found[-1].append(word)
    return [words for words in found if words]


def unattended(command):
    """The command with no window, and with an end to its generated video."""
    command = command.replace("autovideosink", "fakesink")
    return re.sub(r"videotestsrc(?![^!]*num-buffers)", "videotestsrc num-buffers=3", command)


def why_left_out(command):
    return next((why for why, sign in LEFT_OUT.items() if re.search(sign, command)), None)


def runnable(script):
    """Yields the commands to run, and refuses one that the rule does not cover."""
    for command in map(unattended, split(script)):
        if not why_left_out(command):
            unknown = {words[0] for words in calls(command)} - PROGRAMS
            assert not unknown, f"add {unknown} to PROGRAMS or LEFT_OUT, or mark the block"
            yield command
