"""The study's plan, the layout of its results, and what the rules look up in them."""

import re
import sys
from dataclasses import asdict
from pathlib import Path

from earmark.features.settings import KINDS
from earmark.runner.lock import started_by_earmark
from earmark.runner.lookups.directives import one_of, scaled, stopping_on_bad_input, untracked
from earmark.runner.lookups.report import Lookups
from earmark.runner.overrides import parse_overrides
from earmark.scenes.names import Condition
from earmark.study.catalogue import VECTORS
from earmark.study.layout import TRAINING, version_in
from earmark.study.location import default_config
from earmark.study.plan import Plan

# earmark reads the config itself: Snakemake's `configfile:` would merge the demo into a user's study.
with stopping_on_bad_input():
    plan = Plan(
        [Path(file) for file in workflow.config_settings.configfiles] or [default_config(Path())],
        parse_overrides(workflow.config_settings.config_args or []),
    )
study = plan.study
jobs = Lookups(plan, Path(workflow.basedir, "workflow_scripts"))
layout = jobs.layout

ENVIRONMENT = "../envs/earmark.yaml"

# Snakemake remembers each job's settings in .snakemake, and trusts any file that it has no record
# of. This stamp is as old as that memory, so results that predate it are made again.
if not Path(layout.stamp).exists():
    Path(layout.stamp).parent.mkdir(parents=True, exist_ok=True)
    Path(layout.stamp).touch()


wildcard_constraints:
    corpus=one_of(study.corpora),
    experiment=one_of(study.experiments),
    front_end=rf"(?:{one_of(KINDS)})(?:-\w+)?",
    noise=one_of(study.noises),
    split=one_of(plan.splits),
    side="train|test",
    version=r"clean|[^/]+\.(?:train|test)|augmented[\w+]*\.\d+",
    part=r"\d+",
    parts=r"\d+",
    **dict.fromkeys(["condition", "room", "source", "system", "test", "train"], "[^/]+"),


def measured_room(w):
    return Condition.parse(w.room).measured_room


def target_name(experiment):
    if workflow.is_rule(experiment):
        sys.exit(f"earmark: experiments.{experiment}: a rule has this name. Choose another.")
    return experiment


def print_headlines():
    headlines = Path(layout.headlines)
    asked_for_all = set(workflow.dag_settings.targets) <= {"all"}
    if asked_for_all and headlines.exists() and not started_by_earmark():
        print(headlines.read_text(encoding="utf-8"), end="")
