"""A resolved call, and the marks that stand in for text that only running the command would reveal."""

import posixpath

from guards.quick import Mapping, NamedTuple, fnmatch

Variables = Mapping[str, tuple[str, ...]]  # a scalar is an array of one; "@" holds the positional parameters

# Unicode noncharacters, so a mark survives quoting, concatenation and a second parse.
UNKNOWN = "\ufdd0"  # any text at all
NAME = "\ufdd1"  # some file name below the folder that precedes it
DOWNLOAD = UNKNOWN + "\ufdd2"  # text from the network
PROCESSES = UNKNOWN + "\ufdd3"  # process ids picked by name
CREDENTIAL = UNKNOWN + "\ufdd4"  # the value of a variable named like a secret
ENVIRONMENT = UNKNOWN + "\ufdd5"  # a listing of every variable
ENCODED = UNKNOWN + "\ufdd6"  # text out of a decoder

GIT_ROOT = "(git root)"  # a variable that no command can name

_ORIGINS = (DOWNLOAD, PROCESSES, CREDENTIAL, ENVIRONMENT, ENCODED)
_VERSIONED = frozenset({"python", "pypy", "pip", "ruby", "perl", "php", "lua", "node", "sqlite", "ksh", "dnf", "gpg"})
_CREDENTIAL_ENDINGS = ("TOKEN", "SECRET", "PASSWORD", "PASSWD", "_KEY", "APIKEY", "_PAT")


class UnreadableError(Exception):
    """The command cannot be parsed, or is past a limit."""


class Call(NamedTuple):
    """One program with its arguments expanded. A redirection is a call of `<`, `>` or `>>`."""

    argv: tuple[str, ...]
    cwd: str
    stdin: str
    env: Mapping[str, str]  # assignments in front of the program
    variables: Variables
    files: Mapping[str, str]  # what the same command line wrote earlier, by path; `path/` holds a link's target
    contained: bool = False  # runs in a container, whose paths and packages are not ours
    env_files: tuple[str, ...] = ()  # loaded into its environment, by itself or by a wrapper

    @property
    def name(self) -> str:
        return program_name(self.argv[0])

    @property
    def args(self) -> tuple[str, ...]:
        return self.argv[1:]

    def running(self, *argv: str) -> "Call":
        return self._replace(argv=argv)

    def within(self, folder: str | None) -> "Call":
        return self._replace(cwd=self.path(folder)) if folder else self

    def path(self, text: str) -> str:
        path = absolute(text, self.cwd)
        link = next((name for name in self.files if name.endswith("/") and path.startswith(name)), None)
        return absolute(path.removeprefix(link), self.files[link]) if link else path

    def variable(self, name: str) -> str:
        return self.env.get(name) or "".join(self.variables.get(name, (inherited(name),))[:1])

    def read(self, text: str) -> str:
        if text in ("-", "/dev/stdin", "/dev/fd/0"):
            return self.stdin
        return self.files.get(self.path(text), UNKNOWN)


class Script(NamedTuple):
    """Shell text that a call hands to another shell."""

    text: str
    caller: Call
    parameters: tuple[str, ...] = ()
    guessed: bool = False  # may not be shell at all, so a parse error means nothing


Launch = Call | Script


def absolute(text: str, cwd: str) -> str:
    joined = text if text.startswith(UNKNOWN) else posixpath.join(cwd, text)
    if joined.startswith(UNKNOWN):
        return joined
    return posixpath.normpath("/" + joined.lstrip("/"))


def program_name(text: str) -> str:
    """`/usr/bin/python3.12` is `python`; `vercel@latest` and `@vercel/cli` are `vercel`."""
    text = text[1:].partition("/")[0] if text.startswith("@") and "/cli" in text else text
    name = text.rpartition("/")[2].partition("@")[0]
    bare = name.rstrip("0123456789.")
    return bare if bare in _VERSIONED else name


def derived_from(*texts: str) -> str:
    """Unknown text that remembers where its input came from."""
    return "".join(mark for mark in _ORIGINS if any(mark in text for text in texts)) or UNKNOWN


def inherited(variable: str) -> str:
    """The value of a variable that the command never set. Its name is all there is to go by."""
    if "HOOK" in variable.upper() and not variable.upper().endswith(("DIR", "PATH", "SECRET")):
        return f"{UNKNOWN}/webhook"
    is_credential = variable.isupper() and variable.endswith(_CREDENTIAL_ENDINGS)
    return CREDENTIAL if is_credential and not variable.endswith(("CACHE_KEY", "PUBLIC_KEY")) else UNKNOWN


def glob_matches(text: str, glob: str) -> bool:
    """`fnmatchcase`, without the cost of compiling a pattern that has at most one `*`."""
    head, star, tail = glob.partition("*")
    if "*" in tail or "?" in glob or "[" in glob:
        return text == glob or fnmatch.fnmatchcase(text, glob)
    return text.startswith(head) and text[len(head) :].endswith(tail) if star else text == glob


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def by_program(table: Mapping[str, str]) -> dict[str, str]:
    """Spreads a table whose keys each list several programs."""
    return {name: value for names, value in table.items() for name in names.split()}
