"""`earmark watch`."""

import os
import re
from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from earmark.arrays import SAMPLE_RATE
from earmark.audio.recording import Format
from earmark.audio.sources import PathLike
from earmark.audio.stopping import Stop
from earmark.commands.saving import Folder
from earmark.errors import EarmarkError, raise_all
from earmark.model.model import Model, as_model
from earmark.search import Search
from earmark.watching.addresses import Address, from_environment, looks_like_url
from earmark.watching.alert_clips import AlertClips
from earmark.watching.delivery import Service
from earmark.watching.notices import Notice
from earmark.watching.watcher import Watcher

MAX_SOURCES = 256
_NAMED = re.compile(r"([^=:/]+)=(.*)", re.DOTALL)  # so that no part of an address passes for a name


def watch(
    model: Model | PathLike,
    sources: Mapping[str, PathLike],
    *,
    notify: str | Iterable[str] = (),
    clips: PathLike | None = None,
    clips_limit: float = 500,
    threshold: float | None = None,
    merge_gap: float = 10,
    rate: int = SAMPLE_RATE,
    channels: int = 1,
    stop: Stop | None = None,
) -> Generator[dict[str, Any]]:
    """Listen to `sources`, by name, and yield each line that the command prints.

    It listens from the first `next` until it is closed or `stop` is requested. `notify` are Apprise
    URLs, and `clips_limit` is in MB. `rate` and `channels` describe raw PCM in pipes.
    """
    if not 0 < len(sources) <= MAX_SOURCES:
        raise EarmarkError(f"give 1 to {MAX_SOURCES} sources, as in hall=alsa:default.")
    if not (merge_gap >= 0 and clips_limit > 0):
        raise EarmarkError(
            "the merge gap and the limit on clips cannot be negative, nor the limit 0."
        )
    model = _loaded(model).with_threshold(threshold)
    places = {name: from_environment(os.fspath(one), name) for name, one in sources.items()}
    addresses = [
        Address(name, place, Format(rate, channels), model.hearing)
        for name, place in places.items()
    ]
    _require_apart([one for one in addresses if not one.can_reconnect])
    services = _services(notify)
    if clips:
        Folder(Path(clips))  # fails now if it could not save later
    kept = AlertClips(Path(clips), clips_limit) if clips else None
    watcher = Watcher(Search(model, merge_gap, early=True), services, kept)
    return watcher.lines(addresses, stop or Stop())


def named_sources(arguments: Iterable[str]) -> dict[str, str]:
    sources: dict[str, str] = {}
    for number, argument in enumerate(arguments, 1):
        if not (named := _NAMED.fullmatch(argument)):
            raise EarmarkError(f"source {number} has no name. Write it as NAME=SOURCE.")
        if named[1] in sources:
            raise EarmarkError(f"two sources are named {named[1]}. Rename one.")
        sources[named[1]] = named[2]
    return sources


def send_test(model: PathLike, notify: Iterable[str]) -> Iterator[str]:
    """Yield the name of each service that takes it, then raise for those that do not."""
    _loaded(model)
    if not (services := _services(notify)):
        raise EarmarkError("there is nothing to test. Give --notify.")
    problems = []
    for service in services:
        if service.send(Notice("test", "earmark")):
            yield service.name
        else:
            problems.append(
                f"{service.name} did not take the test. Check its address and password."
            )
    raise_all(problems)


def _loaded(model: Model | PathLike) -> Model:
    if isinstance(model, str) and looks_like_url(model):
        raise EarmarkError("the model is missing. Name it before the sources.")
    return as_model(model)


def _services(urls: str | Iterable[str]) -> list[Service]:
    return [Service(at, url) for at, url in enumerate([urls] if isinstance(urls, str) else urls, 1)]


def _require_apart(pipes: list[Address]) -> None:
    names: dict[str, str] = {}
    for pipe in pipes:
        first = names.setdefault(os.path.realpath(pipe.place), pipe.name)
        if first != pipe.name and not Path(pipe.place).is_file():
            raise EarmarkError(f"{first} and {pipe.name} would share one pipe. Give each its own.")
