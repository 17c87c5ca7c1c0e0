"""Which clips or events a corpus holds, found without decoding any."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from earmark.audio.discovery import is_audio, visible_files
from earmark.corpus.columns import LabelTable, read_table
from earmark.corpus.entries import Entry, by_file
from earmark.corpus.label_files import LabelFiles, in_own_times
from earmark.corpus.labels import UNNAMED, UNSURE, composed
from earmark.corpus.lists import Row, no_rows
from earmark.corpus.verdicts import holds_verdicts, read_verdicts
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.messages import counted, listed
lazy from earmark.audio.stream import is_short

MAX_CLASSES = 100
OTHER_LABELS = "*"
_LONGEST_EXAMPLE_SECONDS = 30  # a longer recording has more likely lost its label file
_POINT_SECONDS = 0.25  # left out on each side of a label that has no length
_KINDS = "Name a folder of class folders, a folder of recordings with label files, or a CSV."
_AS_CLIPS = "If these are clips, give --as-clips, or `annotated: false` in a config."


class Listing(NamedTuple):
    entries: list[Entry]
    summary: str  # a line on what the corpus was taken to be, and where its labels came from
    tables: Mapping[Path, LabelTable] = {}  # the files that were read

    @property
    def warnings(self) -> Iterator[str]:
        if points := [entry.where for entry in self.entries if entry.point is not None]:
            yield (
                f"Labels with no length are neither trained on nor scored: {len(points)} here, "
                f"such as {points[0]}."
            )
        for file, table in [one for one in self.tables.items() if one[1].unused][:1]:
            yield (
                f"{file}: the column '{table.unused[0]}' holds only numbers, so it is unused. "
                "If they are classes, name it `label`."
            )


@dataclass(frozen=True)
class CorpusSource:
    """Class folders, recordings with label files, or a list; and how to read them."""

    path: str
    root: str | None = None
    columns: dict[str, str | None] = field(default_factory=dict)
    labels: dict[str, str | None] = field(default_factory=dict)
    group_pattern: str | None = None
    annotated: bool | None = None  # None: a folder is if it has label files, and a list is not
    exclude: list[str] = field(default_factory=list)  # shell patterns for paths

    def entries(self) -> list[Entry]:
        return self.listing().entries

    def listing(self) -> Listing:
        path = Path(self.path)
        if not path.exists():
            raise EarmarkError(f"{path}: no such corpus. {_KINDS}")
        found = self._from_audio(path) if path.is_dir() or is_audio(path) else self._from_list(path)
        entries = self._relabel(_named(self._kept(found.entries)))
        if not entries:
            raise EarmarkError(f"{path}: it holds no labelled audio. {_KINDS}")
        if (count := len(classes_of(entries))) > MAX_CLASSES:
            raise EarmarkError(
                f"{path}: it has {count} classes, and the limit is {MAX_CLASSES}. "
                "`labels` in the config merges classes."
            )
        entries = self._group(entries) if self.group_pattern else entries
        return found._replace(entries=_agreeing(entries) if entries[0].annotated else entries)

    def _from_list(self, path: Path) -> Listing:
        if holds_verdicts(path):  # never annotated, since most of the audio was not reviewed
            return Listing(read_verdicts([path]), f"Took {path} as verdicts on detections.")
        table = read_table(path, self.columns, is_list=True)
        root = Path(self.root) if self.root else path.parent
        if table.rows and not any(row.cells["path"] for row in table.rows):
            return self._from_one_label_file(path, table)
        rows, problems = defaultdict(list), []
        for row in table.rows:
            try:
                rows[row.path(root, row.cells["path"])].append(row)
            except EarmarkError as error:
                problems.append(str(error))
        raise_all(problems)
        if not rows:
            raise no_rows(path)
        annotated = bool(self.annotated)
        entries = _entries(
            in_own_times(rows) if table.may_run_on and len(rows) > 1 else rows, annotated
        )
        if any(entry.fold for entry in entries):
            raise_all(
                [
                    f"{entry.where}: the fold is empty, though other rows have one. Fill it in."
                    for entry in entries
                    if not entry.fold
                ]
            )
        kind = f"every event in {counted(len(rows), 'recording')}" if annotated else "clips"
        summary = f"Took {path} as a list of {kind}, labelled by its rows."
        if self.annotated is None and any(entry.end is not None for entry in entries):
            summary += " If it names every event in its recordings, add --annotated."
        return Listing(entries, summary, {path: table})

    def _from_one_label_file(self, path: Path, table: LabelTable) -> Listing:
        """A table that names no recording is about the one beside it whose name it has."""
        files = LabelFiles(path.parent, _recordings_beside(path), self.columns)
        owners = [recording for recording, own in files.named_after.items() if path in own]
        if len(owners) != 1:
            raise EarmarkError(
                f"{path}: it does not say which recording it labels. Add a `path` column, or put "
                "it beside that recording, under the same name."
            )
        entries = _entries({owners[0]: table.rows}, True, path.parent)
        return Listing(entries, f"Took {path} as every event in {owners[0]}.", {path: table})

    def _from_audio(self, path: Path) -> Listing:
        folder = path if path.is_dir() else path.parent
        recordings = list(filter(is_audio, visible_files(path))) if path.is_dir() else [path]
        tops = {_parts(file, folder)[0] if file.parent != folder else "" for file in recordings}
        in_folders = len(tops) > 1 and "" not in tops
        if self.annotated is not False:
            around = recordings if path.is_dir() else _recordings_beside(path)
            files = LabelFiles(folder, around, self.columns)
            lone = path.is_file() and not (self.annotated or files.named_after[path])
            if lone and is_short(path, _LONGEST_EXAMPLE_SECONDS):
                return _from_one_clip(path)
            if self.annotated or path.is_file():
                return _from_label_files(path, files, recordings, in_folders)
            if sign := files.sign(prose_too=not in_folders):
                return _unless_it_may_be_clips(path, sign, files, recordings, in_folders)
        if path.is_file():
            return _from_one_clip(path)
        return _from_class_folders(folder, recordings)

    def _kept(self, entries: list[Entry]) -> list[Entry]:
        for pattern in self.exclude:
            kept = [entry for entry in entries if not fnmatchcase(entry.path, pattern)]
            if len(kept) == len(entries):
                raise EarmarkError(
                    f"{self.path}: `exclude`: '{pattern}' matches no path. Correct it."
                )
            entries = kept
        return entries

    def _relabel(self, entries: list[Entry]) -> list[Entry]:
        mapping = {composed(old): new for old, new in self.labels.items()}
        present = {entry.label for entry in entries}
        absent = sorted(mapping.keys() - present - {OTHER_LABELS})
        raise_all([f"{self.path}: `labels`: {unknown('label', old, present)}" for old in absent])
        mapping = {"": "", UNSURE: UNSURE} | mapping
        renamed = (
            (entry, mapping.get(entry.label, mapping.get(OTHER_LABELS, entry.label)) or "")
            for entry in entries
        )
        # An annotated recording stays when its events are dropped: they become background.
        return [
            entry if new == entry.label else replace(entry, label=new)
            for entry, new in renamed
            if entry.annotated or new not in ("", UNSURE)
        ]

    def _group(self, entries: list[Entry]) -> list[Entry]:
        try:
            pattern = re.compile(self.group_pattern or "")
        except re.error as error:
            raise EarmarkError(
                f"the group pattern '{self.group_pattern}' is not a regular expression: {error}."
            ) from None
        grouped, problems = [], []
        for entry in entries:
            if match := pattern.search(entry.file.name):
                group = "/".join(match.groups("")) or match[0]
                grouped.append(replace(entry, group=entry.group or group))
            else:
                problems.append(
                    f"{entry.file}: the group pattern '{pattern.pattern}' does not match this "
                    "name. Widen the pattern or rename the file."
                )
        raise_all(list(dict.fromkeys(problems)))
        return grouped


def classes_of(entries: Iterable[Entry]) -> list[str]:
    return sorted({entry.label for entry in entries} - {"", UNSURE})


def has_label_files(folder: Path) -> bool:
    recordings = list(filter(is_audio, visible_files(folder)))
    return bool(LabelFiles(folder, recordings, {}).sign(prose_too=False))


def _recordings_beside(file: Path) -> list[Path]:
    return sorted({*filter(is_audio, [file, *file.parent.glob("[!.]*")])})


def _from_label_files(
    path: Path, files: LabelFiles, recordings: list[Path], in_folders: bool
) -> Listing:
    rows, tables = files.read(recordings)
    among = f"{len(tables)} files, such as " * (len(tables) > 1)
    count = counted(len(recordings), "annotated recording")
    summary = f"Took {path} as {count}, labelled by {among}{min(tables, default='')}."
    summary += " The names of its folders are ignored." * in_folders
    return Listing(_entries(rows, True, path if path.is_dir() else path.parent), summary, tables)


def _unless_it_may_be_clips(
    path: Path, sign: Path, files: LabelFiles, recordings: list[Path], in_folders: bool
) -> Listing:
    """`sign` is the file that made it look annotated."""
    if not any(files.named_after.values()):
        raise EarmarkError(
            f"{path}: {sign} may hold its events, but is no recording's label file. Save each "
            f"recording's labels under its name, as in {recordings[0].stem}.txt; or give a list of "
            f"them all as the corpus, with --annotated. {_AS_CLIPS}"
        )
    try:
        found = _from_label_files(path, files, recordings, in_folders)
    except EarmarkError as error:
        raise EarmarkError(f"{error}\n  {_AS_CLIPS}") from None
    if in_folders and not classes_of(found.entries):
        raise EarmarkError(
            f"{path}: it has subfolders, and label files such as {sign} that name no class. If "
            f"the folders are no classes, give --annotated. {_AS_CLIPS}"
        )
    return found


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _parts(file: Path, folder: Path) -> tuple[str, ...]:
    return file.parts[len(folder.parts) :]


def _entries(
    rows: Mapping[Path, list[Row]], annotated: bool, folder: Path | None = None
) -> list[Entry]:
    """Paths are shown within `folder`, or else as their rows give them."""
    entries, problems = [], []
    for file, own in rows.items():
        within = _printable("/".join(_parts(file, folder))) if folder else ""
        entries += [Entry(file, within, "", annotated=True)] * (not own)
        for row in own:
            try:
                entries.append(
                    _entry(row, file, within or row.cells["path"].replace("\\", "/"), annotated)
                )
            except EarmarkError as error:
                problems.append(str(error))
    raise_all(problems)
    return entries


def _entry(row: Row, file: Path, shown: str, annotated: bool) -> Entry:
    cells = row.cells
    start, end = row.seconds("start"), row.seconds("end")
    if not (cells["label"] or annotated):
        raise EarmarkError(
            f"{row.where}: the label is empty. Fill it in or delete the row; or, if the list names "
            "every event of its recordings, mark it as annotated."
        )
    label, group = composed(cells["label"]), composed(cells["group"])
    if (point := start if annotated and start == end else None) is not None:
        # Something is there, so it is no background, but its length is unknown.
        label, start, end = UNSURE, max(0, point - _POINT_SECONDS), point + _POINT_SECONDS
    if end is not None and end <= (start or 0):
        raise EarmarkError(f"{row.where}: end ({end:g} s) is not after start. Correct the times.")
    if annotated and (start is None) != (end is None):
        raise EarmarkError(f"{row.where}: an event needs both a start and an end. Add the other.")
    fold = re.sub(r"^0*(\d+)([.,]0*)?$", r"\1", cells["fold"])
    return Entry(file, shown, label, group, fold, start, end, row.where, annotated, point)


def _named(entries: list[Entry]) -> list[Entry]:
    """Regions without names are one class, but only where no other has a name."""
    nameless = [entry for entry in entries if entry.end is not None and not entry.label]
    if not nameless:
        return entries
    if classes_of(entries):
        raise_all(
            [f"{one.where}: the label is empty. Name the event, or write ?." for one in nameless]
        )
    return [replace(one, label=one.label or UNNAMED) if one.end else one for one in entries]


def _agreeing(entries: list[Entry]) -> list[Entry]:
    """One group and fold a recording, and each event once: Raven lists it for every view."""
    settled = {}
    for file, own in by_file(entries).items():
        given = {}
        for column in ("group", "fold"):
            given[column], *others = sorted({getattr(one, column) for one in own} - {""}) or [""]
            if others:
                raise EarmarkError(
                    f"{file}: its rows name the {column}s '{given[column]}' and '{others[0]}'. "
                    f"An annotated recording has one {column}."
                )
        for one in [one for one in own if one.label] or own[:1]:
            agreed = replace(one, group=given["group"], fold=given["fold"])
            settled[file, one.label, one.start, one.end] = agreed
    return list(settled.values())


def _from_one_clip(file: Path) -> Listing:
    """Numbers are dropped, so that call1.wav and call2.wav train one class."""
    label = composed(_printable(re.sub(r"[\W\d_]+$", "", file.stem))) or UNNAMED
    summary = f"Took {file} as one clip of '{label}', by its name, since it has no label file."
    return Listing([Entry(file, _printable(file.name), label)], summary)


def _from_class_folders(folder: Path, recordings: list[Path]) -> Listing:
    entries, loose = [], []
    for file in recordings:
        parts = _parts(file, folder)
        if len(parts) == 1:
            loose.append(f"{file}: it is in no class folder. Move it into one, or out of {folder}.")
        entries.append(Entry(file, _printable("/".join(parts)), composed(_printable(parts[0]))))
    if len(loose) == len(entries):
        label = composed(_printable(folder.resolve().name))
        summary = f"Took {folder} as clips of one class, '{label}', by the folder's name."
        return Listing([replace(entry, label=label) for entry in entries], summary)
    raise_all(loose)
    names = classes_of(entries)
    shown = listed([*names[:3], f"{len(names) - 3} more"] if len(names) > 4 else names)
    return Listing(entries, f"Took {folder} as clips, labelled by the folders {shown}.")
