"""Translates a library call in any language into the shell command with the same effect."""

import posixpath

from guards.quick import Iterator, Sequence
from guards.shell.model import CREDENTIAL, DOWNLOAD, NAME, UNKNOWN, Call, Launch, Script, by_program, words

# Function names are compared in lower case, without underscores or a trailing "Sync".
_ON_FIRST_PATH = by_program(
    {
        "rmtree remove unlink rmdir removedirs rm rmrf rmr rmf removetree removeentry removedir emptydir delete": "rm",
        "rimraf send2trash removeentrysecure": "rm",
        "writefile writetext writebytes writetextfile createwritestream fileputcontents truncate write binwrite": ">",
        "appendfile touch": ">>",
        "readfile readtext readbytes readtextfile createreadstream filegetcontents read readlines foreach": "<",
        "dotenvvalues loaddotenv": "<",
    }
)
_ON_TWO_PATHS = by_program({"move rename replace renames mv": "mv", "copy copy2 copyfile copytree cp cpr": "cp"})
STARTERS = words("""
    system popen exec execfile spawn run call checkcall checkoutput getoutput getstatusoutput shellexec passthru execute
    execvp execv execlp capture2 capture3 popen3 qx execa command
""")
_FETCHERS = words("urlopen urlretrieve get fetch")
_SENDERS = words("post put patch delete request")
_URL_STARTS = ("http://", "https://", f"{UNKNOWN}/webhook")
_MAILERS = words("smtp smtpssl sendmail createtransport chatpostmessage")
_WIPERS = words("flushall flushdb dropall dropdatabase")
_SQL_STARTS = ("drop ", "truncate ", "delete from ", "begin")


def canonical(function: str) -> str:
    return function.removesuffix("Sync").replace("_", "").lower()


def returned_by(function: str, args: Sequence[str], call: Call) -> str:
    """What a function returns, where that is a path or a download."""
    first = args[0] if args else "."
    match function:
        case "home" | "homedir":
            return call.variable("HOME")
        case "cwd" | "getcwd" | "pwd":
            return call.cwd
        case "gettempdir" | "tmpdir":
            return "/tmp"
        case "mkdtemp" | "mktemp" | "mkstemp" | "temporarydirectory" | "namedtemporaryfile" | "mktmpdir":
            return f"/tmp/{NAME}"
        case "getenv":
            return args[1] if len(args) > 1 and call.variable(first) == UNKNOWN else call.variable(first)
        case "expanduser" | "expandpath" | "expandvars":
            return with_home(first, call).replace("$HOME", call.variable("HOME"))
        case "path" | "join" | "joinpath" | "resolve" | "purepath":
            return posixpath.join(first, *args[1:])
        case "dirname":
            return posixpath.join(first, "..")
        case "glob" | "iglob":
            return posixpath.join(first, *args[1:2])
        case "rglob":
            return posixpath.join(first, NAME, *args[1:2])
        case "iterdir" | "scandir" | "walk":
            return posixpath.join(first, NAME)
        case "str" | "abspath" | "realpath" | "absolute" | "normpath" | "fspath" | "sorted" | "list" | "strip":
            return first
    is_download = function in _FETCHERS and any("://" in arg for arg in args)
    return DOWNLOAD if is_download or any(DOWNLOAD in arg for arg in args) else NAME


def effects_of(function: str, args: Sequence[str], call: Call, *, database: str | None) -> Iterator[Launch]:
    """`database` is the SQLite file that the code opened, if any."""
    first = args[0] if args else NAME
    if function in _MAILERS or (function == "mail" and call.name == "php"):
        yield call.running("sendmail", first)
    elif function in ("print", "log", "puts") and any(CREDENTIAL in arg for arg in args):
        yield call.running("echo", *args)
    elif function in _WIPERS:
        yield _query("DROP DATABASE", call, database)
    elif function in ("exec", "eval") and DOWNLOAD in first:
        yield call.running(DOWNLOAD)
    elif function.startswith(("exec", "query", "run", "do")) and first.lstrip().lower().startswith(_SQL_STARTS):
        yield _query(first, call, database)
    elif function in _FETCHERS | _SENDERS and (urls := [arg for arg in args if arg.startswith(_URL_STARTS)]):
        named = [word for word in (*args, function.upper()) if word in ("GET", "POST", "PUT", "PATCH", "DELETE")]
        yield call.running("curl", "-X", (named or ["GET"])[0], *urls)
    elif function in STARTERS and first != NAME:
        yield call.running(*args) if len(args) > 1 and " " not in first else Script(first, call, guessed=True)
    elif function in ("open", "fopen"):
        yield _opening(args, call)
    elif function in ("chmod", "chown"):
        yield call.running(function, "u+w", first)
    elif function in _ON_TWO_PATHS and len(args) > 1:
        yield call.running(_ON_TWO_PATHS[function], "--", *args[:2])
    elif function in _ON_FIRST_PATH:
        yield call.running(_ON_FIRST_PATH[function], first)


def with_home(path: str, call: Call) -> str:
    return call.variable("HOME") + path[1:] if path.partition("/")[0] == "~" else path


def _query(sql: str, call: Call, database: str | None) -> Call:
    return call.running("sqlite3", database, sql) if database else call.running("psql", "-c", sql)


def _opening(args: Sequence[str], call: Call) -> Call:
    if call.name == "perl":  # open(HANDLE, MODE, PATH), or the last two in one string
        text = "".join(args[1:])
        path = text.lstrip("<>+ ")
        return call.running(">>" if ">>" in text else ">" if ">" in text else "<", path)
    path, mode = [*args, NAME, NAME][:2]
    mode = mode if len(mode) <= 3 else ""
    return call.running(">>" if "a" in mode or "+" in mode else ">" if "w" in mode or "x" in mode else "<", path)
