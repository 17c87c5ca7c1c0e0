"""A corpus as recorded, in a condition, or as one augmented copy.

Rendering is deterministic and costs less than features do, so none of this audio is stored.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from earmark.arrays import Array, Signal
from earmark.corpus.manifest import Manifest
from earmark.scenes.copies import augmented_copy
from earmark.scenes.names import CLEAN
from earmark.scenes.noise import Noise, Side
from earmark.scenes.render import Rendered, Renderer
from earmark.storage.csv_io import write_csv
from earmark.storage.ragged import Ragged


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
        """`name` is `clean`, `<condition>.<side>` or `augmented.<copy>`. The rest are files."""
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
    condition, _, ending = name.rpartition(".")
    if ending.isdigit():
        noises = [Noise.for_side(Ragged(file), "train") for file in noise]
        return partial(augmented_copy, copy=int(ending), noises=noises, seed=seed)
    return Renderer.load(condition, cast(Side, ending), seed, noise, room)
