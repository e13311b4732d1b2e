"""What a call starts in turn: the command behind a wrapper, the text given to a shell, the code in a one-liner."""

from itertools import dropwhile

from guards.quick import Callable, Container, Iterator, Sequence
from guards.shell import programs
from guards.shell.interpreters import LANGUAGES, run_by_interpreter
from guards.shell.model import NAME, UNKNOWN, Call, Launch, Script, UnreadableError, program_name, words
from guards.shell.options import split
from guards.shell.search import run_by_fd, run_by_find

_LAUNCHERS = programs.SHELLS | {*programs.WRAPPERS, *programs.RUNNERS, *LANGUAGES, "xargs", "find", "parallel", "flock"}
# Too common as subcommands and folder names to be taken for a program in the middle of a line.
_ORDINARY_WORDS = words("""
    at batch mail service install link patch init mount write wall sg time env exec go link format halt sync del trash
    watch split touch kill script ed ex sd db swap shutdown reboot passwd user http https port stack coverage op render
    pass now np salt surge code sdk eye god svc snap mas pear rq cbt solr crash snow exo
""")
_PACKAGE_MANAGER_WORDS = words("rm install link unlink patch init node env pkg")
_PROSE_OPTIONS = words("message title body text desc summary note comment prompt query pattern search grep name label")
_RUNNING_OPTIONS = words("exec run cmd command shell hook --on")
_LOADS_DOT_ENV = words("dotenv dotenvx env-cmd godotenv")
_GIT_COMMAND_VARIABLES = ("GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_PAGER", "GIT_SSH_COMMAND", "GIT_EXTERNAL_DIFF")


def launched_by(call: Call, watched: Container[str]) -> Iterator[Launch]:
    name = call.name
    if call.argv[0].startswith(("/bin/", "/usr/")) and not {"*", "?"}.isdisjoint(name):
        raise UnreadableError("it names a program by a glob")
    if name in programs.SCRIPT_OPTIONS:
        yield from _scripts_in_options(call, programs.SCRIPT_OPTIONS[name])
    if name in programs.ESCAPING:
        from guards.shell.typed import shell_escapes  # rare, and the hook starts afresh for each command

        yield from shell_escapes(call)
    if " " in call.argv[0] and not call.args:  # as in `bundle exec "a b"`: many wrappers give a lone word to a shell
        yield Script(call.argv[0], call, guessed=True)
    elif "/" in call.argv[0] and (text := call.read(call.argv[0])) != UNKNOWN:
        yield _by_first_line(call, text)
    elif name in programs.SHELLS:
        yield from _shell(call)
    elif name in LANGUAGES and (name != "bun" or split(call.args).has("-e --eval -p")):
        yield from run_by_interpreter(call)
    elif name in programs.WRAPPERS:
        yield _behind(call, call.args, programs.WRAPPERS[name])
    elif name in programs.RUNNERS:
        yield from _runner(call, watched)
    elif name in programs.CONTAINER_TOOLS:
        yield from _container(call)
    elif name in programs.JOINING:
        operands = split(call.args, programs.JOINING[name], leading=True).operands
        yield Script(" ".join(operands), call, guessed=True)
        if operands[1:] and program_name(operands[0]) in programs.SHELLS:  # `watch -x` keeps the words apart
            yield call.running(*operands)
    elif name in programs.EACH_A_SCRIPT:
        from guards.shell.typed import typed_lines

        yield from (Script(text, call, guessed=True) for text in typed_lines(call) if " " in text)
        yield from _looking_through(call, watched)
    elif name in _SPECIAL:
        yield from _SPECIAL[name](call)
    elif name not in programs.PLAIN and name not in watched and "lint" not in name:
        yield from _scripts_in_options(call, programs.GUESSED_SCRIPT_OPTIONS, watched)
        yield from _quoted_commands(call, watched)
        yield from _looking_through(call, watched)


def with_env_files(call: Call) -> Call:
    options = programs.env_file_options(call.name)
    files = split(call.args, options).values(options) or ([".env"] if call.name in _LOADS_DOT_ENV else [])
    return call._replace(env_files=(*call.env_files, *map(call.path, files))) if files else call


def _quoted_commands(call: Call, watched: Container[str]) -> Iterator[Script]:
    """An unknown tool may run an argument that reads like a command. To the project's own scripts it is data."""
    if "/" in call.argv[0] or "." in call.name:
        return
    for option, text in zip(call.argv, call.args, strict=False):
        if text.startswith("--") and "=" in text:
            option, _, text = text.partition("=")
        first, *rest = text.split() or [""]
        is_prose = option in ("-m", "-p", "-t", "-d") or any(word in option for word in _PROSE_OPTIONS)
        is_shell_like = any(word.startswith(("-", "/", "~", "$")) for word in rest)
        is_to_run = option == "--" or any(word in option.lower() for word in _RUNNING_OPTIONS)
        is_known = _is_worth_judging(first, watched) or first == "cd"
        if rest and is_known and not is_prose and (is_shell_like or is_to_run):
            yield Script(text, call, guessed=True)


def _scripts_in_options(call: Call, names: str, watched: Container[str] | None = None) -> Iterator[Script]:
    for text in split(call.args, names).values(names):
        if watched is None or any(_is_worth_judging(word, watched) for word in text.split()[:1]) or "&&" in text:
            yield Script(text, call, guessed=True)


def _is_worth_judging(word: str, watched: Container[str]) -> bool:
    name = program_name(word)
    is_program = "/" not in word or "bin/" in word or "." in name
    return is_program and (name in watched or name in _LAUNCHERS)


def _looking_through(call: Call, watched: Container[str]) -> Iterator[Call]:
    """An unknown program may be a wrapper, so the first known program among its arguments counts as run."""
    for position, arg in enumerate(call.args, start=1):
        is_set_apart = call.argv[position - 1] == "--"
        is_command = position < len(call.args) or arg.startswith("./")
        if _is_worth_judging(arg, watched) and (is_set_apart or (is_command and arg not in _ORDINARY_WORDS)):
            yield call.running(*call.argv[position:])
            return


def _by_first_line(call: Call, text: str) -> Launch:
    """A file that the same command line wrote."""
    shebang = text.partition("\n")[0].split() if text.startswith("#!") else []
    interpreter = next((word for word in map(program_name, shebang) if word in LANGUAGES), "sh")
    return call.running(interpreter, *call.argv)


def _shell(call: Call) -> Iterator[Launch]:
    args = ["-" + arg[1:] if arg in ("+o", "+O", "+e", "+x", "+u") else arg for arg in call.args]
    options = split(args, "-o -O --rcfile --init-file", leading=True)
    operands = tuple(options.operands)
    if options.has("-n --version"):
        return
    if options.has("-c --command") and operands:
        yield Script(operands[0], call, operands[1:])
    elif operands and not options.has("-s"):
        text = call.read(operands[0])
        reader = call._replace(stdin="") if text == call.stdin else call
        yield call.running(*operands) if text == UNKNOWN else Script(text, reader, operands, guessed=UNKNOWN in text)
    else:
        yield Script(call.stdin, call._replace(stdin=""), ("sh", *operands), guessed=UNKNOWN in call.stdin)


def _behind(call: Call, args: Sequence[str], valued: str) -> Call:
    options = split(args, valued, leading=True)
    rest, env = options.operands, dict(call.env)
    while rest and (rest[0] in ("-", "--") or "=" in rest[0] or rest[0].rstrip("smhd").replace(".", "").isdigit()):
        name, _, env[name] = rest.pop(0).partition("=")
    if call.name == "dotenv" and rest[:1] == ["run"]:
        return _behind(call, rest[1:], valued)
    return call.within(options.value(programs.FOLDER_OPTIONS)).running(*rest)._replace(env=env)


def _runner(call: Call, watched: Container[str]) -> Iterator[Call]:
    options = split(call.args, programs.RUNNER_OPTIONS, leading=True)
    call, operands = call.within(options.value(programs.FOLDER_OPTIONS)), options.operands
    if call.name == "pnpm" and options.value("-c") in ("exec", "dlx"):  # its -c takes no value
        operands = ["exec", *operands]
    skipped = {"workspace": 2, "tool": 1}.get("".join(operands[:1]), 0)
    subcommand, *rest = operands[skipped:] or [""]
    if subcommand in programs.RUNNERS[call.name].split():
        if call.name == "pnpm" and not {"-c", "--shell-mode"}.isdisjoint(call.args[:3]):
            yield call.running(" ".join(word for word in rest if word not in ("-c", "--shell-mode")))
        elif call.name in (
            "direnv",
            "nvm",
            "mise",
            "aws-vault",
            "go",
            "rustup",
        ):  # a folder or version comes first
            yield call.running(UNKNOWN, *rest)
        else:
            yield _behind(call, rest, programs.RUNNER_OPTIONS)
    elif call.name in ("pnpm", "yarn", "bun") and subcommand in watched and subcommand not in _PACKAGE_MANAGER_WORDS:
        yield call.running(subcommand, *rest)


def _container(call: Call) -> Iterator[Call]:
    rest = list(call.args)
    while operands := split(rest, programs.CONTAINER_OPTIONS, leading=True).operands:
        subcommand, *rest = operands
        if subcommand in ("run", "exec"):
            options = split(rest, programs.CONTAINER_OPTIONS, leading=True)
            image, *command = options.operands or [""]
            command = options.values("--entrypoint") + command
            # With no program named, the image's own runs; it usually has the image's name.
            program = [] if command and not command[0].startswith("-") else [image.partition(":")[0]]
            yield call.running(*program, *command)._replace(contained=True)
        if subcommand not in ("compose", "container"):
            return


def _batch(call: Call) -> Iterator[Launch]:
    from guards.shell.batches import run_by_parallel, run_by_xargs

    return run_by_xargs(call) if call.name == "xargs" else run_by_parallel(call)


def _flock(call: Call) -> Iterator[Call]:
    yield call.running(*split(call.args, "-w -E --timeout", leading=True).operands[1:])


def _nix(call: Call) -> Iterator[Call]:
    yield call.running(*list(dropwhile(lambda arg: arg not in ("-c", "--command"), call.args))[1:])


def _alias(call: Call) -> Iterator[Script]:
    yield from (Script(arg.partition("=")[2], call, guessed=True) for arg in call.args if "=" in arg)


def _git(call: Call) -> Iterator[Launch]:
    options = split(call.args, "-C -c", leading=True)
    call = call.within(options.value("-C"))
    texts = [call.variable(name) for name in _GIT_COMMAND_VARIABLES]
    for key, _, value in (setting.partition("=") for setting in options.values("-c")):
        texts += [value] if key.lower().endswith(("editor", "pager")) else []
    match options.operands:
        case ["rebase" | "difftool", *rest]:
            yield from _scripts_in_options(call.running("git", *rest), "-x --exec --extcmd")
        case ["bisect", "run", *rest]:
            yield call.running(*rest)
        case ["submodule", *rest] if "foreach" in rest:
            line = " ".join(split(rest[rest.index("foreach") + 1 :], leading=True).operands)
            yield Script(line, call.within(NAME), guessed=True)
    unset = call._replace(env=dict.fromkeys(_GIT_COMMAND_VARIABLES, UNKNOWN))
    yield from (Script(text, unset, guessed=True) for text in texts if " " in text)


_SPECIAL: dict[str, Callable[[Call], Iterator[Launch]]] = {
    **dict.fromkeys(("xargs", "parallel", "sem", "env_parallel", "rust-parallel"), _batch),
    "flock": _flock,
    "nix": _nix,
    "alias": _alias,
    "git": _git,
    "find": run_by_find,
    "fd": run_by_fd,
    "fdfind": run_by_fd,
}
