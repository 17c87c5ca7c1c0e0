"""The verbs that run a model on audio."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

import earmark
from earmark.audio.stopping import Stop
from earmark.cli.options import Background, Faults, MergeGap, Model, Paths, Rate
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
    merge_gap: MergeGap = None,
    clips: Annotated[str | None, Option(help="Save each event as a WAV in this folder.")] = None,
    timelines: Annotated[str | None, Option(help="Draw each recording in this folder.")] = None,
    rate: Rate = 16_000,
    channels: Annotated[int, Option(help="Channels of raw PCM on stdin.")] = 1,
    channel: Annotated[
        int | None, Option(min=1, help="Listen to this channel alone, counting from 1.")
    ] = None,
) -> None:
    """Find events in long recordings or a live stream, which Ctrl-C ends."""
    if style == Style.audacity and (len(paths) > 1 or Path(paths[0]).is_dir()):
        raise EarmarkError("an Audacity label track belongs to one recording. Name a single file.")
    faults, stop = Faults(), Stop()
    events = earmark.detect(
        model,
        paths,
        rate=rate,
        channels=channels,
        channel=channel,
        threshold=threshold,
        background=background,
        merge_gap=merge_gap,
        clips=clips,
        timelines=timelines,
        on_error=faults.note,
        stop=stop,
    )
    with stop.on_signals():
        try:
            printing.print_events(events, style)
        except BrokenPipeError:  # the Ctrl-C ended our reader too; clips and pictures remain
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            printing.print_events(events, style)
    faults.finish()
