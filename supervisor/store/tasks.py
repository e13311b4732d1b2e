"""Tasks, each with its attempts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from types import MappingProxyType

import aiosqlite

from supervisor.model.attempt import Attempt
from supervisor.model.goal import Goal
from supervisor.model.proof import Verdict
from supervisor.model.task import End, Priority, Task
from supervisor.store.format import CODEC
from supervisor.store.rows import Queries, Table, parsed

ASKED = "SELECT task_id FROM proposals WHERE answer IS NULL"
_QUEUED = f"ended_at IS NULL AND +id > 0 AND id NOT IN ({ASKED})"
_DECIDED = f"""
SELECT name, step, json_extract(data, '$.proof.verdict'), json_extract(data, '$.challenge'), count(*)
FROM tasks JOIN attempts ON attempts.id = attempt_id JOIN projects ON projects.id = project_id
WHERE ended_at >= ? AND ended_at < ? AND +tasks.id > 0 AND NOT built_in
  AND step IN ('{End.LANDED}', '{End.UNDONE}', '{End.REJECTED}')
  AND json_valid(data) AND json_extract(data, '$.proof.head') = json_extract(data, '$.head')
GROUP BY 1, 2, 3, 4
"""
# What a shift proposes reaches the owner with its brief. Anything else is sent at once.
_WAITS = """
SELECT total(answered_at - coalesce(
    (SELECT min(closed_at) FROM shifts
     WHERE closed_at BETWEEN proposals.created_at AND answered_at AND starts_at <= proposals.created_at),
    created_at
))
FROM proposals WHERE answered_at >= ? AND shown AND +task_id > 0 GROUP BY +task_id
"""


def _numbered(attempt_id: int | None, text: str | None) -> object:
    data = parsed(text)
    return data | {"id": attempt_id} if isinstance(data, dict) else data


class Attempts(Queries):
    async def get(self, attempt_id: int) -> Attempt:
        text = await self._scalar("SELECT data FROM attempts WHERE id = ?", attempt_id)
        return CODEC.decode(Attempt, _numbered(attempt_id, text))

    async def save(self, attempt: Attempt) -> None:
        await self._query("UPDATE attempts SET data = ? WHERE id = ?", replace(attempt, id=0), attempt.id)

    async def keep(self, task_id: int, attempt: Attempt) -> int:
        """Returns the attempt's number. One that a running round holds is the round's alone, so a change is a copy."""
        if attempt.id and not await self._scalar(
            "SELECT 1 FROM rounds WHERE task_id = ? AND attempt_id = ? AND ended_at IS NULL", task_id, attempt.id
        ):
            await self.save(attempt)
        elif not attempt.id or attempt != await self.get(attempt.id):
            sql = "INSERT INTO attempts (task_id, data) VALUES (?, ?) RETURNING id"
            return int(await self._scalar(sql, task_id, replace(attempt, id=0)))
        return attempt.id


class Tasks(Table[Task]):
    """A task is loaded and saved with its current attempt, which a condition can read as the JSON `attempt`."""

    name, kind = "tasks", Task
    json_columns = ("goal", "loops", "signal", "issue", "pull", "lanes", "standing", "start", "fallback", "contest")
    blanks = MappingProxyType(
        {"goal": Goal.of("(unreadable)"), "loops": "{}", "lanes": "[]", "standing": "[]", "contest": "{}"}
        | dict.fromkeys(("signal", "issue", "pull", "start", "fallback"))
    )

    def _select(self) -> str:
        return "SELECT *, (SELECT data FROM attempts WHERE attempts.id = attempt_id) AS attempt FROM tasks"

    def _parse(self, row: aiosqlite.Row) -> dict[str, object]:
        return super()._parse(row) | {"attempt": _numbered(row["attempt_id"], row["attempt"])}

    async def _columns(self, row_id: int, values: Mapping[str, object]) -> dict[str, object]:
        columns = await super()._columns(row_id, values)
        if isinstance(attempt := columns.pop("attempt", None), Attempt) and row_id:
            columns["attempt_id"] = await Attempts(self._connection).keep(row_id, attempt)
        return columns

    def _values(self, row: Task) -> dict[str, object]:
        return super()._values(row) | ({"id": row.id} if row.aside else {})

    async def add(self, row: Task) -> Task:
        number = (await super().add(row)).id
        await self.change(number, attempt=replace(row.attempt, id=0))
        return await self.get(number)

    async def _mend(self, row: aiosqlite.Row, columns: set[str]) -> str:
        if "attempt" in columns:
            await self._query("UPDATE attempts SET data = '{}' WHERE id = ?", row["attempt_id"])
            await self.change(row["id"], attempt=Attempt())
        if others := columns - {"attempt"}:
            await self._reset(row, others)
        return await self._fail(row, "Its record could not be read.")

    async def _fail(self, row: aiosqlite.Row, cause: str) -> str:
        number = row["id"]
        if row["ended_at"] is not None:
            return f"#{number} is over, and part of its record could not be read."
        await self._query("DELETE FROM proposals WHERE task_id = ? AND answer IS NULL", number)
        await self._query("UPDATE rounds SET stopping = 1 WHERE task_id = ? AND ended_at IS NULL", number)
        await self._query(
            "UPDATE tasks SET step = ?, cause = ?, ended_at = strftime('%s') WHERE id = ?", End.FAILED, cause, number
        )
        return f"#{number} is set aside. {cause} /redo {number} starts it again."

    async def set_aside(self, task_id: int, cause: str) -> None:
        """Ends a task that can be read, but not carried on."""
        (row,) = await self._query(f"{self._select()} WHERE id = ?", task_id)
        await self._set_aside.keep(self.name, row, cause, await self._fail(row, cause))

    async def open(self) -> list[Task]:
        return await self._where("ended_at IS NULL ORDER BY id")

    async def open_in(self, project_id: int) -> list[Task]:
        return await self._where("ended_at IS NULL AND +project_id = ? AND +id > 0", project_id)

    async def next_aside_id(self) -> int:
        """Counts down from -1, which leaves the owner's numbers alone."""
        return min(await self._scalar("SELECT min(id) FROM tasks") or 0, 0) - 1

    async def open_asides(self) -> list[Task]:
        return await self._where("ended_at IS NULL AND +id < 0")

    async def latest_asides(self, flow: str, since: datetime, limit: int) -> list[Task]:
        """Newest first."""
        return await self._where("id < 0 AND flow = ? AND created_at >= ? ORDER BY id LIMIT ?", flow, since, limit)

    async def last_project_of_owner(self) -> int | None:
        theirs = "project_id IN (SELECT id FROM projects WHERE NOT built_in AND NOT removed)"
        task = await self._first(f"source = 'owner' AND {theirs} ORDER BY created_at DESC")
        return task.project_id if task else None

    async def has_begun(self, task_id: int) -> bool:
        """Whether a round has worked on its current attempt, or is at it now."""
        running = "SELECT 1 FROM rounds WHERE task_id = tasks.id AND ended_at IS NULL AND NOT stopping"
        worked = "SELECT 1 FROM attempts WHERE attempts.id = attempt_id AND json_extract(data, '$.base') != ''"
        return bool(await self._count(f"id = ? AND (EXISTS ({running}) OR EXISTS ({worked}))", task_id))

    async def first_place(self) -> int:
        return int(await self._scalar("SELECT min(place) FROM tasks WHERE ended_at IS NULL") or 0)

    async def put_at(self, task_ids: Sequence[int], place: int) -> None:
        await self._query("UPDATE tasks SET place = ? WHERE id IN (SELECT value FROM json_each(?))", place, task_ids)

    async def with_open_ancestors(self, task_id: int) -> list[int]:
        """The task, and the open ones that it is stacked on."""
        rows = await self._query(
            "WITH RECURSIVE stack (id, parent_id) AS (SELECT id, parent_id FROM tasks WHERE id = ? UNION "
            "SELECT tasks.id, tasks.parent_id FROM tasks JOIN stack ON tasks.id = stack.parent_id "
            "WHERE ended_at IS NULL) SELECT id FROM stack",
            task_id,
        )
        return [row[0] for row in rows]

    async def stacked_on(self, task_id: int) -> list[Task]:
        return await self._where("ended_at IS NULL AND parent_id = ? AND +id > 0", task_id)

    async def copy_notes(self, task_id: int, to: int) -> None:
        copies = "SELECT ?, at, author, text FROM notes WHERE task_id = ? ORDER BY id"
        await self._query(f"INSERT INTO notes (task_id, at, author, text) {copies}", to, task_id)

    async def hand_over(self, task_id: int, heir: int) -> None:
        """The heir gets its notes, and the tasks that are stacked on it."""
        await self.copy_notes(task_id, heir)
        await self._query("UPDATE tasks SET parent_id = ? WHERE ended_at IS NULL AND parent_id = ?", heir, task_id)

    async def forget_notes_but_the_owners(self, task_id: int) -> None:
        await self._query("DELETE FROM notes WHERE task_id = ? AND author != 'owner'", task_id)

    async def ended_parents(self) -> list[Task]:
        return await self._where("+ended_at IS NOT NULL AND id IN (SELECT parent_id FROM tasks WHERE ended_at IS NULL)")

    async def with_card_due(self) -> list[Task]:
        return await self._where("news")

    async def asking(self, limit: int) -> list[Task]:
        return await self._where(f"id IN ({ASKED}) ORDER BY id DESC LIMIT ?", limit)

    async def count_queued(self) -> int:
        return await self._count(_QUEUED)

    async def count_queued_in(self, project_id: int) -> int:
        return await self._count(f"{_QUEUED} AND +project_id = ?", project_id)

    async def ask_again(self) -> None:
        await self._query(f"UPDATE tasks SET news = 1 WHERE id IN ({ASKED})")

    async def known(self, project_id: int, fingerprint: str) -> Task | None:
        return await self._first("project_id = ? AND fingerprint = ?", project_id, fingerprint)

    async def from_source(self, source: str, since: datetime) -> list[Task]:
        return await self._where("source = ? AND created_at >= ? ORDER BY id", source, since)

    async def on_github(self) -> list[Task]:
        """Those with an open pull request, or with an issue while they are open or it carries a label of ours."""
        return await self._where(
            "id IN (SELECT id FROM tasks WHERE json_extract(pull, '$.closed') = 0 UNION "
            "SELECT id FROM tasks WHERE issue IS NOT NULL "
            "AND (ended_at IS NULL OR json_extract(issue, '$.label') IS NOT ''))"
        )

    async def idle(self) -> list[Task]:
        """Open ones that neither run nor ask."""
        taken = f"{ASKED} UNION SELECT task_id FROM rounds WHERE ended_at IS NULL"
        return await self._where(f"ended_at IS NULL AND id NOT IN ({taken})")

    async def latest(self, limit: int) -> list[Task]:
        return await self._where("id > 0 ORDER BY id DESC LIMIT ?", limit)

    async def latest_not_from(self, source: str, limit: int) -> list[Task]:
        return await self._where("id > 0 AND source != ? ORDER BY id DESC LIMIT ?", source, limit)

    async def latest_landed(self, limit: int) -> list[Task]:
        return await self._where("ended_at > 0 AND step = ? ORDER BY ended_at DESC LIMIT ?", End.LANDED, limit)

    async def finished_after(self, task_id: int, source: str, project_id: int) -> list[Task]:
        """Later ones of this source and project that have ended, and were not cancelled."""
        condition = "source = ? AND project_id = ? AND id > ? AND ended_at AND step != ? ORDER BY id"
        return await self._where(condition, source, project_id, task_id, End.CANCELLED)

    async def ended_on(self, project_id: int, base: str, ending: End) -> list[Task]:
        """Those whose work began at the commit `base`."""
        condition = "project_id = ? AND step = ? AND json_extract(attempt, '$.base') = ?"
        return await self._where(condition, project_id, ending, base)

    async def proved_beside(self, task: Task) -> list[Task]:
        """The project's other open tasks whose commit has a verdict."""
        proved = "json_extract(attempt, '$.proof.head') = json_extract(attempt, '$.head')"
        return await self._where(
            f"ended_at IS NULL AND +project_id = ? AND id != ? AND {proved}", task.project_id, task.id
        )

    async def with_pulls(self, open_since: datetime) -> list[Task]:
        return await self._where("(ended_at IS NULL OR ended_at >= ?) AND pull IS NOT NULL", open_since)

    async def any_in(self, project_id: int) -> bool:
        return bool(await self._count("project_id = ?", project_id))

    async def any_fingerprint_starts(self, project_id: int, prefix: str) -> bool:
        return bool(await self._count("project_id = ? AND instr(fingerprint, ?) = 1", project_id, prefix))

    async def count_open(self) -> int:
        return await self._count("ended_at IS NULL AND +id > 0")

    async def count_escalated(self, since: datetime) -> int:
        return await self._count("escalated_at >= ?", since)

    async def count_landed(self, since: datetime) -> int:
        """In the owner's own projects."""
        built_in = "SELECT id FROM projects WHERE built_in"
        return await self._count(f"ended_at >= ? AND step = ? AND project_id NOT IN ({built_in})", since, End.LANDED)

    async def decided(self, start: datetime, end: datetime) -> list[tuple[str, End, Verdict, int]]:
        """Counts the changes that landed, were undone or were rejected: by project's name, end and verdict."""
        counts = []
        for name, step, proved, challenge, count in await self._query(_DECIDED, start, end):
            # Only these two parts decide a verdict, and loading whole tasks is slow.
            parts = {"proof": {"verdict": proved, "head": "", "findings": []}, "challenge": parsed(challenge)}
            if verdict := CODEC.decode(Attempt, parts).verdict:
                counts.append((name, End(step), verdict, count))
        return counts

    async def waits_for_answers(self, since: datetime) -> list[timedelta]:
        """For each task that was answered since then, how long its cards waited in all."""
        return [timedelta(seconds=max(0, seconds)) for (seconds,) in await self._query(_WAITS, since)]

    async def mark_shown(self, task_id: int) -> None:
        await self._query("UPDATE tasks SET news = 0 WHERE id = ? AND news", task_id)

    async def drop_cards_of_ended(self, project_id: int) -> None:
        await self._query("UPDATE tasks SET news = 0 WHERE news AND ended_at AND project_id = ?", project_id)

    async def mark_note_read(self, task_id: int) -> None:
        await self._query("UPDATE tasks SET steered = 0 WHERE id = ? AND steered", task_id)

    async def withdraw_preapprovals(self, project_id: int) -> None:
        await self._query("UPDATE tasks SET standing = '[]' WHERE project_id = ?", project_id)

    async def make_urgent_ones_ordinary(self) -> None:
        sql = "UPDATE tasks SET priority = ? WHERE ended_at IS NULL AND priority = ?"
        await self._query(sql, Priority.OWNER, Priority.URGENT)

    async def reviewed(self, ended_before: datetime) -> dict[int, set[int]]:
        """By project: those that the owner decided, or whose card went out before a brief that they read."""
        rows = await self._query(
            "SELECT project_id, id FROM tasks WHERE ended_at < ? AND +id > 0 AND NOT cleaned AND NOT news "
            "AND (step IN (?, ?, ?, ?) OR ended_at <= (SELECT max(closed_at) FROM shifts WHERE read))",
            *(ended_before, End.LANDED, End.UNDONE, End.REJECTED, End.CANCELLED),
        )
        by_project = defaultdict(set)
        for project_id, task_id in rows:
            by_project[project_id].add(task_id)
        return by_project

    async def clean(self, task_ids: list[int]) -> None:
        """Deletes their tool calls, and marks them as cleaned."""
        chosen = "IN (SELECT value FROM json_each(?))"
        await self._query(
            f"DELETE FROM calls WHERE round_id IN (SELECT id FROM rounds WHERE task_id {chosen})", task_ids
        )
        await self._query(f"UPDATE tasks SET cleaned = 1 WHERE id {chosen}", task_ids)
