"""The demo's corpora. Each group is one imagined speaker or room with a microphone of its own."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
lazy import soundfile  # parsing a config needs only the table above

from earmark.arrays import SAMPLE_RATE, Array
from earmark.scenes.synthetic.sound import (
    hiss,
    knocks,
    shaped,
    speech,
    swell,
    times,
    unit,
    voice,
    wander,
)
from earmark.seeds import Random, generator
from earmark.storage.csv_files import write_csv

CLIPS_PER_GROUP = 4
# A sound takes its group's size, about 0.75 to 1.3, which scales its pitch and resonances.
type Synthesiser = Callable[[float, Random], Array]


def _call(low_hz: float, high_hz: float, roughness: float, tilt: float) -> Synthesiser:
    def sound(size: float, rng: Random) -> Array:
        length = len(times(rng.uniform(0.4, 1.8)))
        shake = roughness * rng.uniform(0.3, 1.5) * wander(length, 70, rng)
        melody = 0.25 * swell(length, 0.4) + 0.04 * wander(length, 6, rng) + 0.02 * shake
        pitch = rng.uniform(low_hz, high_hz) / size * np.exp(melody)
        vowel = voice(pitch, 1.1 / size**0.5, rng.uniform(0.1, 0.5), rng, tilt)
        return np.asarray(vowel * np.exp(0.4 * shake) * swell(length, 0.15))

    return sound


def _laugh(size: float, rng: Random) -> Array:
    clock = times(rng.uniform(0.6, 1.8))
    pitch = rng.uniform(250, 480) / size * np.exp(-0.15 * clock)
    bursts = np.maximum(np.sin(2 * np.pi * rng.uniform(4, 6) * clock), 0)
    return np.asarray(voice(pitch, 1 / size**0.5, 0.6, rng, -0.4) * bursts)


def _speech(size: float, rng: Random) -> Array:
    return speech(rng.uniform(0.6, 2.0), 150 / size**2, 1 / size**0.5, rng)


def _door(size: float, rng: Random) -> Array:
    length = len(times(rng.uniform(0.35, 1.4)))
    starts = np.r_[0, rng.integers(length // 2, size=rng.integers(3))]
    body = [(rng.uniform(100, 500) / size, 200), (rng.uniform(900, 3000), 500)]
    return knocks(length, starts, rng.uniform(0.04, 0.2), body, rng)


def _water(low_hz: float, high_hz: float, surge: float) -> Synthesiser:
    def sound(size: float, rng: Random) -> Array:
        length = len(times(rng.uniform(0.9, 2.0)))
        centre = rng.uniform(low_hz, high_hz) / size
        rush = hiss(length, [(centre, centre / 2), (2.2 * centre, centre)], rng)
        drops = knocks(length, rng.integers(length, size=30), 0.006, [(centre, 300)], rng)
        flow = np.exp(surge * wander(length, 4, rng)) * swell(length) ** (2 * surge)
        return np.asarray((rush + rng.uniform(0.2, 0.8) * drops) * flow)

    return sound


_scream, _cry = _call(460, 1050, 1.0, -0.05), _call(250, 540, 0.3, -0.65)
_flush, _tap = _water(500, 1500, 0.3), _water(1000, 2600, 0.12)

# For each class, how many groups make each sound.
CORPORA: dict[str, dict[str, list[tuple[Synthesiser, int]]]] = {
    "screams": {
        "scream": [(_scream, 20)],
        "other": [(_cry, 14), (_laugh, 9), (_speech, 8), (_door, 5), (_tap, 4)],
    },
    "bathroom": {
        "door": [(_door, 12)],
        "flush": [(_flush, 12)],
        "speech": [(_speech, 12)],
        "tap": [(_tap, 12)],
    },
}


def write_corpus(kind: str, folder: Path, seed: int) -> None:
    """Write WAV files in class folders, and `clips.csv`, which adds their groups."""
    rows = []
    for label, recipe in CORPORA[kind].items():
        (folder / label).mkdir(parents=True)
        for number, sound in enumerate(sound for sound, count in recipe for _ in range(count)):
            group = f"{label}{number:02}"
            rng = generator(seed, kind, group)
            size, microphone = rng.uniform(0.75, 1.3), [(rng.uniform(300, 4000), 2500)]
            for repeat in range(CLIPS_PER_GROUP):
                event = np.pad(unit(sound(size, rng)), rng.integers(400, 2400, 2))
                room = hiss(len(event), [(100, 2000)], rng, -0.5) * 10 ** rng.uniform(-1.8, -1.0)
                clip, path = shaped(event + room, microphone), f"{label}/{group}-{repeat}.wav"
                soundfile.write(folder / path, 0.7 * clip / np.abs(clip).max(), SAMPLE_RATE)
                rows.append({"path": path, "label": label, "group": group})
    write_csv(folder / "clips.csv", rows)
