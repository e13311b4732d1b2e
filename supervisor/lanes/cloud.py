"""What the lanes that run a vendor's client have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

from guards.redact import Redactor
from supervisor.home import Home
from supervisor.lanes.model import Conversation, Ending, Result, Usage

_CHECK_SECONDS = 20


async def _ignore(usage: Usage) -> None:
    pass


@dataclass(frozen=True)
class CloudLane(ABC):
    """With no key it uses the owner's sign-in, which the client keeps in our home folder and we never read."""

    home: Home
    api_key: str | None = field(repr=False)
    base_url: str | None

    @property
    def metered(self) -> bool:
        return bool(self.api_key)

    async def converse(self, conversation: Conversation) -> Result:
        if conversation.dollars is not None and conversation.dollars <= 0:
            return Result(Ending.OVER_BUDGET, cause="No budget is left.")
        return self._redacted(await self._run(conversation, checking=False))

    async def check(self) -> str | None:
        """Asks for one word: only a real request shows a revoked login or an empty balance.

        A usage limit is no fault here: it shows that the login works, and it passes by itself.
        """
        conversation = Conversation("Answer in one word.", "Say OK.", (), _ignore, patience=_CHECK_SECONDS)
        result = self._redacted(await self._run(conversation, checking=True))
        return None if result.ending in (Ending.ENDED, Ending.LIMITED) else result.cause

    @abstractmethod
    def signed_in(self) -> bool:
        """Whether the client's sign-in file exists. Only `check` shows that it still works."""

    @abstractmethod
    def login_command(self) -> tuple[list[str], dict[str, str]]:
        """The arguments and the whole environment of the vendor's own sign-in, to run at the owner's terminal."""

    @abstractmethod
    async def _run(self, conversation: Conversation, *, checking: bool) -> Result:
        """A check leaves out the vendor's long system prompt, and retries only once."""

    def _redacted(self, result: Result) -> Result:
        return replace(result, cause=Redactor([self.api_key or ""])(result.cause))
