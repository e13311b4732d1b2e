"""Reads the owner's index, proxy and certificate settings, and parts them from their credentials."""

import base64
import configparser
import contextlib
import itertools
import json
import netrc
import os
import re
import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from guards import egress
from supervisor.errors import Problem

_PIP_PLACES = ("index-url", "extra-index-url", "find-links", "constraint")
_PIP_PLAIN = ("trusted-host", "no-index", "timeout", "default-timeout", "retries", "only-binary", "prefer-binary")
_UV_PLACES = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
_PLAIN = ("UV_INSECURE_HOST", "UV_INDEX_STRATEGY", "UV_HTTP_TIMEOUT", "GOPRIVATE", "GONOSUMDB", "GONOPROXY", "GOSUMDB")
_MOST_PAGES = 5000
_NPM_PLAIN = ("strict-ssl", "legacy-peer-deps", "ignore-scripts")
CARGO_CONFIG = "OWNERS_CARGO_CONFIG"  # the text of a config.toml, since no variable can name a mirror
CERTIFICATE_VARIABLES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT"),
    *("NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
)


@dataclass
class Indexes:
    """`env` and `folders` may enter the sandbox. `logins` and `proxies` stay with the proxy."""

    env: dict[str, str] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)
    addresses: list[str] = field(default_factory=list)
    certificates: list[str] = field(default_factory=list)
    logins: dict[str, str] = field(default_factory=dict, repr=False)
    proxies: dict[str, str] = field(default_factory=dict, repr=False)
    no_proxy: tuple[str, ...] = ()

    def admit(self, place: str) -> str:
        """Makes an address or a local path reachable, and returns it without its login."""
        label, place = re.findall(r"(?s)^([\w-]+=|sparse\+)?(.*)", place)[0]
        url = urlsplit(place)
        if url.scheme in ("http", "https"):
            place = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
            self.addresses.append(place)
            if login := egress.login_in(url):
                self.logins[place] = login
        elif url.scheme == "file" or place.startswith(("/", "~")):
            path = Path(unquote(url.path)).expanduser()
            self.folders += [path, *_linked_folders(path)]
            place = place if url.scheme else str(path)
        return f"{label}{place}"

    def add(self, variable: str, places: str) -> None:
        if places.strip():
            self.env[variable] = " ".join(map(self.admit, places.split()))


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def _linked_folders(index: Path) -> list[Path]:
    """The pages of an index on disk link to packages that lie elsewhere on it."""
    pages = [index] if index.suffix == ".html" else itertools.islice(index.glob("*/index.html"), _MOST_PAGES)
    links = (urljoin(page.as_uri(), link) for page in pages for link in re.findall(r'href="([^"#]+)', _text(page)))
    files = (Path(unquote(url.path)) for url in map(urlsplit, links) if url.scheme == "file")
    folders = sorted({file.parent for file in files if not file.is_relative_to(index)})
    # A large mirror spreads its packages over thousands of folders.
    return folders if len(folders) < 100 else [Path(os.path.commonpath(folders))]


def _config_folders(env: Mapping[str, str]) -> list[Path]:
    """Weakest first."""
    shared = env.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")
    return [Path(folder) for folder in (*shared, "/etc", env.get("XDG_CONFIG_HOME") or Path(env["HOME"], ".config"))]


def _prefixed(env: Mapping[str, str], prefix: str) -> dict[str, str]:
    named = ((name[len(prefix) :], value) for name, value in env.items() if name.lower().startswith(prefix))
    return {name if name.startswith("//") else name.lower().replace("_", "-"): value for name, value in named}


def _pip(indexes: Indexes, env: Mapping[str, str]) -> None:
    *shared, own = (folder / "pip/pip.conf" for folder in _config_folders(env))
    named = Path(env.get("PIP_CONFIG_FILE", ""))
    files = [*shared, Path("/etc/pip.conf"), Path(env["HOME"], ".pip/pip.conf"), own, named]
    parser = configparser.RawConfigParser(strict=False)
    for file in files if str(named) != os.devnull else ():
        parser.read_string(_text(file), str(file))
    sections = (parser[name] for name in ("global", "install") if name in parser)
    settings = {key.replace("_", "-"): value for section in sections for key, value in section.items()}
    for key, value in (settings | _prefixed(env, "pip_")).items():
        variable = f"PIP_{key.upper().replace('-', '_')}"
        if key in _PIP_PLACES:
            indexes.add(variable, value)
        elif key in _PIP_PLAIN:
            indexes.env[variable] = value
        elif key == "cert":
            indexes.certificates.append(value)
        elif key == "proxy" and value:
            indexes.proxies = {"http": value, "https": value} | indexes.proxies


def _uv(indexes: Indexes, env: Mapping[str, str]) -> None:
    settings: dict[str, Any] = {}
    for file in (*(folder / "uv/uv.toml" for folder in _config_folders(env)), Path(env.get("UV_CONFIG_FILE", ""))):
        settings |= tomllib.loads(_text(file))
    listed = settings.get("index", [])
    indexes.add("UV_DEFAULT_INDEX", settings.get("index-url", ""))
    indexes.add("UV_DEFAULT_INDEX", next((index["url"] for index in listed if index.get("default")), ""))
    indexes.add("UV_INDEX", " ".join(index["url"] for index in listed if not index.get("default")))
    for variable in _UV_PLACES:
        indexes.add(variable, env.get(variable, ""))
    for index in listed:
        stem = "UV_INDEX_" + re.sub(r"\W", "_", index.get("name", "")).upper()
        if password := env.get(f"{stem}_PASSWORD"):
            indexes.logins[indexes.admit(index["url"])] = egress.basic_login(env.get(f"{stem}_USERNAME", ""), password)
    # An owner who told only one of pip and uv about their index means it for both.
    own = indexes.env.get("UV_DEFAULT_INDEX") or indexes.env.get("UV_INDEX_URL")
    if own:
        indexes.env.setdefault("PIP_INDEX_URL", own)
    elif "PIP_INDEX_URL" in indexes.env:
        indexes.env["UV_DEFAULT_INDEX"] = indexes.env["PIP_INDEX_URL"]


def _npm_login(settings: Mapping[str, str], registry: str) -> str | None:
    bare = f"//{registry.partition('//')[2].rstrip('/')}/"
    scopes = {key.rpartition(":")[0] for key in settings if key.startswith("//")}
    for scope in sorted((scope for scope in scopes if bare.startswith(f"{scope.rstrip('/')}/")), key=len, reverse=True):
        if token := settings.get(f"{scope}:_authToken"):
            return f"Bearer {token}"
        if pair := settings.get(f"{scope}:_auth"):
            return f"Basic {pair}"
        if password := settings.get(f"{scope}:_password"):
            return egress.basic_login(settings.get(f"{scope}:username", ""), base64.b64decode(password).decode())
    return None


def _npm(indexes: Indexes, env: Mapping[str, str]) -> None:
    overrides = _prefixed(env, "npm_config_")
    prefix = Path(os.path.realpath(shutil.which("node") or "/usr/bin/node")).parent.parent
    files = (
        overrides.get("globalconfig") or prefix / "etc/npmrc",
        overrides.get("userconfig") or Path(env["HOME"], ".npmrc"),
    )
    text = "\n".join(_text(Path(file)) for file in files)
    text = re.sub(r"\$\{(\w+)\??\}", lambda match: env.get(match[1], ""), text)
    settings = dict(re.findall(r"""(?m)^[ \t]*([^#;=\s]+)[ \t]*=[ \t]*["']?(.*?)["']?[ \t\r]*$""", text)) | overrides
    for key, value in settings.items():
        if value and (key == "registry" or key.endswith(":registry")):
            registry = indexes.env[f"npm_config_{key}"] = indexes.admit(value)
            if login := _npm_login(settings, registry):
                indexes.logins[registry] = login
        elif key.startswith("//") and (login := _npm_login(settings, scope := f"https:{key.rpartition(':')[0]}")):
            indexes.logins.setdefault(scope, login)  # for a registry that only the project's own .npmrc names
        elif key in _NPM_PLAIN:
            indexes.env[f"npm_config_{key.replace('-', '_')}"] = value
        elif key == "cafile":
            indexes.certificates.append(value)
        elif key in ("proxy", "https-proxy") and "://" in value:
            indexes.proxies.setdefault("http" if key == "proxy" else "https", value)
    if own := indexes.env.get("npm_config_registry"):
        indexes.env |= dict.fromkeys(("YARN_NPM_REGISTRY_SERVER", "YARN_REGISTRY", "pnpm_config_registry"), own)


def _go(indexes: Indexes, env: Mapping[str, str]) -> None:
    saved = dict(re.findall(r"(?m)^(GO\w+)=(.*)$", _text(_config_folders(env)[-1] / "go/env")))
    settings = {**saved, **env}
    indexes.env |= {name: settings[name] for name in _PLAIN if name in settings}
    if settings.get("GOPROXY"):
        places = re.sub(r"[^,|]+", lambda place: indexes.admit(place[0]), settings["GOPROXY"])
        # Go dials a loopback address itself, in the sandbox. With a final dot it asks the proxy.
        indexes.env["GOPROXY"] = re.sub(r"//(localhost|127(\.\d+){3})(?![\w.-])", r"\g<0>.", places)


def _cargo_registries(files: list[dict[str, Any]], env: Mapping[str, str]) -> dict[str, dict[str, str]]:
    registries: dict[str, dict[str, str]] = {}
    for name, facts in (pair for file in files for pair in file.get("registries", {}).items()):
        registries.setdefault(name, {}).update(facts)
    for key, value in _prefixed(env, "cargo_registries_").items():
        name, _, fact = key.rpartition("-")
        known = next((each for each in registries if each.lower().replace("_", "-") == name), name)
        registries.setdefault(known, {})[fact] = value
    return {name: facts for name, facts in registries.items() if "index" in facts}


def _cargo(indexes: Indexes, env: Mapping[str, str]) -> None:
    folder = Path(env.get("CARGO_HOME") or Path(env["HOME"], ".cargo"))
    config, credentials = (
        tomllib.loads(_text(folder / name) or _text(folder / f"{name}.toml")) for name in ("config", "credentials")
    )
    registries, sources = _cargo_registries([config, credentials], env), config.get("source", {})
    settings: dict[tuple[str, ...], object] = {}
    for name, facts in registries.items():
        index = settings["registries", name, "index"] = indexes.admit(facts["index"])
        if token := facts.get("token"):
            indexes.logins[index.removeprefix("sparse+")] = token
            # Cargo will not ask without a token. The proxy puts the real one in its place.
            settings["registries", name, "token"] = "withheld"
            settings["registries", name, "credential-provider"] = "cargo:token"
    for name, facts in sources.items():
        if "registry" in facts:
            settings["source", name, "registry"] = indexes.admit(facts["registry"])
        if (mirror := facts.get("replace-with")) in registries or "registry" in sources.get(mirror, {}):
            settings["source", name, "replace-with"] = mirror
    quote = json.JSONEncoder(ensure_ascii=False).encode
    if settings:
        indexes.env[CARGO_CONFIG] = "".join(
            f"{'.'.join(map(quote, at))} = {quote(to)}\n" for at, to in settings.items()
        )
    http = config.get("http", {}) | _prefixed(env, "cargo_http_")
    indexes.certificates += [str(folder.parent / http["cainfo"])] if "cainfo" in http else []
    if http.get("proxy"):
        indexes.proxies = dict.fromkeys(("http", "https"), http["proxy"]) | indexes.proxies


def _netrc(indexes: Indexes, env: Mapping[str, str]) -> None:
    with contextlib.suppress(OSError, netrc.NetrcParseError):
        hosts = netrc.netrc(env.get("NETRC") or Path(env["HOME"], ".netrc")).hosts
        for address in indexes.addresses:
            if entry := hosts.get(urlsplit(address).hostname or ""):
                indexes.logins.setdefault(address, egress.basic_login(entry[0], entry[2] or ""))


def read(environment: Mapping[str, str]) -> Indexes:
    env = {"HOME": str(Path.home()), **environment}

    def either(name: str) -> str:
        return env.get(name) or env.get(name.upper(), "")

    proxies = {scheme: either(f"{scheme}_proxy") or either("all_proxy") for scheme in ("http", "https")}
    indexes = Indexes(
        certificates=[env[name] for name in CERTIFICATE_VARIABLES if env.get(name)],
        proxies={scheme: proxy for scheme, proxy in proxies.items() if proxy},
        no_proxy=tuple(either("no_proxy").replace(",", " ").split()),
    )
    for tool, reader in {"pip": _pip, "uv": _uv, "npm": _npm, "Go": _go, "Cargo": _cargo, "netrc": _netrc}.items():
        try:
            reader(indexes, env)
            for address in indexes.addresses:
                egress.origin(urlsplit(address))
        except (configparser.Error, ValueError, KeyError, TypeError, AttributeError):
            # The error's own text may quote a password.
            raise Problem(f"Your {tool} settings on this machine cannot be read. Check their syntax.") from None
    return indexes
