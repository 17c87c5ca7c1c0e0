"""`earmark init`."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import jinja2

from earmark.audio.sources import PathLike
from earmark.commands.corpora import source_of
from earmark.corpus.entries import Entry
from earmark.corpus.labels import background_classes
from earmark.corpus.listing import CorpusSource, classes_of
from earmark.errors import EarmarkError
from earmark.scenes.recorded import as_name, named_files
from earmark.study.digests import digest
from earmark.study.layout import WORKFLOW
from earmark.survey.batches import list_recordings
lazy from earmark.model.model import Model

_GENERATED = ("babble", "traffic")


def init(
    corpus: PathLike | None = None,
    *,
    noise: PathLike | None = None,
    rooms: PathLike | None = None,
    groups: str | None = None,
    annotated: bool = False,
    as_clips: bool = False,
    public: bool = False,
    model: PathLike | None = None,
    folder: PathLike = ".",
) -> Path:
    """Write `folder`/config.yaml: a study of `corpus`, or the public study. Never overwrites.

    With a `model`, `corpus` is a folder of recordings to survey.
    """
    target = Path(folder, "config.yaml")
    if public == (corpus is not None):
        raise EarmarkError("give a corpus, or --public for the study of public recordings.")
    if model and (noise or rooms or groups or annotated or as_clips or public):
        raise EarmarkError("a survey takes just a folder and --model. Leave the other options out.")
    for path in [target, *([target.with_name("lists")] if public else [])]:
        if os.path.lexists(path):
            raise EarmarkError(f"{path} already exists. Move it away, or work in another folder.")
    if corpus is None:
        shutil.copytree(WORKFLOW / "configs/lists", target.with_name("lists"))
        text = (WORKFLOW / "configs/public.yaml").read_text()
        text = text.replace("data_dir: ../data", "data_dir: data")
    elif model:
        text = _survey(Path(corpus), Path(model), target.parent)
    else:
        text = _own_study(
            source_of(corpus, groups, annotated, as_clips), noise, rooms, target.parent
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("x") as file:
        file.write(text)
    return target


def _study_name(corpus: Path) -> str:
    """Different corpora get different names, so that no study overwrites another's results."""
    stem = corpus.stem if corpus.is_file() else corpus.name
    return f"{as_name(stem)[:60]}-{digest(str(corpus))[:6]}"


def _target(entries: list[Entry]) -> str | None:
    """Of two classes, the rarer one that is not background."""
    counts = Counter(entry.label for entry in entries)
    background = background_classes(list(counts))
    events = (label for label in counts if label not in background)
    return min(events, key=lambda label: (counts[label], label)) if len(counts) == 2 else None


def _relative(path: Path, folder: Path) -> str:
    return str(path) if path.is_absolute() else os.path.relpath(path.resolve(), folder.resolve())


def _rendered(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    return environment.from_string(Path(__file__).with_name(template).read_text()).render(values)


def _survey(recordings: Path, model: Path, folder: Path) -> str:
    Model.load(model)  # each fails now, and not in the run
    list_recordings(recordings)
    return _rendered(
        "init_survey.yaml.j2",
        name=_study_name(recordings.resolve()),
        recordings=_relative(recordings, folder),
        model=_relative(model, folder),
    )


def _own_study(
    source: CorpusSource, noise: PathLike | None, rooms: PathLike | None, folder: Path
) -> str:
    def sources(path: PathLike | None, column: str) -> dict[str, str]:
        """Each name, and the file, subfolder or list that holds it."""
        if path is None:
            return {}
        top, places = Path(path), {}
        for name, files in named_files(top, column).items():
            places[name] = _relative(
                top / files[0].relative_to(top).parts[0] if top.is_dir() else top, folder
            )
        return places

    entries, corpus = source.entries(), Path(source.path)
    annotated = entries[0].annotated
    if len(classes_of(entries)) < (1 if annotated else 2):
        raise EarmarkError(f"{corpus}: it has too few classes for a study. Add another class.")
    noises, measured = sources(noise, "noise"), sources(rooms, "room")
    names = list(noises or _GENERATED)
    # With several noises, every other one stays out of training and so tests generalisation.
    trained = names[::2]
    tests = [
        "clean",
        *(f"{names[0]}_{snr}dB" for snr in (10, 0, -5)),
        *(f"{name}_0dB" for name in names[1:]),
    ]
    return _rendered(
        "init.yaml.j2",
        name=_study_name(corpus.resolve()),
        path=_relative(corpus, folder),
        target=None if annotated else _target(entries),
        annotated=annotated,
        as_clips=source.annotated is False,
        groups=source.group_pattern,
        grouped=any(entry.group for entry in entries),
        noises=noises,
        generated=[] if noises else names,
        rooms=measured,
        trained=trained,
        tests=[*tests, *([f"room_{name}" for name in measured] or ["rt60_0.5s"])],
    )
