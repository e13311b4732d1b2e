"""Splits a program's arguments into options and operands, the way getopt does."""

from guards.quick import NamedTuple, Sequence


class Options(NamedTuple):
    given: list[tuple[str, str]]  # each option with its value, or with ""
    operands: list[str]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def abbreviates(self, name: str) -> bool:
        """Git and the GNU tools take any unambiguous start of a long option."""
        return any(len(option) > 3 and name.startswith(option) for option, _ in self.given)

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for option, value in self.given if option in wanted]

    def value(self, names: str) -> str | None:
        return next(reversed(self.values(names)), None)


def split(args: Sequence[str], valued: str = "", *, leading: bool = False) -> Options:
    """`valued` lists the options that take a value. With `leading`, options end at the first operand."""
    takes_value = valued.split()
    found = Options([], [])
    rest = iter(args)
    for arg in rest:
        if arg == "--":
            found.operands.extend(rest)
        elif arg == "-" or not arg.startswith("-"):
            found.operands.append(arg)
            found.operands.extend(rest if leading else ())
        else:
            *flags, (option, value) = _unbundle(arg, takes_value)
            found.given.extend((flag, "") for flag, _ in flags)
            if value is None:
                value = next(rest, "") if option in takes_value else ""
            found.given.append((option, value))
    return found


def _unbundle(arg: str, takes_value: list[str]) -> list[tuple[str, str | None]]:
    name, equals, value = arg.partition("=")
    if arg.startswith("--") or (len(name) > 2 and name in takes_value):
        return [(name, value if equals else None)]
    bundle: list[tuple[str, str | None]] = []
    for position, letter in enumerate(arg[1:], start=2):
        if f"-{letter}" in takes_value:
            return [*bundle, (f"-{letter}", arg[position:] or None)]
        bundle.append((f"-{letter}", None))
    return bundle
