"""Expands words as Bash would: quotes, tildes, braces, parameters and substitutions. Globs stay as written."""

import posixpath

from guards.quick import Callable, re
from guards.shell.model import UNKNOWN, UnreadableError, Variables, derived_from, glob_matches, inherited
from guards.shell.parse import Node

SOME_NUMBER = "4242"

_BREAK, _QUOTED, _OPEN, _COMMA, _CLOSE = "\0", "\ufde0", "\ufde1", "\ufde2", "\ufde3"
_MARK_BRACES = str.maketrans("{,}", _OPEN + _COMMA + _CLOSE)
_UNMARK = str.maketrans(_OPEN + _COMMA + _CLOSE, "{,}", _QUOTED)
_SPLIT = str.maketrans(" \t\n", _BREAK * 3)
_NUMBERS = frozenset({"$", "!", "?", "#", "RANDOM", "BASHPID", "UID", "SECONDS", "EPOCHSECONDS", "LINENO"})
_MAX_FIELDS = 4096
_MAX_TEXT = 1024 * 1024
_LONGEST_PATH = 4096
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


class Expander:
    """`substitute` is given each `$(…)` and `<(…)`, and returns what it expands to."""

    def __init__(self, variables: Variables, substitute: Callable[[Node], str]) -> None:
        self._variables = variables
        self._substitute = substitute
        self.assigned: dict[str, tuple[str, ...]] = {}  # by `${name:=default}`

    def fields(self, words: list[Node]) -> list[str]:
        return [
            field.translate(_UNMARK)
            for word in words
            for choice in _expand_braces(self._join(word, quoted=False))
            for field in choice.split(_BREAK)
            if field
        ]

    def text(self, word: Node | None) -> str:
        """A word that is not split, as on the right of an assignment."""
        return self._join(word or {}, quoted=False, splitting=False).replace(_BREAK, " ").translate(_UNMARK)

    def heredoc(self, redirect: Node) -> str:
        body = redirect.get("Hdoc") or {}
        delimiter = redirect["Word"]["Parts"]
        if all(part["Type"] == "Lit" and "\\" not in part["Value"] for part in delimiter):
            text = self._join(body, quoted=True, escapable="$`\\\\").replace(_BREAK, " ").translate(_UNMARK)
        else:
            text = "".join(part.get("Value", "") for part in body.get("Parts") or [])
        return re.sub(r"(?m)^\t+", "", text) if redirect["Op"] == "<<-" else text

    def visit(self, node: object) -> None:
        """Runs the substitutions inside syntax whose value does not matter, such as `[[ … ]]`."""
        if isinstance(node, dict) and node.get("Type") in ("CmdSubst", "ProcSubst"):
            self._substitute(node)
        elif isinstance(node, dict | list):
            for child in node.values() if isinstance(node, dict) else node:
                self.visit(child)

    def _join(self, word: Node, *, quoted: bool, splitting: bool = True, escapable: str = '$`"\\\\') -> str:
        pieces: list[str] = []
        for part in word.get("Parts") or []:
            if part["Type"] != "Lit":
                pieces.append(self._part(part, splitting=splitting and not quoted))
            elif quoted:
                pieces.append(_unescape(part["Value"], f"[{escapable}]"))
            else:
                pieces.append(self._bare(part["Value"], first=not pieces))
        if sum(map(len, pieces)) > _MAX_TEXT:
            raise UnreadableError("it expands to too much text")
        return "".join(pieces)

    def _bare(self, literal: str, *, first: bool) -> str:
        option, equals, value = literal.partition("=")
        if first and equals and value.startswith("~"):
            literal = f"{option}={self._tilde(value)}"
        elif first and literal.startswith("~"):
            literal = self._tilde(literal)
        elif first and literal.startswith("{"):
            literal = re.sub(r"(?<=[{,])~(?=[/,}])", lambda _: self._tilde("~"), literal)
        return _unescape(literal.translate(_MARK_BRACES), ".")

    def _tilde(self, literal: str) -> str:
        user, slash, rest = literal[1:].partition("/")
        variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user)
        return (" ".join(self._lookup(variable)) if variable else posixpath.join("/home", user)) + slash + rest

    def _part(self, part: Node, *, splitting: bool) -> str:
        match part["Type"]:
            case "SglQuoted":
                value: str = part.get("Value", "")
                return _QUOTED + (decode_escapes(value) if part.get("Dollar") else value)
            case "DblQuoted":
                return _QUOTED + self._join(part, quoted=True)
            case "ParamExp":
                value = self._parameter(part)
            case "CmdSubst" | "ProcSubst":
                value = self._substitute(part).rstrip("\n")
            case "ExtGlob":
                return "*" if part["Op"] == "!(" else _OPEN + _alternatives(part) + _CLOSE
            case _:
                self.visit(part)
                return SOME_NUMBER
        return value.translate(_SPLIT) if splitting else value

    def _parameter(self, part: Node) -> str:
        name = part["Param"]["Value"]
        values = self._lookup(name)
        index = part.get("Index") or {}
        subscript = self.text(index)
        self.visit([part.get("Slice"), None if index.get("Parts") else index])
        if part.get("Length"):
            return SOME_NUMBER
        if part.get("Excl"):
            values = self._lookup(values[0]) if values and not index else (SOME_NUMBER,)
        elif subscript.isdigit():
            values = values[int(subscript) :][:1] or (UNKNOWN,)
        elif not index and name not in ("@", "*"):
            values = values[:1]
        if part.get("Exp"):
            return self._operate(name, values, part["Exp"])
        if replace := part.get("Repl"):
            old, new = self.text(replace.get("Orig")), self.text(replace.get("With"))
            values = tuple(value.replace(old, new, -1 if replace.get("All") else 1) for value in values)
        return derived_from(*values) if part.get("Slice") else _BREAK.join(values)

    def _operate(self, name: str, values: tuple[str, ...], expansion: Node) -> str:
        operator, word = expansion["Op"].lstrip(":"), self.text(expansion.get("Word"))
        value = _BREAK.join(values)
        # A variable that the command never set is taken to be unset, so its default applies.
        is_unset = not value or (name not in self._variables and value == UNKNOWN)
        if operator == "=" and is_unset:
            self.assigned[name] = (word,)
        if operator in ("-", "="):
            return word if is_unset else value
        if operator == "+":
            return word if value else ""
        if operator in ("#", "##", "%", "%%"):
            return _BREAK.join(_trim(value, operator, word) for value in values)
        return value

    def _lookup(self, name: str) -> tuple[str, ...]:
        if name in self._variables:
            return self._variables[name]
        if name in _NUMBERS:
            return (SOME_NUMBER,)
        if name == "*" or name.isdigit():
            parameters = self._variables.get("@", (UNKNOWN,))
            return parameters if name == "*" else parameters[int(name) - 1 :][:1] or (UNKNOWN,)
        return (inherited(name),)


def decode_escapes(text: str) -> str:
    """The backslash escapes of `$'…'` and `printf`."""

    def decode(match: "re.Match[str]") -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8)).replace("\0", "\n")
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, match[0])

    return re.sub(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|[0-7]{1,3}|.)", decode, text) if "\\" in text else text


def _alternatives(glob: Node) -> str:
    pattern: str = glob["Pattern"]["Value"]
    if "$(" in pattern or "`" in pattern:
        raise UnreadableError("it runs a command inside an extended glob")
    return (pattern if "|" in pattern else f"{pattern}|{pattern}").replace("|", _COMMA)


def _unescape(text: str, escapable: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(rf"\\\n|\\({escapable})", lambda match: (match[1] or "").translate(_UNMARK), text)


def _trim(value: str, operator: str, pattern: str) -> str:
    cuts = range(min(len(value), _LONGEST_PATH) + 1)
    for cut in reversed(cuts) if operator in ("##", "%") else cuts:
        head, tail = value[:cut], value[cut:]
        if glob_matches(head if "#" in operator else tail, pattern):
            return tail if "#" in operator else head
    return value


def _expand_braces(text: str) -> list[str]:
    done: list[str] = []
    pending = [text]
    while pending:
        if len(done) + len(pending) > _MAX_FIELDS:
            raise UnreadableError("it expands to too many words")
        word = pending.pop()
        end = word.find(_CLOSE, word.find(_OPEN)) if _OPEN in word else -1
        if end < 0:
            done.append(word)
        else:
            start = word.rfind(_OPEN, 0, end)
            choices = _brace_choices(word[start + 1 : end])
            pending.extend(word[:start] + choice + word[end + 1 :] for choice in reversed(choices))
    return done


def _brace_choices(inside: str) -> list[str]:
    if _COMMA in inside:
        return inside.split(_COMMA)
    ends = inside.split("..")
    return ends[:2] if len(ends) > 1 and all(end.isalnum() for end in ends) else [f"{{{inside}}}"]
