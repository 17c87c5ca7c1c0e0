"""A clip or a corpus as recorded, in a condition, or as one augmented copy.

Rendering is deterministic and costs less than features do, so none of this audio is stored.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from earmark.arrays import Array, Signal
from earmark.corpus.manifest import Manifest
from earmark.scenes.augment import augment
from earmark.scenes.conditions import AUGMENTED, CLEAN, Condition, Version
from earmark.scenes.noise import Noise, Side, add_noise, measure_snr
from earmark.scenes.rooms import reverberate
from earmark.seeds import generator
from earmark.storage.csv_files import write_csv
from earmark.storage.ragged import Ragged

# Half precision halves the size of rendered audio; its rounding lies 66 dB below the signal.
STORED = np.float16


class Rendered(NamedTuple):
    signal: Array
    snr_db: float  # achieved
    rt60_s: float = 0.0  # measured; 0 without a room


@dataclass(frozen=True)
class Renderer:
    condition: Condition
    side: Side
    seed: int
    noise: Noise | None = None
    responses: Sequence[Signal] = ()
    rt60s: Sequence[float] = ()
    whole: bool = False

    @classmethod
    def load(
        cls,
        name: str,
        side: Side,
        seed: int,
        noise: Sequence[str],
        room: Sequence[str],
        whole: bool = False,
    ) -> Renderer:
        """`noise` and `room` each hold the prepared file, or nothing.

        With `whole`, this side gets all of the noise, which the other must then never hear.
        """
        segments = None
        if noise:
            segments = Noise(Ragged(noise[0])) if whole else Noise.for_side(Ragged(noise[0]), side)
        arrays = dict(np.load(room[0])) if room else {}
        rt60s = [float(rt60) for rt60 in arrays.pop("rt60", [])]
        return cls(Condition.parse(name), side, seed, segments, list(arrays.values()), rt60s, whole)

    def __call__(self, signal: Signal, clip_hash: str) -> Rendered:
        rng = generator(self.seed, clip_hash, self.condition.name, self.side)
        rt60 = 0.0
        if self.responses:
            position = int(rng.integers(len(self.responses)))
            signal, rt60 = reverberate(signal, self.responses[position]), self.rt60s[position]
        if self.noise is None:
            return Rendered(signal.astype(STORED), float("inf"), rt60)
        mixture = add_noise(signal, self.noise.excerpt(len(signal), rng), self.condition.snr_db)
        return Rendered(mixture.astype(STORED), measure_snr(signal, mixture), rt60)


class RenderedCorpus(Sequence[Array]):
    """The signal of each clip of the manifest, rendered when it is asked for."""

    def __init__(
        self,
        name: str,
        seed: int,
        manifest: str,
        audio: str,
        noise: Sequence[str],
        room: Sequence[str],
    ) -> None:
        """`name` is a `Version`'s. The rest are files."""
        self.clips, self._signals = Manifest.load(manifest).clips, Ragged(audio)
        self._render = _renderer(name, seed, noise, room)

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, index: Any) -> Any:
        return self._rendered(index).signal

    def __iter__(self) -> Iterator[Array]:
        """The inherited one would take an IndexError in rendering for the end."""
        return (self[row] for row in range(len(self)))

    def save_achieved(self, path: Path) -> None:
        """Each clip's SNR and RT60, in the manifest's order."""
        rows = [
            {"clip": row, "snr_db": round(snr_db, 3), "rt60_s": round(rt60_s, 3)}
            for row, (_, snr_db, rt60_s) in enumerate(map(self._rendered, range(len(self))))
        ]
        write_csv(path, rows)

    def _rendered(self, row: int) -> Rendered:
        return self._render(self._signals[row], self.clips[row].hash)


def _renderer(
    name: str, seed: int, noise: Sequence[str], room: Sequence[str]
) -> Callable[[Signal, str], Rendered]:
    if name == CLEAN:
        return lambda signal, _: Rendered(signal, float("inf"))
    condition, side, copy, _ = Version.parse(name)
    if condition == AUGMENTED:
        noises = [Noise.for_side(Ragged(file), "train") for file in noise]
        return partial(augmented_copy, copy=copy, noises=noises, seed=seed)
    return Renderer.load(condition, cast(Side, side), seed, noise, room)


def augmented_copy(
    signal: Signal, clip_hash: str, copy: int, noises: Sequence[Noise], seed: int
) -> Rendered:
    changed, snr_db = augment(signal, noises, generator(seed, clip_hash, "augmented", copy))
    return Rendered(changed.astype(STORED), snr_db)
