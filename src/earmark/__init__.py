"""Sound-event detectors from small data, measured in noise and reverberation."""

# Every workflow job imports this package, so nothing loads until it is asked for.
lazy from earmark.commands.adapt import adapt
lazy from earmark.commands.check import check
lazy from earmark.commands.detect import detect
lazy from earmark.commands.evaluate import evaluate
lazy from earmark.commands.info import info
lazy from earmark.commands.init import init
lazy from earmark.commands.predict import predict
lazy from earmark.commands.run import run
lazy from earmark.commands.threshold import threshold
lazy from earmark.commands.train import train
lazy from earmark.commands.watch import watch
lazy from earmark.errors import EarmarkError
lazy from earmark.model.model import Model
lazy from earmark.study.saved_results import load_results

__all__ = [
    "EarmarkError",
    "Model",
    "adapt",
    "check",
    "detect",
    "evaluate",
    "info",
    "init",
    "load_results",
    "predict",
    "run",
    "threshold",
    "train",
    "watch",
]
