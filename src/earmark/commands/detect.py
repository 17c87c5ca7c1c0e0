"""`earmark detect`."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.arrays import SAMPLE_RATE
from earmark.audio.export import file_name, write_audio
from earmark.audio.listening import Listening
from earmark.audio.stopping import Stop
from earmark.commands.inputs import (
    STDIN,
    Audio,
    OnError,
    PathLike,
    as_model,
    inputs,
    listen,
    report,
)
from earmark.detection.events import Event
from earmark.errors import EarmarkError
from earmark.model.model import Model
from earmark.storage.atomic import atomic

_CLIP_NAME = re.compile(r"[\w-]+-\d{6,}\.\d\d-[\w-]+\.wav")


def detect(
    model: Model | PathLike,
    audio: Audio,
    *,
    rate: int = SAMPLE_RATE,
    channels: int = 1,
    channel: int | None = None,
    threshold: float | None = None,
    background: list[str] | None = None,
    merge_gap: float | None = None,
    clips: PathLike | None = None,
    timelines: PathLike | None = None,
    on_error: OnError = None,
    stop: Stop | None = None,
) -> Iterator[Event]:
    """Yield each event as soon as it has ended, from files, folders, arrays or binary streams.

    `rate` and `channels` describe arrays and raw PCM. `threshold` and `background` replace the
    model's own. `clips` and `timelines` are folders for a WAV an event and a picture a recording.
    `merge_gap` joins events of one class that are at most so many seconds apart.
    `channel`, counted from 1, is heard in place of the mix. Damaged and dead stretches raise
    EarmarkError, or go to `on_error`, after that recording's events. `stop` ends the audio early.
    """
    if merge_gap is not None and not merge_gap >= 0:
        raise EarmarkError(f"a merge gap of {merge_gap} s is impossible. Give 0 or more.")
    model = as_model(model)
    if background is not None:
        model = model.with_background(background)
    if threshold is not None:
        model = replace(model, thresholds=dict.fromkeys(model.classes, threshold))
    for folder in filter(None, (clips, timelines)):
        _prepare_folder(Path(folder))
    # Compile and load now, so that a live stream's first event is not late.
    model.probabilities([model.features(np.ones(SAMPLE_RATE, np.float32))])

    def search_all() -> Iterator[Event]:
        sources = inputs(audio, rate, channels, on_error, lambda file: _is_saved_clip(file, clips))
        with threadpool_limits(1):
            for recording in listen(sources, on_error, channel=channel, stop=stop):
                yield from _search(model, recording, merge_gap, clips, timelines, on_error)

    return search_all()


def _search(
    model: Model,
    recording: Listening,
    merge_gap: float | None,
    clips: PathLike | None,
    timelines: PathLike | None,
    on_error: OnError,
) -> Iterator[Event]:
    stem = "stdin" if recording.name == STDIN else file_name(Path(recording.name).stem)
    blocks, found, timeline = iter(recording), [], None
    if timelines:
        from earmark.report.timeline import Timeline  # matplotlib is slow to import

        timeline = Timeline()
        blocks = timeline.tap(blocks)
    for event in model.detect(blocks, merge_gap):
        if clips:
            name = f"{stem}-{event.onset:09.2f}-{file_name(event.label)}"
            with _saving(Path(clips), name, "wav", on_error) as file:
                write_audio(file, event.signal)
        if timeline:
            found.append(replace(event, signal=event.signal[:0].copy()))
        yield replace(event, path=recording.name)
    if timeline and timelines and recording.seconds:
        with _saving(Path(timelines), stem, "png", on_error) as file:
            timeline.save(file, recording.name, found, recording.unheard)


def _prepare_folder(folder: Path) -> None:
    """Fail before the search, not at its first event."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder):
            pass
    except OSError as error:
        raise EarmarkError(
            f"{folder}: nothing can be saved there ({error.strerror}). Name a writable folder."
        ) from None


def _is_saved_clip(file: Path, clips: PathLike | None) -> bool:
    return bool(clips and _CLIP_NAME.fullmatch(file.name) and file.parent.samefile(clips))


@contextmanager
def _saving(folder: Path, stem: str, extension: str, on_error: OnError) -> Iterator[io.BytesIO]:
    """A full disk costs the file, and not the search."""
    content = io.BytesIO()
    yield content
    try:
        with atomic(_unused(folder, stem, extension)) as partial:
            partial.write_bytes(content.getvalue())
    except OSError as error:
        message = f"{folder}: {stem}.{extension} was not saved ({error.strerror}). Make room there."
        report(EarmarkError(message), on_error)


def _unused(folder: Path, stem: str, extension: str) -> Path:
    """Recordings in different folders share names, and an earlier run's files are the user's."""
    path, number = folder / f"{stem}.{extension}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}.{extension}"
    return path
