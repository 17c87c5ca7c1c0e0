"""Where in frequency a corpus's events lie, and so the rate at which a model should hear them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.hearing import SPEECH_BAND, Hearing
from earmark.audio.recording import MAX_RATE
from earmark.corpus.entries import Entry, by_file
lazy from earmark.audio.decode import open_recording
lazy from earmark.audio.reader import RecordingReader
lazy from earmark.audio.stream import pieces_of
lazy from earmark.features.spectra import magnitudes

_RATES = (32_000, 48_000, 64_000, 96_000, 128_000, 192_000, 256_000, 384_000, 512_000, MAX_RATE)
_MEASURED = 24  # events of each class
_LONGEST_SECONDS = 3  # of each, and of the audio on either side
_BODY_SHARE, _RANGE_DB = 0.75, 45
_BRIEF_SECONDS, _BRIGHT_HZ = 0.2, 11_500
_FEWEST_SAMPLES = 1600  # in the usual event, or the network would have too few frames of it
# The body needs room above it. The very top adds little, and a higher rate blurs the lows.
_BODY_FACTOR, _TOP_FACTOR = 2.5, 1.5
_TOLERANCE = 0.9  # so that 44.1 kHz serves for 48, and 250 for 256
_FRAME = 512
_EDGES = np.unique(np.geomspace(2, _FRAME // 2, 22).round().astype(int))[:-1]  # third octaves


class _Extent(NamedTuple):
    """Of one event, or the medians of many."""

    body: float  # hertz, under which most of it lies
    top: float  # hertz, up to which it stands well above the background
    seconds: float
    rate: float  # of its recording


def hearing_for(events: Sequence[Entry], rate: int | None = None) -> Hearing:
    """SAMPLE_RATE, unless a class lies mostly above that band, or annotated events are brief and
    reach well past it. Then it is the lowest usual rate that holds all classes. `rate` overrides.
    """
    if rate is not None and rate <= SAMPLE_RATE:
        return Hearing(rate)
    by_class = defaultdict(list)
    for event in events:
        by_class[event.label].append(event)
    sample = [*own[:: -(-len(own) // _MEASURED)] for own in by_class.values()]
    extents = defaultdict(list)
    for own in by_file(sample).values():
        for event, extent in _extents(own):
            extents[event.label].append(extent)
    if not extents:
        return Hearing(rate or SAMPLE_RATE)
    classes = np.array([np.median(own, axis=0) for own in extents.values()])
    most, usual = _Extent(*classes.max(axis=0)), _Extent(*np.median(classes, axis=0))
    if rate is None:
        brief = any(one.annotated for one in events) and usual.seconds < _BRIEF_SECONDS
        if most.body <= SAMPLE_RATE / 2 and not (brief and usual.top > _BRIGHT_HZ):
            return SPEECH_BAND
        needed = max(
            _BODY_FACTOR * most.body, _TOP_FACTOR * most.top, _FEWEST_SAMPLES / usual.seconds
        )
        rate = next(one for one in _RATES if one >= _TOLERANCE * min(needed, most.rate))
    least = min(extent.rate for own in extents.values() for extent in own)
    return Hearing(rate, round(_TOLERANCE * min(rate, max(least, 2 * most.body))))


def _extents(events: Sequence[Entry]) -> Iterator[tuple[Entry, _Extent]]:
    """From one pass over their file, at its own rate."""
    with open_recording(events[0].file) as recording:
        rate, spans = recording.rate, []
        for event in events:
            start = event.start or 0
            seconds = min((event.end or np.inf) - start, _LONGEST_SECONDS)
            margin = min(3 * seconds, _LONGEST_SECONDS) * event.annotated
            spans.append([max(0, start - margin), start, start + seconds, start + seconds + margin])
        if rate <= SAMPLE_RATE:
            for event, (_, start, end, _) in zip(events, spans, strict=True):
                yield event, _Extent(0, 0, end - start, rate)
            return
        samples = (np.array(spans) * rate).round().astype(int)
        reader = RecordingReader("", recording, events[0].channel, hearing=Hearing(rate))
        for index, pieces in pieces_of(reader, samples[:, [0, 3]].tolist()):
            around, (start, end) = np.concatenate([[], *pieces]), samples[index, 1:3]
            sound = around[start - samples[index, 0] : end - samples[index, 0]]
            if len(sound) and np.ptp(sound):
                body, top = _band(sound, around, events[index].annotated)
                yield events[index], _Extent(body * rate, top * rate, len(sound) / rate, rate)


def _band(event: Array, around: Array, annotated: bool) -> tuple[float, float]:
    """Its body and its top, as fractions of the rate. A clip is its own background."""

    def powers(signal: Array) -> Array:
        spectra = magnitudes((signal - signal.mean()).astype(np.float32), _FRAME, _FRAME // 2)
        return np.add.reduceat(spectra**2, _EDGES, axis=1) + 1e-20

    own, floor = powers(event).mean(axis=0), np.quantile(powers(around), 0.25, axis=0)
    excess, rise = np.maximum(own - floor, own / 10), np.log(own / floor)
    rise[own < own.max() * 10 ** (-_RANGE_DB / 10)] = -np.inf
    body = np.searchsorted(excess.cumsum(), _BODY_SHARE * excess.sum())
    if annotated:  # a faint call may be outweighed by low noise, yet stand out in its own band
        body = max(body, rise.argmax())
    top = max([body, *np.flatnonzero(rise >= rise.max() / 2)])
    return _EDGES[body] / _FRAME, np.r_[_EDGES, _FRAME // 2][top + 1] / _FRAME
