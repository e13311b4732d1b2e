"""A disposable clone. All git that touches its work tree runs inside the sandbox."""

import contextlib
import math
import os
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from guards.sandbox import WORKSPACE, Mount, Policy
from supervisor.git import spare_trees, submodules
from supervisor.git.command import IDENTITY, NO_CONFIG
from supervisor.git.mirror import Mirror
from supervisor.git.staging import STAGED, Remarks, Staging
from supervisor.sandbox import loopback, sandboxed
from supervisor.sandbox.loopback import SharedLoopback
from supervisor.system import background, process
from supervisor.system.errors import Problem
from supervisor.system.home import Home
from supervisor.system.process import Finished, OnOutput

_OBJECTS = "/workspace/objects"
# Our own git folder, mounted only for our own commands: the agent's .git is never trusted, or needed.
_LEDGER = "/workspace/ledger"
_GIT_SECONDS = 900
_LITTER = ("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".coverage")

_INIT = f"""
git init -q --template= --initial-branch=work --object-format="$2"
echo {_OBJECTS} > "$GIT_DIR/objects/info/alternates"
git config core.logAllRefUpdates false
"""
_CHECK_OUT = 'git -c checkout.workers=0 reset -q --hard "$1"\n'
# Fails unless the tree ends as a fresh checkout would. Git cleans no submodule's folder, converts no unchanged file
# for new attributes, and overlooks a nested .git, a pipe, a second name for a file, and most of a mode.
_RESET_SPARE = r"""
[ -z "$(git ls-files -s | grep -m1 ^160000)" ]
git diff-index --cached --quiet "$1" -- ':(glob)**/.gitattributes'
rm -rf .git
git clean -qffdx
git reset -q --hard "$1"
odd=$(find . -name .git -print -o -type d ! -perm "$(stat -c %a "$GIT_DIR/objects")" -print \
    -o -type f \( ! -perm -600 -o -links +1 \) -print -o ! -type d,f,l -print)
[ -z "$odd" ]
"""
_SWITCH = """
restore() {
    xargs -0r rm -rf -- < "$GIT_DIR/submodules" && rm -rf .git && git clean -qffdx && git reset -q --hard "$1"
}
restore "$1" 2>/dev/null || { chmod -R u+rwX . || true; restore "$1"; }
"""
# Only the agent's copy has the tags: one called `saved` or `HEAD` would confuse our own commands.
_GIVE_GIT_FOLDER = """
rm -f "$GIT_DIR/filled"
cp -a "$GIT_DIR" .git
mv .git/tags .git/packed-refs
git config -f .git/config --unset core.worktree || true
"""
# Takes pairs of a path and a tree. A script's own `git submodule update` then finds nothing to do.
_FILL = r"""
export GIT_INDEX_FILE="$GIT_DIR/filled"
while [ $# != 0 ]; do
    git update-index --force-remove -- "$1"
    git read-tree --prefix="$1/" "$2"
    shift 2
done
git checkout-index -a -f -u
git config -f .gitmodules -z --name-only --get-regexp '^submodule\..*\.path$' | sed -z 's/path$/update/' |
    xargs -0r -I{} git config -f .git/config {} none
"""
_UNTRACKED = """
git ls-files -z --others --directory --no-empty-directory
GIT_INDEX_FILE="$GIT_DIR/filled" xargs -0r git --literal-pathspecs ls-files -z --others --directory \\
    --no-empty-directory -- < "$GIT_DIR/submodules"
"""
_COMMIT = """
tree=$(git write-tree)
for known in HEAD "$1"; do
    [ "$tree" != "$(git rev-parse "$known^{tree}")" ] || exec git rev-parse "$known"
done
git update-ref refs/heads/saved "$(git commit-tree "$tree" -p "$1")"
git bundle create -q "$GIT_DIR/saved.bundle" "$1..refs/heads/saved"
git rev-parse refs/heads/saved
"""


def _paths_in(file: Path) -> list[str]:
    return os.fsdecode(file.read_bytes()).split("\0")[:-1] if file.exists() else []


def _is_in_tree(mount: Mount) -> bool:
    return mount.target.startswith(f"{WORKSPACE}/")


@dataclass(frozen=True)
class SandboxExtras:
    """What a project's set-up adds to a clone: toolchains, dependencies, variables."""

    mounts: tuple[Mount, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    launcher: tuple[str, ...] = ()  # starts every command

    @property
    def mounts_in_tree(self) -> tuple[Mount, ...]:
        return tuple(filter(_is_in_tree, self.mounts))

    def __or__(self, other: "SandboxExtras") -> "SandboxExtras":
        """Both together. The folders on `other`'s PATH come first."""
        env = {**self.env, **other.env}
        if "PATH" in self.env and "PATH" in other.env:
            env["PATH"] = f"{other.env['PATH']}:{self.env['PATH']}"
        return SandboxExtras((*self.mounts, *other.mounts), env, (*self.launcher, *other.launcher))


@dataclass(frozen=True)
class Workspace:
    """`folder` holds the work tree, the /tmp that its commands share, and our record of it."""

    home: Home
    mirror: Mirror
    folder: Path

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def tmp(self) -> Path:
        return self.folder / "tmp"

    @property
    def _ledger(self) -> Path:
        return self.folder / "ledger"

    @property
    def _spare_kind(self) -> Path:
        return self.folder / "spare-kind"

    async def create(self, commit: str, ignored: Sequence[str] = (), built_at: int | None = None) -> None:
        """Checks `commit` out. Untracked paths that match the gitignore patterns in `ignored` are never saved.

        With `built_at`, the time of its set-up, it may take the files of an earlier clone with that same set-up. An
        older clone would not do: a build tool takes a source that is older than set-up's output for compiled.
        """
        kind = "" if built_at is None else spare_trees.kind(self.mirror.path, built_at)
        self.tmp.mkdir(parents=True)
        await self._start_ledger(ignored)
        arguments = commit, "sha1" if len(commit) == 40 else "sha256"
        if not (kind and await self._reset_spare(kind, *arguments)):
            self.tree.mkdir()
            await self._git(_INIT + _CHECK_OUT + _GIVE_GIT_FOLDER, *arguments)
        await self._fill_submodules(commit)
        if kind:
            self._spare_kind.write_text(kind)

    async def _start_ledger(self, ignored: Sequence[str]) -> None:
        (self._ledger / "info").mkdir(parents=True)
        self.ignore((*_LITTER, *ignored))
        # Version tools such as setuptools-scm read the tags.
        tags = await self.mirror.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        (self._ledger / "tags").write_bytes(tags)
        if (self.mirror.path / "shallow").exists():
            shutil.copy(self.mirror.path / "shallow", self._ledger)

    async def _reset_spare(self, kind: str, *arguments: str) -> bool:
        if not spare_trees.take(self.home, kind, self.tree, self._ledger / "index"):
            return False
        try:
            await self._git(_INIT + _RESET_SPARE + _GIVE_GIT_FOLDER, *arguments)
        except Problem:
            self.home.discard(self.tree)
            (self._ledger / "index").unlink()
            return False
        return True

    def ignore(self, patterns: Sequence[str]) -> None:
        """From now on, untracked paths that match these gitignore patterns are never saved."""
        with (self._ledger / "info" / "exclude").open("a", errors="surrogateescape") as file:
            file.writelines(f"{pattern}\n" for pattern in patterns)

    async def _fill_submodules(self, commit: str) -> None:
        trees = (await submodules.of(self.mirror, commit)).trees
        (self._ledger / "submodules").write_bytes(b"".join(os.fsencode(f"{path}\0") for path in trees))
        if trees:
            await self._git(_FILL, *(word for pair in trees.items() for word in pair))

    def submodule_of(self, path: str) -> str | None:
        """The filled submodule that holds this absolute path, if one does."""
        filled = _paths_in(self._ledger / "submodules")
        return next((folder for folder in filled if path.startswith(f"{WORKSPACE}/{folder}/")), None)

    def note_written(self, path: str) -> None:
        """A file that the agent wrote itself, at this absolute path, is no build's output."""
        with (self.folder / "written").open("ab") as record:
            record.write(os.fsencode(path.removeprefix(f"{WORKSPACE}/")) + b"\0")

    async def switch(self, commit: str) -> None:
        """Makes the tree exactly `commit`, with an empty /tmp: no file of an earlier run is left."""
        self.home.discard(self.tmp)
        self.tmp.mkdir()
        await self._git(_SWITCH + _GIVE_GIT_FOLDER, commit)
        await self._fill_submodules(commit)

    async def save(self, base: str, message: str, ref: str, remarks: Remarks | None = None) -> str:
        """Brings the tree home as one commit on `base`, kept under `ref`, and fills in `remarks`.

        An unchanged tree makes no new commit.
        """
        await Staging(self._git, {*_paths_in(self.folder / "written")}).stage(remarks or Remarks())
        head = (await self._git(STAGED + _COMMIT, base, stdin=message.encode())).text.strip()
        if (bundle := self._ledger / "saved.bundle").exists():
            await self.mirror.receive(bundle, ref)
        return head

    async def run(
        self,
        command: Sequence[str],
        extras: SandboxExtras,
        *,
        timeout: float,
        stdin: bytes = b"",
        merge_output: bool = True,
        keep: int = process.MAX_OUTPUT,
        loopback: SharedLoopback | None = None,
        on_output: OnOutput | None = None,
    ) -> Finished:
        """Runs `command` in a fresh sandbox, in the work tree. `loopback` is one that `shared_loopback` gave."""
        added = (mount for mount in extras.mounts if not (loopback and _is_in_tree(mount)))
        mounts = (
            Mount(self.tree, WORKSPACE, writable=True),
            Mount(self.tmp, "/tmp", writable=True),
            Mount(self.mirror.path / "objects", _OBJECTS),
            *filter(self._can_mount, added),
        )
        command = (*extras.launcher, *command)
        policy = Policy(mounts, {**IDENTITY, **extras.env}, hidden=(self.home.root,))
        return await sandboxed.run(
            policy,
            command,
            timeout=timeout,
            stdin=stdin,
            merge_output=merge_output,
            keep=keep,
            loopback=loopback,
            on_output=on_output,
        )

    def in_background(self, script: str, extras: SandboxExtras, loopback: SharedLoopback) -> background.Start:
        """It lasts as long as the script, or anything that the script started with `&`."""
        command = ["bash", "-c", "--", f"trap wait EXIT; {script}"]
        return lambda on_output: self.run(
            command, extras, timeout=math.inf, keep=4000, loopback=loopback, on_output=on_output
        )

    @contextlib.asynccontextmanager
    async def shared_loopback(self, extras: SandboxExtras) -> AsyncIterator[SharedLoopback]:
        """A network for commands that run at the same time. None may be running yet.

        The mounts inside the work tree are made here, once: a running command could swap a folder for a link
        between our check and the next sandbox's start.
        """
        in_tree = [
            replace(mount, target=str(self.tree.resolve()) + mount.target.removeprefix(WORKSPACE))
            for mount in filter(self._can_mount, extras.mounts_in_tree)
        ]
        async with contextlib.AsyncExitStack() as stack:
            shared = await stack.enter_async_context(loopback.opened(in_tree))
            if extras.launcher:
                # A launcher forwards the services' ports. One must outlast every command, and their connections.
                mounts = tuple(mount for mount in extras.mounts if not (mount.writable or _is_in_tree(mount)))
                policy = Policy(mounts, extras.env, hidden=(self.home.root,))
                idle = (*extras.launcher, "/bin/sh", "-c", "echo; exec /bin/sleep infinity")
                forwarder = background.running(
                    lambda on_output: sandboxed.run(
                        policy, idle, timeout=math.inf, cwd="/", loopback=shared, on_output=on_output
                    )
                )
                await background.first_output(await stack.enter_async_context(forwarder), "No service can be reached")
            yield shared

    async def untracked(self) -> list[str]:
        """Every path that git does not track, ignored ones too. A whole folder is named once."""
        listed = await self._git(_UNTRACKED)
        return [os.fsdecode(path).rstrip("/") for path in listed.stdout.split(b"\0")[:-1]]

    def _can_mount(self, mount: Mount) -> bool:
        """Bubblewrap would follow a link in the work tree while it can still see the host."""
        if not _is_in_tree(mount):
            return True
        inside = Path(mount.target).relative_to(WORKSPACE)
        steps = (self.tree / step for step in (inside, *inside.parents))
        return not any(os.path.islink(step) or os.path.isfile(step) for step in steps)

    def discard(self) -> None:
        """Nothing may still be running in it."""
        if self._spare_kind.exists():
            spare_trees.keep(self.home, self._spare_kind.read_text(), self.tree, self._ledger / "index")
        self.home.discard(self.folder)

    async def _git(self, script: str, *arguments: str, stdin: bytes = b"") -> Finished:
        env = {**NO_CONFIG, "GIT_DIR": _LEDGER, "GIT_WORK_TREE": WORKSPACE}
        extras = SandboxExtras((Mount(self._ledger, _LEDGER, writable=True),), env)
        command = ["sh", "-ec", script, "sh", *arguments]
        finished = await self.run(command, extras, timeout=_GIT_SECONDS, stdin=stdin, merge_output=False)
        if not finished.ok:
            raise Problem(f"git failed in the sandbox: {finished.complaint}")
        return finished
