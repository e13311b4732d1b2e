"""Real servers from conda-forge, reached from real sandboxes."""

import asyncio
import contextlib
import os
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from supervisor.git.workspace import SandboxExtras
from supervisor.model.proof import Service
from supervisor.recipe import network, services
from supervisor.system.errors import Problem

pytestmark = [pytest.mark.slow, pytest.mark.download, pytest.mark.external]

POSTGRES = Service("postgres", "16", "shop", "swordfish", "shop_test", 5433)
AWKWARD = "a'b\"c`d\\e $(touch x); --é %s :v"
SQL = 'psql -XAtq "$1" -c "$2"'


async def said(running):
    finished = await running
    assert finished.ok, finished.complaint
    return finished.text.strip()


async def test_postgres_has_the_login_pgvector_and_data_that_lasts_for_one_block(stocked, shell):
    url = services.url(POSTGRES)
    async with services.running(stocked, [POSTGRES]) as extras:
        who = "SELECT current_user, current_database(), current_setting('server_version_num')::int / 10000"
        assert await said(shell(extras, SQL, url, who)) == "shop|shop_test|16"
        await said(shell(extras, SQL, url, "CREATE EXTENSION vector; CREATE TABLE t AS SELECT '[3,4]'::vector AS v"))
        assert await said(shell(extras, "psql -XAtc \"SELECT v <-> '[0,0]' FROM t\"")) == "5"
        assert (
            await said(
                shell(extras, "createdb -h db test_shop; psql -h localhost -XAtc \"SELECT upper('é')\" test_shop")
            )
            == "É"
        )
        wrong = await shell(extras, SQL, url.replace("swordfish", "guess"), "SELECT 1")
        assert "password authentication failed" in wrong.text
    async with services.running(stocked, [POSTGRES]) as extras:
        assert await said(shell(extras, SQL, url, "SELECT to_regclass('t') IS NULL")) == "t"


async def test_two_parts_share_a_port_and_two_runs_share_nothing(stocked, shell):
    both = [Service("postgres", "16"), Service("postgres", database="reports")]
    async with services.running(stocked, both) as first, services.running(stocked, both) as second:
        await said(shell(first, SQL, services.url(both[1]), "CREATE TABLE t ()"))
        for extras, expected in ((first, "f"), (second, "t")):
            assert await said(shell(extras, SQL, services.url(both[1]), "SELECT to_regclass('t') IS NULL")) == expected


@pytest.mark.parametrize(
    ("service", "script", "expected"),
    [
        (
            Service("postgres", "16", AWKWARD, f"{AWKWARD}\n\\q", AWKWARD),
            'psql -XAtq "$4" -c "SELECT current_user || current_database()"',
            AWKWARD * 2,
        ),
        (
            Service("mysql", "", AWKWARD[:-3], f"{AWKWARD};\nx", AWKWARD, 3307),
            """for host in 127.0.0.1 localhost; do
                mysql --default-character-set=utf8mb4 --ssl-mode=DISABLED -h $host -u "$1" \
                    -p"$2" -D "$3" -Nrse 'SELECT database()' 2>&1 | grep -v Warning
            done
            mysql -h 127.0.0.1 -u "$1" -pguess 2>&1 | grep -o 'Access denied'""",
            f"{AWKWARD}\n{AWKWARD}\nAccess denied",
        ),
        (
            Service("redis", "7", "o'brien", f"--{AWKWARD}\nport 1", port=6380),
            'redis-cli -p 6380 --no-auth-warning --user "$1" --pass "$2" ACL WHOAMI; redis-cli -p 6380 PING',
            "o'brien\nNOAUTH Authentication required.",
        ),
    ],
    ids=["postgres", "mysql", "redis"],
)
async def test_names_and_passwords_stay_text(stocked, shell, service, script, expected):
    async with services.running(stocked, [service]) as extras:
        login = (service.user, service.password, service.database, services.url(service))
        assert await said(shell(extras, script, *login)) == expected


@pytest.mark.parametrize(
    ("service", "script", "expected"),
    [
        (Service("postgres"), """psql -XAtqc "CREATE EXTENSION vector; SELECT 'a' < 'B'\"""", "t"),
        (Service("postgres", "12.4-alpine", password="x"), "psql -XAtc 'SHOW server_version'", "12."),
        (Service("redis", "6", password="x"), "REDISCLI_AUTH=x redis-cli PING", "PONG"),
        (Service("mysql", "9"), "mysql -u root -Nse 'SELECT version()'", "9."),
    ],
    ids=["newest postgres", "old postgres", "old redis", "newest mysql"],
)
async def test_other_versions_start_too(stocked, shell, service, script, expected):
    async with services.running(stocked, [service]) as extras:
        assert (await said(shell(extras, script))).startswith(expected)


async def test_a_server_that_is_shut_down_comes_back(stocked, shell):
    async with services.running(stocked, [Service("redis")]) as extras:
        again = "redis-cli SHUTDOWN; for _ in {1..200}; do redis-cli PING 2>/dev/null && break; sleep 0.05; done"
        assert (await said(shell(extras, again))).endswith("PONG")


async def test_services_work_beside_the_proxy_and_leave_commands_as_they_were(stocked, shell):
    async with services.running(stocked, [Service("redis")]) as extras, network.opened(stocked, ("a.test",)) as opened:
        proxied = f"exec 3<>/dev/tcp/127.0.0.1/{network.PORT}; printf 'CONNECT b.test:443 HTTP/1.1\\r\\n\\r\\n' >&3"
        answer = await said(shell(opened.extras | extras, f"redis-cli PING; {proxied}; head -c 12 <&3"))
        assert answer == "PONG\nHTTP/1.1 403"
        assert await said(shell(extras, "yes | head -1; echo ${PIPESTATUS[0]}")) == "y\n141"


async def test_a_superuser_is_still_inside_a_sandbox(stocked, shell, tmp_path):
    (canary := tmp_path / "canary").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as machine:
        probe = f"""grep CapEff /proc/self/status; cat {canary}; touch /workspace/data/x && echo wrote
            touch /workspace/runtimes/*/files/x && echo wrote; touch /workspace/services/*/x && echo wrote
            (exec 3<>/dev/tcp/127.0.0.1/{machine.getsockname()[1]}) && echo reached; true"""
        through_server = (
            f"CREATE TABLE t (x text); COPY t FROM PROGRAM $$bash -c '{probe}' | tr -d '\t'$$; SELECT x FROM t"
        )
        async with services.running(stocked, [POSTGRES]) as extras:
            assert await said(shell(extras, SQL, services.url(POSTGRES), through_server)) == f"CapEff:{0:016}"
            assert await said(shell(extras, 'bash -c "$1" 2>/dev/null', probe)) == f"CapEff:\t{0:016}"
            assert "refused" in (await shell(SandboxExtras(), f"exec 3<>/dev/tcp/127.0.0.1/{POSTGRES.port}")).text


async def test_a_server_that_cannot_start_stops_the_work(stocked):
    with pytest.raises(Problem, match=r"PostgreSQL could not start, so nothing was run: .*pg_shop.* is reserved"):
        async with services.running(stocked, [Service("redis"), Service("postgres", "16", "pg_shop")]):
            pytest.fail("the work ran")
    assert not _servers_of(stocked.root)


_SUPERVISOR = """
import asyncio, os, sys
from pathlib import Path
from guards import forwarder
from guards.sandbox import Policy
from supervisor.model.proof import Service
from supervisor.recipe import services
from supervisor.sandbox import sandboxed
from supervisor.system.home import Home

async def main():
    wanted = [Service("postgres", "16"), Service("redis"), Service("mysql")]
    async with services.running(Home(Path(sys.argv[1])), wanted) as extras:
        script = "psql -XAtc 'SELECT 1'; redis-cli PING; mysql -h 127.0.0.1 -u root -Nse 'SELECT 2'"
        policy = Policy(extras.mounts, {**extras.env, "PATH": extras.env["PATH"] + ":/usr/bin:/bin"})
        finished = await sandboxed.run(policy, [*extras.launcher, "bash", "-ec", script], timeout=60, cwd="/")
        print(os.getuid(), *finished.text.split(), finished.stderr.decode(), flush=True)
        await asyncio.sleep(600)

asyncio.run(main())
"""


def _servers_of(root):
    """Every process in a sandbox that has a folder of this home mounted."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            mounts = (process / "mountinfo").read_text().splitlines()
            if any(f"/{root.name}/scratch/" in line and "/workspace/sockets" in line for line in mounts):
                found.append(int(process.name))
    return found


async def _serves_then_dies_whole(root, uid, *launcher):
    supervisor = await asyncio.create_subprocess_exec(
        *launcher, sys.executable, "-c", _SUPERVISOR, str(root), stdout=asyncio.subprocess.PIPE
    )
    try:
        assert (await supervisor.stdout.readline()).decode().split() == [str(uid), "1", "PONG", "2"]
        assert len(_servers_of(root)) > 3
    finally:
        with contextlib.suppress(ProcessLookupError):
            supervisor.kill()
        await supervisor.wait()
    async with asyncio.timeout(30):
        while _servers_of(root):
            await asyncio.sleep(0.05)


async def test_nothing_outlives_a_killed_supervisor(stocked):
    await _serves_then_dies_whole(stocked.root, os.getuid())


# Root's own folders may be closed to others, so in a private mount namespace each such folder gets an open stand-in
# that holds only the paths that we need.
_AS_NOBODY = """
shelf=$1; IFS=: read -ra needed <<<"$2"; shift 2
for i in "${!needed[@]}"; do mkdir "$shelf/$i"; mount --bind "${needed[i]}" "$shelf/$i"; done
mount -t tmpfs -o mode=755 none ~root
for i in "${!needed[@]}"; do mkdir -p "${needed[i]}"; mount --bind "$shelf/$i" "${needed[i]}"; done
cd "$PWD"
exec setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/nonexistent "$@"
"""


async def test_an_ordinary_user_gets_the_same(stocked):
    if os.getuid():
        return await _serves_then_dies_whole(stocked.root, os.getuid())
    async with services.running(stocked, [Service("postgres", "16"), Service("redis"), Service("mysql")]) as extras:
        entries = [mount.source for mount in extras.mounts if mount.target.startswith("/workspace/runtimes/")]
    folder = Path(tempfile.mkdtemp())
    try:
        (folder / "nobody/runtimes").mkdir(parents=True)
        script = 'cp -a "${@:2}" "$1/nobody/runtimes" && chown -R 65534:65534 "$1"'
        assert not await (await asyncio.create_subprocess_exec("bash", "-c", script, "bash", folder, *entries)).wait()
        needed = ":".join(dict.fromkeys((sys.base_prefix, str(Path.cwd()), sys.prefix)))
        launcher = ("unshare", "--mount", "bash", "-ec", _AS_NOBODY, "bash", str(folder), needed)
        return await _serves_then_dies_whole(folder / "nobody", 65534, *launcher)
    finally:
        shutil.rmtree(folder)
