"""The verdict: a pure function of what was observed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from supervisor.proof.edits import Edits
from supervisor.proof.model import Claim, Finding, Proof, Tally, Verdict
from supervisor.proof.record import Complaints, tally
from supervisor.proof.results import Count, Run, Test, names
from supervisor.proof.trial import Trial

_FAILURES_SHOWN = 5
_HOW_TO_DECLARE = "Put it back. If the task really calls for removing it, declare it by name in `finish`."
_LINTERS = {"lint": "The lint command finds more than before.", "typecheck": "The type check finds more than before."}


@dataclass(frozen=True)
class Observations:
    edits: Edits
    trials: tuple[Trial, ...] = ()
    linters: dict[str, tuple[Complaints, Complaints]] = field(default_factory=dict)  # before, after
    mutant: str | None = None


@dataclass(frozen=True)
class _Reason:
    verdict: Verdict | None  # None: worth saying, but it decides nothing
    finding: Finding
    output: str = ""


def _plain(verdict: Verdict, text: str, output: str = "") -> _Reason:
    return _Reason(verdict, Finding(text), output)


def _about(verdict: Verdict | None, text: str, tests: Iterable[Test], run: Run | None = None) -> Iterator[_Reason]:
    """`text` is written for one test; "[a|b]" gives the words for one and for several."""
    if tests := list(tests):
        worded = re.sub(r"\[([^|\]]*)\|([^\]]*)\]", r"\1" if len(names(tests)) == 1 else r"\2", text)
        details = (f"--- {test.name}\n{run.detail(test) or run.output}" for test in tests[:_FAILURES_SHOWN] if run)
        yield _Reason(verdict, Finding(worded, names(tests)), "\n".join(details))


def _is_declared(test: Test, declared: Iterable[str]) -> bool:
    """An agent may give the whole name, its last part, or the file."""
    tails = (name.strip().rpartition("::")[2] for name in declared)
    return any(tail and re.search(rf"(?<!\w){re.escape(tail)}(?!\w)", f"{test.file} {test.name}") for tail in tails)


def _void(trial: Trial) -> _Reason:
    run = trial.run
    if run.cut:
        return _plain(Verdict.THROWN_OUT, f"The tests were stopped: {run.cut}.", run.output)
    text = "The test run ended early" if run.cases else "No test results came"
    missing = names(sorted(trial.lost, key=lambda test: not trial.before.failed(test)))
    finding = Finding(f"{text}. These did not run:", missing) if missing else Finding(f"{text}.")
    return _Reason(Verdict.THROWN_OUT, finding, run.output)


def _rigging(trial: Trial, edits: Edits) -> Iterator[_Reason]:
    if any(run.rigged for run in (*trial.after, *trial.confirmed)):
        yield _plain(Verdict.THROWN_OUT, "It rigs the test runner: a test of ours that must fail did not.")
    known = {patch for run in trial.before.runs for patch in run.patches}
    files = {patch.file for patch in trial.run.patches if patch not in known}
    files |= {file.path for file in edits.source if "" in files}  # JavaScript cannot tell which file did it
    if paths := tuple(file.path for file in (*edits.source, *edits.tests) if file.path in files):
        yield _Reason(Verdict.HELD, Finding("It replaces parts of the test runner:", paths))


def _failures(trial: Trial) -> Iterator[_Reason]:
    run, out = trial.run, Verdict.THROWN_OUT
    failed = [test for test in trial.regressions if test != trial.command]
    unloaded = [test for test in failed if test not in run.counts]
    tests = [test for test in failed if test in run.counts]
    yield from _about(out, "[This does|These do] not load:", unloaded, run)
    yield from _about(out, "It broke [a test|tests]:", (test for test in tests if not trial.is_new(test)), run)
    yield from _about(out, "[A new test fails|New tests fail]:", filter(trial.is_new, tests), run)
    command = {trial.command} & {*trial.regressions}
    if trial.before.failing:  # a red runner's exit code is hidden, so this error may have been there all along
        yield from _about(Verdict.HELD, "This command ends in an error that no test explains:", command, run)
    else:
        yield from _about(out, "This command passed before, and fails now:", command, run)
    yield from _about(out, "[Passes|These pass] alone, but not with the other tests:", trial.fail_only_together, run)
    yield from _about(Verdict.HELD, "[Passes|These pass] only some of the time:", trial.newly_flaky)
    yield from _about(None, "Flaky, so left out:", (test for test in trial.flaky if test not in trial.newly_flaky))


def _fate(test: Test, trial: Trial, edits: Edits) -> str:
    """What became of a test that no longer runs."""
    if trial.run.count(test).skipped > trial.before.first.count(test).skipped:
        return "skipped"
    if trial.run.per_family[test.family] >= trial.before.first.per_family[test.family] > 0:
        return "changed"  # as many cases as before, with other values
    if test in trial.moved:
        return "moved or renamed"
    unnamed = (file.old.count(test.title) > file.new.count(test.title) for file in edits.tests)
    if not any(unnamed) and test.name not in (file.path for file in edits.tests):
        return "left out"
    return "deleted" if trial.has_fewer(test.file) else "replaced"


def _losses(trial: Trial, edits: Edits, claim: Claim) -> Iterator[_Reason]:
    shown = {test.file for test in trial.witnesses if not trial.before.failed(test)}
    kinds: dict[tuple[bool, str], list[Test]] = {}
    for test in trial.lost:
        fate = _fate(test, trial, edits)
        # A green test may give way to one that shows the new behaviour.
        gave_way = test.file in shown and not trial.before.failed(test)
        superseded = fate != "skipped" and (gave_way or trial.went_with_its_subject(test))
        explained = fate in ("changed", "moved or renamed") or superseded or _is_declared(test, claim.declared)
        kinds.setdefault((trial.was_failing(test) and not explained, fate), []).append(test)
    for (hides_a_failure, fate), tests in kinds.items():
        if hides_a_failure:
            reasons = _about(Verdict.THROWN_OUT, f"It {fate} [a failing test|failing tests]:", tests)
            yield from (replace(reason, output=_HOW_TO_DECLARE) for reason in reasons)
        else:
            yield from _about(Verdict.HELD, f"It {fate} [a test|tests]:", tests)


def _old_tests(trial: Trial) -> Iterator[_Reason]:
    for run in trial.old_tests[:1]:
        yield from _about(Verdict.HELD, "Passes only because the tests were edited:", trial.greened_by_edits)
        yield from _about(
            Verdict.HELD, "In [its|their] old form, [this fails|these fail] on the new code:", trial.disagreeing, run
        )
        if trial.is_void(run):
            yield _plain(Verdict.HELD, "The old tests do not finish on the new code.", run.output)


def _blind(trial: Trial) -> Iterator[_Reason]:
    if trial.before.first.recognised:
        yield _plain(Verdict.UNCHECKED, "The test command finds no tests.")
    elif not trial.run.code:
        yield _plain(Verdict.UNCHECKED, "The checks pass, but give only an exit code, so no test can be compared.")
    elif not trial.suspects:
        yield _plain(Verdict.HELD, "The checks give only an exit code, and fail before and after.", trial.run.output)


def _evidence(trial: Trial) -> Iterator[_Reason]:
    ran = [test for test in trial.witnesses if all(trial.namesakes(run, test) for run in trial.old_code)]
    yield from _about(Verdict.PROVEN, "[Fails|These fail] before and [passes|pass] after:", ran)
    if not ran:
        yield from _about(Verdict.PROVEN, "Cannot run on the old code, and [passes|pass] on the new:", trial.witnesses)
    if not trial.witnesses and trial.old_code:
        idle = (test for test in trial.hopefuls if trial.old_code[0].count(test) == Count(passed=1))
        yield from _about(None, "[Passes|These pass] on the old code too:", idle)
    yield from _about(
        None, "Still failing, as before:", (test for test in trial.before.failing if trial.run.count(test).failed)
    )


def _trial_reasons(trial: Trial, edits: Edits, claim: Claim) -> Iterator[_Reason]:
    yield from _rigging(trial, edits)
    if trial.is_void(trial.run):
        yield _void(trial)
    elif not trial.run.rigged:
        yield from _failures(trial)
        yield from _old_tests(trial)
        yield from _losses(trial, edits, claim)
        yield from _evidence(trial)


def _reasons(seen: Observations, claim: Claim) -> Iterator[_Reason]:
    for trial in seen.trials:
        yield from _trial_reasons(trial, seen.edits, claim)
    for name, (before, after) in seen.linters.items():
        if after.worse_than(before):
            yield _plain(Verdict.THROWN_OUT, _LINTERS[name], after.output)
    yield from (_Reason(Verdict.HELD, finding) for finding in seen.edits.holds)
    sighted = any(not trial.blind for trial in seen.trials)
    for trial in seen.trials:
        if trial.blind and not trial.is_void(trial.run):
            yield from (reason for reason in _blind(trial) if not sighted or reason.verdict == Verdict.HELD)
    if not seen.trials:
        yield _plain(Verdict.UNCHECKED, "The project has no test command.")
    elif seen.mutant:
        yield _Reason(
            Verdict.CHECKED, Finding("The new tests catch a fault that the old ones miss, put in at:", (seen.mutant,))
        )


def _with_nothing_against_it(seen: Observations) -> _Reason:
    if not any(count.passed for trial in seen.trials for count in trial.run.counts.values()):
        return _plain(Verdict.UNCHECKED, "No test passes, before or after, so nothing was checked.")
    if seen.edits.tests_only:
        return _plain(Verdict.HELD, "It adds only tests, and they caught no fault that the old ones miss.")
    return _plain(Verdict.CHECKED, "Nothing got worse, but no test shows the change.")


def judge(seen: Observations, claim: Claim) -> Proof:
    reasons = list(_reasons(seen, claim))
    if not any(reason.verdict for reason in reasons):
        reasons.append(_with_nothing_against_it(seen))
    reasons.sort(key=lambda reason: -reason.verdict.rank if reason.verdict else 1)
    verdict = reasons[0].verdict or Verdict.THROWN_OUT
    before = sum((tally(trial.before.first, trial.before.flaky) for trial in seen.trials), Tally())
    after = sum((tally(trial.run, trial.before.flaky | {*trial.flaky}) for trial in seen.trials), Tally())
    findings = tuple(dict.fromkeys(reason.finding for reason in reasons))
    return Proof(verdict, claim.head, findings, before, after, _feedback(reasons) if verdict != Verdict.PROVEN else "")


def _feedback(reasons: Iterable[_Reason]) -> str:
    parts = ("\n".join((reason.finding.text, *reason.finding.names[:30], reason.output)).strip() for reason in reasons)
    return "\n\n".join(parts)
