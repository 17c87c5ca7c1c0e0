"""The audio that an experiment was tested on, made again from its sources and seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.hearing import Hearing
from earmark.audio.stream import pieces_of
from earmark.corpus.annotations import load_recordings
from earmark.corpus.manifest import Clip
from earmark.corpus.splits import load_folds
from earmark.experiment.event_task import event_classes, fold_trials
from earmark.experiment.rehearing import Originals
from earmark.scenes.render import Renderer
from earmark.storage.ragged import Ragged


class TrialSpan(NamedTuple):
    trial: int  # from 0, in the order of a file of detections
    start: float  # seconds
    end: float
    rate: int


@dataclass(frozen=True)
class EvaluationAudio:
    """The fields are those of `test_audio` and `test_audio_places` in the rules."""

    trained: str  # manifests
    tested: str
    audio: str
    recordings: str
    conditions: dict[str, dict[str, Any]]  # the arguments of each one's renderer
    split: dict[str, Any]
    target: str | None
    others_per_hour: float
    seed: int
    files: dict[str, str]  # where the corpus's files lie
    noises: dict[str, list[list[str]]]  # and those of each condition's noise

    def clip(self, test: str, row: int, clip: Clip) -> Signal:
        return self._renderer(test)(Ragged(self.audio)[row], clip.hash).signal.astype(np.float32)

    def excerpts(
        self, test: str, spans: Sequence[TrialSpan], rates: Mapping[str, int]
    ) -> list[Signal]:
        """Spans of the recordings or scenes that the detectors searched, at each fold's rate."""
        folds, trained, tested = load_folds(self.split, self.trained, self.tested, self.seed)
        trials = fold_trials(
            folds,
            event_classes(trained.classes, self.target),
            tested,
            Ragged(self.audio),
            load_recordings(self.recordings, self.files),
            self._renderer(test),
            self.others_per_hour,
            (Hearing(rates.get(fold.name, SAMPLE_RATE)) for fold in folds),
            Originals(self.files, self.noises[test]),
        )
        needed = islice(chain.from_iterable(trials), max(span.trial for span in spans) + 1)
        found: dict[TrialSpan, Signal] = {}
        for number, trial in enumerate(needed):
            if own := [span for span in spans if span.trial == number]:
                samples = [(round(a * rate), round(b * rate)) for _, a, b, rate in own]
                for index, pieces in pieces_of(trial.blocks, samples):
                    found[own[index]] = np.concatenate(pieces)
        return [found[span] for span in spans]

    def _renderer(self, test: str) -> Renderer:
        return Renderer.load(test, "test", self.seed, **self.conditions[test])
