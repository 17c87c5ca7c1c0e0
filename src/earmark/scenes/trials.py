"""Audio with known events, on which to test a detector."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import ACTIVE_RANGE_DB, active_power, power
from earmark.corpus.annotations import AnnotatedRecording, Annotation
from earmark.corpus.manifest import Manifest
from earmark.scenes.noise import Noise
from earmark.scenes.render import Renderer
from earmark.scenes.rooms import reverberate_stream
from earmark.seeds import Random, generator

_LONGEST_SEGMENT = 120 * SAMPLE_RATE
_GAP_SECONDS = (2.0, 4.0)
_MIN_NOISE_POWER = 0.1  # of a segment's power: or a clip in a pause of the noise would be faint


class PlacedSound(NamedTuple):
    """An event, or a clip of another class that was put there to mislead."""

    onset: float
    offset: float
    label: str
    group: str  # of the clip; empty for the events of a recording
    clip_path: str = ""


@dataclass(frozen=True)
class Trial:
    name: str
    place: str  # the recording's group, or which recording of the noise lies beneath
    seconds: float
    blocks: Iterable[Signal]
    sounds: Sequence[PlacedSound]
    unsure: Sequence[Annotation] = ()
    distinct: bool = True  # False if its background is used in another trial too


def recording_trial(recording: AnnotatedRecording, renderer: Renderer) -> Trial:
    """An annotated recording in the renderer's room, with its events at the stated SNR."""
    condition = renderer.condition
    rng = generator(renderer.seed, recording.source, repr(recording.start), condition.name)
    responses = renderer.responses
    response = responses[int(rng.integers(len(responses)))] if responses else None

    def in_room() -> Iterator[Signal]:
        dry = recording.blocks()
        return dry if response is None else reverberate_stream(dry, response)

    def in_noise(noise: Noise) -> Iterator[Signal]:
        level = _event_power(in_room(), recording.events) * 10 ** (-condition.snr_db / 10)
        segment = noise.segments[rng.integers(len(noise.segments))]
        loop = segment * np.float32(np.sqrt(level / power(segment)))
        yield from _plus_noise(in_room(), loop, int(rng.integers(len(loop))))

    blocks = in_noise(renderer.noise) if renderer.noise else in_room()
    name = f"{recording.path}@{recording.start:g}" if recording.start else recording.path
    sounds = [PlacedSound(*event, "") for event in recording.events]
    return Trial(name, recording.group, recording.seconds, blocks, sounds, recording.unsure)


def _event_power(blocks: Iterable[Signal], events: Sequence[Annotation]) -> float:
    """The mean power during the events, or of the whole if there are none."""
    spans = np.array([event[:2] for event in events] or [(0, np.inf)]) * SAMPLE_RATE
    onsets, offsets = np.sort(spans, axis=0).T
    energy, count, position = 0.0, 0, 0
    for block in blocks:
        times = position + np.arange(len(block))
        during = block[onsets.searchsorted(times, "right") > offsets.searchsorted(times, "right")]
        energy += float(during.var(dtype=float)) * len(during) if len(during) else 0.0
        count, position = count + len(during), position + len(block)
    return energy / max(count, 1)


def _plus_noise(blocks: Iterable[Signal], loop: Signal, position: int) -> Iterator[Signal]:
    for block in blocks:
        yield block + loop.take(np.arange(position, position + len(block)), mode="wrap")
        position = (position + len(block)) % len(loop)


@dataclass(frozen=True)
class SceneMaker:
    """Scenes of one fold's test clips in a noise.

    False alarms are counted where each segment of noise is used once, in one fold, with clips of
    other classes in it. The events are then laid in as many repeats of the noise as they need.
    """

    manifest: Manifest
    signals: Sequence[Array]
    renderer: Renderer
    event_classes: Collection[str]
    others_per_hour: float

    def trials(self, rows: Array, fold: int, folds: int) -> Iterator[Trial]:
        """The trials of fold number `fold`, from 0, of `folds`. No clip is used twice."""
        rng = generator(self.renderer.seed, "scenes", self.renderer.condition.name, fold)
        rows = rng.permutation(rows)
        is_event = np.isin(self.manifest.labels[rows], list(self.event_classes))
        segments = self._segments()
        yield from self._without_events(segments[fold::folds], rows[~is_event].tolist(), rng)
        order = [segments[index] for index in rng.permutation(len(segments))]
        yield from self._with_events(order, rows[is_event].tolist(), rng)

    def _segments(self) -> list[tuple[int, Signal]]:
        assert self.renderer.noise is not None
        return [
            (place, segment)
            for place, whole in enumerate(self.renderer.noise.segments, 1)
            for segment in np.array_split(whole, -(-len(whole) // _LONGEST_SEGMENT))
        ]

    def _without_events(
        self, segments: Sequence[tuple[int, Signal]], rows: list[int], rng: Random
    ) -> Iterator[Trial]:
        due = rng.random()
        for place, noise in segments:
            due += len(noise) / SAMPLE_RATE / 3600 * self.others_per_hour
            count = min(int(due), len(rows))
            due -= count
            placed, slot = [], len(noise) // max(count, 1)
            for number in range(count):
                signal = self._in_room(rows[-1])[:slot]
                start = number * slot + int(rng.integers(slot - len(signal) + 1))
                placed.append((rows.pop(), start, signal))
            yield self._mixed(place, noise, placed, distinct=True)

    def _with_events(
        self, segments: Sequence[tuple[int, Signal]], rows: list[int], rng: Random
    ) -> Iterator[Trial]:
        margin = round(_GAP_SECONDS[0] * SAMPLE_RATE)
        most = -(-len(rows) // len(segments))  # so that every place gets its share
        for place, noise in cycle(segments):
            placed: list[tuple[int, int, Signal]] = []
            end = 0
            while rows and len(placed) < most:
                signal = self._in_room(rows[-1])
                start = end + round(rng.uniform(*_GAP_SECONDS) * SAMPLE_RATE)
                if placed and start + len(signal) + margin > len(noise):
                    break
                placed.append((rows.pop(), start, signal))
                end = start + len(signal)
            if not placed:
                return
            first = int(rng.integers(max(0, len(noise) - end - margin) + 1))
            yield self._mixed(place, np.resize(noise[first:], end + margin), placed, distinct=False)

    def _in_room(self, row: int) -> Signal:
        dry = replace(self.renderer, noise=None)
        return dry(self.signals[row], self.manifest.clips[row].hash).signal.astype(np.float32)

    def _mixed(
        self, place: int, noise: Signal, placed: Sequence[tuple[int, int, Signal]], distinct: bool
    ) -> Trial:
        """The noise keeps its own level, and each clip stands at the SNR above what is under it."""
        audio, sounds, condition = noise.copy(), [], self.renderer.condition
        for row, start, signal in placed:
            span, clip = slice(start, start + len(signal)), self.manifest.clips[row]
            noise_power = max(power(noise[span]), _MIN_NOISE_POWER * power(noise))
            clip_power = noise_power * 10 ** (condition.snr_db / 10)
            audio[span] += signal * np.float32(np.sqrt(clip_power / (active_power(signal) or 1.0)))
            audible = np.abs(signal) >= np.abs(signal).max() * 10 ** (-ACTIVE_RANGE_DB / 20)
            onset, offset = (start + np.flatnonzero(audible)[[0, -1]] + [0, 1]) / SAMPLE_RATE
            sounds.append(
                PlacedSound(float(onset), float(offset), clip.label, clip.group, clip.path)
            )
        name = f"{condition.noise} {place}"
        return Trial(name, name, len(audio) / SAMPLE_RATE, [audio], sounds, distinct=distinct)
