"""Long recordings with clips at known times, and what a detector makes of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import ACTIVE_RANGE_DB, active_power, power
from earmark.corpus.manifest import Manifest
from earmark.detection.events import candidates
from earmark.methods.base import Clips
from earmark.model.model import Model
from earmark.scenes.render import Renderer
from earmark.seeds import generator

_MARGIN_SECONDS = 2.0


@dataclass(frozen=True)
class Scene:
    """One slot of noise for each clip, with the clip somewhere inside it."""

    manifest: Manifest
    signals: Clips
    renderer: Renderer
    target: str
    others_per_hour: float

    def trial(self, model: Model, rows: Array) -> list[dict[str, Any]]:
        """One row a clip: whether it was found, and the false alarms raised in its slot.

        Scores are kept beside the model's own threshold, so that a curve can sweep it.
        """
        rows = generator(self.renderer.seed, "scene").permutation(rows)
        others = [label for label in model.classes if label != self.target]
        slots: list[tuple[float, float, float]] = []  # the clip's onset and offset; the slot's end
        found = list(candidates(replace(model, background=others), self._audio(rows, slots)))
        onsets, offsets, ends = np.array(slots).T
        is_target = self.manifest.labels[rows] == self.target
        hits: list[list[tuple[float, float]]] = [[] for _ in rows]
        alarms: list[list[float]] = [[] for _ in rows]
        for event in found:
            struck = np.flatnonzero(is_target & (event.onset < offsets) & (event.offset > onsets))
            for slot in struck:
                hits[slot].append((event.score, event.onset - onsets[slot]))
            if not len(struck):
                alarms[np.searchsorted(ends, event.onset)].append(event.score)
        threshold = model.threshold(self.target)
        return [
            {
                "clip": int(row),
                "seconds": round(float(length), 3),
                "threshold": threshold,
                "score": max((score for score, _ in hit), default=0.0),
                "onset_error": min(
                    (lag for score, lag in hit if score >= threshold), default=np.nan
                ),
                "alarms": " ".join(map(str, raised)),
            }
            for row, length, hit, raised in zip(
                rows, np.diff(ends, prepend=0), hits, alarms, strict=True
            )
        ]

    def _audio(
        self, rows: Sequence[int] | Array, slots: list[tuple[float, float, float]]
    ) -> Iterator[Signal]:
        """Yield each slot's audio, noting its times in `slots`. The noise keeps its own level."""
        noise, snr_db = self.renderer.noise, self.renderer.condition.snr_db
        assert noise is not None
        dry = replace(self.renderer, noise=None)
        share = np.mean(self.manifest.labels != self.target)
        usual_length = round(3600 / self.others_per_hour * share * SAMPLE_RATE)
        margin, position = round(_MARGIN_SECONDS * SAMPLE_RATE), 0
        for row in rows:
            clip_hash = self.manifest.clips[row].hash
            signal = dry(self.signals[row], clip_hash).signal.astype(np.float32)
            rng = generator(self.renderer.seed, clip_hash, "slot", self.renderer.condition.name)
            audio = noise.excerpt(max(usual_length, len(signal) + 2 * margin), rng).copy()
            start = int(rng.integers(margin, len(audio) - len(signal) - margin + 1))
            beneath = audio[start : start + len(signal)]
            beneath += signal * np.sqrt(power(beneath) / active_power(signal) * 10 ** (snr_db / 10))
            audible = np.abs(signal) >= np.abs(signal).max() * 10 ** (-ACTIVE_RANGE_DB / 20)
            times = np.array([start + audible.argmax(), start + len(signal), len(audio)]) + position
            slots.append(tuple(times / SAMPLE_RATE))
            position += len(audio)
            yield audio
