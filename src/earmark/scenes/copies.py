"""Augmented copies of a clip, the same in the workflow and in `earmark train`."""

from collections.abc import Sequence

from earmark.arrays import Signal
from earmark.scenes.augment import augment
from earmark.scenes.noise import Noise
from earmark.scenes.render import STORED, Rendered
from earmark.seeds import generator


def augmented_copy(
    signal: Signal, clip_hash: str, copy: int, noises: Sequence[Noise], seed: int
) -> Rendered:
    changed, snr_db = augment(signal, noises, generator(seed, clip_hash, "augmented", copy))
    return Rendered(changed.astype(STORED), snr_db)
