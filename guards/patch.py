"""What a patch may not hold without the owner's look, whatever the tests say."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from guards.paths import is_protected, is_secret_file
from guards.redact import find_secret

_LFS_POINTER = "version https://git-lfs"


@dataclass(frozen=True)
class Patched:
    """One changed file. The text of a link is its target."""

    path: str
    old: str | None
    new: str | None
    lines: int = 0
    is_link: bool = False
    is_submodule: bool = False


def _adds_a_secret(file: Patched) -> bool:
    if file.new is None:
        return False
    if file.old is None and is_secret_file(file.path):
        return True
    known = set((file.old or "").splitlines())
    return bool(find_secret("\n".join(line for line in file.new.splitlines() if line not in known)))


def _links_outside(file: Patched) -> bool:
    target = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), file.new or ""))
    return file.is_link and target.split("/")[0] in ("", "..", ".git")


def _is_stored_elsewhere(file: Patched) -> bool:
    in_lfs = any(text and text.startswith(_LFS_POINTER) for text in (file.old, file.new))
    return in_lfs or file.is_submodule or posixpath.basename(file.path) == ".gitmodules"


def objections(
    files: Sequence[Patched], protected: Iterable[str], max_files: int, max_lines: int
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each reason to hold the patch, with the paths that it is about. A secret itself is never quoted."""
    patterns = tuple(protected)
    kinds = {
        "It adds what looks like a secret:": filter(_adds_a_secret, files),
        "It changes protected files:": (file for file in files if is_protected(file.path, patterns)),
        "It adds a link that leads out of the repository:": filter(_links_outside, files),
        "It changes a submodule or a Git LFS file, which the checks cannot see:": filter(_is_stored_elsewhere, files),
    }
    for text, found in kinds.items():
        if paths := tuple(file.path for file in found):
            yield text, paths
    if len(files) > max_files:
        yield f"It changes {len(files)} files; the limit is {max_files}.", ()
    if (lines := sum(file.lines for file in files)) > max_lines:
        yield f"It changes {lines} lines; the limit is {max_lines}.", ()
