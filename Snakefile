"""earmark: corpus -> manifest -> condition audio -> features -> models -> scores -> report."""

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/sources.smk"
include: "rules/conditions.smk"
include: "rules/features.smk"
include: "rules/models.smk"
include: "rules/scores.smk"
include: "rules/summaries.smk"
include: "rules/report.smk"


rule all:
    """Every experiment, and the report."""
    default_target: True
    localrule: True
    input:
        rules.write_report.output,


for experiment in plan.designs:

    rule:
        name:
            target_name(experiment)
        localrule: True
        input:
            results_of(experiment),


onstart:
    claim_snakemake_locks(Path())


onsuccess:
    print_headlines()
