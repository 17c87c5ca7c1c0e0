"""Where in a clip its event lies."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array

_FRAME = 128
_LONGEST_PAUSE_SECONDS = 0.2  # within one event
_EDGE_DB, _FAINT_DB = 22.0, 12.0  # below the clip's peak


class Sounding(NamedTuple):
    start: int  # samples
    end: int
    loud: bool  # a faint part may be a breath or an echo, and not the event


def sounding_spans(clip: Array) -> list[Sounding]:
    """The parts of a clip between its pauses; at least one is loud."""
    frames = np.resize(clip, (max(1, len(clip) // _FRAME), _FRAME))
    energies = np.convolve(frames.var(axis=1, dtype=np.float32), np.ones(3))[1:-1]
    peak = energies.max()
    # A clip's own background is no part of its event, unless nothing stands above it.
    floor = 4 * np.sort(energies)[len(energies) // 10]
    edge = max(peak * 10 ** (-_EDGE_DB / 10), floor if floor < peak / 10 else 0)
    active = np.flatnonzero(energies >= edge)
    pauses = np.flatnonzero(np.diff(active) > _LONGEST_PAUSE_SECONDS * SAMPLE_RATE / _FRAME)
    return [
        Sounding(
            int(part[0]) * _FRAME,
            min(len(clip), (int(part[-1]) + 1) * _FRAME),
            bool(energies[part].max() >= peak * 10 ** (-_FAINT_DB / 10)),
        )
        for part in np.split(active, pauses + 1)
    ]


def is_cut_from_longer(clip: Array) -> bool:
    """Whether it is at full strength at both ends, like a second of a running tap."""
    ends = len(clip) // 16
    return len(clip) > 0.3 * SAMPLE_RATE and bool(
        min(clip[:ends].var(), clip[-ends:].var()) > 0.25 * clip.var()
    )
