"""A clip as heard in a condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earmark.arrays import Array, Signal
from earmark.scenes.names import Condition
from earmark.scenes.noise import Noise, Side, add_noise, measure_snr
from earmark.scenes.reverb import reverberate
from earmark.seeds import generator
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

    @classmethod
    def load(
        cls,
        name: str,
        side: Side,
        seed: int,
        noise: Sequence[str],
        room: Sequence[str],
        whole: bool = False,
    ) -> "Renderer":
        """`noise` and `room` each hold the prepared file, or nothing.

        With `whole`, this side gets all of the noise, which the other must then never hear.
        """
        segments = None
        if noise:
            segments = Noise(Ragged(noise[0])) if whole else Noise.for_side(Ragged(noise[0]), side)
        arrays = dict(np.load(room[0])) if room else {}
        rt60s = [float(rt60) for rt60 in arrays.pop("rt60", [])]
        return cls(Condition.parse(name), side, seed, segments, list(arrays.values()), rt60s)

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
