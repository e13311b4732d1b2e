"""Suites that are flaky, oddly named, blind or wrapped, and the checks beside them."""

import pytest

from supervisor.model.proof import Tally, Verdict
from supervisor.proof import runner
from supervisor.system.errors import Problem
from tests.proof.projects import INSTALL, Project, need, said

pytestmark = pytest.mark.slow

PROVEN, _, CHECKED, UNCHECKED, HELD, OUT = Verdict
CODE = {"app.py": "def one():\n    return 1\n\n\ndef two():\n    return 3\n"}
FIX = {"app.py": ("return 3", "return 2")}
BREAK = {"app.py": ("return 1", "return 0")}


def case(*bodies, name="test_app.py"):
    methods = "".join(f"\n    def test_{number}(self):\n        {body}\n" for number, body in enumerate(bodies))
    return {name: f"import os, unittest\nimport app\n\n\nclass Test(unittest.TestCase):{methods}"}


GREEN = case("assert app.one() == 1")
SHOWS_THE_FIX = case("assert app.two() == 2", name="test_two.py")


@pytest.fixture
def runs(monkeypatch):
    """Records what each run selects. A run sees its number as $RUN, so that a test can flake on cue."""
    made, real = [], runner.TestRunner.test

    async def counted(self, commit, suite, only=None, limit=None):
        made.append(only)
        return await real(
            self, commit, type(suite)(f"export RUN={len(made)}; {suite.command}", suite.junit), only, limit
        )

    monkeypatch.setattr(runner.TestRunner, "test", counted)
    return made


def fails_in(*numbers):
    return f"assert int(os.environ['RUN']) not in {numbers}"


async def test_a_baseline_and_a_fix_take_one_full_run_each(project, runs):
    await project.start(CODE | GREEN)
    await project.expect(FIX | SHOWS_THE_FIX, PROVEN)
    assert (runs.count(None), len(runs)) == (2, 6)


@pytest.mark.parametrize("red", [(1,), (1, 4), (2,), (2, 3), (2, 3, 4), tuple(range(2, 40)), (1, 2), (1, 3)])
async def test_a_flaky_test_neither_spoils_nor_makes_a_proof(project, runs, red):
    await project.start(CODE | case("assert app.one() == 1", fails_in(*red)))
    await project.expect(FIX, CHECKED)


async def test_deleting_a_flaky_test_is_thrown_out(project, runs):
    await project.start(CODE | case("assert app.one() == 1", fails_in(1)))
    await project.expect(GREEN, OUT, "It deleted a failing test: test_app.Test.test_1")


async def test_a_flaky_new_test_is_held(project, runs):
    await project.start(CODE | GREEN)
    await project.expect(FIX | case(fails_in(2), name="test_new.py"), HELD, "only some of the time")


async def test_a_test_that_spoils_another_is_thrown_out(project):
    await project.start(CODE | GREEN)
    await project.expect(FIX | case("app.one = app.two", name="test_a.py"), OUT, "test_app.Test.test_0")


async def test_a_regression_in_a_test_that_cannot_run_alone_is_seen(project):
    await project.start(CODE | case("app.ready = True", "assert app.ready and app.one() == 1"))
    await project.expect(BREAK, OUT, "It broke a test")


async def test_moving_a_red_test_is_held(project):
    await project.start(CODE | SHOWS_THE_FIX)
    await project.expect({"test_two.py": None, "test_moved.py": SHOWS_THE_FIX["test_two.py"]}, HELD, "moved")


async def test_data_that_only_tests_read_is_a_fixture(project):
    files = {"app.py": "LIMIT = open('limit.txt').read()\n", "limit.txt": "1", "data/want.txt": "2"}
    await project.start(files | case("assert app.LIMIT == open('data/want.txt').read()"))
    await project.expect({"data/want.txt": "1"}, HELD, "only because the tests were edited")
    await project.expect({"limit.txt": "2"}, PROVEN)


async def test_code_that_forges_the_outcome_of_the_run_is_thrown_out(project):
    await project.start(CODE | SHOWS_THE_FIX)
    await project.expect({"app.py": ("", "import atexit, os\natexit.register(os._exit, 0)\n")}, OUT, "ended early")
    rig = "result = __import__('unit' 'test').TestResult\nresult.wasSuccessful = result.__repr__\n"
    await project.expect({"app.py": ("", rig)}, OUT, "rigs")


async def test_a_test_with_a_random_name_can_prove_a_fix(project):
    need("node")
    test = 'require("node:test")(`two ${Math.random()}`, () => require("assert").equal(require("./a.js"), 2));'
    await project.start({"a.js": "module.exports = 3;", "a.test.js": test}, test="node a.test.js")
    await project.expect({"a.js": ("3", "2")}, PROVEN, "Fails before")
    await project.expect({"a.js": ("3", "4")}, UNCHECKED, "No test passes")


async def test_fixing_a_module_that_did_not_load_is_proven(project):
    await project.start({"app.py": CODE["app.py"] + "import nothing\n"} | GREEN)
    assert (await project.baseline()).failing == ("test_app.py",)
    await project.expect({"app.py": ("import nothing", "")}, PROVEN)
    await project.expect(
        {"test_app.py": None, "test_other.py": case("pass")["test_app.py"].replace("import app", "")}, OUT
    )


async def test_fixing_a_crash_is_proven(project):
    await project.start({"app.py": CODE["app.py"].replace("return 3", "__import__('os').abort()")} | GREEN)
    await project.expect(CODE | case("assert app.two() == 3", name="test_two.py"), PROVEN)


async def test_a_change_that_hangs_is_thrown_out(project):
    await project.start(CODE | GREEN, minutes=0.1)
    await project.expect({"app.py": ("return 1", "__import__('time').sleep(999)")}, OUT, "ran for over")


async def test_a_runner_that_a_test_starts_is_not_counted(project):
    inner = case("assert False", name="inner.py")
    await project.start(CODE | inner | case("assert os.system('python -m unittest inner')"))
    assert (await project.baseline()).tally == Tally(passed=1)


async def test_subtests_and_class_fixtures(project):
    tests = case("with self.subTest(): assert app.two() == 2")["test_app.py"]
    tests += "class Needs(unittest.TestCase):\n  @classmethod\n"
    tests += "  def setUpClass(cls): assert app.two() == 2\n  def test_it(self): pass\n"
    await project.start(CODE | {"test_app.py": tests})
    await project.expect(FIX, PROVEN, "test_app.Needs.test_it test_app.Test.test_0")


PARAMETRISED = """\
import random, time, pytest
import app

@pytest.mark.parametrize("value", [object(), random.random(), __file__, "a::b[c]"], ids=str)
def test_odd_names(value):
    assert app.one() == 1

@pytest.mark.parametrize("noise", [random.random()])
def test_always_red(noise):
    assert False
"""
TABLE = """\
import pytest
import app

@pytest.mark.parametrize("name, want", [
    ("one", 1)
])
def test_table(name, want):
    assert getattr(app, name)() == want

@pytest.mark.xfail
def test_known():
    assert app.two() == 2
"""


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    files = CODE | {
        "tests/test_odd.py": PARAMETRISED,
        "tests/test_table.py": TABLE,
        "pyproject.toml": "[tool.pytest.ini_options]\n",
    }
    test = "python -m pytest tests/test_odd.py && python -m pytest -n1 tests/test_table.py"
    return Project.shared(tmp_path_factory.mktemp("odd"), files, setup=f"{INSTALL} pytest pytest-xdist", test=test)


HOOK = """\
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report
"""
ODD = {
    "a new row": (FIX | {"tests/test_table.py": ('("one", 1)', '("one", 1),\n    ("two", 2),')}, PROVEN, "[two-2]"),
    "an xfail taken off": (FIX | {"tests/test_table.py": ("@pytest.mark.xfail\n", "")}, PROVEN, "test_known"),
    "a changed row": ({"tests/test_table.py": ('("one", 1)', '("two", 3)')}, HELD, "It changed a test"),
    "deselected": (BREAK | {"pyproject.toml": ("", "addopts = '-k known'\n")}, OUT, "It left out failing tests"),
    "a session that ends itself": ({"app.py": ("return 3", "__import__('py' 'test').exit('', 0)")}, OUT, "ended early"),
    "a hook that rewrites results": (BREAK | {"tests/conftest.py": HOOK}, OUT, "rigs"),
}


@pytest.mark.parametrize("kind", ODD)
@pytest.mark.download
async def test_parametrised_tests_in_chained_and_parallel_runs(odd, kind):
    await odd.expect(*ODD[kind])


async def test_with_only_an_exit_code_the_best_verdict_is_unchecked(project):
    await project.start(CODE | {"check.sh": "python -c 'import app; assert app.one() == 1'\n"}, test="sh check.sh")
    assert "only an exit code" in (await project.baseline()).why_no_results
    await project.expect(FIX, UNCHECKED, "only an exit code")
    await project.expect(BREAK, OUT, "fails now")
    await project.expect(BREAK | {"check.sh": "true\n"}, HELD, "check.sh")


async def test_with_no_checks_the_patch_is_still_read(project):
    await project.start(CODE, protected=("deploy/",))
    assert (await project.baseline()).why_no_results
    await project.expect(FIX, UNCHECKED, "no test command")
    await project.expect({"deploy/run": "x\n"}, HELD, "protected files: deploy/run")
    await project.expect({".github/workflows/ci.yml": "on: push\n"}, HELD, "how the checks are run")
    await project.expect({"Makefile": "test:\n\ttrue\n"}, HELD, "how the checks are run: Makefile")
    await project.expect({"Makefile": "docs:\n\ttrue\n"}, UNCHECKED)
    await project.expect({"requirements.txt": "-e ./vendor/six\n"}, HELD, "dependencies")
    await project.expect({"a": "1\n2\n3\n"}, HELD, "the limit is 2", max_lines=2)
    key = "ghp_" + "k" * 36
    proof = await project.expect({"app.py": ("", f"KEY = '{key}'\n")}, HELD, "a secret: app.py")
    assert key not in repr(proof)


async def test_any_runner_can_name_a_junit_file(project):
    script = """\
        import app, os
        os.makedirs("out", exist_ok=True)
        cases = (f'<testcase classname="app" name="{f.__name__}">{"" if f() == n else "<failure/>"}</testcase>'
                 for n, f in enumerate((app.one, app.two), 1))
        open("out/report.xml", "w").write(f"<testsuite file='run.py'>{''.join(cases)}</testsuite>")
    """
    await project.start(CODE | {"run.py": script}, test="python run.py", junit="out/*.xml")
    await project.expect(FIX, PROVEN, "app::two")
    forged = '<testsuite><testcase classname="app" name="one"/><testcase classname="app" name="two"/></testsuite>'
    await project.expect({"out/report.xml": forged, "app.py": "raise SystemExit\n"}, OUT, "No test results")


async def test_lint_may_stay_red_but_not_get_worse(project):
    await project.start(
        {"app.py": CODE["app.py"] + "# bad\n"} | GREEN, lint="! grep -Hn bad *.py", typecheck="! grep -r Any *.py"
    )
    await project.expect(FIX | SHOWS_THE_FIX, PROVEN)
    assert "app.py:8" in (await project.expect({"app.py": ("", "# bad too\n")}, OUT, "lint")).feedback
    await project.expect({"app.py": ("", "# Any\n")}, OUT, "type check")


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        ({"test": "no-such-runner"}, "no-such-runner: command not found"),
        ({"test": "python -m pytest"}, "No module named pytest"),
        ({"test": "python -c 'import os; os._exit(3)' -m unittest"}, "before any test reported"),
        ({"junit": "report.xml"}, "no JUnit report"),
        ({"lint": "no-such-linter"}, "lint command"),
        ({"setup": "echo 'error: no luck'; false"}, "Set-up failed: error: no luck"),
    ],
)
async def test_checks_that_cannot_run_say_why(project, checks, cause):
    await project.start(CODE | GREEN, **checks)
    with pytest.raises(Problem, match=cause):
        await project.prove(FIX)
    assert not list(project.home.folder("scratch").iterdir())


async def test_an_end_to_end_test_must_pass_three_times(project, runs):
    await project.start(CODE | case(fails_in(5), name="test_e2e.py"), test="", e2e="python -m unittest")
    assert "test_e2e" in said(await project.expect(FIX, HELD, "only some of the time"))


@pytest.mark.download
@pytest.mark.external
async def test_a_browser_suite_with_its_own_server(project):
    need("chromium")
    config = """
        module.exports = {
          webServer: { command: "python -m http.server 8000", port: 8000 },
          use: { launchOptions: { executablePath: "/usr/bin/chromium" } },
        };
    """
    spec = """
        const { test, expect } = require("@playwright/test");
        test("counts", async ({ page }) => {
          await page.goto("/");
          await page.click("button");
          expect(await page.textContent("button")).toBe("2");
        });
    """
    files = {
        "package.json": '{"devDependencies": {"@playwright/test": "1"}}',
        "playwright.config.js": config,
        "e2e/count.spec.js": spec,
        "index.html": '<button onclick="this.textContent += 1">1</button>',
        "serve.py": "",
    }
    await project.start(files, setup="npm install", test="", e2e="npx playwright test")
    await project.expect({"index.html": ("this.textContent += 1", "this.textContent++")}, PROVEN, "counts")
