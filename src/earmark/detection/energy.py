"""The finder that cuts out what stands above the noise floor, and classifies each piece."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import as_clip
from earmark.audio.stream import Recent, regroup
from earmark.detection.finder import Classifier, Event, Finder, glimpse_is_due
from earmark.features.spectra import magnitudes, mel_filters
from earmark.parallel import ONE_CORE, Cores

_FRAME, _HOP, _BANDS = 512, 256, 12
_STEP_FRAMES = 16  # decisions are taken four times a second
_STEP = _STEP_FRAMES * _HOP
_SPARE_STEPS = 2  # of audio, for a segment's context
_SMOOTHING_FRAMES = 3
_GAP_SECONDS = 0.5  # fragments closer than this are one event
_FRESH_SECONDS = 1.0
_CONTEXT_SECONDS = 0.3
_WARM_UP_SECONDS = 5.0
_FLOOR_QUANTILE = 0.15
_MIN_RISE_DB, _MAX_RISE_DB, _RISE_PER_SPREAD = 6.0, 10.0, 5.0
_BRIEF_SECONDS, _BRIEF_EXCESS = 0.1, 4.0  # any background ticks, so a tick must be 6 dB louder
_DYNAMIC_RANGE = 1e-6  # a band this far below the loudest sound in memory counts as silent
_SILENT_POWER = 2e-6  # a band of a signal that moves by less than a 16-bit step

SHORT_EVENT_SECONDS, LONG_EVENT_SECONDS = 8.0, 25.0


@dataclass(eq=False, kw_only=True)
class Energy(Finder):
    def search(
        self,
        classifier: Classifier,
        blocks: Iterable[Signal],
        cores: Cores = ONE_CORE,
        glimpses: bool = False,
    ) -> Iterator[Event | float]:
        """Each segment, under the likeliest label that is not background."""
        classes = classifier.classes
        eligible = np.array([label not in classifier.background for label in classes])
        recent: list[Event] = []
        jobs = (
            (one, one.signal if isinstance(one, Segment) else None)
            for one in _segments_and_watermarks(blocks, glimpses)
        )
        for found, probabilities in cores.map(partial(_classify, classifier), jobs, batch=16):
            if not isinstance(found, Segment):
                yield found
                continue
            onset, offset, signal, is_glimpse = found
            best = int(np.argmax(probabilities * eligible))
            score = float(probabilities[best])
            event = Event(onset, offset, classes[best], score, signal, is_glimpse=is_glimpse)
            if is_glimpse:
                yield event
                continue
            # A long sound comes after the short ones inside it. If they were much of it, it has
            # been reported; if they were a click at its onset, it has not.
            recent = [one for one in recent if one.offset > onset - LONG_EVENT_SECONDS]
            reported = sum(
                max(0, min(one.offset, offset) - max(one.onset, onset))
                for one in recent
                if one.label == event.label and one.score >= event.score
            )
            if reported < (offset - onset) / 4:
                recent.append(event)
                yield event


def _classify(classifier: Classifier, signal: Signal) -> Array:
    return np.asarray(classifier.probabilities([classifier.features(as_clip(signal))])[0])


class Segment(NamedTuple):
    onset: float  # seconds from the start of the stream
    offset: float
    signal: Signal  # with a little context on each side
    is_glimpse: bool = False


def _frames(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / _HOP)


def segments(blocks: Iterable[Signal]) -> Iterator[Segment]:
    return (one for one in _segments_and_watermarks(blocks) if isinstance(one, Segment))


def _segments_and_watermarks(
    blocks: Iterable[Signal], glimpses: bool = False
) -> Iterator[Segment | float]:
    """Yield each segment within a second of its end, in memory that does not grow.

    A quick tracker follows the background closely and finds short sounds. It takes a steady
    sound of over eight seconds for the new background, so a slow tracker finds those. Between
    segments come the times before which no run is still open.
    """
    quick, slow = (
        _Tracker(0, SHORT_EVENT_SECONDS),
        _Tracker(SHORT_EVENT_SECONDS, LONG_EVENT_SECONDS),
    )
    history = _History(slow.memory_steps + 1)
    for step in regroup(blocks, _STEP):
        history.append(step)
        for tracker in (quick, slow):
            yield from (history.segment(*run) for run in tracker.advance(history))
        if glimpses and quick.open_since is not None:
            steps = (history.frames - quick.open_since) // _STEP_FRAMES
            if glimpse_is_due(steps, _STEP / SAMPLE_RATE):
                yield history.segment(quick.open_since, quick.open_until)._replace(is_glimpse=True)
        opened = (one.open_since for one in (quick, slow) if one.open_since is not None)
        yield min(opened, default=history.frames - _STEP_FRAMES) * _HOP / SAMPLE_RATE
    if history.audio.count:
        yield from (history.segment(*run) for run in quick.advance(history, ended=True))


class _History:
    """Recent audio and its band powers. Frame `n` is complete at sample `(n + 1) * _HOP`."""

    _LEAD = _FRAME + (_SMOOTHING_FRAMES - 2) * _HOP + 1

    def __init__(self, steps: int) -> None:
        self.frames = 0
        self.audio = Recent((steps + _SPARE_STEPS) * _STEP)
        self.frame_powers = Recent(steps * _STEP_FRAMES, _BANDS)
        self.step_powers = Recent(steps, _BANDS)
        self._bank = mel_filters(_FRAME, _BANDS, 80.0, 8000.0)
        offsets = np.arange(_STEP_FRAMES + _SMOOTHING_FRAMES - 1) - np.arange(_STEP_FRAMES)[:, None]
        within = (offsets >= 0) & (offsets < _SMOOTHING_FRAMES)
        self._smoother = (within / _SMOOTHING_FRAMES).astype(np.float32)

    def append(self, step: Signal) -> None:
        self.audio.append(step)
        audio = self.audio.last(self._LEAD + len(step))
        # Differencing removes DC and keeps rumble from leaking into every band.
        spectra = magnitudes(audio[1:] - audio[:-1], _FRAME, _HOP)
        if missing := self._smoother.shape[1] - len(spectra):  # at the stream's two ends
            before = 0 if self.frames else self._LEAD // _HOP
            spectra = np.pad(spectra, ((before, missing - before), (0, 0)), "edge")
        powers = self._smoother @ ((spectra * spectra) @ self._bank)
        self.frame_powers.append(powers)
        self.step_powers.append(powers.sum(axis=0, keepdims=True) / _STEP_FRAMES)
        self.frames += _STEP_FRAMES

    def segment(self, first_frame: int, end_frame: int) -> Segment:
        # Framing and smoothing make a sound rise on time and fall about two frames late.
        onset = first_frame * _HOP
        offset = min(max(end_frame - 2, first_frame + 1) * _HOP, self.audio.count)
        onset = max(0, min(onset, offset - _HOP))
        context = round(_CONTEXT_SECONDS * SAMPLE_RATE)
        signal = self.audio.between(onset - context, offset + context)
        return Segment(onset / SAMPLE_RATE, offset / SAMPLE_RATE, signal)


class _Tracker:
    """Finds runs of frames that last from `shortest` to `longest` seconds.

    A run is judged afresh at each step until it ends. So a rise in the background never becomes
    an event: the floor catches up, and the run is gone.
    """

    def __init__(self, shortest: float, longest: float) -> None:
        self._shortest, self._longest = _frames(shortest), _frames(longest)
        self._reports_pieces = shortest > 0
        self.memory_steps = round(self._longest / _STEP_FRAMES / (1 - _FLOOR_QUANTILE)) + 1
        self._reported_until = 0
        self.open_since: int | None = None
        self.open_until = 0

    def advance(self, history: _History, ended: bool = False) -> list[tuple[int, int]]:
        """Runs, as first and end frames, that are now complete."""
        now = history.frames
        first = max(self._reported_until, now - self.memory_steps * _STEP_FRAMES)
        was_open_since, self.open_since = self.open_since, None
        if now - first <= self._shortest:
            return []
        whitening, low, high = _background(history.step_powers.last(self.memory_steps))
        powers = history.frame_powers.last(now - first)
        levels = powers @ whitening
        # Older runs count only if they lay within one that was open: when the floor falls,
        # the earlier background must not turn into events.
        oldest_end = now - _frames(_FRESH_SECONDS) if was_open_since is None else was_open_since
        if levels[max(0, oldest_end - first) :].max() <= low:
            return []
        complete, settled = [], now > _frames(_WARM_UP_SECONDS)
        for start, end in _runs(levels, low, high):
            start, end = start + first, end + first
            if end <= oldest_end:
                continue
            if now - end < _frames(_GAP_SECONDS) and not ended:
                self.open_since, self.open_until = start, end
                if not self._reports_pieces or now - start < self.memory_steps * _STEP_FRAMES:
                    continue
            elif not (
                self._shortest < end - start <= self._longest + self._shortest
                and _stands_out(levels, start - first, end - first)
                # Early on, the floor may have been learned from an event that is still going.
                and (settled or _stands_out(powers[start - first :].sum(axis=1), 0, end - start))
            ):
                continue
            complete.append((start, end))
            self._reported_until = end
        return complete


def _background(step_powers: Array) -> tuple[Array, float, float]:
    """Band weights that flatten the noise floor, and the levels that sustain and start a run."""
    count = len(step_powers)
    ranked = np.sort(step_powers, axis=0)
    least = max(float(ranked[-1].max()) * _DYNAMIC_RANGE, _SILENT_POWER)
    whitening = 1 / (_BANDS * np.maximum(ranked[int(_FLOOR_QUANTILE * count)], least))
    levels = np.sort(step_powers @ whitening)
    quiet, floor, usual = (
        max(1.0, float(levels[int(quantile * count)])) for quantile in (0.05, _FLOOR_QUANTILE, 0.4)
    )
    # An unsteady background, such as babble, must be exceeded by more.
    rise = (usual / quiet) ** _RISE_PER_SPREAD
    rise = min(max(rise, 10 ** (_MIN_RISE_DB / 10)), 10 ** (_MAX_RISE_DB / 10))
    return whitening, floor * rise**0.7, floor * rise


def _stands_out(levels: Array, start: int, end: int) -> bool:
    """Whether a run rises above what is just beside it, which a swelling background does not."""
    gap = _frames(_GAP_SECONDS)
    sides = [
        side.mean()
        for side in (levels[max(0, start - gap) : start], levels[end : end + gap])
        if len(side)
    ]
    return bool(levels[start:end].max() > min(sides, default=0) * 10 ** (_MIN_RISE_DB / 10))


def _runs(levels: Array, low: float, high: float) -> list[tuple[int, int]]:
    """Hysteresis: runs of frames above `low` that reach `high`, with short gaps bridged."""
    above = np.zeros(len(levels) + 2, bool)
    above[1:-1] = levels > low
    edges = np.flatnonzero(above[1:] != above[:-1])
    if not len(edges):
        return []
    brief = edges[1::2] - edges[::2] < _frames(_BRIEF_SECONDS)
    strong = np.maximum.reduceat(levels, edges[::2]) > high * np.where(brief, _BRIEF_EXCESS, 1)
    runs: list[tuple[int, int]] = []
    for start, end in edges.reshape(-1, 2)[strong].tolist():
        if runs and start - runs[-1][1] < _frames(_GAP_SECONDS):
            start = runs.pop()[0]
        runs.append((start, end))
    return runs
