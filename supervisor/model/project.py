"""A repository, and what the owner granted it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from supervisor.proof.model import Baseline, Checks


@dataclass(frozen=True, kw_only=True)
class Grants:
    """Set only by the owner, and stored outside the repository, so that it cannot authorise itself."""

    checks: Mapping[str, str | bool | float | tuple[str, ...]] = field(default_factory=dict)  # over the found ones
    autonomy: str = "draft-local"
    lanes: tuple[str, ...] = ()  # empty means all
    landing: str = "merge"
    blocked: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Project:
    id: int = 0
    name: str
    path: str
    url: str = ""  # set when `path` is our own clone of it
    branch: str = ""
    found: Checks | None = None  # None while it is being added
    grants: Grants = field(default_factory=Grants)
    trusted: bool = False
    baseline: Baseline | None = None
    problem: str = ""
    removed: bool = False

    @property
    def checks(self) -> Checks:
        overrides: Mapping[str, Any] = self.grants.checks
        return replace(self.found or Checks(), **overrides)

    @property
    def preparing(self) -> bool:
        return not self.problem and (self.found is None or (self.trusted and self.baseline is None))
