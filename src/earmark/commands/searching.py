"""Searching recordings on several cores: short ones side by side, and a long one in pieces."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain, groupby
from os import PathLike
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.reader import RecordingReader
from earmark.audio.stopping import Stop
from earmark.commands.error_queue import ErrorQueue
from earmark.commands.inputs import STDIN, Audio, Input, read_recordings
from earmark.detection.events import Event
from earmark.errors import EarmarkError
from earmark.model.model import Model
from earmark.parallel import all_cores

_LONGEST_SHORT = 70 * SAMPLE_RATE  # several wait in memory, and many recorders write a minute


class Search(NamedTuple):
    source: Input
    recording: RecordingReader
    blocks: Iterable[Signal]  # the recording's; a list, if it is short and was read ahead
    detect: Callable[[Iterable[Signal]], Iterator[Event]]  # takes those, which may be tapped


def is_recorded(audio: Audio) -> bool:
    """Whether no source is live, so that reading ahead delays no event."""

    def exists(source: object) -> bool:
        if isinstance(source, str | PathLike):
            return source != STDIN and not Path(source).is_fifo()
        return isinstance(source, np.ndarray)

    return exists(audio) or (isinstance(audio, Collection) and all(map(exists, audio)))


def searches(
    model: Model,
    sources: Iterable[Input],
    errors: ErrorQueue,
    *,
    reads_ahead: bool,
    merge_gap: float | None = None,
    channel: int | None = None,
    stop: Stop | None = None,
) -> Iterator[Search]:
    """A search of each recording, to be finished before the next is asked for."""
    current: list[
        Input
    ] = []  # `read_recordings` opens one at a time, so this is the one being read

    def noted() -> Iterator[Input]:
        for source in sources:
            current[:] = [source]
            yield source

    with all_cores(reads_ahead) as cores:
        detect = partial(model.detect, merge_gap=merge_gap, cores=cores)
        found = (
            Search(current[0], one, _read_if_short(one) if cores.reads_ahead else one, detect)
            for one in read_recordings(noted(), errors.report, channel=channel, stop=stop)
        )
        if not cores.reads_ahead:
            yield from found
            return
        for is_long, run in groupby(errors.interleaved(found), _is_long):
            if is_long:
                yield from cast(Iterator[Search], run)
                continue
            jobs = ((one, one.blocks if isinstance(one, Search) else None) for one in run)
            for one, events in cores.map(partial(_all_events, model, merge_gap), jobs):
                if isinstance(one, Search):
                    yield one._replace(detect=partial(_precomputed, events))
                else:
                    errors.report(one)


def _read_if_short(recording: RecordingReader) -> Iterable[Signal]:
    head, length = [], 0
    for block in recording:
        head.append(block)
        length += len(block)
        if length > _LONGEST_SHORT:
            return chain(head, recording)
    return head


def _is_long(one: Search | EarmarkError) -> bool:
    return isinstance(one, Search) and not isinstance(one.blocks, list)


def _all_events(model: Model, merge_gap: float | None, blocks: Iterable[Signal]) -> list[Event]:
    return list(model.detect(blocks, merge_gap))


def _precomputed(events: list[Event], blocks: Iterable[Signal]) -> Iterator[Event]:
    for _ in blocks:  # whatever taps them still has to see them
        pass
    return iter(events)
