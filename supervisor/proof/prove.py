"""Judges a change by running the repository's own checks. The agent's words play no part."""

import asyncio
import contextlib
from dataclasses import replace

from guards.redact import Redactor
from supervisor.proof import edits as editing
from supervisor.proof import mutants, survey
from supervisor.proof.bench import Bench
from supervisor.proof.model import Claim, Finding, Proof, Verdict
from supervisor.proof.observe import Observer, Version, Versions
from supervisor.proof.rig import Rig
from supervisor.proof.trial import Trial
from supervisor.proof.verdict import Observations, judge

_LONGEST_FEEDBACK = 20_000


async def _observe(bench: Bench, claim: Claim, old: Rig, new: Rig) -> Observations:
    before = await bench.survey(old, claim.base)
    edits = await editing.read(bench.mirror, bench.checks, claim, before, new.setup.compiled)
    old_tests, old_code = await asyncio.gather(
        editing.with_old_tests(bench.mirror, claim, edits), editing.with_old_code(bench.mirror, claim, edits)
    )
    versions = Versions(
        Version(old, claim.base), Version(new, claim.head), Version(new, old_tests), Version(old, old_code)
    )
    suites = survey.suites(bench.checks)
    trials: list[Trial] = []
    for name, suite in suites.items():
        unshown = bool(edits.source) and not edits.tests_only and not any(trial.witnesses for trial in trials)
        trials.append(await Observer(suite, versions, edits).observe(before.suites[name], seek_witnesses=unshown))
    linters = {
        name: (before.linters[name], survey.complaints(await new.command(claim.head, command)))
        for name, command in survey.linters(bench.checks).items()
    }
    seen = Observations(edits, tuple(trials), linters)
    # Mutants cost many runs, so they are tried only where nothing else stands in the way.
    if edits.tests_only and await asyncio.to_thread(_is_checked, replace(seen, mutant="any"), claim):
        for suite, trial in zip(suites.values(), trials, strict=True):
            if not trial.blind and (place := await mutants.hunt(bench.mirror, suite, versions, edits, trial)):
                return replace(seen, mutant=place)
    return seen


def _is_checked(seen: Observations, claim: Claim) -> bool:
    return judge(seen, claim).verdict == Verdict.CHECKED


def _redacted(proof: Proof) -> Proof:
    redact = Redactor()
    findings = tuple(Finding(finding.text, tuple(map(redact, finding.names))) for finding in proof.findings)
    return replace(proof, findings=findings, feedback=redact(proof.feedback)[:_LONGEST_FEEDBACK])


async def prove(bench: Bench, claim: Claim) -> Proof:
    """Raises `Problem` if set-up fails, or the checks cannot run on the base. The change's own faults are verdicts."""
    if not await bench.mirror.changes(claim.base, claim.head):
        return Proof(
            Verdict.THROWN_OUT, claim.head, (Finding("Nothing was changed."),), feedback="Nothing was changed."
        )
    with contextlib.ExitStack() as rigs:
        old = new = rigs.enter_context(bench.rig(await bench.setup(claim.base)))
        if claim.manifests and (setup := await bench.setup(claim.base, claim.manifests)).entry != old.setup.entry:
            new = rigs.enter_context(bench.rig(setup))
        seen = await _observe(bench, claim, old, new)
    return await asyncio.to_thread(lambda: _redacted(judge(seen, claim)))
