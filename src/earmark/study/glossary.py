"""Any system's name, spelled out in a sentence."""

from functools import cache
from pathlib import Path

from earmark.experiment.design import setting_text
from earmark.messages import listed
from earmark.study.catalogue import Catalogue
from earmark.study.config import Study
from earmark.study.config_files import flattened, read_yaml

_FLOOR = "_floor"
_FINDER_KEYS = ("finder", "finder.name")


def spell_out(name: str, study: Study, systems: Catalogue, detects: bool) -> str:
    """What it is built on, its finder if it `detects` events, then whatever the config sets."""
    sweep = systems.sweeps.get(name, {"of": name, "settings": {}})
    entry = {
        key: value for key, value in study.systems.get(sweep["of"], {}).items() if key != "sweep"
    }
    settings = dict(flattened(entry)) | sweep["settings"]
    if method := settings.pop("method", None):
        # A method's description names its own features.
        what = ("features" not in settings and _built_in(method)) or f"The classifier {method}"
    elif parts := settings.pop("fuse", None):
        what = f"A weighted sum of the scores of {listed(parts)}"
    elif base := settings.pop("adapt", None):
        what = f"The system {base}, adapted to unlabelled audio from the test noise"
    else:
        what = _built_in(sweep["of"]) or f"A variant of {systems[name].spec['method']}"
    if detects:
        settings = {key: one for key, one in settings.items() if key not in _FINDER_KEYS}
        what += f". It finds events with the {systems[name].finder['finder']} finder"
    chosen = [f"{key} = {setting_text(settings[key])}" for key in sorted(settings)]
    return f"{what}. Here {listed(chosen)}." if chosen else f"{what}."


def _built_in(name: str) -> str | None:
    if name.endswith(_FLOOR) and (plain := _built_in(name.removesuffix(_FLOOR))):
        return f"{plain}, with a floor under the mel bands that is earmark's extension"
    return _descriptions().get(name)


@cache
def _descriptions() -> dict[str, str]:
    return read_yaml(Path(__file__).with_suffix(".yaml"))
