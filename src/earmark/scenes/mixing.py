"""Scenes to train a detector on: a changing background, other sounds, and events at known times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import ACTIVE_RMS, at_standard_level, power
from earmark.audio.stream import regroup
from earmark.corpus.annotations import AnnotatedAudio, Annotation
from earmark.corpus.labels import UNSURE
from earmark.features.envelope import is_cut_from_longer, sounding_spans
from earmark.scenes.augment import at_speed, coloured, in_random_room, through_microphone
from earmark.scenes.distractors import mains_hum, outdoors, rumble
from earmark.scenes.noise import Noise, spliced
from earmark.scenes.textures import textures
from earmark.seeds import Random
from earmark.storage.ragged import Joined

SCENE_LENGTH = 96 * 2048  # about 12 s
_MAX_OTHER_SOUNDS = 6
_USUAL_PAUSE = 2.5 * SAMPLE_RATE
_MIN_PAUSE = SAMPLE_RATE // 8
_FADE = 400
_OTHER_SNR_DB = (-3, 10, 30)  # least, likeliest and most
_BUSY_PROBABILITY = 0.3  # of backgrounds: one other sound after another
_ENOUGH_OTHERS = 40
_BACKGROUND_SPEED_RANGE, _OTHER_SPEED_RANGE = 0.5, 0.9  # natural log of the factor, either way


class _Masking(NamedTuple):
    """How hard events are to hear."""

    busy_probability: float
    longest_of: int  # each sound of a busy background is the longest of so many draws
    snr_db: tuple[float, float, float]  # least, likeliest and most
    clearance_db: float  # an event's least level above its masker is drawn from 0 to this


_MILD, _HEAVY = _Masking(_BUSY_PROBABILITY, 4, (0, 8, 28), 8), _Masking(0.5, 8, (0, 3, 24), 4)


@dataclass(frozen=True)
class Scene(AnnotatedAudio):
    signal: Array
    annotations: Sequence[Annotation]
    others: Sequence[Annotation] = ()  # where distractors lie

    @property
    def seconds(self) -> float:
        return len(self.signal) / SAMPLE_RATE


@dataclass(frozen=True)
class Mixer:
    """Holds one side of a split, and so can mix nothing of the other."""

    clips: Mapping[str, Sequence[Array]]  # of each class of event
    others: Sequence[Array]  # clips that are no event
    noises: Sequence[Noise]
    distractors: Sequence[Array]  # generated sounds
    surroundings: Sequence[Array]  # generated backgrounds
    speed_range: float  # of events: the natural log of the factor, either way
    hard_negatives: Sequence[Array] = ()  # an earlier detector's false alarms

    @property
    def _masking(self) -> _Masking:
        """Heavy, unless there are too few real negatives.

        Without many events under speech, the second stage rejects any that is. But with few real
        negatives, heavily masked events teach it to guess.
        """
        return _MILD if self.clips and len(self.others) < _ENOUGH_OTHERS else _HEAVY

    def scene(self, rng: Random, eventful: bool = True) -> Scene:
        if rng.random() < 0.15:
            return self._single_sound(rng, eventful)
        audio, others = self._ambience(
            rng, self._masking.busy_probability if eventful else _BUSY_PROBABILITY
        )
        events = self._place_events(audio, rng) if eventful and self.clips else []
        return Scene(_through_recorder(audio, rng), events, others)

    def _single_sound(self, rng: Random, eventful: bool) -> Scene:
        """A file that is all one sound, and so has no floor for it to stand above."""
        label, sound = self._clip(rng) if eventful and self.clips else ("", self._other(rng))
        sound = at_speed(sound, _speed(self.speed_range if label else _OTHER_SPEED_RANGE, rng))
        sound = at_standard_level(through_microphone(sound, rng))[:SCENE_LENGTH]
        spans = [
            _annotation(first, last, label if loud else UNSURE)
            for first, last, loud in sounding_spans(sound)
        ]
        return Scene(sound, spans) if label else Scene(sound, [], [_annotation(0, len(sound), "")])

    def unaltered(self, most: int, rng: Random) -> list[Scene]:
        """The real sounds that are no event, as they were recorded, end to end."""
        sounds = Joined(self.others, [*noise.segments for noise in self.noises])
        parts = (
            _part_of(sounds[at], 5 * SCENE_LENGTH, rng)
            for at in rng.permutation(len(sounds)).tolist()
        )
        signals = islice(regroup(parts, SCENE_LENGTH), most)
        return [Scene(signal.copy(), []) for signal in signals]

    def _ambience(self, rng: Random, busy_probability: float) -> tuple[Signal, list[Annotation]]:
        """SCENE_LENGTH samples of background and distractors, and where the distractors lie.

        Every sound is at the standard level before its gain, so gains are SNRs.
        """
        audio = self._background(rng, busy_probability)
        if rng.random() < 0.3:
            audio = at_standard_level(
                audio + self._background(rng, _BUSY_PROBABILITY) * _gain(-rng.uniform(0, 12))
            )
        if rng.random() < 0.3:  # a quiet room, down to digital silence
            audio *= _gain(-rng.uniform(5, 70))
        if rng.random() < 0.2:  # something starts or stops
            change, slope = int(rng.integers(len(audio))), 10 ** rng.uniform(-4.5, -1)
            ramp = np.clip((np.arange(len(audio), dtype=np.float32) - change) * slope, 0, 1)
            audio *= np.maximum(ramp[:: rng.choice([1, -1])], _gain(-rng.uniform(10, 70)))
        count = rng.integers(_MAX_OTHER_SOUNDS + 1)
        return audio, [self._place_other(audio, rng) for _ in range(count)]

    def _background(self, rng: Random, busy_probability: float) -> Signal:
        """Noise, a generated place, or one other sound after another, such as talk."""
        speed = _speed(_BACKGROUND_SPEED_RANGE, rng)
        length = int(SCENE_LENGTH * speed) + 1
        if rng.random() < busy_probability:
            background, position = np.zeros(length, np.float32), -int(rng.integers(SAMPLE_RATE))
            while position < length:
                sound = self._other(rng, longest_of=self._masking.longest_of)
                _add(background, sound * _gain(rng.normal(0, 2)), position)
                position += max(int(len(sound) * rng.uniform(0.7, 1.1)), _MIN_PAUSE)
        elif rng.random() < 0.3:
            background = _looped(_one_of(self.surroundings, rng).astype(np.float32), length)
            background += textures()[0].excerpt(length, rng) * _gain(-rng.uniform(5, 40))
        else:
            noises = self.noises if self.noises and rng.random() < 0.75 else textures()
            background = noises[int(rng.integers(len(noises)))].excerpt(length, rng)
        return at_standard_level(np.resize(at_speed(background, speed), SCENE_LENGTH))

    def _other(self, rng: Random, longest_of: int = 1) -> Signal:
        real_probability = 0.85 * len(self.others) / (len(self.others) + _ENOUGH_OTHERS)
        sounds = self.others if rng.random() < real_probability else self.distractors
        sound = max((_one_of(sounds, rng) for _ in range(longest_of)), key=len)
        return _part_of(sound, SCENE_LENGTH // 2, rng)

    def _clip(self, rng: Random) -> tuple[str, Signal]:
        label = sorted(self.clips)[rng.integers(len(self.clips))]
        clip = _part_of(_around_an_event(_one_of(self.clips[label], rng), rng), SCENE_LENGTH, rng)
        return label, _shortened(clip, 2 * self.speed_range, rng) if rng.random() < 0.4 else clip

    def _place_other(self, audio: Signal, rng: Random) -> Annotation:
        if self.clips and rng.random() < 0.05:  # a real source, far from its own pitch
            speed = rng.uniform(2.4, 4) ** rng.choice([1, -1])
            sound = at_speed(self._clip(rng)[1], speed)[: SCENE_LENGTH // 3]
        elif self.hard_negatives and rng.random() < self._hard_negative_probability():
            # They mislead at their own pitch, which the changes to other sounds would lose.
            sound = _part_of(_one_of(self.hard_negatives, rng), SCENE_LENGTH // 2, rng)
            sound = at_speed(sound, _speed(self.speed_range, rng))
        else:
            sound = at_speed(self._other(rng), _speed(_OTHER_SPEED_RANGE, rng))
        start = int(rng.integers(-len(sound) // 2, len(audio) - len(sound) // 2))
        placed = outdoors(sound, rng) if rng.random() < 0.25 else _nearby(sound, rng)
        _add(audio, placed * _gain(rng.triangular(*_OTHER_SNR_DB)), start)
        first, last, _ = max(sounding_spans(sound), key=lambda span: span.end - span.start)
        return _annotation(start + first, start + last, "")

    def _hard_negative_probability(self) -> float:
        """That a distractor is a hard negative, however many background clips there are."""
        return 0.5 * len(self.hard_negatives) / (len(self.hard_negatives) + 15)

    def _place_events(self, audio: Signal, rng: Random) -> list[Annotation]:
        """Single events and bouts. Those of different classes may overlap."""
        events: list[Annotation] = []
        busy_until: dict[str, int] = {}
        pause = _USUAL_PAUSE / np.sqrt(len(self.clips))
        start = 0 if rng.random() < 0.15 else int(rng.exponential(pause))
        (label, clip), snr_db = self._clip(rng), rng.triangular(*self._masking.snr_db)
        while (start := max(start, busy_until.get(label, 0))) < len(audio):
            sound = at_speed(clip, _speed(self.speed_range, rng))
            if is_cut_from_longer(sound) and rng.random() < 0.15:
                sound = _looped(sound, int(rng.uniform(len(sound), 1.5 * SCENE_LENGTH)))
            spans = sounding_spans(sound)
            start -= spans[0].start
            # An event that other sounds drown would teach the detector to guess.
            masker_level = np.sqrt(power(audio[max(0, start) :][: len(sound)])) / ACTIVE_RMS
            gain = max(
                _gain(snr_db),
                _gain(rng.uniform(0, self._masking.clearance_db)) * np.float32(masker_level),
            )
            _add(audio, _nearby(sound, rng) * gain, start)
            events += [
                _annotation(start + first, start + last, label if loud else UNSURE)
                for first, last, loud in spans
                if start + first < len(audio)
            ]
            busy_until[label] = end = start + spans[-1].end + _MIN_PAUSE
            is_long = end - start > _USUAL_PAUSE
            if rng.random() < 0.25 and not (is_long and len(self.clips) > 1):
                start = end + int(rng.uniform(0, 0.5) * SAMPLE_RATE)
                continue
            (label, clip), snr_db = self._clip(rng), rng.triangular(*self._masking.snr_db)
            overlaps = busy_until.get(label, 0) < start and rng.random() < (
                0.6 if is_long else 0.15
            )
            start = int(rng.uniform(start, end) if overlaps else end + rng.exponential(pause))
        return events


def _through_recorder(audio: Signal, rng: Random) -> Signal:
    """Through a microphone, which may hum, rumble or overload."""
    if rng.random() < 0.15:
        drone = (mains_hum if rng.random() < 0.5 else rumble)(len(audio), rng)
        audio += drone * _gain(rng.uniform(10, 42))
    audio = through_microphone(audio, rng)
    if rng.random() < 0.08:
        limit = np.abs(audio).max() * _gain(-rng.uniform(3, 15))
        audio = audio.clip(-limit, limit)
    return at_standard_level(audio)


def _nearby(sound: Signal, rng: Random) -> Signal:
    """Coloured, and often in a room, whose tail follows it."""
    sound = coloured(sound, rng.uniform(0, 4), rng)
    if rng.random() < 0.4:
        sound = in_random_room(np.pad(sound, (0, SAMPLE_RATE // 2)), rng)
    return at_standard_level(sound)


def _annotation(first: int, last: int, label: str) -> Annotation:
    return Annotation(max(first, 0) / SAMPLE_RATE, min(last, SCENE_LENGTH) / SAMPLE_RATE, label)


def _one_of(sounds: Sequence[Array], rng: Random) -> Array:
    return sounds[int(rng.integers(len(sounds)))]


def _part_of(sound: Array, longest: int, rng: Random) -> Signal:
    start = rng.integers(max(1, len(sound) - longest))
    return at_standard_level(sound[start : start + longest])


def _around_an_event(clip: Array, rng: Random) -> Array:
    """A long clip may be mostly its room's noise, which must not pass for its event."""
    if len(clip) <= SCENE_LENGTH:
        return clip
    loud = [span for span in sounding_spans(clip) if span.loud]
    start, end, _ = loud[int(rng.integers(len(loud)))]
    return clip[max(0, start - SAMPLE_RATE) : end + SAMPLE_RATE]


def _gain(decibels: float) -> np.float32:
    return np.float32(10 ** (decibels / 20))


def _speed(log_range: float, rng: Random) -> float:
    return float(np.exp(rng.triangular(-log_range, 0, log_range)))


def _add(total: Signal, sound: Signal, start: int) -> None:
    sound = sound[max(0, -start) : max(0, len(total) - start)]
    total[max(0, start) :][: len(sound)] += sound


def _shortened(sound: Signal, most: float, rng: Random) -> Signal:
    """Cut up to the fraction `most` from the middle of its longest span. Its ends stay."""
    first, last, _ = max(sounding_spans(sound), key=lambda span: span.end - span.start)
    if last - first < 8 * _FADE:
        return sound
    dropped = int((last - first - _FADE) * rng.uniform(0, most))
    cut = first + int((last - first - _FADE - dropped) * rng.uniform(0.3, 0.7))
    return at_standard_level(spliced([sound[: cut + _FADE], sound[cut + dropped :]], _FADE))


def _looped(sound: Signal, length: int) -> Signal:
    fade = min(len(sound) // 4, _FADE)
    return spliced([sound] * (length // (len(sound) - fade) + 1), fade)[:length]
