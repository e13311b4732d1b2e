"""Reads from a repository what its layout needs: the scripts that run the checks, and the files that only tests use."""

import asyncio
import posixpath
import re
from collections.abc import Collection
from dataclasses import replace

from supervisor.git.mirror import Mirror
from supervisor.proof import layout
from supervisor.proof.layout import Layout
from supervisor.proof.model import Checks, Claim
from supervisor.proof.record import Survey
from supervisor.setup.manifests import is_manifest

_MOST_SEARCHES = 20


async def _wrappers(mirror: Mirror, base: str, commands: str, paths: Collection[str]) -> tuple[set[str], str]:
    """The scripts that the commands run, and their text."""
    package = (await mirror.read(base, ["package.json"])).get("package.json", b"")
    scripts = layout.scripts_named("\n".join((commands, *layout.used_scripts(commands, package).values())), paths)
    text = b"\n".join((await mirror.read(base, sorted(scripts))).values()).decode(errors="replace")
    # A Makefile names source files too, so only what is plainly a script is followed further.
    further = (path for path in layout.scripts_named(text, paths) if re.search(r"\.(sh|bash|mk)$|run.?tests", path))
    return {*scripts, *further}, text


async def _files_with_tests(mirror: Mirror, base: str, survey: Survey, paths: Collection[str]) -> set[str]:
    """A module whose documentation holds examples is still source code."""
    files = {file for record in survey.suites.values() for file in record.first.per_file if file in paths}
    unsure = await mirror.read(base, [file for file in files if not layout.looks_like_test(file)])
    return files - {path for path, content in unsure.items() if b">>> " in content or b"import.meta.vitest" in content}


async def _is_fixture(mirror: Mirror, base: str, path: str, where: Layout) -> bool:
    """Whether tests name this file and no other code does."""
    readers = list(filter(layout.is_code, await mirror.mentions(base, posixpath.basename(path))))
    return bool(readers) and all(map(where.is_test, readers))


async def find_layout(mirror: Mirror, checks: Checks, claim: Claim, survey: Survey, changed: list[str]) -> Layout:
    paths = {*await mirror.files(claim.base), *changed}
    commands = "\n".join((checks.test, checks.e2e, checks.lint, checks.typecheck))
    scripts, wrappers = await _wrappers(mirror, claim.base, commands, paths)
    reported = await _files_with_tests(mirror, claim.base, survey, paths)
    where = await asyncio.to_thread(
        Layout.of, paths, reported, scripts, f"{commands}\n{wrappers}", bool(survey.linters)
    )
    data = [path for path in changed if layout.is_data(path) and not where.is_test(path) and not is_manifest(path)]
    fixtures = {path for path in data[:_MOST_SEARCHES] if await _is_fixture(mirror, claim.base, path, where)}
    return replace(where, test_files=where.test_files | fixtures)
