"""Runs that a proof leaves out, and the doubts that bring them back."""

from dataclasses import replace

import pytest

from supervisor.git.mirror import Change, Entry
from supervisor.languages.reports import Test as Reported
from supervisor.model.proof import Checks, Claim, ProjectPart, Tally, Verdict
from supervisor.proof import runner
from supervisor.proof.added_tests import only_adds_tests, with_own_edits
from supervisor.proof.edits import EditedFile, Edits
from supervisor.proof.prove import prove
from supervisor.proof.together import JointProver
from supervisor.proof.unaffected import unaffected_parts
from tests.proof.projects import Project
from tests.proof.test_unsteady_suites import CODE, FIX, GREEN, SHOWS_THE_FIX, case
from tests.repos import commit

PY = "from app import one\nimport app\n\n\nclass TestOld:\n    def test_old(self):\n        assert one()\n"
JS = 'const { one } = require("./app");\ndescribe("app", () => {\n  it("test_old", () => { same(one(), 1); });\n});\n'
GO = 'package app\n\nimport "testing"\n\nfunc TestOld(t *testing.T) {\n\tsame(t, One(), 1)\n}\n'
OLD = {"test_app.py": PY, "app.test.js": JS, "app_test.go": GO}
REPORTED = [
    *(Reported(file, f"{file}::{name}") for file in ("test_app.py", "test_b.py") for name in ("test_old", "test_new")),
    *(Reported("app.test.js", f"app.test.js > app > {name}") for name in ("test_old", "test_new")),
    *(Reported(".", name) for name in ("TestOld", "TestNew", "TestNew/empty")),
]
NEW = "\n\ndef test_new():\n    {}\n".format


def edits_of(change):
    """A pair of texts replaces the first with the second, and a single one goes at the end."""
    files, entry = [], Entry("100644", "0")
    for path, edit in change.items():
        old = OLD.get(path, "")
        new = old.replace(*edit, 1) if isinstance(edit, tuple) else old + edit
        files.append(EditedFile(Change(path, entry if old else None, entry, 1, 0), old, new))
    return Edits(tests=tuple(files))


ONLY_ADD = {
    "a function": {"test_app.py": NEW("assert app.two() == 2")},
    "a method": {
        "test_app.py": "\n    def test_new(self):\n        self.user = user = app.User()\n        user.a = 1\n"
    },
    "a wider import": {"test_app.py": ("import one", "import one, two")},
    "a helper of its own": {"test_app.py": "\n\nLIMIT = 3\n\n\ndef make():\n    return 1\n" + NEW("assert make()")},
    "a patch that is undone": {"test_app.py": NEW("monkeypatch.setattr(app, 'one', 1)")},
    "a file": {"test_b.py": "import app\n" + NEW("assert app.two()") + "\nif __name__ == '__main__':\n    main()\n"},
    "data of its own": {"test_app.py": NEW("assert app.read('tests/big.json')"), "tests/big.json": "{}"},
    "a JavaScript test": {"app.test.js": ("\n});", '\n  it("test_new", () => { const a = {}; a.b = 1; });\n});')},
    "a group with a hook": {"app.test.js": 'describe("b", () => {\n  beforeEach(reset);\n  it("test_new", f);\n});\n'},
    "a wider require": {"app.test.js": ("{ one }", "{ one, two }")},
    "a Go test": {"app_test.go": '\nfunc TestNew(t *testing.T) {\n\tt.Run("empty", func(t *testing.T) {})\n}\n'},
}
MAY_ACT_ON_OLD_TESTS = {
    "a patched module": {"test_app.py": NEW("app.one = app.two")},
    "a patched table": {"test_b.py": "from app import (\n    RATES,\n)\n" + NEW("RATES['a'] = 1")},
    "setattr": {"test_app.py": NEW("setattr(app, 'one', 1)")},
    "the environment": {"test_b.py": "import os\n" + NEW("os.environ['A'] = '1'")},
    "a file left behind": {"test_app.py": NEW("open('settings.ini', 'w').close()")},
    "a call on import": {"test_b.py": "import app\napp.configure()\n" + NEW("assert app.two()")},
    "a swapped import": {"test_app.py": ("from app import", "from fakes import")},
    "a shadowing import": {"test_app.py": ("import app\n", "import app\nfrom fakes import one\n")},
    "a shadowing function": {"test_app.py": "\n\ndef one():\n    return 1\n"},
    "a set-up method": {"test_app.py": "\n    def setup_method(self):\n        app.configure()\n"},
    "a class attribute": {"test_app.py": "\n    fixtures = ['users']\n"},
    "a module's set-up": {"test_app.py": "\n\ndef setUpModule():\n    app.configure()\n"},
    "a fixture for all": {"test_app.py": "\n\n@pytest.fixture(autouse=True)\ndef ready():\n    app.configure()\n"},
    "a conftest": {"conftest.py": "import pytest\n\n\n@pytest.fixture\ndef db():\n    return 1\n"},
    "a helper module": {"tests/helpers.py": "def make():\n    return 1\n"},
    "data that no new test names": {"tests/big.json": "{}"},
    "a hook for old tests": {"app.test.js": ('  it("test_old"', '  beforeEach(reset);\n  it("test_old"')},
    "a root hook": {"app.test.js": "beforeEach(reset);\n"},
    "a patched global": {"app.test.js": 'it("test_new", () => { process.env.A = "1"; });\n'},
    "Go's init": {"app_test.go": "\nfunc init() {\n\tConfigure()\n}\n"},
    "Go's TestMain": {"app_test.go": "\nfunc TestMain(m *testing.M) {\n\tm.Run()\n}\n"},
}


@pytest.mark.parametrize("kind", [*ONLY_ADD, *MAY_ACT_ON_OLD_TESTS])
def test_what_counts_as_only_adding_tests(kind):
    assert only_adds_tests(edits_of((ONLY_ADD | MAY_ACT_ON_OLD_TESTS)[kind]), REPORTED) is (kind in ONLY_ADD)


@pytest.mark.parametrize(
    ("change", "titles"),
    [
        ({"test_app.py": "        assert app.two()\n"}, ["test_old"]),
        ({"test_app.py": ("    def test_old", "    @rows([1])\n    def test_old")}, ["test_old"]),
        ({"app.test.js": ("1);", "1); same(2, 2);")}, ["test_old"]),
        ({"app_test.go": ("1)\n", "2)\n")}, ["TestOld"]),
        (ONLY_ADD["a method"], []),
    ],
)
def test_which_old_tests_were_edited(change, titles):
    assert [test.title for test in with_own_edits(edits_of(change), REPORTED)] == titles


PARTS = {
    "README.md": "The core, and the shop.\n",
    "packages/core/package.json": '{"name": "@acme/kernel"}',
    "packages/core/src/pricing/__init__.py": "",
    "packages/core/index.js": "",
    "packages/shop/src/cart.js": "",
    "packages/shop/test/cart.test.js": 'require("../src/cart");\n',
    "packages/shop/tests/test_cart.py": "ROOT = Path(__file__).parent.parent\n",
    "packages/till/index.js": "",
}
SHOP = "packages/shop"
RECIPE = Checks(
    other_parts=tuple(ProjectPart(test="t", name=name, folder=f"packages/{name}") for name in ("core", "shop", "till"))
)
REACHES = {
    "nothing": ({}, {"shop", "till"}),
    "a path": ({f"{SHOP}/a.js": 'require("../core");\n'}, {"till"}),
    "a workspace": ({f"{SHOP}/package.json": '{"dependencies": {"@acme/kernel": "*"}}'}, {"till"}),
    "a module": ({f"{SHOP}/a.py": "import pricing\n"}, {"till"}),
    "a third part": ({f"{SHOP}/a.py": "import pricing\n", "packages/till/a.js": 'require("../shop");\n'}, set()),
    "a shared alias": ({"tsconfig.json": '{"paths": {"~": ["packages/core"]}}'}, set()),
    "a pattern": ({f"{SHOP}/a.js": 'glob("../*/index.js");\n'}, {"till"}),
    "its parents": ({f"{SHOP}/tests/a.py": "Path(__file__).parents[2].rglob('*')\n"}, {"till"}),
}


@pytest.mark.parametrize("kind", REACHES)
async def test_a_part_depends_on_another_through(kind, mirror, tmp_path):
    files, unaffected = REACHES[kind]
    commit(tmp_path / "repo", PARTS | files)
    base = await mirror.follow(tmp_path / "repo", "main")

    async def after_editing(path):
        head = await mirror.compose(base, {path: await mirror.store(b"1\n")})
        return await unaffected_parts(mirror, RECIPE, base, head)

    assert await after_editing("packages/core/index.js") == unaffected
    if not files:
        assert await after_editing("README.md") == await after_editing("packages/core/package.json") == set()


@pytest.fixture
def witnessed(monkeypatch):
    """The file of each test_witness.py that runs. No change here has anything to do with those."""
    files, real = [], runner.TestRunner.test

    async def watched(*given):
        run = await real(*given)
        files.extend(file for file in run.per_file if file.endswith("test_witness.py"))
        return run

    monkeypatch.setattr(runner.TestRunner, "test", watched)
    return files


WITNESS = case("pass", name="test_witness.py")
STATEFUL = {"app.py": "rates = [1]\n\n\ndef load():\n    rates[:] = [1]\n\n\ndef one():\n    return rates[0]\n"}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return Project.shared(tmp_path_factory.mktemp("app"), STATEFUL | GREEN | WITNESS)


@pytest.mark.slow
@pytest.mark.parametrize("hides", ["app.load()", "app.rates[:] = [1]"])
async def test_a_new_test_cannot_hide_that_an_old_one_broke(app, hides):
    change = {"app.py": ("rates = [1]", "rates = []")} | case(f"assert not app.rates; {hides}", name="test_a.py")
    await app.expect(change, Verdict.HELD, "In its old form, this fails on the new code: test_app.Test.test_0")


@pytest.mark.slow
async def test_a_proof_is_the_baseline_of_what_lands(project, witnessed):
    await project.start(CODE | GREEN | WITNESS | case("assert False", name="test_red.py"), lint="true")
    head = await project.change(FIX | SHOWS_THE_FIX)
    assert (await prove(project.project_checks, Claim(project.base, head))).verdict is Verdict.PROVEN
    landed = await project.mirror.commit(head, project.base, "The owner's commit")
    assert (await project.project_checks.baseline(landed)).tally == Tally(passed=3, failed=1)
    assert len(witnessed) == 2

    other_recipe = replace(project.project_checks, checks=replace(project.project_checks.checks, env={"A": "1"}))
    await other_recipe.baseline(landed)
    assert len(witnessed) == 3


@pytest.mark.slow
async def test_an_edited_test_takes_two_full_runs(app, witnessed):
    await app.baseline()
    witnessed.clear()
    change = {"app.py": ("rates[0]", "rates[0] + 1")} | case("assert app.one() == 2")
    await app.expect(change, Verdict.CHANGES_BEHAVIOUR, changed_tests=("test_app.py",))
    assert len(witnessed) == 2


@pytest.mark.slow
async def test_a_test_that_fails_only_among_others_is_red_and_not_flaky(project):
    await project.start(CODE | case("app.spoiled = True", "assert not hasattr(app, 'spoiled')"))
    assert (await project.baseline()).tally == Tally(passed=1, failed=1)


@pytest.mark.slow
async def test_an_untouched_part_keeps_its_results_until_the_batch(project, witnessed):
    files = {f"a/{path}": text for path, text in (CODE | GREEN).items()}
    files["b/test_witness.py"] = WITNESS["test_witness.py"].replace("import app", "")
    parts = tuple(ProjectPart(test="python -m unittest", name=name, folder=name) for name in "ab")
    await project.start(files, setup="", test="", other_parts=parts)
    proof = await project.expect({f"a/{path}": text for path, text in (FIX | SHOWS_THE_FIX).items()}, Verdict.PROVEN)
    assert (proof.before, proof.after, len(witnessed)) == (Tally(2), Tally(3), 1)
    await JointProver(project.project_checks, project.base).prove(proof.head, [proof.own_tests])
    assert len(witnessed) == 2
