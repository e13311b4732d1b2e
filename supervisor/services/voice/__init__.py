"""Turns speech into text, on this machine or at the owner's server. Call it outside a transaction."""

import asyncio
import importlib.util
import os
import re
import sys
from pathlib import Path

import httpx

from supervisor.system import process
from supervisor.system.errors import Problem
from supervisor.system.home import Home
from supervisor.system.proxies import ProxyTransport
from supervisor.system.settings import Settings, reveal

# The same as the `voice` extra. PyAV 19 dropped an argument that faster-whisper 1.2 passes.
REQUIREMENTS = ("faster-whisper>=1.2,<2", "av<19")
_PROGRAM = Path(__file__).with_name("transcribe.py")
_LOCAL_MODEL, _SERVER_MODEL = "small", "whisper-1"
_SECONDS = 1800  # the first run downloads the model
_SERVER_SECONDS = 300
# What pip and the model's download need of the owner's environment. None of our own keys is in it.
_PASSED_ON = re.compile(r"(?i)PATH|HOME|LANG|TMPDIR|(PIP|HF|XDG|SSL_CERT)_\w+|\w+_PROXY|\w+_CA_BUNDLE")


class NotInstalledError(Problem):
    pass


async def _run(*argv: str | Path, doing: str, stdin: bytes = b"") -> str:
    env = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    with process.tethered(list(map(str, argv))) as (command, lifeline):
        finished = await process.run(command, env=env, timeout=_SECONDS, stdin=stdin, pass_fds=lifeline)
    if not finished.ok:
        raise Problem(f"I could not {doing}: {finished.complaint[-400:]}")
    return finished.text


class VoiceService:
    def __init__(self, settings: Settings, home: Home) -> None:
        self._settings = settings
        self._home = home

    @property
    def _environment(self) -> Path:
        """Apart from ours, which may be read-only, and whose packages must not change under a running process."""
        return self._home.root / "voice" / "environment"

    def _python(self) -> Path | None:
        if importlib.util.find_spec("faster_whisper"):
            return Path(sys.executable)
        python = self._environment / "bin" / "python"
        return python if python.exists() and (self._environment / "complete").exists() else None

    def demand_means(self) -> None:
        if not self._settings.voice_url and not self._python():
            raise NotInstalledError("faster-whisper is not installed.")

    async def install(self) -> None:
        if self._settings.voice_url or self._python():
            return
        self._home.folder("voice")
        self._home.discard(self._environment)
        await _run(sys.executable, "-I", "-m", "venv", self._environment, doing="make a Python environment")
        pip = ("-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile", "--no-user")
        await _run(self._environment / "bin" / "python", *pip, *REQUIREMENTS, doing="install faster-whisper")
        await asyncio.to_thread((self._environment / "complete").touch)

    async def transcribe(self, name: str, audio: bytes) -> str:
        self.demand_means()
        if self._settings.voice_url:
            return await self._ask_server(self._settings.voice_url, name, audio)
        model = os.path.expanduser(self._settings.voice_model or _LOCAL_MODEL)
        models = self._home.folder("voice") / "models"
        return await _run(self._python() or "", "-I", _PROGRAM, model, models, doing="transcribe that", stdin=audio)

    async def _ask_server(self, url: str, name: str, audio: bytes) -> str:
        """Its address may be given with or without the path of OpenAI's API."""
        base = url.removesuffix("/audio/transcriptions")
        address = f"{base}{'' if httpx.URL(base).path.strip('/') else '/v1'}/audio/transcriptions"
        key = reveal(self._settings.voice_api_key)
        try:
            async with httpx.AsyncClient(
                transport=ProxyTransport(), trust_env=False, timeout=_SERVER_SECONDS
            ) as client:
                response = await client.post(
                    address,
                    headers={"Authorization": f"Bearer {key}"} if key else {},
                    data={"model": self._settings.voice_model or _SERVER_MODEL},
                    files={"file": (name, audio)},
                )
        except httpx.HTTPError as error:
            raise Problem(f"I could not reach NIGHTWARDEN_VOICE_URL: {str(error) or type(error).__name__}") from None
        try:
            text = response.raise_for_status().json()["text"]
        except (httpx.HTTPError, ValueError, LookupError, TypeError):
            text = None
        if not isinstance(text, str):
            raise Problem(f"NIGHTWARDEN_VOICE_URL gave no transcript ({response.status_code}): {response.text[:200]}")
        return text
