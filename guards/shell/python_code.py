"""What a piece of Python would do to files, processes and databases. Values are followed through plain assignments."""

import ast
import posixpath
import warnings

from guards.quick import Iterator
from guards.shell.effects import STARTERS, canonical, effects_of, returned_by
from guards.shell.model import DOWNLOAD, NAME, UNKNOWN, Call, Launch, words
from guards.shell.other_code import other_effects

# Lists, strings, streams and the project's own code use these names too, so they count only from known modules.
_NEEDS_MODULE = (STARTERS - {"execute"}) | words(
    "remove replace write read readlines copy move delete truncate foreach rm open"
)
_KNOWN_MODULES = words("os shutil subprocess pty io codecs gzip builtins requests httpx")
_FILE_MODULES = words("os shutil")
_PATH_METHODS = words("unlink rmdir writetext writebytes readtext readbytes open touch rename chmod")
_SUBJECT_KEYWORDS = ("args", "path", "file", "src", "dst", "url", "mode", "method", "dotenv_path")
_MAX_VALUE = 65536
_FILENAME = "<guarded code>"

# `catch_warnings` is not thread-safe, and the hook must stay silent about a bad escape in someone else's code.
warnings.filterwarnings("ignore", module=_FILENAME)


def python_effects(code: str, call: Call) -> list[Launch]:
    try:
        tree = ast.parse(code, _FILENAME)
    except (SyntaxError, ValueError):  # it may be for a newer Python, or hold a mark outside a string
        return list(other_effects(code, call))
    reader = _PythonReader(call)
    reader.visit(tree)
    return reader.effects


class _PythonReader(ast.NodeVisitor):
    def __init__(self, call: Call) -> None:
        self.effects: list[Launch] = []
        self._call = call
        self._values: dict[str, list[str]] = {}
        self._imported: dict[str, str] = {}
        self._origins: dict[str, str] = {}
        self._database: str | None = None

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        self._imported |= {alias.asname or alias.name: alias.name for alias in node.names}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self.visit_Import(node)
        self._origins |= {alias.asname or alias.name: node.module or "" for alias in node.names}

    def visit_Assign(self, node: ast.Assign) -> None:
        self.generic_visit(node)
        self._bind(node.targets[0], self._items(node.value))

    def visit_withitem(self, node: ast.withitem) -> None:
        self.generic_visit(node)
        self._bind(node.optional_vars, self._items(node.context_expr))

    def visit_For(self, node: ast.For) -> None:
        self._loop(node.target, node.iter, [*node.body, *node.orelse])

    def visit_ListComp(self, node: ast.ListComp) -> None:
        first, *others = node.generators
        self._loop(first.target, first.iter, [*first.ifs, *others, node.elt])

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        function, receiver = self._callee(node)
        args = list(self._arguments(node))
        if function == "chdir" and args:
            self._call = self._call.within(args[0])
        elif function == "connect" and self._module(node) in ("sqlite3", "duckdb") and args:
            self._database = args[0]
        elif function == "createengine" and args and args[0].startswith("sqlite://"):
            self._database = args[0].removeprefix("sqlite://")[1:] or ":memory:"
        elif function in _PATH_METHODS and receiver is not None:
            self._add(function, [receiver, *args], node)
        elif function not in _NEEDS_MODULE or self._module(node) in _KNOWN_MODULES:
            self._add(function, args, node)

    def _add(self, function: str, args: list[str], node: ast.Call) -> None:
        folder = next((self._value(keyword.value) for keyword in node.keywords if keyword.arg == "cwd"), None)
        self.effects.extend(effects_of(function, args, self._call.within(folder), database=self._database))

    def _loop(self, target: ast.expr, source: ast.expr, body: list[ast.AST]) -> None:
        self.visit(source)
        # Only a path can change the verdict from one turn to the next.
        items = self._items(source)
        for item in dict.fromkeys([*items[:1], *(each for each in items if each.startswith(("/", ".", "~")))]):
            self._bind(target, [item])
            for statement in body:
                self.visit(statement)

    def _bind(self, target: ast.expr | None, values: list[str]) -> None:
        if isinstance(target, ast.Name):
            self._values[target.id] = [value[:_MAX_VALUE] for value in values[:256]]

    def _module(self, node: ast.Call) -> str:
        """The module that the function comes from, as far as the code says."""
        match node.func:
            case ast.Name(id=name):
                return self._origins.get(name, "builtins")
            case ast.Attribute(value=ast.Name(id=name)):
                return self._imported.get(name, name)
            case ast.Attribute(value=ast.Call(func=ast.Name(id="__import__"), args=[module])):
                return self._value(module)
        return UNKNOWN

    def _callee(self, node: ast.Call) -> tuple[str, str | None]:
        """The function's name, and its receiver's value unless that is a module or a class."""
        if isinstance(node.func, ast.Name):
            return canonical(self._imported.get(node.func.id, node.func.id)), None
        if not isinstance(node.func, ast.Attribute):
            return "", None
        root = node.func.value
        while isinstance(root, ast.Attribute):
            root = root.value
        is_static = self._module(node) in _FILE_MODULES or (isinstance(root, ast.Name) and root.id not in self._values)
        return canonical(node.func.attr), None if is_static else self._value(node.func.value)

    def _arguments(self, node: ast.Call) -> Iterator[str]:
        for argument in [*node.args, *(each.value for each in node.keywords if each.arg in _SUBJECT_KEYWORDS)]:
            yield from self._items(argument)

    def _items(self, node: ast.expr) -> list[str]:
        match node:
            case ast.List(elts=elements) | ast.Tuple(elts=elements):
                return [self._value(element) for element in elements] or [NAME]
            case ast.Name(id=name):
                return self._values.get(name, [NAME])
            case ast.Call(func=ast.Attribute(attr="split", value=ast.Constant(value=str(text))), args=[]):
                return text.split() or [NAME]
            case ast.Call(func=ast.Attribute(attr="split", value=ast.Name(id="shlex")), args=[text_node]):
                return [self._value(text_node)]
        return [self._value(node)]

    def _value(self, node: ast.expr) -> str:
        """A value that cannot be followed counts as a name in the working folder."""
        match node:
            case ast.Constant(value=str(text)):
                return text.replace("\0", "")
            case ast.Name(id=name):
                return self._values.get(name, [NAME])[0]
            case ast.JoinedStr(values=parts):
                return "".join(map(self._value, parts))
            case ast.FormattedValue(value=inner):
                return self._value(inner)
            case ast.BinOp(op=ast.Add()):
                return self._value(node.left) + self._value(node.right)
            case ast.BinOp(op=ast.Div()):
                return posixpath.join(self._value(node.left), self._value(node.right))
            case ast.Subscript(value=ast.Attribute(attr="environ"), slice=key):
                return self._call.variable(self._value(key))
            case ast.Subscript(value=ast.Attribute(attr="argv"), slice=ast.Constant(value=int(index))):
                return "".join(self._call.args[index:][:1]) or NAME
            case ast.Attribute(attr="parent"):
                return inner_path if (inner_path := self._value(node.value)).endswith(NAME) else f"{inner_path}/.."
            case ast.Attribute(value=inner):
                return DOWNLOAD if DOWNLOAD in self._value(inner) else NAME
            case ast.Call():
                return self._result(node)
        return NAME

    def _result(self, node: ast.Call) -> str:
        function, receiver = self._callee(node)
        args = list(self._arguments(node))
        if function == "get" and ast.unparse(node.func).endswith("environ.get"):
            function = "getenv"
        elif function == "join" and receiver is not None:
            return receiver.join(args)
        return returned_by(function, args if receiver is None else [receiver, *args], self._call)
