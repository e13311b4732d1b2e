"""Our own time for a task, a scan and a team."""

import asyncio
import itertools
import time
from pathlib import Path
from statistics import median

from benchmarks.owner.inputs import Inputs, add_and_set, add_suite, adding
from benchmarks.owner.replies import LONG_SECONDS
from tests.night import finish, is_brief, new_module, role_of, staged, task_number
from tests.repos import git

TASKS = 7
_SPANS = "SELECT max(ended_at) - min(started_at) FROM rounds WHERE task_id > ? GROUP BY task_id"


async def _time_tasks(night, project: str, folder: str) -> None:
    first = night.rows("SELECT coalesce(max(id), 0) FROM tasks")[0][0]
    for number in range(TASKS):
        night.script(goal := f"Add part{number} to {project}", adding(f"part{number}", folder))
        await night.ask(f"{project}: {goal}")
    mark = night.mark
    night.telegram.say("/now")
    assert f"{TASKS} ready" in (await night.see(is_brief, mark, LONG_SECONDS)).text
    rounds = night.rows("SELECT started_at, ended_at, step FROM rounds WHERE task_id > ? ORDER BY id", first)
    gaps = [(after[0] - before[1]) * 1000 for before, after in itertools.pairwise(rounds)]
    steps = {step: median(end - start for start, end, each in rounds if each == step) for *_, step in rounds}
    print(f"A task on {project}: median {median(span for (span,) in night.rows(_SPANS, first)):.2f} s", end=" ")
    print(f"({', '.join(f'{step} {seconds:.2f}' for step, seconds in steps.items())});", end=" ")
    print(f"report to next dispatch: median {median(gaps):.0f} ms, worst {max(gaps):.0f} ms", flush=True)
    await night.ask(f"/remove {project}")
    await night.settle()


async def task(folder: Path, inputs: Inputs) -> None:
    """From a task's first round to its verdict. The model answers at once, and the one test is trivial."""
    async with staged(folder) as night:
        await night.launch()
        await night.ask("/mode quiet")
        await night.add()
        await _time_tasks(night, "api", "tests")
        await add_and_set(night, await asyncio.to_thread(lambda: add_suite(inputs.django(folder / "django"), 1)))
        await night.ask("/trust django", "django is trusted")
        await _time_tasks(night, "django", "checks")


async def scan(folder: Path, inputs: Inputs) -> None:
    async with staged(folder) as night:
        await night.launch(settings={"ANTHROPIC_API_KEY": None})
        for tenths in (10, 100):
            repository = await asyncio.to_thread(inputs.django, folder / f"django{tenths}", tenths)
            mark, seconds = night.mark, []
            night.telegram.say(f"/add {repository}")
            await night.see("Added", mark, LONG_SECONDS)
            for _ in range(3):
                began = time.perf_counter()
                await night.ask("/now", is_brief)
                seconds.append(time.perf_counter() - began)
                await night.settle()
            files = git(repository, "ls-tree", "-r", "HEAD").count("\n") + 1
            print(f"/now to the brief on {files} files: {median(seconds):.1f} s", flush=True)
            await night.ask(f"/remove {repository.name}")


async def team(folder: Path, inputs: Inputs, wait: float = 10) -> None:
    """Each of a task's agents waits for the model."""
    outcomes = {"producer": "ready", "planner": "planned", "coder": "done"}

    async def slow(turn):
        await asyncio.sleep(wait)
        attempt = new_module(f"part{task_number(turn)}") if role_of(turn) == "coder" else []
        return [*attempt, finish(outcomes.get(role_of(turn), "accept"))]

    async with staged(folder) as night:
        night.model.script = slow
        await night.launch()
        await night.add()
        await night.ask("/team add api coders=4")
        seconds = {}
        for tasks in (1, 4):
            for _ in range(tasks):
                await night.ask("Add a part")
            began = time.perf_counter()
            assert f"{tasks} ready" in (await night.ask("/now", is_brief)).text
            seconds[tasks] = time.perf_counter() - began
            await night.settle()
    print(f"A team of four: one task {seconds[1]:.0f} s, four {seconds[4]:.0f} s, {seconds[4] / seconds[1]:.2f}x")
