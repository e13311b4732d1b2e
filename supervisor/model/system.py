"""What patrol sees of the machine."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class Sample:
    id: int = 0
    at: datetime
    disk: float  # the share in use, as is memory
    memory: float
    load: float  # for each core
    watched: int  # services and jobs


@dataclass(frozen=True, kw_only=True)
class Fault:
    id: int = 0
    name: str
    detail: str
    since: datetime
    remedied: bool = False  # its command was run
    reported: bool = False
    ended_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class SystemReport:
    sample: Sample
    failing: int  # of those watched
    days_until_full: float | None
    faults: tuple[Fault, ...]  # those that this report is to tell of
