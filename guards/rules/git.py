"""Git: pushes, remotes, settings that run code, and the paths that it changes."""

from guards import paths
from guards.paths import Scope
from guards.quick import Iterator, Sequence
from guards.rules import access, blocks
from guards.rules.blocks import Block
from guards.rules.git_discards import VALUED, discards
from guards.rules.table import about, matches
from guards.shell.model import Call, words
from guards.shell.options import Options, split

PROGRAMS = words("git hub git-filter-repo bfg")

_GLOBAL_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env"
_PUSHES = """
    send-pack|http-push, subtree|lfs push, svn dcommit, p4 submit, flow ... publish, review
"""
_REMOTE_CHANGES = "remote add|remove|rm|rename|set-url|set-branches, submodule set-url"
_CHANGES_REPOSITORY = words("""
    add am apply checkout cherry-pick clean commit init merge mv pull rebase reset restore revert rm switch
""")
_CODE_KEYS = words("""
    hookspath fsmonitor sshcommand editor pager askpass helper external textconv cmd command driver clean smudge process
    program templatedir gitproxy uploadpack receivepack packobjectshook difffilter
""")
_CODE_SECTIONS = words("include includeif pager")
_REMOTE_KEYS = words("url pushurl insteadof pushinsteadof pushremote pushdefault mirror")
_INERT_PROGRAMS = ("", "cat", "true", "false", ":", "less")


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    if call.name in ("git-filter-repo", "bfg"):
        yield about(blocks.DISCARD, call)
    elif call.name in PROGRAMS or call.name.startswith("git-"):
        args = call.args if call.name in PROGRAMS else (call.name.removeprefix("git-"), *call.args)
        yield from _git(call, split(args, _GLOBAL_OPTIONS, leading=True), scope)


def _git(call: Call, leading: Options, scope: Scope) -> Iterator[Block]:
    line = leading.operands
    for key, value in _one_off_settings(call, leading):
        if not key.lower().endswith(("editor", "pager")):  # these are judged as the commands that they are
            yield from (about(block, call) for block in _setting(key, value, call, scope))
        if line and key == f"alias.{line[0]}":
            line = [*value.split(), *line[1:]]
    for folder in leading.values("-C"):
        call = call.within(folder)
    call = call.within(leading.value("--work-tree") or call.env.get("GIT_WORK_TREE"))
    if line and not leading.has("--help -h") and not split(line[1:], VALUED).has("--help -h"):
        yield from (about(block, call) for block in _subcommand(line, call, scope))
        yield from _config(line[1:], call, scope) if line[0] == "config" else _files(line, call, scope)


def _one_off_settings(call: Call, leading: Options) -> Iterator[tuple[str, str]]:
    for key, _, value in (setting.partition("=") for setting in leading.values("-c --config-env")):
        yield key, value
    for name in (*call.variables, *call.env):
        if name.startswith("GIT_CONFIG_KEY_"):
            yield call.variable(name), call.variable(name.replace("KEY", "VALUE"))


def _subcommand(line: Sequence[str], call: Call, scope: Scope) -> Iterator[Block]:
    is_push = line[0] == "push" and not split(line, "-o --push-option --repo").has("-n --dry-run")
    if is_push or matches(_PUSHES, line):
        yield blocks.PUSH
    elif matches(_REMOTE_CHANGES, line):
        yield blocks.REMOTE
    elif line[0] in ("send-email", "imap-send"):
        yield blocks.MESSAGE
    elif line[0].startswith("credential"):
        yield blocks.SECRETS
    elif matches("maintenance start|register", line):
        yield blocks.SYSTEM
    elif discards(line, call, scope) and not paths.is_temporary(call.cwd, scope):
        yield blocks.DISCARD


def _files(line: Sequence[str], call: Call, scope: Scope) -> Iterator[Block]:
    """The work tree and the paths that a subcommand changes."""
    subcommand, options = line[0], split(line[1:], f"{VALUED} --depth --branch --origin")
    operands = options.operands
    if subcommand in ("clone", "init") or (subcommand == "worktree" and operands[:1] == ["add"]):
        folders = operands[0 if subcommand == "init" else 1 :][:1] or ["."]
        yield from access.editing(call.path(folders[0]), scope)
    elif subcommand in _CHANGES_REPOSITORY and paths.relative_to(call.cwd, scope.workspace) is None:
        yield from access.editing(call.cwd, scope)
    elif subcommand in ("rm", "mv") and not options.has("--cached -n"):
        for path in map(call.path, operands[: -1 if subcommand == "mv" else None]):
            yield from (block for block in access.deleting(path, scope) if block.rule == blocks.PROTECTED.rule)
        yield from access.editing(call.path(operands[-1]), scope) if operands else ()


def _config(args: Sequence[str], call: Call, scope: Scope) -> Iterator[Block]:
    options = split(args, "-f --file --type --default")
    operands = options.operands
    if options.has("--get --get-all --get-regexp --get-urlmatch -l --list") or operands[:1] in (["get"], ["list"]):
        return
    removes = options.has("--unset --unset-all --remove-section --rename-section") or operands[:1] == ["unset"]
    key, *value = (operands[1:] if operands[:1] in (["set"], ["unset"]) else operands) or [""]
    if not (value or removes or options.has("-e --edit")):
        return
    yield from (about(block, call) for block in _setting(key, " ".join(value), call, scope))
    shared = {"--global": f"{call.variable('HOME')}/.gitconfig", "--system": "/etc/gitconfig"}
    for file in options.values("-f --file") + [file for option, file in shared.items() if options.has(option)]:
        yield from access.editing(call.path(file), scope)


def _setting(key: str, value: str, call: Call, scope: Scope) -> Iterator[Block]:
    section, name = key.lower().partition(".")[0], key.lower().rpartition(".")[2]
    if section in ("remote", "url", "branch") and name in _REMOTE_KEYS:
        yield blocks.REMOTE
    elif section == "alias":
        if value.startswith("!") or (value.strip() and any(_subcommand(value.split(), call, scope))):
            yield blocks.GIT_SETTINGS
    elif (name in _CODE_KEYS or section in _CODE_SECTIONS) and (value not in _INERT_PROGRAMS or name == "hookspath"):
        yield blocks.GIT_SETTINGS
