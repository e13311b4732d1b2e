"""Turns what the runners wrote into results. The code under test could have written any of it."""

import contextlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from guards.sandbox import WORKSPACE
from supervisor.proof.results import EVERYTHING, Case, Outcome, Test, case

_DETAIL = 3000


@dataclass
class Report:
    cases: list[Case] = field(default_factory=list)
    started: int = 0
    unfinished: int = 0
    rigged: bool = False
    patches: list[Test] = field(default_factory=list)


def _records(text: str) -> Iterator[dict[str, Any]]:
    for line in text.split("\n"):
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(line), dict):
                texts = ((key, value) for key, value in record.items() if isinstance(value, str))
                yield defaultdict(str, {key: value.encode(errors="replace").decode() for key, value in texts})


def read_probe(text: str, report: Report) -> None:
    """The lines that our Python and JavaScript probes write."""
    running: Counter[str] = Counter()
    for record in _records(text):
        kind, file, name = record["kind"], record["file"], record["name"]
        if kind == "case" and record["outcome"] in list(Outcome):
            report.cases.append(case(file, name, record["outcome"], record["detail"][:_DETAIL]))
        elif kind in ("start", "end"):
            running[name] += 1 if kind == "start" else -1
            report.started += kind == "start"
        elif kind == "patch":
            report.patches.append(Test(file, name))
        report.rigged |= kind == "rigged"
    report.unfinished += (+running).total()


def read_go(text: str, report: Report) -> None:
    """`go test -json`, after one record for each package that names its folder and its canary."""
    folders: dict[str, str] = {}
    said: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    running: dict[tuple[str, str], None] = {}
    failed: set[str] = set()
    canaries: dict[str, str] = {}
    report.started += 1
    for record in _records(text):
        package, name, action = (
            record["Package"] or record["ImportPath"].split(" ")[0],
            record["Test"],
            record["Action"],
        )
        folder = folders.get(package, package)
        detail = "".join(said[package, name][:60])[:_DETAIL] if action == "fail" else ""
        if record["Dir"]:
            folders[package] = record["Dir"].removeprefix(WORKSPACE).lstrip("/") or "."
            canaries[package] = record["Canary"]
        elif action in ("output", "build-output"):
            said[package, name].append(record["Output"])
        elif action == "run":
            running[package, name] = None
            if canary := canaries.pop(package, ""):
                running[package, canary] = None
        elif name and action in ("pass", "fail", "skip"):
            running.pop((package, name), None)
            report.cases.append(case(folder, name if folder == "." else f"{folder}: {name}", action, detail))
            failed |= {package} if action == "fail" else set()
        elif action == "fail" and package not in failed:
            report.cases.append(case(folder, folder, Outcome.BROKEN, detail))
    report.unfinished += len({package for package, _ in running})


_CARGO_TARGET = re.compile(r"\s+(?:Running (?:unittests )?(\S+) \(.*/([^/]+)-\w+\)|Doc-tests (\S+))")
_CARGO_RESULT = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b.*")
_CARGO_OUTCOMES = {"ok": Outcome.PASS, "FAILED": Outcome.FAIL, "ignored": Outcome.SKIP}


def read_cargo(text: str, report: Report) -> None:
    """The plain output of `cargo test`: stable Rust has no other."""
    details = dict(re.findall(r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:$|\Z)", text))
    target, expected, quoting = "cargo", 0, False
    report.started += 1
    for line in text.split("\n"):
        if found := _CARGO_TARGET.fullmatch(line):
            target = f"{found[3]} docs" if found[3] else f"{found[2]} {found[1]}"
        elif found := re.fullmatch(r"running (\d{1,9}) tests?", line):
            report.unfinished += expected > 0
            expected, quoting = int(found[1]), False
        elif line == "failures:":  # what follows is the tests' own output
            quoting = True
        elif not quoting and (found := _CARGO_RESULT.fullmatch(line)):
            expected -= 1
            name = re.sub(r" ?\(line \d+\)", "", found[1])  # a doc test moves with every edit above it
            detail = details.get(found[1], "").strip()[:_DETAIL]
            report.cases.append(case(target, f"{target}: {name}", _CARGO_OUTCOMES[found[2]], detail))
    report.unfinished += expected > 0
    if target == "cargo" and "error: could not compile" in text:
        errors = text[text.find("\nerror") + 1 :][:_DETAIL]
        report.cases.append(case(EVERYTHING, "cargo build", Outcome.BROKEN, errors))


def read_junit(text: str, report: Report) -> None:
    try:
        root = ElementTree.fromstring(text.lstrip("\ufeff \r\n"))
    except (ElementTree.ParseError, ValueError):
        return
    report.started += 1
    for suite in root.iter():
        for element in suite.findall("testcase"):
            group = element.get("classname") or suite.get("name") or ""
            problem = next((child for child in element if child.tag in ("failure", "error")), None)
            skipped = element.find("skipped") is not None or element.get("status") in ("notrun", "disabled")
            outcome = Outcome.FAIL if problem is not None else Outcome.SKIP if skipped else Outcome.PASS
            detail = "" if problem is None else f"{problem.get('message', '')}\n{problem.text or ''}".strip()
            file = (element.get("file") or suite.get("file") or group or "junit").removeprefix(f"{WORKSPACE}/")
            name = "::".join(filter(None, (group, element.get("name"))))
            report.cases.append(case(file, name, outcome, detail[:_DETAIL]))


READERS = {"probe": read_probe, "go": read_go, "cargo": read_cargo, "junit": read_junit}
