"""`earmark init`."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import jinja2

from earmark.commands.inputs import PathLike
from earmark.corpus.listing import CorpusSource
from earmark.errors import EarmarkError
from earmark.scenes.sources import as_name, named_files
from earmark.study.location import WORKFLOW

_GENERATED = ("babble", "traffic")


def init(
    corpus: PathLike | None = None,
    *,
    noise: PathLike | None = None,
    rooms: PathLike | None = None,
    groups: str | None = None,
    public: bool = False,
    folder: PathLike = ".",
) -> Path:
    """Write `folder`/config.yaml: a study of `corpus`, or the public study. Never overwrites."""
    target = Path(folder, "config.yaml")
    if public == (corpus is not None):
        raise EarmarkError("give a corpus, or --public for the study of public recordings.")
    for path in [target, *([target.with_name("lists")] if public else [])]:
        if os.path.lexists(path):
            raise EarmarkError(f"{path} already exists. Move it away, or work in another folder.")
    if corpus is None:
        shutil.copytree(WORKFLOW / "configs/lists", target.with_name("lists"))
        text = (WORKFLOW / "configs/public.yaml").read_text(encoding="utf-8")
        text = text.replace("data_dir: ../data", "data_dir: data")
    else:
        text = _own_study(Path(corpus), noise, rooms, groups, target.parent)
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("x", encoding="utf-8") as file:
        file.write(text)
    return target


def _own_study(
    corpus: Path, noise: PathLike | None, rooms: PathLike | None, groups: str | None, folder: Path
) -> str:
    def relative(path: Path) -> str:
        return (
            str(path) if path.is_absolute() else os.path.relpath(path.resolve(), folder.resolve())
        )

    def sources(path: PathLike | None, column: str) -> dict[str, str]:
        """Each name, and the file, subfolder or list that holds it."""
        if path is None:
            return {}
        top, places = Path(path), {}
        for name, files in named_files(top, column).items():
            places[name] = relative(
                top / files[0].relative_to(top).parts[0] if top.is_dir() else top
            )
        return places

    entries = CorpusSource(str(corpus), group_pattern=groups).entries()
    counts = Counter(entry.label for entry in entries)
    noises, measured = sources(noise, "noise"), sources(rooms, "room")
    names = list(noises or _GENERATED)
    # With several noises, every other one stays out of training and so tests generalisation.
    trained = names[::2]
    tests = [
        "clean",
        *(f"{names[0]}_{snr}dB" for snr in (10, 0, -5)),
        *(f"{name}_0dB" for name in names[1:]),
    ]
    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    return environment.from_string(Path(__file__).with_name("init.yaml.j2").read_text()).render(
        name=as_name(corpus.resolve().stem if corpus.is_file() else corpus.resolve().name)[:60],
        path=relative(corpus),
        target=min(counts, key=lambda label: (counts[label], label)) if len(counts) == 2 else None,
        groups=groups,
        grouped=any(entry.group for entry in entries),
        noises=noises,
        generated=[] if noises else names,
        rooms=measured,
        trained=trained,
        tests=[*tests, *([f"room_{name}" for name in measured] or ["rt60_0.5s"])],
    )
