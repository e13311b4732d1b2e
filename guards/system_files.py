"""Which of the machine's own files a sandbox sees: its programs, the settings that they need, and no login."""

import glob
import hashlib
import os
import re
import stat
import time
from collections.abc import Iterator
from functools import lru_cache

# Of /sys, only the layout of processors and memory: the rest names the machine and its networks.
_SHOWN = """
    /usr /bin /sbin /lib /lib32 /lib64 /libx32
    /sys/devices/system/cpu /sys/devices/system/node /sys/kernel/mm/transparent_hugepage
    /etc/alternatives /etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d /etc/hosts
    /etc/nsswitch.conf /etc/protocols /etc/services /etc/localtime /etc/os-release /etc/debian_version /etc/mime.types
    /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/tls/certs /etc/pki/ca-trust /etc/ca-certificates
    /etc/pki/java /etc/crypto-policies /etc/fonts
"""
# Distributions move a toolchain's own settings under /etc. People edit them, so each file is screened for logins.
# Each mount slows every command a little, so only what a program cannot do without is listed.
_SCREENED = """
    java* maven m2.conf ant.conf ant.d groovy gradle clojure python3* pypy* perl php php.d php.ini R mono dotnet
    ocamlfind.conf ocamlfind.conf.d ghc lua* clang* chromium.d firefox* ImageMagick* ghostscript libreoffice texmf
    papersize xml lsb-release
"""
_MEANT_FOR_LOGINS = re.compile(r"settings(-security)?\.xml.*|.*\.(password|key|p12|pfx|jks|keystore)|\.?(netrc|env)")
_COMMENT = re.compile(rb"(?s:<!--.*?-->)|(?m:^[ \t]*[#;].*)")
_LOGIN = re.compile(
    rb"""(?ix) (password|passwd|passphrase|_pw|_pass|secret|token|(api|access|secret|license)[_.-]?key|\.license)
               ["']? [ \t]* (=>?|:|>) [ \t]* ["']? [^\s"'<$>]
             | ://[^\s/:@]+:[^\s/@]+@ | PRIVATE[ ]KEY-----"""
)
_LARGEST_SCREENED = 4 * 1024**2
_FRESH_SECONDS = 60
_holds_a_login: dict[bytes, bool] = {}  # by a file's digest: searching them all again would hold up replies


def _is_public(path: str) -> bool:
    """Started by root, a sandbox could read root's private files, so the mode is checked here."""
    found = os.lstat(path)
    if stat.S_ISLNK(found.st_mode):
        return True  # it leads only to what the sandbox sees anyway
    if not found.st_mode & stat.S_IROTH or _MEANT_FOR_LOGINS.fullmatch(os.path.basename(path)):
        return False
    if stat.S_ISDIR(found.st_mode):
        return True
    if not stat.S_ISREG(found.st_mode) or found.st_size > _LARGEST_SCREENED:
        return False
    with open(path, "rb") as file:
        content = file.read()
    if (digest := hashlib.sha256(content).digest()) not in _holds_a_login:
        _holds_a_login[digest] = bool(_LOGIN.search(_COMMENT.sub(b"", content)))
    return not _holds_a_login[digest]


def _public_parts(path: str) -> list[str]:
    """`path` itself if all of it is public, or else the largest parts of it that are."""
    try:
        if not _is_public(path):
            return []
        if os.path.islink(path) or not os.path.isdir(path):
            return [path]
        children = [os.path.join(path, name) for name in sorted(os.listdir(path))]
    except OSError:
        return []
    parts = [part for child in children for part in _public_parts(child)]
    return [path] if parts == children else parts


def _link(path: str) -> tuple[str, ...]:
    return "--symlink", os.readlink(path), path


def _bind(path: str) -> tuple[str, ...]:
    return "--ro-bind-try", path, path


def _stays_a_link(path: str) -> bool:
    """Programs read the time zone's name from the link /etc/localtime. Other links in /etc may lead out of sight."""
    into_zones = os.path.islink(path) and re.match(r"(\.\.)?/usr/share/zoneinfo/", os.readlink(path))
    return os.path.islink(path) and bool(into_zones or not path.startswith("/etc/"))


def toolchain_settings(etc: str = "/etc") -> Iterator[str]:
    """Bubblewrap's arguments for the public part of the toolchains' settings in `etc`."""
    for pattern in _SCREENED.split():
        for name in sorted(glob.glob(pattern, root_dir=etc)):
            for part in _public_parts(os.path.join(etc, name)):
                yield from _link(part) if os.path.islink(part) else _bind(part)


@lru_cache(maxsize=1)
def _arguments(_period: float) -> tuple[str, ...]:
    shown = [path for path in _SHOWN.split() if os.path.exists(path)]
    mounts = (_link(path) if _stays_a_link(path) else _bind(path) for path in shown)
    return *(word for mount in mounts for word in mount), *toolchain_settings()


def arguments() -> tuple[str, ...]:
    """Bubblewrap's arguments. They are worked out anew each minute, so a new toolchain needs no restart."""
    return _arguments(time.monotonic() // _FRESH_SECONDS)
