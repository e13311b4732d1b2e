import os
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def folder():
    """Unlike tmp_path, it is open to other users, as is what a test puts in it. Its name has a space."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="nightwarden packaging ") as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()
    os.umask(umask)
