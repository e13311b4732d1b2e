"""The boundary: a policy in, a bubblewrap command line out."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from guards import system_files

WORKSPACE = "/workspace/repo"
HOME = "/home/agent"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

GIB = 1024**3

# Java and ssh take the home folder from /etc/passwd, not from $HOME, so the sandbox has a user of its own.
USER_ID = "1000"
_OWN_ETC = Path(__file__).with_name("etc")
_LOGIN_FILES = ("/usr/etc/npmrc", "/usr/local/etc/npmrc")  # npm's global settings may hold a registry token
_BASE_ENV = {"HOME": HOME, "PATH": SYSTEM_PATH, "LANG": "C.UTF-8", "TERM": "dumb", "NO_COLOR": "1", "CI": "true"}


@dataclass(frozen=True)
class Mount:
    """Shows a host path at `target`; with no source, an empty folder in memory."""

    source: Path | None
    target: str
    writable: bool = False


def _half_the_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


@dataclass(frozen=True)
class Limits:
    """What one command, with all its children, may use."""

    memory: int = field(default_factory=_half_the_memory)
    processes: int = 512
    disk: int = 10 * GIB
    disk_kept_free: int = GIB // 4


@dataclass(frozen=True)
class Policy:
    """All that a command can see. Later mounts cover earlier ones."""

    mounts: tuple[Mount, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    hidden: tuple[Path, ...] = ()  # stays out of sight even if it lies under /usr
    limits: Limits = field(default_factory=Limits)


def mount_arguments(mount: Mount) -> list[str]:
    if mount.source is None:
        return ["--size", str(GIB), "--tmpfs", mount.target]
    return ["--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]


def environment(policy: Policy) -> dict[str, str]:
    """The whole environment of the command, and of bubblewrap itself, whose variables are readable inside."""
    return {**_BASE_ENV, **policy.env}


def confine(policy: Policy, command: Sequence[str], cwd: str = WORKSPACE) -> list[str]:
    """The arguments after `bwrap` that run `command` under `policy`."""
    hidden = (*policy.hidden, *(Path(file).parent for file in _LOGIN_FILES if os.path.exists(file)))
    covered = [Mount(None, str(path)) for path in hidden if path.is_relative_to("/usr")]
    scratch = [Mount(None, target) for target in ("/dev/shm", "/tmp", HOME)]
    own_etc = [Mount(_OWN_ETC / name, f"/etc/{name}") for name in ("passwd", "group", "resolv.conf")]
    mounts = [word for mount in (*own_etc, *covered, *scratch, *policy.mounts) for word in mount_arguments(mount)]
    return [
        *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent"),
        *("--cap-drop", "ALL", "--hostname", "localhost", "--uid", USER_ID, "--gid", USER_ID),
        *system_files.arguments(),
        *("--proc", "/proc", "--dev", "/dev"),
        *mounts,
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", cwd),
        "/usr/bin/setsid",  # not --new-session, which takes the sandbox's init out of the process group that we kill
        # No rlimit on memory: it counts reserved addresses, and a sanitizer reserves terabytes. The supervisor
        # watches real use, and if memory runs out between two looks, the kernel kills this command first.
        *("/usr/bin/choom", "-n", "1000", "--"),
        *("/usr/bin/prlimit", f"--fsize={policy.limits.disk}", "--core=0", "--"),
        *command,
    ]
