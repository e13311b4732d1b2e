"""Real runtimes from conda-forge, doing real work in a sandbox."""

import asyncio
import contextlib
import signal
import socket
import sys
import time
from pathlib import Path

import pytest

from supervisor.model.proof import RuntimeVersion, Service, Tally
from supervisor.recipe import downloads, runtime_store, runtimes
from supervisor.system.errors import Problem
from tests.proof.projects import Project

pytestmark = [pytest.mark.slow, pytest.mark.download, pytest.mark.external]

SMALL = RuntimeVersion("maven", "3")
C_LIBRARY = """
echo 'int answer() { return 42; }' > answer.cpp
echo 'int answer(); int main() { return answer() != 42; }' > main.cpp
echo 'cmake_minimum_required(VERSION 3.20)
project(p CXX)
add_library(answer STATIC answer.cpp)
add_executable(main main.cpp)
target_link_libraries(main answer)
enable_testing()
add_test(NAME answers COMMAND main)' > CMakeLists.txt
cmake -B build && cmake --build build && ctest --test-dir build
"""
NATIVE_GEM = """
echo 'require "mkmf"; create_makefile("answer")' > extconf.rb
echo '#include <ruby.h>
void Init_answer(void) { rb_define_global_const("ANSWER", INT2FIX(42)); }' > answer.c
ruby extconf.rb; make; bundle --version
ruby -I. -ranswer -ropenssl -ryaml -e 'puts "#{RUBY_VERSION[0, 3]} #{ANSWER}"'
"""
BUN = """bunx --version
bun --print 'new (require("bun:sqlite").Database)().query("SELECT 6 * 7 AS answer").get()'"""
CGO = """
go mod init a; printf 'package main\n// int answer() { return 42; }\nimport "C"\nimport "runtime"\n' > a.go
echo 'func main() { println(runtime.Version()[:6], C.answer()) }' >> a.go; go run .
"""
JAVA = """echo 'class A { public static void main(String[] a) {
    System.out.print(Runtime.version().feature()); } }' > A.java
javac A.java && java A; mvn --version | grep -o 'Java version: 21'"""
GRADLE = """touch settings.gradle; echo 'println "on " + JavaVersion.current()' > build.gradle
gradle --offline --no-daemon -q help"""
DOTNET = """dotnet new console -o a --no-restore; cd a; dotnet restore --source .
dotnet run --no-restore --disable-build-servers"""
PYTHON = """python -m venv /tmp/v; /tmp/v/bin/pip --version
/tmp/v/bin/python -c 'import ssl, sqlite3, sys; print(sys.version_info[:2])'"""

DRIVERS = """import ssl, re, MySQLdb, psycopg2
def test_a():
    loaded = open("/proc/self/maps").read()
    assert re.search("runtimes/.*libpq.so", loaded) and re.search("runtimes/.*libmariadb.so", loaded)
"""


@pytest.fixture
def bare_machine(monkeypatch):
    async def nothing(_):
        return None

    monkeypatch.setattr(runtimes, "_on_machine", nothing)


@pytest.mark.usefixtures("bare_machine")
@pytest.mark.parametrize(
    ("wanted", "script", "expected"),
    [
        ({"python": "3.13"}, PYTHON, "(3, 13)"),
        ({"node": "^24 || >=25"}, "npm init -y; npx -c 'node -p \"process.version.slice(0, 3)\"'", "v24"),
        ({"bun": "1"}, BUN, "answer: 42"),
        ({"deno": "2.x"}, "deno eval 'console.log(6 * 7)'", "42"),
        ({"go": "1.24"}, CGO, "go1.24 42"),
        ({"rust": "1.80"}, "cargo new -q --lib a; cd a; cargo test --offline", "1 passed"),
        ({"ruby": "~> 3.3.0"}, NATIVE_GEM, "3.3 42"),
        ({"php": "^8.2"}, 'php -r \'echo (new PDO("sqlite::memory:"))->query("SELECT 42")->fetch()[0];\'', "42"),
        ({"java": "21", "maven": "3"}, JAVA, "21Java version: 21"),
        ({"java": "21", "gradle": ""}, GRADLE, "on 21"),
        ({"dotnet": "8.0.x"}, DOTNET, "Hello, World!"),
        ({"cmake": ">=3.20"}, C_LIBRARY, "100% tests passed"),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
async def test_each_runtime_builds_and_runs_a_program(stocked, shell, wanted, script, expected):
    chosen = await runtimes.choose(stocked, [RuntimeVersion(*pair) for pair in wanted.items()])
    finished = await shell(chosen.extras, script)
    assert finished.ok and expected in finished.text, finished.text


@pytest.mark.usefixtures("bare_machine")
@pytest.mark.parametrize(
    ("runtime", "files"),
    [
        (
            RuntimeVersion("node", "24"),
            {
                "package.json": '{"scripts": {"test": "node --test"}}',
                "a.test.js": "require('node:test')('a', () => require('assert').match(process.execPath, /runtimes/))",
            },
        ),
        (
            RuntimeVersion("bun"),
            {
                "package.json": '{"scripts": {"test": "bun test"}}',
                "a.test.js": "test('a', () => expect(process.execPath).toContain('runtimes'))",
            },
        ),
        (
            RuntimeVersion("deno"),
            {"deno.json": "{}", "a_test.js": "Deno.test('a', () => { if (!Deno.version.deno) throw Error() })"},
        ),
        (
            RuntimeVersion("go", "1.24"),
            {
                "go.mod": "module a\ngo 1.24\n",
                "a_test.go": 'package a\nimport ("runtime"; "testing")\n'
                'func TestA(t *testing.T) { if runtime.Version()[:6] != "go1.24" { t.Fail() } }\n',
            },
        ),
        (
            RuntimeVersion("rust", "1.80"),
            {
                "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
                "src/lib.rs": '#[test]\nfn a() { assert!(env!("CARGO").contains("runtimes")) }\n',
            },
        ),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
async def test_a_baseline_is_taken_test_by_test_on_a_downloaded_runtime(stocked, mirror, tmp_path, runtime, files):
    project = await Project(stocked, mirror, tmp_path / "api").start(files, runtimes=(runtime,))
    baseline = await project.baseline()
    assert (baseline.tally, baseline.why_no_results) == (Tally(passed=1), ""), baseline


async def test_database_drivers_are_built_where_the_machine_lacks_their_headers(stocked, mirror, tmp_path, monkeypatch):
    monkeypatch.setattr(runtimes, "_HEADERS", tmp_path)
    files = {"requirements.txt": "psycopg2\nmysqlclient\n", "test_a.py": DRIVERS}
    wanted = (RuntimeVersion("libpq"), RuntimeVersion("libmariadb"))
    project = await Project(stocked, mirror, tmp_path / "api").start(files, runtimes=wanted)
    baseline = await project.baseline()
    assert (baseline.tally, baseline.why_no_results) == (Tally(passed=1), ""), baseline


@pytest.mark.usefixtures("bare_machine")
async def test_the_size_is_known_before_anything_is_downloaded(home):
    wanted = [RuntimeVersion("python", ">=3.12"), RuntimeVersion("node", "99")]
    missing = await downloads.missing(home, wanted, [Service("postgres", "16-alpine"), Service("kafka")])
    assert missing.titles == ("Python 3.12", "PostgreSQL 16")
    assert 40e6 < missing.size < 200e6
    assert [sentence.partition(" for")[0] for sentence in missing.unavailable] == ["conda-forge has no Node 99"]
    assert not list(runtime_store.folder(home).iterdir())
    assert "rattler" not in sys.modules
    with pytest.raises(Problem, match="conda-forge has no Node 99 for this machine"):
        await runtimes.choose(home, wanted[1:])


async def test_an_entry_is_read_only_shared_mended_and_freed(home, shell, monkeypatch):
    installed = await runtime_store.ensure(home, runtimes.package(SMALL))
    entry, launcher = installed.lease.entry, installed.lease.entry / "bin/mvn"
    assert "Read-only" in (await shell(installed.extras, f"echo >> {installed.inside}/bin/mvn")).text
    whole = launcher.read_bytes()
    launcher.write_text("")
    assert (await runtime_store.ensure(home, runtimes.package(RuntimeVersion("maven", ">=3.1")))).lease.entry == entry
    assert launcher.read_bytes() == whole

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://owner:swordfish@127.0.0.1:{closed.getsockname()[1]}")
        extras = (await runtime_store.ensure(home, runtimes.package(SMALL))).extras  # needs no network
        with pytest.raises(Problem, match="Deno 2 could not be downloaded from conda-forge") as failure:
            await runtime_store.ensure(home, runtimes.package(RuntimeVersion("deno", "2")))
        assert "swordfish" not in str(failure.value)
        [sentence] = (await downloads.missing(home, [], [Service("redis")])).unavailable
        assert sentence.startswith("This machine lacks Redis, and conda-forge could not be reached: ")

    del installed, failure
    assert runtime_store.unneeded(home, time.time() + 1) == []  # a sandbox may still show it
    del extras
    assert runtime_store.unneeded(home, time.time() - 60) == []
    assert runtime_store.unneeded(home, time.time() + 1) == [entry]


_SUPERVISOR = """
import asyncio, sys
from pathlib import Path
from supervisor.model.proof import RuntimeVersion
from supervisor.recipe import runtime_store, runtimes
from supervisor.system.home import Home
asyncio.run(runtime_store.ensure(Home(Path(sys.argv[1])), runtimes.package(RuntimeVersion("deno", "2"))))
"""


def _working_in(root):
    for link in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (link / "cwd").readlink().is_relative_to(root):
                return True
    return False


async def test_a_kill_in_mid_download_leaves_nothing_half_made(home, shell):
    supervisor = await asyncio.create_subprocess_exec(sys.executable, "-c", _SUPERVISOR, str(home.root))
    async with asyncio.timeout(120):
        while not list(home.root.glob("scratch/*/packages/*")):
            await asyncio.sleep(0.01)
        assert _working_in(home.root)
        supervisor.kill()
        assert await supervisor.wait() == -signal.SIGKILL
        while _working_in(home.root):
            await asyncio.sleep(0.05)
    assert not list(runtime_store.folder(home).iterdir())
    installed = await runtime_store.ensure(home, runtimes.package(RuntimeVersion("deno", "2")))
    assert (await shell(installed.extras, "deno --version")).text.startswith("deno 2.")
