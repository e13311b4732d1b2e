"""Finds which changed lines the tests run, on a marked copy of the change. A failure there is no fault."""

from collections.abc import Collection, Sequence

from supervisor.git.mirror import Mirror
from supervisor.languages.probing import Selection
from supervisor.languages.reports import Test
from supervisor.model.proof import ChangedLines
from supervisor.proof import reach
from supervisor.proof.changed_code import ChangedCode, with_texts
from supervisor.proof.comparison import SuiteComparison
from supervisor.proof.edits import Edits
from supervisor.proof.nearby_tests import nearby_tests
from supervisor.proof.observe import Version, time_limit
from supervisor.proof.results import SuiteRun
from supervisor.proof.runner import Suite

_QUICK_SUITE_SECONDS = 30


def _went_alike(marked: SuiteRun, comparison: SuiteComparison, tests: Collection[Test]) -> bool:
    """If the marks made a test fail or stop, then a line that did not run may only have been cut off."""
    if comparison.is_unusable(marked):
        return False
    if comparison.exit_code_only:
        return marked.code == comparison.run.code == 0
    return all(comparison.result(marked, test).passed for test in tests)


class Coverage:
    """Gathers the marks that run, suite by suite."""

    def __init__(self, mirror: Mirror, edits: Edits, code: ChangedCode, head: Version) -> None:
        self._mirror, self._edits, self._code, self._head = mirror, edits, code, head
        self._marked_commit = ""
        self._ran: set[int] = set()
        self._went_alike: dict[tuple[str, str], bool] = {}  # of each suite's last run

    async def _run(self, suite: Suite, comparison: SuiteComparison, only: list[Test] | None) -> frozenset[int] | None:
        if not self._marked_commit:
            texts = {path: file.marked for path, file in self._code.files.items()}
            self._marked_commit = await with_texts(self._mirror, self._head.commit, self._edits, texts)
        selection = Selection(only) if only else None
        run = await self._head.runner.test(self._marked_commit, suite, selection, time_limit(comparison.run))
        unsteady = {*comparison.before.flaky, *comparison.flaky}
        green = [test for test, count in comparison.run.counts.items() if count.green and test not in unsteady]
        self._ran |= run.marks
        self._went_alike[suite.key] = _went_alike(run, comparison, only or green)
        return run.marks if self._went_alike[suite.key] else None

    async def of_new_tests(self, suite: Suite, comparison: SuiteComparison) -> frozenset[int] | None:
        """The marks that the change's own tests run. None if that is unknown."""
        tests = list(dict.fromkeys((*comparison.newly_passing, *comparison.shows_the_change)))
        return await self._run(suite, comparison, tests) if tests and self._code.has_lines else None

    def _lines_run(self, path: str) -> int:
        return sum(mark in self._ran for mark in self._code.files[path].lines.values())

    def _unfinished(self) -> list[str]:
        return [path for path, file in self._code.files.items() if self._lines_run(path) < len(file.lines)]

    async def _nearby_tests_suffice(self, suite: Suite, comparison: SuiteComparison) -> bool:
        """If the new tests ran most lines, only the old tests that name the code are run for the rest."""
        ran = sum(map(self._lines_run, self._code.files))
        total = sum(len(file.lines) for file in self._code.files.values())
        if 2 * ran < total or not self._went_alike.get(suite.key, False):
            return False
        nearby = await nearby_tests(self._mirror, f"{self._head.commit}^", self._edits, comparison)
        return not nearby or await self._run(suite, comparison, nearby) is not None

    async def of_all_tests(self, ran: Sequence[tuple[Suite, SuiteComparison]]) -> ChangedLines | None:
        """Runs whole suites for the lines that the new tests left. A slow one runs only for a file that they missed."""
        by_new_tests, doubted = False, set[str]()
        for suite, comparison in ran:
            if not comparison.exit_code_only and not any(count.passed for count in comparison.run.counts.values()):
                continue
            paths = [path for path in self._unfinished() if _may_run(suite, path, [each for each, _ in ran])]
            is_slow = comparison.run.seconds > _QUICK_SUITE_SECONDS
            if paths and is_slow and all(map(self._lines_run, paths)):
                by_new_tests = True
            elif paths and (not is_slow or self._went_alike.get(suite.key, True)):
                is_counted = all(map(self._lines_run, paths)) and await self._nearby_tests_suffice(suite, comparison)
                if not is_counted:
                    await self._run(suite, comparison, None)
            if not self._went_alike.get(suite.key, True):
                doubted.update(paths)
        unknown = (*self._code.unknown, *(path for path in self._unfinished() if path in doubted))
        known = {path: len(file.lines) for path, file in self._code.files.items() if file.lines and path not in unknown}
        if not known and not unknown:
            return None
        untested = tuple(path for path in known if not self._lines_run(path))
        ran_lines, total = sum(map(self._lines_run, known)), sum(known.values())
        return ChangedLines(ran_lines, total, untested, unknown, by_new_tests and ran_lines < total)


def _may_run(suite: Suite, path: str, suites: Sequence[Suite]) -> bool:
    is_stray = not any(reach.speaks(each.part, path) for each in suites)
    return is_stray or reach.speaks(suite.part, path) or suite.command == suite.part.e2e
