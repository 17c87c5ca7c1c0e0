"""Testing: one file for each system, training condition and test condition."""


rule score_folds:
    """Score each fold's test clips with that fold's model."""
    input:
        unpack(jobs.split_manifests),
        models=jobs.fold_models("clips"),
        features=jobs.test_features,
    output:
        scores=layout.outputs("scores"),
    wildcard_constraints:
        system=jobs.systems_that_are("trained"),
    params:
        settings=lambda w: jobs.classifier_settings("score_folds", w),
    log:
        layout.log(f"score_folds/{TRAINING}/{{test}}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(600, 2),
        runtime=scaled(5, 0.04),
    script:
        "../workflow_scripts/score_folds.py"


rule train_and_score:
    """Train each fold of a user's system and test it in every condition, since it is not stored."""
    input:
        unpack(jobs.split_manifests),
        features=jobs.training_features,
        tests=lambda w: jobs.features_in(w, jobs.tests_of(w)),
    output:
        scores=directory(layout.models("fold_scores")),
    params:
        settings=lambda w: jobs.in_memory_settings("train_and_score", w, tests=jobs.tests_of(w)),
    log:
        layout.log(f"train_and_score/{TRAINING}/{{part}}of{{parts}}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1500, 3),
        runtime=scaled(30, 0.5),
    script:
        "../workflow_scripts/train_and_score.py"


rule gather_scores:
    """One test condition's scores, from all folds of a user's system."""
    input:
        unpack(jobs.split_manifests),
        folds=jobs.fold_scores,
    output:
        scores=layout.outputs("scores"),
    wildcard_constraints:
        system=jobs.systems_that_are("unstored"),
    params:
        settings=lambda w: jobs.classifier_settings("gather_scores", w),
    log:
        layout.log(f"gather_scores/{TRAINING}/{{test}}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(400),
        runtime=scaled(5),
    script:
        "../workflow_scripts/gather_scores.py"


rule fuse_scores:
    """A weighted sum of other systems' scores; nothing is trained."""
    input:
        unpack(jobs.split_manifests),
        scores=jobs.fused_scores,
        spreads=lambda w: flatten(jobs.spreads(w)),
    output:
        scores=layout.outputs("scores"),
    wildcard_constraints:
        system=jobs.systems_that_are("fused"),
    params:
        settings=lambda w: jobs.settings(
            "fuse_scores",
            weights=list(plan.systems[w.system].trained.values()),
            spreads=jobs.spreads(w),
        ),
    log:
        layout.log(f"fuse_scores/{TRAINING}/{{test}}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(400),
        runtime=scaled(5),
    script:
        "../workflow_scripts/fuse_scores.py"


rule score_adapting:
    """Adapt on unlabelled audio from the noise's training half, then score other clips."""
    input:
        unpack(jobs.split_manifests),
        models=jobs.fold_models("clips"),
        clean=layout.clean_audio,
        training=jobs.training_features,
        unlabelled=lambda w: jobs.version_files(*jobs.adaptation_version(w)),
        features=jobs.test_features,
    output:
        scores=layout.outputs("scores"),
    wildcard_constraints:
        system=jobs.systems_that_are("adapted"),
    params:
        settings=lambda w: jobs.model_settings(
            "score_adapting",
            w,
            unlabelled=jobs.version(*jobs.adaptation_version(w)),
            stream=plan.systems[w.system].stream,
        ),
    log:
        layout.log(f"score_adapting/{TRAINING}/{{test}}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1200, 0.5),
        runtime=scaled(20, 0.05),
    script:
        "../workflow_scripts/score_adapting.py"


rule detect_events:
    """Run each fold's detector over its annotated recordings, or over scenes of its clips."""
    input:
        unpack(jobs.split_manifests),
        unpack(lambda w: jobs.condition_sources(w.test, "test")),
        models=jobs.fold_models("events"),
        audio=lambda w: layout.clean_audio.format(corpus=jobs.tested_corpus(w)),
        recordings=lambda w: layout.recordings.format(corpus=jobs.tested_corpus(w)),
    output:
        detections=layout.outputs("detections", "{scenes}"),
    wildcard_constraints:
        test=r"[^/]+(?<!per_hour)",
        scenes=r"(?:\.\d+per_hour)?",
    params:
        settings=lambda w: jobs.model_settings(
            "detect_events",
            w,
            target=study.corpora[w.corpus].target,
            held_out=jobs.is_held_out(w.test),
            others_per_hour=int(w.scenes.strip(".per_hour") or 0),
        ),
        places=untracked(lambda w: jobs.recording_places(jobs.tested_corpus(w))),
    log:
        layout.log(f"detect_events/{TRAINING}/{{test}}{{scenes}}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 0.2),
        runtime=scaled(20, 0.05),
    script:
        "../workflow_scripts/detect_events.py"
