"""Gives a project that has lain idle the releases of its last day, since those that it did not pin have moved on."""

import re
import shlex
from datetime import date, timedelta

from supervisor.git.mirror import Mirror
from supervisor.languages.toolchain import BIN, Needs, Toolchain

PROGRAM = "as-of"
_IDLE_AFTER = timedelta(days=90)
_UNLOCKED_INSTALL = re.compile(r"((?:^|&& )(?:\{ )?)(?=pip install (?!'pip>|--no-deps)|npm install)")
# An index may give no dates, and a package may have joined the manifest since. Then the command runs as it stands.
_SCRIPT = """#!/bin/bash
until=${1}T23:59:59Z; shift
if [ "$1" = npm ]; then
    "$@" --before "$until"
else
    # Before 2023, setuptools could not give uv an editable install.
    [[ $until < 2023 ]] && later=(--exclude-newer-package setuptools=2023-01-01)
    # uv takes the owner's settings for pip, and searches several indexes as pip does.
    env ${PIP_CONSTRAINT:+"UV_CONSTRAINT=$PIP_CONSTRAINT"} ${PIP_FIND_LINKS:+"UV_FIND_LINKS=${PIP_FIND_LINKS// /,}"} \\
        ${PIP_EXTRA_INDEX_URL:+"UV_EXTRA_INDEX_URL=$PIP_EXTRA_INDEX_URL" UV_INDEX_STRATEGY=unsafe-best-match} \\
        uv "$@" --exclude-newer "$until" "${later[@]}" 2> >(grep -v 'missing an upload date' >&2)
fi || "$@"
"""


async def since(mirror: Mirror, commit: str) -> date | None:
    """The day of the commit, if that is long ago."""
    seconds = int(await mirror.git("show", "--no-patch", "--format=%ct", commit) or 0)
    day = date(1970, 1, 2) + timedelta(seconds=min(seconds, 1 << 33))  # the day after, whatever its time zone
    return day if date(2010, 1, 1) < day < date.today() - _IDLE_AFTER else None


def as_of(day: date | None, setup: str) -> str:
    return _UNLOCKED_INSTALL.sub(rf"\1{PROGRAM} {day} ", setup) if day else setup


def toolchain(needs: Needs) -> Toolchain:
    writing = f"printf %s {shlex.quote(_SCRIPT)} > {BIN}/{PROGRAM} && chmod +x {BIN}/{PROGRAM}"
    return Toolchain(prepare=(writing,) if needs.names(PROGRAM) else ())
