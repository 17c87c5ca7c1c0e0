"""`earmark train`."""

from pathlib import Path

import numpy as np

from earmark.arrays import SAMPLE_RATE
from earmark.commands.corpora import Corpus, prepared, training_noises
from earmark.commands.inputs import PathLike, require_writable
from earmark.console import Bar
from earmark.corpus.folds import DEFAULT_FOLDS, fewest_groups
from earmark.errors import EarmarkError, unknown
from earmark.methods.registry import TRAINS_AUGMENTED, describe, method_class
from earmark.model.calibration import deployable
from earmark.model.model import Model
from earmark.scenes.names import COPIES

_METHODS = ("robust", "sep", "asst")


def train(
    corpus: Corpus,
    output: PathLike | None = None,
    *,
    method: str = "robust",
    noise: PathLike | None = None,
    groups: str | None = None,
    background: list[str] | None = None,
    rate: int = SAMPLE_RATE,
    seed: int = 0,
    progress: bool = False,
) -> Model:
    """Train on class folders, a CSV, or a mapping from labels to arrays at `rate`.

    `noise` is a recording, folder or CSV to mix into training copies. `groups` is a pattern that
    finds each file's group in its name. The cross-validated estimate is in `notes["estimate"]`.
    """
    if method not in _METHODS:
        raise EarmarkError(unknown("method", method, _METHODS))
    require_writable(output)
    system, noises = method_class(method)(seed=int(seed)), training_noises(noise)
    # The papers' methods train on clean clips; given a noise, they hear one altered copy too.
    copies = COPIES if method in TRAINS_AUGMENTED else int(bool(noises))
    with prepared(
        corpus,
        system,
        groups=groups,
        rate=rate,
        copies=copies,
        noises=noises,
        progress=progress,
        background=background or (),
    ) as (data, _):
        folds = min(DEFAULT_FOLDS, fewest_groups(data.manifest.labels, data.manifest.groups))
        bar = Bar("Fits", folds + 1, progress)
        model = deployable(describe(system), data, np.arange(len(data.manifest)), bar.advance)
    model.notes["trained_with"] = {"groups": groups, "noise": noise and str(Path(noise).resolve())}
    if background is not None:
        model = model.with_background(background)
    if output is not None:
        model.save(output)
    return model
