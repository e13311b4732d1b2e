"""Finds the compilers and interpreters that a project needs, and shows the sandbox no more than those."""

import asyncio
import functools
import operator
import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from guards.sandbox import SYSTEM_PATH, Mount
from supervisor import process
from supervisor.git.workspace import Fittings
from supervisor.setup import interpreters
from supervisor.setup.indexes import CARGO_CONFIG
from supervisor.setup.interpreters import narrowly
from supervisor.setup.manifests import dig, is_manifest, parse

DEPENDENCIES = "/workspace/deps"  # written by set-up, read-only afterwards
BUILD_CACHE = "/workspace/cache"  # warmed by set-up; every clone gets a copy
VENV = f"{DEPENDENCIES}/venv"
HINTS = (
    ".python-version",
    "pyproject.toml",
    "poetry.lock",
    "package.json",
    "pnpm-lock.yaml",
    "rust-toolchain.toml",
    "rust-toolchain",
)

_BIN = f"{DEPENDENCIES}/bin"
_PROGRAMS = "/workspace/programs"


@dataclass(frozen=True)
class Needs:
    paths: Collection[str]
    hints: Mapping[str, bytes]
    setup: str
    commands: str  # all of them

    def uses(self, programs: str, files: str) -> bool:
        pattern = re.compile(files)
        return self.names(programs) or any(map(pattern.search, self.paths))

    def names(self, programs: str) -> bool:
        return bool(re.search(rf"(?<![\w.-])({programs})(?![\w-])", self.commands))

    def hint(self, path: str, route: str) -> str:
        return str(dig(parse(path, self.hints.get(path, b"")), route) or "")


@dataclass(frozen=True)
class Toolchain:
    fittings: Fittings = field(default_factory=Fittings)
    prepare: tuple[str, ...] = ()  # shell lines that run before the project's set-up
    programs: tuple[Path, ...] = ()  # when one of these is replaced, set-up runs again

    def __or__(self, other: "Toolchain") -> "Toolchain":
        return Toolchain(self.fittings | other.fittings, self.prepare + other.prepare, self.programs + other.programs)

    @property
    def stamp(self) -> list[object]:
        return [self.prepare, *((str(path), path.stat().st_size, path.stat().st_mtime) for path in self.programs)]


async def _ask(*argv: str, **variables: str) -> Path | None:
    """Has a tool say where it really lives: what is on the PATH is often a version manager's shim."""
    if not shutil.which(argv[0]):
        return None
    said = await process.run(argv, env={**os.environ, **variables}, timeout=60)
    return Path(os.path.realpath(said.text.strip())) if said.ok and said.text.strip() else None


def _program(name: str) -> Toolchain | None:
    """A self-contained program from outside the system's folders."""
    found = shutil.which(name) or shutil.which(name, path=os.path.dirname(sys.executable))
    if not found or (path := Path(os.path.realpath(found))).name != name or not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        return Toolchain(Fittings((Mount(path, f"{_PROGRAMS}/{name}"),))) if file.read(4) == b"\x7fELF" else None


def _python(needs: Needs) -> Toolchain:
    if not needs.uses(r"python[\d.]*|pip3?|pytest|uv|poetry|tox|nox", r"\.py$"):
        return Toolchain()
    required = needs.hint("pyproject.toml", "project/requires-python")
    required = required or needs.hint("pyproject.toml", "tool/poetry/dependencies/python")
    pinned = re.search(rb"\d+\.\d+", needs.hints.get(".python-version", b""))
    python = interpreters.choose(pinned[0].decode() if pinned else "", required)
    venv = f"{shlex.quote(str(python.program))} -I -m venv"  # -I: the repository may have a venv.py
    # Installing pip takes seconds, so it is left out where neither the command nor a script of the project can call it.
    scripts = {os.path.normpath(word) for word in needs.setup.split()} & {*needs.paths}
    callers = re.search(r"(?<!uv )\b(pip3?|make|just|task|poetry)\b", needs.setup)
    wants_pip = callers or any(not is_manifest(path) for path in scripts) or "setup.py" in scripts
    prepare = [f"{venv} {'' if wants_pip else '--without-pip '}{VENV}"]
    uv = _program("uv") if needs.uses("uv", r"^uv\.lock$") else Toolchain()
    old_lock = re.search(rb'lock-version = "(1\.|2\.0)', needs.hints.get("poetry.lock", b""))
    for tool, package in (("uv", "uv"), ("poetry", "'poetry<2'" if old_lock else "poetry")):
        if needs.names(tool) and not (tool == "uv" and uv):
            own = f"{DEPENDENCIES}/{tool}"
            prepare += [f"{venv} {own}", f"{own}/bin/pip install -q {package}", f"ln -s {own}/bin/{tool} {_BIN}"]
    env = {
        "PATH": f"{VENV}/bin",
        "VIRTUAL_ENV": VENV,
        "UV_PROJECT_ENVIRONMENT": VENV,
        "UV_PYTHON": f"{VENV}/bin/python",
    }
    env |= {"UV_PYTHON_DOWNLOADS": "never", "UV_LINK_MODE": "copy", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    return Toolchain(Fittings(python.mounts, env), tuple(prepare), (python.program,)) | (uv or Toolchain())


def _package_manager(needs: Needs, name: str) -> str:
    """The npm package that holds the version of pnpm or Yarn that the project asks for."""
    pinned = re.match(rf"{name}@((\d+)[\w.-]*)", needs.hint("package.json", "packageManager"))
    if name == "pnpm":
        lock = re.match(rb"lockfileVersion: '?([56])", needs.hints.get("pnpm-lock.yaml", b""))
        return f"pnpm@{pinned[1] if pinned else int(lock[1]) + 2 if lock else 10}"
    if int(pinned[2]) > 1 if pinned else ".yarnrc.yml" in needs.paths:
        return f"@yarnpkg/cli-dist@{pinned[1] if pinned else 4}"
    return "yarn@1"


async def _node(needs: Needs) -> Toolchain:
    wanted = needs.uses("node|npm|npx|pnpm|yarn", r"(^|/)package\.json$|test\.[cm]?js$")
    if not wanted or not (node := await _ask("node", "-p", "process.execPath", NODE_OPTIONS="")):
        return Toolchain()
    prefix, npm = node.parent.parent, "lib/node_modules/npm"
    prepare = [f"ln -s {shlex.quote(str(node))} {_BIN}/node"]
    if (prefix / npm).exists():
        prepare += [
            f"ln -s {shlex.quote(f'{prefix}/{npm}/bin/{name}-cli.js')} {_BIN}/{name}" for name in ("npm", "npx")
        ]
    managers = (_package_manager(needs, name) for name in ("pnpm", "yarn") if needs.names(name))
    prepare += [f"npm install --global --ignore-scripts --prefix {DEPENDENCIES} {package}" for package in managers]
    env = {f"npm_config_{name}": "false" for name in ("update_notifier", "audit", "fund", "verify_deps_before_run")}
    env |= {"npm_config_manage_package_manager_versions": "false", "YARN_GLOBAL_FOLDER": f"{DEPENDENCIES}/yarn"}
    env |= {"npm_config_fetch_retry_mintimeout": "1000", "npm_config_fetch_retry_maxtimeout": "5000"}
    if (prefix / "include/node").exists():  # spares native modules a download
        env["npm_config_nodedir"] = str(prefix)
    mounts = narrowly(prefix, f"{node.parent.name}/{node.name}", npm, "lib/*.so*", "include/node")
    return Toolchain(Fittings(mounts, env), tuple(prepare), (node,))


async def _go(needs: Needs) -> Toolchain:
    if not needs.uses("go", r"(^|/)go\.mod$|\.go$") or not (root := await _ask("go", "env", "GOROOT")):
        return Toolchain()
    env = {"PATH": f"{root}/bin", "GOROOT": str(root), "GOPATH": f"{DEPENDENCIES}/go", "GOFLAGS": "-modcacherw"}
    mounts = narrowly(root, "bin", "pkg", "src", "lib", "misc", "go.env", "VERSION")
    programs = [path for name in ("go", "gofmt") if (path := root / "bin" / name).exists()]
    # Some packagers keep the programs elsewhere, and leave only links here.
    mounts += tuple(mount for path in programs for mount in narrowly(path.resolve().parent, path.resolve().name))
    return Toolchain(Fittings(mounts, {**env, "GOCACHE": f"{BUILD_CACHE}/go"}), (), tuple(programs))


async def _rust(needs: Needs) -> Toolchain:
    if not needs.uses("cargo|rustc", r"(^|/)Cargo\.toml$"):
        return Toolchain()
    channel = needs.hint("rust-toolchain.toml", "toolchain/channel")
    channel = channel or needs.hints.get("rust-toolchain", b"").decode(errors="replace").strip()
    ask = functools.partial(_ask, "rustc", "--print", "sysroot", RUSTUP_AUTO_INSTALL="0")
    # A channel may also be a path, which would let the repository choose a program to run on the host.
    pinned = await ask(RUSTUP_TOOLCHAIN=channel) if re.fullmatch(r"\w[\w.-]*", channel) else None
    if not (root := pinned or await ask()):
        return Toolchain()
    env = {"PATH": f"{root}/bin", "CARGO_HOME": f"{DEPENDENCIES}/cargo", "CARGO_TARGET_DIR": f"{BUILD_CACHE}/cargo"}
    prepare = ('mkdir "$CARGO_HOME"', f'printf %s "${CARGO_CONFIG}" >"$CARGO_HOME/config.toml"')
    return Toolchain(Fittings(narrowly(root, "bin", "lib", "libexec"), env), prepare, tuple(root.glob("bin/cargo")))


def _other_programs(needs: Needs) -> list[Toolchain]:
    """Programs such as `just`, which the owner's commands start and the owner installed in their home folder."""
    started = set(re.findall(r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*([\w-]+)(?!\S)", needs.commands))
    started -= {"python", "python3", "node", "go", "cargo", "rustc", "uv"}
    return [found for name in sorted(started) if not shutil.which(name, path=SYSTEM_PATH) and (found := _program(name))]


async def find(needs: Needs) -> Toolchain:
    env = {"PATH": f"{_BIN}:{_PROGRAMS}:{SYSTEM_PATH}", "PLAYWRIGHT_BROWSERS_PATH": f"{DEPENDENCIES}/browsers"}
    found = [Toolchain(Fittings(env=env), (f"mkdir -p {_BIN}",)), *_other_programs(needs)]
    found += await asyncio.gather(asyncio.to_thread(_python, needs), _node(needs), _go(needs), _rust(needs))
    return functools.reduce(operator.or_, found)
