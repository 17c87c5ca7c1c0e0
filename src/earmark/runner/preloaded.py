"""What the process that forks jobs loads once."""

import gc
import signal
from contextlib import suppress
from importlib import import_module

signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends jobs without a traceback from each

for module in ("snakemake.io", "snakemake.iocontainers", "snakemake.logging"):
    with suppress(ImportError):  # these are Snakemake's own business, and may move
        import_module(module)

# The modules that most jobs use, and the libraries that those import lazily.
for module in (
    *("earmark.cli", "earmark.runner.lock", "earmark.scenes.render", "earmark.detection.energy"),
    *("earmark.experiment.clip_task", "earmark.experiment.summary", "earmark.report.figures"),
    *("earmark.methods.sep.partitioning", "pandas", "pydantic.type_adapter", "scipy.fft"),
):
    import_module(module)

# numba does most of its starting up on its first call.
import_module("earmark.features.front_end").FrontEnd().extract("cepstra", [1.0, -1.0])
import_module("earmark.runner.provenance").installed_versions()
gc.freeze()  # or the collector would touch, and so copy, every page in every job
