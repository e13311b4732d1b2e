"""Reads how an agent's conversation ended into a report."""

from dataclasses import dataclass, replace

from supervisor.decide.flow import Role
from supervisor.git.mirror import Mirror
from supervisor.lanes.model import Ending, Result
from supervisor.model.report import Noted, Progress, Report, Shared
from supervisor.model.round import Interruption
from supervisor.model.task import Asking, Subject, Work
from supervisor.round.voice import Finish
from supervisor.setup.manifests import changed_dependencies

_LANE_FAILURES = (Ending.LIMITED, Ending.SIGNED_OUT, Ending.OUTAGE)
_CONTINUE, _GAVE_UP, _ACCEPT = "continue", "gave_up", "accept"
_CUT_SHORT = "The round was stopped: it ran out of time or money, or went silent."


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    role: Role
    lane: str
    step: str
    result: Result
    words: str
    finished: Finish | None
    question: Subject | None
    appeal: Subject | None

    @property
    def _ending(self) -> Ending:
        """Once the agent has had its say, whatever then became of the lane is no matter."""
        return Ending.ENDED if self.finished or self.question else self.result.ending

    @property
    def _said(self) -> str:
        return self.finished.outcome if self.finished else ""

    @property
    def _account(self) -> str:
        return f"{self._said.capitalize()}. {self.words}" if self.role.reviews and self._said else self.words

    def interruption(self, work: Work) -> Interruption | None:
        if self._ending in _LANE_FAILURES:
            return Interruption.LANE_FAILED
        # It spent only its share of the night's budget, so it goes on when there is more.
        continues = _CONTINUE in self.role.finish and work.changed
        return Interruption.STOPPED if self._ending is Ending.OVER_BUDGET and not continues else None

    def worklog(self) -> list[Progress]:
        remark = _CUT_SHORT if self._ending is not Ending.ENDED else self.result.cause
        entries: list[Progress] = [Noted("supervisor", remark)] if remark else []
        if self._account:
            entries.append(Noted(self.role.name, self._account))
        if self._account and "share" in self.role.tools:
            entries.append(Shared(self.role.name, "summary", self._account))
        return entries

    def _outcome(self, work: Work) -> str:
        role = self.role
        if self._ending is not Ending.ENDED:
            return _CONTINUE if self._ending is Ending.OVER_BUDGET else role.overtime or role.silent
        return role.silent if not self._said or (self._said in role.unchanged and work.changed) else self._said

    def _work(self, work: Work) -> Work:
        # A team's card and pull request carry the coder's account, not a reviewer's yes.
        agreed = self.role.posts and self._said == _ACCEPT
        work = replace(work, words=work.words if agreed else self._account, allowed=())
        if self.role.drafts and self.finished:
            return replace(work, draft=self.words, feedback="")
        if not self.role.writes:
            return work
        removed = self.finished.removed_tests if self.finished else []
        return replace(
            work,
            lane=self.lane,
            step=self.step,
            unfinished=self._ending is not Ending.ENDED or self._said == _CONTINUE,
            declared=tuple(dict.fromkeys((*work.declared, *removed))),
            feedback="",
            landing=None,
        )

    async def report(self, mirror: Mirror, saved: Work) -> Report:
        work, outcome, request = self._work(saved), self._outcome(saved), self.question
        if self.role.writes and not request:
            stuck = outcome == _GAVE_UP or (outcome == self.role.silent and not work.changed)
            request = self.appeal if stuck else await _dependency_request(mirror, work, outcome)
        return Report(work=work, outcome="" if request else outcome, request=request, lane=self.result)


async def _dependency_request(mirror: Mirror, work: Work, outcome: str) -> Subject | None:
    if not work.changed or not (paths := await changed_dependencies(mirror, work.manifests or work.base, work.head)):
        return None
    diff = await mirror.diff(work.manifests or work.base, work.head, *paths, context=1)
    return Subject(asking=Asking.DEPENDENCY, head=work.head, text=diff[:20_000], options=paths, then=outcome)
