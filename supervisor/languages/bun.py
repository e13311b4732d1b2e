"""Bun, as a package manager and as a test runner. Its source files are JavaScript's."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from supervisor.languages.javascript import detect as javascript
from supervisor.languages.language import Confidence, Detected, Language, SharedFile
from supervisor.languages.reports import Case, Outcome, RunnerReport, case, in_repository, junit_result, parse_xml
from supervisor.languages.tables import ProjectFiles
from supervisor.languages.toolchain import Needs, Toolchain, ask_for_path, linked_program

_OLDEST = ">=1.3"  # whose JUnit report names each test's file
_RIGGED = "error: nightwarden: an assertion that must fail did not"
_FILE_HEADING = re.compile(r"(?m)^(?:::group::)?(\S.*[._](?:test|spec)\S*\.[cm]?[jt]sx?):$")
_UNHANDLED = re.compile(r"(?s)# Unhandled error between tests\n-+\n(.*?)\n-{10,}\n")
_RESULT = re.compile(r"(?m)^\((?:pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$")
_SOURCE_EXCERPT = re.compile(r"(?m)^ *(\d+ \|.*|\^)\n")


def _detect(project: ProjectFiles) -> Detected | None:
    script = javascript.script(project, "test")
    nested = tuple(path.removesuffix("package.json") for path in project.paths if path.endswith("/package.json"))
    own_tests = (path for path in javascript.sample_of_tests(project.paths) if not path.startswith(nested))
    imports_runner = re.search(r"""["']bun:test["']""", project.text(*own_tests))
    if not (imports_runner or re.search(r"\bbunx?\b", script) or javascript.manager_of(project) == "bun"):
        return None  # Node can run it
    found = javascript.with_manager(project, "bun")
    workspace = javascript.workspace_of(project)
    if imports_runner and not script and not (workspace and javascript.script(workspace, "test")):
        found = replace(found, test="bun test")
    needs_node = not imports_runner and found.test  # Bun starts a runner such as Vitest with Node
    runtimes = {**(found.runtimes if needs_node else {}), "bun": _OLDEST}
    return replace(found, confidence=Confidence.SURE, replaces="javascript", runtimes=runtimes)


async def _toolchain(needs: Needs) -> Toolchain:
    wanted = needs.names("bunx?") or re.search(r"\bbunx?\b", needs.setting("package.json", "scripts"))
    if not (wanted or "bun" in needs.runtimes) or not (
        bun := needs.chosen.get("bun") or await ask_for_path("bun", "--config=/dev/null", "--print", "process.execPath")
    ):
        return Toolchain()
    return replace(linked_program(bun, "bun", "bunx"), env={"DO_NOT_TRACK": "1"})


def _testcases(suite: Element) -> Iterator[tuple[list[str], Element]]:
    """Each test with its titles. A `describe` is a suite inside the file's."""
    waiting: list[tuple[list[str], Element]] = [([], child) for child in reversed(suite)]
    while waiting:
        above, element = waiting.pop()
        titles = [*above, element.get("name", "")]
        if element.tag == "testcase":
            yield titles, element
        elif element.tag == "testsuite":
            waiting += [(titles, child) for child in reversed(element)]


def _cases_of(file: str, suite: Element, printed: str) -> Iterator[Case]:
    # What a test printed, its error included, stands before the line with its result.
    pieces = _RESULT.split(printed)
    details = dict(zip(pieces[1::2], pieces[::2], strict=False))
    for titles, testcase in _testcases(suite):
        outcome, title = junit_result(testcase)[0], " > ".join(titles)
        detail = _SOURCE_EXCERPT.sub("", details.get(title, "")).strip() if outcome == Outcome.FAIL else ""
        if titles[-1] == "(unnamed)" and outcome == Outcome.FAIL:  # a hook
            yield case(file, file, Outcome.BROKEN, detail)
        else:
            yield case(file, f"{file} > {title}", outcome, detail)


def _read_report(text: str, report: RunnerReport) -> None:
    """The folder that Bun ran in, what it printed, a NUL, and its JUnit report."""
    folder, _, rest = text.partition("\n")
    console, _, junit = rest.rpartition("\0")
    pieces = _FILE_HEADING.split(console)
    printed = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    root = parse_xml(junit)
    report.started += 1
    report.rigged |= _RIGGED in console
    report.unfinished += bool(printed) and root is None and not re.search(r"(?m)^Ran \d+ tests? across", console)
    for suite in root.findall("testsuite") if root is not None else ():
        name = suite.get("file") or suite.get("name", "")
        report.cases += _cases_of(in_repository(posixpath.join(folder, name)), suite, printed.get(name, ""))
    for name, output in printed.items():
        if error := _UNHANDLED.search(output):
            file = in_repository(posixpath.join(folder, name))
            report.cases.append(case(file, file, Outcome.BROKEN, error[1]))


BUN = Language(
    "bun",
    {},
    runs="javascript",
    manifests=r"(^|/)bun\.lockb?$",
    shared_files={"bunfig.toml": SharedFile(dependencies="install", tests="test preload define loader run")},
    detect=_detect,
    test_steps=javascript.TEST_STEPS,
    preparing_programs=r"^bunx? ",
    runs_built_code=javascript.runs_built_code,
    toolchain=_toolchain,
    toolchain_files=("package.json",),
    programs=("bun", "bunx"),
    install_env={"BUN_INSTALL_CACHE_DIR": "/tmp/cache/bun"},
    runner_commands=r"\bbun test\b",
    report_readers={"bun": _read_report},
    sees_runner=r"""["']bun:test["']|\bBun\.jest\b""",
)
