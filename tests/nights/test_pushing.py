"""From Approve to the remote: whose commit it is, and what a push takes with it."""

from tests.night import is_brief
from tests.repos import commit, git


def with_origin(repo):
    git(repo, "config", "user.name", "Owner")
    git(repo, "config", "user.email", "owner@example.com")
    git(repo.parent, "clone", "-q", "--bare", str(repo), "origin.git")
    git(repo, "remote", "add", "origin", str(origin := repo.parent / "origin.git"))
    return origin


async def test_land_and_push_sends_the_owners_commit_and_asks_about_any_other(night, repo, card):
    origin, (proved,) = with_origin(repo), night.rows("SELECT json_extract(data, '$.head') FROM attempts")[-1]
    tree = git(night.home.folder("mirrors") / "1.git", "rev-parse", f"{proved}^{{tree}}")
    night.telegram.press(await night.ask("/brief", is_brief), "Land and push")
    await night.see("Pushed 1 commit of api to origin/main")
    assert git(origin, "log", "-1", "--format=%an|%cn|%s|%T", "main") == f"Owner|Owner|Fix half|{tree}"
    assert "Co-authored-by: Nightwarden" in git(origin, "log", "-1", "--format=%(trailers)", "main")
    await night.ask("/push API", "is up to date")
    assert "not pushed" not in night.telegram.transcript()
    assert list((await night.ask("/show 1", "(pushed)")).buttons) == ["Undo"]

    await night.press(night.card(1), "Undo", "Reverted")
    assert git(repo, "log", "-1", "--format=%an") == "Owner"
    pushed = git(origin, "rev-parse", "main")
    commit(repo, {"notes.txt": "private\n"}, "Half an idea")
    question = await night.ask("/push api", "1 commit of yours")
    assert "Half an idea" in question.text and "Revert" not in question.text

    newest, mark = commit(repo, {"notes.txt": "more\n"}, "Since the question"), night.mark
    night.telegram.press(question, "Push all 2")
    question = await night.see("Since the question", mark)
    assert git(origin, "rev-parse", "main") == pushed
    night.telegram.press(question, "Push all 3")
    await night.see("Pushed 3 commits", mark)
    assert git(origin, "rev-parse", "main") == newest

    commit(repo, {"big.bin": f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 1\n"})
    await night.ask("/push api", "big.bin is stored with Git LFS")
    git(repo, "reset", "-q", "--hard", pushed)
    assert "To try again: /push api" in (await night.ask("/push api", "has commits that your main lacks")).text
    assert git(origin, "rev-parse", "main") == newest


async def test_nothing_is_pushed_without_a_landing_and_an_unsigned_commit_is_called_that(night, repo, card):
    origin = with_origin(repo)
    for key, value in (("commit.gpgsign", "true"), ("gpg.format", "ssh"), ("user.signingkey", "/absent")):
        git(repo, "config", key, value)
    (repo / "calc.py").write_text("# In the way.\n")
    await night.ask("/landpush", "I pushed nothing")
    git(repo, "checkout", "-q", "calc.py")
    await night.press(night.card(1), "Retry", "Not signed")
    assert git(origin, "rev-list", "--count", "main") == "1"
    assert "(not pushed)" in night.card(1).text
    night.telegram.press(night.card(1), "Push")
    await night.see("Pushed 1 commit")
