"""Each fold's detector over that fold's test audio."""

from collections.abc import Iterable, Iterator, Sequence

from earmark.corpus.labels import background_classes
from earmark.corpus.manifest import Manifest
from earmark.corpus.recordings import AnnotatedRecording
from earmark.corpus.splits import Fold
from earmark.errors import EarmarkError
from earmark.evaluation.detections import Detections
from earmark.methods.dataset import Clips
from earmark.model.model import Model
from earmark.scenes.render import Renderer
from earmark.scenes.trials import SceneMaker, Trial, recording_trial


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
) -> Iterator[Iterator[Trial]]:
    """Each fold's test audio: its `recordings` if there are any, or else scenes of its clips."""
    scenes = SceneMaker(tested, signals, renderer, labels, others_per_hour)
    for index, fold in enumerate(folds):
        if recordings:
            own = [one for one in recordings if fold.tests_everything or one.fold == fold.name]
            yield (recording_trial(recording, renderer) for recording in own)
        else:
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
