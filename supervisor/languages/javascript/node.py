"""Finds a project's Node and its package manager."""

import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from supervisor.languages.toolchain import BIN, DEPENDENCIES, Needs, Toolchain, ask_for_path, narrowly


def _package_manager(needs: Needs, name: str) -> str:
    """The npm package that holds the version of pnpm or Yarn that the project asks for."""
    pinned = re.match(rf"{name}@((\d+)[\w.-]*)", needs.setting("package.json", "packageManager"))
    if name == "pnpm":
        old = re.match(rb"lockfileVersion: '?([56])", needs.contents.get("pnpm-lock.yaml", b""))
        return f"pnpm@{pinned[1] if pinned else int(old[1]) + 2 if old else 10}"
    lock = needs.text("yarn.lock")[:500]
    is_modern = "__metadata:" in lock or (".yarnrc.yml" in needs.paths and "yarn lockfile v1" not in lock)
    if int(pinned[2]) > 1 if pinned else is_modern:
        return f"@yarnpkg/cli-dist@{pinned[1] if pinned else 4}"
    return "yarn@1"


async def toolchain(needs: Needs) -> Toolchain:
    wanted = needs.wants("node", "node|npm|npx|pnpm|yarn", r"(^|/)package\.json$|test\.[cm]?js$")
    where = ("node", "-p", "process.execPath")
    if not wanted or not (node := needs.chosen.get("node") or await ask_for_path(*where, NODE_OPTIONS="")):
        return Toolchain()
    prefix, npm = node.parent.parent, "lib/node_modules/npm"
    prepare = [f"ln -s {shlex.quote(str(node))} {BIN}/node"]
    if (prefix / npm).exists():
        prepare += [f"ln -s {shlex.quote(f'{prefix}/{npm}/bin/{name}-cli.js')} {BIN}/{name}" for name in ("npm", "npx")]
    managers = (_package_manager(needs, name) for name in ("pnpm", "yarn") if needs.names(name))
    prepare += [f"npm install --global --ignore-scripts --prefix {DEPENDENCIES} {package}" for package in managers]
    env = {f"npm_config_{name}": "false" for name in ("update_notifier", "audit", "fund")}
    env |= {"YARN_GLOBAL_FOLDER": f"{DEPENDENCIES}/yarn"}
    if needs.names("pnpm"):  # npm would warn of these at every start
        env |= {f"npm_config_{name}": "false" for name in ("verify_deps_before_run", "manage_package_manager_versions")}
    # pnpm 11 ignores npm's variables, and would try to install before every script.
    env |= {f"pnpm_config_{name}": "false" for name in ("update_notifier", "verify_deps_before_run")}
    env |= {"npm_config_fetch_retry_mintimeout": "1000", "npm_config_fetch_retry_maxtimeout": "5000"}
    if (prefix / "include/node").exists():  # spares native modules a download
        env["npm_config_nodedir"] = str(prefix)
    mounts = narrowly(prefix, f"{node.parent.name}/{node.name}", npm, "lib/*.so*", "include/node")
    return Toolchain(mounts, env, tuple(prepare), (node,))


def built_scripts(made: Path, sources: Collection[str]) -> Iterator[list[str]]:
    """All the scripts, if set-up built a file with the name of one. Those with such a name come first."""
    built = {path.stem for path in (made / "copied").rglob("*") if path.suffix in (".js", ".mjs", ".cjs")}
    scripts = [path for path in sources if re.search(r"\.[cm]?[jt]sx?$", path) and not re.search(r"config\.|^\.", path)]
    if built & {PurePosixPath(path).stem for path in scripts}:
        yield sorted(scripts, key=lambda path: PurePosixPath(path).stem not in built)
