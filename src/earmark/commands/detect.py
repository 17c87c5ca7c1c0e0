"""`earmark detect`."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import threadpool_limits

from earmark.arrays import SAMPLE_RATE
from earmark.audio.clock import Clock, LiveClock, given_start
from earmark.audio.export import file_name
from earmark.audio.start_time import recorder_stamp
from earmark.audio.stopping import Stop
from earmark.commands.detections import Detection
from earmark.commands.error_queue import ErrorQueue
from earmark.commands.inputs import (
    STDIN,
    Audio,
    Input,
    OnError,
    PathLike,
    as_model,
    inputs,
    report_error,
)
from earmark.commands.saving import ClipFolder, Folder
from earmark.commands.searching import Search, is_recorded, searches
from earmark.errors import EarmarkError
from earmark.model.model import Model

if TYPE_CHECKING:
    from earmark.review.collecting import Review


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
    clock: bool = False,
    start: datetime | str | None = None,
    clips: PathLike | None = None,
    timelines: PathLike | None = None,
    report: PathLike | None = None,
    on_error: OnError = None,
    stop: Stop | None = None,
) -> Generator[Detection]:
    """Yield each event as soon as it has ended, from files, folders, arrays or binary streams.

    `rate` and `channels` describe arrays and raw PCM. `threshold` and `background` replace the
    model's own. `clips` and `timelines` are folders for a WAV an event and a picture a recording.
    `report` is a page on which to review the events, and is written when the iteration ends.
    `merge_gap` joins events of one class that are at most so many seconds apart.
    An event's `time` of day counts from `start`, the recorder's stamp or the live clock. With
    `clock`, a recording that has none of these is an error.
    `channel`, counted from 1, is used in place of the mix. Damaged and dead spans raise
    EarmarkError, or go to `on_error`, after that recording's events. `stop` ends the audio early.
    """
    if merge_gap is not None and not merge_gap >= 0:
        raise EarmarkError(f"a merge gap of {merge_gap} s is impossible. Give 0 or more.")
    began = None if start is None else given_start(start)
    model_name = "" if isinstance(model, Model) else Path(model).name
    model = as_model(model)
    if background is not None:
        model = model.with_background(background)
    if threshold is not None:
        model = replace(model, thresholds=dict.fromkeys(model.classes, threshold))
    search = _Search(model, merge_gap, channel, clock, began, on_error, stop)
    if report:
        from earmark.review.page import require_replaceable

        require_replaceable(Path(report))
        Folder(Path(report).parent, on_error)
    search.clips = ClipFolder(Path(clips), search.note_error) if clips else None
    search.timelines = Folder(Path(timelines), search.note_error) if timelines else None
    errors = ErrorQueue(search.note_error)
    sources = inputs(audio, rate, channels, errors.report, search.is_output)
    if began:
        sources = _only(sources)
    # Compile and load now, so that a live stream's first event is not late.
    model.probabilities([model.features(np.ones(SAMPLE_RATE, np.float32))])

    def search_all() -> Generator[Detection]:
        with threadpool_limits(1), ExitStack() as stack:
            if report:
                from earmark.review.page import reviewing

                page = reviewing(Path(report), model, model_name, channel, merge_gap)
                search.review = stack.enter_context(page)
            yield from search.through(sources, errors, is_recorded(audio))

    return search_all()


def _only(sources: Iterator[Input]) -> Iterator[Input]:
    listed = list(sources)
    if len(listed) > 1:
        raise EarmarkError(
            f"a start belongs to one recording, and there are {len(listed)}. Search each on its "
            "own, or name them by their starts, as in 20270101_230000.wav."
        )
    return iter(listed)


@dataclass
class _Search:
    """One run of `detect`, with all that it saves."""

    model: Model
    merge_gap: float | None
    channel: int | None
    needs_clock: bool
    start: datetime | None
    on_error: OnError
    stop: Stop | None
    clips: ClipFolder | None = None
    timelines: Folder | None = None
    review: "Review | None" = None
    seconds: float = 0.0  # of the recordings that are done

    def note_error(self, error: EarmarkError) -> None:
        if self.review:
            self.review.note_error(str(error))
        report_error(error, self.on_error)

    def is_output(self, file: Path) -> bool:
        return bool(self.clips and self.clips.holds(file))

    def through(
        self, sources: Iterator[Input], errors: ErrorQueue, recorded: bool
    ) -> Iterator[Detection]:
        for search in searches(
            self.model,
            sources,
            errors,
            reads_ahead=recorded and not self.review,  # a page keeps only the latest audio
            merge_gap=self.merge_gap,
            channel=self.channel,
            stop=self.stop,
        ):
            yield from self._events(search)
            self.seconds += search.recording.seconds

    def _events(self, search: Search) -> Iterator[Detection]:
        source, recording = search.source, search.recording
        file = source.source if isinstance(source.source, Path) and not source.live else None
        stem = "stdin" if source.name == STDIN else file_name(Path(source.name).stem)
        clock = self._clock(source, file)
        blocks, drawn, timeline = clock.tap(search.blocks), [], None
        if self.timelines:
            from earmark.report.timeline import Timeline  # matplotlib is slow to import

            timeline = Timeline()
            blocks = timeline.tap(blocks)
        if self.review:
            events = self.review.search(source.title, file, recording, clock, blocks)
        else:
            events = search.detect(blocks)
        for found in events:
            event = Detection(
                **vars(replace(found, path=source.name)),
                time=clock.at(found.onset),
                searched_before=self.seconds,
            )
            if self.clips:
                self.clips.add(event, stem, file and file.absolute())
            if timeline:
                drawn.append(replace(event, signal=event.signal[:0].copy()))
            yield event
        if timeline and self.timelines and recording.seconds:
            self.timelines.save(
                stem, "png", lambda png: timeline.save(png, source.name, drawn, recording.dropouts)
            )
        if self.needs_clock and recording.seconds and not clock.start:
            remedy = "so its events have no time of day. Give its start with --start."
            self.note_error(EarmarkError(f"{source.title}: {clock.why_unknown}, {remedy}"))

    def _clock(self, source: Input, file: Path | None) -> Clock:
        if self.start is None and source.live:
            return LiveClock()
        return Clock(self.start or (recorder_stamp(file) if file else None))
