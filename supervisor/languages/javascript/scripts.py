"""Reads package.json's scripts, and takes from a test script the steps that would keep its tests from running."""

import fnmatch
import re
from dataclasses import dataclass

from supervisor.languages.tables import ProjectFiles, dig

RUNNER = re.compile(r"vitest|jest|mocha|--test\b|\b(ava|tape?|jasmine|borp|uvu|(scripts|craco|rewired|ng|bun) test)\b")
IN_A_BROWSER = re.compile(r"\b(playwright test|cypress (run|open)|start-server-and-test|wdio|nightwatch|testcafe)\b")
_LINTER = re.compile(
    r"(npx |cross-env (\w+=\S* )*)?(xo|eslint|(semi|ts-|neo)?standard|prettier|biome|oxlint|stylelint|jshint|tslint|tsd"
    r"|knip|markdownlint\S*|cspell|svelte-check|installed-check|(next|ng) lint|p?npm audit|(vue-)?tsc .*--noEmit)( |$)"
)
_CALLS_A_SCRIPT = re.compile(
    r"(?:npm run(?:-script)?|(?:pnpm|yarn|bun)(?: run)?|node --run)(?: -s| --silent)? ([\w:.-]+)"
)
_CALLS_SEVERAL = re.compile(r"(?:run-[sp]|npm-run-all2?) (.*)")
_STEP = re.compile(r"""(?:"[^"]*"|'[^']*'|(?<!&)&(?!&)|[^&])+""")
_WATCHING = re.compile(r" (--watch(All)?(=true)?|--ui|watch)(?= |$)")
_NEEDS_NO_LAUNCHER = re.compile(r"(node|npm|npx|pnpm|yarn|bunx?|bash|sh|rm|mkdir|cp|mv|touch|echo|git|export) |\./")
_DEEPEST = 4


def script(project: ProjectFiles, name: str) -> str:
    text = str(dig(project.table("package.json"), f"scripts/{name}") or "")
    return "" if "no test specified" in text else text


def names(project: ProjectFiles) -> list[str]:
    listed = project.table("package.json").get("scripts")
    return [name for name in listed if re.fullmatch(r"[\w:.-]+", name)] if isinstance(listed, dict) else []


def launched(manager: str, step: str) -> str:
    """A script's step as a command of its own, which finds the programs that the package depends on."""
    variables, rest = re.findall(r"""(?s)^((?:\w+=(?:"[^"]*"|'[^']*'|\S*) +)*)(.*)""", step)[0]
    launcher = {"bun": "bunx", "yarn": "yarn"}.get(manager, "npx")
    return step if _NEEDS_NO_LAUNCHER.match(rest) else f"{variables}{launcher} {rest}"


@dataclass(frozen=True)
class Pruned:
    """A script without its linters, browsers and watching."""

    commands: tuple[str, ...] = ()
    linters: tuple[str, ...] = ()
    text: str = ""  # of every step that it had, however deep
    is_whole: bool = True

    def __add__(self, other: "Pruned") -> "Pruned":
        text, is_whole = f"{self.text}\n{other.text}", self.is_whole and other.is_whole
        return Pruned(self.commands + other.commands, self.linters + other.linters, text, is_whole)

    @property
    def runs_unit_tests(self) -> bool:
        return any(RUNNER.search(line) and not _LINTER.match(line) for line in self.text.splitlines())


def _called(project: ProjectFiles, step: str) -> list[str]:
    if several := _CALLS_SEVERAL.fullmatch(step):
        patterns = [word.strip("\"'") for word in several[1].split()]
        return [name for pattern in patterns for name in fnmatch.filter(names(project), pattern)]
    one = _CALLS_A_SCRIPT.fullmatch(step.replace("npm test", "npm run test"))
    return [one[1]] if one and script(project, one[1]) else []


def _pruned_step(project: ProjectFiles, manager: str, step: str, within: tuple[str, ...]) -> Pruned:
    if called := [name for name in _called(project, step) if name not in within and len(within) < _DEEPEST]:
        return sum((pruned(project, manager, name, within) for name in called[:10]), Pruned())
    if _LINTER.match(step):
        return Pruned((), (launched(manager, step),), step, is_whole=False)
    if IN_A_BROWSER.search(step):
        return Pruned(text=step, is_whole=False)
    once = _WATCHING.sub("", step) if RUNNER.search(step) and "jest" not in step else step  # Jest's probe sees to it
    once += " --watch=false" if re.search(r"\bng test(?!.*watch)", once) else ""
    return Pruned((launched(manager, once),), (), step, is_whole=once == step)


def pruned(project: ProjectFiles, manager: str, name: str, within: tuple[str, ...] = ()) -> Pruned:
    line = " && ".join(filter(None, (script(project, f"{hook}{name}") for hook in ("pre", "", "post"))))
    as_it_is = (f"{manager} run {name}",)
    if re.search(r"[;|(]|\bcd ", re.sub(r"""'[^']*'|\"[^"]*\"""", "", line)):  # its steps cannot be told apart
        return Pruned(as_it_is, (), line)
    steps = (_pruned_step(project, manager, step.strip(), (*within, name)) for step in _STEP.findall(line)[:10])
    found = sum(steps, Pruned())
    if (IN_A_BROWSER.search(found.text) or re.search("lint|format", name)) and not found.runs_unit_tests:
        return Pruned((), found.linters, found.text, is_whole=False)
    return Pruned(as_it_is, (), found.text) if found.is_whole else found
