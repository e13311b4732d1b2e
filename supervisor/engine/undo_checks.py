"""Finds what an undo would break, beyond the tests that the change itself added or fixed."""

from supervisor.engine.runtime import Runtime
from supervisor.languages.reports import Test
from supervisor.model.project import Project
from supervisor.model.proof import Tally
from supervisor.proof.baseline import SuiteBaseline, tally
from supervisor.proof.results import names
from supervisor.system.errors import Problem


def _lost(better: SuiteBaseline, worse: SuiteBaseline) -> list[Test]:
    """The tests that steadily pass in `better`, and in `worse` fail, are skipped or are gone."""
    passing = (test for test, count in better.steady.items() if count.green)
    return [test for test in passing if not any(run.count(test).green for run in worse.runs)]


def _passes(record: SuiteBaseline) -> bool:
    return any(run.code == 0 for run in record.runs)


async def run(runtime: Runtime, project: Project, landed: str, tip: str, revert: str) -> tuple[list[str], Tally | None]:
    """What passes at `tip` and not at `revert`, and the results there. Raises `Problem` if the checks cannot run."""
    project_checks = runtime.machine.project_checks(project.id, project.checks)
    parent = await project_checks.mirror.resolve(f"{landed}^")
    assert parent
    if not await project_checks.mirror.changes(landed, tip):
        return [], None  # with no later work, all that an undo takes away is the change's own
    if not project.trusted:
        raise Problem(f"{project.name} is not trusted, so its checks may not run.")
    now, undone = await project_checks.results(tip), await project_checks.results(revert)
    without_change, with_change = await project_checks.results(parent), await project_checks.results(landed)

    broken: list[str] = []
    for name, record in now.suites.items():
        its_own = set(_lost(with_change.suites[name], without_change.suites[name]))
        broken += names(test for test in _lost(record, undone.suites[name]) if test not in its_own)
        # An exit code does not say which test failed, so it may not be the change's own.
        if record.exit_code_only and _passes(record) and not _passes(undone.suites[name]):
            broken.append(f"the {name} command")
    for name, complaints in now.linters.items():
        fixed = max(0, without_change.linters[name].count - with_change.linters[name].count)
        was_fixed = without_change.linters[name].worse_than(with_change.linters[name])
        after = undone.linters[name]
        if after.worse_than(complaints) and not (was_fixed and after.count - complaints.count <= fixed):
            broken.append(f"the {name} command")
    counted = [tally(record.first, record.flaky) for record in undone.suites.values() if not record.exit_code_only]
    return broken, sum(counted, Tally()) if counted else None
