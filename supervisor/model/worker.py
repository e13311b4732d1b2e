"""Another machine that runs rounds, as it describes itself."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class WorkerLane:
    name: str
    metered: bool
    missing: str = ""


@dataclass(frozen=True, kw_only=True)
class Worker:
    name: str
    slots: int
    lanes: tuple[WorkerLane, ...]
