"""Judges a change by running the repository's own checks. The agent's words play no part."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from guards.redact import Redactor
from supervisor.git.mirror import Mirror
from supervisor.languages.files import is_code, is_prose
from supervisor.model.proof import Checks, Claim, Finding, Proof, Verdict
from supervisor.proof import edits as editing
from supervisor.proof import measure, mutants, reach
from supervisor.proof.baseline import CommitBaseline
from supervisor.proof.behaviour import BehaviourReview, EditsJudged
from supervisor.proof.changed_code import read_code
from supervisor.proof.chosen_tests import suites_for
from supervisor.proof.comparison import SuiteComparison
from supervisor.proof.coverage import Coverage
from supervisor.proof.edits import Edits
from supervisor.proof.hollow import HollowTests
from supervisor.proof.kept_runs import KeptRuns
from supervisor.proof.layout import untraced_tests
from supervisor.proof.observe import Observer, QuickScope, Version, Versions
from supervisor.proof.own_tests import own_tests
from supervisor.proof.pages.verdict import with_pages
from supervisor.proof.project_checks import NO_CHECKS, ProjectChecks
from supervisor.proof.runner import Suite
from supervisor.proof.unaffected import unaffected_parts
from supervisor.proof.verdict import LintComparison, Observations, judge, quick_report, verdict_of
from supervisor.recipe.install import Layer

_LONGEST_FEEDBACK = 20_000
_NO_CHANGE = "Nothing was changed."


def _suites_to_run(checks: Checks, before: CommitBaseline, edits: Edits) -> dict[str, Suite]:
    """A suite in which nothing passes can say nothing of a change to another part."""
    usable = {name: suite for name, suite in measure.suites(checks).items() if name not in before.unusable}
    changed = [file.path for file in (*edits.source, *edits.tests, *edits.configuration)]

    def can_tell(name: str, suite: Suite) -> bool:
        record = before.suites[name]
        passes = record.exit_code_only or any(count.passed for count in record.first.counts.values())
        return passes or any(map(suite.part.holds, changed))

    return {name: suite for name, suite in usable.items() if can_tell(name, suite)} or usable


def _out_of_reach(checks: Checks, edits: Edits, ran: Iterable[tuple[Suite, SuiteComparison]]) -> tuple[str, ...]:
    ran = list(ran)
    passing = [(suite.part, test) for suite, each in ran for test, count in each.run.counts.items() if count.passed]
    changed = [file.path for file in edits.source if not is_prose(file.path)]
    unreached = reach.out_of_reach(checks.parts, passing, changed) if passing else []
    # A test that these files alone turn green does run them, whatever its language.
    shown = unreached == changed and any(each.proving_tests for _, each in ran)
    return () if shown else tuple(unreached)


async def _versions(mirror: Mirror, claim: Claim, edits: Edits, old: KeptRuns, new: KeptRuns) -> Versions:
    old_tests, old_code = await asyncio.gather(
        editing.with_old_tests(mirror, claim, edits), editing.with_old_code(mirror, claim, edits)
    )
    return Versions(Version(old, claim.base), Version(new, claim.head), Version(new, old_tests), Version(old, old_code))


@dataclass(frozen=True)
class _Prover:
    """One change, ready to be run."""

    project_checks: ProjectChecks
    claim: Claim
    before: CommitBaseline
    edits: Edits
    versions: Versions
    layer: Layer

    async def compare(
        self,
        suites: Mapping[str, Suite],
        scope: QuickScope | None = None,
        linters: tuple[LintComparison, ...] = (),
        kept: tuple[SuiteComparison, ...] = (),
    ) -> Observations:
        """`kept` has the suites that need no run. In the result they follow those of `suites`."""
        edits, mirror = self.edits, self.project_checks.mirror
        code = await read_code(mirror, edits)
        coverage = Coverage(mirror, edits, code, self.versions.head)
        observers = [Observer(suite, self.versions, edits, scope) for suite in suites.values()]
        comparisons: list[SuiteComparison] = []
        for (name, suite), observer in zip(suites.items(), observers, strict=True):
            proved = any(comparison.proving_tests for comparison in comparisons)
            needs_proof = bool(edits.source) and not edits.tests_only and not proved
            comparison = await observer.observe(self.before.suites[name], seek_proof=needs_proof)
            assert edits.layout
            untraced = await untraced_tests(mirror, self.claim.head, edits.layout, comparison.run.counts)
            comparison = replace(comparison, untraced=untraced)
            marks = None if comparison.is_spoiled else await coverage.of_new_tests(suite, comparison)
            if comparison.proving_tests:
                hollow = await HollowTests(mirror, edits, code, self.versions).find(suite, comparison, marks)
                comparison = replace(comparison, hollow=hollow)
            comparisons.append(comparison)
        seen = Observations(edits, (*comparisons, *kept), linters)
        if any(comparison.is_spoiled for comparison in comparisons):
            return seen
        seen = replace(seen, edited_tests=await self._review_edited_tests(observers, comparisons))
        if scope or await asyncio.to_thread(verdict_of, seen, self.claim) is Verdict.THROWN_OUT:
            return seen
        return replace(seen, lines=await coverage.of_all_tests(list(zip(suites.values(), comparisons, strict=True))))

    async def _review_edited_tests(self, observers: list[Observer], comparisons: list[SuiteComparison]) -> EditsJudged:
        if not BehaviourReview.is_needed(self.edits, comparisons):
            return EditsJudged()
        review = await asyncio.to_thread(BehaviourReview, self.edits, comparisons, self.claim)
        tried = []
        for observer, comparison in zip(observers, comparisons, strict=True):
            if tests := await asyncio.to_thread(review.to_try_on_old_code, comparison):
                tried.append(await observer.try_on_old_code(comparison, tests))
        return await asyncio.to_thread(review.conclude, tried)

    async def _linters(self, unaffected: Collection[str]) -> tuple[LintComparison, ...]:
        head, compared = self.versions.head, []
        for name, command in measure.linters(self.project_checks.checks).items():
            if name not in self.before.unusable:
                before = self.before.linters[name]
                after = before if command.part.name in unaffected else await head.runner.lint(head.commit, command)
                compared.append(LintComparison(name, command, before, after))
        return tuple(compared)

    async def _unaffected_parts(self) -> set[str]:
        if self.versions.base.runner is not self.versions.head.runner:  # the dependencies differ
            return set()
        project_checks = self.project_checks
        return await unaffected_parts(project_checks.mirror, project_checks.checks, self.claim.base, self.claim.head)

    async def _as_before(self, name: str, suite: Suite) -> SuiteComparison:
        before, mirror = self.before.suites[name], self.project_checks.mirror
        assert self.edits.layout
        untraced = await untraced_tests(mirror, self.claim.head, self.edits.layout, before.first.counts)
        return SuiteComparison(suite.as_test, suite.repeats, before, (before.first,), untraced=untraced)

    async def observe(self) -> Observations:
        checks, mirror, edits = self.project_checks.checks, self.project_checks.mirror, self.edits
        suites, unaffected = _suites_to_run(checks, self.before, edits), await self._unaffected_parts()
        # An end-to-end suite may reach any part, over the loopback.
        idle = {name: each for name, each in suites.items() if each.part.name in unaffected and each.repeats == 2}
        to_run = {name: suite for name, suite in suites.items() if name not in idle}
        kept = tuple([await self._as_before(name, suite) for name, suite in idle.items()])
        seen = await self.compare(to_run, linters=await self._linters(unaffected), kept=kept)
        compared = list(zip((*to_run.values(), *idle.values()), seen.comparisons, strict=True))
        seen = replace(seen, out_of_reach=_out_of_reach(checks, edits, compared))
        # Mutants cost many runs, so they are tried only where nothing else stands in the way.
        hoped = replace(seen, mutant="any")
        if edits.tests_only and await asyncio.to_thread(verdict_of, hoped, self.claim) is Verdict.CHECKED:
            for suite, comparison in compared[: len(to_run)]:
                if not comparison.exit_code_only and (
                    place := await mutants.find_caught_mutant(mirror, suite, self.versions, edits, comparison)
                ):
                    return replace(seen, mutant=place)
        return seen


def _redacted(proof: Proof) -> Proof:
    redact = Redactor()
    findings, notes = (
        tuple(Finding(finding.text, tuple(map(redact, finding.names))) for finding in listed)
        for listed in (proof.findings, proof.notes)
    )
    return replace(proof, findings=findings, notes=notes, feedback=redact(proof.feedback)[:_LONGEST_FEEDBACK])


@contextlib.asynccontextmanager
async def _prover(project_checks: ProjectChecks, claim: Claim) -> AsyncIterator[_Prover]:
    mirror = project_checks.mirror
    with contextlib.ExitStack() as runners:
        runner = runners.enter_context(project_checks.runner(await project_checks.setup(claim.base)))
        old = new = KeptRuns(project_checks, runner, claim.base)
        if (setup := await project_checks.setup(claim.base, claim.manifests, claim.head)).key != old.setup.key:
            new = KeptRuns(project_checks, runners.enter_context(project_checks.runner(setup)), claim.base)
        before = await project_checks.measured(runner, claim.base)
        edits = await editing.read(mirror, project_checks.checks, claim, before, setup)
        versions = await _versions(mirror, claim, edits, old, new)
        yield _Prover(project_checks, claim, before, edits, versions, setup.layer.beyond(old.setup.layer))


async def prove(project_checks: ProjectChecks, claim: Claim) -> Proof:
    """Raises `Problem` if set-up fails, or the checks cannot run on the base. The change's own faults are verdicts.

    Its runs are kept, so proving the same tree again only works the verdict out again.
    """
    if not await project_checks.mirror.changes(claim.base, claim.head):
        return Proof(Verdict.THROWN_OUT, claim.head, (Finding(_NO_CHANGE),), feedback=_NO_CHANGE)
    async with _prover(project_checks, claim) as prover:
        if fault := prover.layer.fault:
            return Proof(
                Verdict.THROWN_OUT, claim.head, (Finding("Its dependencies cannot be installed."),), feedback=fault
            )
        seen = await prover.observe()
    proof = replace(await asyncio.to_thread(judge, seen, claim), dependencies=prover.layer.added)
    proof = replace(proof, own_tests=await asyncio.to_thread(own_tests, seen.comparisons))
    proof = await with_pages(proof, project_checks, claim, prover.versions.base.runner, prover.versions.head.runner)
    return await asyncio.to_thread(_redacted, proof)


async def quick_proof(project_checks: ProjectChecks, claim: Claim) -> str:
    """What the new and edited test files show by themselves, in words for the agent. It is no verdict."""
    async with _prover(project_checks, claim) as prover:
        files = [file.path for file in prover.edits.tests if file.change.new and is_code(file.path)]
        suites = suites_for(_suites_to_run(project_checks.checks, prover.before, prover.edits), files)
        if not suites:
            return "There is no new or edited test file to run." if not files else NO_CHECKS
        seen = await prover.compare(suites, QuickScope(files, await project_checks.mirror.files(claim.base)))
    return Redactor()(await asyncio.to_thread(quick_report, seen, claim))[:_LONGEST_FEEDBACK]
