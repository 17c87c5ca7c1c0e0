"""Signals as files to listen to."""

import base64
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
lazy import soundfile

from earmark.arrays import SAMPLE_RATE, Array


def file_name(text: str) -> str:
    """Users' text, made safe as part of a file's name."""
    return re.sub(r"[^\w-]+", "_", text).strip("_-")[:40] or "clip"


def write_audio(
    file: BinaryIO, signal: Array, container: str = "WAV", rate: int = SAMPLE_RATE
) -> None:
    """At the signal's own level, unless that would clip."""
    samples = signal.astype(np.float32)
    soundfile.write(file, samples / max(1.0, 1.01 * np.abs(samples).max()), rate, format=container)


def audible_base64(signal: Array, container: str) -> str:
    """For a page to play, at a level that can be heard whatever the recorder's gain was."""
    signal, sound = signal - signal.mean(), io.BytesIO()
    write_audio(sound, signal * (0.7 / (np.abs(signal).max() or 1.0)), container)
    return base64.b64encode(sound.getvalue()).decode()


def export_corpus(folder: Path, names: Sequence[tuple[str, str]], signals: Sequence[Array]) -> None:
    """One WAV for each (label, path), in class folders, numbered as in the manifest."""
    for row, ((label, path), signal) in enumerate(zip(names, signals, strict=True)):
        target = folder / file_name(label) / f"{row:05}-{file_name(Path(path).stem)}.wav"
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            write_audio(file, signal)
