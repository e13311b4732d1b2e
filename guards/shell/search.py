"""The paths that `find` and `fd` may yield, and what they run on them."""

from itertools import takewhile

from guards.quick import Iterator, Sequence
from guards.shell.model import NAME, Call, words
from guards.shell.options import split

_NAME_TESTS = words("-name -iname -path -ipath -wholename")
_OTHER_TESTS = words("-regex -iregex -empty -mtime -mmin -atime -ctime -size -newer -newermt -perm -xtype -lname l")
_ACTIONS = words("-exec -execdir -ok -okdir")
_FD_ACTIONS = words("-x -X --exec --exec-batch")


def found_by_find(call: Call) -> list[str]:
    args = [arg for arg in call.args if arg not in ("-H", "-L", "-P", "-E")]
    roots = list(takewhile(lambda arg: not arg.startswith(("-", "(", "!")), args))
    tests = list(takewhile(lambda arg: arg not in _ACTIONS and arg != "-delete", args[len(roots) :]))
    return [f"{root.rstrip('/')}/{tail}" for root in roots or ["."] for tail in _matches(tests)]


def run_by_find(call: Call) -> Iterator[Call]:
    for position, arg in enumerate(call.args):
        if arg == "-delete":
            yield call.running("rm", "--", *found_by_find(call))
        elif arg in _ACTIONS:
            command = list(takewhile(lambda word: word not in (";", "+"), call.args[position + 1 :]))
            yield from _on_each(call, command, found_by_find(call))
        elif arg in ("-fprint", "-fprintf", "-fls"):
            yield call.running(">", *call.args[position + 1 :][:1])


def found_by_fd(call: Call) -> list[str]:
    own = list(takewhile(lambda arg: arg not in _FD_ACTIONS, call.args))
    options = split(own, "-e -t -d -E -S --extension --type --max-depth --exclude --search-path --changed-before")
    pattern, *roots = options.operands or ["."]
    tail = NAME if pattern.strip(".*") or options.has("-e --extension --changed-before -S") else "*"
    return [f"{root.rstrip('/')}/{tail}" for root in roots + options.values("--search-path") or ["."]]


def run_by_fd(call: Call) -> Iterator[Call]:
    for position, arg in enumerate(call.args):
        if arg in _FD_ACTIONS:
            command = list(call.args[position + 1 :])
            yield from _on_each(call, command if "{" in "".join(command) else [*command, "{}"], found_by_fd(call))


def _on_each(call: Call, command: Sequence[str], found: list[str]) -> Iterator[Call]:
    for path in found:
        yield call.running(*(word.replace("{}", path) for word in command))


def _matches(tests: list[str]) -> list[str]:
    """What the tests let through, below a starting folder: everything (`*`) unless one narrows it."""
    pruned = [position + 2 for position in range(len(tests)) if tests[position : position + 2] == ["-prune", "-o"]]
    tests = ["", *tests[max(pruned, default=0) :], ""]
    positive = [at for at in range(1, len(tests) - 1) if tests[at - 1] not in ("!", "-not")]
    names = [_below(tests[at + 1]) for at in positive if tests[at] in _NAME_TESTS]
    if tests[-2] == "-o":  # the action is for whatever the tests turned down
        return ["*"]
    return names or [NAME if any(tests[at] in _OTHER_TESTS for at in positive) else "*"]


def _below(pattern: str) -> str:
    return pattern[2:] if pattern.startswith("./") else f"{NAME}/{pattern.removeprefix('*/')}"
