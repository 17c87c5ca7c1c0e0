"""Testing: one file for each system, training condition and test condition."""


include: "scores_helpers.smk"


rule score_folds:
    """Score each fold's test clips with that fold's model."""
    input:
        unpack(split_manifests),
        models=lambda w: classifier_folders(w.corpus, w.split, w.system, w.train),
        features=lambda w: test_features(w, [w.test])[0],
    output:
        scores=layout.scores,
    wildcard_constraints:
        system=systems_that_are("trained"),
    params:
        settings=lambda w: classifier_settings("score_folds", w),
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
        unpack(split_manifests),
        features=training_features,
        tests=lambda w: test_features(w, tests_of(w)),
    output:
        scores=directory(layout.models("fold_scores")),
    params:
        settings=lambda w: in_memory_settings("train_and_score", w, tests=tests_of(w)),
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
        unpack(split_manifests),
        folds=lambda w: parts_in("fold_scores", w.corpus, w.split, w.system, w.train),
    output:
        scores=layout.scores,
    wildcard_constraints:
        system=systems_that_are("unstored"),
    params:
        settings=lambda w: classifier_settings("gather_scores", w),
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
        unpack(split_manifests),
        scores=fused_scores,
        spreads=lambda w: flatten(spreads(w)),
    output:
        scores=layout.scores,
    wildcard_constraints:
        system=systems_that_are("fused"),
    params:
        settings=lambda w: settings(
            "fuse_scores",
            weights=list(plan.systems[w.system].trained.values()),
            spreads=spreads(w),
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
        unpack(split_manifests),
        models=lambda w: classifier_folders(w.corpus, w.split, w.system, w.train),
        clean=layout.signals,
        training=training_features,
        unlabelled=lambda w: rendering_files(tested_corpus(w), version_in(w.test, "train")),
        features=lambda w: test_features(w, [w.test])[0],
    output:
        scores=layout.scores,
    wildcard_constraints:
        system=systems_that_are("adapted"),
    params:
        settings=lambda w: model_settings(
            "score_adapting",
            w,
            unlabelled=rendering(tested_corpus(w), version_in(w.test, "train")),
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
        unpack(split_manifests),
        unpack(lambda w: condition_sources(w.test, "test")),
        models=lambda w: parts_in("detectors", w.corpus, w.split, w.system, w.train),
        audio=lambda w: layout.signals.format(corpus=tested_corpus(w)),
        recordings=lambda w: layout.recordings.format(corpus=tested_corpus(w)),
    output:
        detections=layout.detections,
    wildcard_constraints:
        test=r"[^/]+(?<!per_hour)",
        scenes="|".join(map(re.escape, plan.scenes)) or "(?:)",
    params:
        settings=lambda w: model_settings(
            "detect_events",
            w,
            target=study.corpora[w.corpus].target,
            held_out=is_held_out(w.test),
            others_per_hour=plan.scenes[w.scenes],
        ),
        places=untracked(test_places),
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
