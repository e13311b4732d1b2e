"""Runs a challenger's tests. Each file runs alone, added to the commit that it is to judge."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from supervisor.git.mirror import Mirror
from supervisor.languages.reports import Case, Outcome
from supervisor.model.attempt import Attempt
from supervisor.model.challenge import Objection
from supervisor.proof.chosen_tests import STOPPED, run_test_files
from supervisor.proof.project_checks import ProjectChecks
from supervisor.round.saving import moved_to

_LONGEST_FAILURE = 3000


@dataclass(frozen=True)
class SteadyResults:
    """What some tests did in every one of their runs. A test that wavered is in neither group."""

    passed: frozenset[str]
    failed: Mapping[str, str]  # with its output
    all_pass: bool
    load_error: str
    always_stopped: bool  # each run reached a limit, as a test that hangs does

    @classmethod
    def of(cls, runs: Sequence[Sequence[Case]]) -> "SteadyResults":
        def always(outcome: Outcome) -> set[str]:
            return set.intersection(*({case.test.name for case in run if case.outcome is outcome} for run in runs))

        cases, failed = [case for run in runs for case in run], always(Outcome.FAIL)
        passed = always(Outcome.PASS) - {case.test.name for case in cases if case.outcome is Outcome.FAIL}
        return cls(
            frozenset(passed),
            {
                case.test.name: case.detail
                for case in cases
                if case.outcome is Outcome.FAIL and case.test.name in failed
            },
            all_pass=bool(passed) and all(case.outcome in (Outcome.PASS, Outcome.SKIP) for case in cases),
            load_error=next(
                (case.detail or "No reason given." for case in cases if case.outcome is Outcome.BROKEN), ""
            ),
            always_stopped=all(any(case.detail.startswith(STOPPED) for case in run) for run in runs),
        )

    @property
    def output(self) -> str:
        text = "\n".join(f"--- {name}\n{detail}" for name, detail in self.failed.items()) or self.load_error
        return text[:_LONGEST_FAILURE]


async def run_confirming_failures(
    project_checks: ProjectChecks, attempt: Attempt, commit: str, files: Sequence[str]
) -> SteadyResults:
    """With the attempt's dependencies. Runs are kept, so asking for two repeats only the second."""

    async def run(times: int) -> SteadyResults:
        runs = await run_test_files(project_checks, attempt.base, commit, files, attempt.manifests, times)
        return SteadyResults.of(runs)

    first = await run(1)
    return await run(2) if first.failed or first.always_stopped else first


async def _with_files(mirror: Mirror, commit: str, sources: Mapping[str, str]) -> str:
    return await mirror.compose(commit, {path: await mirror.store(text.encode()) for path, text in sources.items()})


async def run_on_change(project_checks: ProjectChecks, attempt: Attempt, path: str, source: str) -> SteadyResults:
    commit = await _with_files(project_checks.mirror, attempt.head, {path: source})
    return await run_confirming_failures(project_checks, attempt, commit, [path])


async def run_on_old_code(project_checks: ProjectChecks, attempt: Attempt, path: str, source: str) -> SteadyResults:
    commit = await _with_files(project_checks.mirror, attempt.base, {path: source})
    return SteadyResults.of(await run_test_files(project_checks, attempt.base, commit, [path]))


async def _run_again(project_checks: ProjectChecks, attempt: Attempt, objection: Objection) -> Objection:
    """A test that is skipped now, or no longer loads, has not come to pass."""
    results = await run_on_change(project_checks, attempt, objection.path, objection.source)
    return replace(
        objection,
        run_on=attempt.head,
        fixed=results.all_pass and results.passed.issuperset(objection.tests),
        joined=False,
        failure=project_checks.mirror.redact(results.output) or objection.failure,
    )


async def _is_taken(mirror: Mirror, objection: Objection) -> bool:
    """Whether the change had another file at this path, as it may if the objection came from another attempt."""
    source = objection.source.encode()
    return (await mirror.read(objection.run_on, [objection.path])).get(objection.path, source) != source


async def _with_tests_joined(mirror: Mirror, attempt: Attempt, fixed: Sequence[Objection], ref: str) -> Attempt:
    tree = await _with_files(mirror, attempt.head, {each.path: each.source for each in fixed})
    if not await mirror.changes(attempt.head, tree):  # the coder has copied them in
        return attempt
    head = await mirror.commit(tree, attempt.base, await mirror.message(attempt.head) + "\n")
    await mirror.keep(ref, head)
    return await moved_to(mirror, attempt, attempt.base, head)


async def rechecked(
    project_checks: ProjectChecks, attempt: Attempt, ref: str, prove: Callable[[Attempt], Awaitable[Attempt]]
) -> Attempt:
    """Runs the objections on a proved change that has moved on since they last ran.

    The tests that now pass join it, under `ref`, unless the change would then get a worse verdict.
    """
    challenge, proof = attempt.challenge, attempt.proof
    if not challenge or not proof or not attempt.landable:
        return attempt
    stale = [each for each in challenge.objections if each.run_on != attempt.head]
    rerun = [await _run_again(project_checks, attempt, each) for each in stale]
    attempt = replace(attempt, challenge=challenge.updated(*rerun))
    taken = {each.path for each in stale if await _is_taken(project_checks.mirror, each)}
    if not (fixed := [each for each in rerun if each.fixed and each.path not in taken]):
        return attempt
    joined = await prove(await _with_tests_joined(project_checks.mirror, attempt, fixed, ref))
    assert joined.proof
    if joined.proof.verdict.rank > proof.verdict.rank:
        return attempt
    objections = (replace(each, run_on=joined.head, joined=each in fixed) for each in rerun)
    return replace(joined, challenge=challenge.updated(*objections))
