"""A clone that is made from an earlier one's files is the same as a fresh one."""

import os

import pytest

from supervisor.git import spare_trees
from supervisor.git.workspace import SandboxExtras, Workspace
from tests.repos import commit, git

FILES = {"a.txt": "one\n", "same.txt": "one\n", "dir/b.txt": "b\n", "kept.txt": "k\n", ".gitignore": "build/\n"}
EVERYTHING = r"""
find . -path ./.git -prune -o -printf '%p %y %m %n\n' -type f -exec cksum {} \; | sort
git status --short --ignored; git log --all --format=%s; git count-objects; git config --local -l; ls -A /tmp
"""


@pytest.fixture(autouse=True)
def any_size(monkeypatch):
    monkeypatch.setattr(spare_trees, "SMALLEST_INDEX", 0)


@pytest.fixture
def clone(home, mirror, tmp_path):
    commit(tmp_path / "api", FILES)

    async def make(built_at=1):
        workspace = Workspace(home, mirror, home.scratch())
        await workspace.create(await mirror.follow(tmp_path / "api", "main"), built_at=built_at)
        return workspace

    return make


async def shell(workspace, script):
    finished = await workspace.run(["sh", "-ec", script], SandboxExtras(), timeout=30)
    assert finished.ok, finished.complaint
    return finished.text


def identity(workspace):
    found = (workspace.tree / "kept.txt").stat()
    return found.st_ino, found.st_ctime_ns


@pytest.mark.parametrize(
    ("mess", "is_reused"),
    [
        ("echo x >> a.txt; mkdir build new; touch build/o /tmp/left; git commit -qam Theirs; git config a.b c", True),
        ("cp -p a.txt /tmp; echo two > a.txt; touch -r /tmp/a.txt a.txt", True),
        ("rm -r dir a.txt; ln -s /tmp dir; mkdir a.txt; git init -q nested; echo '* eol=crlf' > .gitattributes", True),
        ("mkdir dir/.git; echo x > dir/.git/hidden", False),
        ("mkfifo dir/pipe", False),
        ("chmod 555 dir", False),
        ("chmod 0 .", False),
        ("chmod 444 a.txt", None),  # git itself mends these two, unless they came in the second of the checkout
        ("ln -f a.txt same.txt", None),
    ],
)
async def test_nothing_of_the_last_clone_is_left(clone, tmp_path, mess, is_reused):
    first = await clone()
    before = identity(first)
    await shell(first, mess)
    first.discard()
    commit(tmp_path / "api", {"dir/b.txt": "newer\n"})
    second, fresh = await clone(), await clone(built_at=None)
    assert await shell(second, EVERYTHING) == await shell(fresh, EVERYTHING)
    assert is_reused in (None, identity(second) == before)


async def test_work_in_it_is_saved_as_in_any_other(clone, mirror):
    await shell(first := await clone(), "echo x > theirs; echo x > a.txt")
    await first.save(base := await mirror.resolve("target"), "Theirs", "refs/tasks/1")
    first.discard()
    await shell(second := await clone(), "echo y > ours")
    head = await second.save(base, "Ours", "refs/tasks/2")
    assert [change.path for change in await mirror.changes(base, head)] == ["ours"]


async def test_new_attributes_reach_the_unchanged_files(clone, tmp_path):
    (await clone()).discard()
    commit(tmp_path / "api", {"dir/.gitattributes": "*.txt eol=crlf\n"})
    assert ((await clone()).tree / "dir/b.txt").read_bytes() == b"b\r\n"


async def test_nothing_stays_in_a_submodules_folder(clone, tmp_path):
    git(tmp_path / "api", "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    git(tmp_path / "api", "commit", "-qm", "Link")
    await shell(first := await clone(), "touch module/left")
    first.discard()
    assert not list(((await clone()).tree / "module").iterdir())


async def test_a_spare_serves_no_other_set_up_and_few_are_kept_and_not_for_long(clone, home):
    seen = set()
    for built_at in range(6):
        seen.add(identity(workspace := await clone(built_at)))
        workspace.discard()
    stale, *others = home.folder("spares").iterdir()
    assert len(seen) == 6 and len(others) == 3
    os.utime(stale, (0, 0))
    spare_trees.free(home, everything=False)
    assert {*home.folder("spares").iterdir()} == {*others}
    spare_trees.free(home, everything=True)
    assert not list(home.folder("spares").iterdir())
