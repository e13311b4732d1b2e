"""Runs given test files on a given commit."""

from collections.abc import Collection, Mapping, Sequence

from supervisor.languages.probing import Selection
from supervisor.languages.reports import Case, Outcome, case
from supervisor.proof import measure, reach
from supervisor.proof.kept_runs import KeptRuns
from supervisor.proof.named_tests import NamedTests
from supervisor.proof.observe import time_limit
from supervisor.proof.project_checks import ProjectChecks
from supervisor.proof.results import SuiteRun
from supervisor.proof.runner import Suite

STOPPED = "The tests were stopped: "


def suites_for(suites: Mapping[str, Suite], files: Collection[str]) -> dict[str, Suite]:
    """The suites that may run these test files: all of them, if a file belongs to no part."""
    parts = [suite.part for suite in suites.values()]
    owners = [reach.part_of(parts, path) for path in files]
    return {name: suite for name, suite in suites.items() if None in owners or suite.part in owners}


def _cases(run: SuiteRun, wanted: NamedTests, files: Sequence[str]) -> list[Case]:
    cases = [each for each in run.cases if wanted.holds(each.test)]
    if run.cut:
        return [*cases, *(case(path, path, Outcome.BROKEN, f"{STOPPED}{run.cut}.") for path in files)]
    if not cases and (run.unfinished or run.unprepared):
        return [case(path, path, Outcome.BROKEN, run.output) for path in files]
    return cases


async def run_test_files(
    project_checks: ProjectChecks,
    base: str,
    commit: str,
    files: Sequence[str],
    manifests: str | None = None,
    times: int = 1,
) -> list[list[Case]]:
    """The results of these files' tests on `commit`, with the set-up of `base`: a list for each of `times` real runs.

    Files that hang or crash the runner are BROKEN. A list is empty if the project's test command runs none of them.
    """
    wanted = await NamedTests.of(project_checks.mirror, commit, files)
    with project_checks.runner(await project_checks.setup(base)) as runner:
        before = await project_checks.measured(runner, base)
    usable = {
        name: suite for name, suite in measure.suites(project_checks.checks).items() if name not in before.unusable
    }
    results: list[list[Case]] = [[] for _ in range(times)]
    with project_checks.runner(await project_checks.setup(base, manifests, commit)) as runner:
        kept = KeptRuns(project_checks, runner, base)
        for name, suite in suites_for(usable, files).items():
            for cases in results:
                run = await kept.test(commit, suite, Selection(files=files), time_limit(before.suites[name].first))
                cases.extend(_cases(run, wanted, files))
    return results
