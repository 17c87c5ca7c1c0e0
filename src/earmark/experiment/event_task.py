"""The task of finding events: each fold's detections in one test condition, and their metrics."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from earmark.arrays import Array
from earmark.audio.hearing import Hearing
from earmark.corpus.annotations import AnnotatedRecording
from earmark.corpus.labels import background_classes
from earmark.corpus.manifest import Manifest
from earmark.corpus.splits import Fold
from earmark.errors import EarmarkError
from earmark.experiment.metrics import Measured, metrics_of
from earmark.experiment.rehearing import Originals
from earmark.methods.dataset import Clips, Dataset
from earmark.model.model import Model
from earmark.scenes.render import Renderer
from earmark.scenes.trials import SceneMaker, Trial, recording_trial
from earmark.scoring.bootstrap import GroupBootstrap
from earmark.scoring.matching import NEVER, Counts, Detection, EventTally, Timed, match_events
from earmark.storage.csv_files import read_frame, write_frame

_TEXT = ("fold", "recording", "place", "group", "kind", "label")
_NUMBERS = (
    *("onset", "offset", "threshold", "score", "matched", "false_alarm"),
    *("matched_at", "found_at", "onset_error", "hours", "rate"),
)
_TIMES = ("onset", "offset", "onset_error")


@dataclass(frozen=True)
class Detections:
    """A row for each trial's `audio`, each true `event`, each `other` clip and `candidate`."""

    table: pd.DataFrame

    @classmethod
    def gather(
        cls, folds: Iterable[tuple[str, Model, Iterable[Trial]]], labels: Collection[str]
    ) -> Detections:
        """Run each fold's model over its trials, looking for the classes in `labels`."""
        rows = [
            {"fold": fold, "recording": trial.name, "place": trial.place}
            | {"group": "", "clip_path": ""}
            | _in_true_time(row, model.hearing)
            for fold, model, trials in folds
            for trial in trials
            for row in _rows_of(model, trial, labels)
        ]
        return cls(pd.DataFrame(rows, columns=[*_TEXT, *_NUMBERS, "clip_path"]))

    def save(self, path: Path) -> None:
        write_frame(path, self.table.round(dict.fromkeys(_TIMES, 5)))

    @classmethod
    def load(cls, path: str | Path) -> Detections:
        return cls(read_frame(path, [*_TEXT, "clip_path"]))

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

    def within(self, per_hour: float) -> tuple[float, float]:
        """The least threshold for all classes that keeps to this rate, and the fraction found."""
        table = self.table
        alarms = np.sort(table["score"][table["false_alarm"] == 1])[::-1]
        allowed = int(per_hour * table["hours"].sum())
        threshold = np.floor(100 * alarms[allowed] + 1) / 100 if allowed < len(alarms) else 0.01
        found = table["found_at"][table["kind"] == "event"] >= threshold
        return float(threshold), float(found.mean())


def _in_true_time(row: dict[str, Any], hearing: Hearing) -> dict[str, Any]:
    timed = row.keys() & {*_TIMES, "hours"}
    return row | {name: row[name] / hearing.slowdown for name in timed} | {"rate": hearing.rate}


def _rows_of(model: Model, trial: Trial, labels: Collection[str]) -> Iterator[dict[str, Any]]:
    def clip_at(one: Timed) -> dict[str, str]:
        touched = (s for s in trial.sounds if s.onset < one.offset and one.onset < s.offset)
        sound = next(touched, None) if from_clips else None
        return {"group": sound.group, "clip_path": sound.clip_path} if sound else {}

    from_clips = any(sound.group for sound in trial.sounds)
    events = [sound for sound in trial.sounds if sound.label in labels]
    candidates = [Detection.of(one) for one in model.candidates(trial.blocks)]
    if not trial.distinct:  # what its background sets off is counted in the trial that owns it
        candidates = [one for one in candidates if clip_at(one)]
    matching = match_events(events, candidates, trial.seconds, trial.unsure)
    hours = matching.hours if trial.distinct else 0.0
    yield {"kind": "audio", "label": "", "onset": 0.0, "offset": trial.seconds, "hours": hours}
    for sound in trial.sounds:
        if sound.label not in labels:
            yield {"kind": "other", **sound._asdict()}
    for event in matching.events:
        row = {name: value for name, value in event._asdict().items() if value != NEVER}
        yield row | clip_at(event) | {"kind": "event", "threshold": model.threshold(event.label)}
    for one in matching.detections:
        outcome = {
            "matched": int(one.matched),
            "false_alarm": int(one.false_alarm and trial.distinct),
        }
        yield (
            one._asdict()
            | outcome
            | clip_at(one)
            | {"kind": "candidate", "threshold": model.threshold(one.label)}
        )


def event_classes(classes: Sequence[str], target: str | None) -> list[str]:
    background = background_classes(classes)
    return [target] if target else [label for label in classes if label not in background]


def fold_trials(
    folds: Sequence[Fold],
    labels: Sequence[str],
    tested: Manifest,
    signals: Clips,
    recordings: Sequence[AnnotatedRecording],
    renderer: Renderer,
    others_per_hour: float,
    hearings: Iterable[Hearing],
    originals: Originals,
) -> Iterator[Iterator[Trial]]:
    """Each fold's test audio: its `recordings` if there are any, or else scenes of its clips.

    Audio and times are as that fold's model hears them.
    """
    prepared = Dataset(tested, (), signals, recordings, list(filter(None, [renderer.noise])))
    heard_with = cache(
        lambda hearing: originals.heard_with(hearing, prepared, None if renderer.whole else "test")
    )
    for index, (fold, heard) in enumerate(zip(folds, map(heard_with, hearings), strict=True)):
        mixing = replace(renderer, noise=next(iter(heard.noises), None))
        if recordings:
            own = [
                one for one in heard.recordings if fold.tests_everything or one.fold == fold.name
            ]
            yield map(partial(recording_trial, renderer=mixing), own)
        else:
            scenes = SceneMaker(tested, heard.signals, mixing, labels, others_per_hour)
            yield scenes.trials(fold.test, index, len(folds))


def search_folds(
    models: Iterable[Model],
    folds: Sequence[Fold],
    trials: Iterable[Iterable[Trial]],
    labels: Sequence[str],
) -> Detections:
    """Look for `labels` in each fold's `trials`."""

    def only_labels(model: Model, fold: Fold) -> Model:
        if not set(labels) & set(model.classes):
            raise EarmarkError(
                f"the detector of fold {fold.name} never heard '{labels[0]}', since all of its "
                "groups are in that fold. A class to detect must lie in several groups and "
                "folds: add recordings of it, or choose another `target`."
            )
        return model.with_background([label for label in model.classes if label not in labels])

    return Detections.gather(
        (
            (fold.name, only_labels(model, fold), own)
            for model, fold, own in zip(models, folds, trials, strict=True)
        ),
        labels,
    )


def measure_detections(file: str, manifest: Manifest, seed: int) -> dict[str, Measured]:
    """A resample draws places and, for scenes, the groups of the clips in them as well."""
    counted = Detections.load(file).counted()
    by_unit = counted.groupby(["place", "group"])
    units = by_unit[list(Counts._fields)].sum()
    places, groups = (units.index.get_level_values(level).to_numpy(str) for level in (0, 1))
    weights = GroupBootstrap(places, seed, "places").weights(places)
    of_clips = groups != ""
    weights[of_clips] *= GroupBootstrap(manifest.groups, seed).weights(groups[of_clips])
    sources = np.where(of_clips, groups, places)[units["events"] > 0]
    found = counted["events_found"] > 0
    tally = EventTally(
        Counts._make(units.to_numpy(float).T),
        weights,
        len(np.unique(sources)),
        counted["onset_error"][found].to_numpy(),
        by_unit.ngroup()[found].to_numpy(),
        int((counted["kind"] == "other").sum()) if of_clips.any() else None,
    )
    return {
        name: Measured(metric.measure(tally), int(units["events"].sum()))
        for name, metric in metrics_of("events", None).items()
    }
