"""`earmark train`."""

from itertools import chain
from pathlib import Path

from earmark.arrays import SAMPLE_RATE
from earmark.audio.recording import MAX_RATE, MIN_RATE
from earmark.audio.sources import PathLike
from earmark.commands.corpora import Corpora, CorpusReader
from earmark.commands.training_set import noise_files, open_dataset, with_training_files
from earmark.detection.finder import FINDERS, MAX_EFFORT, MIN_EFFORT, describe_finder
from earmark.errors import EarmarkError, unknown
from earmark.messages import ProgressBar
from earmark.methods.system import METHODS, describe
from earmark.model.model import Model, require_writable
from earmark.model.training import train_model
from earmark.parallel import keeping_workers


@keeping_workers()
def train(
    corpus: Corpora,
    output: PathLike | None = None,
    *,
    method: str = "robust",
    finder: str | None = None,
    effort: float | None = None,
    annotated: bool = False,
    as_clips: bool = False,
    noise: PathLike | None = None,
    groups: str | None = None,
    background: list[str] | None = None,
    rate: int = SAMPLE_RATE,
    model_rate: int | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Model:
    """Train on a corpus, or on a list of them together.

    A corpus is class folders, recordings with label files, a CSV, or a mapping from labels to
    arrays at `rate`. `annotated` says that a CSV names every event in its recordings, and
    `as_clips` that a folder's text files are no labels. `noise` is a recording, folder or CSV to
    mix into training copies. `groups` is a pattern that finds each file's group in its name.
    `effort` scales the network's training. `model_rate` is the rate at which the model hears, in
    place of the one that the events call for. The cross-validated estimate is in
    `notes["estimate"]`, and each threshold's check in `notes["checks"]`.
    """
    if method not in METHODS.offered:
        raise EarmarkError(unknown("method", method, METHODS.offered))
    if model_rate is not None and not MIN_RATE <= model_rate <= MAX_RATE:
        raise EarmarkError(
            f"no model hears at {model_rate} Hz. Give {MIN_RATE} to {MAX_RATE}, in hertz."
        )
    require_writable(output)
    system = METHODS[method](seed=int(seed))
    finder_spec = describe_finder(FINDERS[finder or system.finder](seed=int(seed)))
    if effort is not None:
        if "effort" not in finder_spec or not MIN_EFFORT <= effort <= MAX_EFFORT:
            raise EarmarkError(
                f"effort is a factor from {MIN_EFFORT} to {MAX_EFFORT} on the training of the "
                "network finder. Correct it, or leave it out."
            )
        finder_spec["effort"] = float(effort)
    reader = CorpusReader(groups, annotated, as_clips, rate, progress)
    with open_dataset(corpus, system, reader, noise, background, model_rate) as dataset:
        model = train_model(
            describe(system),
            finder_spec,
            dataset,
            lambda stage: ProgressBar(stage, 0, progress).update,
        )
    model = with_training_files(model, chain(*noise_files(noise)))
    model.notes["trained_with"] = {
        "groups": groups,
        "noise": noise and str(Path(noise).resolve()),
        "annotated": annotated,
        "as_clips": as_clips,
    }
    if output is not None:
        model.save(output)
    return model
