import asyncio
import os
from datetime import UTC, datetime

import pytest

from supervisor.scan import reading
from supervisor.system.apart import apart
from supervisor.system.errors import Problem

pytestmark = pytest.mark.slow

COPIED = "def total(items):\n" + "".join(f"    part{number} = items[{number}]\n" for number in range(12))


async def test_another_process_finds_just_what_this_one_does(project, monkeypatch):
    project.commit({"é.py": "# TODO: retry on timeout\n", "a.py": COPIED, "b.py": COPIED, "README.md": "[x](gone.py)"})
    tip, now, processes = await project.tip(), datetime.now(UTC), []

    def find():
        return asyncio.gather(
            reading.all_signals(project.mirror, tip, now), reading.duplicate_signals(project.mirror, tip)
        )

    here = await find()
    monkeypatch.setattr(reading, "MOST_FILES_HERE", 3)
    monkeypatch.setattr(reading, "apart", lambda *given: processes.append(given) or apart(*given))
    assert await find() == here and len(processes) == 2
    assert [len({signal.kind for signal in signals}) for signals in here] == [3, 1]


async def test_its_failure_or_crash_is_a_problem(project):
    project.commit({"a.py": ""})
    await project.tip()
    with pytest.raises(Problem, match=r"^git failed"):
        await apart(reading._duplicates, project.mirror.path, "missing")
    with pytest.raises(Problem, match="exit code 3"):
        await apart(os._exit, 3)
