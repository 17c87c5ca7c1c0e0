"""For the jobs that read corpora, noises and rooms, or render a condition."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from earmark.runner.digests import code_digest
from earmark.runner.lookups.directives import Settings, Wildcards, stopping_on_bad_input
from earmark.scenes.names import CLEAN, Condition
from earmark.study.experiments import require_sources
from earmark.study.layout import Layout
from earmark.study.plan import Plan


class SourceLookups:
    def __init__(self, plan: Plan, scripts: Path) -> None:
        self._plan, self._study, self._scripts = plan, plan.study, scripts
        self.layout = Layout(plan.study.name)
        self.fingerprint = cache(plan.inventory.fingerprint)  # it looks at every file

    def settings(self, script: str, modules: Iterable[str] = (), **settings: Any) -> Settings:
        """All that a job depends on besides its inputs, as sorted plain data that compares."""
        code = code_digest(self._scripts / f"{script}.py", *modules)
        return dict(json.loads(json.dumps({"code": code, **settings}, sort_keys=True)))

    def scaled_by_clips(self, base: float, per_clip: float) -> Callable[..., int]:
        entries = self._plan.inventory.entries
        return lambda wildcards, attempt: round(
            attempt * (base + per_clip * len(entries[wildcards.corpus]))
        )

    def fetched(self, section: str, name: str) -> list[str]:
        needed = self._plan.inventory.downloads(section, name)
        return [self.layout.fetched.format(section=section, source=name)] if needed else []

    def download_places(self, w: Wildcards) -> Settings:
        return {"downloads": list(map(list, self._plan.inventory.downloads(w.section, w.source)))}

    def source_places(self, section: str, name: str) -> Settings:
        return {"files": [str(file) for file in self._plan.inventory.files[section, name]]}

    def corpus_places(self, w: Wildcards) -> Settings:
        source = self._plan.inventory.source(w.corpus)
        return {"path": source.path, "root": source.root}

    def recording_places(self, corpus: str) -> Settings:
        return {"files": self._plan.inventory.recording_files(corpus)}

    def manifest_settings(self, w: Wildcards) -> Settings:
        source, places = asdict(self._plan.inventory.source(w.corpus)), self.corpus_places(w)
        return self.settings(
            "build_manifest",
            source={key: value for key, value in source.items() if key not in places},
            data=self.fingerprint("corpora", w.corpus),
            folds=self._study.corpora[w.corpus].folds,
            seed=self._study.seed,
        )

    def synthetic_folder(self, w: Wildcards) -> list[str]:
        generated = self._study.corpora[w.corpus].generate
        return [self.layout.synthetic.format(corpus=w.corpus)] if generated else []

    def condition_sources(self, name: str, side: str) -> dict[str, list[str]]:
        with stopping_on_bad_input():
            condition = Condition.parse(name)
            require_sources(condition, self._study)
        room = self.layout.room.format(room=condition.room, side=side)
        return {
            "noise": self.noises([condition.noise] if condition.noise else []),
            "room": [room] if condition.room else [],
        }

    def noises(self, names: Iterable[str]) -> list[str]:
        return [self.layout.noise.format(noise=name) for name in names]

    def version(self, corpus: str, name: str) -> Settings:
        """All that it takes to render a version of a corpus: the arguments of `RenderedCorpus`."""
        stem, _, ending = name.rpartition(".")
        if ending.isdigit():
            sources = {"noise": self.noises(self._plan.noises_of(stem)), "room": []}
        else:
            sources = self.condition_sources(stem or CLEAN, ending)
        return sources | {
            "name": name,
            "seed": self._study.seed,
            "manifest": self.layout.manifest.format(corpus=corpus),
            "audio": self.layout.clean_audio.format(corpus=corpus),
        }

    def version_files(self, corpus: str, name: str) -> list[str]:
        version = self.version(corpus, name)
        return [version["manifest"], version["audio"], *version["noise"], *version["room"]]

    def is_held_out(self, test: str) -> bool:
        noise = Condition.parse(test).noise
        return bool(noise and self._study.noises[noise].held_out)

    def _source_files(self, sides: Iterable[tuple[str, str]]) -> list[str]:
        sources = (self.condition_sources(*side) for side in sides)
        return sorted({file for source in sources for files in source.values() for file in files})
