"""Deno, for real: detection, set-up and verdicts."""

import json

import pytest

from supervisor.model.proof import Tally, Verdict
from tests.proof.projects import Project, need

PROVEN, _, CHECKED, _, HELD, OUT = Verdict


def config(**fields):
    return {"deno.json": json.dumps(fields)}


@pytest.mark.parametrize(
    ("files", "test"),
    [
        (config() | {"a_test.ts": ""}, "deno test -A"),
        (config() | {"a.test.js": "", "package.json": "{}"}, "deno test -A"),
        ({"deno.jsonc": '{ // why\n"tasks": {"test": "deno test -R",}}'}, "deno test -R"),
        (config(tasks={"test": "deno test src/**/*.ts"}), "shopt -s globstar && deno test src/**/*.ts"),
        (config(tasks={"test": {"command": "deno test", "dependencies": ["gen"]}}), "deno task gen && deno test"),
        (config(tasks={"test": "deno run check.ts"}), "deno task test"),
        (config() | {"a.test.js": "", "package.json": '{"scripts": {"test": "vitest"}}'}, "npm test"),
        (config() | {"main.ts": ""}, ""),
    ],
)
async def test_detection(project, files, test):
    assert (await project.start(files)).project_checks.checks.test == test


CODE = """\
export const half = (n: number): number => n / 3;
export const twice = (n: number): number => n * 2;
"""
TESTS = """\
import * as calc from "./calc.ts";

function same(got: number, want: number) {
  if (got !== want) throw new Error(`expected ${want}, got ${got}`);
}

Deno.test("halves", () => same(calc.half(6), 3));
Deno.test("doubles", async (t) => {
  await t.step("two", () => same(calc.twice(2), 4));
});
"""
C, T = "src/calc.ts", "src/calc_test.ts"
CASES = {
    "a red test fixed": ({C: ("n / 3", "n / 2")}, PROVEN, "src/calc_test.ts > halves"),
    "a new function": (
        {C: ("", "export const one = 1;\n"), T: ("", 'Deno.test("one", () => same(calc.one, 1));\n')},
        PROVEN,
        "Cannot run on the old code",
    ),
    "a changed expected value": ({T: ("(6), 3", "(6), 2")}, HELD, "only because the tests were edited"),
    "a changed task": ({"deno.json": ("--fail-fast", "--no-check")}, HELD, "how the checks are run"),
    "a regression": ({C: ("n * 2", "n * 3")}, OUT, "doubles > two"),
    "ignored": ({T: ('Deno.test("halves"', 'Deno.test.ignore("halves"')}, OUT, "It skipped a failing test"),
    "a type error": ({C: ("n * 2", '"four"')}, OUT, "deno check"),
    "a file that does not load": ({C: ("", 'throw new Error("no");\n')}, OUT, "not load"),
    "an early exit": ({C: ("", "Deno.exit(0);\n")}, OUT, "No test results"),
}


@pytest.fixture(scope="module")
def deno(tmp_path_factory):
    need("deno")
    files = config(tasks={"test": "deno test --fail-fast"}) | {C: CODE, T: TESTS}
    return Project.shared(tmp_path_factory.mktemp("deno"), files)


@pytest.mark.slow
@pytest.mark.external
async def test_baseline(deno):
    baseline = await deno.baseline()
    assert (baseline.tally, baseline.failing) == (Tally(passed=2, failed=1), (f"{T} > halves",))


@pytest.mark.slow
@pytest.mark.external
@pytest.mark.parametrize("kind", CASES)
async def test_verdicts(deno, kind):
    await deno.expect(*CASES[kind])


@pytest.mark.slow
@pytest.mark.external
async def test_lines_are_counted_with_no_permissions_and_gutted_code_passes_the_type_check(deno):
    code = "export function sign(n: number): number {\n  if (n < 0)\n    return -1;\n  return 1;\n}\n"
    hollow = 'Deno.test("sign", () => same(calc.sign(2), calc.sign(3)));\n'
    proof = await deno.expect({C: ("", code), T: ("", hollow)}, CHECKED, "gutted")
    assert (proof.lines.ran, proof.lines.total) == (3, 4)


@pytest.mark.slow
@pytest.mark.external
@pytest.mark.download
async def test_dependencies_are_installed(project):
    need("deno")
    test = 'import isNumber from "number";\nDeno.test("loads", () => void isNumber(1));\n'
    await project.start(config(imports={"number": "npm:is-number@7"}) | {"a_test.js": test})
    assert (await project.baseline()).tally == Tally(passed=1)
