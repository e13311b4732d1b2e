"""`nightwarden doctor`. It may run beside the bot: it takes no lock, and never polls Telegram."""

import asyncio

from supervisor.home import Home
from supervisor.lanes.local.lane import discover
from supervisor.model.events import Vital
from supervisor.model.project import Project
from supervisor.round.site import build_site
from supervisor.settings import Settings, find_home, load_settings
from supervisor.startup import open_github
from supervisor.store.database import open_store
from supervisor.work.health import examine


async def _projects(home: Home) -> list[Project]:
    if not home.database.exists():
        return []
    async with open_store(home.database) as store, store.transaction() as tx:
        return await tx.projects.owners()


async def _report(settings: Settings, home: Home) -> bool:
    site = build_site(settings, home)
    async with open_github(settings) as github:
        lanes, others = await examine(site, await _projects(home), github)
    for url, model in () if settings.local_urls else await discover():
        others.append(Vital(True, f"A local server has {model}. To use it, set NIGHTWARDEN_LOCAL_URLS={url}"))
    token = (
        [] if settings.telegram_token else [Vital(False, "There is no bot token yet: `nightwarden run` asks for it.")]
    )
    vitals = [*token, *lanes.values(), *others]
    for vital in vitals:
        print("ok  " if vital.fine else "FIX ", site.redact(vital.text))
    await home.empty_trash()
    return all(vital.fine for vital in vitals)


def main() -> int:
    home = find_home()
    return 0 if asyncio.run(_report(load_settings(home), home)) else 1
