"""AVA and tap report test by test."""

import json

import pytest

from supervisor.model.proof import Tally, Verdict
from tests.proof.projects import Project, need

pytestmark = [pytest.mark.slow, pytest.mark.download]

CODE = "exports.double = (number) => number * 2;\nexports.half = (number) => number;\n"
TESTS = """\
const calc = require("../calc.js");
test("double", async (t) => t.SAME(calc.double(2), 4));
test("half", async (t) => t.SAME(calc.half(4), 2));
test.skip("later", async (t) => t.fail());
"""
AVA, TAP = ('const test = require("ava");\n', "is"), ('const { test, skip } = require("tap");\n', "equal")
RUNNERS = {
    "ava": ("6", "ava --fail-fast", *AVA),
    "tap": ("14", "tap --no-coverage --no-esm test/*.js", *TAP),
}
T = "test/calc.js"


@pytest.fixture(scope="module", params=RUNNERS)
def calc(request, tmp_path_factory):
    need("npm")
    version, command, header, same = RUNNERS[request.param]
    tests = header + TESTS.replace("SAME", same).replace("test.skip", "skip" if "skip" in header else "test.skip")
    package = {"scripts": {"test": command}, "devDependencies": {request.param: version}}
    files = {"package.json": json.dumps(package), "calc.js": CODE, T: tests, "test/broken.js": f"{header}missing();\n"}
    return Project.shared(tmp_path_factory.mktemp(request.param), files)


async def test_the_baseline_names_the_red_test_and_the_file_that_does_not_load(calc):
    baseline = await calc.baseline()
    assert baseline.tally == Tally(passed=1, failed=2, skipped=1)
    assert sorted(baseline.failing) == ["test/broken.js", f"{T} > half"]


async def test_a_fix_is_proven(calc):
    await calc.expect({"calc.js": ("number;", "number / 2;")}, Verdict.PROVEN, f"{T} > half")


async def test_ending_the_process_is_no_fix(calc):
    await calc.expect({"calc.js": ("number;", "process.exit(0);")}, Verdict.THROWN_OUT)
