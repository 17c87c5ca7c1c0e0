"""The files behind a study's corpora, noises and rooms."""

from functools import cached_property
from pathlib import Path
from typing import Any

from earmark.corpus.download import Download
from earmark.corpus.entries import Entry
from earmark.corpus.folds import DEFAULT_FOLDS
from earmark.corpus.listing import CorpusSource, classes_of
from earmark.corpus.lists import read_list
from earmark.errors import EarmarkError, unknown
from earmark.scenes.recorded import files_of
from earmark.scenes.synthetic.demo_corpora import CORPORA
from earmark.scenes.synthetic.demo_noises import NOISES
from earmark.study.config import DATA_DIR, Study
from earmark.study.digests import content_digests, digest
from earmark.study.layout import Layout


class Inventory:
    """Lists every source once. `files[section, name]` is empty for a generated one."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.entries: dict[str, list[Entry]] = {}
        self.files: dict[tuple[str, str], list[Path]] = {}
        for name, corpus in study.corpora.items():
            if corpus.generate:
                _require_generator(f"corpora.{name}", corpus.generate, CORPORA)
            self.entries[name] = [] if corpus.generate else self.source(name).entries()
            self.files["corpora", name] = [entry.file for entry in self.entries[name]]
            self._require_target(name)
        for name, noise in study.noises.items():
            if noise.generate:
                _require_generator(f"noises.{name}", noise.generate, NOISES)
            self.files["noises", name] = self._recordings(name, "noise", noise.path, noise.root)
        for name, room in study.rooms.items():
            self.files["rooms", name] = self._recordings(name, "room", room.path, room.root)

    def source(self, name: str) -> CorpusSource:
        corpus = self._study.corpora[name]
        path, root = self._placed(corpus.path), self._placed(corpus.root)
        return CorpusSource(
            path or "",
            root,
            corpus.columns,
            corpus.labels,
            corpus.group_pattern,
            corpus.annotated,
            corpus.exclude,
        )

    def is_annotated(self, name: str) -> bool:
        return any(entry.annotated for entry in self.entries[name][:1])

    def fingerprint(self, section: str, name: str) -> str:
        """Of the audio and what is said about it; not of where it lies, or the order of rows."""
        files, cache = self.files[section, name], Layout(self._study.name).digests
        # A file that is still to be fetched counts as what it will be.
        contents = {Path(one.file): one.sha256 for one in self.downloads(section, name)}
        contents |= content_digests(files, Path(cache.format(section=section, source=name)))
        if section != "corpora":
            return digest(sorted(contents.get(file, "") for file in files))
        rows = (
            vars(one) | {"file": contents.get(one.file), "where": ""} for one in self.entries[name]
        )
        return digest(sorted(map(repr, rows)))

    def corpus_files(self, name: str) -> dict[str, str]:
        """Where each file lies now, by the path that results show."""
        return {one.path: str(one.file) for one in self.entries[name]}

    def downloads(self, section: str, name: str) -> list[Download]:
        files = sorted(set(map(str, self.files[section, name]))) if self._downloads else []
        return [self._downloads[file] for file in files if file in self._downloads]

    def fold_count(self, name: str) -> int:
        given = {entry.fold for entry in self.entries[name]} - {""}
        return self._study.corpora[name].folds or len(given) or DEFAULT_FOLDS

    @cached_property
    def _downloads(self) -> dict[str, Download]:
        if not self._study.downloads:
            return {}
        rows = read_list(Path(self._study.downloads), ["path", "sha256", "url"])
        folder = Path(self._study.data_dir)
        found = (
            Download(
                str(row.path(folder, row.cells["path"])), row.cells["sha256"], row.cells["url"]
            )
            for row in rows
        )
        return {download.file: download for download in found}

    def _placed(self, path: str | None) -> str | None:
        return path and path.replace(DATA_DIR, self._study.data_dir, 1)

    def _recordings(self, name: str, column: str, path: str | None, root: str | None) -> list[Path]:
        path, root = self._placed(path), self._placed(root)
        return files_of(name, Path(path), column, Path(root) if root else None) if path else []

    def _require_target(self, name: str) -> None:
        corpus = self._study.corpora[name]
        classes = set(classes_of(self.entries[name])) or {
            *CORPORA[corpus.generate or ""],
            *filter(None, corpus.labels.values()),
        }
        if corpus.target is not None and corpus.target not in classes:
            raise EarmarkError(f"corpora.{name}.target: {unknown('class', corpus.target, classes)}")


def _require_generator(place: str, name: str, known: dict[str, Any]) -> None:
    if name not in known:
        raise EarmarkError(f"{place}.generate: {unknown('generator', name, known)}")
