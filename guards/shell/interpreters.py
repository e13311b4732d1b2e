"""Finds the code or the script that an interpreter is given."""

from guards.quick import Iterator
from guards.shell.model import DOWNLOAD, ENCODED, UNKNOWN, Call, Launch, by_program
from guards.shell.options import split

# Each interpreter's options that take code.
LANGUAGES = by_program(
    {
        "python pypy ipython py": "-c",
        "node nodejs tsx ts-node bun deno zx": "-e -p --eval --print",
        "ruby lua luajit Rscript julia elixir groovy osascript": "-e",
        "perl": "-e -E",
        "php": "-r",
        "awk gawk mawk": "",
    }
)
_VALUED = by_program(
    {
        "python pypy ipython py": "-m -W -X",
        "node nodejs tsx ts-node bun": "-r --require --import --loader --input-type --env-file",
        "ruby": "-r -I",
        "perl": "-M -I",
        "php": "-d -S -t",
        "awk gawk mawk": "-F -v -f -i",
    }
)


def run_by_interpreter(call: Call) -> Iterator[Launch]:
    inline = LANGUAGES[call.name]
    args = call.args[1:] if call.name == "deno" and call.args[:1] == ("run",) else call.args
    options = split(args, f"{inline} {_VALUED.get(call.name, '')}", leading=True)
    script, *rest = options.operands or ["-"]
    if (module := options.value("-m")) and inline == "-c":
        position = next(at for at, arg in enumerate(args) if arg.endswith(module))
        yield call.running(module, *args[position + 1 :])
    elif options.has(inline):
        yield from _effects("\n".join(options.values(inline)), call.running(call.argv[0], "-", *options.operands))
    elif not inline:
        yield from _effects(script, call)
    elif call.name == "deno" and script == "eval":
        yield from _effects("\n".join(rest), call)
    elif (code := call.read(script)).startswith((DOWNLOAD, ENCODED)) or (call.name == "deno" and "://" in script):
        yield call.running(DOWNLOAD)
    elif code != UNKNOWN:
        yield from _effects(code, call.running(call.argv[0], script, *rest))
    else:
        yield call.running(script, *rest)


def _effects(code: str, call: Call) -> Iterator[Launch]:
    # Imported on demand: most commands hold no code, and the hook starts afresh for each.
    if code.startswith((DOWNLOAD, ENCODED)):
        yield call.running(DOWNLOAD)
    elif LANGUAGES[call.name] == "-c":
        from guards.shell.python_code import python_effects

        yield from python_effects(code, call._replace(stdin=""))
    else:
        from guards.shell.other_code import other_effects

        yield from other_effects(code, call._replace(stdin=""))
