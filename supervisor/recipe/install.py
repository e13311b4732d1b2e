"""Runs a project's set-up once, keeps what it made, and fits that into later clones."""

import asyncio
import contextlib
import json
import operator
import os
import platform
import posixpath
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from guards.redact import Redactor
from guards.sandbox import WORKSPACE, Mount
from supervisor.git import submodules
from supervisor.git.mirror import Entry, Mirror
from supervisor.git.workspace import SandboxExtras, Workspace
from supervisor.languages.files import is_native_source
from supervisor.languages.manifests import is_manifest
from supervisor.languages.registry import LANGUAGES, listed, merged
from supervisor.languages.reinstalling import PACKAGE_LISTS
from supervisor.languages.toolchain import BUILD_CACHE, DEPENDENCIES, Needs
from supervisor.model.dependency import NewDependency
from supervisor.model.proof import COMMANDS, Checks, ProjectPart
from supervisor.recipe import cache, commands, log, network, package_labels, progress, toolchains, updating
from supervisor.recipe.manifests import changed_dependencies
from supervisor.recipe.toolchains import ProjectToolchain
from supervisor.system.errors import Problem
from supervisor.system.home import Home
from supervisor.system.recent import Recent

_FORMAT = 1
_KEPT = "/workspace/setup"
_INCOMPLETE = "failures.json"
_RETRY_SECONDS = 6 * 3600  # a part whose set-up failed is tried again after this long
_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")  # written inside node_modules
_GENERATED = (".prisma", ".pnpm/*/node_modules/.prisma")  # also inside node_modules, and `prepare` writes them anew
_TYPE_CACHE = "tsconfig.tmp.tsbuildinfo"
WHILE_INSTALLING = {"XDG_CACHE_HOME": "/tmp/cache", "XDG_DATA_HOME": "/tmp/data"} | merged(
    lambda language: language.install_env
)
_AFTERWARDS = merged(lambda language: language.offline_env)
_READ: Recent[tuple[Needs, dict[str, str]]] = Recent(3)
_COMPILING = {"make", *listed(lambda language: language.compiling_commands)}


@dataclass(frozen=True)
class Layer:
    """The packages that one commit has beyond a set-up. Its entry is laid out like the set-up's."""

    lease: cache.Lease | None = None
    folders: tuple[str, ...] = ()  # those that it replaces, such as "deps/venv" and "mounted/web/node_modules"
    added: tuple[NewDependency, ...] = ()
    covered: tuple[str, ...] = ()  # the changed manifests and lock files, if it accounts for all of them
    stale_locks: Mapping[str, bytes] = field(default_factory=dict)  # with what each should hold
    needs_owner: str = ""  # why they are not installed unasked
    fault: str = ""  # why they cannot be installed at all

    def beyond(self, below: "Layer") -> "Layer":
        """Names as added only what `below` lacks."""
        known = {(each.name, each.version) for each in below.added}
        return replace(self, added=tuple(each for each in self.added if (each.name, each.version) not in known))

    def replacing(self, kind: str) -> dict[str, Path]:
        """Its folders under `deps/` or `mounted/`, by their paths there."""
        own = (path for path in self.folders if path.startswith(f"{kind}/"))
        return {path.partition("/")[2]: self.lease.entry / path for path in own} if self.lease else {}


@dataclass(frozen=True)
class Setup:
    """One cache entry: `deps/`, `cache/`, and what set-up left in the tree, under `mounted/` or `copied/`."""

    lease: cache.Lease
    toolchain: ProjectToolchain
    mounted: tuple[str, ...]
    copied: tuple[str, ...]
    compiled: bool  # it built a native module from the project's own sources
    commit: str  # whose manifests it installed
    failures: Mapping[str, str]  # why set-up failed, for each part that it left unusable
    layer: Layer = field(default_factory=Layer)

    @property
    def entry(self) -> Path:
        return self.lease.entry

    @property
    def key(self) -> str:
        """Differs whenever the installed packages do."""
        layer = [self.layer.lease.entry.name] if self.layer.lease and self.layer.folders else []
        return "+".join((self.entry.name, *layer, *self.failures))

    @property
    def _mounted(self) -> dict[str, Path]:
        return {path: self.entry / "mounted" / path for path in self.mounted} | self.layer.replacing("mounted")

    def extras(self, workspace: Workspace) -> SandboxExtras:
        dependencies = cache.LeasedMount(self.entry / "deps", DEPENDENCIES, lease=self.lease)
        mounts = [dependencies, Mount(workspace.folder / "cache", BUILD_CACHE, True)]
        for path, source in self.layer.replacing("deps").items():
            mounts.append(cache.LeasedMount(source, f"{DEPENDENCIES}/{path}", lease=self.layer.lease))
        for path, source in self._mounted.items():
            target = f"{WORKSPACE}/{path}"
            writable = (name for name in _TOOL_CACHES if (source / name).is_dir() and not (source / name).is_symlink())
            mounts += [
                cache.LeasedMount(source, target, lease=self.layer.lease),
                *(Mount(None, f"{target}/{name}") for name in writable),
            ]
            for file in filter(Path.is_file, _type_caches(source)):
                mounts.append(
                    Mount(workspace.folder / file.name, f"{target}/{file.relative_to(source)}", writable=True)
                )
        mounts += [
            Mount(workspace.folder / "generated" / path, f"{WORKSPACE}/{path}", True) for path in self._generated
        ]
        return self.toolchain.extras | SandboxExtras(tuple(mounts), _AFTERWARDS)

    @property
    def _generated(self) -> list[str]:
        """The folders of generated code among the dependencies. Each clone gets a copy that it may write to."""
        kept = (self.entry / "mounted").resolve()
        found = (path for folder in self.mounted for name in _GENERATED for path in (kept / folder).glob(name))
        return [str(path.relative_to(kept)) for path in found if path.is_dir() and path.resolve() == path]

    async def clone(self, workspace: Workspace, commit: str) -> None:
        built_at = (self.entry / "made.json").stat().st_mtime_ns
        await workspace.create(commit, [ignore_pattern(path) for path in (*self._mounted, *self.copied)], built_at)
        (workspace.folder / "cache").mkdir()
        (workspace.folder / _TYPE_CACHE).touch()
        if any((self.entry / "cache").iterdir()):
            await self._copy(workspace, "cache", BUILD_CACHE)
        await self._restore(workspace)

    async def switch(self, workspace: Workspace, commit: str) -> None:
        await workspace.switch(commit)
        await self._restore(workspace)

    async def _restore(self, workspace: Workspace) -> None:
        workspace.home.discard(workspace.folder / "generated")
        for path in self._generated:
            source, target = self.entry / "mounted" / path, workspace.folder / "generated" / path
            await asyncio.to_thread(shutil.copytree, source, target, symlinks=True)
        if self.copied:
            await self._copy(workspace, "copied", WORKSPACE)

    async def _copy(self, workspace: Workspace, part: str, target: str) -> None:
        """In the sandbox, since either side may hold links. A file that the commit has stays as it is."""
        mounts = (Mount(self.entry / part, _KEPT), Mount(workspace.folder / "cache", BUILD_CACHE, writable=True))
        script = f"tar -C {_KEPT} --format=posix -cf - . | tar -C {target} --skip-old-files --no-same-owner -xf -"
        copied = await workspace.run(["sh", "-c", script], SandboxExtras(mounts), timeout=900)
        if copied.cut:
            raise Problem(f"What set-up made could not be copied: {copied.cut}.")


def ignore_pattern(path: str) -> str:
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path)


def _type_caches(node_modules: Path) -> list[Path]:
    """`vitest --typecheck` writes this file into its own package."""
    folders = (*node_modules.glob("vitest/dist"), *node_modules.glob(".pnpm/vitest@*/node_modules/vitest/dist"))
    files = (folder / _TYPE_CACHE for folder in folders)
    return [file for file in files if file.resolve() == node_modules.resolve() / file.relative_to(node_modules)]


def _is_dependency_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir() and (path.name == "node_modules" or (path / "pyvenv.cfg").exists())


def _keep(tree: Path, made: list[str], entry: Path) -> None:
    kept: dict[str, list[str]] = {"mounted": [], "copied": []}
    for path in made:
        if "__pycache__" in path.split("/") or "\n" in path:
            continue
        part = "mounted" if _is_dependency_folder(tree / path) else "copied"
        target = entry / part / path
        target.parent.mkdir(parents=True, exist_ok=True)
        (tree / path).rename(target)
        kept[part].append(path)
        for name in _TOOL_CACHES if part == "mounted" and target.name == "node_modules" else ():
            with contextlib.suppress(FileExistsError):
                (target / name).mkdir()
        for file in _type_caches(target) if part == "mounted" else ():
            file.touch()
    for language in LANGUAGES:
        if language.after_setup:
            language.after_setup(entry)
    compiled = any(path.suffix in (".so", ".node") for path in (entry / "copied").rglob("*"))
    (entry / "made.json").write_text(json.dumps({**kept, "compiled": compiled}))


def error_lines(output: str) -> str:
    """Installers bury the cause among progress lines and hints."""
    unlabelled = re.sub(r"(?m)^\[[\w.]+Error\]:", "", output)  # Pipenv calls every line of pip's an error
    lines = [line.strip()[:300] for line in unlabelled.splitlines() if line.strip()]
    noise = r"(?i)^(note|hint|warning)|subprocess|complete log|(for|lines of) output"
    noise += r"|^(→ *)?\d+│"  # Poetry quotes its own source
    useful = [line for line in lines if not re.search(noise, line)]
    errors = [
        line for line in useful if re.search(r"(?i)error|exception:|fail|not found|no solution|×|╰|because", line)
    ]
    return "\n".join(list(dict.fromkeys(errors or useful or lines))[-6:])


def _download_cache(workspace: Workspace) -> Mount:
    """Only the project's own set-ups share it, since each can write to it. A new one each month bounds its size."""
    entry = workspace.home.folder("downloads") / workspace.mirror.path.stem / time.strftime("%Y-%m")
    return cache.LeasedMount(entry, WHILE_INSTALLING["XDG_CACHE_HOME"], writable=True, lease=cache.hold(entry))


def _unusable(checks: Checks, failures: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A part that installs nothing, such as a workspace's member, fails with the part around it."""
    for part in checks.parts:
        installing = [part] if part.setup else [each for each in checks.parts if each.holds(part.folder)]
        yield from [(part.name, failures[each.name]) for each in installing if each.name in failures][:1]


async def _run(
    workspace: Workspace, checks: Checks, toolchain: ProjectToolchain, entry: Path, is_owners: bool
) -> dict[str, str]:
    """Returns the parts that failed, if the tests of another can still run. An unapproved recipe must work whole."""
    mounts = (Mount(entry / "deps", DEPENDENCIES, writable=True), Mount(entry / "cache", BUILD_CACHE, writable=True))
    downloads = [_download_cache(workspace)] if is_owners else []
    extras = toolchain.extras | SandboxExtras((*mounts, *downloads), WHILE_INSTALLING)
    steps = [
        (None, "\n".join(toolchain.prepare)),
        *((part, commands.setup_script(checks, part)) for part in checks.parts),
    ]
    needed = {part.name for part in checks.parts if part.test} or {part.name for part in checks.parts}
    outputs, failures = [], dict[str, str]()
    async with network.opened(workspace.home, checks.hosts, checks.downloads_only) as opened:
        for part, script in ((part, script) for part, script in steps if script):
            name = part.name if part else ""
            opened.proxy.failures.clear()
            progress.now(f"installing dependencies{name and f' in {name}'}")
            finished = await workspace.run(
                ["bash", "-ec", script], opened.extras | extras, timeout=checks.minutes * 60, keep=1 << 16
            )
            outputs.append((name or "the root", finished.text))
            log.write(workspace.home, workspace.mirror, "set-up", filter(operator.itemgetter(1), outputs))
            if not finished.ok:
                cause = finished.cut or error_lines(finished.text) or finished.complaint
                unreached = [f"\n{host} was not reached: {why}." for host, why in opened.proxy.failures.items()]
                failures[name] = Redactor()(f"Set-up failed{name and f' in {name}'}: {cause}{''.join(unreached[:3])}")
                if not part or checks.downloads_only or needed <= dict(_unusable(checks, failures)).keys():
                    raise Problem(failures[name])
    return dict(_unusable(checks, failures))


def forget_incomplete(home: Home, mirror: Mirror, older_than: float = 0) -> None:
    """So that the parts whose set-up failed get another try."""
    for record in (home.folder("setups") / mirror.path.stem).glob(f"*/{_INCOMPLETE}"):
        if time.time() - record.stat().st_mtime >= older_than and not cache.in_use(record.parent):
            home.discard(record.parent)


def _inputs(files: Mapping[str, Entry], part: ProjectPart) -> Iterator[tuple[str, str]]:
    """The files that decide what set-up makes: manifests, scripts that it names, and sources that it may compile."""
    words = {os.path.normpath(word) for word in re.findall(r"[\w./-]+", part.setup)}
    words |= {"Makefile"} if "make" in words else set()
    named = {os.path.normpath(posixpath.join(part.folder, word)) for word in words}
    compiles = words & _COMPILING or posixpath.join(part.folder, "binding.gyp") in files
    for path, entry in files.items() if part.setup else ():
        if is_manifest(path) or path in named or (compiles and part.holds(path) and is_native_source(path)):
            yield path, entry.blob


async def needs_of(mirror: Mirror, checks: Checks, commit: str, files: Mapping[str, Entry]) -> Needs:
    """The parts share their toolchains, which see the first of each file as if it were at the root."""
    paths, hints = set(files), dict[str, bytes]()
    for folder in dict.fromkeys(("", *(part.folder for part in reversed(checks.parts)))):
        found = await mirror.read(commit, [posixpath.join(folder, name) for name in toolchains.FILES_TO_READ])
        hints |= {path.removeprefix(f"{folder}/"): content for path, content in found.items()}
        paths |= {posixpath.basename(path) for path in files if posixpath.dirname(path) == folder}
    hints |= await mirror.read(commit, toolchains.FILES_TO_READ) if checks.parts[0] is checks else {}
    lines = [getattr(part, name) for part in checks.parts for name in COMMANDS]
    lines += [part.serve for part in (checks, *checks.other_parts)]
    return Needs(paths, hints, "\n".join(part.setup for part in checks.parts), "\n".join(lines))


async def _with_manifests(mirror: Mirror, base: str, manifests: str) -> str:
    theirs = await mirror.files(manifests)
    paths = await changed_dependencies(mirror, base, manifests)
    return await mirror.compose(base, {path: theirs.get(path) for path in paths}) if paths else base


@dataclass(frozen=True)
class _Builder:
    home: Home
    mirror: Mirror
    toolchain: ProjectToolchain
    commit: str
    is_owners: bool

    async def _make(self, checks: Checks, folder: Path, start: Path | None = None) -> dict[str, str]:
        """Returns the parts that failed."""
        for part in ("deps", "cache"):
            (folder / part).mkdir()
        workspace, toolchain = Workspace(self.home, self.mirror, self.home.scratch()), self.toolchain
        try:
            await workspace.create(self.commit)
            if start:
                toolchain, mounted = replace(toolchain, prepare=()), _made(start)["mounted"]
                await asyncio.to_thread(updating.lay_out, start, mounted, folder, workspace.tree, self.is_owners)
            failures = await _run(workspace, checks, toolchain, folder, self.is_owners)
            await asyncio.to_thread(_keep, workspace.tree, await workspace.untracked(), folder)
            return failures
        finally:
            workspace.discard()

    async def _update(self, recipe: Checks, start: Path, folder: Path) -> bool:
        """Whether it worked, and made all the files that the earlier set-up made."""
        with contextlib.suppress(Problem, OSError):
            if not await self._make(recipe, folder, start) and {*_made(start)["copied"]} <= {*_made(folder)["copied"]}:
                return True
        for path in list(folder.iterdir()):
            self.home.discard(path)
        return False

    async def build(self, checks: Checks, origin: updating.SetupInputs, folder: Path) -> None:
        recipe = updating.updating_recipe(checks)
        start = recipe and await updating.find_start(self.home.folder("setups") / self.mirror.path.stem, origin)
        updated = recipe and start and await self._update(recipe, start.entry, folder)
        if not updated and (failures := await self._make(checks, folder)):
            (folder / _INCOMPLETE).write_text(json.dumps(failures))
        elif recipe and self.is_owners:
            origin.record(folder)


def _made(entry: Path) -> Any:
    return json.loads((entry / "made.json").read_text())


async def _read(mirror: Mirror, checks: Checks, commit: str) -> tuple[Needs, dict[str, str]]:
    """What set-up needs, and the files that decide what it makes."""
    files = await mirror.files(commit)
    inputs = await asyncio.to_thread(lambda: dict(pair for part in checks.parts for pair in _inputs(files, part)))
    return await needs_of(mirror, checks, commit, files), inputs


async def install(home: Home, mirror: Mirror, checks: Checks, base: str, manifests: str | None = None) -> Setup:
    """The set-up of `base`, with the dependency manifests of the commit `manifests` if one is given."""
    commit = await _with_manifests(mirror, base, manifests) if manifests else base
    needs, inputs = await mirror.recall(_READ, [commit], lambda: _read(mirror, checks, commit), repr(checks))
    progress.now("getting its runtimes")
    toolchain = await toolchains.find(needs, home, checks.all_runtimes)
    inputs = inputs | package_labels.unlabelled(needs.setup, await mirror.read(commit, package_labels.FILES))
    inputs |= (await submodules.of(mirror, commit)).trees
    scripts = [commands.setup_script(checks, part) for part in checks.parts]
    key = cache.key(_FORMAT, scripts, inputs, toolchain.stamp, platform.machine(), checks.downloads_only)
    entry = home.folder("setups") / mirror.path.stem / key

    async def build(folder: Path) -> None:
        lists = await mirror.read(commit, [path for path in inputs if PACKAGE_LISTS.search(path)])
        others = inputs | dict.fromkeys(lists, "")
        origin = updating.SetupInputs(
            cache.key(_FORMAT, scripts, others, toolchain.stamp, platform.machine(), checks.downloads_only),
            {path: content.decode(errors="replace") for path, content in lists.items()},
        )
        builder = _Builder(home, mirror, toolchain, commit, is_owners=commit == base and not checks.downloads_only)
        await builder.build(checks, origin, folder)

    forget_incomplete(home, mirror, _RETRY_SECONDS)
    lease = await cache.ensure(home, entry, build, manifests or base)
    failures = json.loads((entry / _INCOMPLETE).read_text()) if (entry / _INCOMPLETE).exists() else {}
    if failures and commit != base and (new := failures.keys() - (await install(home, mirror, checks, base)).failures):
        raise Problem(failures[min(new)])
    made = _made(entry)
    return Setup(lease, toolchain, tuple(made["mounted"]), tuple(made["copied"]), made["compiled"], commit, failures)
