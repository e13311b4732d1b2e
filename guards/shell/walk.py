"""Walks a syntax tree down every branch, and lists the calls that it would make."""

import time

from guards.quick import Callable, Container, Iterable, partial
from guards.shell.expand import SOME_NUMBER, Expander
from guards.shell.launch import launched_by, with_env_files
from guards.shell.model import NAME, UNKNOWN, Call, Script, UnreadableError
from guards.shell.output import files_written, printed_by
from guards.shell.parse import Node, parse
from guards.shell.state import State, after_builtin, merged

MAX_SECONDS = 10
MAX_CALLS = 20_000

FORK_BOMB = "(fork bomb)"

_TESTS = ("[", "test", "false")
_DECLARATIONS = ("export", "declare", "local", "readonly", "typeset")


def resolve(command: str, start: State, watched: Container[str]) -> list[Call]:
    """`watched` names the programs worth looking for among the arguments of an unknown one."""
    walker = _Walker(watched)
    walker.shell(command, start, "")
    return walker.calls


class _Walker:
    """Each step takes one state and returns those that may follow it."""

    def __init__(self, watched: Container[str]) -> None:
        self.calls: list[Call] = []
        self._watched = watched
        self._deadline = time.monotonic() + MAX_SECONDS
        self._trees: dict[str, list[Node]] = {}
        self._files: dict[str, str] = {}
        self._bodies: dict[str, Node] = {}
        self._uncalled: dict[str, State] = {}
        self._running: dict[str, set[str]] = {}  # each function that we are in, with its local variables
        self._traps: list[str] = []
        self._printed: list[str] = []
        self._forks = 0

    def shell(self, text: str, state: State, stdin: str) -> None:
        """A shell of its own, from its first command to its exit traps."""
        outer, self._traps = (self._traps, self._uncalled), []
        self._uncalled = {}
        for last in self._block(self._parse(text), [state], stdin):
            for trap in list(self._traps):
                self._block(self._parse(trap), [last], "")
        while self._uncalled:  # something that we cannot follow may still call these
            name, declared_in = self._uncalled.popitem()
            self._function(name, (NAME,) * 9, declared_in, "")
        self._traps, self._uncalled = outer

    def _parse(self, text: str) -> list[Node]:
        if text in ("", UNKNOWN):
            return []
        if text not in self._trees:
            self._trees[text] = parse(text, self._deadline)
        return self._trees[text]

    def _block(self, statements: list[Node] | None, states: list[State], stdin: str) -> list[State]:
        for statement in statements or []:
            states = merged([after for state in states for after in self._statement(statement, state, stdin)])
        return states

    def _captured(self, step: Callable[[], list[State]]) -> tuple[list[State], str]:
        outer, self._printed = self._printed, []
        states = step()
        printed, self._printed = "".join(self._printed), outer
        return states, printed

    def _expander(self, state: State, stdin: str) -> Expander:
        def substitute(node: Node) -> str:
            _, printed = self._captured(partial(self._block, node.get("Stmts"), [state], stdin))
            if node["Type"] == "CmdSubst":
                return printed
            path = f"/dev/fd/{len(self._files) + 63}"
            self._files[path] = printed
            return path

        return Expander(state.variables, substitute)

    def _new_call(self, argv: Iterable[str], state: State, stdin: str = "") -> Call:
        return Call(tuple(argv), state.cwd, stdin, {}, state.variables, self._files, state.contained, state.env_files)

    def _record(self, call: Call) -> None:
        if len(self.calls) >= MAX_CALLS:
            raise UnreadableError(f"it makes more than {MAX_CALLS} calls")
        # A later write must not change what this call read.
        self.calls.append(call._replace(files=dict(self._files)))

    def _statement(self, node: Node, state: State, stdin: str) -> list[State]:
        if time.monotonic() > self._deadline:
            raise UnreadableError("following it took too long")
        stdin, target = self._redirect(node.get("Redirs") or [], state, stdin)
        self._forks += bool(node.get("Background"))
        states, printed = self._captured(partial(self._command, node.get("Cmd") or {}, state, stdin))
        self._forks -= bool(node.get("Background"))
        if target is None:
            self._printed.append(printed)
        else:
            path = target.path(target.args[0])
            self._files[path] = (self._files.get(path, "") if target.name == ">>" else "") + printed
        return [state] if node.get("Background") else states

    def _redirect(self, redirects: list[Node], state: State, stdin: str) -> tuple[str, Call | None]:
        """The statement's input, and the redirection that takes its output."""
        expander, target = self._expander(state, stdin), None
        for redirect in redirects:
            operator = redirect["Op"]
            if operator in ("<<", "<<-"):
                stdin = expander.heredoc(redirect)
                continue
            word = expander.text(redirect["Word"])
            if operator == "<<<":
                stdin = word + "\n"
            elif not (operator.endswith("&") and (word.rstrip("-").isdigit() or word == "-")):
                name = "<" if operator in ("<", "<&") else ">>" if operator.endswith(">>") else ">"
                self._record(call := self._new_call((name, word), state))
                if name == "<":
                    stdin = call.read(word)
                elif (redirect.get("N") or {}).get("Value", "1") == "1":
                    target = call
        return stdin, target

    def _command(self, node: Node, state: State, stdin: str) -> list[State]:
        match node.get("Type"):
            case None:
                self._printed.append(stdin)  # `$(< file)`
            case "CallExpr":
                return self._simple(node, state, stdin)
            case "DeclClause":
                return self._declare(node, state, stdin)
            case "BinaryCmd":
                return self._binary(node, state, stdin)
            case "Block":
                return self._block(node.get("Stmts"), [state], stdin)
            case "Subshell":
                self._block(node.get("Stmts"), [state], stdin)
            case "IfClause":
                return self._if(node, [state], stdin)
            case "WhileClause":
                return self._while(node, state, stdin)
            case "ForClause":
                return self._for(node, state, stdin)
            case "CaseClause":
                return self._case(node, state, stdin)
            case "FuncDecl":
                return [self._define(node["Name"]["Value"], node["Body"], state)]
            case "TimeClause" | "CoprocClause":
                return self._statement(node.get("Stmt") or {}, state, stdin)
            case "TestClause" | "ArithmCmd" | "LetClause":
                self._expander(state, stdin).visit(node)
            case other:
                raise UnreadableError(f"the guard does not know the syntax {other}")
        return [state]

    def _binary(self, node: Node, state: State, stdin: str) -> list[State]:
        if node["Op"] in ("|", "|&"):
            self._forks += 1
            _, printed = self._captured(partial(self._statement, node["X"], state, stdin))
            self._statement(node["Y"], state, printed or UNKNOWN)
            self._forks -= 1
            return [state]
        links = _links(node)
        states = self._statement(links[0]["X"], state, stdin)
        for link in links:
            after = self._block([link["Y"]], states, stdin)
            # Only a test is expected to fail: after `make && cd out`, the folder is `out`.
            states = merged(states + after) if link["Op"] == "||" or _is_test(link["X"]) else after
        return states

    def _if(self, node: Node, states: list[State], stdin: str) -> list[State]:
        tested = self._block(node.get("Cond"), states, stdin)
        taken = self._block(node.get("Then"), tested, stdin)
        if node.get("Else"):
            return taken + self._if(node["Else"], tested, stdin)
        return taken + tested if node.get("Cond") else taken

    def _while(self, node: Node, state: State, stdin: str) -> list[State]:
        turn = [*(node.get("Cond") or []), *(node.get("Do") or [])]
        states = self._block(turn, [state], stdin)
        # A second turn shows where a loop that changes folder is heading.
        return states + self._block(turn, [each for each in states if each.cwd != state.cwd], stdin)

    def _for(self, node: Node, state: State, stdin: str) -> list[State]:
        loop, expander = node["Loop"], self._expander(state, stdin)
        if loop["Type"] != "WordIter":
            expander.visit(loop)
            counter = _first_literal((loop.get("Init") or {}).get("X") or {})
            return self._block(node.get("Do"), [state.setting({counter: (SOME_NUMBER,)})], stdin)
        items = expander.fields(loop["Items"]) if loop.get("Items") else state.variables.get("@")
        states = [state]
        for item in dict.fromkeys(items or [UNKNOWN]):
            entered = [each.setting({loop["Name"]["Value"]: (item,)}) for each in states]
            states = self._block(node.get("Do"), entered, stdin)
        return states

    def _case(self, node: Node, state: State, stdin: str) -> list[State]:
        items = node.get("Items") or []
        self._expander(state, stdin).visit([node["Word"], [item["Patterns"] for item in items]])
        return [after for item in items for after in self._block(item.get("Stmts"), [state], stdin)] or [state]

    def _assign(self, assignments: list[Node], state: State, stdin: str) -> State:
        for assignment in assignments:
            expander, name = self._expander(state, stdin), assignment["Name"]["Value"]
            expander.visit(assignment.get("Index"))
            old = state.variables.get(name, ())
            if assignment.get("Array"):
                elements = assignment["Array"].get("Elems") or []
                expander.visit([element.get("Index") for element in elements])
                values = tuple(expander.fields([element.get("Value") or {} for element in elements]))
                values = old + values if assignment.get("Append") else values
            elif assignment.get("Index"):
                values = (*old, expander.text(assignment.get("Value")))
            else:
                start = "".join(old[:1]) if assignment.get("Append") else ""
                values = (start + expander.text(assignment.get("Value")),)
            state = state.setting({name: values})
        return state

    def _declare(self, node: Node, state: State, stdin: str) -> list[State]:
        args = node.get("Args") or []
        assignments = [arg for arg in args if not arg.get("Naked")]
        words = self._expander(state, stdin).fields([arg.get("Value") or {} for arg in args if arg.get("Naked")])
        state = _with_assignments(self._assign(assignments, state, stdin), words)
        if self._running and node["Variant"]["Value"] in ("local", "declare") and "-g" not in words:
            next(reversed(self._running.values())).update(arg["Name"]["Value"] for arg in args if arg.get("Name"))
        self._record(self._new_call((node["Variant"]["Value"], *words), state))
        return [state]

    def _simple(self, node: Node, state: State, stdin: str) -> list[State]:
        expander, assignments = self._expander(state, stdin), node.get("Assigns") or []
        argv = expander.fields(node.get("Args") or [])
        state = state.setting(expander.assigned)
        assigned = self._assign(assignments, state, stdin)
        if not argv:
            return [assigned]
        if state.value(f"{argv[0]}()") in self._bodies and self._enters(argv[0], state):
            return self._function(argv[0], tuple(argv[1:]), assigned, stdin)
        return self._call(self._new_call(argv, state, stdin)._replace(env=_assigned(assignments, assigned)), state)

    def _define(self, name: str, body: Node, state: State) -> State:
        """The definition lives in the state, so one made in a subshell or a branch hides no program elsewhere."""
        self._bodies[key := str(id(body))] = body
        self._uncalled[name] = state = state.setting({f"{name}()": (key,)})
        return state

    def _enters(self, function: str, state: State) -> bool:
        """A function is followed once; a call from inside itself is judged as a program."""
        if function in self._running and self._forks > 1:
            self._record(self._new_call((FORK_BOMB,), state))
        return function not in self._running

    def _function(self, name: str, parameters: tuple[str, ...], state: State, stdin: str) -> list[State]:
        self._uncalled.pop(name, None)
        self._running[name] = local = {"@"}
        states = self._statement(self._bodies[state.value(f"{name}()")], state.setting({"@": parameters}), stdin)
        self._running.pop(name, None)
        return [each.setting({key: state.variables.get(key, (UNKNOWN,)) for key in local}) for each in states]

    def _call(self, call: Call, state: State) -> list[State]:
        call = with_env_files(call)
        self._record(call)
        program, args = call.argv[0], [arg for arg in call.args if arg != "--"]
        if program in ("builtin", "command") and args and not args[0].startswith("-"):
            return self._call(call.running(*call.args[call.args.index(args[0]) :]), state)
        if program == "eval":
            return self._block(self._parse(" ".join(call.args[call.args[:1] == ("--",) :])), [state], call.stdin)
        if program in ("source", ".") and args:
            return self._block(self._parse(call.read(args[0])), [state], call.stdin)
        if program in _DECLARATIONS:
            return [_with_assignments(state, args)]
        if program == "trap" and args and not args[0].startswith("-"):
            self._traps.append(args[0])
        self._launch(call, state)
        return after_builtin(call, state)

    def _launch(self, call: Call, state: State) -> None:
        launches = [each for each in launched_by(call, self._watched) if isinstance(each, Script) or each.argv]
        for launch in launches:
            if isinstance(launch, Script):
                self._script(launch, state)
            else:
                self._call(launch, state)
        if not launches or call.name in ("find", "git"):
            self._printed.append(printed_by(call))
        self._files.update(files_written(call))

    def _script(self, script: Script, state: State) -> None:
        caller = script.caller
        try:
            self._parse(script.text)
        except UnreadableError:
            if script.guessed:
                return
            raise
        variables: dict[str, tuple[str, ...]] = {name: (value,) for name, value in caller.env.items()}
        variables |= {"0": script.parameters[:1] or ("bash",), "@": script.parameters[1:]}
        inner = (
            state.entering(caller.cwd)
            .setting(variables)
            ._replace(contained=caller.contained, env_files=caller.env_files)
        )
        self.shell(script.text, inner, caller.stdin)


def _assigned(assignments: list[Node], state: State) -> dict[str, str]:
    return {name: state.value(name) for assignment in assignments if (name := assignment["Name"]["Value"])}


def _with_assignments(state: State, words: list[str]) -> State:
    """For `export "NAME=value"`, which the parser sees as a plain word."""
    return state.setting({name: (value,) for name, equals, value in (word.partition("=") for word in words) if equals})


def _first_literal(word: Node) -> str:
    return str((word.get("Parts") or [{}])[0].get("Value", ""))


def _links(chain: Node) -> list[Node]:
    """The operators of `a && b || c`, left to right. A loop, since agents write chains too long to recurse on."""
    links = [chain]
    while (left := links[-1]["X"].get("Cmd") or {}).get("Op") in ("&&", "||"):
        links.append(left)
    return links[::-1]


def _is_test(statement: Node) -> bool:
    command = statement.get("Cmd") or {}
    program = _first_literal((command.get("Args") or [{}])[0])
    return command.get("Type") in ("TestClause", "ArithmCmd") or program in _TESTS
