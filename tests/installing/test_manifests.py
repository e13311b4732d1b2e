"""Which edits of a manifest are plain names and versions, and how `install` writes one. Nothing runs."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.languages.manifests import dependencies
from supervisor.languages.packages import NeedsOwner
from supervisor.languages.tables import ProjectFiles
from supervisor.model.recipe_settings import with_settings
from supervisor.recipe import additions
from supervisor.recipe.detect import recipe_of

REQUIREMENTS = {"requirements.txt": "six==1.0\n"}
BUILT = '[build-system]\nrequires = ["flit_core"]\n[tool.flit.module]\nname = "shop"\n'
PROJECT = BUILT + '[project]\nname = "shop"\ndependencies = [\n  "six",  # old\n]\n'
POETRY = '[tool.poetry]\nname = "shop"\n[tool.poetry.dependencies]\npython = "^3.11"\n'
SETUP = 'setup(name="shop", install_requires=["six"], extras_require={"test": []})'


def files(texts):
    return ProjectFiles(texts, {path: text.encode() for path, text in texts.items()})


def package(path="package.json", **fields):
    return {path: json.dumps({"scripts": {"test": "jest"}, "devDependencies": {"jest": "30"}} | fields)}


def asked(before, edits):
    old, new = files(before), files(before | edits)
    changed = [
        path
        for path in edits
        if dependencies(path, old.contents.get(path, b"")) != dependencies(path, new.contents[path])
    ]
    found = additions.between(recipe_of(old), old, new, changed)
    wanted = [each.text for _, change in found.changes for each in change.wanted]
    return " ".join((*wanted, *(f"-{name}" for _, change in found.changes for name in change.dropped), *found.locks))


PLAIN = [
    (REQUIREMENTS, {"requirements.txt": "\ufeffsix==1.0\r\n\r\nAttrs[x] >= 2  # why\r\n"}, "Attrs[x]>=2"),
    (REQUIREMENTS, {"requirements.txt": "six==2.0\n"}, "six==2.0"),
    (REQUIREMENTS, {"requirements.txt": "attrs\n"}, "attrs -six"),
    ({"requirements.txt": "-r requirements/a.txt", "requirements/a.txt": ""}, {"requirements/a.txt": "a"}, "a"),
    ({"test_a.py": "def test_a(): pass"}, {"requirements.txt": "six"}, "six"),
    (
        {"pyproject.toml": PROJECT, "uv.lock": ""},
        {"pyproject.toml": PROJECT + '[dependency-groups]\ndev = ["a"]'},
        "a uv.lock",
    ),
    (
        {"pyproject.toml": POETRY},
        {"pyproject.toml": POETRY + 'a = "^0.2.1"\nb = {version = "*"}'},
        "a==0.2.*,>=0.2.1 b",
    ),
    ({"Pipfile": "[packages]\n"}, {"Pipfile": '[packages]\na = "==1"'}, "a==1"),
    ({"setup.py": SETUP}, {"setup.py": SETUP.replace("[]", '["a<2"]')}, "a<2"),
    (package() | {"yarn.lock": ""}, package(dependencies={"@a/b": "^1 || 2"}), "@a/b@^1 || 2 yarn.lock"),
    (
        package(workspaces=["a"]) | package("a/package.json") | {"package-lock.json": "{}"},
        package("a/package.json", dependencies={"b": "1"}),
        "b@1 package-lock.json",
    ),
]
NOT_PLAIN = [
    *(
        (REQUIREMENTS, {"requirements.txt": line})
        for line in ("a @ https://a.test/a.whl", "-e ./a", "./a", "a.tar.gz", "-i https://a.test", "a --hash=sha256:0")
    ),
    (REQUIREMENTS, {"docs/requirements.txt": "sphinx"}),
    (REQUIREMENTS, {"go.mod": "module a\nrequire a.test/b v1.0.0"}),
    ({"pyproject.toml": PROJECT}, {"pyproject.toml": PROJECT.replace("flit_core", "other")}),
    ({"pyproject.toml": PROJECT}, {"pyproject.toml": PROJECT.replace("six", "Shop")}),
    ({"pyproject.toml": PROJECT}, {"pyproject.toml": PROJECT + '[[tool.uv.index]]\nurl = "https://a.test"'}),
    ({"pyproject.toml": POETRY}, {"pyproject.toml": POETRY + 'a = {git = "https://a.test/a"}'}),
    ({"setup.py": SETUP}, {"setup.py": SETUP.replace('["six"]', "fetch()")}),
    *(
        (package(), package(dependencies={"a": place}))
        for place in ("a/b", "file:..", "npm:b@1", "https://a.test/a.tgz", "1.tgz", "workspace:*", ".")
    ),
    (package(), package(dependencies={"--global": "1"})),
    (package(), package(overrides={"a": "1"})),
    (package(), {".npmrc": "registry=https://a.test"}),
    (package() | {"yarn.lock": ""}, {"yarn.lock": "a@1:\n  resolved https://a.test"}),
    (package() | package("lib/package.json", name="ours"), package(dependencies={"ours": "*"})),
]


@pytest.mark.parametrize(("before", "edits", "expected"), PLAIN)
def test_names_and_versions_are_installed_unasked(before, edits, expected):
    assert asked(before, edits) == expected


@pytest.mark.parametrize(("before", "edits"), NOT_PLAIN)
def test_anything_else_waits_for_the_owner(before, edits):
    with pytest.raises(NeedsOwner):
        asked(before, edits)


def test_a_set_up_that_the_owner_cleared_is_not_made_up_for():
    repository = files(REQUIREMENTS)
    cleared = with_settings(recipe_of(repository), {"setup": ""})
    assert not additions.between(cleared, repository, repository, []).changes


def declare(texts, name, version, dev=False):
    repository = files(texts)
    [manifest] = additions.likely_manifests(recipe_of(repository), repository)
    content = manifest.ecosystem.declare(manifest.path, repository.contents.get(manifest.path, b""), name, version, dev)
    return {manifest.path: content.decode()}


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ({"requirements.txt": "six\r\nb"}, "a", "six\r\nb\r\na==2\r\n"),
        ({"requirements.txt": "Six[x]>=1 ; os_name == 'a'  # why\n"}, "six", "Six[x]==2 ; os_name == 'a'  # why\n"),
        ({"pyproject.toml": PROJECT}, "a", PROJECT.replace("old\n", 'old\n  "a==2",\n')),
        ({"pyproject.toml": POETRY}, "a[x]", POETRY + 'a = {version = "==2", extras = ["x"]}\n'),
        ({"pyproject.toml": "[tool.ruff]", **REQUIREMENTS}, "a", "six==1.0\na==2\n"),
        (
            {"package.json": '{\n\t"dependencies": {"b": "1"}}'},
            "a",
            '{\n\t"dependencies": {\n\t\t"a": "2",\n\t\t"b": "1"\n\t}\n}\n',
        ),
    ],
)
def test_install_keeps_the_manifests_layout(before, name, after):
    assert [*declare(before, name, "2").values()] == [after]


@given(
    st.sampled_from([REQUIREMENTS, {"pyproject.toml": PROJECT}, {"pyproject.toml": POETRY}, package()]),
    st.from_regex(r"[a-r][a-z0-9]{0,3}(-[a-z])?", fullmatch=True).filter(lambda name: name != "jest"),
    st.from_regex(r"[1-9]\.[0-9]\.[0-9]", fullmatch=True),
    st.booleans(),
)
def test_what_install_declares_is_read_back_as_just_that(before, name, version, dev):
    assert asked(before, declare(before, name, version, dev)) in (f"{name}=={version}", f"{name}@{version}")
