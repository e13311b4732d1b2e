"""Seeded nights. Times are minutes from the start of the shift, and quota is dollars at list prices."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from supervisor.model.preferences import MODES

SHIFT_END, BRIEF = 480, 510
FIVE_HOURS, WEEK = 300, 7 * 24 * 60
LONGEST_ROUND = 30
NIGHTS_PER_ACCOUNT = 4


@dataclass
class Stint:
    """What is left of one step of a task. A check costs nothing."""

    minutes: int
    dollars_a_minute: float = 0.0


@dataclass(frozen=True)
class Allotment:
    """A vendor's window as the shift begins."""

    size: float
    used: float  # a share
    resets: int  # 0: none is open


@dataclass(frozen=True)
class Night:
    seed: str
    mode: str
    reserve: float
    round_minutes: float
    round_dollars: float
    five_hour: Allotment
    week: Allotment
    daytime_use: float  # the share of the week that the owner has used since our last reading

    @property
    def slots(self) -> int:
        return MODES[self.mode].slots

    def tasks(self) -> Iterator[list[Stint]]:
        """An endless queue, the same for every scheduler: 1 to 4 agent rounds, then a check."""
        dice = random.Random(self.seed)
        for _ in count():
            yield [*(self._round(dice) for _ in range(dice.randint(1, 4))), Stint(dice.randint(1, 4))]

    def _round(self, dice: random.Random) -> Stint:
        minutes = min(LONGEST_ROUND, max(1, round(self.round_minutes * dice.lognormvariate(-0.125, 0.5))))
        return Stint(minutes, self.round_dollars / self.round_minutes * dice.uniform(0.6, 1.4))


def account(seed: int) -> list[Night]:
    """One owner's nights: the plan and the kind of task stay, and all else is drawn anew."""
    dice = random.Random(seed)
    minutes, dollars = dice.uniform(4, 20), dice.uniform(0.3, 3)
    five_hour = dollars * 10 * 15 ** dice.random()
    week = five_hour * dice.uniform(5, 12)
    return [
        Night(
            seed=f"{seed}/{number}",
            mode=dice.choice(list(MODES)),
            reserve=dice.choice((0.1, 0.3, 0.3, 0.5)),
            round_minutes=minutes,
            round_dollars=dollars,
            five_hour=Allotment(five_hour, dice.uniform(0, 0.9), dice.choice((0, dice.randrange(1, FIVE_HOURS)))),
            week=Allotment(week, dice.uniform(0, 0.8), dice.randrange(1, WEEK)),
            daytime_use=dice.uniform(0, 0.1),
        )
        for number in range(NIGHTS_PER_ACCOUNT)
    ]
