"""Reading credentials: from files, from the environment, or from a tool that keeps them."""

from collections.abc import Iterator

from guards.paths import Scope
from guards.rules import access, blocks
from guards.rules.blocks import Block
from guards.rules.table import Table, about
from guards.shell import programs
from guards.shell.interpreters import LANGUAGES
from guards.shell.model import CREDENTIAL, ENVIRONMENT, Call, words
from guards.shell.options import split
from guards.shell.output import SEARCH_OPTIONS, searched_by

TABLES = (
    Table(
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
            "npm pnpm yarn": "token|login|adduser",
            "docker podman": "login",
            "rails": "credentials:show|credentials:edit",
            "getent": "shadow|gshadow",
        },
    ),
)

_COPIERS = words("cp rsync tar zip 7z 7za ditto")
_PROGRAM_FIRST = words("sed awk gawk mawk jq yq")
_NOT_FILES = "--exclude --ignore --ignore-pattern --exclude-dir --message --grep --title --body --filter -k"
_GIT_READERS = words("add show diff cat-file blame grep hash-object archive mv")
_SECRET_WORDS = ("token", "secret", "passw", "key", "credential", "aws", "auth")


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    if _prints_credential(call):
        yield about(blocks.SECRETS, call)
    if not call.contained:
        is_recursive = call.name in _COPIERS or call.name in programs.SEARCHERS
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


def _files_read(call: Call) -> list[str]:
    name = call.name
    if name in programs.NAME_ONLY or name in programs.SHELLS or name in (">", ">>", "eval", "rm", "xargs"):
        return []
    if name in programs.WRAPPERS or name in programs.RUNNERS:  # the program behind it is judged on its own
        return split(call.args, "--env-file -e -f").values("--env-file -e -f" if "env" in name[1:] else "--env-file")
    if name in programs.SEARCHERS:
        options = split(call.args, SEARCH_OPTIONS)
        return searched_by(call) + [glob for glob in options.values("-f -g --glob --include") if glob[:1] != "!"]
    if name == "git":
        operands = split(call.args, "-C -c -m -e -S -G").operands
        shows_content = operands and (operands[0] in _GIT_READERS or (operands[0] == "log" and "-p" in call.args))
        files = operands[2 if operands[:1] == ["grep"] else 1 :] if shows_content else []
        return [file.rpartition(":")[2] for file in files if not file.startswith((":!", ":^", ":("))]
    options = split(call.args, _NOT_FILES + (" -x" if name in ("zip", "diff") else ""))
    operands = options.operands[1:] if name in _PROGRAM_FIRST else options.operands
    values = [value for option, value in options.given if option not in f"{_NOT_FILES} -x".split()]
    return [file for text in operands + values if name not in LANGUAGES or "(" not in text for file in _files_in(text)]


def _files_in(argument: str) -> list[str]:
    """The paths in `if=PATH`, `field=@PATH` and `PATH:/mounted`. A sentence or a URL is not a path."""
    if argument.startswith(("http://", "https://")) or "\n" in argument or (" " in argument and argument[0] != "/"):
        return []
    path = argument.removeprefix("file://").rpartition("=")[2].lstrip("@<").partition(":")[0]
    return [path] if path else []
