"""The study's plan, the layout of its results, and the functions that several stages use.

Snakemake's linter keeps functions out of files of rules, so a stage's own are in the file beside it.
"""

import json
import re
import sys
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.features.front_end import KINDS
from earmark.runner.arguments import parse_overrides
from earmark.runner.lock import claim_snakemake_locks, started_by_earmark
from earmark.scenes.conditions import AUGMENTED, CLEAN, Condition, Version
from earmark.study.designing import require_sources
from earmark.study.digests import code_digest
from earmark.study.layout import TRAINING, Layout, default_config, version_in
from earmark.study.plan import Plan


@contextmanager
def stopping_on_bad_input():
    """Snakemake would wrap the message in a traceback."""
    try:
        yield
    except EarmarkError as error:
        sys.exit(f"earmark: {error}")


# earmark reads the config itself: Snakemake's `configfile:` would merge the demo into a user's study.
with stopping_on_bad_input():
    plan = Plan(
        [Path(file) for file in workflow.config_settings.configfiles] or [default_config(Path())],
        parse_overrides(workflow.config_settings.config_args or []),
    )
study, layout = plan.study, Layout(plan.study.name)

ENVIRONMENT = "../envs/earmark.yaml"
SCRIPTS = Path(workflow.basedir, "workflow_scripts")

# Snakemake remembers each job's settings in .snakemake, and trusts any file that it has no record
# of. This stamp is as old as that memory, so results that predate it are made again.
if not Path(layout.stamp).exists():
    Path(layout.stamp).parent.mkdir(parents=True, exist_ok=True)
    Path(layout.stamp).touch()


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    corpus=one_of(study.corpora),
    experiment=one_of(study.experiments),
    front_end=rf"(?:{one_of(KINDS)})(?:-\w+)?",
    noise=one_of(study.noises),
    split=one_of(plan.splits),
    survey=one_of(study.surveys),
    batch="[0-9a-f]+",
    side="train|test",
    version=r"clean|[^/]+\.(?:train|test)|augmented[\w+]*\.\d+",
    part=r"\d+",
    parts=r"\d+",
    **dict.fromkeys(["condition", "room", "source", "system", "test", "train"], "[^/]+"),


def settings(script, modules=(), **values):
    """All that a job depends on besides its inputs, as sorted plain data that compares.

    `modules` are those that the script loads by name, which a scan of its imports would miss.
    """
    code = code_digest(SCRIPTS / f"{script}.py", *modules)
    return json.loads(json.dumps({"code": code, **values}, sort_keys=True))


def untracked(places):
    """For where files lie, which changes no result.

    Snakemake keeps no record of a param whose function takes `input`.
    """
    return lambda wildcards, input: places(wildcards)


def scaled(base, per_input_mb=0.0):
    """A resource that grows with a job's input, and with each retry."""
    return lambda wildcards, input, attempt: round(
        attempt * (base + (per_input_mb and per_input_mb * input.size_mb))
    )


def audio_places(corpus, noises):
    """For a job whose model may hear at another rate, and so reads the sources again."""
    return {"files": plan.inventory.corpus_files(corpus), "noises": noise_places(noises)}


def noise_places(names):
    return [list(map(str, plan.inventory.files["noises", name])) for name in names]


def noise_files(names):
    return [layout.noise.format(noise=name) for name in names]


def condition_sources(name, side):
    """The prepared noise and room of a condition; each is a list of one file or none."""
    with stopping_on_bad_input():
        condition = Condition.parse(name)
        require_sources(condition, study)
    return {
        "noise": noise_files(filter(None, [condition.noise])),
        "room": [layout.room.format(room=condition.room, side=side)] if condition.room else [],
    }


def condition_files(names, side):
    sources = (condition_sources(name, side) for name in names)
    return sorted({file for one in sources for file in one["noise"] + one["room"]})


def rendering(corpus, version):
    """All that it takes to render a version of a corpus: the arguments of `RenderedCorpus`."""
    condition, side, _, noises = Version.parse(version)
    if condition == AUGMENTED:
        noises = sorted(study.augmentation.noises) if noises is None else noises
        sources = {"noise": noise_files(noises), "room": []}
    else:
        sources = condition_sources(condition, side)
    return sources | {
        "name": version,
        "seed": study.seed,
        "manifest": layout.manifest.format(corpus=corpus),
        "audio": layout.signals.format(corpus=corpus),
    }


def rendering_files(corpus, version):
    needs = rendering(corpus, version)
    return [needs["manifest"], needs["audio"], *needs["noise"], *needs["room"]]


def results_of(target):
    if target in study.surveys:
        return [layout.of_survey(name).format(survey=target) for name in ("counts.csv", "report.html")]
    names = ("metrics.csv", "table.md", "figures")
    return [layout.of_experiment(name).format(experiment=target) for name in names]


def target_name(name):
    if workflow.is_rule(name):
        section = "surveys" if name in study.surveys else "experiments"
        sys.exit(f"earmark: {section}.{name}: a rule has this name. Choose another.")
    return name


def print_headlines():
    if set(workflow.dag_settings.targets) <= {"all"} and not started_by_earmark():
        summaries = expand(layout.of_survey("summary.md"), survey=study.surveys)
        for file in map(Path, [layout.headlines] * bool(plan.designs) + summaries):
            print(file.read_text() if file.exists() else "", end="")
