"""The parts of one running supervisor, wired once."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol
from zoneinfo import ZoneInfo

import tzlocal

from supervisor.decide.flow import Playbook
from supervisor.decide.world import Feed, Job, World
from supervisor.git.checkout import Checkout
from supervisor.model.preferences import Preferences
from supervisor.model.project import Project
from supervisor.round.site import Site
from supervisor.settings import Settings
from supervisor.store.database import Store, Transaction

Clock = Callable[[], datetime]


def wall_clock() -> datetime:
    return datetime.now(UTC)


class Source(Protocol):
    """Turns signals into tasks."""

    async def feeds(self, tx: Transaction, world: World) -> Iterable[Feed]: ...

    async def poll(self, runtime: "Runtime", key: str) -> None: ...


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    site: Site
    store: Store
    playbook: Playbook
    sources: Mapping[str, Source]
    now: Clock
    jobs: dict[Job, asyncio.Task[None]] = field(default_factory=dict)
    # One writer at a time in each project's repository.
    locks: defaultdict[int, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))

    def zone(self, preferences: Preferences) -> ZoneInfo:
        name = preferences.timezone or self.settings.timezone
        return ZoneInfo(name) if name else tzlocal.get_localzone()

    async def fetch(self, project: Project) -> str:
        """Brings the mirror up to date, and returns the tip of the project's branch."""
        mirror = self.site.mirror(project.id)
        try:
            if project.url and not self.locks[project.id].locked():
                async with self.locks[project.id]:
                    await Checkout(Path(project.path)).pull(project.branch)
            return await mirror.follow(Path(project.path), project.branch)
        except Exception:
            await Checkout(Path(project.path)).verify(project.branch)  # raises the plainer cause, if there is one
            raise
