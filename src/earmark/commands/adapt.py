"""`earmark adapt`."""

from contextlib import ExitStack
from dataclasses import replace

from earmark.arrays import SAMPLE_RATE
from earmark.audio.sources import Audio, PathLike, sources_in
from earmark.commands.corpora import Corpora, CorpusReader
from earmark.commands.training_set import open_dataset, with_training_files
from earmark.corpus.labels import BACKGROUND
from earmark.errors import EarmarkError, OnError, reporting
from earmark.messages import ProgressBar
from earmark.model.adapting import Adapted, adapt_model
from earmark.model.model import Model, as_model, require_writable
from earmark.model.training import with_background_class
from earmark.parallel import keeping_workers


@keeping_workers()
def adapt(
    model: Model | PathLike,
    audio: Audio,
    output: PathLike | None = None,
    *,
    corpus: Corpora | None = None,
    noise: PathLike | None = None,
    groups: str | None = None,
    rate: int = SAMPLE_RATE,
    progress: bool = False,
    on_error: OnError = None,
) -> Adapted:
    """Adapt to unlabelled `audio` from a new place. If it declines, `output` is a plain copy.

    `robust` needs its labelled `corpus` again. `noise` and `groups` default to those of `train`.
    """
    original, model = model, as_model(model)
    require_writable(output, original)
    sources = list(reporting(sources_in(audio, rate), None))
    with ExitStack() as stack:
        dataset = None
        if model.system.adapts_with_dataset or model.finder.adapts_with_dataset:
            if not corpus:
                raise EarmarkError("this model retrains to adapt. Give its clips with --corpus.")
            before = model.notes.get("trained_with", {})
            groups, noise = groups or before.get("groups"), noise or before.get("noise")
            annotated, as_clips = (before.get(key, False) for key in ("annotated", "as_clips"))
            reader = CorpusReader(groups, annotated, as_clips, rate, progress)
            # False alarms go where they went in training: to this class, or else to the corpus's.
            chosen: str | list[str] = "" if BACKGROUND in model.classes else []
            opened = open_dataset(corpus, model.system, reader, noise, chosen, model.hearing)
            dataset = stack.enter_context(opened)
            dataset = with_background_class(dataset, model.system)
            if dataset.manifest.classes != model.classes:
                raise EarmarkError(
                    f"the corpus has the classes {', '.join(dataset.manifest.classes)}, but the "
                    f"model has {', '.join(model.classes)}. Give the corpus that trained it."
                )
            dataset = replace(dataset, background=model.background)
        bar = ProgressBar("Detector", 0, progress)
        recordings = (*source.read(model.hearing) for source in sources)
        result = adapt_model(model, reporting(recordings, on_error), dataset, bar.update)
    if result.changed:
        files = (one.file for one in sources if one.file)
        result = result._replace(model=with_training_files(result.model, files))
    if output is not None:
        result.model.save(output)
    return result
