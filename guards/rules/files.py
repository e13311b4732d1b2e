"""Which paths each program deletes or writes."""

import posixpath

from guards import paths
from guards.paths import Scope
from guards.quick import Callable, Iterable, Iterator
from guards.rules.access import Access, deleting, editing, writing
from guards.rules.blocks import Block
from guards.rules.network import is_remote_path
from guards.shell.model import UNKNOWN, Call, by_program, words
from guards.shell.options import split
from guards.shell.output import DOWNLOADERS, saved_by

Touches = Iterator[tuple[Access, str]]

# Programs that change every operand, each with its options that take a value.
_DELETERS = by_program(
    {"rm grm rmdir unlink srm wipe trash trash-put rimraf del del-cli premove Remove-Item": "", "shred": "-n -s"}
)
_OVERWRITERS = by_program({"> sponge": "", "truncate": "-s -r --size", "fallocate": "-l -o"})
_EDITORS = by_program(
    {
        ">> tee dos2unix unix2dos ed nano emacs black isort rustfmt mkfifo": "",
        "touch": "-d -t -r",
        "vi vim nvim ex": "-c -u",
    }
)
_COMPRESSORS = words("gzip gunzip bzip2 bunzip2 xz unxz pigz")

# Programs that edit their operands when given one of these options.
_IN_PLACE = by_program(
    {
        "sed gsed perl ruby awk gawk yq clang-format autopep8": "-i --in-place --inplace",
        "prettier gofmt goimports shfmt": "-w --write",
        "eslint ruff": "--fix",
    }
)
_CODE_FIRST = words("sed gsed perl ruby awk gawk yq")

# With one of these options, a program that usually writes only reports.
_LOOKING = by_program(
    {
        "ssh-keygen": "-l -L -F -B -y -e",
        "black isort rustfmt": "--check --check-only --diff",
        "make rename": "-n --dry-run --just-print --no-act",
        "rclone": "-n --dry-run",
        "del del-cli": "--dry-run",
    }
)

# Options that name where a program writes.
_ANY_OUTPUT = "--output --out --outfile --out-file --output-file --outdir --out-dir --outDir --output-dir --target-dir"
_OUTPUTS = by_program(
    {
        "sort gcc g++ cc clang rustc go pandoc shuf iconv zstd dotnet gpg": "-o",
        "unzip": "-d",
        "7z 7za 7zz": "-o",
        "openssl": "-out -keyout",
        "ssh-keygen pg_dump": "-f --file",
        "pip": "-t --target --prefix --root",
        "cmake cargo": "--prefix --root",
        "restic": "-t --target",
        "cpio": "-D --directory",
    }
)


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    for access, text in _touched(call, scope):
        if text:
            yield from access(call.path(text), scope)
        if access is deleting and text.endswith("/"):  # `link/` is the folder that the link leads to
            yield from editing(call.path(text), scope)


def _touched(call: Call, scope: Scope) -> Touches:
    name = call.name
    if _only_looks(call):
        return
    for table, access in ((_DELETERS, deleting), (_OVERWRITERS, writing), (_EDITORS, editing)):
        if name in table:
            yield from _each(access, split(call.args, table[name]).operands)
    if name in _IN_PLACE:
        yield from _in_place(call)
    if name in _COMPRESSORS and not split(call.args).has("-c -t -l --stdout --test --list"):
        yield from _each(editing, split(call.args).operands)
    if name in DOWNLOADERS:
        yield from _each(editing, saved_by(call))
    if name == "mv":
        yield from _moved_away(call, scope)
    if name in _SPECIAL:
        yield from _SPECIAL[name](call)
    if name not in ("echo", "printf"):
        outputs = f"{_ANY_OUTPUT} {_OUTPUTS.get(name, '')}"
        yield from _each(editing, _outputs(call, outputs))


def _outputs(call: Call, names: str) -> list[str]:
    """An output path starts from the folder that the tool is told to work in."""
    options = split(call.args, f"{names} --cwd")
    folder = options.value("--cwd") or ("".join(options.operands[1:2]) if call.name == "wasm-pack" else "")
    return [posixpath.join(folder, path) for path in options.values(names) if "/" in path]


def _only_looks(call: Call) -> bool:
    return call.name in _LOOKING and split(call.args, "-f -E -C").has(_LOOKING[call.name])


def _each(access: Access, texts: Iterable[str]) -> Touches:
    return ((access, text) for text in texts)


def _in_place(call: Call) -> Touches:
    code_options = "-e -f --expression --file" + (" -E -M" if call.name == "perl" else "")
    args = ["-i" if arg.startswith("-i.") else arg for arg in call.args if arg not in ("", "inplace")]
    options = split(args, f"{code_options} -v -F")
    if options.has(_IN_PLACE[call.name]):
        code_is_first = call.name in _CODE_FIRST and not options.has(code_options)
        yield from _each(editing, options.operands[code_is_first:])


def _sources_and_destination(call: Call) -> tuple[list[str], str]:
    valued = {"install": "-m -o -g", "rsync": "-e -f --exclude --include --filter --exclude-from"}.get(call.name, "")
    options = split(call.args, valued if call.name == "rsync" else f"{valued} -t --target-directory")
    folder = options.value("-t --target-directory")
    if folder or len(options.operands) < 2:
        return options.operands, folder or "."
    return options.operands[:-1], options.operands[-1]


def _copy(call: Call) -> Touches:
    sources, destination = _sources_and_destination(call)
    if call.name == "install" and split(call.args).has("-d"):
        yield from _each(editing, [*sources, destination])
        return
    yield writing, destination
    names = (posixpath.basename(source) for source in sources)
    yield from _each(editing, (f"{destination}/{name}" for name in names if name.strip(".*") and name != ".git"))


def _moved_away(call: Call, scope: Scope) -> Touches:
    sources, destination = _sources_and_destination(call)
    stays_inside = paths.relative_to(call.path(destination), scope.workspace) is not None
    for source in sources:
        is_rearranging = stays_inside and (source.endswith("*") or source.startswith(UNKNOWN))
        yield editing if is_rearranging else deleting, source


def _rsync(call: Call) -> Touches:
    sources, destination = _sources_and_destination(call)
    options = split(call.args)
    if options.has("-n --dry-run --list-only") or is_remote_path(destination):
        return
    yield from _copy(call)
    if any(option.startswith("--del") for option, _ in options.given):
        folders = ("" if source.endswith("/") else posixpath.basename(source) for source in sources)
        yield from _each(deleting, (posixpath.join(destination, folder, "*") for folder in folders))
    if options.has("--remove-source-files"):
        yield from _each(deleting, sources)


def _tar(call: Call) -> Touches:
    first, *rest = call.args or [""]
    options = split([first if first.startswith("-") else f"-{first}", *rest], "-f -C --file --directory --exclude")
    folder = options.value("-C --directory") or "."
    if options.has("-x --extract --get") and not options.has("-O --to-stdout"):
        yield editing, folder
    elif options.has("-c -r -u --create --append"):
        yield from _each(editing, [archive for archive in options.values("-f --file") if archive != "-"])
    if options.has("--remove-files"):
        yield from _each(deleting, (posixpath.join(folder, operand) for operand in options.operands))


def _zip(call: Call) -> Touches:
    options = split(call.args, "-x -i")
    yield from _each(editing, options.operands[:1])
    yield from _each(deleting, options.operands[1:] if options.has("-m --move") else [])


def _unzip(call: Call) -> Touches:
    yield from _each(editing, [] if split(call.args).has("-l -p -t -d -Z -v") else ["."])


def _patch(call: Call) -> Touches:
    options = split(call.args, "-p -i -d -o --directory")
    if not options.has("--dry-run"):
        yield editing, posixpath.join(options.value("-d --directory") or ".", *options.operands[:1])


def _assigned_paths(*names: str) -> Callable[[Call], Touches]:
    def touched(call: Call) -> Touches:
        assignments = (arg.partition("=") for arg in call.args if call.name == "dd" or "install" in call.args)
        yield from _each(writing, [value for name, _, value in assignments if name in names][:1])

    return touched


def _after(subcommands: str, access: Access, count: int | None = None) -> Callable[[Call], Touches]:
    def touched(call: Call) -> Touches:
        first, *rest = split(call.args).operands or [""]
        yield from _each(access, rest[:count] if first in subcommands.split() else [])

    return touched


_SPECIAL: dict[str, Callable[[Call], Touches]] = {
    **dict.fromkeys(("cp", "mv", "ln", "install", "ditto"), _copy),
    **dict.fromkeys(("tar", "bsdtar", "gtar"), _tar),
    **dict.fromkeys(("7z", "7za", "7zz"), _after("a u d", editing, 1)),
    "rsync": _rsync,
    "zip": _zip,
    "unzip": _unzip,
    "patch": _patch,
    "dd": _assigned_paths("of"),
    "make": _assigned_paths("DESTDIR", "PREFIX", "prefix"),
    "gio": _after("trash remove", deleting),
    "rclone": _after("purge delete", deleting),
    "sd": lambda call: _each(editing, split(call.args).operands[2:]),
    "rename": lambda call: _each(editing, split(call.args).operands[1:]),
}

PROGRAMS = frozenset({*_DELETERS, *_OVERWRITERS, *_EDITORS, *_COMPRESSORS, *_SPECIAL, "sed"}) - {">", ">>"}
