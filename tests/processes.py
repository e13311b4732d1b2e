"""Finds the processes that a test started."""

import contextlib
from pathlib import Path


def processes_with(text):
    """The ids of the live processes whose command line holds `text`."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [int(path.parent.name)] * (text.encode() in path.read_bytes())
    return found
