"""Makes commits in a mirror as the owner's git would: under their name, and signed if it signs without a prompt."""

import os
from pathlib import Path

from supervisor.git import command
from supervisor.git.mirror import Mirror
from supervisor.git.owner_config import Entry, OwnerConfig, env_with
from supervisor.system import process
from supervisor.system.text import shorten

_SECONDS_TO_SIGN = 5  # a signer that takes longer is waiting for a touch or a click
# Git passes no options to its signer, and GnuPG would open a window for a passphrase.
_WITHOUT_A_PROMPT = '#!/bin/sh\nexec "$NIGHTWARDEN_SIGNER" --batch --no-tty --pinentry-mode error "$@"\n'
_GNUPG = ("gpg", "gpg2", "gpgsm")
_NO_IDENTITY = "Your git has no user.name and user.email here, so the author is Nightwarden."


def _identity(config: OwnerConfig) -> dict[str, str]:
    """Git's variables for the author and the committer. Empty unless the owner has set both a name and an address."""

    def value(who: str, what: str) -> str:
        fallback = os.environ.get("EMAIL", "") if what == "email" else ""
        return os.environ.get(f"GIT_{who}_{what}".upper()) or config.get(f"{who}.{what}", f"user.{what}") or fallback

    if not (value("author", "name") and value("author", "email")):
        return {}
    return {
        f"GIT_{who}_{what}".upper(): value(who, what) or value("author", what)
        for who in ("author", "committer")
        for what in ("name", "email")
    }


class Committer:
    """For one press. Once signing has failed it is not tried again, and `remark` says why."""

    def __init__(self, mirror: Mirror, repository: Path, config: OwnerConfig) -> None:
        self._mirror, self._repository, self.config = mirror, repository, config
        self._identity = _identity(config)
        self.signs = bool(self._identity) and config.is_on("commit.gpgsign")
        self.remark = "" if self._identity else _NO_IDENTITY
        if not self._identity and config.is_on("commit.gpgsign"):
            self.remark += " It is not signed."

    @classmethod
    async def of(cls, mirror: Mirror, repository: Path) -> "Committer":
        return cls(mirror, repository, await OwnerConfig.read(repository))

    @property
    def owner(self) -> str:
        """As "Name <address>". Empty if their git does not know them."""
        return "{GIT_AUTHOR_NAME} <{GIT_AUTHOR_EMAIL}>".format_map(self._identity) if self._identity else ""

    def _signing_env(self) -> dict[str, str]:
        config, kind = self.config, self.config.get("gpg.format") or "openpgp"
        entries: list[Entry] = config.under("gpg.", "user.signingkey")
        if kind == "ssh" and (key := config.get("user.signingkey")) and os.path.isfile(self._repository / key):
            entries.append(("user.signingkey", str(self._repository / key)))
        usual = {"openpgp": config.get("gpg.program") or "gpg", "x509": "gpgsm"}.get(kind, "")
        signer = os.path.expanduser(config.get(f"gpg.{kind}.program") or usual)
        if Path(signer).name in _GNUPG:
            (wrapper := self._mirror.path / "sign").write_text(_WITHOUT_A_PROMPT)
            wrapper.chmod(0o700)
            entries.append((f"gpg.{kind}.program", str(wrapper)))
        env = {name: value for name, value in env_with(entries).items() if not name.endswith("_DATE")}
        return env | self._identity | {"GIT_DIR": str(self._mirror.path), "NIGHTWARDEN_SIGNER": signer}

    async def commit(self, tree: str, parents: list[str], message: str) -> str:
        """`tree` may name a commit, whose tree is then taken."""
        arguments = [f"{tree}^{{tree}}", *(word for parent in parents for word in ("-p", parent))]
        if self.signs:
            argv = [*command.argv(self._mirror.path), "commit-tree", "-S", *arguments]
            signed = await process.run(argv, env=self._signing_env(), stdin=message.encode(), timeout=_SECONDS_TO_SIGN)
            if signed.ok:
                return command.line(signed)
            cause = shorten(self._mirror.redact(signed.complaint).removeprefix("error: "), 120)
            self.signs = False
            self.remark = f"Not signed: your git cannot sign without a prompt here ({cause})."
            self.remark += self.config.left_out("gpg.")
        zone = {"TZ": os.environ["TZ"]} if "TZ" in os.environ else {}  # a container has no other record of it
        made = await self._mirror.try_git("commit-tree", *arguments, stdin=message.encode(), env=self._identity | zone)
        return command.line(made)
