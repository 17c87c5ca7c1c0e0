"""`earmark train`."""

from pathlib import Path

from earmark.arrays import SAMPLE_RATE
from earmark.commands.corpora import Corpora, Reading, material_of
from earmark.commands.inputs import PathLike, require_writable
from earmark.console import Bar
from earmark.detection.registry import FINDERS, describe_finder
from earmark.errors import EarmarkError, unknown
from earmark.methods.registry import METHODS, describe
from earmark.model.model import Model
from earmark.model.training import train_model


def train(
    corpus: Corpora,
    output: PathLike | None = None,
    *,
    method: str = "robust",
    finder: str | None = None,
    annotated: bool = False,
    noise: PathLike | None = None,
    groups: str | None = None,
    background: list[str] | None = None,
    rate: int = SAMPLE_RATE,
    seed: int = 0,
    progress: bool = False,
) -> Model:
    """Train on a corpus, or on a list of them together.

    A corpus is class folders, recordings with label files, a CSV, or a mapping from labels to
    arrays at `rate`. `annotated` says that a CSV names every event in its recordings. `noise` is
    a recording, folder or CSV to mix into training copies. `groups` is a pattern that finds each
    file's group in its name. The cross-validated estimate is in `notes["estimate"]`.
    """
    if method not in METHODS.offered:
        raise EarmarkError(unknown("method", method, METHODS.offered))
    require_writable(output)
    system = METHODS[method](seed=int(seed))
    finding = describe_finder(FINDERS[finder or system.finder](seed=int(seed)))
    reading = Reading(groups, annotated, rate, progress)
    with material_of(corpus, system, reading, noise, background) as material:
        model = train_model(describe(system), finding, material, Bar("Fits", 0, progress).update)
    model.notes["trained_with"] = {
        "groups": groups,
        "noise": noise and str(Path(noise).resolve()),
        "annotated": annotated,
    }
    if output is not None:
        model.save(output)
    return model
