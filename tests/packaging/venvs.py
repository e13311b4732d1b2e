"""Virtual environments that cost no download and no compiling."""

import os
import shutil
import sys
from importlib import metadata
from pathlib import Path

from tests.packaging.commands import succeed

OUR_PYTHON = "{}.{}".format(*sys.version_info)


def _files(name):
    """Each file of an installed package: where it is, and its path inside site-packages."""
    for file in (file for each in metadata.distributions(name=name) for file in each.files):
        # pip lists no bytecode that was compiled after it had finished.
        for part in (file, file.parent / "__pycache__" / f"{file.stem}.{sys.implementation.cache_tag}.pyc"):
            if ".." not in part.parts:
                yield Path(file.dist.locate_file(part)), part


def make_venv(venv, borrowed, python=sys.executable):
    """It holds those of the `borrowed` packages that our own environment has, if the two Pythons match."""
    succeed(python, "-m", "venv", "--without-pip", venv)
    packages = venv / f"lib/python{OUR_PYTHON}/site-packages"
    for name in borrowed if packages.exists() else ():
        for source, part in _files(name):
            if source.exists() and not (target := packages / part).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                # A link shares its mode with the original, which another user may be unable to read.
                shared = source.stat().st_mode & 0o004 and source.stat().st_dev == packages.stat().st_dev
                if shared and source.stat().st_uid == os.geteuid():
                    os.link(source, target)
                else:
                    shutil.copy2(source, target)
                    target.chmod(0o755)
