"""What is read off a process, or off a list of times."""

import os
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Usage(NamedTuple):
    cpu_seconds: float
    megabytes: float
    peak_megabytes: float
    open_files: int


def usage(pid: int) -> Usage:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    now, peak = (int(status[name].split()[0]) * 1024 / 1e6 for name in ("VmRSS", "VmHWM"))
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return Usage(seconds, now, peak, len(os.listdir(f"/proc/{pid}/fd")))


def spread(milliseconds: list[float]) -> str:
    ordered = sorted(milliseconds)
    most = ordered[int(len(ordered) * 0.99)]
    return f"median {median(ordered):.0f} ms, 99% within {most:.0f} ms, worst {ordered[-1]:.0f} ms (n={len(ordered)})"
