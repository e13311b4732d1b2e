"""Where a path lies, and whether it is protected or secret. Judged by text, so globs count for what they may match."""

import os

from guards.quick import Collection, Iterable, NamedTuple
from guards.shell.model import NAME, UNKNOWN, glob_matches, words


class Scope(NamedTuple):
    """Where a command runs, and what the owner added to the rules."""

    workspace: str
    home: str
    cwd: str
    blocked: tuple[str, ...] = ()  # command prefixes, such as "make deploy"
    protected: tuple[str, ...] = ()  # globs or folders, relative to the workspace
    follow_links: bool = False  # also judge where the symbolic links on this machine lead
    on_disk: str | None = None  # where this machine keeps the workspace, if the guard may look at it
    # Set only in a disposable clone with no network: every path that came with it, relative to the workspace.
    cloned: frozenset[str] | None = None


TEMP_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/private/tmp")

_SECRET_NAMES = words("""
    .env .envrc .netrc _netrc .pgpass .my.cnf .mylogin.cnf .pypirc .git-credentials .htpasswd .vault-token .vault_pass
    .s3cfg .boto .dockercfg .dev.vars .secrets id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk master.key
    credentials.json .credentials.json credentials.toml credentials.tfrc.json application_default_credentials.json
    secrets.json secrets.yml secrets.yaml secrets.toml secrets.env kubeconfig terraform.tfstate
""")
_SECRET_GLOBS = words("""
    .env.* .env-* .env_* *.env id_rsa_* id_ed25519_* service-account*.json service_account*.json serviceAccount*.json
    client_secret*.json *.kdbx secret*.tfvars ssh_host_*_key
""")
_KEY_GLOBS = words("*.key *.p12 *.pfx *.jks *.keystore *.ppk *.pem")
_SECRET_FOLDERS = words(".ssh .aws .gnupg .kube .azure .password-store")
_SECRET_SYSTEM_PATHS = words("""
    /etc/shadow* /etc/gshadow* /etc/sudoers* /etc/ssl/private /etc/kubernetes/*.conf /proc/*/environ /run/secrets
    /var/run/secrets
""")
_SECRET_HOME_PATHS = words("""
    .npmrc .yarnrc.yml .docker .config/gh .config/hub .config/glab-cli .config/gcloud .config/doctl .config/op .oci .fly
    .config/rclone .config/sops .config/git/credentials .config/pypoetry/auth.toml .cargo/credentials .gem/credentials
    .m2/settings.xml .gradle/gradle.properties .composer/auth.json .config/composer/auth.json .terraformrc .claude.json
    .codex/auth.json .cache/huggingface/token .huggingface/token .local/share/keyrings Library/Keychains .mozilla
    .config/google-chrome .config/chromium .bash_history .zsh_history .psql_history .config/netlify .pulumi .kaggle
""")
_TEMPLATE_WORDS = words("example examples sample template tmpl tpl dist defaults default schema pub md txt ts js py")
_PUBLIC_KEY_WORDS = ("cert", "chain", "pub", "bundle", "crt", "csr")
_SAMPLE_FOLDERS = words("test tests testdata fixtures __fixtures__ __tests__ spec examples")
_SECRET_SAMPLES = (".env", ".env.local", ".env.production", ".netrc", "id_rsa", "id_ed25519", ".ssh", ".aws")


def is_secret_file(path: str) -> bool:
    """Whether a file or folder is, by its name, one that holds credentials."""
    *folders, name = path.rstrip("/").split("/")
    if name.endswith(".pub") or name in ("known_hosts", "process.env", "import.meta.env"):
        return False
    if not _SECRET_FOLDERS.isdisjoint([*folders, name]) or name in _SECRET_NAMES:
        return True
    if path.startswith(("/etc/", "/proc/", "/run/", "/var/")) and _matches(path, _SECRET_SYSTEM_PATHS):
        return True
    if is_glob(name) and len(name.strip("*?[].")) > 1 and any(glob_matches(each, name) for each in _SECRET_SAMPLES):
        return True
    if _is_template(name):
        return False
    return _matches(name, _SECRET_GLOBS) or (_matches(name, _KEY_GLOBS) and _is_real_key(path, name))


def is_secret(path: str, scope: Scope) -> bool:
    """`is_secret_file`, and the logins that tools keep under the home folder."""
    if is_temporary(path, scope):  # whatever put a real secret there was judged when it read it
        return False
    in_home = [each for each in _lineage(relative_to(path, scope.home) or "") if each.strip("*")]
    if any(glob_matches(login, each) for each in in_home for login in _SECRET_HOME_PATHS):
        return True
    return is_secret_file(path) and not is_made_by_agent(path, scope)


def is_made_by_agent(path: str, scope: Scope) -> bool:
    """In a disposable clone, whatever did not come with it. A glob counts only if it matches nothing that did."""
    inside = relative_to(path, scope.workspace)
    if scope.cloned is None or not inside or inside.partition("/")[0] == ".git":
        return False
    glob = inside.replace(f"{NAME}/", "*").replace(NAME, "*").replace(UNKNOWN, "*")
    if is_glob(glob):
        return not any(glob_matches(each, glob) and not _is_template(each) for each in scope.cloned)
    real = inside
    if scope.on_disk:  # a link may be another name for something that came with the clone
        real = relative_to(os.path.realpath(os.path.join(scope.on_disk, inside)), scope.on_disk) or ""
    return bool(real) and scope.cloned.isdisjoint((inside, real))


def on_disk(path: str, scope: Scope) -> str | None:
    """Where to look at a path of the workspace, if the guard may."""
    inside = relative_to(path, scope.workspace)
    return None if scope.on_disk is None or inside is None else os.path.join(scope.on_disk, inside)


def is_protected(relative_path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern matches the path or a folder above it. `*` also matches `/`."""
    return _matches(relative_path.removeprefix("./"), [form for each in patterns for form in _forms(each)])


def reaches_protected(relative_path: str, patterns: Iterable[str]) -> bool:
    """Whether the path, which may be a glob, names a protected path or a folder above one."""
    parts = relative_path.replace(UNKNOWN, "*").split("/")
    return any(
        all(glob_matches(theirs, ours) for ours, theirs in zip(parts, form.split("/"), strict=False))
        for pattern in patterns
        for form in _forms(pattern)
    )


def relative_to(path: str, folder: str) -> str | None:
    """The rest of `path` below `folder`: empty for the folder itself, None for a path elsewhere."""
    prefix = folder.rstrip("/") + "/"
    return (path + "/").removeprefix(prefix).rstrip("/") if (path + "/").startswith(prefix) else None


def may_contain(glob: str, path: str) -> bool:
    """Whether `glob` may name `path` or a folder above it."""
    ours, theirs = glob.rstrip("/").replace(UNKNOWN, "*").split("/"), path.split("/")
    return len(ours) <= len(theirs) and all(map(glob_matches, theirs, ours))


def is_temporary(path: str, scope: Scope) -> bool:
    """Below a temp folder, and neither in nor above a workspace or home folder that lies there."""
    if not any(relative_to(path, folder) for folder in TEMP_FOLDERS):
        return False
    owned = (scope.workspace, scope.home)
    return not any(relative_to(path, folder) is not None or may_contain(path, folder) for folder in owned)


def is_ours(path: str, scope: Scope) -> bool:
    """In the workspace or the temp folder."""
    return relative_to(path, scope.workspace) is not None or path in TEMP_FOLDERS or is_temporary(path, scope)


def without_found_folders(path: str) -> str:
    """The path if `find` matched directly in its starting folder, with no folders between."""
    return path.replace(f"{NAME}/", "")


def _is_template(path: str) -> bool:
    return not _TEMPLATE_WORDS.isdisjoint(path.rpartition("/")[2].replace("-", ".").replace("_", ".").split("."))


def _is_real_key(path: str, name: str) -> bool:
    is_public = name.startswith(("ca.pem", "ca-")) or any(word in name.lower() for word in _PUBLIC_KEY_WORDS)
    is_sample = not _SAMPLE_FOLDERS.isdisjoint(path.split("/")) or path.startswith(("/tmp/", "/etc/ssl/certs/"))
    return not (is_public or is_sample or name.startswith("."))


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def _forms(pattern: str) -> set[str]:
    clean = pattern.removeprefix("./").strip("/").removesuffix("/**")
    return {clean, clean.replace("**/", "")} - {""}


def _lineage(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(1, len(parts) + 1)]


def _matches(path: str, globs: Collection[str]) -> bool:
    return any(glob_matches(each, glob) for each in _lineage(path) for glob in globs)
