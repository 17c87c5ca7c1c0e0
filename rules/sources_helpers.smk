"""Functions for sources.smk."""

from functools import cache

fingerprint = cache(plan.inventory.fingerprint)  # it looks at every file


def fetched(section, name):
    needed = plan.inventory.downloads(section, name)
    return [layout.fetched.format(section=section, source=name)] if needed else []


def source_places(section, name):
    return {"files": [str(file) for file in plan.inventory.files[section, name]]}


def corpus_places(w):
    source = plan.inventory.source(w.corpus)
    return {"path": source.path, "root": source.root}


def corpus_reading(w):
    """How a corpus is read, apart from where it lies."""
    source = asdict(plan.inventory.source(w.corpus))
    return {key: source[key] for key in source.keys() - corpus_places(w).keys()}


def measured_room(w):
    return Condition.parse(w.room).measured_room


def scaled_by_clips(base, per_clip):
    return lambda wildcards, attempt: round(
        attempt * (base + per_clip * len(plan.inventory.entries[wildcards.corpus]))
    )
