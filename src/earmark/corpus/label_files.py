"""Which file labels a recording, and which recording each of its rows is about."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import accumulate, takewhile
from pathlib import Path, PurePosixPath

lazy import soundfile

from earmark.audio.discovery import is_audio
from earmark.corpus.columns import Columns, LabelTable, read_table
from earmark.corpus.lists import Row
from earmark.errors import EarmarkError, raise_all

_SUFFIXES = (".txt", ".csv", ".tsv", ".ann", ".lab")
_UNREAD_SUFFIXES = (".textgrid", ".eaf", ".jams", ".svl")
_WORD = r"labels?|ann(ot(ation)?)?s?|selections?|(ground[_ -]?)?truth"
_LABEL_FOLDER = re.compile(_WORD, re.IGNORECASE)
_LABEL_ENDING = re.compile(rf"[_ -]({_WORD})$", re.IGNORECASE)
_TWO_TIMES = re.compile(rb'(?m)(^|[\t;, ])"?[\d.:]*\d"?[\t;, ]+"?[\d.:]*\d"?([\t;, \r]|$)')
_SLACK_SECONDS = 0.01


class LabelFiles:
    """The files, in the places that hold labels, that are named after each of `recordings`."""

    def __init__(self, folder: Path, recordings: Sequence[Path], columns: Columns) -> None:
        self._columns, self._children = columns, cache(_children)
        self.named_after: dict[Path, list[Path]] = {recording: [] for recording in recordings}
        self._seen = set(self._children(folder))
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for recording in recordings:
            for name in {recording.stem, recording.name}:
                self._by_name[name].append(recording)
        for home in dict.fromkeys(recording.parent for recording in recordings):
            for place in dict.fromkeys(self._places(folder, home)):
                # Another corpus may be called `annotations`, and its labels are its own.
                if place == home or not any(map(is_audio, self._children(place))):
                    self._seen.update(self._children(place))
                for file in self._children(place):
                    for owner in self._owners(file, home):
                        self.named_after[owner].append(file)

    def sign(self, prose_too: bool) -> Path | None:
        """A file that shows these recordings to be annotated. Transcripts are `prose`."""
        named = sorted({*own for own in self.named_after.values()})
        heads = map(_head, named)
        if named and (prose_too or not any(_head(file).strip() for file in named)):
            return named[0]
        timed = (file for file, head in zip(named, heads, strict=True) if _TWO_TIMES.search(head))
        return next(timed, None) or next(
            filter(self._holds_events, sorted(self._seen - {*named})), None
        )

    def read(self, wanted: Sequence[Path]) -> tuple[dict[Path, list[Row]], dict[Path, LabelTable]]:
        """Each wanted recording's rows, and the table of each file that was read."""
        owners: dict[Path, list[Path]] = defaultdict(list)
        for recording, files in self.named_after.items():
            for file in files:
                owners[file].append(recording)
        told: dict[Path, dict[Path, list[Row]]] = defaultdict(dict)  # by recording, then by file
        tables, problems = {}, []
        for recording in filter(self.named_after.get, wanted):
            try:
                file = self._only(recording, owners)
                tables[file] = table = self._truth(file)
                for about, rows in self._routed(table, recording).items():
                    told[about][file] = rows
            except EarmarkError as error:
                problems.append(str(error))
        found = {}
        for recording in wanted:
            versions = {_content(rows): file for file, rows in told[recording].items() if rows}
            found[recording] = next(filter(None, told[recording].values()), [])
            if len(versions) > 1:
                problems.append(_both(recording, list(versions.values())))
            elif not (told[recording] or self.named_after[recording]):
                problems.append(
                    f"{recording}: it has no label file. Add {recording.stem}.txt beside it or in "
                    "a folder named `labels`, empty if it holds no events; or move it away."
                )
        raise_all(problems)
        return found, tables

    def _places(self, folder: Path, home: Path) -> Iterator[Path]:
        """`home`; and its path with a folder of labels added, or in place of one of its folders."""
        yield home
        above, parts = Path(os.path.normpath(folder / "..")), home.relative_to(folder).parts
        rest = (Path(os.path.abspath(folder)).name, *parts)  # noqa: PTH100
        bases = [above, *accumulate(parts, Path.joinpath, initial=folder)]
        for depth, base in enumerate(bases):
            for child in self._children(base):
                if _LABEL_FOLDER.fullmatch(child.name) and child.is_dir():
                    mirrors = child.joinpath(*rest[depth:]), child.joinpath(*rest[depth + 1 :])
                    yield from (one for one in mirrors if one.is_dir() and not one.samefile(home))

    def _owners(self, file: Path, home: Path) -> list[Path]:
        """Raven writes `stem.Table.1.selections.txt`, and DAS `stem_annotations.csv`."""
        name = file.name if file.suffix.lower() in _SUFFIXES else ""
        while name := name.rpartition(".")[0]:
            for stem in name, _LABEL_ENDING.sub("", name):
                if owners := [one for one in self._by_name.get(stem, ()) if one.parent == home]:
                    return owners
        return []

    def _holds_events(self, file: Path) -> bool:
        with suppress(EarmarkError):
            if file.suffix.lower() in _SUFFIXES:
                table = read_table(file, self._columns)
                return not table.scored and any(row.cells["end"] for row in table.rows)
        return file.suffix.lower() in _UNREAD_SUFFIXES

    def _only(self, recording: Path, owners: Mapping[Path, list[Path]]) -> Path:
        file, *others = self.named_after[recording]
        if others:
            raise EarmarkError(_both(recording, [file, *others]))
        if rivals := [one for one in owners[file] if one.parent != recording.parent]:
            raise EarmarkError(
                f"{file}: it could label {recording} or {rivals[0]}. Move it beside its recording."
            )
        return file

    def _truth(self, file: Path) -> LabelTable:
        table = read_table(file, self._columns)
        if table.scored:
            raise EarmarkError(
                f"{file}: it has scores, as a detector's output has, so it is not taken for the "
                "truth. Move it away; or, if it is true, give it as the corpus, with --annotated."
            )
        raise_all(
            [
                f"{row.where}: the label has no times. Add them, or delete the row."
                for row in table.rows
                if row.cells["label"] and not (row.cells["path"] or row.cells["start"])
            ]
        )
        return table

    def _routed(self, table: LabelTable, owner: Path) -> dict[Path, list[Row]]:
        """A row that names its recording goes to that one. A table may list absent ones too."""
        named = cache(partial(self._named, owner))
        rows = defaultdict(list)
        for row in table.rows:
            if about := named(row.cells["path"]):
                rows[about].append(row)
        if table.rows and not rows:
            raise EarmarkError(
                f"{table.rows[0].where}: it names '{table.rows[0].cells['path']}', but not "
                f"{owner.name} or any recording here. Correct the name, or remove that column."
            )
        several = len({row.cells["path"] for row in table.rows}) > 1
        if table.may_run_on and (several or rows.keys() - {owner}):
            return {owner: []} | in_own_times(rows)
        return {owner: []} | rows

    def _named(self, owner: Path, written: str) -> Path | None:
        """Of the recordings with that name, the one whose folders agree furthest up."""
        path = PurePosixPath(written.replace("\\", "/") or owner.name)

        def fit(recording: Path) -> tuple[int, bool, bool]:
            pairs = zip(
                path.parent.parts[::-1], recording.absolute().parent.parts[::-1], strict=False
            )
            agreeing = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            return agreeing, recording.parent == owner.parent, recording == owner

        found = self._by_name.get(path.name) or self._by_name.get(path.stem, [])
        ranked = sorted(found, key=fit, reverse=True)
        if ranked[1:] and fit(ranked[0]) == fit(ranked[1]):
            raise EarmarkError(
                f"{owner}: its labels name '{written}', which may be {ranked[0]} or {ranked[1]}. "
                "Add the folder."
            )
        return next(iter(ranked), None)


def in_own_times(rows: Mapping[Path, list[Row]]) -> dict[Path, list[Row]]:
    """A Raven table's rows, if the recordings' lengths leave one way to read its times.

    They run on through the files named, or through all like them in the folder; or each
    counts from its own file's start, as in tables that were joined.
    """
    named = sorted(rows, key=lambda file: min(row.seconds("start") or 0 for row in rows[file]))
    alike = [file for file in _children(named[0].parent) if file.suffix == named[0].suffix]
    readings: list[dict[Path, float]] = []
    with suppress(soundfile.LibsndfileError):
        seconds = cache(lambda file: soundfile.info(file).duration)
        for order in [], named, alike:
            starts = dict(zip(order, accumulate(map(seconds, order), initial=0.0), strict=False))
            origins = {file: starts.get(file, 0.0) for file in rows}
            times = ((file, row.seconds("start") or 0) for file in rows for row in rows[file])
            fits = all(-_SLACK_SECONDS < at - origins[file] < seconds(file) for file, at in times)
            readings += [origins] * (fits and origins not in readings)
    if len(readings) != 1:
        raise EarmarkError(
            f"{rows[named[-1]][0].where}: Raven's times run on from file to file, and it is "
            f"unclear where {named[-1].name} begins. Add the measurement `File Offset (s)` in "
            "Raven; or, if the times count from each file's start, rename `Begin File` to `path`."
        )
    return {file: [row.shifted(-readings[0][file]) for row in rows[file]] for file in rows}


def _both(recording: Path, files: Sequence[Path]) -> str:
    return f"{recording}: {' and '.join(map(str, files))} could each label it. Keep one."


def _content(rows: Sequence[Row]) -> frozenset[tuple[str, ...]]:
    return frozenset((row.cells["start"], row.cells["end"], row.cells["label"]) for row in rows)


def _head(file: Path) -> bytes:
    """Its ASCII alone, so that a file in any encoding is read or refused, not passed over."""
    with suppress(OSError), file.open("rb") as content:
        return content.read(4096).translate(None, bytes([0, *range(128, 256)]))
    return b""


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError:
        return []
