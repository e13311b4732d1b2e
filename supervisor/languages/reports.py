"""Turns what the runners wrote into results. The code under test could have written any of it."""

import json
import posixpath
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple
from xml.etree import ElementTree

from guards.sandbox import WORKSPACE

EVERYTHING = ""  # as the file of a broken case: nothing could be built or loaded
LONGEST_DETAIL = 3000

# Addresses, ids, temporary paths and times in a test's name differ from run to run.
_VOLATILE = re.compile(
    r"\b0x[0-9a-fA-F]{8,}|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<=/tmp/)(?:tmp|pytest-|\w+-build)[\w.-]+"
)


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"  # expected failures too
    BROKEN = "broken"  # not a test: a file or package that did not load


class Test(NamedTuple):
    file: str  # what a targeted run selects: a path, or else a package, build target or class
    name: str

    @property
    def family(self) -> "Test":
        """What the cases of one parametrised test have in common."""
        return Test(self.file, self.name.partition("[")[0] if "::" in self.name else self.name)

    @property
    def shape(self) -> "Test":
        """What stays the same if the name is partly random."""
        return Test(self.file, re.sub(r"[^\W_]*\d[^\W_]*", "0", self.family.name))

    @property
    def row(self) -> "Test":
        """What stays the same if a case is named by its place in a table, and a row is put in above it."""
        fixed = self.family.name if self.file.endswith(".py") else ""
        return Test(self.file, fixed + re.sub(r"_?\d+", "", self.name.removeprefix(fixed)))

    @property
    def title(self) -> str:
        """The last part of the name, as the test's file spells it."""
        last = re.split(r"::| > |: ", self.family.name)[-1]
        return last.rpartition(".")[2] if self.file.endswith(".py") and last != self.file else last


@dataclass(frozen=True, slots=True)
class Case:
    test: Test
    outcome: Outcome
    detail: str = ""


def case(file: str, name: str, outcome: str, detail: str = "") -> Case:
    return Case(Test(sys.intern(file), _VOLATILE.sub("…", name)), Outcome(outcome), detail[:LONGEST_DETAIL])


def covers(scope: str, file: str) -> bool:
    """Whether `file` is lost when `scope` does not load. A Python package takes its modules with it."""
    return scope in (EVERYTHING, file) or file.startswith(scope.removesuffix("/__init__.py") + "/")


@dataclass
class RunnerReport:
    cases: list[Case] = field(default_factory=list)
    started: int = 0  # runners that we know
    unfinished: int = 0  # runners or files that began and never ended
    rigged: bool = False  # a check of ours that must fail did not
    patches: list[Test] = field(default_factory=list)  # parts of the runner that the repository's files replaced
    marks: set[int] = field(default_factory=set)  # those that ran, in a marked copy of the code


ReportReader = Callable[[str, RunnerReport], None]


def json_lines(text: str) -> Iterator[dict[str, Any]]:
    for line in text.split("\n"):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(record, dict):
            texts = {key: each.encode(errors="replace").decode() for key, each in record.items() if type(each) is str}
            yield defaultdict(str, texts)


def read_probe(text: str, report: RunnerReport) -> None:
    """The lines that our Python and JavaScript probes write."""
    running: Counter[str] = Counter()
    outcomes = set(Outcome)
    for record in json_lines(text):
        kind, file, name = record["kind"], record["file"], record["name"]
        if kind == "case" and record["outcome"] in outcomes:
            report.cases.append(case(file, name, record["outcome"], record["detail"]))
        elif kind in ("start", "end"):
            running[name] += 1 if kind == "start" else -1
            report.started += kind == "start"
        elif kind == "patch":
            report.patches.append(Test(file, name))
        report.rigged |= kind == "rigged"
    report.unfinished += (+running).total()


def in_repository(path: str) -> str:
    """A path in the sandbox, as the repository names it."""
    return posixpath.normpath(path).removeprefix(f"{WORKSPACE}/")


def parse_xml(text: str) -> ElementTree.Element | None:
    try:
        return ElementTree.fromstring(text.lstrip("\ufeff \r\n"))
    except (ElementTree.ParseError, ValueError):
        return None


def junit_result(testcase: ElementTree.Element) -> tuple[Outcome, str]:
    """The outcome, and the failure's text."""
    problem = next((child for child in testcase if child.tag in ("failure", "error")), None)
    if problem is not None:
        return Outcome.FAIL, f"{problem.get('message', '')}\n{problem.text or ''}".strip()
    skipped = testcase.find("skipped") is not None or testcase.get("status") in ("notrun", "disabled")
    return Outcome.SKIP if skipped else Outcome.PASS, ""


def _trx_cases(root: ElementTree.Element) -> Iterator[Case]:
    """The report of `dotnet test`, which has no JUnit of its own."""
    methods = {each.get("id"): each.find("{*}TestMethod") for each in root.iterfind("{*}TestDefinitions/{*}UnitTest")}
    for result in root.iterfind("{*}Results/{*}UnitTestResult"):
        method, said = methods.get(result.get("testId")), result.get("outcome")
        group = "trx" if method is None else method.get("className", "trx").partition(",")[0]
        name = result.get("testName", "").removeprefix(f"{group}.")
        outcome = "pass" if said == "Passed" else "skip" if said in ("NotExecuted", "Inconclusive") else "fail"
        detail = "\n".join(each.text or "" for each in result.iterfind("{*}Output/{*}ErrorInfo/*"))
        yield case(group, f"{group}::{name}", outcome, detail)


def read_junit(text: str, report: RunnerReport) -> None:
    if (root := parse_xml(text)) is None:
        return
    report.started += 1
    report.cases += _trx_cases(root)
    for suite in root.iter():
        for testcase in suite.findall("testcase"):
            group = testcase.get("classname") or suite.get("name") or ""
            file = (testcase.get("file") or suite.get("file") or group or "junit").removeprefix(f"{WORKSPACE}/")
            name = "::".join(filter(None, (group, testcase.get("name"))))
            report.cases.append(case(file, name, *junit_result(testcase)))
