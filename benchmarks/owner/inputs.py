"""The repositories and the history that figures are measured on."""

import contextlib
import os
import sqlite3
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tests.night import CALC, bash, finish, new_module, unit_test
from tests.repos import commit, git

DJANGO = "django==5.2.*"
_TESTS_IN_A_FILE = 100


@dataclass(frozen=True)
class Inputs:
    kept: Path

    def django(self, target: Path, tenths: int = 10) -> Path:
        """A clone of Django's source, or of so many tenths of it. Past ten, it is not checked out."""
        if not (origin := self.kept / f"django-{tenths}-tenths.git").exists():
            self._import(draft := origin.with_suffix(".part"), tenths)
            draft.rename(origin)
        git(self.kept, "clone", "-q", *(["--no-checkout"] if tenths > 10 else []), origin, target)
        git(target, "remote", "remove", "origin")
        return target

    def _import(self, repository: Path, tenths: int) -> None:
        self.kept.mkdir(parents=True, exist_ok=True)
        git(self.kept, "init", "-q", "--bare", "--initial-branch=main", repository)
        with subprocess.Popen(["git", "-C", repository, "fast-import", "--quiet"], stdin=subprocess.PIPE) as importer:
            importer.stdin.write(b"commit refs/heads/main\ncommitter A <a@example.com> 1700000000 +0000\ndata 0\n")
            for path, content in self._files(tenths):
                importer.stdin.write(b"M 100644 inline %b\ndata %d\n%b\n" % (os.fsencode(path), len(content), content))
        assert importer.returncode == 0

    def _files(self, tenths: int) -> Iterator[tuple[str, bytes]]:
        if not any(self.kept.glob("django-*.tar.gz")):
            download = ["-m", "pip", "download", "-q", "--no-deps", "--no-binary", "django", DJANGO, "-d", self.kept]
            subprocess.run([sys.executable, *download], check=True, capture_output=True)
        with tarfile.open(next(self.kept.glob("django-*.tar.gz"))) as archive:
            members = (member for member in archive if member.isfile())
            for number, member in enumerate(members):
                path, content = member.name.partition("/")[2], archive.extractfile(member).read()
                if number % 10 < tenths:
                    yield path, content
                # Each copy differs, so that git cannot store or search it only once.
                yield from ((f"copy{copy}/{path}", content + b"\n" * copy) for copy in range(1, tenths // 10))


def add_suite(repository: Path, tests: int) -> Path:
    """Trivial tests, under checks/."""
    files = {"calc.py": CALC["calc.py"], "checks/__init__.py": "", "checks/test_add.py": CALC["tests/test_add.py"]}
    for first in range(1, tests, _TESTS_IN_A_FILE):
        numbers = range(first, min(first + _TESTS_IN_A_FILE, tests))
        more = "".join(
            f"\n    def test_{n}(self):\n        self.assertEqual(calc.add({n}, 0), {n})\n" for n in numbers[1:]
        )
        files[f"checks/test_from_{first}.py"] = unit_test("first", "Equal(calc.add(0, 0), 0)") + more
    commit(repository, files)
    return repository


async def add_and_set(night, repository: Path) -> None:
    """For a repository that `add_suite` has been given."""
    await night.ask(f"/add {repository}", "Added")
    await set_trivial_checks(night, repository.name)


async def set_trivial_checks(night, project: str) -> None:
    """Django's own checks, such as ESLint, are the project's time and not ours."""
    for setting in ("setup none", "lint none", "test python -m unittest discover -s checks -t ."):
        await night.ask(f"/set {project} {setting}")


def adding(name: str, folder: str = "checks", *more) -> list:
    """A script in which the model adds a module and its test, all in one answer."""
    test = bash(f"cat > {folder}/test_{name}.py <<'END'\n{unit_test(name, f'True({name}.VALUE)', name)}END")
    return [[new_module(name)[0], test, *more, finish()]]


def add_history(path: Path, tasks: int, projects: int) -> None:
    """Copies the one real project and task, with its rounds and its shift, at a hundred tasks a night."""

    def copy(table, count, source, **changes):
        columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})") if row[1] != "id"]
        values = ", ".join(changes.get(column, column) for column in columns)
        numbers = f"WITH RECURSIVE each(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM each WHERE n < {count})"
        database.execute(
            f"{numbers} INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM each, {table} WHERE {source}"
        )

    def earlier(*columns):
        return {column: f"{column} - ({tasks} - n) * 864" for column in columns}

    with contextlib.closing(sqlite3.connect(path)) as database, database:
        copy("projects", projects - 1, "id = 1", name="'project' || n")
        own = {"project_id": f"1 + n % {projects}", "attempt_id": "n + 1"}
        copy("tasks", tasks, "id = 1", **own, **earlier("created_at", "ended_at"))
        copy("attempts", tasks, "id = 1", task_id="n + 1")
        copy("rounds", tasks, "task_id = 1", task_id="n + 1", attempt_id="n + 1", **earlier("started_at", "ended_at"))
        copy("proposals", tasks, "task_id = 1", task_id="n + 1", **earlier("created_at", "answered_at"))
        copy("shifts", tasks // 100, "id = 1", starts_at="starts_at - n * 86400", closed_at="closed_at - n * 86400")


async def live_a_while(night, tasks: int, projects: int, **variables) -> None:
    """Lands one real change in the project `api`, stops, and copies it into a long history."""
    await night.launch(**variables)
    await night.add()
    await night.press(await night.proved(), "Approve", "Landed")
    await night.settle()
    await night.stop()
    add_history(night.home.database, tasks, projects)
