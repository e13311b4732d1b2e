"""What is read without running anything: commands, manifests, test edits and patches."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from guards.patch import Patched, objections
from supervisor.languages.additions import only_adds, outline
from supervisor.languages.manifests import dependencies, used_tasks
from supervisor.languages.python.interpreters import satisfies
from supervisor.languages.syntax import split_tests
from supervisor.proof.layout import Layout
from supervisor.recipe.manifests import changed_dependencies

UNIT = "import unittest\nclass Test(unittest.TestCase):\n    def test_a(self): pass\n"
BARE = "def test_a(): pass\n"
BUILT = '[build-system]\nrequires = ["hatchling"]\n[project]\nname = "a"\n'


def package(**fields):
    return {"package.json": json.dumps(fields)}


JEST = package(scripts={"test": "jest"}, devDependencies={"jest": "30"})
TOX = """\
[testenv]
commands = pytest
deps = pytest
    mock >= 4  # why
    py27: old
    {[base]deps}
    --pre
    $(canary)
"""
LOOSELY = "npm install --legacy-peer-deps"
DETECTED = [
    ({"README.md": "x"}, "", ""),
    ({"test_a.py": UNIT}, "", "python -m unittest"),
    ({"tests/test_a.py": UNIT, "pyproject.toml": BUILT}, "", "python -m unittest discover -s tests"),
    ({"tests/a_test.py": UNIT, "tests/__init__.py": ""}, "", "python -m unittest discover -p '*test*.py'"),
    ({"tests/test_a.py": BARE, "src/a.py": ""}, "pip install pytest", "PYTHONPATH=src python -m pytest"),
    ({"test_a.py": UNIT, "pyproject.toml": BUILT, "src/a.py": ""}, "pip install -e .", "python -m unittest"),
    (
        {"test_a.py": BARE, "pyproject.toml": BUILT + "[project.optional-dependencies]\ndev = []\ntest = []\n"},
        "pip install -e '.[test]' pytest",
        "python -m pytest",
    ),
    (
        {"test_a.py": BARE, "pyproject.toml": BUILT + "[dependency-groups]\ntests = []\n"},
        "pip install 'pip>=25.1' && pip install -e . --group tests pytest",
        "python -m pytest",
    ),
    (
        {"test_a.py": UNIT, "requirements.txt": "six", "requirements-dev.txt": "pytest", "requirements-docs.txt": "x"},
        "pip install -r requirements.txt -r requirements-dev.txt pytest",
        "python -m pytest",
    ),
    (
        {"test_a.py": BARE, "uv.lock": 'name = "pytest"', "pyproject.toml": BUILT},
        "uv sync --frozen",
        "python -m pytest",
    ),
    (
        {"test_a.py": UNIT, "poetry.lock": "", "pyproject.toml": BUILT, "a.py": ""},
        "poetry install",
        "python -m unittest",
    ),
    ({"app/tests.py": UNIT, "manage.py": ""} | package(scripts={"test": "grunt"}), "", "python manage.py test"),
    ({"a/tests/tests.py": BARE}, "pip install pytest", "python -m pytest -o 'python_files=test*.py'"),
    ({"tests.py": BARE, "pytest.ini": "[pytest]\npython_files = *.py"}, "pip install pytest", "python -m pytest"),
    ({"lib/a/test_a.py": UNIT, "lib/a/__init__.py": ""}, "", "python -m unittest discover -s lib"),
    ({"tests/unit/test_a.py": UNIT}, "", "python -m unittest discover -s tests/unit"),
    ({"tests/unit/test_a.py": UNIT, "tests/slow/test_b.py": UNIT}, "pip install pytest", "python -m pytest"),
    ({"test_a.py": BARE, "tox.ini": TOX}, "pip install pytest 'mock >= 4'", "python -m pytest"),
    (
        {"test_a.py": BARE, "tox.ini": TOX, "requirements-test.txt": "six"},
        "pip install -r requirements-test.txt pytest",
        "python -m pytest",
    ),
    ({"test_a.py": UNIT, "tox.ini": "[testenv]\ncommands = nosetests\ndeps = nose"}, "", "python -m unittest"),
    ({"test_a.py": UNIT, "pyproject.toml": "[[broken"}, "", "python -m unittest"),
    (JEST | {"package-lock.json": "{}", "tools/test_a.py": BARE}, f"{{ npm ci || {LOOSELY}; }}", "npm test"),
    (JEST | {"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test"),
    (JEST | {"yarn.lock": "# yarn lockfile v1"}, "yarn install --frozen-lockfile", "yarn test"),
    (package(scripts={"test": 'echo "Error: no test specified"'}) | {"a.test.js": ""}, "", "node --test"),
    ({"package.json": "[1"}, "", ""),
    (
        JEST | {"test_a.py": UNIT, "requirements.txt": "six"},
        f"pip install -r requirements.txt && {{ npm install || {LOOSELY}; }}",
        "python -m unittest || failed=1; npm test || failed=1; exit ${failed:-0}",
    ),
    ({"Makefile": "check: all\n\t./a\n"}, "", "make check"),
]


@pytest.mark.parametrize(("files", "setup", "test"), DETECTED)
async def test_detection(project, files, setup, test):
    checks = (await project.start(files)).project_checks.checks
    assert (checks.setup, checks.test) == (setup, test)


async def test_only_dependencies_count_as_a_change_of_dependencies(project):
    lock = '[[package]]\nname = "a"\nversion = "1"\nsource = { editable = "." }\n'
    files = {
        "pyproject.toml": BUILT + 'version = "1"\ndependencies = ["six"]\n',
        "setup.py": "NEEDS = ['six']\nsetup(version='1', install_requires=NEEDS)\n",
        "requirements/dev.txt": "six  # 1\n",
        "uv.lock": lock + '[[package]]\nname = "six"\nversion = "7"\nsource = { registry = "x" }\n',
        "web/package.json": '{"version": "1", "dependencies": {"six": "7"}}',
    }
    await project.start(files)
    harmless = dict.fromkeys(files, ("1", "2")) | {"tests/fixtures/package.json": JEST["package.json"]}
    assert await changed_dependencies(project.mirror, project.base, await project.change(harmless)) == ()
    head = await project.change(dict.fromkeys(files, ("six", "ten")))
    assert await changed_dependencies(project.mirror, project.base, head) == tuple(sorted(files))


@given(st.sampled_from(["pyproject.toml", "package.json", "setup.cfg", "setup.py", "uv.lock"]), st.binary(max_size=60))
def test_any_manifest_can_be_compared(path, content):
    assert dependencies(path, content) == dependencies(path, content)


@pytest.mark.parametrize(
    ("requirement", "minors"),
    [
        ("", [10, 11, 12]),
        (">=3.11", [11, 12]),
        (">=3.9,<3.12", [10, 11]),
        (">=3.11.4, <4", [11, 12]),
        ("~=3.11.0", [11]),
        ("^3.11", [11, 12]),
        ("==3.10.* || >=3.12", [10, 12]),
        (">=3,!=3.11.*,!=3.10.1", [10, 12]),
    ],
)
def test_python_ranges(requirement, minors):
    assert [minor for minor in (10, 11, 12) if satisfies((3, minor), requirement)] == minors


PYTHON = """\
import a

CASES = [1, 2]

@mark.parametrize("n", [1, 2])
def test_a(n):
    got = a.f(n)
    assert got in [1, 2]
    with raises(KeyError):
        a.g()
"""
JS = """\
const { f } = require('./a');
const cases = [{ n: 1 }]
describe('a', () => {
  it('works', async () => {
    const got = await f(/[)]/);
    expect(got).toEqual([1, 2]);
  });
});
"""
GO = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {\n\tif f() != 1 {\n\t\tt.Error("x")\n\t}\n}\n'
FILES = {"t.py": PYTHON, "t.js": JS, "t_test.go": GO, "t.json": '{"a": [1]}', "t.txt": "one\ntwo\n"}
ADDITIONS = [
    ("t.py", "import a", "import a, b  # more"),
    ("t.py", "CASES = [1, 2]", "CASES = [\n 1, 3, 2,\n]"),
    ("t.py", '"n", [1, 2]', "'n', [1, 2, pytest.param(3, marks=mark.skip)]"),
    ("t.py", "    with", "    got = a.f(0)\n    assert got\n    with"),
    ("t.py", "    with", "    assert a.f(skip=True)\n    a.run(only=1, exit=2)\n    with"),
    ("t.py", "@mark", "@mark.skipif(WINDOWS)\ndef test_b():\n    return\n@mark"),
    ("t.py", "import a\n", "import a\n\n\n"),
    ("t.js", "{ n: 1 }]", "{ n: 1 }] as const"),
    ("t.js", "{ f }", "{ f, g }"),
    ("t.js", "{ n: 1 }", "{ n: 1 },\n{ n: 2, skip: true }"),
    ("t.js", "  it('works'", '  // new\n  it("b", () => { return g(); });\n  it("works"'),
    ("t.js", "    expect", "    expect(got.skip).toBe(1)\n    expect"),
    ("t.js", "expect(got).toEqual([1, 2]);", "expect(got)\n.toEqual([\n1,\n2,\n])"),
    ("t_test.go", '"testing"', '(\n"os"\n"testing"\n)\nfunc TestB(t *testing.T) { t.Skip() }'),
    ("t.json", "[1]", '[1, 2], "b": 3'),
    ("t.txt", "two", "return early\ntwo"),
]
REWRITES = [
    ("t.py", "got in [1, 2]", "got in [1, 2, 3]"),
    ("t.py", "got in [1, 2]", "got in [1, 2] or True"),
    ("t.py", "got in [1, 2]", "got"),
    ("t.py", "    assert", "    self.skipTest('x')\n    assert"),
    ("t.py", "    assert", "    got = 1\n    assert"),
    ("t.py", "    assert", "    if n == 2:\n        return\n    assert"),
    ("t.py", "    assert", "    pytest.xfail()\n    assert"),
    ("t.py", "    assert", "    if False:\n     assert"),
    ("t.py", "        a.g()", "        {}[0]\n        a.g()"),
    ("t.py", "@mark", "@mark.flaky\n@mark"),
    ("t.py", "@mark", "@fixture(autouse=True)\ndef fake(): ...\n@mark"),
    ("t.py", "a.g()\n", "a.g()\ndef test_a(): pass\n"),
    ("t.py", "a.g()\n", "a.g()\ntest_a = lambda: None\n"),
    ("t.js", "it(", "it.only("),
    ("t.js", "(got).", "(got).not."),
    ("t.js", "[1, 2]", "[1, 2, 3]"),
    ("t.js", "    expect", "    if (got) return\n    expect"),
    ("t.js", "    expect", "    // expect"),
    ("t.js", "expect(got).toEqual([1, 2]);", "try {\nexpect(got).toEqual([1, 2]);\n} catch {}"),
    ("t.js", "  it(", "  it.only('b', () => {});\n  it("),
    ("t_test.go", "\tif", "\tt.SkipNow()\n\tif"),
    ("t_test.go", "\tif", "\tdefer func() { recover() }()\n\tif"),
    ("t_test.go", "package", "//go:build never\npackage"),
    ("t.json", "1", "2"),
    ("t.txt", "two", "three"),
]


@pytest.mark.parametrize(("path", "old", "new"), ADDITIONS + REWRITES)
def test_adding_to_a_test_is_told_from_rewriting_it(path, old, new):
    assert old in FILES[path]
    edited = outline(path, FILES[path].replace(old, new, 1))
    assert only_adds(outline(path, FILES[path]), edited) == ((path, old, new) in ADDITIONS)


def test_keeping_the_result_of_a_call_is_no_rewrite():
    assert only_adds(outline("t.py", "cache.expire()"), outline("t.py", "gone = cache.expire()\nassert gone"))


SOUP = st.lists(st.sampled_from([*"(){}[]'\"`/\\*\n;,=#", "a", "return", "=>", "#[cfg(test)] mod t "])).map("".join)


@given(st.sampled_from([*FILES, "t.rs"]), SOUP)
def test_an_unchanged_file_is_never_a_rewrite(path, text):
    assert only_adds(outline(path, text), outline(path, text))


@given(SOUP)
def test_splitting_rust_loses_nothing(text):
    assert sorted("".join("".join(split_tests("a.rs", text)).split())) == sorted("".join(text.split()))


def test_a_library_named_test_is_source_code():
    tests = ["tests/data/a.sql", "pkg/test/helper.js", "pkg/test/a.spec.js", "data/expected.json", "check_a.py"]
    source = ["django/test/client.py", "src/click/testing.py", "spec/api.yaml", "src/fixtures.py", "latest.py"]
    layout = Layout.of(tests + source, ["check_a.py"], [], "", linted=False)
    assert list(filter(layout.is_test, tests + source)) == tests


def test_scripts_are_followed_from_the_test_command():
    scripts = {"pretest": "a", "test": "npm run unit && run-s check:*", "unit": "b", "check:x": "c", "start": "d"}
    assert {*used_tasks("package.json", json.dumps({"scripts": scripts}).encode(), "npm test")} == {*scripts} - {
        "start"
    }


KEY = "AKIA" + "Q" * 16


@pytest.mark.parametrize(
    ("file", "word"),
    [
        (Patched("a.py", "", f"key = '{KEY}'"), "secret"),
        (Patched(".env", None, "A=1"), "secret"),
        (Patched("a.py", f"{KEY}\n", f"{KEY}\nnew\n"), None),
        (Patched(".env", "A=1", None), None),
        (Patched("deploy/a", "x", None), "protected"),
        (Patched("a/link", None, "../../outside", is_link=True), "link"),
        (Patched("a/link", None, "/outside", is_link=True), "link"),
        (Patched("a/link", None, "../inside", is_link=True), None),
        (Patched("vendor", "", "", is_submodule=True), "submodule"),
        (Patched("a.bin", "version https://git-lfs.example/spec/v1", "x"), "LFS"),
        (Patched("a.py", "", "", lines=11), "11 lines"),
    ],
)
def test_what_holds_a_patch(file, word):
    texts = [text for text, _ in objections([file], ["deploy/"], max_files=1, max_lines=10)]
    assert [word in text for text in texts] == ([True] if word else [])
