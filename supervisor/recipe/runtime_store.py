"""The programs that we download: one store for all projects, which sandboxes see read-only."""

import asyncio
import json
import os
import platform
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from guards.redact import Redactor
from supervisor.git.workspace import SandboxExtras
from supervisor.recipe import cache, versions
from supervisor.recipe.versions import Version, VersionSpan
from supervisor.system import process
from supervisor.system.errors import Problem
from supervisor.system.home import Home

INSIDE = "/workspace/runtimes"
_FORMAT = 1
_RECORD = "package.json"
_INSTALLER = Path(__file__).with_name("conda_forge.py")
_SOLVE_SECONDS, _INSTALL_SECONDS = 120, 3600
_NETWORK_VARIABLES = {"http_proxy", "https_proxy", "all_proxy", "no_proxy", "ssl_cert_file", "ssl_cert_dir"}


@dataclass(frozen=True)
class Package:
    """A runtime or a server to be had from conda-forge."""

    name: str
    title: str
    asked: str  # the version, in the project's words
    choices: tuple[tuple[str, ...], ...]  # lists of conda specs, the best first; each starts with the main package
    programs: tuple[str, ...]  # patterns for what goes on the PATH: its dependencies' programs stay off it
    fitting: tuple[VersionSpan, ...] = ()  # an installed version in one of these will do
    series_length: int = 1  # how many numbers name a release: one for Node 24, two for Python 3.13
    with_dependencies: bool = True
    libraries: tuple[str, ...] = ()  # patterns for those that programs built with it must find, or NAME=PATTERN

    @property
    def job(self) -> dict[str, Any]:
        return {"choices": self.choices, "with_dependencies": self.with_dependencies}

    @property
    def wanted(self) -> str:
        return f"{self.title} {self.asked[:80]}".strip()

    @property
    def not_on_offer(self) -> str:
        return f"conda-forge has no {self.wanted} for this machine ({platform.machine()})."


@dataclass(frozen=True)
class _Record:
    package: Package
    version: Version


_RECORDS = TypeAdapter(_Record)


@dataclass(frozen=True)
class Installed:
    """An entry holds `files/`, as conda lays them out, and `bin/`, with links to the programs for the PATH."""

    lease: cache.Lease = field(repr=False)
    version: Version

    @property
    def inside(self) -> str:
        return f"{INSIDE}/{self.lease.entry.name}"

    @property
    def prefix(self) -> str:
        return f"{self.inside}/files"

    @property
    def extras(self) -> SandboxExtras:
        mount = cache.LeasedMount(self.lease.entry, self.inside, lease=self.lease)
        return SandboxExtras((mount,), {"PATH": f"{self.inside}/bin"})


@dataclass(frozen=True)
class Offer:
    title: str  # with the version that would be installed
    size: int  # of the download, in bytes


def folder(home: Home) -> Path:
    """A worker has one store, whichever supervisor it works for."""
    return Home(home.root).folder("runtimes")


def _read(entry: Path) -> _Record | None:
    try:
        return _RECORDS.validate_json((entry / _RECORD).read_bytes())
    except (OSError, ValueError):
        return None


def _entry_for(home: Home, package: Package) -> tuple[Path, _Record | None]:
    """The entry made for this very request, or else the newest one that fits it. With no record, it must be made."""
    family = f"{package.name}-{cache.key(_FORMAT, package.programs, package.libraries, platform.machine())[:4]}"
    own = folder(home) / f"{family}-{cache.key(package.choices)[:12]}"
    if record := _read(own):
        return own, record
    others = ((entry, _read(entry)) for entry in sorted(own.parent.glob(f"{family}-*")))
    fitting = [(entry, each) for entry, each in others if each and any(each.version in s for s in package.fitting)]
    return max(fitting, key=lambda pair: pair[1].version) if fitting else (own, None)


def has(home: Home, package: Package) -> bool:
    return _entry_for(home, package)[1] is not None


async def _run_installer(home: Home, jobs: list[dict[str, Any]], seconds: float, failure: str) -> list[Any]:
    scratch = home.scratch()  # also its home folder, so that it finds no settings or logins of the owner's
    env = {name: value for name, value in os.environ.items() if name.lower() in _NETWORK_VARIABLES}
    try:
        with process.tethered([sys.executable, "-I", str(_INSTALLER)]) as (argv, lifeline):
            finished = await process.run(
                argv,
                env={**env, "HOME": str(scratch)},
                cwd=scratch,
                stdin=json.dumps(jobs).encode(),
                timeout=seconds,
                pass_fds=lifeline,
            )
    finally:
        home.discard(scratch)
    if not finished.ok:
        cause = " ".join(finished.complaint.split())[-300:]
        raise Problem(Redactor()(f"{failure}: {cause}"))
    return list(json.loads(finished.stdout))


async def offers(home: Home, packages: Sequence[Package]) -> list[Offer | None]:
    """What installing each would download. None for one that conda-forge lacks. Only its index is fetched."""
    jobs = [package.job for package in packages]
    answers = await _run_installer(home, jobs, _SOLVE_SECONDS, "conda-forge could not be reached")
    return [_offer(package, answer) if answer else None for package, answer in zip(packages, answers, strict=True)]


def _offer(package: Package, answer: dict[str, Any]) -> Offer:
    release = versions.dotted(versions.numbers(answer["version"])[: package.series_length])
    return Offer(f"{package.title} {release}".strip(), answer["size"])


def _link_programs(made: Path, patterns: Sequence[str]) -> None:
    (made / "bin").mkdir()
    for program in sorted((*made.glob("files/bin/*"), *made.glob("files/lib/dotnet/dotnet"))):
        plain = re.sub(r"^\w+-conda-linux-gnu-", "", program.name)  # a compiler's tools have only such names
        for name in {program.name, plain}:
            if any(fnmatchcase(name, pattern) for pattern in patterns) and not os.path.lexists(made / "bin" / name):
                (made / "bin" / name).symlink_to(".." / program.relative_to(made))


def _link_libraries(made: Path, patterns: Sequence[str]) -> None:
    (made / "lib").mkdir()
    for name, _, pattern in (each.rpartition("=") for each in patterns):
        for library in (made / "files/lib").glob(pattern):
            (made / "lib" / (name or library.name)).symlink_to(".." / library.relative_to(made))


async def ensure(home: Home, package: Package) -> Installed:
    """Downloads `package`, unless one that fits is in the store and intact."""
    entry, record = await asyncio.to_thread(_entry_for, home, package)
    package = record.package if record else package  # a damaged entry is mended as it was first asked for

    async def build(made: Path) -> None:
        job = {**package.job, "folder": str(made / "files"), "prefix": f"{INSIDE}/{entry.name}/files"}
        failure = f"{package.wanted} could not be downloaded from conda-forge"
        [answer] = await _run_installer(home, [job], _INSTALL_SECONDS, failure)
        if not answer:
            raise Problem(f"{package.not_on_offer} Choose another version with /set.")
        _link_programs(made, package.programs)
        _link_libraries(made, package.libraries)
        (made / _RECORD).write_bytes(_RECORDS.dump_json(_Record(package, versions.numbers(answer["version"]))))

    lease = await cache.ensure(home, entry, build)
    return Installed(lease, _RECORDS.validate_json((entry / _RECORD).read_bytes()).version)


def unneeded(home: Home, unused_since: float) -> list[Path]:
    """The entries that nothing is using, or has used since that time."""
    return cache.unneeded(folder(home), (), sys.maxsize, unused_since)
