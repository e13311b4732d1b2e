"""./start as on a Mac, but for `uname`: an ordinary user, the real image and a real Podman. .ci/container runs this."""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from bot.demo.stage import KEY, TOKEN
from bot.demo.telegram import OWNER
from tests import repos
from tests.local.server import FakeLocalModel
from tests.night import CALC, FIX_HALF, bash, eventually, finish, staged
from tests.packaging.commands import succeed
from tests.packaging.project import assert_is_the_whole_demo, copy_work_tree

WORK = Path(os.environ["TEST_CONTAINER_WORK"])
HOME = WORK / "Users" / "owner"
CLONE, API, SETTINGS = HOME / "nightwarden", HOME / "code" / "api", HOME / ".nightwarden" / "settings.env"
UID, GID = 501, 20  # those of a Mac's first user
SECONDS = 1800

GIT_SETTINGS = {
    ".gitconfig": '[user]\nname = Owner\nemail = me@example.com\n[includeIf "gitdir:~/code/"]\npath = .git-work\n',
    ".git-work": "[user]\nemail = work@example.com\n",
}
WORKFLOW = """
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    services:
      db: {image: "postgres:16", env: {POSTGRES_PASSWORD: shop}, ports: ["5432:5432"]}
    steps:
      - uses: actions/checkout@v4
      - run: python -m unittest
"""
WITH_POSTGRES = {
    ".github/workflows/ci.yml": WORKFLOW,
    # The table is made each time, so the test passes only on a fresh database.
    "tests/test_database.py": (
        "import subprocess, unittest\n\n\nclass Case(unittest.TestCase):\n    def test_database(self):\n"
        '        subprocess.run(["psql", "-c", "CREATE TABLE t ()"], check=True)\n'
    ),
}


@pytest.fixture(autouse=True)
def mac():
    shutil.rmtree(HOME, ignore_errors=True)
    copy_work_tree(CLONE)
    repos.commit(API, CALC | WITH_POSTGRES)
    repos.write(HOME, GIT_SETTINGS | {"bin/uname": "#!/bin/sh\necho Darwin\n", ".nightwarden/settings.env": ""})
    (HOME / "bin/uname").chmod(0o755)
    succeed("chown", "-R", f"{UID}:{GID}", HOME, WORK / "engine.sock")
    yield
    succeed("podman", "rm", "--all", "--force", "--time", "0")
    succeed("podman", "volume", "rm", "--all", "--force")


def as_the_owner(**settings):
    env = {
        "PATH": f"{HOME}/bin:/usr/bin:/bin",
        "HOME": str(HOME),
        "TZ": "Asia/Kolkata",
        "CONTAINER_ENGINE": "podman",
        "CONTAINER_HOST": f"unix://{WORK}/engine.sock",
        "BASE_IMAGE": "localhost/base",
    }
    return {"env": env | settings, "cwd": HOME, "user": UID, "group": GID, "extra_groups": []}


async def start(*arguments, code=0, **settings):
    options = {"input": "", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": SECONDS}
    done = await asyncio.to_thread(subprocess.run, [CLONE / "start", *arguments], **options, **as_the_owner(**settings))
    assert done.returncode == code, done.stdout
    return done.stdout


async def podman(*arguments):
    """Not on the event loop, where the stand-ins must go on answering."""
    return await asyncio.to_thread(subprocess.run, ["podman", *arguments], capture_output=True, text=True)


async def inspected():
    return json.loads((await podman("container", "inspect", "nightwarden")).stdout)[0]


async def health():
    """Runs the image's own check now, and gives its exit code and words."""
    await podman("healthcheck", "run", "nightwarden")
    state = (await inspected())["State"]
    last = (state.get("Health") or state["Healthcheck"])["Log"][-1]
    return last["ExitCode"], last["Output"]


def configure(night, **settings):
    addresses = {"TELEGRAM_API_URL": night.telegram.url, "ANTHROPIC_BASE_URL": night.model.url}
    settings |= {name: url.replace("127.0.0.1", "host.containers.internal") for name, url in addresses.items()}
    SETTINGS.write_text("".join(f"NIGHTWARDEN_{name}={value}\n" for name, value in settings.items()))


async def test_the_demo_builds_the_image_and_the_next_command_does_not():
    assert_is_the_whole_demo(await start("demo"))
    assert "Building" not in await start("--help")


async def test_a_night_with_postgres_lands_as_the_owner(tmp_path):
    async with staged(tmp_path) as night, FakeLocalModel(lambda _: "OK", tells="ollama") as ollama:
        configure(night, TELEGRAM_TOKEN=TOKEN, OWNER_ID=OWNER)
        await start("service", NIGHTWARDEN_ANTHROPIC_API_KEY=KEY)

        async def ask(text, wanted):
            """With time for a download."""
            mark = night.mark
            night.telegram.say(text)
            return await night.see(wanted, mark, SECONDS)

        assert "PostgreSQL 16" in (await ask("/add ~/code/api", "Added")).text
        assert "2 pass" in (await ask("/trust api", lambda each: "Setting up" not in each.text)).text
        fix = bash("psql -c 'SELECT 1' && sed -i 's|a // 2|a / 2|' calc.py")
        await night.queue("Fix half", [fix, FIX_HALF[1], finish()])
        await night.press(await ask("/now", "#1 Proven"), "Approve", "Landed")

        landed = succeed("git", "-C", API, "log", "-1", "--format=%an <%ae> %ai", **as_the_owner()).strip()
        assert landed.startswith("Owner <work@example.com>") and landed.endswith("+0530")
        assert "a / 2" in (API / "calc.py").read_text()
        assert {(path.lstat().st_uid, path.lstat().st_gid) for path in API.rglob("*")} == {(UID, GID)}
        await ask("/timezone", "Asia/Kolkata")

        on_localhost = ollama.url.replace("127.0.0.1", "localhost")
        report = await start("doctor", NIGHTWARDEN_ANTHROPIC_API_KEY=KEY, NIGHTWARDEN_LOCAL_URLS=on_localhost)
        assert "Local answers" in report and "api's checks run" in report
        assert "already running" in await start("run", code=78)

        assert await health() == (0, "")
        night.telegram.down = True
        await podman("exec", "nightwarden", "touch", "-d", "4 minutes ago", "/data/last-poll")
        assert await health() == (1, "The bot has not reached Telegram in the last 3 minutes.")

        await podman("stop", "nightwarden")
        assert (await inspected())["State"]["ExitCode"] == 0


async def test_a_typed_token_is_kept_outside_and_a_refused_one_causes_no_restarts(tmp_path):
    async with staged(tmp_path) as night:
        configure(night)
        assert "no bot token yet" in await start("service", code=1)
        first = await asyncio.create_subprocess_exec(
            CLONE / "start", "run", stdin=subprocess.PIPE, stdout=subprocess.PIPE, **as_the_owner()
        )
        first.stdin.write(f"{TOKEN}\n".encode())
        await asyncio.wait_for(first.stdout.readuntil(b"?start="), SECONDS)
        await podman("stop", "--all")
        assert await first.wait() == 0 and TOKEN in SETTINGS.read_text()

        night.telegram.token, night.telegram.calls = "1:revoked", []
        await start("service")
        await eventually(lambda: night.telegram.calls)
        async with asyncio.timeout(120):
            while "needs something fixed" not in (await health())[1]:
                await asyncio.sleep(1)
        container = await inspected()
        assert (container["State"]["Running"], container["RestartCount"]) == (True, 0)
        assert night.telegram.calls == ["getMe"]
        assert "Telegram refused the bot token" in (await podman("logs", "nightwarden")).stderr


async def test_the_tests_run_in_a_container_too():
    assert " passed" in await start("test", "-q", "-n", "0", "tests/nights/test_boundaries.py")
