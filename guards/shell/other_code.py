"""What JavaScript, Ruby, Perl, PHP or awk would do. It is read as tokens, so text in a string is never a call."""

from guards.quick import Iterator, re
from guards.shell.effects import canonical, effects_of, returned_by, with_home
from guards.shell.model import NAME, Call, Launch, Script, words

_STRING = r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|`(?:\\.|[^`\\])*+`?"""
_TOKEN = rf"{_STRING}|(?<!\S)(?://|#)[^\n]*|[$\w]+|::|->|\S|\n"
_SUBSTITUTION = r"(?<![\w$])(?:s|tr|y)([/|#!,])(?:(?:\\.|(?!\1)[^\\\n])*+\1){2}"
_VARIABLE = r"""(?:process\.env\.|\$?ENV[\[{]['"]?)(\w+)['"]?[\]}]?"""
_BACKTICKS_RUN = words("ruby perl php zx")
# Arrays, strings, streams and the project's own code use these names too, so they count only on the modules below.
_NEEDS_MODULE = words("remove replace write read readlines delete copy move foreach truncate run call command")
_FILE_MODULES = words("fs fse File FileUtils IO Dir Deno Bun os promises file axios db")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LOOK_AHEAD = 200


def other_effects(code: str, call: Call) -> Iterator[Launch]:
    code = re.sub(_SUBSTITUTION, " ", code) if call.name == "perl" else code
    tokens = [token for token in re.findall(_TOKEN, code, re.DOTALL) if not token.startswith(("//", "#"))]
    reader, database = _ScriptReader(call), ":memory:" if ":memory:" in code else None
    for position, token in enumerate(tokens):
        before, after = tokens[max(position - 2, 0) : position], tokens[position + 1 : position + _LOOK_AHEAD]
        if token.startswith("`") and (call.name in _BACKTICKS_RUN or before[-1:] == ["$"]):
            yield Script(reader.value([token]), call, guessed=True)
        elif token == ">" and call.name.endswith("awk") and "".join(after[:1]).startswith('"/'):
            yield call.running(">", reader.value(after[:1]))
        elif after[:1] == ["="] and after[1:2] != ["="]:
            reader.values[token] = reader.value(_groups(after[1:])[0])
        elif _is_call(token, before, after):
            groups = _groups(after[1:] if after[0] == "(" else after)
            yield from effects_of(canonical(token), reader.arguments(groups), call, database=database)


def _is_call(token: str, before: list[str], after: list[str]) -> bool:
    if not (token.isidentifier() and after and (after[0][0] in "(\"'$" or after[0] in ("File", "Dir", "ENV", "glob"))):
        return False
    if before == ["/", "."]:  # a method of a regular expression
        return False
    return canonical(token) not in _NEEDS_MODULE or token.endswith("Sync") or not _FILE_MODULES.isdisjoint(before)


def _groups(tokens: list[str]) -> list[list[str]]:
    """Comma-separated expressions, up to a closing bracket or the end of the statement."""
    groups: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in _CLOSERS) - (token in _CLOSERS.values())
        if depth < 0 or (depth == 0 and (token in (";", "or", "if") or (token == "\n" and groups[-1]))):
            break
        if token == "," and depth == 0:
            groups.append([])
        elif token != "\n":
            groups[-1].append(token)
    return groups


class _ScriptReader:
    def __init__(self, call: Call) -> None:
        self.values: dict[str, str] = {}
        self._call = call

    def arguments(self, groups: list[list[str]]) -> list[str]:
        found = []
        for group in filter(None, groups):
            if group[0] == "[":
                found += self.arguments(_groups(group[1:]))
            elif group[0] == "{":  # of an options object, only the HTTP method matters
                found += [word for token in group if (word := token.strip("'\"").upper()) in ("POST", "DELETE")]
            else:
                found.append(self.value(group))
        return found

    def value(self, tokens: list[str]) -> str:
        """Concatenates the terms of an expression. One that cannot be followed counts as a name."""
        terms: list[list[str]] = [[]]
        depth = 0
        for token in tokens:
            depth += (token in _CLOSERS) - (token in _CLOSERS.values())
            if depth == 0 and (token == "+" or (token == "." and self._call.name in ("perl", "php"))):
                terms.append([])
            else:
                terms[-1].append(token)
        return "".join(self._term(term) for term in terms if term)[:65536] or NAME

    def _term(self, tokens: list[str]) -> str:
        text = "".join(tokens)
        if len(tokens[0]) > 1 and tokens[0][0] in "\"'`":
            return self._string(tokens[0])
        if variable := re.fullmatch(_VARIABLE, text):
            return self._call.variable(variable[1])
        if text in self.values or text == "__dirname":
            return self.values.get(text, ".")
        if tokens[0] == "glob":
            return with_home(self.value([token for token in tokens[1:] if token not in "()"]), self._call)
        opening = _last_opening(tokens)
        function = tokens[opening - 1] if opening else ""
        return returned_by(canonical(function), self.arguments(_groups(tokens[opening + 1 :])), self._call)

    def _string(self, literal: str) -> str:
        text = re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], literal[1:-1])
        if self._call.name == "Rscript":
            return with_home(text, self._call)
        if literal[0] == "'":
            return text
        text = re.sub(r"\$ENV\{(\w+)\}", lambda match: self._call.variable(match[1]), text)
        return re.sub(r"[$#]\{([^}]*)\}", lambda match: self.value(re.findall(_TOKEN, match[1])), text)


def _last_opening(tokens: list[str]) -> int:
    """Where the arguments of the last call in a chain start; the end, for a call without brackets."""
    depth = 0
    for position in reversed(range(len(tokens) if tokens[-1] == ")" else 0)):
        depth += (tokens[position] == ")") - (tokens[position] == "(")
        if depth == 0:
            return position
    return len(tokens)
