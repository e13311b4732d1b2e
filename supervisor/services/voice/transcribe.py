"""`transcribe.py MODEL FOLDER` prints the words of the audio on its standard input.

It runs as a process of its own, perhaps in another Python environment, so it imports nothing of ours.
"""

import io
import os
import sys
from typing import Any

_SAMPLES_A_SECOND = 16_000
_MOST_MINUTES = 15


def _load(library: Any, name: str, folder: str) -> Any:
    """Once a model has been downloaded, the network is not asked again."""
    options = {"device": "cpu", "compute_type": "int8", "download_root": folder}
    try:
        return library.WhisperModel(name, local_files_only=True, **options)
    except (OSError, RuntimeError):
        return library.WhisperModel(name, **options)


def main(name: str, folder: str) -> None:
    import faster_whisper  # type: ignore[import-not-found, import-untyped, unused-ignore]

    os.nice(10)  # the bot and the rounds come first
    try:
        audio = faster_whisper.decode_audio(io.BytesIO(sys.stdin.buffer.read()), _SAMPLES_A_SECOND)
    except (ValueError, LookupError, EOFError):
        sys.exit("it is not audio that I can decode.")
    if len(audio) > _MOST_MINUTES * 60 * _SAMPLES_A_SECOND:
        sys.exit(f"it is over {_MOST_MINUTES} minutes long.")
    try:
        model = _load(faster_whisper, name, folder)
    except Exception as error:
        sys.exit(f"the model {name} did not load. NIGHTWARDEN_VOICE_MODEL may name a folder. {str(error)[:250]}")
    # Whisper invents words for silence, so that is cut out first.
    segments, _ = model.transcribe(audio, vad_filter=True, condition_on_previous_text=False)
    sys.stdout.buffer.write("".join(segment.text for segment in segments).encode())


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:  # the owner reads this on a phone, where a traceback hides the cause
        sys.exit(f"{type(error).__name__}: {str(error)[:250]}")
