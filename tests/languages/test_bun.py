"""Bun, for real: detection, set-up and verdicts."""

import json

import pytest

from supervisor.model.proof import Tally, Verdict
from tests.proof.projects import Project, need

PROVEN, _, CHECKED, _, HELD, OUT = Verdict
IMPORT = 'import { describe, expect, test } from "bun:test";\n'


def package(**fields):
    return {"package.json": json.dumps(fields)}


@pytest.mark.parametrize(
    ("files", "setup", "test"),
    [
        (package(packageManager="bun@1.2.20") | {"a.test.ts": IMPORT}, "", "bun test"),
        ({"a.test.js": IMPORT}, "", "bun test"),
        (package(scripts={"test": "bun test src"}, dependencies={"a": "1"}), "bun install", "bun run test"),
        (
            package(devDependencies={"a": "1"}) | {"bun.lock": "{}", "a.spec.tsx": IMPORT},
            "bun install --frozen-lockfile",
            "bun test",
        ),
        (package(scripts={"test": "jest", "build": "bun build"}), "", "npm test"),
    ],
)
async def test_detection(project, files, setup, test):
    checks = (await project.start(files)).project_checks.checks
    assert (checks.setup, checks.test) == (setup, test)


CODE = """\
export const half = (n: number) => n / 3;
export const twice = (n: number) => n * 2;
export const size = (n: number) => n + 0;
"""
TESTS = f"""\
{IMPORT}import * as calc from "./calc";

describe("calc", () => {{
  test("halves", () => expect(calc.half(6)).toBe(3));
  test("doubles", () => expect(calc.twice(2)).toBe(4));
}});
"""
C, T = "src/calc.ts", "src/calc.test.ts"
RIGS = 'require("bun" + ":test").expect.extend({ toBe: () => ({ pass: true, message: () => "" }) });\n'
CASES = {
    "a red test fixed": ({C: ("n / 3", "n / 2")}, PROVEN, "src/calc.test.ts > calc > halves"),
    "a new function": (
        {
            C: ("", "export const one = 1;\n"),
            "one.test.ts": f'{IMPORT}import {{ one }} from "./src/calc";\ntest("one", () => expect(one).toBe(1));\n',
        },
        PROVEN,
        "Cannot run on the old code",
    ),
    "no test shows it": ({C: ("n + 0", "Math.abs(n)")}, CHECKED, "Nothing got worse"),
    "a useful test alone": ({T: ("", 'test("size", () => expect(calc.size(1)).toBe(1));\n')}, CHECKED, "calc.ts:3"),
    "a changed expected value": ({T: ("toBe(3)", "toBe(2)")}, HELD, "only because the tests were edited"),
    "changed configuration": ({"bunfig.toml": '[test]\nroot = "src"\n'}, HELD, "how the checks are run"),
    "skipped": ({T: ('test("halves"', 'test.skip("halves"')}, OUT, "It skipped a failing test"),
    "a file that does not load": ({C: ("", 'import "./missing";\n')}, OUT, "not load"),
    "an early exit": ({C: ("n / 3", "process.exit(0)")}, OUT, "No test results"),
    "a rigged expect": ({C: ("", RIGS)}, OUT, "rigs the test runner"),
}


@pytest.fixture(scope="module")
def bun(tmp_path_factory):
    need("bun")
    files = package(scripts={"test": "bun test --bail"}) | {C: CODE, T: TESTS}
    return Project.shared(tmp_path_factory.mktemp("bun"), files)


@pytest.mark.slow
@pytest.mark.external
async def test_baseline(bun):
    baseline = await bun.baseline()
    assert (baseline.tally, baseline.failing) == (Tally(passed=1, failed=1), (f"{T} > calc > halves",))


@pytest.mark.slow
@pytest.mark.external
@pytest.mark.parametrize("kind", CASES)
async def test_verdicts(bun, kind):
    await bun.expect(*CASES[kind])


@pytest.mark.slow
@pytest.mark.external
async def test_a_regression_comes_with_its_error(bun):
    proof = await bun.expect({C: ("n * 2", "n * 3")}, OUT, "calc > doubles")
    assert "Received: 6" in proof.feedback


@pytest.mark.slow
@pytest.mark.external
async def test_lines_are_counted_and_new_functions_gutted(bun):
    code = "export function sign(n: number): number {\n  if (n < 0)\n    return -1;\n  return 1;\n}\n"
    hollow = 'test("sign", () => expect(calc.sign(2)).toBe(calc.sign(3)));\n'
    proof = await bun.expect({C: ("", code), T: ("", hollow)}, CHECKED, "gutted")
    assert (proof.lines.ran, proof.lines.total) == (3, 4)


@pytest.mark.slow
@pytest.mark.external
@pytest.mark.download
async def test_dependencies_are_installed(project):
    need("bun")
    test = f'{IMPORT}import isNumber from "is-number";\ntest("loads", () => expect(isNumber(1)).toBe(true));\n'
    await project.start(package(packageManager="bun@1.2.20", dependencies={"is-number": "7"}) | {"a.test.ts": test})
    assert (await project.baseline()).tally == Tally(passed=1)
