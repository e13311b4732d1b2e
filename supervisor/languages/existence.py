"""Recognises a test that asks only whether a new name exists. A statement that it does not know may be a real check."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from supervisor.languages import syntax
from supervisor.languages.rewrites import Statement, spelled
from supervisor.languages.signs import ASSERTION, STRING

_PARAMETER = re.compile(r"[(,]\s*\**(\w+)")
_WRONG_COUNT = re.compile(r"(\w+)\(\) takes .* positional argument")
_TEST_OPENING = re.compile(r"(?:\w+\.)?(?:it|test|specify)\((?:async ?)?(?:function ?)?\(\w*\)(?: =>)? ?(.*)\)")
_HEADER = re.compile(r"(?:@.* )?def test\b.*|func test\(.*|\{\}")
_ASSIGNMENT = re.compile(r"(?:const |let |var )?(\w+)(?:, \w+)*(?: ?:)? = (?:await )?(.*)")
_THROWS_IF_WRONG = re.compile(r"(?i)check|verify|must|(get|find)(All)?By")
_MOCK = re.compile(r"(?i)\b(patch|monkeypatch|mock|spyOn|stub)\b")
_MESSAGE = r'(?:, "".*)?'

# In these, § stands for a new name or for the result of calling one, and every string is empty.
_THERE = r"§\w+"
_PLAIN_TYPE = r"list|dict|set|tuple|str|int|float|bool|Array|Object|Promise|Function"
_CLAIM = "|".join(
    (
        rf"{_THERE} (?:is not|!==?) (?:None|null|undefined)",
        rf"(?:callable|Array\.isArray|inspect\.is\w+)\({_THERE}\)",
        rf"(?:isinstance\()?{_THERE}(?:,| instanceof) (?:{_PLAIN_TYPE})\)?",
        r"(?:isinstance\()?§(?P<type>\w+)(?:,| instanceof) §(?P=type)\)?",
        r"hasattr\([\w.§]+, §\w+\)",
        r"§\w+(?:,| in) (?:dir|(?:inspect\.)?(?:signature|getfullargspec))\(.*",
        rf'typeof {_THERE}(?:,| ===?) ""',
        r"True|true",
    )
)
_ASKS_NO_MORE = [
    re.compile(pattern)
    for pattern in (
        rf"assert ?(?:{_CLAIM}){_MESSAGE}",
        rf"(?:self\.assert(?:True|In|IsInstance)|assert(?:\.ok|\.(?:strictE|e)qual)?)\((?:{_CLAIM}){_MESSAGE}\)",
        rf"expect\((?:{_CLAIM})\)\.(?:toBe\(true\)|toBeTruthy\(\))",
        rf"(?:self\.assertIsNotNone\(|(?:assert|require)\.NotNil\(t, ){_THERE}{_MESSAGE}\)",
        rf"assert\.not(?:Strict)?Equal\({_THERE}, (?:null|undefined){_MESSAGE}\)",
        rf"expect\({_THERE}\)\.(?:toBeDefined\(\)|not\.toBe(?:Null|Undefined)\(\)|toBeTypeOf\(\"\"\))",
        rf"expect\(§(\w+)\)\.toBeInstanceOf\((?:§\1|{_PLAIN_TYPE})\)",
        rf'expect\(typeof {_THERE}\)\.to(?:Be|Equal)\(""\)',
        r"with (?:self\.assertRaises|pytest\.raises)\(NotImplementedError\).*",
        rf"if (?:{_THERE} == nil|err != nil) \{{\}}",
        r"t\.(?:Error|Fatal)f?\(.*",  # the condition round it is a statement of its own
    )
]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _parameters(path: str, text: str) -> Iterator[tuple[str, str]]:
    for function in syntax.functions(path, text):
        signature = "\n".join(function.text.split("\n")[: function.signature_lines])
        yield from ((function.name, name) for name in _PARAMETER.findall(signature))


@dataclass(frozen=True)
class NewNames:
    declared: frozenset[str]  # functions, types and constants
    parameters: frozenset[tuple[str, str]]  # those that old functions gained, each after its function's name
    in_code: frozenset[str]  # every word of the changed files

    @classmethod
    def of(cls, files: Sequence[tuple[str, str, str]]) -> "NewNames":
        """From each changed file's path, old text and new text."""
        sides = [(path, old) for path, old, _ in files], [(path, new) for path, _, new in files]
        old, new = ({each.name for file in side for each in syntax.declarations(*file)} for side in sides)
        had, has = ({each for file in side for each in _parameters(*file)} for side in sides)
        gained = frozenset(each for each in has - had if each[0] in old)
        return cls(frozenset(new - old), gained, frozenset(word for _, text in sides[1] for word in _words(text)))

    @property
    def all(self) -> set[str]:
        return {*self.declared, *(name for _, name in self.parameters)}


def _closed_at(tokens: Sequence[str], start: int) -> int:
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] == "(") - (tokens[index] == ")")
        if not depth:
            return index
    return len(tokens)


def _abridged(tokens: Sequence[str], names: NewNames, variables: Mapping[str, str]) -> str:
    """With `new shop.Cart(1)` as §Cart, if that is a new name, and likewise a variable that holds it."""
    kept: list[str] = []
    index = 0
    while index < len(tokens):
        token, is_member = tokens[index], kept[-1:] == ["."]
        if token in names.declared:
            while kept[-1:] == ["."]:
                del kept[-2:]
            while kept[-1:] in (["new"], ["await"]):
                kept.pop()
            kept.append(f"§{token}")
            end = _closed_at(tokens, index + 1) if tokens[index + 1 : index + 2] == ("(",) else index
            index = index if ASSERTION.search(spelled(tokens[index:end])) else end  # a callback may assert
        elif re.fullmatch(STRING, token):
            kept.append(f"§{token[1:-1]}" if token[1:-1] in names.all else '""')
        else:
            kept.append(token if is_member else variables.get(token, token))
        index += 1
    return spelled(kept)


def asks_no_more(test: Sequence[Statement], names: NewNames) -> bool:
    """Whether it only calls the code, or asserts that a new name or its result is there and has a plain type."""
    variables: dict[str, str] = {}
    first = ""  # `value, err := f()` comes as two statements
    for statement in test:
        text = _abridged(statement.tokens, names, variables)
        text = opening[1] if (opening := _TEST_OPENING.fullmatch(text)) else text
        if statement.kind == "import" or _HEADER.fullmatch(text) or any(each.fullmatch(text) for each in _ASKS_NO_MORE):
            continue
        if ASSERTION.search(text) or _THROWS_IF_WRONG.search(text):
            return False
        if assigned := _ASSIGNMENT.fullmatch(text):
            variables |= {first or assigned[1]: assigned[2]} if re.fullmatch(_THERE, assigned[2]) else {}
            first = ""
            continue
        if text.isidentifier():
            first = text
            continue
        called = re.fullmatch(r"(?:await )?(?:[\w§]+\.)*(?:§(\w+)|(\w+)\(.*\))", text)
        if not called or (called[1] or called[2]) not in names.in_code:  # such as a helper that asserts
            return False
    return bool(test)


def mocks(test: Sequence[Statement], functions: Collection[str]) -> bool:
    return any(_MOCK.search(each.code) and not each.words.isdisjoint(functions) for each in test)


def wants_a_name(test: Sequence[Statement], names: NewNames, failure: str | None) -> bool:
    """Whether a name that the test uses is what the old code lacked. `failure` is None if its file did not load."""
    words = {word for statement in test for word in statement.words}
    if failure is None:
        return not words.isdisjoint(names.declared)
    miscounted = {*_WRONG_COUNT.findall(failure)} & {function for function, _ in names.parameters}
    quoted = {name for _, name in names.parameters if f"'{name}'" in failure}
    return not words.isdisjoint((names.declared & _words(failure)) | miscounted | quoted)
