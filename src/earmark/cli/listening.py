"""The verbs that run a model on audio."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

import earmark
from earmark.cli.options import Background, Faults, Model, Paths, Rate
from earmark.commands import printing
from earmark.errors import EarmarkError


class Style(StrEnum):
    csv = "csv"
    jsonl = "jsonl"
    audacity = "audacity"


def predict(model: Model, paths: Paths, rate: Rate = 16_000) -> None:
    """Label clips. Prints CSV, with each class's probability."""
    from earmark.commands.predict import predictions

    loaded, faults = earmark.Model.load(model), Faults()
    printing.print_predictions(loaded.classes, predictions(loaded, paths, rate, faults.note))
    faults.finish()


def detect(
    model: Model,
    paths: Paths,
    style: Annotated[Style, Option("--format", help="How to print events.")] = Style.csv,
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="Least probability, for every class.")
    ] = None,
    background: Background = None,
    clips: Annotated[str | None, Option(help="Save each event as a WAV in this folder.")] = None,
    timelines: Annotated[str | None, Option(help="Draw each recording in this folder.")] = None,
    rate: Rate = 16_000,
    channels: Annotated[int, Option(help="Channels of raw PCM on stdin.")] = 1,
) -> None:
    """Find events in long recordings or a live stream."""
    if style == Style.audacity and (len(paths) > 1 or Path(paths[0]).is_dir()):
        raise EarmarkError("an Audacity label track belongs to one recording. Name a single file.")
    faults = Faults()
    events = earmark.detect(
        model,
        paths,
        rate=rate,
        channels=channels,
        threshold=threshold,
        background=background,
        clips=clips,
        timelines=timelines,
        on_error=faults.note,
    )
    printing.print_events(events, style)
    faults.finish()
