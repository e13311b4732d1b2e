"""The challenger's round. Of all that it leaves, only new test files are taken, and only if we see them fail."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from pydantic import BaseModel, Field

from supervisor.git.mirror import GITLINK, SYMLINK, Change
from supervisor.languages.files import is_code, is_test
from supervisor.languages.reports import in_repository
from supervisor.model.challenge import Challenge, Objection, Severity
from supervisor.model.report import Noted, Report
from supervisor.model.round import Interruption
from supervisor.round import objections
from supervisor.round.context import RoundContext
from supervisor.round.extension import Extension, Sections
from supervisor.round.finish import ACCEPT, REVISE, Finish
from supervisor.system.errors import Problem

_MOST_FILES = 4
_LARGEST_FILE = 20_000
_MOST_SEND_BACKS = 2
_SHORTEST_QUOTE, _SHORTEST_QUOTE_IN_PROSE = 2, 4  # words
_LONGEST_CLAIM = 500
_HOW_TO_OBJECT = f"""\
Only a failing test is an objection: what you say decides nothing. Experiment in /tmp, and edit none of the \
repository's existing files. Write each objection as one small, new test file, where the project's test command \
finds it and in the project's style. It must stand alone, import inside the test whatever may be missing, and \
assert the right behaviour through names that any correct change would have. List each file in `objections` of \
`finish`, {_MOST_FILES} at most.

`finish` runs each file twice on the change and once on the old code, so you need not. A test that passes on the old \
code shows a regression. Any other shows a gap, and blocks only if you quote the words of the task that are left \
undone. A blocking objection goes back to the coder, and its test joins the change once it passes."""


class Raised(BaseModel):
    file: str = Field(max_length=500, description="The new test file")
    claim: str = Field(default="", max_length=2000, description="One short sentence: the input, and what goes wrong")
    severity: Severity = Severity.BLOCKING
    quote: str = Field(default="", max_length=2000, description="For a gap: the task's own words, exactly")


class Objecting(BaseModel):
    objections: list[Raised] = Field(default=[], max_length=_MOST_FILES)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _occurs(words: list[str], task: list[str]) -> bool:
    return f" {' '.join(words)} " in f" {' '.join(task)} "


def is_quoted(quote: str, task: str) -> bool:
    """Letter case, punctuation and line breaks do not matter, and dots may stand for words that are left out."""
    whole, pieces = _words(task), [words for piece in re.split(r"\.{3}|…", quote) if (words := _words(piece))]
    long_enough = pieces and max(map(len, pieces)) >= min(_SHORTEST_QUOTE, len(whole))
    return bool(long_enough) and all(_occurs(piece, whole) for piece in pieces)


def quote_in(prose: str, task: str) -> str:
    """The first few words of the task that `prose` repeats."""
    whole, words = _words(task), _words(prose)
    size = min(_SHORTEST_QUOTE_IN_PROSE, len(whole))
    runs = {" ".join(whole[at : at + size]) for at in range(len(whole) - size + 1)}
    return next((run for at in range(len(words)) if (run := " ".join(words[at : at + size])) in runs), "")


def _is_new_test(change: Change) -> bool:
    is_file = change.new is not None and change.new.mode not in (SYMLINK, GITLINK)
    return change.old is None and is_file and is_code(change.path) and is_test(change.path)


@dataclass
class _Examination:
    objections: list[Objection] = field(default_factory=list)
    complaints: list[str] = field(default_factory=list)  # what the challenger could still put right
    altered: bool = False  # it edited the code that it was to test


class Challenger(Extension):
    finish_fields = Objecting

    def __init__(self, context: RoundContext) -> None:
        super().__init__(context)
        self._send_backs = 0
        self._examined: _Examination | None = None

    def applies(self) -> bool:
        return self.context.role.challenges

    async def system_sections(self) -> Sections:
        return [("How to object", _HOW_TO_OBJECT)]

    @property
    def _task(self) -> str:
        notes = (entry for entry in self.context.assignment.worklog if entry.startswith("owner: "))
        return "\n".join((*(part.text for part in self.context.order.goal.parts), *notes))

    def _raised(self, finish: Finish, new_tests: Iterable[str]) -> dict[str, Raised]:
        """By path. A test that is not listed is run too; it blocks only if it is all that an objection has."""
        assert isinstance(finish, Objecting)
        listed = {in_repository(each.file.strip().partition("::")[0]): each for each in finish.objections}
        stands_in = finish.outcome == REVISE and not listed
        for path in new_tests:
            unlisted = Raised(file=path, severity=Severity.BLOCKING if stands_in else Severity.CLOSE_CALL)
            if stands_in:
                unlisted.claim, unlisted.quote = finish.summary, quote_in(finish.summary, self._task)
            listed.setdefault(path, unlisted)
        return dict(list(listed.items())[:_MOST_FILES])

    async def _reproduce(self, path: str, source: str, raised: Raised, found: _Examination) -> None:
        context, attempt, redact = self.context, self.context.order.attempt, self.context.machine.redact
        results = await objections.run_on_change(context.project_checks, attempt, path, source)
        is_red = results.failed or results.always_stopped
        before = await objections.run_on_old_code(context.project_checks, attempt, path, source) if is_red else results
        # A hang counts only as a regression. Otherwise the test itself may be what never ends.
        hangs = results.always_stopped and before.all_pass
        if not results.failed and not hangs:
            if raised.claim or raised.severity is Severity.BLOCKING:
                why = "No test in it failed twice." if results.passed else "The project's test command runs none of it."
                why = f"It does not load or end:\n{results.output}" if results.load_error else why
                found.complaints.append(f"{path} shows nothing. {why}")
            return
        tests = tuple(results.failed or sorted(before.passed - results.passed) or sorted(before.passed))
        regression, quoted = hangs or not before.passed.isdisjoint(tests), is_quoted(raised.quote, self._task)
        severity = raised.severity
        if severity is Severity.BLOCKING and not regression and not quoted:
            severity = Severity.CLOSE_CALL
            found.complaints.append(f"{path} fails on the old code too, so to block it must quote the task exactly.")
        objection = Objection(
            path=path,
            source=source,
            tests=tests,
            failure=redact(results.output),
            run_on=attempt.head,
            regression=regression,
            severity=severity,
            claim=redact(raised.claim)[:_LONGEST_CLAIM],
            quote=redact(raised.quote)[:_LONGEST_CLAIM] if quoted else "",
        )
        found.objections.append(objection)

    async def _examine(self, finish: Finish) -> _Examination:
        context, head, found = self.context, self.context.order.attempt.head, _Examination()
        left = await context.workspace.save(head, "What the challenger left\n", context.order.ref)
        changes = await context.mirror.changes(head, left)
        if altered := [change.path for change in changes if change.old]:
            found.altered = True
            found.complaints.append(f"Only new test files count. Put these back as they were: {' '.join(altered[:10])}")
        new_tests = [change.path for change in changes if _is_new_test(change)]
        raised = self._raised(finish, new_tests)
        contents = await context.mirror.read(left, [path for path in raised if path in new_tests])
        for path, each in raised.items():
            if 0 < len(contents.get(path, b"")) <= _LARGEST_FILE:
                await self._reproduce(path, contents[path].decode(errors="replace"), each, found)
            elif each.claim or path not in new_tests:
                found.complaints.append(f"{path} is not a new test file of at most {_LARGEST_FILE:,} bytes.")
        if finish.outcome == REVISE and not raised:
            found.complaints.append("You added no test file, so the objection cannot count.")
        return found

    async def review_finish(self, finish: Finish) -> str:
        context, self._examined = self.context, None
        try:
            self._examined = await self._examine(finish)
        except Problem:  # `conclude` tries once more
            return ""
        if not self._examined.complaints or self._send_backs >= _MOST_SEND_BACKS or context.last_turn.has_come:
            return ""
        self._send_backs += 1
        context.fallback = finish
        return "\n".join((*self._examined.complaints, "Put that right or withdraw it, and call `finish` again."))

    async def _result(self, report: Report) -> Challenge:
        context = self.context
        earlier = Challenge(objections=(context.order.attempt.challenge or Challenge()).objections)
        if not (finish := context.finished or context.fallback):
            ran_out = report.interruption is Interruption.STOPPED
            return replace(earlier, obstacle="its money or quota ran out" if ran_out else "its agent gave no verdict")
        try:
            found = self._examined or await self._examine(finish)
        except Problem as problem:
            await context.observe(Noted("supervisor", f"The challenger's tests could not be run: {problem}"))
            return replace(earlier, obstacle="its tests could not be run")
        for each in found.objections:
            said = f"A challenger's test fails ({each.severity}), in {each.path}. {each.claim}\n{each.failure}"
            await context.observe(Noted("supervisor", said))
        # The coder has had its say on an earlier objection, and the same file name must not wipe that out.
        new = (each for each in found.objections if each.path not in earlier.paths or each.blocks)
        return replace(
            earlier.updated(*new),
            obstacle="its agent edited the code that it was to test" if found.altered and not found.objections else "",
            unfounded=finish.outcome == REVISE and not found.objections,
        )

    async def conclude(self, report: Report) -> Report:
        attempt = self.context.order.attempt
        if report.interruption is Interruption.LANE_FAILED:  # another lane may take it
            return replace(report, attempt=attempt)
        challenge = await self._result(report)
        outcome = REVISE if challenge.blocking else self.context.role.silent if challenge.obstacle else ACCEPT
        return Report(attempt=replace(attempt, challenge=challenge), outcome=outcome, lane=report.lane)
