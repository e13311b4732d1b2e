"""What every language uses to find its compiler or interpreter, and to show the sandbox no more than that."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from guards.sandbox import Mount
from supervisor.languages.tables import ProjectFiles, dig
from supervisor.system import process
from supervisor.system.recent import Recent

DEPENDENCIES = "/workspace/deps"  # written by set-up, read-only afterwards
BUILD_CACHE = "/workspace/cache"  # warmed by set-up; every clone gets a copy
BIN = f"{DEPENDENCIES}/bin"
PROGRAMS = "/workspace/programs"
PROBES = "/workspace/probes"
REPORT = "/workspace/report"
_SAID: Recent[process.Finished] = Recent(16, seconds=10)


@dataclass(frozen=True)
class Needs(ProjectFiles):
    """A project's files and commands, from which each language tells whether it is needed."""

    setup: str
    commands: str  # all of them
    # The runtimes that were picked for the recipe's versions, each where `ask_for_path` would find it.
    # A downloaded one has that path only inside the sandbox.
    chosen: Mapping[str, Path] = field(default_factory=dict)
    runtimes: frozenset[str] = frozenset()  # all that the recipe names
    _found: dict[str, bool] = field(default_factory=dict, compare=False, repr=False)  # by pattern; copies share it

    def uses(self, programs: str, files: str) -> bool:
        if self.names(programs):
            return True
        if files not in self._found:
            self._found[files] = any(map(re.compile(files).search, self.paths))
        return self._found[files]

    def wants(self, runtime: str, programs: str, files: str) -> bool:
        """One that the recipe names may be started by an installer, though no command or file shows it."""
        return runtime in self.runtimes or self.uses(programs, files)

    def names(self, programs: str) -> bool:
        return bool(re.search(rf"(?<![\w.-])({programs})(?![\w-])", self.commands))

    def setting(self, path: str, route: str) -> str:
        return str(dig(self.table(path), route) or "")


@dataclass(frozen=True)
class Toolchain:
    mounts: tuple[Mount, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)  # its PATH goes before the sandbox's
    prepare: tuple[str, ...] = ()  # shell lines that run before the project's set-up
    programs: tuple[Path, ...] = ()  # when one of these is replaced, set-up runs again


def narrowly(prefix: Path, *parts: str) -> tuple[Mount, ...]:
    """Mounts only these parts of an installation: its prefix may be a folder such as ~/.local."""
    paths = (path for part in parts for path in sorted(prefix.glob(part)))
    return tuple(Mount(path, str(path)) for path in paths if path.exists() and not path.is_relative_to("/usr"))


async def ask_for_path(*argv: str, **variables: str) -> Path | None:
    """Has a tool say where it really lives: what is on the PATH is often a version manager's shim."""
    if not (program := shutil.which(argv[0])):
        return None
    env = {**os.environ, **variables}
    question = (argv, program, os.stat(program).st_ctime_ns, *env.items())
    said = await _SAID.get(question, lambda: process.run(argv, env=env, timeout=60))
    return Path(os.path.realpath(said.text.strip())) if said.ok and said.text.strip() else None


def standalone_program(name: str) -> Toolchain | None:
    """A self-contained program from outside the system's folders."""
    found = shutil.which(name) or shutil.which(name, path=os.path.dirname(sys.executable))
    if not found or (path := Path(os.path.realpath(found))).name != name or not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        return Toolchain((Mount(path, f"{PROGRAMS}/{name}"),)) if file.read(4) == b"\x7fELF" else None


def linked_program(path: Path, *names: str) -> Toolchain:
    """A program under each of `names`, with the shared libraries that a packager may have put beside it."""
    mounts = narrowly(path.parent.parent, f"{path.parent.name}/{path.name}", "lib/*.so*")
    links = tuple(f"ln -s {shlex.quote(str(path))} {BIN}/{name}" for name in names)
    return Toolchain(mounts, {}, links, (path,))
