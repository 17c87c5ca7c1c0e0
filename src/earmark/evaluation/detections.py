"""What one system's detectors made of one test condition, with the scorer's outcomes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from earmark.arrays import Array
from earmark.model.model import Model
from earmark.scenes.trials import Trial
from earmark.scoring.events import NEVER, Candidate, Counts, Timed, match_events
from earmark.storage.frames import read_frame, write_frame

_TEXT = ("fold", "recording", "place", "group", "kind", "label")
_NUMBERS = (
    *("onset", "offset", "threshold", "score", "matched", "false_alarm"),
    *("matched_at", "found_at", "onset_error", "hours"),
)


@dataclass(frozen=True)
class Detections:
    """A row for each trial's `audio`, each true `event`, each `other` clip and `candidate`."""

    table: pd.DataFrame

    @classmethod
    def gather(
        cls, folds: Iterable[tuple[str, Model, Iterable[Trial]]], labels: Collection[str]
    ) -> "Detections":
        """Run each fold's model over its trials, looking for the classes in `labels`."""
        rows = [
            {"fold": fold, "recording": trial.name, "place": trial.place, "group": ""} | row
            for fold, model, trials in folds
            for trial in trials
            for row in _rows_of(model, trial, labels)
        ]
        return cls(pd.DataFrame(rows, columns=[*_TEXT, *_NUMBERS]))

    def save(self, path: Path) -> None:
        write_frame(path, self.table.round({"onset": 4, "offset": 4, "onset_error": 4}))

    @classmethod
    def load(cls, path: str | Path) -> "Detections":
        return cls(read_frame(path, _TEXT))

    def counted(self) -> pd.DataFrame:
        """The table, with what each row adds to the Counts at the models' own thresholds."""
        table, threshold = self.table, self.table["threshold"]
        reported = table["score"] >= threshold
        return table.assign(
            events=table["kind"] == "event",
            detections=reported,
            matches=table["matched_at"] >= threshold,
            events_found=table["found_at"] >= threshold,
            false_alarms=reported & (table["false_alarm"] == 1),
            hours=table["hours"].fillna(0),
        )

    def by_class(self) -> dict[str, Counts]:
        counted = self.counted()
        totals = counted[counted["threshold"].notna()].groupby("label")[list(Counts._fields)].sum()
        totals["hours"] = counted["hours"].sum()
        return {str(label): Counts._make(row.to_numpy(float)) for label, row in totals.iterrows()}

    def curve(self) -> tuple[Array, Array]:
        """False alarms an hour and the fraction found, as one threshold for all classes falls."""
        table = self.table
        alarms = np.r_[np.sort(table["score"][table["false_alarm"] == 1])[::-1], NEVER]
        found_at = np.sort(table["found_at"][table["kind"] == "event"].fillna(NEVER))
        found = 1 - np.searchsorted(found_at, alarms, "right") / max(len(found_at), 1)
        return np.arange(len(alarms)) / table["hours"].sum(), np.asarray(found)


def _rows_of(model: Model, trial: Trial, labels: Collection[str]) -> Iterator[dict[str, Any]]:
    def group_at(one: Timed) -> str:
        touched = (s for s in trial.sounds if s.onset < one.offset and one.onset < s.offset)
        return next((sound.group for sound in touched), "") if from_clips else ""

    from_clips = any(sound.group for sound in trial.sounds)
    events = [sound for sound in trial.sounds if sound.label in labels]
    candidates = [Candidate.of(one) for one in model.candidates(trial.blocks)]
    if not trial.distinct:  # what its background sets off is counted in the trial that owns it
        candidates = [one for one in candidates if group_at(one)]
    matching = match_events(events, candidates, trial.seconds, trial.unsure)
    hours = matching.hours if trial.distinct else 0.0
    yield {"kind": "audio", "label": "", "onset": 0.0, "offset": trial.seconds, "hours": hours}
    for sound in trial.sounds:
        if sound.label not in labels:
            yield {"kind": "other", **sound._asdict()}
    for event in matching.events:
        row = {name: value for name, value in event._asdict().items() if value != NEVER}
        yield row | {
            "kind": "event",
            "group": group_at(event),
            "threshold": model.threshold(event.label),
        }
    for one in matching.detections:
        outcome = {
            "matched": int(one.matched),
            "false_alarm": int(one.false_alarm and trial.distinct),
        }
        yield (
            one._asdict()
            | outcome
            | {"kind": "candidate", "group": group_at(one), "threshold": model.threshold(one.label)}
        )
