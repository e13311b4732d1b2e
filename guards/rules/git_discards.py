"""The git commands that throw away work wholesale."""

import os

from guards import paths
from guards.paths import Scope
from guards.quick import Sequence
from guards.rules.table import matches
from guards.shell.model import NAME, UNKNOWN, Call, words
from guards.shell.options import Options, split

VALUED = "-m -b -B -c -C -e -s --source --exclude --message"
_DISCARDS = """
    stash drop|clear, reflog expire|delete|drop, filter-branch|filter-repo !--analyze, prune !-n|--dry-run,
    gc --prune=now|--prune=all, update-ref -d, branch -D, branch -d|--delete -f|--force, read-tree --reset -u,
    switch -f|--force|--discard-changes, checkout-index -f|--force -a|--all, worktree remove -f|--force,
    submodule deinit -f|--force
"""
_BARE_FILES = words("configure gradlew mvnw artisan makefile justfile pre-commit")
_DOT_FOLDERS = words(".github .gitlab .circleci .ci .vscode .idea .husky .devcontainer .changeset .config .storybook")


def discards(line: Sequence[str], call: Call, scope: Scope) -> bool:
    options = split(line[1:], VALUED)
    is_forced = options.has("-f") or options.abbreviates("--force")
    everything = any(_is_everything(pathspec, call, scope) for pathspec in options.operands)
    match line[0]:
        case "reset":
            return options.abbreviates("--hard")
        case "clean":
            deletes = not options.has("-n --dry-run -i --interactive") and (is_forced or options.has("-d -x -X"))
            return deletes and not _cleans_only_litter(options, call, scope)
        case "checkout":
            many = everything or _checks_out_many(line, options, call, scope)
            return not options.has("-p --patch") and (many or (is_forced and "--" not in line))
        case "restore":
            many = everything or any(_is_many_files(pathspec, call, scope) for pathspec in options.operands)
            return many and (options.has("-W --worktree") or not options.has("-S --staged -p --patch"))
        case "rm":
            return everything and not options.has("--cached -n --dry-run")
    return matches(_DISCARDS, line) and "--dry-run" not in line


def _cleans_only_litter(options: Options, call: Call, scope: Scope) -> bool:
    """In a disposable clone: ignored files, which are never saved, or named paths that the project never had.

    Any wider clean also takes the new source files that the agent has not yet added.
    """
    if scope.cloned is None:
        return False
    if options.has("-X") and not options.has("-e --exclude"):
        return True
    named = [call.path(each) for each in options.operands]
    is_spelled_out = not any(
        paths.is_glob(each) or each.startswith(":") or UNKNOWN in each for each in options.operands
    )
    return bool(named) and is_spelled_out and all(paths.is_made_by_agent(path, scope) for path in named)


def _checks_out_many(line: Sequence[str], options: Options, call: Call, scope: Scope) -> bool:
    if "--" in line:
        return any(_is_many_files(pathspec, call, scope) for pathspec in line[line.index("--") + 1 :])
    if options.has("-b -B --orphan --detach -t --track") or not options.operands:
        return False
    first, *pathspecs = options.operands
    # The first operand is a branch, unless no branch could be named so, or only a folder is.
    is_path = (
        first.endswith("/") or first.startswith(("./", "../", "/")) or "*" in first or options.has("--ours --theirs")
    )
    if is_path or _is_folder_and_no_branch(first, call, scope):
        pathspecs.append(first)
    return any(_is_many_files(pathspec, call, scope) for pathspec in pathspecs)


def _is_folder_and_no_branch(name: str, call: Call, scope: Scope) -> bool:
    folder = paths.on_disk(call.path(name), scope)
    if not (folder and os.path.isdir(folder)):
        return False
    packed = f"{scope.on_disk}/.git/packed-refs"
    if os.path.isfile(packed) and not os.path.islink(packed):
        with open(packed, errors="replace") as refs:
            if any(ref.endswith(f" refs/heads/{name}\n") for ref in refs):
                return False
    return not os.path.isfile(f"{scope.on_disk}/.git/refs/heads/{name}")


def _is_many_files(pathspec: str, call: Call, scope: Scope) -> bool:
    """A folder or a glob. Where the guard cannot look, a name with no extension is taken for a folder."""
    if pathspec.startswith((":!", ":^", ":(exclude")):  # alone, it means everything else
        return True
    pathspec = pathspec.partition(")")[2] if pathspec.startswith(":(") else pathspec.removeprefix(":/")
    path = call.path(pathspec)
    found = paths.on_disk(path, scope)
    if found and os.path.lexists(found):
        return os.path.isdir(found) and not os.path.islink(found)
    name = path.rpartition("/")[2]
    # Brackets alone are no sign of a glob: web frameworks name files `[id].tsx`.
    if pathspec.endswith(("/", "..")) or "*" in pathspec or "?" in pathspec or (name.endswith("]") and "." in name):
        return True
    if UNKNOWN in name or NAME in name:
        return False
    is_file_name = (name[:1].isupper() and (name.isupper() or name.endswith("file"))) or name in _BARE_FILES
    is_script = path.split("/")[-2] in ("bin", "scripts", "script", ".husky")
    return name in _DOT_FOLDERS or not ("." in name or is_file_name or is_script)


def _is_everything(pathspec: str, call: Call, scope: Scope) -> bool:
    if pathspec.rstrip(".*") in (":/", ":(top)", ":") or pathspec.rstrip("/*") in (".", ""):
        return True
    return UNKNOWN not in pathspec and call.path(pathspec).removesuffix("/*") == scope.workspace
