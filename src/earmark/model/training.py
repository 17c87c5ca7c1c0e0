"""From a training set to a model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from earmark.arrays import SAMPLE_RATE, Array
from earmark.audio.levels import at_standard_level
from earmark.corpus.folds import inner_folds
from earmark.corpus.labels import BACKGROUND
from earmark.corpus.manifest import GENERATED, OWN_GROUP, Manifest
from earmark.corpus.splits import Fold, cross_validation, unchecked
from earmark.detection.finder import FinderSpec, Progress, build_finder
from earmark.errors import EarmarkError
from earmark.methods.dataset import Dataset
from earmark.methods.system import Spec, System, build
from earmark.model.model import Model
from earmark.model.preparing import features_of_copies
from earmark.model.thresholds import ENOUGH_TO_TELL
from earmark.parallel import process_map
from earmark.scenes.distractors import distractors
from earmark.scenes.textures import textures
from earmark.scoring.bootstrap import GroupBootstrap
from earmark.scoring.error_rates import ClipTally
from earmark.seeds import generator

_CLIPS = 120
_LONGEST_USUAL_SECONDS = 30


def fit_classifier(spec: Spec, dataset: Dataset) -> Model:
    """A model that labels clips as `train_model`'s does, without the cost of calibrating it."""
    system = build(spec).fit_dataset(dataset)
    vectors, operations = system.cost(float(np.mean([len(clip) for clip in dataset.copies[0]])))
    notes = {"support_vectors": vectors, "multiply_adds": round(operations)}
    return Model(system, background=list(dataset.background), notes=notes, hearing=dataset.hearing)


def train_model(
    spec: Spec,
    finder_spec: FinderSpec,
    dataset: Dataset,
    progress: Callable[[str], Progress] = lambda _: lambda *_: None,
) -> Model:
    """What ships: `earmark train`, the deploy rule and event experiments all call this.

    `progress` is given the name of each stage, and returns what to tell of its steps.
    """
    dataset, finder = dataset.with_enough_copies(), build_finder(finder_spec)
    complete = with_background_class(dataset, build(spec))
    # Clips cut at annotated times, or told from synthetic ones, flatter any classifier.
    telling = complete is dataset and not dataset.recordings
    folds = cross_validation(
        complete.manifest, inner_folds(complete.labels, complete.groups, spec["seed"])
    )
    needed = folds if telling or not finder.has_own_scores else folds[:1]  # one fits a slope
    model = _calibrated_classifier(spec, complete, needed, telling, progress("Classifier"))
    model.notes["unchecked"] = unchecked(complete.manifest, folds)
    model.notes |= _description(dataset) | {"generated_background": complete is not dataset}
    model.finder = finder
    checks = model.finder.fit(model, dataset, progress("Detector"))
    return model.checked_by(checks) if model.finder.has_own_scores else model


def _calibrated_classifier(
    spec: Spec, dataset: Dataset, folds: Sequence[Fold], telling: bool, progress: Progress
) -> Model:
    """It has an estimate only if that is `telling`, and rests on enough clips of each class."""
    model = fit_classifier(spec, dataset)
    progress(1, len(folds) + 1)
    scores = np.full((len(dataset.copies), len(dataset), len(model.classes)), np.nan)
    for done, fold in enumerate(folds, 2):
        inner = fit_classifier(spec, dataset.subset(fold.train))
        held = inner.system.decision_function(dataset.subset(fold.test).features())
        held = over_classes(held, inner.classes, model.classes)
        scores[:, fold.test] = held.reshape(len(scores), len(fold.test), -1)
        progress(done, len(folds) + 1)

    checked = ~np.isnan(scores[0, :, 0])
    scores, targets = scores[:, checked], np.searchsorted(model.classes, dataset.labels[checked])
    estimate = {}
    if checked.any():
        # A clip weighs as much as all of its copies, so that quiet rooms count too.
        weights = np.ones(scores.shape[:2])
        weights[1:] /= max(len(scores) - 1, 1)
        weights /= weights.sum(axis=0)
        labels, groups = (np.tile(one, len(scores)) for one in (targets, dataset.groups[checked]))
        model = model.calibrated_on(np.concatenate(scores), labels, groups, weights.ravel())
    if telling and np.bincount(targets, minlength=len(model.classes)).min() >= ENOUGH_TO_TELL:
        estimate = _estimate(scores[0], targets, dataset.groups[checked], spec["seed"])
    model.notes |= {"folds": len(folds), "estimate": estimate}
    return model


def over_classes(scores: Array, own: Sequence[str], classes: Sequence[str]) -> Array:
    """Scores with a column for each of `classes`. One missing from `own` scores lowest."""
    wide = np.repeat(scores.min(axis=1, keepdims=True) - 1e-6, len(classes), axis=1)
    wide[:, np.searchsorted(classes, own)] = scores
    return wide


def _description(dataset: Dataset) -> dict[str, Any]:
    manifest, heard_seconds = dataset.manifest, sum(one.seconds for one in dataset.recordings)
    return {
        "clips": len(manifest),
        "grouped": manifest.grouped,
        "in_blocks": manifest.in_blocks,
        "annotated_seconds": round(heard_seconds / dataset.hearing.slowdown, 2),
        "heard": sorted({key for clip in manifest.clips for key in (clip.hash, clip.source)}),
    }


def _estimate(scores: Array, targets: Array, groups: Array, seed: int) -> dict[str, list[float]]:
    tally = ClipTally(scores, targets, groups, GroupBootstrap(groups, seed), target=1)
    found = {"accuracy": tally.accuracy(), "balanced_accuracy": tally.balanced_accuracy()}
    if scores.shape[1] == len(np.unique(targets)) == 2:
        found["eer"] = tally.eer()
    return {metric: list(estimate.interval()) for metric, estimate in found.items()}


def with_background_class(dataset: Dataset, system: System) -> Dataset:
    """The same dataset if it has two classes, or else with generated sounds and noise as one.

    A few verdicts do not stand for all other sounds, so they never count as a second class.
    """
    manifest = dataset.manifest
    if len({clip.label for clip in manifest.clips if not clip.verdict}) > 1:
        return dataset
    if manifest.classes == [BACKGROUND]:
        raise EarmarkError("the corpus holds nothing but background. Add clips of an event.")
    seconds = manifest.column("seconds")
    if np.median(seconds) > _LONGEST_USUAL_SECONDS and not dataset.recordings:
        raise EarmarkError(
            f"{manifest.clips[0].path} and most other files last over {_LONGEST_USUAL_SECONDS} s, "
            "too long for clips of one sound. Cut the events out, or give each file a label file."
        )

    sounds, given, count = distractors(_CLIPS), dataset.noises, len(dataset.copies) - 1
    noises = [*given, *textures()]

    def make(number: int) -> tuple[Array, ...]:
        rng = generator(system.seed, "background class", number)
        length = max(1, int(rng.choice(seconds) * SAMPLE_RATE))
        sound = noises[rng.integers(len(noises))].excerpt(length, rng)
        if number % 3:
            sound = sounds[rng.integers(len(sounds))][: max(length, SAMPLE_RATE)]
        signal = at_standard_level(sound)
        return signal, *features_of_copies(system, signal, f"generated {number}", count, given)

    signals, *copies = zip(*process_map(make, _CLIPS), strict=True)
    like = replace(manifest.clips[0], label=BACKGROUND, path=GENERATED, span="", source="")
    like = replace(like, verdict="")
    group = "generated " if manifest.grouped else OWN_GROUP
    clips = [replace(like, hash="", group=f"{group}{number}") for number in range(_CLIPS)]
    return replace(
        dataset,
        manifest=Manifest([*manifest.clips, *clips]),
        copies=[[*own, *more] for own, more in zip(dataset.copies, copies, strict=True)],
        signals=[*dataset.signals, *signals],
        background=sorted({*dataset.background, BACKGROUND}),
    )
