"""Finds tests that fail before and pass after, and yet show nothing: they need only a name, a file or some text."""

import asyncio
import contextlib
import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from supervisor.git.mirror import SYMLINK, Mirror
from supervisor.languages import existence, rewrites
from supervisor.languages.additions import outline
from supervisor.languages.files import is_code, is_prose
from supervisor.languages.instrumenting import as_comments
from supervisor.languages.outline import Group
from supervisor.languages.probing import Selection
from supervisor.languages.reports import Test
from supervisor.languages.rewrites import Statement
from supervisor.languages.signs import ASSERTION, LOOP, READS_FILES
from supervisor.languages.tracing import file_stem
from supervisor.proof.changed_code import ChangedCode, with_texts
from supervisor.proof.comparison import Hollow, SuiteComparison
from supervisor.proof.edits import EditedFile, Edits
from supervisor.proof.errors import error_in
from supervisor.proof.observe import Version, Versions, time_limit
from supervisor.proof.results import SuiteRun
from supervisor.proof.runner import Suite


def _as_mere_text(file: EditedFile) -> str:
    """Code keeps its old behaviour and gains the new text, in comments. Other files are as they were, or empty."""
    return f"{file.old}\n{as_comments(file.path, file.new)}" if is_code(file.path) else file.old


class HollowTests:
    def __init__(self, mirror: Mirror, edits: Edits, code: ChangedCode, versions: Versions) -> None:
        self._mirror, self._edits, self._code, self._versions = mirror, edits, code, versions
        tests = [file for file in edits.tests if is_code(file.path) and file.path not in edits.challengers.declared_in]
        self._test_files = tests
        self._whole_text = "\n".join(file.new for file in tests)
        self._added_text = "\n".join(line for file in tests for line in file.added_lines)
        self._changes_data = any(not is_code(file.path) and not is_prose(file.path) for file in edits.source)

    async def find(self, suite: Suite, comparison: SuiteComparison, marks: frozenset[int] | None) -> dict[Test, Hollow]:
        """Why each hollow one of the proving tests is hollow. `marks` are those that the tests ran, if it is known."""
        tests = comparison.proving_tests
        if self._runs_none(marks):
            return dict.fromkeys(tests, Hollow.RUNS_NOTHING)
        hollow = dict.fromkeys(await self._need_only_text(suite, comparison, tests), Hollow.READS_TEXT)
        if (rest := [test for test in tests if test not in hollow]) and self._rests_on_new_functions(comparison, marks):
            hollow |= dict.fromkeys(await self._pass_gutted(suite, comparison, rest), Hollow.PASSES_GUTTED)
        if len(hollow) < len(tests) and await asyncio.to_thread(self._need_only_names, comparison, marks):
            return dict.fromkeys(tests, Hollow.ONLY_EXISTS) | hollow
        return hollow

    def _statements(self, test: Test) -> list[Statement]:
        """Those of every changed test that has this title."""
        found = (rewrites.tests_in(group, {test.title}) for group in self._outlines)
        return [each for tests in found for body in tests.values() for each in rewrites.statements(body)]

    @cached_property
    def _outlines(self) -> list[Group]:
        return [outline(file.path, file.new) for file in self._test_files]

    def _need_only_names(self, comparison: SuiteComparison, marks: frozenset[int] | None) -> bool:
        """Whether the old code fails every test for want of a new name, and no test asks much more than that.

        They are judged together: `find("ann") is not None` means something beside `find("zed") is None`.
        """
        names = existence.NewNames.of([(file.path, file.old, file.new) for file in self._edits.code])
        files = self._code.files.values()
        calls_none = marks is not None and all(marks.isdisjoint(file.in_functions) for file in files)
        never_called = {name for file in files for name in file.changed_functions} if calls_none else set()

        def needs_only_names(test: Test) -> bool:
            statements = self._statements(test)
            failure = comparison.old_code[0].detail(test) if comparison.loads_on_old_code(test) else None
            asks_little = existence.asks_no_more(statements, names) or existence.mocks(statements, never_called)
            return asks_little and existence.wants_a_name(statements, names, failure)

        with contextlib.suppress(RecursionError):
            return all(map(needs_only_names, comparison.proving_tests))
        return False

    def _runs_none(self, marks: frozenset[int] | None) -> bool:
        """Data, a removed file and code that cannot be marked leave no marks, and the test may rest on those."""
        unmarked = self._changes_data or self._code.unknown or any(not file.new.strip() for file in self._edits.code)
        if marks is None or unmarked:
            return False
        return all(marks.isdisjoint(file.nearby) for file in self._code.files.values())

    async def _run(
        self, version: Version, suite: Suite, comparison: SuiteComparison, tests: Sequence[Test]
    ) -> SuiteRun:
        return await version.runner.test(version.commit, suite, Selection(tests), time_limit(comparison.run))

    async def _need_only_text(self, suite: Suite, comparison: SuiteComparison, tests: Sequence[Test]) -> list[Test]:
        """Tried only on changed files that the tests name, and only if they read files."""
        if not READS_FILES.search(self._whole_text):
            return []
        files = (file for file in self._edits.source if file.change.new and file.change.new.mode != SYMLINK)
        named = [file for file in files if file.new.strip() and file_stem(file.path) in self._whole_text]
        texts = {file.path: _as_mere_text(file) for file in named if is_code(file.path) or not file.change.old}
        if not texts:
            return []
        old_code = self._versions.old_code
        commit = await with_texts(self._mirror, old_code.commit, self._edits, texts)
        run = await self._run(Version(old_code.runner, commit), suite, comparison, tests)
        return [test for test in tests if comparison.result(run, test).green]

    @property
    def _names_a_new_function(self) -> bool:
        words = set(re.findall(r"\w+", self._added_text))
        return any(name in words for file in self._code.files.values() for name in file.new_functions)

    def _rests_on_new_functions(self, comparison: SuiteComparison, marks: frozenset[int] | None) -> bool:
        """A test that asserts on a change to existing code or data is not spoiled by a helper that came with it."""
        files = self._code.files.values()
        if not any(file.new_functions for file in files):
            return False
        in_old_code = {mark for file in files for mark in file.in_old_code if marks is None or mark in marks}
        asserts = ASSERTION.search(self._added_text) or not all(map(comparison.is_new, comparison.proving_tests))
        return self._names_a_new_function or not asserts or not (in_old_code or self._changes_data)

    async def _run_altered(
        self, texts: Mapping[str, str], suite: Suite, comparison: SuiteComparison, tests: Sequence[Test]
    ) -> SuiteRun:
        head = self._versions.head
        commit = await with_texts(self._mirror, head.commit, self._edits, texts)
        return await self._run(Version(head.runner, commit), suite, comparison, tests)

    async def _pass_gutted(self, suite: Suite, comparison: SuiteComparison, tests: Sequence[Test]) -> list[Test]:
        files = {path: file for path, file in self._code.files.items() if file.new_functions}
        gutted = {path: file.gutted for path, file in files.items()}
        run = await self._run_altered(gutted, suite, comparison, tests)
        passing = [test for test in tests if comparison.result(run, test).green]
        crashed = [test for test in tests if test not in passing and error_in(run.detail(test))]
        if self._names_a_new_function and not ASSERTION.search(self._whole_text):
            return passing + crashed  # with no assertion, a crash on what a gutted function returns notices nothing
        # A loop crashes on no result at all, even if it would be content with an empty one.
        emptied = {path: file.emptied for path, file in files.items()}
        none_noticed = crashed and len(passing) + len(crashed) == len(tests)
        if none_noticed and LOOP.search(self._added_text) and emptied != gutted:
            run = await self._run_altered(emptied, suite, comparison, crashed)
            passing += [test for test in crashed if comparison.result(run, test).green]
        return passing
