"""What a shell remembers between commands, and the builtins that change it."""

import posixpath

from guards.quick import NamedTuple
from guards.shell.model import GIT_ROOT, UNKNOWN, Call, Variables, absolute
from guards.shell.options import split
from guards.shell.output import printed_by

_MAX_STATES = 8
_FOLDER_STACK = "DIRSTACK"


class State(NamedTuple):
    cwd: str
    variables: Variables
    contained: bool = False
    env_files: tuple[str, ...] = ()

    def setting(self, variables: Variables) -> "State":
        return self._replace(variables={**self.variables, **variables})

    def entering(self, folder: str) -> "State":
        cwd = absolute(folder, self.cwd)
        return self.setting({"PWD": (cwd,), "OLDPWD": (self.cwd,)})._replace(cwd=cwd)

    def value(self, name: str) -> str:
        return "".join(self.variables.get(name, (UNKNOWN,))[:1])


def initial_state(cwd: str, home: str, workspace: str) -> State:
    known = {
        GIT_ROOT: workspace,
        "0": "bash",
        "IFS": " \t\n",
        "SHELL": "/bin/bash",
        "BASH": "/bin/bash",
        "HOME": home,
        "PWD": cwd,
        "USER": posixpath.basename(home),
        "TMPDIR": "/tmp",
        "XDG_CONFIG_HOME": f"{home}/.config",
        "XDG_CACHE_HOME": f"{home}/.cache",
        "XDG_DATA_HOME": f"{home}/.local/share",
    }
    return State(cwd, {name: (value,) for name, value in known.items()})


def merged(states: list[State]) -> list[State]:
    """The distinct states after a branch. Too many become one, in which whatever differs is unknown."""
    distinct = [state for index, state in enumerate(states) if state not in states[:index]]
    if len(distinct) <= _MAX_STATES:
        return distinct
    first = distinct[0]
    names = {name for state in distinct for name in state.variables}
    differing = {name for name in names if len({state.variables.get(name) for state in distinct}) > 1}
    cwd = first.cwd if len({state.cwd for state in distinct}) == 1 else UNKNOWN
    return [first.setting(dict.fromkeys(differing, (UNKNOWN,)))._replace(cwd=cwd)]


def after_builtin(call: Call, state: State) -> list[State]:
    """The states that `call` may leave; only a builtin changes anything."""
    operands = split(call.args).operands
    stack = state.variables.get(_FOLDER_STACK, ())
    match call.argv[0]:
        case "cd":
            folder = operands[0] if operands else state.value("HOME")
            return [state.entering(state.value("OLDPWD") if folder == "-" else folder)]
        case "pushd":
            return [state.entering((operands or [UNKNOWN])[0]).setting({_FOLDER_STACK: (state.cwd, *stack)})]
        case "popd" if stack:
            return [state.entering(stack[0]).setting({_FOLDER_STACK: stack[1:]})]
        case "unset":
            return [state.setting(dict.fromkeys(operands, ()))]
        case "shift":
            return [state.setting({"@": state.variables.get("@", ())[1:]})]
        case "set" if "--" in call.args:
            return [state.setting({"@": call.args[call.args.index("--") + 1 :]})]
        case "printf" if call.args[:1] == ("-v",) and operands:
            return [state.setting({call.args[1]: (printed_by(call.running("printf", *call.args[2:])),)})]
        case "mapfile" | "readarray":
            return [state.setting({(operands or ["MAPFILE"])[-1]: tuple(call.stdin.splitlines()) or (UNKNOWN,)})]
        case "read":
            return merged([_after_read(call, line, state) for line in _lines_to_read(call.stdin)])
    return [state]


def _lines_to_read(stdin: str) -> list[str]:
    return list(dict.fromkeys(stdin.splitlines()))[:256] or [UNKNOWN]


def _after_read(call: Call, line: str, state: State) -> State:
    options = split(call.args, "-a -d -n -N -p -t -u")
    if array := options.value("-a"):
        return state.setting({array: tuple(line.split())})
    names = options.operands or ["REPLY"]
    values = [line] if len(names) == 1 else line.split(call.env.get("IFS", "")[:1] or None, len(names) - 1)
    values += [line if UNKNOWN in line else UNKNOWN] * len(names)
    return state.setting({name: (value,) for name, value in zip(names, values, strict=False)})
