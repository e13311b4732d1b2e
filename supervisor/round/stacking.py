"""Puts proved changes on top of each other and proves the result, for the night's batch and for a landing alike.

Those that apply unchanged share one proof, and one that spoils it is found by halving. Each of the rest is then tried
on top, with a full proof of its own.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from supervisor.git import rebasing
from supervisor.git.mirror import Mirror
from supervisor.git.rebasing import Rebased
from supervisor.model.attempt import Attempt, Landing, TrustedBase
from supervisor.model.batch import Exclusion, Misfit, Placed, Stack, Stackable, Stacked, StackOrder
from supervisor.model.proof import Claim, OwnTests, Tally
from supervisor.model.report import Report
from supervisor.proof.project_checks import ProjectChecks
from supervisor.proof.together import JointProof, JointProver
from supervisor.recipe.manifests import changed_dependencies
from supervisor.round.machine import TrustedProjectChecks
from supervisor.round.order import Order
from supervisor.round.saving import moved_to
from supervisor.system.errors import Problem

_NAMED = 10
_MOVED = "Other work has come in below this change, and is now in your tree."

Prove = Callable[[ProjectChecks, Attempt], Awaitable[Attempt]]  # gives one change a full proof


def _how_to_resolve(rebased: Rebased) -> str:
    lines = [
        _MOVED,
        f"Resolve the conflicts in: {', '.join(rebased.conflicts[:_NAMED])}" if rebased.conflicts else "",
        *(f"Both now define {name} in {path}. Keep one, or rename yours." for path, name in rebased.twins[:_NAMED]),
        *(f"Make the migration {path} follow the newest of the others." for path in rebased.forks[:_NAMED]),
        "Keep what the other work does, and its tests.",
    ]
    return "\n".join(filter(None, lines))


async def moved_onto(
    mirror: Mirror, task_id: int, attempt: Attempt, onto: str, trusted_base: TrustedBase | None = None
) -> tuple[Attempt, Rebased]:
    """The change on top of `onto`. If it clashes there, its feedback tells an agent what to resolve."""
    rebased = await rebasing.rebase(mirror, attempt.base, attempt.head, onto)
    await mirror.keep(f"refs/tasks/{task_id}/replay-{rebased.commit}", rebased.commit)
    moved = await moved_to(mirror, replace(attempt, trusted_base=trusted_base, landing=None), onto, rebased.commit)
    if rebased.clashes:
        return replace(moved, feedback=_how_to_resolve(rebased), manifests=None), rebased
    # The approval of its dependencies moves with it, unless they have changed since.
    approved = attempt.manifests and not await changed_dependencies(mirror, attempt.manifests, attempt.head)
    return replace(moved, manifests=rebased.commit if approved else None), rebased


@dataclass(frozen=True)
class _Level:
    change: Stackable
    below: str
    commit: str


def _own_tests(attempt: Attempt) -> OwnTests | None:
    """None if it cannot share a proof: its tests are not on record, or it needs a set-up of its own."""
    needs_setup = attempt.trusted_base_for_head.manifests
    return attempt.proof.own_tests if attempt.proof and not needs_setup else None


class _Stacker:
    def __init__(self, project_checks: TrustedProjectChecks, tip: str, order: StackOrder, prove: Prove) -> None:
        self._prove = prove
        self._checks, self._mirror, self._tip, self._order = project_checks, project_checks.mirror, tip, order
        self._prover = JointProver(replace(project_checks, trusted_base=None), tip)
        earlier = zip(order.earlier.placed, order.earlier.parents, strict=True)
        self._commits: dict[tuple[str, str], str | None] = {(each.head, below): each.commit for each, below in earlier}
        self._shown: dict[int, bool] = {}
        self._faults: dict[int, JointProof] = {}
        self._levels: list[_Level] = []
        self._misfits: list[Misfit] = []
        self._attempts: dict[int, Attempt] = {}
        self._tallies: tuple[Tally, Tally] | None = None
        self._checked = False

    def _top(self, levels: Sequence[_Level]) -> str:
        return levels[-1].commit if levels else self._tip

    async def _same_tree(self, one: str, other: str) -> bool:
        return one == other or not await self._mirror.changes(one, other)

    async def _unchanged_on(self, attempt: Attempt, below: str) -> str | None:
        """The commit that makes the very same change on `below`, if there is one."""
        if (key := (attempt.head, below)) not in self._commits:
            try:
                rebased = await rebasing.rebase(self._mirror, attempt.base, attempt.head, below)
                fits = not rebased.clashes and await self._is_same(attempt, below, rebased.commit)
                self._commits[key] = rebased.commit if fits else None
            except Problem:  # it is tried again alone, so that the fault stops no other change
                self._commits[key] = None
        return self._commits[key]

    async def _is_same(self, attempt: Attempt, base: str, head: str) -> bool:
        return await rebasing.is_same_change(self._mirror, attempt.base, attempt.head, base, head)

    @staticmethod
    def _lacks_its_parent(change: Stackable, levels: Sequence[_Level]) -> bool:
        return change.parent_id is not None and all(level.change.task_id != change.parent_id for level in levels)

    async def _can_share_a_proof(self, level: _Level) -> bool:
        """If the branch has moved since its own proof, a change must still be needed for its tests to pass."""
        attempt, task_id = level.change.attempt, level.change.task_id
        if len(self._order.changes) == 1 or (own := _own_tests(attempt)) is None:
            return False
        if task_id not in self._shown:
            unmoved = await self._same_tree(attempt.trusted_base_for_head.commit, self._tip)
            claim = Claim(level.below, level.commit)
            stands = unmoved or await self._same_tree(attempt.base, level.below)
            self._shown[task_id] = stands or await self._prover.still_shown(claim, own)
        return self._shown[task_id]

    async def _pile(self) -> list[_Level]:
        levels: list[_Level] = []
        for change in self._order.changes:
            if change.task_id in self._faults or self._lacks_its_parent(change, levels):
                continue
            if commit := await self._unchanged_on(change.attempt, below := self._top(levels)):
                level = _Level(change, below, commit)
                if not self._order.with_proof or await self._can_share_a_proof(level):
                    levels.append(level)
        return levels

    async def _proof_of(self, levels: Sequence[_Level]) -> JointProof:
        """Where each change stands on the very tree that it was proved on, nothing needs to run.

        In a project of several parts, a change's own proof may have left some of them out. The stack runs those.
        """
        attempts = [level.change.attempt for level in levels]
        unmoved = all([await self._same_tree(level.change.attempt.base, level.below) for level in levels])
        if unmoved and len(self._checks.checks.parts) == 1:
            proofs = [attempt.proof for attempt in attempts if attempt.proof]
            return JointProof(proofs[0].before, proofs[-1].after)
        self._checked = True
        return await self._prover.prove(self._top(levels), [own for each in attempts if (own := _own_tests(each))])

    async def _blame(self, levels: Sequence[_Level], failure: JointProof) -> None:
        """Finds the lowest change with which the stack fails."""
        sound, spoiled = 0, len(levels)
        while spoiled - sound > 1:
            middle = (sound + spoiled) // 2
            if (proof := await self._proof_of(levels[:middle])).feedback:
                spoiled, failure = middle, proof
            else:
                sound = middle
        self._faults[levels[spoiled - 1].change.task_id] = failure

    async def _pile_until_sound(self) -> None:
        while True:
            self._levels = await self._pile()
            if not self._levels or not self._order.with_proof:
                return
            if not (proof := await self._proof_of(self._levels)).feedback:
                self._tallies = proof.before, proof.after
                return
            await self._blame(self._levels, proof)

    def _leave_out(self, change: Stackable, why: Exclusion, names: Sequence[str] = ()) -> None:
        self._misfits.append(Misfit(change.task_id, change.attempt.head, why, tuple(names[:_NAMED])))

    def _set_back(self, change: Stackable, why: Exclusion, moved: Attempt, text: str, names: Sequence[str]) -> None:
        self._attempts[change.task_id] = replace(moved, landing=replace(moved.landing or Landing(), obstacle=text))
        self._leave_out(change, why, names)

    def _trusted_base(self) -> TrustedBase | None:
        """For a change on top: set-up stays on the owner's commit, with the manifests that they approved."""
        moved = (self._attempts.get(level.change.task_id) for level in reversed(self._levels))
        manifests = next((attempt.manifests for attempt in moved if attempt and attempt.manifests), None)
        return TrustedBase(self._tip, manifests) if self._levels else None

    async def _proved_alone(self, attempt: Attempt, moved: Attempt) -> Attempt:
        assert attempt.proof
        if await self._same_tree(attempt.base, moved.base):
            return replace(moved, proof=replace(attempt.proof, head=moved.head))
        self._checked = True
        moved = await self._prove(replace(self._checks, trusted_base=moved.trusted_base), moved)
        assert moved.proof
        return replace(moved, landing=Landing(reproved=moved.proof.after))

    async def _how_it_differs(self, attempt: Attempt, moved: Attempt, rebased: Rebased) -> str:
        """Why an approval of `attempt` does not cover `moved`. Empty if it does."""
        assert attempt.proof and moved.proof
        if rebased.reparented:
            return "The work below it has changed, so its migration has a new parent."
        if not await self._is_same(attempt, moved.base, moved.head):
            return "On top of newer work, it changes other lines than you saw."
        weaker = moved.proof.verdict.rank > attempt.proof.verdict.rank
        return "I tried it on top of newer work, and the verdict there is weaker." if weaker else ""

    async def _try_on_top(self, change: Stackable) -> None:
        attempt, below = change.attempt, self._top(self._levels)
        moved, rebased = await moved_onto(self._mirror, change.task_id, attempt, below, self._trusted_base())
        breaks = "With the newer work, its checks fail."
        if paths := rebased.clashes[:_NAMED]:
            text = f"It clashes with newer work in {', '.join(paths)}."
            return self._set_back(change, Exclusion.CLASH, moved, text, paths)
        if moved.patch is None:
            return self._leave_out(change, Exclusion.DUPLICATE)
        if fault := self._faults.get(change.task_id):
            moved = replace(moved, feedback=f"{_MOVED} Together they fail.\n\n{fault.feedback}")
            return self._set_back(change, Exclusion.BREAKS, moved, breaks, fault.names)
        if not self._order.with_proof and any(each.why is Exclusion.CHANGED for each in self._misfits):
            return self._leave_out(change, Exclusion.CHANGED)  # it must go above that one, in the next stack
        moved = await self._proved_alone(attempt, moved)
        proof = moved.proof
        assert proof
        if not moved.landable:
            moved = replace(moved, feedback=f"{_MOVED} Together they fail.\n\n{moved.feedback}")
            return self._set_back(change, Exclusion.BREAKS, moved, breaks, proof.findings[0].names)
        if difference := await self._how_it_differs(attempt, moved, rebased):
            return self._set_back(change, Exclusion.CHANGED, moved, difference, ())
        self._attempts[change.task_id] = moved
        self._levels.append(_Level(change, below, moved.head))
        self._tallies = self._tallies[0] if self._tallies else proof.before, proof.after
        return None

    async def run(self) -> Stacked:
        await self._pile_until_sound()
        piled = {level.change.task_id for level in self._levels}
        for change in (each for each in self._order.changes if each.task_id not in piled):
            if self._lacks_its_parent(change, self._levels):
                self._leave_out(change, Exclusion.PARENT, [f"#{change.parent_id}"])
                continue
            try:
                await self._try_on_top(change)
            except Problem as problem:
                self._leave_out(change, Exclusion.UNCHECKABLE, [self._mirror.redact(str(problem))])
        before, after = self._tallies if self._tallies and self._order.with_proof else (None, None)
        placed = tuple(Placed(each.change.task_id, each.change.attempt.head, each.commit) for each in self._levels)
        stack = Stack(base=self._tip, placed=placed, misfits=tuple(self._misfits), before=before, after=after)
        return Stacked(stack=stack, attempts=self._attempts, checked=self._checked)


async def stacked(project_checks: TrustedProjectChecks, tip: str, order: StackOrder, prove: Prove) -> Stacked:
    """Every change must be landable. Raises `Problem` if the checks cannot run on `tip` itself."""
    if order.earlier.placed and await project_checks.mirror.missing(each.commit for each in order.earlier.placed):
        order = replace(order, earlier=Stack())
    return await _Stacker(project_checks, tip, order, prove).run()


async def check(project_checks: TrustedProjectChecks, order: Order, prove: Prove) -> Report:
    assert order.stack
    result = await stacked(project_checks, order.attempt.base, order.stack, prove)
    if result.stack.placed:
        await project_checks.mirror.keep("refs/stack", result.stack.placed[-1].commit)
    return Report(attempt=order.attempt, outcome="pass" if result.stack.proved else "fail", stacked=result)
