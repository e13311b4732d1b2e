"""Reading credentials: from files, from the environment, or from a tool that keeps them."""

from guards.paths import Scope
from guards.quick import Iterator
from guards.rules import access, blocks
from guards.rules.blocks import Block
from guards.rules.table import PatternTable, about
from guards.shell import programs
from guards.shell.interpreters import LANGUAGES
from guards.shell.model import CREDENTIAL, ENVIRONMENT, UNKNOWN, Call, by_program, words
from guards.shell.options import split
from guards.shell.output import SEARCH_OPTIONS, searched_by

TABLES = (
    PatternTable(
        blocks.SECRETS,
        {
            "gh glab": "auth token|login|logout|refresh, auth status -t|--show-token",
            "aws": """
                secretsmanager get-secret-value|batch-get-secret-value, ssm get-param* --with-decryption, kms decrypt,
                configure get|set|export-credentials, ecr get-login*, sts get-session-token|assume-role
            """,
            "gcloud": "... print-access-token|print-identity-token|get-credentials, secrets versions access",
            "az": "account get-access-token, keyvault secret show|download, ... keys|credential list|show",
            "kubectl oc k": "get secret|secrets|secret/*|secrets/*, config view --raw|--flatten, whoami -t",
            "vault bao": "read|write|login, kv get|put|patch|delete, token create|lookup, print token",
            "op bw lpass rbw": "read|get|show|export|inject, item|document get",
            "pass gopass": "!ls|list|find",
            "doppler infisical": "secrets|export",
            "sops": "-d|--decrypt, decrypt|edit|exec-env",
            "ansible-vault": "view|decrypt|edit",
            "gpg": "--export-secret-keys|--export-secret-subkeys",
            "security": "find-generic-password|find-internet-password|dump-keychain|export",
            "secret-tool keyring": "lookup|search|store|get|set",
            "heroku": "auth:token|config|config:get",
            "fly flyctl": "auth token",
            "vercel": "env pull",
            "npm pnpm yarn": "token !list|ls, login|adduser|logout, npm login|logout",
            "docker podman": "login|logout",
            "cargo": "login|logout",
            "gem": "signin|signout",
            "rails": "credentials:show|credentials:edit",
            "getent": "shadow|gshadow",
        },
    ),
)

_COPIERS = words("cp rsync tar zip 7z 7za ditto")
_JUDGED_ELSEWHERE = words("> >> eval rm xargs venv virtualenv")
_PROGRAM_FIRST = words("sed awk gawk mawk jq yq")
_FILTERS = words("perl ruby")
_NOT_FILES = "--jq --exclude --ignore --ignore-pattern --exclude-dir --message --grep --title --body --filter -k"
_OWN_NOT_FILES = by_program({"zip diff": "-x", "sed perl ruby": "-e"})
_GIT_READERS = words("add show diff cat-file blame grep hash-object archive mv")
_SECRET_WORDS = ("token", "secret", "passw", "key", "credential", "aws", "auth")


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    if _prints_credential(call):
        yield about(blocks.SECRETS, call)
    if _prints_environment(call):
        for file in call.env_files:
            yield from access.reading(file, scope)
    if not call.contained:
        is_recursive = call.name in _COPIERS or call.name in programs.SEARCHERS
        if call.name == "git":  # history may hold a real secret by the same name, and a dummy is not for committing
            scope = scope._replace(cloned=None)
        for text in _files_read(call):
            yield from (access.reading_tree if is_recursive else access.reading)(call.path(text), scope)


def _prints_credential(call: Call) -> bool:
    if call.name in ("echo", "printf"):
        return any(CREDENTIAL in arg for arg in call.args)
    if call.name == "printenv":
        return any(CREDENTIAL in call.variable(name) for name in call.args)
    if call.name in programs.SEARCHERS and ENVIRONMENT in call.stdin and not split(call.args).has("-v -c -q"):
        return any(word in arg.lower() for arg in call.args for word in _SECRET_WORDS)
    return False


def _prints_environment(call: Call) -> bool:
    """Env files may be handed to a program, but not to one that shows what is in them."""
    operands = split(call.args, f"{programs.CONTAINER_OPTIONS} {programs.env_file_options(call.name)}").operands
    if call.name in programs.CONTAINER_TOOLS:
        is_quiet = split(call.args).has("-q --quiet --services --volumes --images --profiles --no-interpolate")
        return not {"config", "convert"}.isdisjoint(operands[:2]) and not is_quiet
    if call.name in ("dotenv", "dotenvx"):
        return operands[:1] in (["get"], ["list"], ["set"], ["unset"], ["decrypt"]) or call.args[-2:-1] == ("-p",)
    if call.name in LANGUAGES:
        return any(mark in arg for arg in call.args for mark in ("process.env", "os.environ", "Bun.env", "Deno.env"))
    if call.name in ("echo", "printf"):
        return any(UNKNOWN in arg for arg in call.args)
    return call.name == "printenv" or (call.name in ("env", "set", "export", "declare") and not operands)


def _files_read(call: Call) -> list[str]:
    name = call.name
    if name in programs.NAME_ONLY or name in programs.SHELLS or name in _JUDGED_ELSEWHERE:
        return []
    if name in programs.WRAPPERS or name in programs.RUNNERS or name in LANGUAGES.keys() - _PROGRAM_FIRST - _FILTERS:
        return []  # the program behind it is judged on its own
    if name == "ssh-keygen" and split(call.args, "-f -E -F").has("-l -L -F -B"):  # a fingerprint gives nothing away
        return []
    if name == "ssh":  # judged as a remote shell, unless it only prints its settings
        return []
    if name in programs.SEARCHERS:
        globs = split(call.args, SEARCH_OPTIONS).values("-f -g --glob --include")
        return searched_by(call) + [glob for glob in globs if not glob.startswith("!")]
    if name == "git":
        return _read_by_git(call)
    return [file for argument in _possible_files(call) for file in _files_in(argument)]


def _read_by_git(call: Call) -> list[str]:
    subcommand, *operands = split(call.args, "-C -c -m -e -S -G").operands or [""]
    if subcommand not in _GIT_READERS and not (subcommand == "log" and "-p" in call.args):
        return []
    files = operands[1:] if subcommand == "grep" and "-e" not in call.args else operands
    return [file.rpartition(":")[2] for file in files if not file.startswith((":!", ":^", ":("))]


def _possible_files(call: Call) -> list[str]:
    """Every argument, but for patterns, exclusions and program text."""
    not_files = f"{_NOT_FILES} {_OWN_NOT_FILES.get(call.name, '')} {programs.env_file_options(call.name)}"
    options = split(call.args, not_files)
    program_is_first = call.name in _PROGRAM_FIRST and not options.has("-e")
    values = [value for option, value in options.given if option not in not_files.split()]
    return options.operands[program_is_first:] + values


def _files_in(argument: str) -> list[str]:
    """The paths in `if=PATH`, `field=@PATH` and `PATH:/mounted`. A sentence or a URL is not a path."""
    if argument.startswith(("http://", "https://")) or "\n" in argument or (" " in argument and argument[0] != "/"):
        return []
    path = argument.removeprefix("file://").rpartition("=")[2].lstrip("@<").partition(":")[0]
    return [path] if path else []
