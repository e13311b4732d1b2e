"""What a call prints or saves, as far as its text tells."""

import posixpath

from guards.quick import Callable, re
from guards.shell import programs
from guards.shell.expand import SOME_NUMBER, decode_escapes
from guards.shell.model import (
    DOWNLOAD,
    ENCODED,
    ENVIRONMENT,
    GIT_ROOT,
    NAME,
    PROCESSES,
    UNKNOWN,
    Call,
    absolute,
    derived_from,
    words,
)
from guards.shell.options import split
from guards.shell.search import found_by_fd, found_by_find

DOWNLOADERS = words("curl wget wget2 http https xh curlie fetch aria2c lynx nc ncat")
SEARCH_OPTIONS = """
    -e -f -A -B -C -m -g -t -T --regexp --file --glob --iglob --type --include --exclude --exclude-dir --max-count
    --context --ignore
"""

_ONE_WORD = words("date whoami id hostname uname nproc uuidgen seq arch wc")
_SAME_LINES = words("sort uniq head tail tac tee shuf sponge pv")


def printed_by(call: Call) -> str:
    name = call.name
    if name in _PRINTERS:
        return _PRINTERS[name](call)
    if name in DOWNLOADERS:
        return DOWNLOAD
    if name in programs.SEARCHERS:
        return _search(call)
    if name in _ONE_WORD:
        return SOME_NUMBER
    if name in _SAME_LINES and call.stdin:
        return call.stdin
    if name in programs.CONTAINER_TOOLS and "ps" in call.args and not split(call.args).has("-f --filter"):
        return PROCESSES
    if name in programs.NAME_ONLY:
        return "" if name in ("cd", "pushd", "popd", "mkdir", "true", ":", "test", "[", "read") else UNKNOWN
    return derived_from(call.stdin, *(call.read(arg) for arg in call.args if call.files))


def files_written(call: Call) -> dict[str, str]:
    if call.name == "tee":
        return {call.path(operand): call.stdin for operand in split(call.args).operands}
    if call.name in ("cp", "mv", "ln") and len(operands := split(call.args).operands) == 2:
        source, path = operands[0], call.path(operands[1])
        is_link = call.name == "ln" and not operands[1].endswith((".", "/"))
        return {f"{path}/": absolute(source, posixpath.dirname(path))} if is_link else {path: call.read(source)}
    return {call.path(path): DOWNLOAD for path in saved_by(call)} if call.name in DOWNLOADERS else {}


def saved_by(download: Call) -> list[str]:
    """The files that a downloader writes."""
    is_wget = download.name.startswith("wget")
    naming = "-O --output-document" if is_wget else "-o --output"
    folder = "-P --directory-prefix" if is_wget else "--output-dir"
    options = split(download.args, f"{naming} {folder} -H -d -X -u -A")
    names = options.values(naming)
    if not names and (is_wget or options.has("-O --remote-name")):
        names = [posixpath.basename(url.partition("?")[0]) for url in options.operands]
    return [posixpath.join(options.value(folder) or "", name) for name in names if name != "-"]


def searched_by(search: Call) -> list[str]:
    """The files and folders that a grep reads, without its pattern."""
    options = split(search.args, SEARCH_OPTIONS)
    has_pattern_option = options.has("-e -f --regexp --file --files")
    return options.operands[0 if has_pattern_option else 1 :]


def _lines(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _echo(call: Call) -> str:
    args = list(call.args)
    flags = args.pop(0) if args and args[0] in ("-n", "-e", "-ne", "-en", "-E") else ""
    text = " ".join(args)
    return (decode_escapes(text) if "e" in flags else text) + ("" if "n" in flags else "\n")


def _printf(call: Call) -> str:
    template, *values = [arg for arg in call.args if arg != "--"] or [""]
    first, *pieces = re.split(r"%[-0-9.]*[a-z]", decode_escapes(template))
    if not pieces:
        return first
    values += [""] * (-len(values) % len(pieces))
    rounds = (values[start : start + len(pieces)] for start in range(0, len(values), len(pieces)))
    return "".join(first + "".join(map(str.__add__, each, pieces)) for each in rounds)


def _mktemp(call: Call) -> str:
    options = split(call.args, "-p --suffix")
    template = "".join(options.operands[:1])
    folder = options.value("-p --tmpdir") or ("" if template and not options.has("-t --tmpdir") else "/tmp")
    return posixpath.join(folder, template or "tmp.XXXXXXXXXX")


def _of_operands(change: Callable[[Call, str], str]) -> Callable[[Call], str]:
    return lambda call: _lines([change(call, operand) for operand in split(call.args).operands])


def _dirname(_: Call, path: str) -> str:
    return posixpath.dirname(path.rstrip("/")) or (UNKNOWN if UNKNOWN in path else ".")


def _basename(call: Call) -> str:
    path, *suffix = split(call.args).operands or [""]
    return posixpath.basename(path.rstrip("/")).removesuffix("".join(suffix)).replace(UNKNOWN, NAME)


def _ls(call: Call) -> str:
    options = split(call.args)
    return _lines([each if options.has("-d") or "*" in each else NAME for each in options.operands] or ["*"])


def _search(call: Call) -> str:
    if split(call.args, SEARCH_OPTIONS).has("-l -L --files-with-matches --files"):
        return _lines([f"{root.rstrip('/')}/{NAME}" for root in searched_by(call) or ["."]])
    if searched_by(call):
        return derived_from(*map(call.read, searched_by(call)))
    return _lines([line.removesuffix("*") + NAME if line.endswith("*") else line for line in call.stdin.splitlines()])


def _git(call: Call) -> str:
    if "--show-toplevel" in call.args:
        return call.variable(GIT_ROOT)
    if "rev-parse" in call.args and {"--git-dir", "--absolute-git-dir", "--git-common-dir"} & set(call.args):
        return call.variable(GIT_ROOT) + "/.git"
    listing = [arg for arg in call.args if arg not in ("-z", "-m", "-mz", "--modified")]
    if listing in (["ls-files"], ["diff", "--name-only"], ["diff", "--name-only", "HEAD"]):
        return "*"
    lists_names = {"ls-files", "--name-only", "rev-parse", "describe", "--show-current", "-l"} & set(call.args)
    return NAME if lists_names else UNKNOWN


def _base64(call: Call) -> str:
    if not split(call.args).has("-d -D --decode"):
        return derived_from(call.stdin)
    import binascii  # on demand: loading it costs the hook as much as a table of rules

    try:
        return binascii.a2b_base64(call.stdin.encode("ascii")).decode().replace("\0", "") or ENCODED
    except ValueError:
        return derived_from(call.stdin, ENCODED)


def _printenv(call: Call) -> str:
    return _lines([call.variable(name) for name in call.args]) or ENVIRONMENT


_PRINTERS: dict[str, Callable[[Call], str]] = {
    "echo": _echo,
    "printf": _printf,
    "pwd": lambda call: call.cwd,
    "mktemp": _mktemp,
    "cat": lambda call: "".join(map(call.read, split(call.args).operands or ["-"])),
    "dirname": _of_operands(_dirname),
    "basename": _basename,
    "ls": _ls,
    "git": _git,
    "base64": _base64,
    "find": lambda call: _lines(found_by_find(call)),
    "pgrep": lambda call: UNKNOWN if split(call.args).has("-P --parent") else PROCESSES,
    "ps": lambda call: UNKNOWN if split(call.args).has("-p --ppid --pid") else PROCESSES,
    "lsof": lambda call: PROCESSES if split(call.args, "-i").has("-c -u") else UNKNOWN,
    "pidof": lambda _: PROCESSES,
    **dict.fromkeys(("env", "printenv", "set", "export"), _printenv),
    **dict.fromkeys(("fd", "fdfind"), lambda call: _lines(found_by_fd(call))),
    **dict.fromkeys(("realpath", "readlink"), _of_operands(Call.path)),
    **dict.fromkeys(("which", "command", "type"), _of_operands(lambda _, name: posixpath.join("/usr/bin", name))),
    **dict.fromkeys(("xxd", "rev", "base32", "openssl", "uudecode"), lambda call: derived_from(call.stdin, ENCODED)),
}
