"""The lanes that this machine's settings describe."""

from collections.abc import Callable
from dataclasses import dataclass

from supervisor.home import Home
from supervisor.lanes import codex
from supervisor.lanes.claude import ClaudeLane
from supervisor.lanes.local.lane import LocalLane
from supervisor.lanes.model import Lane
from supervisor.model.lane import HEAVY, LOCAL
from supervisor.settings import Settings, reveal


@dataclass(frozen=True)
class Seat:
    lane: Lane
    missing: Callable[[], str] = str  # says why the lane is not set up at all; quick enough for every tick


def claude_lane(settings: Settings, home: Home) -> ClaudeLane:
    return ClaudeLane(home, reveal(settings.anthropic_api_key), settings.anthropic_base_url)


def codex_lane(settings: Settings, home: Home) -> codex.CodexLane:
    return codex.CodexLane(home, reveal(settings.openai_api_key), settings.openai_base_url)


def roster(settings: Settings, home: Home) -> dict[str, Seat]:
    first = claude_lane(settings, home)

    def claude_missing() -> str:
        if first.metered or first.signed_in():
            return ""
        return "Claude is not signed in. Run `nightwarden login` on the machine, or set NIGHTWARDEN_ANTHROPIC_API_KEY."

    seats = {"claude": Seat(first, claude_missing)}
    if (second := codex_lane(settings, home)).metered or second.signed_in():
        absent = "Codex is not installed. Install Nightwarden with its `codex` extra."
        seats["codex"] = Seat(second, lambda: "" if codex.installed() else absent)
    return seats | {name: Seat(LocalLane(url)) for name, url in zip((LOCAL, HEAVY), settings.local_urls, strict=False)}
