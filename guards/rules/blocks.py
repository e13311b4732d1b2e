"""Every rule's id, its reason, the safer way, and whether the owner's yes could help inside the sandbox."""

from guards.quick import NamedTuple
from guards.shell.model import UNKNOWN


class Block(NamedTuple):
    rule: str
    reason: str
    instead: str
    waivable: bool

    def about(self, subject: str) -> "Block":
        """The same block, naming what set it off."""
        shown = "".join("…" if UNKNOWN <= letter <= "\ufdef" else letter for letter in " ".join(subject[:400].split()))
        return self._replace(reason=f"{self.reason}: {shown[:160]}")


def _final(rule: str, reason: str, instead: str) -> Block:
    return Block(rule, reason, instead, waivable=False)


def _waivable(rule: str, reason: str, instead: str) -> Block:
    return Block(rule, reason, instead, waivable=True)


_TELL_OWNER = "Finish the work locally, and tell the owner what is left to do."

UNREADABLE = _final(
    "unreadable",
    "The guard could not check this",
    "Fix the syntax, or split it into smaller commands. Create large files with the Write tool.",
)
PRIVILEGE = _final("privilege", "This gains another user's rights", "Run it as yourself, inside the workspace.")
SECRETS = _final(
    "secrets", "This reads or writes credentials", "Use an example file such as .env.example, or dummy values."
)
WORKSPACE_ROOT = _final(
    "workspace-root", "This destroys the workspace or its git history", "Name the files or folders to remove."
)
PUSH = _final("git-push", "This pushes to a remote", "Commit locally; the owner decides what is pushed.")
REMOTE = _final("git-remote", "This changes where git fetches or pushes", _TELL_OWNER)
FORGE = _final("forge-write", "This changes something on the code host", _TELL_OWNER)
DEPLOY = _final(
    "deploy", "This deploys, publishes or changes live infrastructure", "Build, validate or use a dry run instead."
)
SYSTEM = _final(
    "system",
    "This changes the machine's packages, services, users or schedule",
    "Install into the project and start servers as your own processes, or tell the owner what is missing.",
)
DISK = _final("disk", "This changes a disk or a mount", "Work on an image file in the workspace or in /tmp.")
DOWNLOAD_RUN = _final(
    "download-run", "This runs downloaded or encoded code unread", "Use the project's package manager instead."
)
MESSAGE = _final("message", "This sends mail or a chat message", "Put what you have to say in your report.")
REMOTE_SHELL = _final("remote-shell", "This opens a shell, a copy or a tunnel to another machine", _TELL_OWNER)

OUTSIDE = _waivable("outside", "This deletes or overwrites outside the workspace", "Work in the workspace or in /tmp.")
UNKNOWN_TARGET = _waivable(
    "unknown-target",
    "This deletes or overwrites a path that the guard cannot work out",
    "Write the path out, or set the variable in the same command.",
)
PROTECTED = _waivable("protected", "The owner protects this path", "Leave it as it is, and say what should change.")
OWNER_BLOCKED = _waivable("owner-blocked", "The owner blocks this command", _TELL_OWNER)
DISCARD = _waivable(
    "git-discard",
    "This throws away work or history wholesale",
    "Use `git stash -u` or `git revert`, or name each file to `git restore` or `rm`.",
)
GIT_SETTINGS = _waivable(
    "git-settings",
    "This changes git's own files, or a setting that runs code",
    "Use ordinary git commands, and run the script yourself.",
)
DATABASE = _waivable(
    "database", "This drops or empties a database", "Let the tests make their own, or use an SQLite file in /tmp."
)
BACKUP = _waivable("backup", "This destroys backups or snapshots", "Use a dry run, or try it on a repository in /tmp.")
REMOTE_DESTROY = _waivable("remote-destroy", "This seems to remove or stop something on a service", _TELL_OWNER)
PERMISSIONS = _waivable(
    "permissions", "This changes permissions widely", "Change single files in the workspace, as in `chmod +x FILE`."
)
KILL = _waivable(
    "kill-broad", "This kills processes that may not be yours", "Keep the id (`server & pid=$!`), then `kill $pid`."
)
