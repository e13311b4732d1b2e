"""Reduces a test file to nested statements, to tell adding to it from rewriting it."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from supervisor.proof.layout import is_code

_IMPORT = re.compile(r"(import|use|extern crate|from \S+ import)\b|(const|let|var) [^=]*= require \( \)[ .\w]*$")
_ASSERTION = re.compile(
    r"\b(await )?(self\.|t \. )?(assert|expect(?!ed)|should\b|require \.)|\bt \. (Error|Fatal|\w*[eE]qual|ok|is)"
)
_STOPPER = re.compile(
    r"""(?mx) (^\s*|^if[ ]\([ ]\)[ ]|\belse[ ])(return|continue|break|goto|del|exit)\b(?![ ]?[:=.])
    | ^\s*(raise[ ])?((self|this|t|ctx|context|pytest|unittest|sys|os|process|runtime)[ ]?\.[ ]?)?
        ([sS]kip(f|Now|Test)?|xfail|importorskip|todo|_?[eE]xit|Goexit)[ ]?(\(|$)
    | ^(it|test|describe|suite)[ ]\.[ ]only | \brecover[ ]\( | ^//go:build
    | ^(pytestmark|__test__|collect_ignore\w*|pytest_plugins)[ ]=
    | ^(def[ ](pytest_\w+|load_tests)|func[ ]TestMain)\b"""
)
_BLOCK = re.compile(r"(if|else|for|while|with|try|switch|defer)\b")
_BINDING = re.compile(r"(?:async )?(?:def|class|function) (\w+)|([\w .]+?) =(?![=>])")
_SKIP_MARK = re.compile(r"\b(skip\w*|xfail|expectedFailure)\b")

_STRINGS = r""""(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`|'(?:\\.|[^'\\\n])*\'"""
_REGEX = r"(?<=[(,=:]) ?/(?![/*])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/"
_RUST_STRINGS = r"""r(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\[^']*|\\'|[^'\\])\'"""
_REST = r"//[^\n]*|/\*.*?\*/|\w+|=>|[=!<>]=+|\n|\S"
TOKENS = {"rs": re.compile(f"(?s){_RUST_STRINGS}|{_REST}"), "": re.compile(f"(?s){_STRINGS}|{_REGEX}|{_REST}")}
_CAST = re.compile(r" as (const|any)$")  # TypeScript's, which change nothing at run time
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Node:
    """A statement or an element: its own words, and the lists of nodes inside it."""

    head: str
    groups: tuple["Group", ...] = ()


@dataclass(frozen=True)
class Group:
    nodes: tuple[Node, ...]
    open: bool  # a block or a table, which may grow; not a call's arguments


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and ">>>" not in str(node.value.value)


def _python_group(nodes: Sequence[ast.AST | None], is_open: bool) -> Group:
    kept = (node for node in nodes if node and not _is_docstring(node) and not isinstance(node, ast.Pass))
    return Group(tuple(map(_python_node, kept)), is_open)


def _python_node(node: ast.AST) -> Node:
    if isinstance(node, ast.Expr):
        return _python_node(node.value)
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return Node("[ ]", (_python_group(node.elts, True),))
    if isinstance(node, ast.Dict):
        pairs = (Node(":", (_python_group(pair, False),)) for pair in zip(node.keys, node.values, strict=True))
        return Node("{ }", (Group(tuple(pairs), True),))
    if isinstance(node, ast.Call):
        return Node(ast.unparse(node.func), (_python_group([*node.args, *node.keywords], False),))
    if isinstance(node, ast.keyword):
        return Node(f"{node.arg}:", (_python_group([node.value], False),))
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return Node(" = ".join(map(ast.unparse, targets)) + " =", (_python_group([node.value], False),))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        parameters = ", ".join(map(ast.unparse, node.bases)) if isinstance(node, ast.ClassDef) else ""
        marks = _python_group(node.decorator_list, False)
        return Node(f"def {node.name} {parameters}", (marks, _python_group(node.body, True)))
    if isinstance(node, ast.For | ast.AsyncFor):
        blocks = (_python_group([node.iter], False), _python_group(node.body, True), _python_group(node.orelse, True))
        return Node(f"for {ast.unparse(node.target)}", blocks)
    if isinstance(node, ast.With | ast.AsyncWith):
        head = f"with {', '.join(map(ast.unparse, node.items))}"
        return Node(head, (_python_group(node.body, not re.search("(?i)raises", head)),))
    if isinstance(node, ast.If):
        return Node(f"if {ast.unparse(node.test)}", (_python_group(node.body, True), _python_group(node.orelse, True)))
    return Node(ast.unparse(node))


def _plain(token: str) -> str:
    """A formatter may change a string's quotes."""
    return f'"{token[1:-1]}"' if token[0] == "'" and len(token) > 1 else token.strip(" ")


def _braced_group(tokens: Iterator[str], closer: str) -> Group:
    """Splits at semicolons, commas, and line ends where a statement can end."""
    nodes: list[Node] = []
    words: list[str] = []
    groups: list[Group] = []
    at_line_end = False

    def finish() -> None:
        if words:
            nodes.append(Node(_CAST.sub("", " ".join(words)), tuple(groups)))
        words.clear()
        groups.clear()

    for token in tokens:
        if token == closer:
            break
        if token == "\n":
            at_line_end = bool(words) and bool(re.search(r"""[\w)\]}"'`]$""", words[-1])) and words[-2:] != ["#", "[ ]"]
            continue
        if token in ";," or (at_line_end and token not in (".", "?", ":", "&", "|", "+", "else", "catch")):
            finish()
        at_line_end = False
        if token in _CLOSERS:
            groups.append(_braced_group(tokens, _CLOSERS[token]))
            words.append(f"{token} {_CLOSERS[token]}")
        elif token not in ";,":
            words.append(_plain(token))
    finish()
    return Group(tuple(nodes), closer != ")")


def outline(path: str, text: str) -> Group:
    suffix = path.rpartition(".")[2]
    try:
        if suffix == "py":
            return _python_group(ast.parse(text).body, True)
        if re.fullmatch(r"[cm]?[jt]sx?|go|rs|json|java|kt|c|cc|cpp|cs|swift", suffix):
            found = (match[0] for match in TOKENS.get(suffix, TOKENS[""]).finditer(text))
            return _braced_group((token for token in found if not re.match(r"//(?!go:build)|/\*", token)), "")
    except (SyntaxError, ValueError, RecursionError):
        pass
    quote = "" if is_code(path) else "> "  # a line of data is no statement, whatever it says
    return Group(tuple(Node(quote + line.rstrip()) for line in text.splitlines() if line.strip()), True)


def _stops(node: Node) -> bool:
    """Whether a new statement can keep those after it from running, or from counting."""
    if node.head.startswith("def ") and "autouse:" in repr(node.groups[:1]):
        return True
    inside = (inner for group in node.groups for inner in group.nodes) if _BLOCK.match(node.head) else ()
    return bool(_STOPPER.search(re.sub(_STRINGS, '""', node.head))) or any(map(_stops, inside))


def _bound(node: Node) -> str | None:
    found = _BINDING.match(node.head)
    return found and (found[1] or found[2])


def _is_harmless(added: Sequence[Node], before: Sequence[Node], after: Sequence[Node]) -> bool:
    """New statements may not stop the old ones, nor replace a test or a value that those use."""
    defined = {_bound(node) for node in (*before, *after) if node.head.startswith(("def ", "function "))}
    in_use = {_bound(node) for node in before} if after and not _ASSERTION.search(repr(added)) else set()
    taken = (defined | in_use) - {None, "_"}
    return not any(_stops(node) or _bound(node) in taken for node in added)


def _without_skips(old: Group, new: Group) -> Group:
    """Taking a skip mark off a test only makes it stricter."""
    return Group(tuple(mark for mark in old.nodes if mark in new.nodes or not _SKIP_MARK.search(mark.head)), False)


def _grew(old: Node, new: Node) -> bool:
    if new.head.endswith(" =") and new.groups and new.groups[0].nodes == (old,):
        return True  # a call whose result is now kept, to assert on it
    if old.head != new.head or len(old.groups) != len(new.groups):
        return False
    if old == new or _ASSERTION.match(old.head):
        return old == new
    groups = list(old.groups)
    if old.head.startswith("def ") and groups:
        groups[0] = _without_skips(groups[0], new.groups[0])
    return all(map(only_adds, groups, new.groups))


def only_adds(old: Group, new: Group) -> bool:
    """Whether every old statement is still there, in order, with nothing new that disarms it. Imports may change."""
    before, after = ([node for node in group.nodes if not _IMPORT.match(node.head)] for group in (old, new))
    if not old.open:
        return len(before) == len(after) and all(map(_grew, before, after))
    position = 0
    for index, node in enumerate(before):
        found = next((at for at in range(position, len(after)) if _grew(node, after[at])), None)
        if found is None or (
            found > position and not _is_harmless(after[position:found], before[:index], before[index:])
        ):
            return False
        position = found + 1
    return position == len(after) or _is_harmless(after[position:], before, ())
