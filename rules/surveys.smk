"""Surveys: a model searches a folder of recordings, and its events are counted."""


include: "surveys_helpers.smk"


rule search_batch:
    """Every candidate in one batch, whatever its score. The batch's name stands for its audio."""
    input:
        memory=layout.stamp,
        model=deployed_model,
    output:
        candidates=layout.candidates,
    params:
        settings=lambda w: settings("search_batch", SEARCHING, model=model_identity(w.survey).search),
        places=untracked(survey_places),
    log:
        layout.log("search_batch/{survey}/{batch}"),
    conda:
        ENVIRONMENT
    threads: lambda w: max(1, workflow.cores // len(batches_of(w.survey).needed))
    resources:
        mem_mb=scaled(1000),
        runtime=scaled_by_batch(10, per_mb=0.1),
    script:
        "../workflow_scripts/search_batch.py"


rule summarise_survey:
    """Apply the thresholds, count, and write the page."""
    input:
        candidates=lambda w: expand(layout.candidates, batch=batches_of(w.survey).needed, **w),
        model=deployed_model,
    output:
        events=layout.of_survey("events.csv"),
        recordings=layout.of_survey("recordings.csv"),
        counts=layout.of_survey("counts.csv"),
        page=report(layout.of_survey("report.html"), category="Surveys"),
        summary=layout.of_survey("summary.md"),
    params:
        settings=lambda w: settings("summarise_survey", **summary_settings(w.survey)),
        places=untracked(survey_places),
    log:
        layout.log("summarise_survey/{survey}"),
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=scaled(1500),
        runtime=scaled(60, 0.1),
    script:
        "../workflow_scripts/summarise_survey.py"
