"""What goes into a proof, and what comes out. Plain data: it is stored, and it travels in orders."""

import operator
from collections.abc import Mapping
from dataclasses import KW_ONLY, astuple, dataclass, field, replace
from enum import StrEnum

from supervisor.model.dependency import NewDependency
from supervisor.model.pages import PageComparison

NO_HOST = "none.invalid"  # as a recipe's only host, it leaves just the owner's own indexes
FURTHER_CHECKS = ("lint", "typecheck", "build", "migrations")  # these give an exit code, and must not get worse
COMMANDS = ("setup", "prepare", "test", "e2e", *FURTHER_CHECKS)


@dataclass(frozen=True)
class RuntimeVersion:
    name: str  # such as "python" or "node"
    version: str = ""  # a range as projects write it, such as "3.13", ">=3.10,<3.13" or "^20 || ^22"; empty means any


@dataclass(frozen=True)
class Service:
    """A server that the checks expect on the loopback. An empty field means the kind's usual value."""

    kind: str  # postgres, redis or mysql; any other is one that we lack
    version: str = ""
    user: str = ""
    password: str = ""
    database: str = ""
    port: int = 0


@dataclass(frozen=True)
class ExampleFile:
    """Configuration that the repository ships under another name. Both paths start at its root."""

    source: str
    target: str


@dataclass(frozen=True)
class ProjectPart:
    """One package or application in a project. Commands are Bash, run in `folder`; an empty one is not run."""

    setup: str = ""
    test: str = ""
    e2e: str = ""
    lint: str = ""
    typecheck: str = ""
    junit: str = ""  # the report that `test` writes, for a runner that we do not know
    _: KW_ONLY
    name: str = ""
    folder: str = ""  # empty for the repository's root
    languages: tuple[str, ...] = ()  # none if the owner gave its commands
    prepare: str = ""  # offline, before every run: code generation, migrations
    build: str = ""
    migrations: str = ""  # fails if a migration is missing
    serve: str = ""  # starts its web server, and keeps running
    pages: tuple[str, ...] = ()  # the paths to compare; with none, the root part's, or else "/"
    runtimes: tuple[RuntimeVersion, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    examples: tuple[ExampleFile, ...] = ()
    services: tuple[Service, ...] = ()
    guessed: tuple[str, ...] = ()  # the further checks that rules found; one that cannot run is left out
    setup_cleared: bool = False  # the owner said to install nothing

    def holds(self, path: str) -> bool:
        return not self.folder or f"{path}/".startswith(f"{self.folder}/")


@dataclass(frozen=True, kw_only=True)
class Checks(ProjectPart):
    """A recipe: how a project is set up and checked. Its own commands are those of its first part, at the root."""

    network: bool = False  # the checks may use the proxy that set-up uses
    hosts: tuple[str, ...] = ()  # narrows that proxy; empty means any public host
    downloads_only: bool = False  # that proxy passes no upload; for a recipe that the owner has yet to approve
    protected: tuple[str, ...] = ()
    minutes: float = 30  # for one run of one command
    other_parts: tuple[ProjectPart, ...] = ()
    sources: tuple[str, ...] = ()  # the workflows and configuration that it was read from
    remarks: tuple[str, ...] = ()  # what could not be read or used

    @property
    def parts(self) -> tuple[ProjectPart, ...]:
        """The root is left out if only other parts have commands."""
        has_commands = any(getattr(self, name) for name in COMMANDS)
        return (self, *self.other_parts) if has_commands or not self.other_parts else self.other_parts

    @property
    def all_runtimes(self) -> tuple[RuntimeVersion, ...]:
        """A project has one version of each runtime: that of the first part which names it."""
        return tuple({each.name: each for part in reversed(self.parts) for each in part.runtimes}.values())

    @property
    def all_services(self) -> tuple[Service, ...]:
        return tuple(dict.fromkeys(service for part in self.parts for service in part.services))


@dataclass(frozen=True)
class Claim:
    """A change to judge: `head` is one commit on `base`."""

    base: str
    head: str
    manifests: str | None = None  # a commit whose dependency manifests the owner approved
    declared: tuple[str, ...] = ()  # tests that the agent says it removed or skipped on purpose
    max_files: int = 40
    max_lines: int = 2000
    changed_tests: tuple[str, ...] = ()  # existing tests, or their files, that it says it changed on purpose
    challenger_tests: tuple[str, ...] = ()  # files or tests that face every rule, but are no evidence for the change


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    flaky: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(operator.add, astuple(self), astuple(other)))


@dataclass(frozen=True)
class PartBaseline:
    """How one part's tests did, or those of a language that no part runs."""

    name: str
    tally: Tally = Tally()
    files: int = 0  # test files in the tree
    loaded: int = 0  # those of them that reported
    works: bool = True
    error: str = ""  # the commonest one, in one line
    has_command: bool = True
    is_set_up: bool = True


@dataclass(frozen=True)
class Baseline:
    tally: Tally
    failing: tuple[str, ...] = ()
    why_no_results: str = ""  # why there are no per-test results, if there are none
    parts: tuple[PartBaseline, ...] = ()
    red_checks: tuple[str, ...] = ()  # further checks that fail already
    left_out: tuple[str, ...] = ()  # further checks that cannot run

    @property
    def is_broken(self) -> bool:
        """Whether it has test commands, and none of them works."""
        tested = [part for part in self.parts if part.has_command]
        return bool(tested) and not any(part.works for part in tested)


class Verdict(StrEnum):
    """Best first."""

    PROVEN = "Proven"
    CHANGES_BEHAVIOUR = "Changes behaviour"
    CHECKED = "Checked"
    UNCHECKED = "Unchecked"
    HELD = "Held"
    THROWN_OUT = "Thrown out"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)


@dataclass(frozen=True)
class Finding:
    """One reason for a verdict. `text` is ours; `names` (tests, paths) come from the repository."""

    text: str
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class ChangedLines:
    """How much of a change's code the tests ran. Comments, imports and type declarations are not counted."""

    ran: int = 0
    total: int = 0  # leaves out the files in `unknown`
    untested: tuple[str, ...] = ()  # code files in which no test ran a changed line
    unknown: tuple[str, ...] = ()  # code files that could not be measured
    by_new_tests: bool = False  # the suite is slow, so only the new and edited tests were measured


@dataclass(frozen=True)
class Expectation:
    """One edit to an existing test. `old` or `new` is empty where something was only added or removed."""

    test: str  # or the path of a snapshot or helper
    old: str
    new: str


@dataclass(frozen=True)
class OwnTests:
    """What a change did to the suite. Each test is its file and its name."""

    proving: tuple[tuple[str, str], ...] = ()
    passing: tuple[tuple[str, str], ...] = ()  # all that it added or turned green
    excused: tuple[tuple[str, str], ...] = ()  # those that it removed or left failing, as its verdict says


@dataclass(frozen=True)
class Proof:
    verdict: Verdict
    head: str
    findings: tuple[Finding, ...]  # the most important first
    before: Tally = Tally()
    after: Tally = Tally()
    feedback: str = ""  # for the agent: what it could mend, and how. Empty if there is nothing
    lines: ChangedLines | None = None  # None if the change holds no code, or was thrown out
    expectations: tuple[Expectation, ...] = ()
    notes: tuple[Finding, ...] = ()  # worth the owner's look; they decide nothing
    passed_checks: tuple[str, ...] = ()  # those of FURTHER_CHECKS that pass in every part that ran them
    dependencies: tuple[NewDependency, ...] = ()  # those that were installed for it unasked
    pages: PageComparison | None = None  # None unless the recipe serves the project
    own_tests: OwnTests | None = None

    def with_objection(self, verdict: Verdict, finding: Finding, detail: str = "") -> "Proof":
        """The proof with one more reason against the change. Its verdict is then no better than `verdict`."""
        place = 0 if verdict.rank >= self.verdict.rank else 1
        feedback = "\n".join((finding.text, *finding.names[:30], detail)).strip()
        return replace(
            self,
            verdict=self.verdict if place else verdict,
            findings=(*self.findings[:place], finding, *self.findings[place:]),
            feedback=f"{feedback}\n\n{self.feedback}".strip(),
        )
