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
include: "rules/surveys.smk"


rule all:
    """Every experiment and their report, and every survey."""
    default_target: True
    localrule: True
    input:
        rules.write_report.output if plan.designs else [],
        [results_of(survey) for survey in study.surveys],


for target in [*plan.designs, *study.surveys]:

    rule:
        name:
            target_name(target)
        localrule: True
        input:
            results_of(target),


onstart:
    claim_snakemake_locks(Path())
    record_batches()


onsuccess:
    print_headlines()
