"""Brings a database up to this release's format."""

import sqlite3
from contextlib import closing
from pathlib import Path

from supervisor.errors import Problem

_PACKAGE = Path(__file__).parent.parent


def shipped_migrations() -> list[Path]:
    """A wheel carries them inside the package; a clone has them beside it."""
    folder = _PACKAGE / "_migrations"
    return sorted((folder if folder.is_dir() else _PACKAGE.parent / "migrations").glob("[0-9]*.sql"))


def migrate(path: Path, migrations: list[Path]) -> None:
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        try:
            (version,) = database.execute("PRAGMA user_version").fetchone()
        except sqlite3.DatabaseError as error:
            raise Problem(f"{path} cannot be read ({error}). Restore a backup, or move the file away.") from None
        if version > len(migrations):
            raise Problem(f"{path} was written by a newer release of Nightwarden. Upgrade, then start again.")
        database.execute("PRAGMA journal_mode = WAL").fetchall()
        if 0 < version < len(migrations):
            backup = path.with_name(f"{path.name}.format-{version}.backup")
            backup.touch(mode=0o600)
            with closing(sqlite3.connect(backup)) as copy:
                database.backup(copy)
        for number, file in enumerate(migrations[version:], version + 1):
            # A script commits whatever was open, so it must hold its own transaction. Closing rolls it back.
            script = file.read_text(encoding="utf-8")
            database.executescript(f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version = {number};\nCOMMIT;")
