"""What every way of installing Nightwarden starts from, and must end in."""

import shutil

from tests import repos
from tests.packaging.commands import succeed
from tests.packaging.locks import ROOT

_IN_THE_DEMO = (
    "scripted",
    "With: 1 picture",
    "Blocked in #2: git push --force",
    "#3 Thrown out",
    "#1 Proven",
    "A challenger found a fault",
    "Landed 2 changes",
)


def copy_work_tree(copy):
    """Makes a repository that holds the work tree as it would be committed now."""
    listed = succeed("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    repos.commit(copy, {})  # with no paths named, it adds everything
    return copy


def assert_is_the_whole_demo(said):
    assert not [words for words in _IN_THE_DEMO if words not in said], said
