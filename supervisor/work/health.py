"""The checks behind /health, /arm and `nightwarden doctor`. None of them talks to Telegram."""

import asyncio
import shutil
import time
from pathlib import Path

from supervisor import machine
from supervisor.canary import check_sandbox
from supervisor.errors import Problem
from supervisor.git.checkout import Checkout
from supervisor.home import Home
from supervisor.lanes.roster import Seat
from supervisor.model.events import Vital
from supervisor.model.project import Project
from supervisor.round.site import Site

_POLL_OVERDUE_SECONDS = 180


async def _sandbox(home: Home) -> Vital:
    try:
        await check_sandbox(home)
    except Problem as problem:
        return Vital(False, str(problem))
    return Vital(True, "The sandbox and the guard work.")


async def lane_vital(name: str, seat: Seat) -> Vital:
    fault = seat.missing() or await seat.lane.check()
    return Vital(not fault, fault or f"{name.capitalize()} answers.")


async def _project(project: Project) -> Vital:
    if project.preparing:
        return Vital(True, f"{project.name} is being prepared.")
    try:
        await Checkout(Path(project.path)).verify(project.branch)
    except Problem as problem:
        return Vital(False, f"{project.name}: {problem}")
    if project.problem:
        return Vital(False, f"{project.name}: {project.problem[:300]}")
    if not project.trusted:
        return Vital(False, f"{project.name} is not trusted yet: /trust {project.name}")
    return Vital(True, f"{project.name}'s checks run." if project.checks.test else f"{project.name} has no checks.")


def _disk(home: Home) -> Vital:
    free = f"{shutil.disk_usage(home.root).free / 1e9:.1f} GB of disk is free"
    return (
        Vital(False, f"Only {free}: nothing will run. Try /clean.")
        if machine.disk_full(home)
        else Vital(True, f"{free}.")
    )


def _polling(home: Home) -> Vital:
    if not home.last_poll.exists():
        return Vital(False, "The bot has never reached Telegram. Start it with `nightwarden run`.")
    age = max(0.0, time.time() - home.last_poll.stat().st_mtime)
    if age > _POLL_OVERDUE_SECONDS:
        return Vital(False, f"The bot last reached Telegram {age / 60:.0f} minutes ago. Is it running?")
    return Vital(True, f"The bot reached Telegram {age:.0f} s ago.")


async def examine(site: Site, projects: list[Project]) -> tuple[dict[str, Vital], list[Vital]]:
    """Each lane's vital, and all the others."""
    *lanes, sandbox = await asyncio.gather(*(lane_vital(*entry) for entry in site.seats.items()), _sandbox(site.home))
    others = [sandbox, *[await _project(project) for project in projects], _disk(site.home), _polling(site.home)]
    if not projects:
        others.append(Vital(False, "There is no project yet: /add PATH"))
    if machine.on_battery():
        others.append(Vital(False, "This machine is on battery, so it works in quiet mode. Plug it in."))
    return dict(zip(site.seats, lanes, strict=True)), others
