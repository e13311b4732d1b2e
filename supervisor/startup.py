"""Wires a supervisor together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from supervisor.home import Home
from supervisor.playbook import load_playbook
from supervisor.round.site import build_site
from supervisor.runtime import Clock, Runtime, Source, wall_clock
from supervisor.settings import Settings
from supervisor.sources import standing
from supervisor.store.database import open_store
from supervisor.store.migrate import migrate, shipped_migrations


def _sources() -> dict[str, Source]:
    return {standing.NAME: standing.StandingSource()}


async def _sweep(runtime: Runtime) -> None:
    """Removes what an earlier process left, except the folders of open rounds, which hold unsaved work."""
    home = runtime.site.home
    async with runtime.store.transaction() as tx:
        kept = {runtime.site.round_folder(round.id) for round in await tx.rounds.open()}
    for path in {*home.folder("scratch").iterdir(), *home.folder("rounds").iterdir()} - kept:
        home.discard(path)


@asynccontextmanager
async def open_runtime(settings: Settings, home: Home, now: Clock = wall_clock) -> AsyncIterator[Runtime]:
    """The caller holds the home's lock."""
    migrate(home.database, shipped_migrations())
    async with open_store(home.database) as store:
        runtime = Runtime(settings, build_site(settings, home), store, load_playbook(), _sources(), now)
        await _sweep(runtime)
        yield runtime
