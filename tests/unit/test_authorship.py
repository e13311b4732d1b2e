"""Commits under the owner's name: their style, and their signature."""

import subprocess

import pytest

from supervisor.git.committer import Committer
from supervisor.round.commit_message import commit_message
from supervisor.round.commit_style import CommitStyle, recent_messages
from tests.repos import commit, git

PLAIN = ["Add a cart", "Stop rounding prices", "fix typo"]
CONVENTIONAL = ["feat(cart): add a cart", "fix: stop rounding", "Update README.md"]


@pytest.mark.parametrize(
    ("history", "title", "paths", "subject"),
    [
        ([], "fix the total.", ["a.py"], "fix the total."),
        (PLAIN, "fix the total.", ["a.py"], "Fix the total"),
        (PLAIN, "feat(cart): add coupons", ["a.py"], "Add coupons"),
        (PLAIN, "parse_date takes a zone", ["a.py"], "parse_date takes a zone"),
        (CONVENTIONAL, "Fixes the total", ["a.py", "tests/test_a.py"], "fix: fixes the total"),
        (CONVENTIONAL, "Allow long posts", ["a.py"], "feat: allow long posts"),
        (CONVENTIONAL, "Fix a typo", ["README.md"], "docs: fix a typo"),
        (CONVENTIONAL, "Cover the cart", ["tests/test_a.py"], "test: cover the cart"),
        (CONVENTIONAL, "Feat(api)!: Drop v1", ["a.py"], "feat(api): drop v1"),
        (CONVENTIONAL, "JSON is the default", ["a.py"], "feat: JSON is the default"),
        (["net/http: close idle links", "os: add Root"], "cart: Keep coupons", ["a.go"], "cart: keep coupons"),
        (["Added a cart.", "Fixed prices."], "Add coupons", ["a.py"], "Add coupons."),
    ],
)
def test_a_subject_takes_the_style_of_the_history(history, title, paths, subject):
    assert CommitStyle.of(history).subject(title, paths) == subject


@pytest.mark.parametrize("title", ["fixup! Add a cart", "Signed-off-by: Add a cart", "squash! fixup! Add a cart"])
def test_a_title_is_no_order_to_git(title):
    assert commit_message(1, title, "").startswith("Add a cart\n")


def test_a_long_title_is_cut_at_a_word_and_kept_in_the_body():
    subject, body, _ = commit_message(1, title := " ".join(["Coupons"] * 12), "").split("\n\n")
    assert len(subject) <= 72 and subject.endswith("Coupons…") and body.split() == title.split()


async def test_only_peoples_commits_set_the_style(tmp_path, mirror):
    commit(repo := tmp_path / "shop", {"a": "a"}, "Ours")
    for author, message in (
        ("A <a@example.com>", "feat: theirs"),
        ("A <a@example.com>", "Landed\n\nNightwarden-Task: 1"),
        ("B <1+dependabot[bot]@example.com>", "Bump a"),
        ("A <a@example.com>", 'Revert "Landed"'),
    ):
        git(repo, "commit", "-q", "--allow-empty", "--author", author, "-m", message)
    assert await recent_messages(mirror, await mirror.follow(repo, "main")) == ["feat: theirs"]


@pytest.fixture
async def committed(tmp_path, mirror):
    """Commits with these settings of the repository. Gives the commit as git stores it, and the remark."""
    commit(repo := tmp_path / "shop", {"a": "a"})
    tip = await mirror.follow(repo, "main")

    async def make(**settings):
        for key, value in settings.items():
            git(repo, "config", key.replace("_", "."), str(value))
        committer = await Committer.of(mirror, repo)
        return git(mirror.path, "cat-file", "commit", await committer.commit(tip, [tip], "Change\n")), committer.remark

    return make


OWNER = {"user_name": "Owner", "user_email": "owner@example.com"}


async def test_the_owner_is_the_author_once_git_knows_them(committed):
    stored, remark = await committed()
    assert "\nauthor Nightwarden" in stored and "user.name" in remark
    stored, remark = await committed(**OWNER)
    assert stored.count(" Owner <owner@example.com> ") == 2 and "gpgsig" not in stored and not remark


async def test_the_commit_has_the_owners_time_zone(committed, monkeypatch):
    monkeypatch.setenv("TZ", "IST-5:30")
    stored, _ = await committed(**OWNER)
    assert stored.count(" +0530\n") == 2


@pytest.mark.parametrize("passphrase", ["", "a passphrase"])
async def test_an_ssh_key_signs_only_without_a_prompt(committed, tmp_path, monkeypatch, passphrase):
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", tmp_path / "key"], check=True
    )
    (prompt := tmp_path / "prompt").write_text(f"#!/bin/sh\ntouch {tmp_path}/prompted\n")
    prompt.chmod(0o755)
    monkeypatch.setenv("SSH_ASKPASS", str(prompt))
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    signing = {"commit_gpgsign": "yes", "gpg_format": "ssh", "user_signingkey": "../key", "gpg_ssh_program": prompt}
    stored, remark = await committed(**OWNER, **signing)
    assert ("BEGIN SSH SIGNATURE" in stored, remark.startswith("Not signed")) == (not passphrase, bool(passphrase))
    assert "\nauthor Owner" in stored and not (tmp_path / "prompted").exists()


@pytest.mark.slow
@pytest.mark.parametrize("passphrase", ["", "a passphrase"])
async def test_gnupg_signs_only_without_a_prompt(committed, tmp_path_factory, monkeypatch, passphrase):
    keys = tmp_path_factory.mktemp("g")  # short, since it holds sockets
    (keys / "prompt").write_text(f"#!/bin/sh\ntouch {keys}/prompted\n")
    (keys / "prompt").chmod(0o755)
    (keys / "gpg-agent.conf").write_text(f"pinentry-program {keys}/prompt\ndefault-cache-ttl 0\ns2k-count 65536\n")
    monkeypatch.setenv("GNUPGHOME", str(keys))
    try:
        generate = ["--passphrase", passphrase, "--quick-generate-key", "Owner <owner@example.com>", "ed25519"]
        subprocess.run(["gpg", "-q", "--batch", "--pinentry-mode", "loopback", *generate], check=True)
        stored, remark = await committed(**OWNER, commit_gpgsign="true")
    finally:
        subprocess.run(["gpgconf", "--kill", "gpg-agent"], check=True)
    assert ("BEGIN PGP SIGNATURE" in stored, remark.startswith("Not signed")) == (not passphrase, bool(passphrase))
    assert not (keys / "prompted").exists()
