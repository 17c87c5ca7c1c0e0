"""Stretches of an annotated recording that were never labelled.

People label the first few events and stop. The rest must not pass for background, which would teach
a detector to ignore its own events, and count its hits as false alarms.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
lazy from scipy.ndimage import maximum_filter1d, uniform_filter1d

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import at_standard_level
from earmark.audio.stream import pieces_of, regroup
from earmark.corpus.annotations import Annotation, file_blocks, gaps_between
from earmark.corpus.entries import Entry
from earmark.corpus.labels import BACKGROUND, BACKGROUND_NAMES, UNSURE
from earmark.corpus.rate_choice import hearing_for
lazy from earmark.features.descriptor import describe
lazy from earmark.features.spectra import magnitudes, mel_filters

_MIN_EVENTS = 3
_MIN_SECONDS, _MIN_FRACTION = 10, 0.2  # of a stretch, and of its recording
_MIN_EXPECTED = 4  # events in it, at the rate of the labelled part
_MAX_COMPARED = 40
_WINDOW_SECONDS = (0.15, 2.0)
_FRAME, _BANDS = 512, 24
_FRAMES_A_SECOND = SAMPLE_RATE / _FRAME
_ALIKE = 0.16  # a separation; samples of one kind of sound give about 0, and of two about 1


def with_unlabelled_stretches(
    annotations: Sequence[Annotation], seconds: float, file: Path
) -> tuple[list[Annotation], list[str]]:
    """The annotations with each such stretch marked unsure, and a warning for each."""
    stretches = []
    if _suspect_gaps(annotations, seconds):
        events = _events(annotations)
        hearing = hearing_for(
            [Entry(file, "", label, start=a, end=b, annotated=True) for a, b, label in events]
        )
        slowed = [one.slowed(hearing.slowdown) for one in annotations]
        blocks = partial(file_blocks, file, hearing)
        found = unlabelled_stretches(slowed, seconds * hearing.slowdown, blocks)
        stretches = [one.slowed(1 / hearing.slowdown) for one in found]
    warnings = [
        f"{file}: from {onset:.1f} to {offset:.1f} s it has no labels, but is full of sounds like "
        f"the labelled ones, so that stretch counts as `{UNSURE}` and is left out. Label its "
        f"events; or, if it has none, label it `{BACKGROUND}`."
        for onset, offset, _ in stretches
    ]
    return sorted([*annotations, *stretches]), warnings


def unlabelled_stretches(
    annotations: Sequence[Annotation], seconds: float, blocks: Callable[[], Iterable[Signal]]
) -> list[Annotation]:
    """The long gaps that are full of sounds like the labelled ones, each as an unsure span."""
    events, gaps = _events(annotations), gaps_between(annotations, seconds)
    if not (long := _suspect_gaps(annotations, seconds)):
        return []
    window = float(np.clip(np.median([b - a for a, b, _ in events]), *_WINDOW_SECONDS))
    likeness = _likeness(blocks(), events, window)
    peaks = _peaks(likeness, window)
    sample = events[:: -(-len(events) // _MAX_COMPARED)]
    labelled = np.array([(a + b) / 2 for a, b, _ in sample])
    # What the labeller heard and passed over is no event, however like one it sounds.
    passed = _within(peaks, [gap for gap in gaps if gap not in long], window)[: len(sample)]
    found = []
    for (start, end), due in long.items():
        expected = min(round(due), _MAX_COMPARED)
        inside = _within(peaks, [(start, end)], window)[:expected]
        described = _described(blocks(), np.r_[labelled, passed, inside], window)
        known, rejected, others = np.split(described, np.cumsum([len(labelled), len(passed)]))
        # The likeliest half too, since the events may have thinned out.
        halves = others, others[: max(len(others) // 2, _MIN_EXPECTED)]
        if any(_separation(known, one) < min(_ALIKE, _separation(rejected, one)) for one in halves):
            found.append(Annotation(start, end, UNSURE))
    return found


def _events(annotations: Sequence[Annotation]) -> list[Annotation]:
    return [one for one in annotations if one.label.lower() not in (UNSURE, *BACKGROUND_NAMES)]


def _suspect_gaps(
    annotations: Sequence[Annotation], seconds: float
) -> dict[tuple[float, float], float]:
    """Each long gap in which several events are due, and how many."""
    if (count := len(_events(annotations))) < _MIN_EVENTS:
        return {}
    gaps = gaps_between(annotations, seconds)
    long = [(a, b) for a, b in gaps if b - a >= max(_MIN_SECONDS, _MIN_FRACTION * seconds)]
    rate = count / (seconds - sum(b - a for a, b in long))
    return {(a, b): due for a, b in long if (due := rate * (b - a)) >= _MIN_EXPECTED}


def _within(times: Array, spans: Sequence[tuple[float, float]], margin: float) -> Array:
    edges = [edge for a, b in spans if b - a > 2 * margin for edge in (a + margin, b - margin)]
    return np.asarray(times[np.searchsorted(edges, times) % 2 == 1])


def _likeness(blocks: Iterable[Signal], events: Sequence[Annotation], window: float) -> Array:
    """For each frame, a linear discriminant of the events' spectra from those of the rest."""
    bank = mel_filters(_FRAME, _BANDS, 50.0, 7800.0)
    spectra = (magnitudes(block, _FRAME, _FRAME) for block in regroup(blocks, 512 * _FRAME))
    levels = np.concatenate([np.log(one**2 @ bank + 1e-9) for one in spectra])
    during = np.zeros(len(levels), bool)
    for onset, offset, _ in events:
        during[int(onset * _FRAMES_A_SECOND) : int(offset * _FRAMES_A_SECOND) + 1] = True
    covariance = np.cov(levels[:: 1 + len(levels) // 10**5].T) + 0.3 * np.eye(_BANDS)
    direction = np.linalg.solve(covariance, levels[during].mean(axis=0) - levels.mean(axis=0))
    scores = levels @ direction.astype(np.float32)
    return np.asarray(uniform_filter1d(scores, round(window * _FRAMES_A_SECOND)))


def _peaks(likeness: Array, window: float) -> Array:
    """Their times, the highest first."""
    highest = maximum_filter1d(likeness, round(2 * window * _FRAMES_A_SECOND))
    frames = np.flatnonzero(likeness == highest)
    return np.asarray((frames[np.argsort(-likeness[frames])] + 0.5) / _FRAMES_A_SECOND)


def _described(blocks: Iterable[Signal], middles: Array, window: float) -> Array:
    spans = (middles[:, None] + [-0.7 * window, 0.7 * window]).clip(0) * SAMPLE_RATE
    rows = {}
    for index, pieces in pieces_of(blocks, spans.round().tolist()):
        signal = np.concatenate(pieces)
        rows[index] = describe(at_standard_level(signal - signal.mean()))
    return np.array([rows[index] for index in range(len(spans))])


def _separation(*samples: Array) -> float:
    """The squared distance between two samples' means, beyond chance, over their variance."""
    if min(map(len, samples)) < _MIN_EVENTS:
        return np.inf
    spread = np.concatenate(samples).std(axis=0) + 0.01
    one, other = (sample / spread for sample in samples)
    variances = np.array([sample.var(axis=0, ddof=1).sum() for sample in (one, other)])
    chance = (variances / [len(one), len(other)]).sum()
    return float(
        (np.square(one.mean(axis=0) - other.mean(axis=0)).sum() - chance)
        / (variances.mean() + 1e-6)
    )
