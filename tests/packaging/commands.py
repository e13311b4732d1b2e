"""Runs programs with no terminal."""

import subprocess

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def run(*argv, **options):
    options = {"input": "", "capture_output": True, "text": True, "timeout": 1200} | options
    return subprocess.run(argv, **options)


def succeed(*argv, **options):
    done = run(*argv, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
