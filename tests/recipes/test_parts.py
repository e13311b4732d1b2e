"""Baselines and proofs of projects that have several parts, or tests that do not work."""

import gc
import json
from dataclasses import replace

import pytest

from supervisor.model.proof import Tally, Verdict
from supervisor.model.recipe_settings import with_settings
from supervisor.proof import soundness
from supervisor.recipe import install, log, preparing
from supervisor.system.errors import Problem

pytestmark = pytest.mark.slow
PROVEN, _, CHECKED, UNCHECKED, HELD, OUT = Verdict


def node_test(name, claim):
    return f'require("node:test")("{name}", () => require("node:assert").ok({claim}));\n'


def package(**scripts):
    return json.dumps({"scripts": {"test": "node --test", **scripts}})


async def test_a_broken_part_is_named_and_stops_no_other(project):
    files = {
        "api/package.json": package(build="node --check page.js", lint="no-such-linter"),
        "api/price.js": "exports.tax = 1;\n",
        "api/page.js": "",
        "api/price.test.js": node_test("tax", 'require("./price").tax'),
        "web/package.json": package(),
        "web/cart.js": 'throw new TypeError("no STRIPE_KEY");\n',
        "web/cart.test.js": 'require("./cart");\n' + node_test("cart", "1"),
    }
    baseline = await (await project.start(files)).baseline()
    api, web = baseline.parts
    assert (api.works, api.tally, baseline.left_out) == (True, Tally(passed=1), ("api/lint",))
    assert (web.works, web.loaded, web.files, web.error) == (False, 0, 1, "TypeError: no STRIPE_KEY (web/cart.js:1)")
    assert "no STRIPE_KEY" in log.read(project.home, project.mirror)
    await project.expect({"web/cart.js": ("", "// why\n")}, UNCHECKED, "No test runs in this part")
    await project.expect({"api/page.js": "("}, OUT, "The build fails")


async def test_a_part_whose_set_up_fails_stops_no_other_and_is_tried_again(project):
    files = {
        "api/package.json": package(),
        "api/price.test.js": node_test("tax", "1"),
        "web/package.json": package(),
        "web/cart.js": "",
        "web/cart.test.js": node_test("cart", "1"),
    }
    found = (await project.start(files)).project_checks.checks
    counting = (
        "echo >> $XDG_CACHE_HOME/tries; [ $(wc -l < $XDG_CACHE_HOME/tries) = 2 ] || { echo error: no index; false; }"
    )
    project.project_checks = replace(project.project_checks, checks=with_settings(found, {"web/setup": counting}))
    api, web = (await project.baseline()).parts
    assert (api.works, web.works, web.error) == (True, False, "Set-up failed in web: error: no index")
    await project.expect({"web/cart.js": "// why\n"}, UNCHECKED, "No test runs in this part")
    gc.collect()
    install.forget_incomplete(project.home, project.mirror)
    assert (await project.baseline()).tally == Tally(passed=2)  # and both set-ups had the same download cache

    project.project_checks = replace(
        project.project_checks, checks=with_settings(found, {"api/setup": "false", "web/setup": "false"})
    )
    with pytest.raises(Problem, match="Set-up failed in web"):
        await project.baseline()


async def test_new_tests_that_fail_like_the_red_ones_blame_the_environment(project):
    files = {
        "db.js": 'exports.open = () => { throw new Error("connect ECONNREFUSED"); };\n',
        "db.test.js": node_test("one", "1") + node_test("old", 'require("./db").open()'),
        "package.json": package(),
    }
    await project.start(files)
    await project.expect({"new.test.js": node_test("new", 'require("./db").open()')}, HELD, "connect ECONNREFUSED")


async def test_an_agent_gets_variables_and_generated_files_that_join_no_change(project):
    await project.start({"a.txt": "a\n"}, prepare='echo "$SITE" | tee made.txt > a.txt', env={"SITE": "a $b"})
    workspace, extras = await project.project_checks.open(project.home.scratch(), project.base, project.base)
    async with preparing.for_agent(workspace, project.project_checks.checks, extras) as extras:
        seen = await workspace.run(["sh", "-c", 'cat made.txt; echo "$SITE"'], extras, timeout=60)
    assert seen.text == "a $b\na $b\n"
    assert await workspace.save(project.base, "Nothing", "refs/saved") == project.base


async def test_code_that_an_install_generates_among_the_dependencies_is_never_stale(project):
    generate = """const fs = require("fs");
        fs.mkdirSync("node_modules/.prisma", { recursive: true });
        fs.copyFileSync("schema.json", "node_modules/.prisma/client.json");"""
    files = {
        "package.json": package(postinstall="node generate.js"),
        "generate.js": generate,
        "schema.json": '["id"]',
        "client.test.js": node_test("id", 'require("./node_modules/.prisma/client.json").includes("id")'),
    }
    await project.start(files, setup="node generate.js")
    await project.expect({"schema.json": '["key"]'}, OUT, "It broke a test")


async def test_ctest_reports_each_test(project):
    lists = "cmake_minimum_required(VERSION 3.21)\nproject(a C)\nenable_testing()\n"
    lists += "add_executable(t half.c tests/half_test.c)\nadd_test(NAME half_test COMMAND t)\n"
    files = {
        "CMakeLists.txt": lists,
        "half.c": "int half(int n) { return n / 2; }\n",
        "tests/half_test.c": "int half(int);\nint main(void) { return half(6) != 3; }\n",
    }
    assert (await (await project.start(files)).baseline()).tally == Tally(passed=1)
    await project.expect({"half.c": ("2", "3")}, OUT, "half_test")


async def test_an_application_named_example_has_its_test_files_counted(project):
    tests = dict.fromkeys(("shop_example/test_a.py", "examples/test_b.py"), "def test_a(): pass")
    await project.start(tests | {"config/test.py": "# Tests use it.\nDEBUG = False"})
    assert await soundness.test_files(project.mirror, project.base) == ["shop_example/test_a.py"]


async def test_fixtures_and_browser_tests_are_not_counted_as_test_files(project):
    files = {
        "test/test-rule.js": "module.exports = { tags: ['test'] };",
        "test/home.spec.ts": "import { test } from './own';\ntest('a', async ({ editPage, context }) => {});",
        "test/_helpers/integration-test.js": "export const run = test.macro(() => {});",
        "test/test_home.py": "from playwright.sync_api import Page\ndef test_a(page: Page): ...",
        "test/a.spec.ts": "test('a', async ({ expect }) => {});",
    }
    await project.start(files)
    assert await soundness.test_files(project.mirror, project.base) == ["test/a.spec.ts"]


async def test_tests_have_the_variables_of_a_login(project):
    claim = '((me) => process.env.SHELL === me.shell && process.env.USER === me.username)(require("os").userInfo())'
    await project.start({"a.test.js": node_test("login", claim), "package.json": package()})
    assert (await project.baseline()).tally == Tally(passed=1)


@pytest.mark.parametrize(("env", "wanted"), [({}, None), ({"NO_COLOR": "yes"}, "yes")])
async def test_a_python_program_is_not_asked_to_do_without_colours(project, env, wanted):
    claim = f"os.getenv('NO_COLOR') == {wanted!r}"
    test = f"import os, unittest\nclass A(unittest.TestCase):\n def test_a(self): assert {claim}"
    await project.start({"test_a.py": test}, env=env)
    assert (await project.baseline()).tally == Tally(passed=1)
