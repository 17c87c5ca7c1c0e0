"""Training. No rule here has a test condition among its inputs.

The longest jobs have priority, so that short ones are left to keep every core busy at the end.
"""


include: "models_helpers.smk"


rule train_folds:
    """A model file for each fold of a split, or for this job's part of them."""
    input:
        unpack(split_manifests),
        features=training_features,
    output:
        models=directory(layout.models("models")),
    wildcard_constraints:
        system=systems_that_are("trained"),
    params:
        settings=lambda w: classifier_settings(
            "train_folds",
            w,
            spec=plan.systems[w.system].spec,
        ),
    log:
        layout.log(f"train_folds/{TRAINING}/{{part}}of{{parts}}"),
    conda:
        ENVIRONMENT
    threads: 1
    priority: 1
    resources:
        mem_mb=scaled(1200, 6),
        runtime=scaled(10, 0.2),
    script:
        "../workflow_scripts/train_folds.py"


rule measure_spread:
    """The scale of a system's scores on each fold's training side, for fusing it with others."""
    input:
        unpack(split_manifests),
        features=training_features,
    output:
        spreads=layout.models("spreads") + ".csv",
    params:
        settings=lambda w: in_memory_settings("measure_spread", w),
    log:
        layout.log(f"measure_spread/{TRAINING}/{{part}}of{{parts}}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1500, 12),
        runtime=scaled(60, 6),
    script:
        "../workflow_scripts/measure_spread.py"


rule train_detectors:
    """The detector that `earmark train` would make from one fold's training side."""
    input:
        unpack(split_manifests),
        unpack(fold_detector_dataset),
    output:
        models=directory(layout.models("detectors")),
    params:
        settings=lambda w: detector_settings("train_detectors", w),
        places=untracked(training_places),
    log:
        layout.log(f"train_detectors/{TRAINING}/{{part}}of{{parts}}"),
    conda:
        ENVIRONMENT
    threads: 1
    priority: 2
    resources:
        mem_mb=scaled(1500, 3),
        runtime=scaled(20, 0.5),
    script:
        "../workflow_scripts/train_detectors.py"


rule deploy_model:
    """A model of the whole corpus: ask for results/<name>/deploy/<corpus>/<system>.earmark."""
    input:
        unpack(detector_dataset),
        manifest=layout.manifest,
    output:
        model=layout.deployed,
    params:
        settings=lambda w: detector_settings("deploy_model", w),
        places=untracked(training_places),
    log:
        layout.log("deploy_model/{corpus}/{system}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1500, 3),
        runtime=scaled(20, 0.5),
    script:
        "../workflow_scripts/deploy_model.py"
