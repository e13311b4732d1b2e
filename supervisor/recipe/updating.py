"""Starts a set-up from the project's last one, when only its lists of packages have changed.

Only a set-up of the owner's own commit is ever started from, so nothing that has not landed reaches another.
"""

import asyncio
import contextlib
import json
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from supervisor.languages import reinstalling
from supervisor.languages.python import PYTHON
from supervisor.model.proof import Checks
from supervisor.recipe import cache, commands

_RECORD = "origin.json"
# Installers replace a package's files, but write into these, so two set-ups cannot share them.
_WRITTEN_IN_PLACE = re.compile(
    r"(/node_modules|/site-packages|/\.bin|/\.pnpm|/deps/venv[^/]*(/bin)?)/[^/]+$|\.tsbuildinfo$"
)


@dataclass(frozen=True)
class SetupInputs:
    """What a set-up was made from."""

    recipe: str  # a key for all but the lists
    lists: Mapping[str, str]  # their text, by path

    def record(self, entry: Path) -> None:
        """Offers this set-up as a start for later ones."""
        (entry / _RECORD).write_text(json.dumps([self.recipe, self.lists]))


def updating_recipe(checks: Checks) -> Checks | None:
    """The recipe with commands that update an earlier install. None if a part has none."""
    installing = [part for part in checks.parts if part.setup]
    updates = {part.name: reinstalling.updating_command(part.setup) for part in installing}
    environments = [
        commands.own_environment(checks, part, PYTHON)
        for part in installing
        if reinstalling.installs_python(part.setup)
    ]
    # Two parts in one environment would remove each other's packages.
    if not installing or not all(updates.values()) or len(set(environments)) < len(environments):
        return None
    others = tuple(replace(part, setup=updates.get(part.name) or "") for part in checks.other_parts)
    return replace(checks, setup=(checks.setup and updates.get(checks.name)) or "", other_parts=others)


async def find_start(setups: Path, origin: SetupInputs) -> cache.Lease | None:
    """The last set-up among a project's that can be updated to `origin`."""

    def newest_first() -> list[Path]:
        with contextlib.suppress(OSError):  # one was freed meanwhile
            return sorted((record.parent for record in setups.glob(f"*/{_RECORD}")), key=cache.last_used, reverse=True)
        return []

    def fits(entry: Path) -> bool:
        recipe, lists = json.loads(cache.read(entry, _RECORD) or '["", {}]')
        return recipe == origin.recipe and reinstalling.can_update(lists, origin.lists)

    for entry in await asyncio.to_thread(newest_first):
        lease = cache.lease_of(entry)
        if await asyncio.to_thread(fits, entry):
            return lease
    return None


def lay_out(start: Path, mounted: list[str], entry: Path, tree: Path, share: bool) -> None:
    """Puts the packages of `start` where set-up left them. With `share`, most files are hard links, and not copies."""

    def place(source: str, target: str) -> None:
        if share and not _WRITTEN_IN_PLACE.search(source):
            os.link(source, target)
        else:
            shutil.copy2(source, target)

    places = {start / "deps": entry / "deps"} | {start / "mounted" / path: tree.resolve() / path for path in mounted}
    for source, target in places.items():
        if target != entry / "deps" and (target.resolve() != target or target.exists()):
            raise FileExistsError(f"The commit has a link or a file at {target.name}")
        shutil.copytree(source, target, symlinks=True, copy_function=place, dirs_exist_ok=True)
