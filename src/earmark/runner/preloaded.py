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
    *("pandas", "pydantic.type_adapter", "scipy.fft"),
):
    import_module(module)

# numba does most of its starting up on its first call, and loads each loop on that loop's.
system = import_module("earmark.methods.sep.partitioning").Sep()
clips = [system.extract(signal) for signal in ([1.0, -1.0], [1.0, 1.0])]
system.fit(clips, [0, 1]).decision_function(clips)
import_module("earmark.runner.provenance").installed_versions()
gc.freeze()  # or the collector would touch, and so copy, every page in every job
