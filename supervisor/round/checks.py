"""The check steps that flows can name. Each decides without the agent's word."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

from supervisor.errors import Problem
from supervisor.model.report import Report
from supervisor.model.task import Work
from supervisor.proof.bench import Bench
from supervisor.proof.model import Claim, Finding, Proof, Verdict
from supervisor.proof.prove import prove
from supervisor.round.order import Order

# A replay labels its markers with commits, which tells them from text that only looks like one.
_LEFT_MARKER = re.compile(r"^\+(?:<{7}|>{7}) [0-9a-f]{40}", re.MULTILINE)


def _thrown_out(work: Work, why: str, detail: str = "") -> Proof:
    return Proof(Verdict.THROWN_OUT, work.head, (Finding(why),), feedback=f"{why} {detail}".strip())


async def _judge(bench: Bench, work: Work) -> Proof:
    if work.changed and _LEFT_MARKER.search(await bench.mirror.diff(work.base, work.head, context=0)):
        return _thrown_out(work, "It left conflict markers in the files.")
    try:
        claim = Claim(work.base, work.head, work.manifests, work.declared, work.max_files, work.max_lines)
        return await prove(bench, claim)
    except Problem as problem:
        if work.manifests is None:
            raise
        return _thrown_out(work, "The checks cannot run with its dependencies.", str(problem))


async def proved(bench: Bench, work: Work) -> Work:
    proof = await _judge(bench, work)
    return replace(work, proof=replace(proof, feedback=""), feedback=proof.feedback)


async def _tests(bench: Bench, order: Order) -> Report:
    work = await proved(bench, order.work)
    return Report(work=work, outcome="pass" if work.landable else "fail")


CHECKS: Mapping[str, Callable[[Bench, Order], Awaitable[Report]]] = {"tests": _tests}
