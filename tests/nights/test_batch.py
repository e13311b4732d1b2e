"""A night ends in a batch, and one press lands it."""

import pytest

from supervisor.engine import landing_news
from supervisor.proof import runner
from tests.night import CALC, bash, finish, new_module, round_number, task_number, unit_test, write
from tests.repos import commit, git

HIDES_ONE = """

class Gone:
    VALUE = property(lambda self: unittest.TestCase().skipTest("gone"))


__import__("sys").modules["one"] = Gone()
"""


def subjects(repo):
    """Oldest first, without the first commit."""
    return git(repo, "log", "--reverse", "--format=%s", "main").splitlines()[1:]


def appended(name):
    """A function and its test, each at the end of the same file as every other such change's."""
    function = f"\n\ndef {name}():\n    return '{name}'\n"
    test = f"\n    def test_{name}(self):\n        self.assertEqual(calc.{name}(), '{name}')\n"
    return [write("calc.py", CALC["calc.py"] + function), write("tests/test_add.py", CALC["tests/test_add.py"] + test)]


def migration(name):
    text = f"revision = '{name}'\ndown_revision = 'first'\n\n\ndef upgrade():\n    return '{name}'\n"
    test = unit_test(name, f"Equal(versions.{name}.upgrade(), '{name}')", f"versions.{name}")
    return [write(f"versions/{name}.py", text), write(f"tests/test_{name}.py", test)]


@pytest.fixture
def runs(night, monkeypatch):
    """For each run of the project's tests, whether it was a full one."""
    made, run = [], runner.TestRunner.test

    async def counted(self, commit, suite, only=None, limit=None):
        made.append(only is None)
        return await run(self, commit, suite, only, limit)

    with monkeypatch.context() as patch:
        patch.setattr(runner.TestRunner, "test", counted)
        yield made


async def work_in_order(night, changes):
    await night.ask("/mode quiet")
    for goal, replies in changes.items():
        await night.queue(goal, replies if callable(replies) else [replies, finish()])
    await night.work()


async def rest(night):
    await night.quiet()
    await night.settle()


async def test_changes_to_one_file_land_in_one_press_with_no_run_and_each_has_its_undo(night, repo, runs):
    await work_in_order(night, {"Add one": appended("one"), "Add two": appended("two")})
    listing = await night.ask("/batch")
    assert "2 changes in the batch, proved together on main: 1 → 3 pass" in listing.text and len(night.prompts()) == 2

    runs.clear()
    night.telegram.press(listing, "Land the 2")
    night.telegram.press(listing, "Land the 2")
    landed = await night.see("Landed 2 changes")
    await rest(night)
    assert not runs and subjects(repo) == ["Add one", "Add two"]

    night.telegram.press(landed, "Undo #1")
    await night.until(lambda: "#1 Undone" in night.card(1).text)
    assert night.card(1).id > landed.id, "an edit further up the chat goes unseen"
    assert "def one" not in (code := (repo / "calc.py").read_text()) and "def two" in code
    assert "Undo #2" in landed.buttons and git(repo, "status", "--short") == ""


async def test_a_clash_is_mended_in_the_night_and_what_spoils_the_batch_is_left_out_by_name(night, repo):
    def at_first(replies, later):
        return lambda turn: (
            [*(replies if round_number(turn) == 1 else later), finish()] if not turn.number else finish()
        )

    # Alone it is harmless. Beside #1, it makes that one's test skip itself.
    hides = write("tests/test_early.py", unit_test("early", "Equal(three.VALUE, 1)", "three") + HIDES_ONE)
    changes = {
        "Add one": [*new_module("one"), write("notes.txt", "a\n")],
        "Add two": at_first([*new_module("two"), write("notes.txt", "b\n")], [write("notes.txt", "a\nb\n")]),
        "Add three": at_first([*new_module("three"), hides], [finish("gave_up")]),
    }
    await work_in_order(night, changes)
    assert "Resolve the conflicts in: notes.txt" in night.prompts("Add two")[1]
    assert "test_one" in night.prompts("Add three")[1]
    assert [task_number(turn) for turn in night.model.requests if turn.number == 0].count(3) == 2

    listing = await night.ask("/batch")
    assert "2 changes in the batch, proved together" in listing.text
    assert "#3 is out: with the other work it breaks" in listing.text and "test_one" in listing.text
    await night.ask("/approve all api", "Landed 2 changes")
    assert sorted(subjects(repo)) == ["Add one", "Add two"] and (repo / "notes.txt").read_text() == "a\nb\n"


async def test_two_migrations_end_as_one_head_and_one_that_loses_its_parent_asks_again(night, repo):
    first = {"versions/__init__.py": "", "versions/first.py": "revision = 'first'\ndown_revision = None\n"}
    commit(repo, first, "Mine")
    await work_in_order(night, {"Add one": migration("one"), "Add two": migration("two")})
    assert "2 changes in the batch, proved together" in (await night.ask("/batch")).text and len(night.prompts()) == 2
    await night.ask("/diff 2", "+down_revision = 'one'")

    await night.ask("/reject 1", "Rejected")
    await night.ask("/approve all", "Approved #2.")
    await rest(night)
    assert subjects(repo) == ["Mine"] and "Not landed" in night.card(2).text
    await night.ask("/approve 2", "Landed")
    assert "down_revision = 'first'" in (repo / "versions/two.py").read_text()


async def test_the_press_takes_what_was_listed_and_chosen_through_a_moved_branch_and_an_obstacle(night, repo, runs):
    swap = [bash("sed -i 's|a + b|b + a|' calc.py")]
    await work_in_order(night, {"Add one": new_module("one"), "Add two": new_module("two"), "Swap the sum": swap})
    await night.ask("/show 3", "#3 Checked")
    await night.ask("/batch drop 2", "#2 is out: you dropped it")
    listing = await night.ask("/batch add 3", "2 changes in the batch")
    await rest(night)
    assert "proved together" in (await night.ask("/batch")).text
    await work_in_order(night, {"Add a README": [write("README.md", "Hi\n")]})
    assert "3 changes in the batch" in (await night.ask("/batch")).text

    commit(repo, {"notes.txt": "newer\n"}, "Mine")
    (repo / "one.py").write_text("mine\n")
    runs.clear()
    night.telegram.press(listing, "Land the 2")
    stopped = await night.see("Not landed: #1, #3")
    assert "one.py" in stopped.text and subjects(repo) == ["Mine"]
    assert runs.count(True) == 2, "one for the new baseline, and one for both changes"

    (repo / "one.py").unlink()
    night.telegram.press(stopped, "Retry")
    await night.see("Landed 2 changes")
    await rest(night)
    assert subjects(repo) == ["Mine", "Add one", "Swap the sum"]
    assert git(repo, "branch", "--format=%(refname:short)") == "main"


async def test_a_batch_whose_landing_was_never_recorded_lands_once(night, repo, monkeypatch):
    faults, announce = [OSError("The power went.")], landing_news.announce

    async def fails_once(*given):
        if faults:
            raise faults.pop()
        return await announce(*given)

    await work_in_order(night, {"Add one": appended("one"), "Add two": appended("two")})
    monkeypatch.setattr(landing_news, "announce", fails_once)
    landed = await night.ask("/approve all", "Landed 2 changes")
    assert not faults and subjects(repo) == ["Add one", "Add two"]
    assert all(commit[:7] in landed.text for commit in git(repo, "rev-list", "-2", "main").split())


async def test_of_changes_approved_together_one_that_the_moved_branch_weakens_asks_again(night, repo, monkeypatch):
    monkeypatch.setattr(landing_news, "_QUIET_SECONDS", 0)
    await work_in_order(night, {"Add one": appended("one"), "Add two": appended("two")})
    listing = await night.ask("/batch")
    commit(repo, {"tests/__init__.py": "import calc\n\ncalc.two = lambda: 'two'\n"}, "Mine")
    night.telegram.press(listing, "Land the 2")
    await night.see("Still landing #1, #2 on api")
    await night.until(lambda: "#2 Checked" in night.card(2).text)
    await rest(night)
    assert subjects(repo) == ["Mine", "Add one"]
    assert "Landed" in night.card(1).text and min(night.card(1).id, night.card(2).id) > listing.id
    assert "#2 Checked" in night.card(2).text and "Approve" in night.card(2).buttons
