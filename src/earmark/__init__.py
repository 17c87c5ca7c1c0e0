"""Sound-event detectors from small data, measured in noise and reverberation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from earmark.commands.adapt import adapt as adapt
    from earmark.commands.check import check as check
    from earmark.commands.detect import detect as detect
    from earmark.commands.evaluate import evaluate as evaluate
    from earmark.commands.info import info as info
    from earmark.commands.init import init as init
    from earmark.commands.predict import predict as predict
    from earmark.commands.run import run as run
    from earmark.commands.threshold import threshold as threshold
    from earmark.commands.train import train as train
    from earmark.errors import EarmarkError as EarmarkError
    from earmark.model.model import Model as Model
    from earmark.study.loading import load_results as load_results

_VERBS = (
    *("adapt", "check", "detect", "evaluate", "info"),
    *("init", "predict", "run", "threshold", "train"),
)
_HOMES = {verb: f"commands.{verb}" for verb in _VERBS} | {
    "EarmarkError": "errors",
    "Model": "model.model",
    "load_results": "study.loading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Every workflow job imports this package, so nothing loads until it is asked for.
    if name not in _HOMES:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_HOMES[name]}"), name)
