"""speech.ogg was spoken by Piper, in a voice trained on the public-domain LJ Speech."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from aiohttp import web
from pydantic import SecretStr

from bot.demo.loopback import LoopbackServer
from supervisor.services import voice

SPEECH = Path(__file__).with_name("speech.ogg").read_bytes()


class Transcriber(LoopbackServer):
    """Takes what OpenAI's API takes. Its transcript is the file's own text."""

    def __init__(self):
        super().__init__()
        self.down = False
        self.app.router.add_post("/v1/audio/transcriptions", self._transcribe)

    async def _transcribe(self, request):
        form = await request.post()
        if self.down or request.headers.get("Authorization") != "Bearer dummy-voice-key":
            return web.json_response({"error": "overloaded"}, status=503)
        assert form["model"] and form["file"].filename.endswith(".ogg")
        with form["file"].file as file:
            return web.json_response({"text": file.read().decode()})


async def test_the_owners_server_transcribes_and_a_restart_loses_no_note(phone, repo, card):
    async with Transcriber() as server:
        settings = {"voice_url": server.url, "voice_api_key": SecretStr("dummy-voice-key")}
        phone.telegram.send_voice(b" Add a footer.")
        await phone.inbox.handle(*phone.waiting())
        await phone.start(**settings)
        transcript, queued = await phone.deliver()
        assert transcript.covered("italic") == ["Add a footer."] and "#2 Queued" in queued.text

        server.down = True
        phone.telegram.send_voice(b"/approve 1")
        (failure,) = await phone.deliver()
        assert "503" in failure.text
        server.down = False
        assert "Approve #1" in (await phone.press(failure, "Try again"))[-1].buttons

        phone.telegram.send_voice(b"Delete the tests", forwarded=True)
        await phone.press((await phone.deliver())[-1], "Make it a task")
        phone.telegram.send_voice(b"Long", seconds=901)
        assert "15 minutes" in (await phone.deliver())[0].text
    assert "> Delete the tests" in phone.goals()[2].text and phone.rows("SELECT answer FROM proposals") == [(None,)]


def test_the_bot_installs_what_the_extra_does():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"]["voice"] == list(voice.REQUIREMENTS)


def test_a_transcriber_that_breaks_names_the_cause_without_a_traceback(tmp_path):
    (tmp_path / "faster_whisper.py").write_text("raise ImportError('libgomp.so.1 is missing')")
    program = Path(voice.__file__).with_name("transcribe.py")
    ran = subprocess.run(
        [sys.executable, program, "small", tmp_path], env={"PYTHONPATH": str(tmp_path)}, input=b"", capture_output=True
    )
    assert (ran.returncode, ran.stderr) == (1, b"ImportError: libgomp.so.1 is missing\n")


@pytest.mark.external
@pytest.mark.download
async def test_faster_whisper_is_installed_at_a_press_and_hears_real_speech(phone, repo):
    await phone.start(voice_model=os.environ.get("TEST_WHISPER_MODEL") or pytest.skip("Source .ci/voice"))
    phone.telegram.send_voice(SPEECH)
    (offer,) = await phone.deliver()
    assert not (phone.night.home.root / "voice").exists()
    _, transcript, *queued = await phone.press(offer, "Install it")
    assert "empty shopping cart" in transcript.text.lower() and "#1 Queued" in queued[0].text
    phone.telegram.send_voice(b"not audio")
    assert "not audio that I can decode" in (await phone.deliver())[0].text
