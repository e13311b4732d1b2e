"""What the guard needs of the standard library, without the imports that would take longer than its whole verdict.

The hook starts afresh for each command. `typing`, `json`, `re`, `signal` and `functools` all load `collections` or
`enum` first, so the guard takes the same things from the C modules under them, or imports them only when it uses them.
"""

from _collections_abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from _json import make_scanner
from _operator import itemgetter

__all__ = [
    "Any",
    "Callable",
    "Collection",
    "Container",
    "Iterable",
    "Iterator",
    "Mapping",
    "NamedTuple",
    "NoReturn",
    "Sequence",
    "fnmatch",
    "partial",
    "re",
    "read_json",
    "signal",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    import fnmatch
    import re
    import signal
    from functools import partial
    from typing import Any, NamedTuple, NoReturn
else:
    import _signal as signal
    from _functools import partial

    Any = NoReturn = object

    class _ImportedOnUse:
        def __init__(self, module: str) -> None:
            self._module = module

        def __getattr__(self, name: str) -> object:
            setattr(self, name, value := getattr(__import__(self._module), name))
            return value

    fnmatch, re = _ImportedOnUse("fnmatch"), _ImportedOnUse("re")

    class NamedTuple(tuple):
        """As much of `typing.NamedTuple` as the guard uses: fields, defaults, methods and `_replace`."""

        def __init_subclass__(cls) -> None:
            cls._fields = tuple(cls.__annotations__)
            cls._defaults = {name: vars(cls)[name] for name in cls._fields if name in vars(cls)}
            for position, name in enumerate(cls._fields):
                setattr(cls, name, property(itemgetter(position)))

        def __new__(cls, *values: object, **named: object) -> "NamedTuple":
            rest, known = cls._fields[len(values) :], cls._defaults | named
            values += tuple(known[name] for name in rest if name in known)
            if len(values) != len(cls._fields) or named.keys() - rest:
                raise TypeError(f"{cls.__name__} has the fields {cls._fields}")
            return super().__new__(cls, values)

        def __getnewargs__(self) -> tuple[object, ...]:
            return tuple(self)

        def _replace(self, **changes: object) -> "NamedTuple":
            values = tuple(map(changes.pop, self._fields, self))
            return type(self)(*values, **changes)  # a name that is left over is refused there


class _Decoding:
    """The settings that `json.JSONDecoder` gives its scanner."""

    strict = True
    object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float

    def __init__(self, object_hook: Callable[[Any], Any] | None) -> None:
        self.object_hook = object_hook


def read_json(raw: bytes, object_hook: Callable[[Any], Any] | None = None) -> Any:
    """`json.loads`, which is left to deal with anything but plain, valid UTF-8."""
    try:
        text = raw.decode().rstrip(" \t\r\n")
        value, end = make_scanner(_Decoding(object_hook))(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except (ValueError, StopIteration, SystemError):  # the last, when it finds no `json` to take its error from
        pass
    import json

    return json.loads(raw, object_hook=object_hook)
