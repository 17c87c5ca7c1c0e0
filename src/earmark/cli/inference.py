"""The verbs that run a model on audio."""

import os
import signal
import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

import earmark
from earmark.audio.stopping import Stop
from earmark.cli.options import Background, ErrorLog, MergeGap, Model, Paths, Rate
from earmark.commands import printing
from earmark.errors import EarmarkError


class Style(StrEnum):
    csv = "csv"
    jsonl = "jsonl"
    audacity = "audacity"
    raven = "raven"


def _reader_left(carry_on: bool = False) -> None:
    """A closed pipe ends a filter quietly."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not carry_on:
        sys.exit(128 + signal.SIGPIPE)


def predict(model: Model, paths: Paths, rate: Rate = 16_000) -> None:
    """Label clips. Prints CSV, with each class's probability."""
    from earmark.commands.predict import predictions

    loaded, errors = earmark.Model.load(model), ErrorLog()
    try:
        printing.print_predictions(loaded.classes, predictions(loaded, paths, rate, errors.note))
    except BrokenPipeError:
        _reader_left()
    errors.finish()


def detect(
    model: Model,
    paths: Paths,
    style: Annotated[Style, Option("--format", help="How to print events.")] = Style.csv,
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="Least probability, for every class.")
    ] = None,
    background: Background = None,
    merge_gap: MergeGap = None,
    report: Annotated[
        str | None, Option(metavar="PAGE.html", help="Write a page on which to review the events.")
    ] = None,
    clock: Annotated[
        bool, Option("--clock", help="Add the time of day, by the recorder's stamp or live.")
    ] = False,
    start: Annotated[
        str | None,
        Option(help="When the one recording began, as 2027-01-01T23:00. Implies --clock."),
    ] = None,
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
    errors, stop, clock = ErrorLog(), Stop(), clock or start is not None
    events = earmark.detect(
        model,
        paths,
        rate=rate,
        channels=channels,
        channel=channel,
        threshold=threshold,
        background=background,
        merge_gap=merge_gap,
        clock=clock,
        start=start,
        report=report,
        clips=clips,
        timelines=timelines,
        on_error=errors.note,
        stop=stop,
    )
    with stop.on_signals(), closing(events):
        try:
            printing.print_events(events, style, clock)
        except BrokenPipeError:
            # The page is still wanted if `head` has seen enough, and Ctrl-C ends our reader too.
            _reader_left(carry_on=bool(report or stop.requested))
            printing.print_events(events, style, clock)
    errors.finish()
