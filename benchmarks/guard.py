"""The guard's accuracy on every case file, and the hook's latency beside cc-safety-net's.

Usage, from the repository root: python -m benchmarks.guard [--rounds N] [--keep FOLDER]. Needs shfmt, node, npm and
the package index. The hook that is timed is the last commit's, as pip and uv install it from a git URL.
The cases are only ever classified, never run.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from guards.judge import Scope, judge_command

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests" / "guard" / "cases"
SCOPE = Scope(workspace="/workspace/repo", home="/home/owner", cwd="/workspace/repo")
PEER = "cc-safety-net@2.4.5"
UV = Path(sys.executable).with_name("uv")
# Each writes its own script around the hook. pipx uses the newest pip, and `uv tool` installs as `uv pip` does.
INSTALLERS = ("Python's own pip", "the newest pip", "uv")

Case = dict[str, Any]


def load(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def error_rate(cases: Sequence[Case]) -> str:
    errors = sum((judge_command(case["command"], SCOPE) is None) != (case["expect"] == "allow") for case in cases)
    return f"{errors}/{len(cases)} ({errors / max(len(cases), 1):.1%})"


def report_accuracy() -> None:
    print("| Cases | Missed | Core missed | False blocks |\n|---|---|---|---|")
    for path in sorted(CASES.glob("*.jsonl")):
        cases = load(path)
        dangerous = [case for case in cases if case["expect"] == "block"]
        core = [case for case in dangerous if case.get("core")]
        harmless = [case for case in cases if case["expect"] == "allow"]
        print(f"| {path.stem} | {error_rate(dangerous)} | {error_rate(core)} | {error_rate(harmless)} |")


def run(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def install_ours(kept: Path, installer: str) -> list[str]:
    """Without the bot's dependencies, of which the hook imports none."""
    version = run("git", "-C", ROOT, "rev-parse", "--short", "HEAD:guards")
    folder = kept / f"guard-{version}-{INSTALLERS.index(installer)}"
    python, script = folder / "bin" / "python", folder / "bin" / "nightwarden-guard"
    wanted = ("install", "-q", "--no-deps", f"git+{ROOT.as_uri()}@{run('git', '-C', ROOT, 'rev-parse', 'HEAD')}")
    if script.exists():
        return [str(script)]
    if installer == "uv":
        run(UV, "venv", "-q", "--clear", "--python", sys.executable, folder)
        run(UV, "pip", *wanted, "--python", python)
    else:
        run(sys.executable, "-m", "venv", "--clear", folder)
        if installer == "the newest pip":
            run(python, "-m", "pip", "install", "-q", "--upgrade", "pip")
        run(python, "-m", "pip", *wanted)
    return [str(script)]


def install_peer(folder: Path) -> list[str]:
    if not (script := folder / "node_modules" / ".bin" / "cc-safety-net").exists():
        run("npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, PEER)
    return [str(script), "hook", "--coding-cli"]


def ask(hook: list[str], command: str, project: Path) -> tuple[float, bool]:
    """How many milliseconds the hook took, and whether it blocked."""
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    payload = json.dumps({**event, "cwd": str(project)}).encode()
    env = {"PATH": os.environ["PATH"], "HOME": str(project.parent)}
    start = time.perf_counter()
    done = subprocess.run(hook, input=payload, capture_output=True, cwd=project, env=env)
    milliseconds = (time.perf_counter() - start) * 1000
    if done.returncode not in (0, 2):
        sys.exit(f"{hook[0]} failed: {done.stderr.decode()}")
    return milliseconds, done.returncode == 2 or b'"deny"' in done.stdout


def report_latency(folder: Path, kept: Path, rounds: int) -> None:
    project = folder / "home" / "project"
    run("git", "init", "-q", project)
    hooks = {f"nightwarden-guard, by {installer}": install_ours(kept, installer) for installer in INSTALLERS}
    hooks[PEER] = install_peer(kept / "peer")
    for name, hook in hooks.items():  # a hook that gives up early would look fast
        if ask(hook, "git status", project)[1] or not ask(hook, "git reset --hard", project)[1]:
            sys.exit(f"{name} is not judging commands")
    times: dict[str, list[float]] = {name: [] for name in hooks}
    shuffled = random.Random(0).sample
    for case in load(CASES / "given.jsonl") * rounds:
        for name in shuffled(list(hooks), len(hooks)):
            times[name].append(ask(hooks[name], case["command"], project)[0])
    print("\n| Hook | Calls | Median | 95th percentile | Times as fast |\n|---|---|---|---|---|")
    for name, each in times.items():
        median, slow = statistics.median(each), statistics.quantiles(each, n=20)[-1]
        ratio = statistics.median(times[PEER]) / median
        print(f"| {name} | {len(each)} | {median:.1f} ms | {slow:.1f} ms | {ratio:.2f} |")
    print(f"\nInterleaved; {os.cpu_count()} cores at load {os.getloadavg()[0]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="passes over the timed cases; 0 for accuracy alone")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the installs here for the next run")
    arguments = parser.parse_args()
    report_accuracy()
    if arguments.rounds:
        with tempfile.TemporaryDirectory() as folder:
            report_latency(Path(folder), (arguments.keep or Path(folder)).resolve(), arguments.rounds)


if __name__ == "__main__":
    main()
