"""A program that solves and installs packages from conda-forge: a job as JSON on stdin, an answer on stdout.

It is never imported, because py-rattler keeps about 200 MB once it has read the channel.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

from rattler import Gateway, RepoDataRecord, VirtualPackage, install, solve
from rattler.exceptions import SolverError

_CHANNEL = "conda-forge"


async def _first_solution(gateway: Gateway, choices: list[list[str]]) -> list[RepoDataRecord]:
    for specs in choices:
        try:
            return await solve([_CHANNEL], specs, gateway=gateway, virtual_packages=VirtualPackage.detect())
        except SolverError:
            continue
    return []


async def _do(gateway: Gateway, job: dict[str, Any]) -> dict[str, Any] | None:
    """None if the channel has nothing that fits."""
    records = await _first_solution(gateway, job["choices"])
    main = [record for record in records if record.name.normalized == job["choices"][0][0].split()[0]]
    if not main:
        return None
    records = records if job["with_dependencies"] else main
    if "folder" in job:
        await install(
            records,
            job["folder"],
            cache_dir=Path("packages").absolute(),
            execute_link_scripts=False,  # they would run outside the sandbox
            show_progress=False,
            alternative_target_prefix=job["prefix"],
        )
    return {"version": str(main[0].version), "size": sum(record.size or 0 for record in records)}


async def _main() -> None:
    gateway = Gateway(cache_dir=Path("index").absolute())
    print(json.dumps([await _do(gateway, job) for job in json.load(sys.stdin)]), flush=True)


if __name__ == "__main__":
    try:
        asyncio.run(_main())
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
    os._exit(0)  # py-rattler's threads can crash a Python that is shutting down, after all has gone well
