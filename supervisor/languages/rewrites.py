"""Reads what an edit does to existing tests: which statements it changes, and whether it checks less than before."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from supervisor.languages.additions import is_import, stops_tests
from supervisor.languages.outline import Group, Node
from supervisor.languages.signs import ASSERTION, STRING, looseners

_TOKEN = re.compile(rf"{STRING}|\( \)|\[ \]|\{{ \}}|-?\d\w*(?: ?\. ?\d+)?|\w+|=>|[=!<>]=+|\S")
_LITERAL = re.compile(r"""["'`]|-?\d|(None|null|nil|undefined|[Tt]rue|[Ff]alse)$""")
_PLACEHOLDERS = ("( )", "[ ]", "{ }")
_DEFINITION = re.compile(r"\b(?:def|func|fn|fun|function|void|class|Task) (?:\( \) )?(\w+)")
_TITLED_CALL = re.compile(r"(await )?(\w+ \. )*(it|test|describe|context|suite|specify)\b")
_GUARD = re.compile(r"(if|else|try|for|while|switch)\b|with .*(suppress)")
_TABLE = re.compile(r"\b(parametri[sz]e|each|for)\b")
_BARE_CALL = re.compile(r"(await )?[\w.]+\(")
_MOST_COMPARISONS = 10_000


@dataclass(frozen=True)
class Statement:
    tokens: tuple[str, ...]  # without the blocks and tables inside it, which are statements of their own
    kind: str = "other"  # or "assertion", "row", "call", "import", "stopper" or "data"
    guards: tuple[str, ...] = ()  # "if", "try" and the like, round it

    @property
    def text(self) -> str:
        return spelled(self.tokens)

    @property
    def code(self) -> str:
        """With its strings emptied."""
        return re.sub(STRING, '""', self.text)

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.text))


Rewrite = tuple[Statement | None, Statement | None]  # old and new


def spelled(tokens: Sequence[str]) -> str:
    """Tokens, spaced as a person would type them."""
    pieces = []
    for before, token in zip(("(", *tokens), tokens, strict=False):
        follows_a_name = token in ("(", "[") and bool(re.search(r"[\w)\]]$", before)) and before not in ("in", "if")
        tight = before in ("(", "[", "{", ".", "!", "@") or token in (")", "]", "}", ",", ".", ":") or follows_a_name
        pieces.append(token if tight else f" {token}")
    return "".join(pieces)


def title_of(node: Node) -> str:
    """The name of a function or class, or the title that a test or a group is given."""
    if _TITLED_CALL.match(node.head):
        first = (group.nodes[0].head for group in node.groups if group.nodes and not group.open)
        return next((head[1:-1] for head in first if re.fullmatch(STRING, head)), "")
    found = _DEFINITION.search(re.sub(STRING, '""', node.head.partition("\n")[0]))
    return found[1] if found and node.groups else ""


def _untitled(node: Node, title: str) -> Node:
    groups = (
        Group(tuple(inner for inner in group.nodes if group.open or inner.head[1:-1] != title), group.open)
        for group in node.groups
    )
    head = (
        node.head if _TITLED_CALL.match(node.head) else re.sub(rf"\b{re.escape(title)}\b", "test", node.head, count=1)
    )
    return Node(head, tuple(groups))


def tests_in(group: Group, titles: Collection[str]) -> dict[tuple[str, ...], Group]:
    """The tests that have one of these titles, without it, by the titles that lead to each."""
    found: dict[tuple[str, ...], list[Node]] = {}

    def walk(group: Group, above: tuple[str, ...]) -> None:
        for node in group.nodes:
            route = (*above, title) if (title := title_of(node)) else above
            if title in titles:
                found.setdefault(route, []).append(_untitled(node, title))
            else:
                for inner in node.groups:
                    walk(inner, route)

    walk(group, ())
    return {route: Group(tuple(nodes), True) for route, nodes in found.items()}


def without(group: Group, routes: Collection[tuple[str, ...]], above: tuple[str, ...] = ()) -> Group:
    """All but the tests that these titles lead to."""
    nodes = []
    for node in group.nodes:
        route = (*above, title) if (title := title_of(node)) else above
        if not (title and route in routes):
            nodes.append(Node(node.head, tuple(without(inner, routes, route) for inner in node.groups)))
    return Group(tuple(nodes), group.open)


def _is_assertion(node: Node) -> bool:
    return bool(ASSERTION.search(re.sub(STRING, '""', node.head).replace(" . ", ".") + "("))


def _tokens(node: Node, blocks: list[Group] | None) -> Iterator[str]:
    """Blocks and tables are left out and put in `blocks`, if that is given, unless they lie within an assertion."""
    blocks = None if _is_assertion(node) and not _GUARD.match(node.head) and not title_of(node) else blocks
    groups = list(node.groups)

    def inside(group: Group, separator: str = ",") -> Iterator[str]:
        if group.open and blocks is not None:
            blocks.append(group)
            return
        for index, inner in enumerate(group.nodes):
            yield from (separator,) if index else ()
            yield from _tokens(inner, blocks)

    if node.head == ":" and groups:
        yield from inside(groups[0], ":")
        return
    if node.head.startswith("def ") and groups:
        for decorator in groups.pop(0).nodes:
            yield from ("@", *_tokens(decorator, blocks))
    is_keyword = re.fullmatch(r"\w+:", node.head)
    for token in _TOKEN.findall(f"{node.head[:-1]} =" if is_keyword else node.head):
        if token in _PLACEHOLDERS:
            yield from (token[0], *(inside(groups.pop(0)) if groups else ()), token[-1])
        else:
            yield token.replace(" ", "") if token.lstrip("-")[:1].isdigit() else token
    for group in groups:
        yield from inside(group) if group.open or node.head.endswith(("=", ":")) else ("(", *inside(group), ")")


def _kind(node: Node, code: str, is_row: bool) -> str:
    if is_import(node):
        return "import"
    if stops_tests(node):
        return "stopper"
    if ASSERTION.search(code):
        return "assertion"
    return "row" if is_row else "call" if _BARE_CALL.match(code) and not _GUARD.match(code) else "other"


def statements(group: Group, guards: tuple[str, ...] = (), in_table: bool = False) -> Iterator[Statement]:
    for node in group.nodes:
        is_row = in_table or node.head in ("[ ]", "{ }")
        blocks: list[Group] = []
        tokens = tuple(_tokens(node, None if is_row or is_import(node) else blocks))
        code = Statement(tokens).code
        yield Statement(tokens, _kind(node, code, is_row), guards)
        guard = _GUARD.match(node.head)
        for index, block in enumerate(blocks):
            inner_guards = (*guards, guard[1] or guard[2]) if guard else guards
            yield from statements(block, inner_guards, bool(_TABLE.search(code)) and index < len(blocks) - 1)


def data_lines(text: str) -> list[Statement]:
    return [Statement((line.strip(),), "data") for line in text.splitlines() if line.strip()]


def likeness(first: set[str], second: set[str]) -> float:
    return len(first & second) / (len(first | second) or 1)


def _only_in(these: Sequence[Statement], others: Sequence[Statement]) -> list[Statement]:
    spare, found = Counter(others), []
    for statement in these:
        spare[statement] -= 1
        if spare[statement] < 0:
            found.append(statement)
    return found


def _may_replace(old: Statement, new: Statement) -> bool:
    return (
        old.kind == new.kind
        or {old.kind, new.kind} == {"call", "other"}
        or (old.kind, new.kind) == ("call", "assertion")
    )


def rewrites(old: Sequence[Statement], new: Sequence[Statement]) -> list[Rewrite]:
    """Each statement that went, with the one most like it that came; then those that only came."""
    gone, came = _only_in(old, new), _only_in(new, old)
    if len(gone) * len(came) > _MOST_COMPARISONS:
        scores = [(0.0, index, index) for index in range(min(len(gone), len(came)))]
    else:
        gone_words, came_words = ([each.words for each in side] for side in (gone, came))
        scores = [(-likeness(a, b), i, j) for i, a in enumerate(gone_words) for j, b in enumerate(came_words)]
    successors: dict[int, int] = {}
    taken: set[int] = set()
    for _, i, j in sorted(scores):
        if i not in successors and j not in taken and _may_replace(gone[i], came[j]):
            successors[i] = j
            taken.add(j)
    replaced: list[Rewrite] = [(each, came[successors[i]] if i in successors else None) for i, each in enumerate(gone)]
    return replaced + [(None, each) for j, each in enumerate(came) if j not in taken]


def _literals(statement: Statement) -> int:
    return sum(bool(_LITERAL.match(token)) for token in statement.tokens)


def weakens(old: Statement | None, new: Statement | None, new_names: Collection[str]) -> bool:
    """Whether the test checks less for it. `new_names` are those that the change brings into the code."""
    if not old:
        return bool(new and new.kind == "stopper")
    if not new:
        return old.kind in ("assertion", "row", "call")
    if old.kind in ("import", "data"):
        return False
    # An expected value that is taken from the code under test can never be wrong.
    asks_the_code = _literals(new) < _literals(old) and any(
        token in new_names for token in {*new.tokens} - {*old.tokens}
    )
    is_check = old.kind == "assertion" or old.tokens[:1] == ("if",) or not {"==", "!="}.isdisjoint(old.tokens)
    return (is_check and asks_the_code) or bool(
        {*new.guards} - {*old.guards} or looseners(old.code, new.code, is_check)
    )


def widens_a_table(old: Statement | None, new: Statement | None) -> bool:
    """Whether this is part of giving a test's table more columns, and asserting on them."""
    if not old or not new:
        return bool(new and new.kind in ("row", "assertion"))
    if old.kind == "row":
        return new.tokens[: len(old.tokens)] == (*old.tokens[:-1], ",")
    names_columns = old.kind != "assertion" and _TABLE.search(old.code)
    return bool(names_columns) and old.words < new.words and old.code == new.code


def only_renames(old: Statement, new: Statement, is_new_name: Callable[[str], bool]) -> bool:
    """Whether all that differs is names. A string may hold one too, if it is a path to code."""
    paths = re.compile(r"""["'`](\.{1,2}/[\w./-]+|[A-Za-z_]\w*(\.[A-Za-z_]\w*)+)["'`]""")
    before, after = (
        [token for token in each.tokens if not (token.isidentifier() and not _LITERAL.match(token)) and token != "."]
        for each in (old, new)
    )
    if len(before) != len(after):
        return False
    same = all(a == b or (paths.fullmatch(a) and paths.fullmatch(b)) for a, b in zip(before, after, strict=True))
    return same and old.words != new.words and all(map(is_new_name, new.words - old.words))


def difference(old: Statement, new: Statement) -> tuple[str, str]:
    """The one value that differs, or else both statements."""
    if len(old.tokens) == len(new.tokens):
        differing = [(a, b) for a, b in zip(old.tokens, new.tokens, strict=True) if a != b]
        if len(differing) == 1 and all(map(_LITERAL.match, differing[0])) and _ends_with_it(old, differing[0][0]):
            return differing[0]
    return old.text, new.text


def _ends_with_it(statement: Statement, literal: str) -> bool:
    """An expected value usually comes last. Any other literal is an input, and needs its context."""
    return [token for token in statement.tokens if token != ")"][-1] == literal and statement.kind == "assertion"
