"""Real git repositories for tests."""

import subprocess
import textwrap

from supervisor.git.command import private_env


def git(folder, *arguments):
    done = subprocess.run(["git", "-C", folder, *arguments], env=private_env(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write(folder, files):
    """Writes each path's text, dedented; None deletes the file."""
    for name, text in files.items():
        path = folder / name
        if text is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text))


def commit(folder, files, message="Change"):
    """Commits `files`, making the repository first if need be, and returns the commit."""
    if not (folder / ".git").exists():
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "-q", "--initial-branch=main")
    write(folder, files)
    git(folder, "add", "-A", "--", *files)
    git(folder, "commit", "-q", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")
