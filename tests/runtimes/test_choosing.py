"""Versions, and what is chosen for them. Nothing here downloads."""

import contextlib
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.languages.toolchain import Needs
from supervisor.model.proof import RuntimeVersion, Service
from supervisor.recipe import downloads, runtimes, services, toolchains, versions
from supervisor.system.errors import Problem
from supervisor.system.home import Home
from tests.proof.projects import need


@pytest.mark.parametrize(
    ("text", "allowed", "refused"),
    [
        ("3.13", "3.13.0 3.13.9", "3.1 3.12.9 3.14"),
        ("\ufeff V20.11.1\r\n", "20.11.1", "20.11.0 20.11.2"),
        ("20.x", "20.0 20.19.1", "21 2.0"),
        ("==3.11.*", "3.11.4", "3.12"),
        (">=3.10,<3.13", "3.10 3.12.9", "3.9 3.13"),
        (">= 18 < 23", "18 22.9", "17.9 23"),
        (">3.9", "3.9.1 4", "3.9"),
        ("<=3.11", "3.11.7", "3.12"),
        (">=3.8, !=3.9.*", "3.8 3.10", "3.9.2"),
        ("^20.9 || >=22", "20.9 20.20 22 30", "20.8 21"),
        ("^7.4|^8.1", "7.4 8.3", "8.0 9"),
        ("^0.5", "0.5.9", "0.6"),
        ("~3.11", "3.11.9", "3.12"),
        ("~> 3.3", "3.3 3.4", "3.2 4"),
        ("~=3.11.2", "3.11.5", "3.11.1 3.12"),
        ("18 - 20", "18 20.9", "17 21"),
        ("ruby-3.3", "3.3.6", "3.4"),
        ("16-alpine", "16.4", "17"),
        *((word, "1 99", "") for word in ("", "*", "Stable", "lts/*", "lts/iron", "nightly-2024-05-01")),
    ],
)
def test_ranges_are_read_as_projects_mean_them(text, allowed, refused):
    spans = versions.parse(text)
    asked = (*allowed.split(), *refused.split())
    assert [each for each in asked if any(versions.numbers(each) in span for span in spans)] == allowed.split()


@pytest.mark.parametrize("text", ["${{ matrix.node }}", ">=4,<3", "other::3.13", "3.13[channel=other]", "1" * 300])
def test_what_is_no_range_is_refused(text):
    with pytest.raises(Problem, match=r"Python: .* is not a version"):
        runtimes.package(RuntimeVersion("python", text))


@given(st.text("0123456789.x*^~<>=!|, -v:[]/ab\n", max_size=20))
def test_only_numbers_and_signs_reach_the_solver(text):
    with contextlib.suppress(Problem):
        for (spec,) in runtimes.package(RuntimeVersion("node", text)).choices:
            assert set(spec.removeprefix("nodejs ").replace("a0", "")) <= set("0123456789.<>=!,*")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("python", ">=3.9", "python >=3.12,<3.13.0a0"),
        ("python", ">=3.14", "python >=3.14"),
        ("node", ">=23", "nodejs >=24,<25.0a0"),
        ("java", "1.8", "openjdk >=8,<9.0a0"),
    ],
)
def test_a_range_gets_a_well_supported_release_first(name, text, expected):
    assert runtimes.package(RuntimeVersion(name, text)).choices[0][0] == expected


@pytest.mark.parametrize(
    ("wanted", "downloaded"), [("", False), ("22", False), ("22.3", False), ("22.12", True), (">=23", True)]
)
async def test_the_machines_own_runtime_is_used_if_it_fits(tmp_path, monkeypatch, wanted, downloaded):
    (tmp_path / "node").write_text("#!/bin/sh\necho v22.5.1\n")
    (tmp_path / "node").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    _, lacking = await runtimes.survey([RuntimeVersion("node", wanted)])
    assert [package.name for package in lacking] == ["node"] * downloaded


async def test_our_own_python_needs_no_download_whatever_its_patch(home):
    ours = RuntimeVersion("python", f"3.{sys.version_info.minor}.99")
    assert await downloads.missing(home, [ours], []) == downloads.Downloads()
    assert (await runtimes.choose(home, [ours])).locations["python"].exists()


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("PostgreSQL", "postgres"),
        ("pgvector/pgvector:pg16", "postgres"),
        ("registry.test:5000/library/postgres:16@sha256:ab", "postgres"),
        ("valkey/valkey", "redis"),
        ("mariadb:11", "mysql"),
        ("postgis/postgis", None),
        ("rediscommander/redis-commander", None),
    ],
)
def test_images_are_recognised(name, kind):
    assert services.kind_of(name) == kind


@pytest.mark.parametrize(
    ("wanted", "mention"),
    [
        ([Service("mongodb")], "needs the service mongodb, which I cannot start"),
        ([Service("redis", port=80)], "Redis cannot listen on port 80"),
        ([Service("redis", port=5432), Service("postgres")], "Redis and PostgreSQL cannot both have port 5432"),
        ([Service("mysql", password="a"), Service("mysql", password="b")], "two different passwords"),
        ([Service("postgres", database="a\0")], "not text"),
    ],
)
async def test_services_that_cannot_be_had_are_named(home, wanted, mention):
    with pytest.raises(Problem, match=mention):
        async with services.running(home, wanted):
            pytest.fail("the work ran")


async def test_no_services_add_nothing_to_a_sandbox(home):
    async with services.running(home, []) as extras:
        assert (extras.mounts, extras.env, extras.launcher) == ((), {}, ())


@pytest.mark.parametrize(("name", "variable"), [("python", "VIRTUAL_ENV"), ("node", "npm_config_update_notifier")])
async def test_a_runtime_that_the_recipe_names_is_supplied_though_no_command_or_file_calls_for_it(
    tmp_path, name, variable
):
    """An installer may start it by itself, as node-gyp starts Python."""
    need("node")
    needs, home = Needs(("Makefile",), {}, "make", "make"), Home(tmp_path)
    assert variable not in (await toolchains.find(needs, home, ())).extras.env
    assert variable in (await toolchains.find(needs, home, [RuntimeVersion(name)])).extras.env
