"""Puts together the toolchains that a project needs."""

import asyncio
import functools
import operator
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from guards.sandbox import SYSTEM_PATH
from supervisor.git.workspace import SandboxExtras
from supervisor.languages.registry import LANGUAGES, listed
from supervisor.languages.toolchain import BIN, DEPENDENCIES, PROGRAMS, Needs, Toolchain, standalone_program
from supervisor.model.proof import RuntimeVersion
from supervisor.recipe import idle, runtime_store, runtimes
from supervisor.system.home import Home

FILES_TO_READ = tuple(dict.fromkeys(listed(lambda language: language.toolchain_files)))
_AS_AFTER_A_LOGIN = {"SHELL": "/bin/bash", "USER": "agent", "LOGNAME": "agent"}  # programs and tests count on these


@dataclass(frozen=True)
class ProjectToolchain:
    """The toolchains of all of a project's languages."""

    extras: SandboxExtras
    prepare: tuple[str, ...]
    programs: tuple[Path, ...]

    @property
    def stamp(self) -> list[object]:
        return [self.prepare, *((str(path), path.stat().st_size, path.stat().st_mtime) for path in self.programs)]


def _other_programs(needs: Needs) -> list[Toolchain]:
    """Programs such as `just`, which the owner's commands start and the owner installed in their home folder."""
    started = set(re.findall(r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*([\w-]+)(?!\S)", needs.commands))
    started -= set(listed(lambda language: language.programs))
    outside_system = (name for name in sorted(started) if not shutil.which(name, path=SYSTEM_PATH))
    return list(filter(None, map(standalone_program, outside_system)))


async def find(needs: Needs, home: Home, wanted: Sequence[RuntimeVersion]) -> ProjectToolchain:
    """Downloads those of the `wanted` runtimes that the machine lacks."""
    chosen = await runtimes.choose(home, wanted)
    needs = replace(needs, chosen=chosen.locations, runtimes=frozenset(each.name for each in wanted))
    found = [
        Toolchain(env={"PATH": f"{PROGRAMS}:{SYSTEM_PATH}", "PLAYWRIGHT_BROWSERS_PATH": f"{DEPENDENCIES}/browsers"}),
        Toolchain(env=_AS_AFTER_A_LOGIN),
        Toolchain(chosen.extras.mounts, chosen.extras.env, programs=chosen.programs),
        Toolchain(env={"PATH": BIN}, prepare=(f"mkdir -p {BIN}",)),
        idle.toolchain(needs),
        *_other_programs(needs),
        *await asyncio.gather(*(language.toolchain(needs) for language in LANGUAGES if language.toolchain)),
    ]
    return ProjectToolchain(
        functools.reduce(operator.or_, (SandboxExtras(each.mounts, each.env) for each in found)),
        tuple(line for each in found for line in each.prepare),
        tuple(path for each in found for path in each.programs if not path.is_relative_to(runtime_store.INSIDE)),
    )
