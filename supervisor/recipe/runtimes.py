"""Chooses the runtimes that a recipe names: the machine's own if they fit, or else conda-forge's."""

import asyncio
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from guards.sandbox import SYSTEM_PATH
from supervisor.git.workspace import SandboxExtras
from supervisor.languages.python import interpreters
from supervisor.languages.toolchain import ask_for_path
from supervisor.model.proof import RuntimeVersion
from supervisor.recipe import runtime_store, versions
from supervisor.recipe.runtime_store import Package
from supervisor.recipe.versions import Version, VersionSpan
from supervisor.system import process
from supervisor.system.errors import Problem
from supervisor.system.home import Home


@dataclass(frozen=True)
class _Runtime:
    title: str
    packages: str  # conda-forge's; the version is that of the first
    programs: str  # patterns for what goes on the PATH
    version_command: str
    series_length: int = 1
    preferred: str = ""  # for a range, the releases to try before the newest: most packages have builds for these
    location: str | None = None  # where its language looks, under the prefix; without one, only /usr's will do
    env: Mapping[str, str] = field(default_factory=dict)  # {} stands for the prefix
    companions: str = ""
    with_dependencies: bool = True
    libraries: str = ""
    header: str = ""  # for a C library: the machine has it if this is under /usr/include


_HEADERS = Path("/usr/include")
_COMPILERS = "c-compiler cxx-compiler make pkg-config"
_CGO_ENV = {"CGO_ENABLED": "1", "CC": "cc", "CXX": "c++"}  # as in the official build: SQLite and -race need it
_DOTNET_ENV = {
    "DOTNET_ROOT": "{}/lib/dotnet",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
    "DOTNET_LTTNG": "0",
}
_MYSQL_ENV = {
    "MYSQLCLIENT_CFLAGS": "-I{0}/include/mariadb",
    "MYSQLCLIENT_LDFLAGS": "-L{0}/lib/mariadb -Wl,-rpath,{0}/lib/mariadb -lmariadb",
}
_RUNTIMES = {
    "python": _Runtime(
        "Python",
        "python",
        "python python3 python3-config python3.?? python3.[6-9]",
        "",
        2,
        "3.12 3.13 3.11",
        "bin/python3",
    ),
    "node": _Runtime(
        "Node", "nodejs", "node npm npx", "node --version", 1, "22 24 20", "bin/node", {"npm_config_nodedir": "{}"}
    ),
    # conda-forge's build looks for SQLite under a name that no package gives it.
    "bun": _Runtime("Bun", "bun", "bun bunx", "bun --version", location="bin/bun", libraries="sqlite3=libsqlite3.so"),
    "deno": _Runtime("Deno", "deno", "deno", "deno --version", location="bin/deno"),
    "go": _Runtime("Go", "go-nocgo", "go gofmt", "go version", 2, location="go", env=_CGO_ENV, companions="cc"),
    "rust": _Runtime("Rust", "rust", "cargo* rustc rustdoc rustfmt", "rustc --version", 2, "", "", companions="cc"),
    # Ruby builds gems with the very compiler that built it.
    "ruby": _Runtime(
        "Ruby",
        f"ruby {_COMPILERS}",
        "ruby gem bundle* rake irb erb make pkg-config *-conda-linux-*",
        "ruby --version",
        2,
        "3.4 3.3",
    ),
    "php": _Runtime("PHP", "php", "php* phar*", "php --version", 2, "8.4 8.3"),
    "java": _Runtime(
        "Java", "openjdk", "java* jar* jshell keytool", "javac -version", 1, "21 17", env={"JAVA_HOME": "{}/lib/jvm"}
    ),
    # Their one dependency is a Java of any version, which must not replace the project's.
    "maven": _Runtime("Maven", "maven", "mvn", "mvn --version", companions="java", with_dependencies=False),
    "gradle": _Runtime("Gradle", "gradle", "gradle", "gradle --version", companions="java", with_dependencies=False),
    "dotnet": _Runtime(
        ".NET",
        "dotnet-sdk dotnet-runtime dotnet-aspnetcore",
        "dotnet",
        "dotnet --version",
        env=_DOTNET_ENV,
        libraries="libicu*.so.* libstdc++.so.6 libgcc_s.so.1",
    ),
    "cmake": _Runtime("CMake", "cmake", "cmake ctest cpack", "cmake --version", companions="cc"),
    "cc": _Runtime(
        "a C compiler",
        _COMPILERS,
        "cc c++ cpp gcc g++ ar as ld nm ranlib strip make pkg-config *-conda-linux-*",
        "c++ --version",
        series_length=0,
    ),
    # What the database drivers that come as source are built against.
    "libpq": _Runtime("libpq", "libpq", "pg_config", "", 0, env={"LDFLAGS": "-Wl,-rpath,{}/lib"}, header="libpq-fe.h"),
    "libmariadb": _Runtime("libmariadb", "mariadb-connector-c", "", "", 0, env=_MYSQL_ENV, header="mysql.h"),
}
NAMES = tuple(_RUNTIMES)


@dataclass(frozen=True)
class Chosen:
    """A project's runtimes, as its sandboxes get them."""

    locations: Mapping[str, Path]  # for the languages
    extras: SandboxExtras  # of the downloaded ones
    programs: tuple[Path, ...]  # the downloaded programs, on this machine


def title(wanted: RuntimeVersion) -> str:
    runtime = _RUNTIMES.get(wanted.name)
    return f"{runtime.title if runtime else wanted.name} {wanted.version}".strip()


def _modern(name: str, version: Version) -> Version:
    """Java 8 also calls itself 1.8."""
    return version[1:] if name == "java" and version[:1] == (1,) and version[1:] else version


def package(wanted: RuntimeVersion) -> Package:
    """A pin such as Node 22.12 is met by a later 22 as well. conda-forge does not have every release."""
    if not (runtime := _RUNTIMES.get(wanted.name)):
        raise Problem(f"There is no runtime called {wanted.name[:80]}. These exist: {', '.join(NAMES)}.")
    try:
        fitting = versions.parse(wanted.version)
    except Problem as problem:
        raise Problem(f"{runtime.title}: {problem}") from None
    if pin := _modern(wanted.name, versions.pinned(wanted.version)):
        release = versions.series(pin[: runtime.series_length or 1])
        fitting, spans = (release & VersionSpan(pin),), [versions.series(pin), release]
    else:
        preferred = (versions.series(versions.numbers(each)) for each in runtime.preferred.split())
        spans = [*(release & span for release in preferred for span in fitting), *reversed(fitting)]
    main, *others = runtime.packages.split()
    choices = dict.fromkeys((f"{main} {span.for_conda}", *others) for span in spans if not span.empty)
    return Package(
        wanted.name,
        runtime.title,
        wanted.version,
        tuple(choices),
        tuple(runtime.programs.split()),
        fitting,
        runtime.series_length,
        runtime.with_dependencies,
        tuple(runtime.libraries.split()),
    )


async def _version_of(command: str, env: Mapping[str, str]) -> Version:
    program, *arguments = command.split()
    if not (path := shutil.which(program, path=env.get("PATH"))):
        return ()
    said = await process.run([path, *arguments], env=env, timeout=60, merge_output=True)
    # Java prints a notice of its options first.
    return versions.numbers(said.text.split("Picked up ")[-1]) if said.ok else ()


def _own_python(wanted: Package) -> Path | None:
    """Any release of the right minor version will do."""
    pin = versions.pinned(wanted.asked)
    spans = (versions.series(pin[:2]),) if pin else wanted.fitting
    for python in interpreters.installed():
        overlaps = (span & versions.series(python.version) for span in spans if python.version not in span.excluded)
        if any(not overlap.empty for overlap in overlaps):
            return python.program
    return None


async def _on_machine(wanted: Package) -> Mapping[str, Path] | None:
    """None if the machine has none that fits. Otherwise its location, unless its language finds it unaided."""
    runtime = _RUNTIMES[wanted.name]
    if runtime.header:
        return {} if any(any(_HEADERS.glob(folder + runtime.header)) for folder in ("", "*/")) else None
    if wanted.name == "python":
        python = await asyncio.to_thread(_own_python, wanted)
        return {"python": python} if python else None
    if wanted.name == "rust" and (pin := versions.pinned(wanted.asked)):
        rustup = {"RUSTUP_AUTO_INSTALL": "0", "RUSTUP_TOOLCHAIN": versions.dotted(pin)}
        root = await ask_for_path("rustc", "--print", "sysroot", **rustup)
        if root and await _version_of("rustc --version", {"PATH": f"{root}/bin"}) in versions.series(pin):
            return {"rust": root}
    if runtime.location is None:
        program = shutil.which(runtime.version_command.split()[0], path=SYSTEM_PATH)
        if not program or not Path(program).resolve().is_relative_to("/usr"):
            return None
        if wanted.fitting == (VersionSpan(),):  # some take a second to say their version
            return {}
        env = {"PATH": SYSTEM_PATH, "HOME": str(Path.home())}
    else:
        env = {**os.environ, "RUSTUP_AUTO_INSTALL": "0", "GOTOOLCHAIN": "local"}
    version = _modern(wanted.name, await _version_of(runtime.version_command, env))
    return {} if version and any(version in span for span in wanted.fitting) else None


async def survey(wanted: Sequence[RuntimeVersion]) -> tuple[dict[str, Path], list[Package]]:
    """Where the machine's fitting runtimes are, and the packages for those that it lacks."""
    packages = {each.name: package(each) for each in wanted}
    for companion in [companion for name in packages for companion in _RUNTIMES[name].companions.split()]:
        packages.setdefault(companion, package(RuntimeVersion(companion)))
    found = await asyncio.gather(*map(_on_machine, packages.values()))
    locations = {name: path for each in found if each for name, path in each.items()}
    return locations, [each for each, own in zip(packages.values(), found, strict=True) if own is None]


async def choose(home: Home, wanted: Sequence[RuntimeVersion]) -> Chosen:
    locations, lacking = await survey(wanted)
    extras, programs = SandboxExtras(), list[Path]()
    if any(each.name == "dotnet" for each in wanted):
        # By default .NET maps a file of terabytes, and the sandbox's limit on a file's size kills it.
        extras = SandboxExtras(env={"DOTNET_EnableWriteXorExecute": "0"})
    for each in lacking:
        runtime, installed = _RUNTIMES[each.name], await runtime_store.ensure(home, each)
        env = {name: value.format(installed.prefix) for name, value in runtime.env.items()}
        if runtime.libraries:
            env["LD_LIBRARY_PATH"] = f"{installed.inside}/lib"
        extras |= installed.extras | SandboxExtras(env=env)
        programs += sorted(path for path in (installed.lease.entry / "bin").iterdir() if path.exists())
        if runtime.location is not None:
            locations[each.name] = Path(installed.prefix, runtime.location)
    return Chosen(locations, extras, tuple(programs))
