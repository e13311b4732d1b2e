from dataclasses import replace

import pytest

from supervisor.model.project import Project
from supervisor.model.proof import Checks, ProjectPart, RuntimeVersion, Service
from supervisor.services.grants import with_setting
from supervisor.store.format import CODEC
from supervisor.system.errors import Problem

DATABASE = Service("postgres", user="shop")
API = ProjectPart("uv sync", "pytest", name="apps/api", folder="apps/api", env={"A": "1"}, services=(DATABASE,))
WEB = ProjectPart("npm ci", "npm test", lint="eslint", name="web", folder="web", guessed=("lint",))
SHOP = Project(name="shop", path="/shop", found=Checks(other_parts=(API, WEB)))


def after(*settings):
    project = SHOP
    for setting in settings:
        project = CODEC.loads(Project, CODEC.dumps(with_setting(project, *setting.split(" ", 1))))
    return project.checks


@pytest.mark.parametrize(
    ("settings", "field", "values"),
    [
        (["API/prepare make gen"], "prepare", ["make gen", ""]),
        (["test make test"], "test", ["make test", "", ""]),
        (["web/test jest", "test make test"], "test", ["make test", "", "jest"]),
        (["./test make test"], "test", ["make test", "pytest", "npm test"]),
        (["web/test jest", "web/test auto"], "test", ["pytest", "npm test"]),
        (["setup none", "web/setup npm i"], "setup_cleared", [True, False]),
        (["web/lint biome"], "guessed", [(), ()]),
        (["env B='x y'", "web/env C=a=b"], "env", [{"A": "1", "B": "x y"}, {"B": "x y", "C": "a=b"}]),
        (["env B=1", "env C=2 A", "env B=3"], "env", [{"B": "3", "C": "2"}] * 2),
        (["env B=1", "env none"], "env", [{}, {}]),
        (["api/services PostgreSQL, redis"], "services", [(DATABASE, Service("redis")), ()]),
        (["services none"], "services", [(), ()]),
    ],
)
def test_a_setting_changes_the_parts_that_it_names(settings, field, values):
    assert [getattr(part, field) for part in after(*settings).parts] == values


def test_a_version_is_for_the_whole_project():
    assert after("python 3.12", "web/python 3.13").all_runtimes == (RuntimeVersion("python", "3.13"),)


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("nope/test x", "apps/api, web"),
        ("web/minutes 3", "whole project"),
        ("env 1A=2", "cannot name a variable"),
        ("env KEY=[secret]", "holds a secret"),
        ("services mongo", "cannot start mongo"),
        ("node new", "Give a version"),
    ],
)
def test_a_bad_setting_is_refused(setting, said):
    with pytest.raises(Problem, match=said):
        after(setting)


@pytest.mark.parametrize("setting", ["landing auto", "branch next"])
def test_looking_at_the_repository_again_keeps_a_trusted_recipe(setting):
    looked_again = with_setting(replace(SHOP, trusted=True), *setting.split())
    assert (looked_again.found, looked_again.grants.kept) == (None, SHOP.found)
    assert with_setting(SHOP, *setting.split()).grants.kept is None
