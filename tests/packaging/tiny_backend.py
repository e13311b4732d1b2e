"""A build backend for a stand-in project, so that ./start is tested with the real pip and no download."""

import zipfile
from pathlib import Path

_REPORTER = """
import json, os, sys
import part

def main():
    print(json.dumps({
        "program": os.path.basename(sys.argv[0]), "arguments": sys.argv[1:], "folder": os.getcwd(),
        "environment": dict(os.environ), "input": sys.stdin.read(), "part": part.VERSION,
    }))
    return 3 if "--fail" in sys.argv else 0
"""


def write_wheel(folder, name, version, files, command=None):
    info = f"{name}-{version}.dist-info"
    files = files | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    if command:
        files |= {
            f"{name}.py": _REPORTER,
            f"{info}/entry_points.txt": f"[console_scripts]\n{command} = {name}:main\n",
        }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
    wheel = Path(folder, f"{name}-{version}-py3-none-any.whl")
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return wheel.name


def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    return write_wheel(wheel_directory, "tiny", "1", {}, command="nightwarden")


build_wheel = build_editable
