"""`nightwarden doctor`. It may run beside the bot: it takes no lock, and never polls Telegram."""

import asyncio

from supervisor.home import Home
from supervisor.model.events import Vital
from supervisor.model.project import Project
from supervisor.round.site import build_site
from supervisor.settings import Settings, find_home, load_settings
from supervisor.store.database import open_store
from supervisor.work.health import examine


async def _projects(home: Home) -> list[Project]:
    if not home.database.exists():
        return []
    async with open_store(home.database) as store, store.transaction() as tx:
        return await tx.projects.present()


async def _report(settings: Settings, home: Home) -> bool:
    site = build_site(settings, home)
    lanes, others = await examine(site, await _projects(home))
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
