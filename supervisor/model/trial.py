"""A recipe that the set-up agent proposed, and what the supervisor saw when it ran it."""

from dataclasses import dataclass

from supervisor.model.proof import Baseline, Checks


@dataclass(frozen=True)
class LeftOut:
    """Tests in one file that were skipped, or never reported."""

    file: str
    tests: tuple[str, ...] = ()  # empty if none of the file's tests ran


@dataclass(frozen=True)
class Replayed:
    """A recipe's results, from a clean clone."""

    baseline: Baseline
    noticed: int  # passing tests that stop passing when the source is broken
    left_out: tuple[LeftOut, ...]
    registries: tuple[str, ...] = ()  # the public ones, which the card tells from other hosts


@dataclass(frozen=True, kw_only=True)
class RecipeTrial:
    present: Checks  # the recipe that it would replace
    passed_before: int = 0
    distinct_before: int = 0  # the count to beat, in which a test that is run twice counts once
    recipe: Checks | None = None
    replayed: Replayed | None = None  # set only if `recipe` is good enough to offer
    objection: str = ""  # why the last one was not
