"""Marked and gutted TypeScript, with a TSX component, under each real way of running it."""

import json

import pytest

from supervisor.languages.instrumenting import Hunk, instrument
from supervisor.proof.runner import Suite
from tests.proof.projects import Project, need

pytestmark = [pytest.mark.slow, pytest.mark.download]

# A line that the tests do not run ends in IDLE.
SOURCES = {
    "prices.ts": """\
export class Refusal extends Error {
  constructor(readonly cents: number) {
    super("refused");
    this.name = "Refusal";
  }
}
export function parts(cents: number | string) {
  if (typeof cents === "string")
    throw new Refusal(0); // IDLE
  return [cents, cents * 2];
}
export const twice = <T>(each: T): T[] => [each, each];
""",
    "Badge.tsx": """\
/** @jsx h */
const h = (tag: string, _: unknown, ...inside: unknown[]) => `<${tag}>${inside.join("")}`;
declare global { namespace JSX { interface IntrinsicElements { b: {} } } }
export function Badge({ count }: { count: number }) {
  if (count > 99) {
    return <b>many</b>; // IDLE
  }
  return <b>{count}</b>;
}
""",
}
TESTS = """\
import { Badge } from "./Badge";
import { Refusal, parts, twice } from "./prices";
declare const it: (title: string, body: () => void) => void;

it("real", () => {
  const found = [Badge({ count: 2 }), parts(1).map((each) => each + 1), twice(0), new Refusal(1).name].join();
  if (found !== "<b>2,2,3,0,0,Refusal") throw new Error(found);
});
it("hollow", () => void [Badge({ count: 2 }), parts(1), twice(0), new Refusal(1)]);
"""
PACKAGES = {"jest": "30", "ts-jest": "29", "typescript": "5", "vitest": "4", "tsx": "4", "mocha": "11"}
PRESETS = ["@babel/preset-react", "@babel/preset-typescript"]
MODULES = "@babel/plugin-transform-modules-commonjs"
FILES = {
    "package.json": json.dumps(
        {"scripts": {"test": "jest"}, "devDependencies": PACKAGES | dict.fromkeys([*PRESETS, MODULES], "7")}
    ),
    "tsconfig.json": json.dumps(
        {"compilerOptions": {"strict": True, "jsx": "react", "lib": ["es2022"], "target": "es2022", "types": []}}
    ),
    "babel.config.json": json.dumps({"presets": PRESETS, "plugins": [MODULES]}),
    "globals.cjs": 'globalThis.it = require("node:test").it;\n',
    "all.test.ts": TESTS,
}
COMMANDS = {
    "Jest with Babel": "npx jest",
    "ts-jest": "npx jest --preset ts-jest",
    "Vitest": "npx vitest run --globals",
    "Mocha with tsx": "npx mocha --require tsx/cjs all.test.ts",
    "node:test with tsx": "npx tsx --require ./globals.cjs --test all.test.ts",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    need("npm")
    return Project.shared(tmp_path_factory.mktemp("typescript"), FILES | SOURCES)


async def check_altered_copies(project, sources, command):
    files = {
        path: instrument(path, "", text, [Hunk(range(1, text.count("\n") + 1), removes=False)], first=100 * index)
        for index, (path, text) in enumerate(sources.items())
    }
    checks = project.project_checks
    with checks.runner(await checks.setup(project.base)) as runner:
        marked, gutted = [
            await runner.test(
                await project.change({path: getattr(files[path], copy) for path in files}), Suite(command)
            )
            for copy in ("marked", "gutted")
        ]
    for run, passing in ((marked, {"real", "hollow"}), (gutted, {"hollow"})):
        assert {test.title for test, count in run.counts.items() if count.green} == passing, run.output
    for path, text in sources.items():
        idle = [number for number, line in enumerate(text.split("\n"), 1) if line.endswith("IDLE")]
        assert [line for line, mark in files[path].lines.items() if mark not in marked.marks] == idle


@pytest.mark.parametrize("runner", COMMANDS)
async def test_lines_are_recorded_and_only_a_real_test_notices_gutting(project, runner):
    await check_altered_copies(project, SOURCES, COMMANDS[runner])
