"""What xargs and GNU parallel run, for each item of their input."""

from itertools import product

from guards.quick import Iterator, Sequence, re
from guards.shell.model import UNKNOWN, Call, Script
from guards.shell.options import split

_PARALLEL_OPTIONS = "-j -n -P -N -I -S -a -L --jobs --halt --id --joblog --delay --timeout --colsep --results --retries"


def run_by_xargs(call: Call) -> Iterator[Call]:
    args = ["-I{}" if arg in ("-i", "--replace") else arg for arg in call.args]
    options = split(args, "-I -n -P -L -d -a -s -E --replace --max-args --max-procs --arg-file", leading=True)
    source = options.value("-a --arg-file")
    text = (call.read(source) if source else call.stdin) or UNKNOWN
    inner = call.running(*options.operands or ["echo"])._replace(stdin="")
    if placeholder := options.value("-I --replace"):
        for line in dict.fromkeys(text.splitlines()):
            yield inner.running(*(arg.replace(placeholder, line) for arg in inner.argv))
    elif options.has("-0 -d --null --delimiter") and inner.argv[-1].endswith("c"):  # each line is one `sh -c` script
        yield from (inner.running(*inner.argv, line) for line in dict.fromkeys(text.replace("\0", "\n").splitlines()))
    else:
        yield inner.running(*inner.argv, *_unquoted(text))


def _unquoted(text: str) -> list[str]:
    """The words that xargs finds in its input."""
    found = re.findall(r"""(?:"[^"\n]*"|'[^'\n]*'|\S)+""", text) if "'" in text or '"' in text else text.split()
    return [word.replace("'", "").replace('"', "") for word in found]


def run_by_parallel(call: Call) -> Iterator[Script]:
    options = split(call.args, _PARALLEL_OPTIONS, leading=True)
    groups: list[list[str]] = [[]]
    for word in options.operands:
        if word.startswith(":::"):
            groups.append([UNKNOWN] if word.startswith("::::") else [])
        else:
            groups[-1].append(word)
    command, *sources = groups
    template = " ".join(map(_quoted, command) if options.has("-q --quote") else command)
    template = template.replace(options.value("-I") or "{}", "{}")
    for items in product(*map(dict.fromkeys, sources or [call.stdin.splitlines() or [UNKNOWN]])):
        yield Script(_filled(template, items), call._replace(stdin=""), guessed=True)
        if any(" " in item for item in items):  # inside the template's own quotes, an item is read by a shell again
            yield Script(template.replace("{}", " ".join(items)) if "-c" in template else "", call, guessed=True)


def _filled(template: str, items: Sequence[str]) -> str:
    """GNU parallel quotes each item, unless the items are the commands."""
    if not template or template == "{}":
        return " ".join(items)
    quoted = [item if " " not in item else _quoted(item) for item in items]
    line = re.sub(r"\{(\d*)\.?\}", lambda mark: " ".join(quoted[int(mark[1] or 1) - 1 : int(mark[1] or 99)]), template)
    return line if line != template else " ".join([template, *quoted])


def _quoted(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"
