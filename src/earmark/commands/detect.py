"""`earmark detect`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.arrays import SAMPLE_RATE
from earmark.audio.export import file_name, write_audio
from earmark.audio.stream import mono_blocks
from earmark.commands.inputs import STDIN, Audio, Input, OnError, PathLike, as_model, inputs, report
from earmark.detection.events import Event, events
from earmark.errors import EarmarkError
from earmark.model.model import Model


def detect(
    model: Model | PathLike,
    audio: Audio,
    *,
    rate: int = SAMPLE_RATE,
    channels: int = 1,
    threshold: float | None = None,
    background: list[str] | None = None,
    clips: PathLike | None = None,
    timelines: PathLike | None = None,
    on_error: OnError = None,
) -> Iterator[Event]:
    """Yield each event as soon as it has ended, from files, folders, arrays or binary streams.

    `rate` and `channels` describe arrays and raw PCM. `threshold` and `background` replace the
    model's own. `clips` and `timelines` are folders for a WAV an event and a picture a recording.
    """
    model = as_model(model)
    if background is not None:
        model = model.with_background(background)
    if threshold is not None:
        model = replace(model, thresholds=dict.fromkeys(model.classes, threshold))
    for folder in filter(None, (clips, timelines)):
        Path(folder).mkdir(parents=True, exist_ok=True)
    # Compile and load now, so that a live stream's first event is not late.
    model.probabilities([model.features(np.ones(SAMPLE_RATE, np.float32))])

    def search_all() -> Iterator[Event]:
        with threadpool_limits(1):
            for recording in inputs(audio, rate, channels, on_error):
                try:
                    yield from _search(model, recording, clips, timelines)
                except EarmarkError as error:
                    report(error, on_error)

    return search_all()


def _search(
    model: Model, source: Input, clips: PathLike | None, timelines: PathLike | None
) -> Iterator[Event]:
    stem = "stdin" if source.name == STDIN else file_name(Path(source.name).stem)
    found, timeline = [], None
    with source.open() as recording:
        blocks = mono_blocks(recording)
        if timelines:
            from earmark.report.timeline import Timeline  # matplotlib is slow to import

            timeline = Timeline()
            blocks = timeline.tap(blocks)
        for event in events(model, blocks):
            if clips:
                name = f"{stem}-{event.onset:09.2f}-{file_name(event.label)}"
                with _unused(Path(clips), name, "wav").open("xb") as file:
                    write_audio(file, event.signal)
            if timeline:
                found.append(replace(event, signal=event.signal[:0].copy()))
            yield replace(event, path=source.name)
    if timeline and timelines:
        timeline.save(_unused(Path(timelines), stem, "png"), source.name, found)


def _unused(folder: Path, stem: str, extension: str) -> Path:
    """Recordings in different folders share names, and an earlier run's files are the user's."""
    path, number = folder / f"{stem}.{extension}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}.{extension}"
    return path
