"""An experiment's metrics, tables and figures."""


rule compute_metrics:
    """Metrics, a ranking and verdicts on claims, with intervals; and each model's cost."""
    input:
        manifest=jobs.tested_manifest,
        outputs=jobs.outputs,
        models=jobs.experiment_models,
    output:
        **layout.result_tables(),
    params:
        settings=lambda w: jobs.settings(
            "compute_metrics",
            jobs.task_modules(w.experiment),
            design=asdict(plan.designs[w.experiment]),
            models=jobs.models_by_row(w.experiment),
            files=jobs.outputs_within_results(w),
            dcf=study.dcf.model_dump(),
            seed=study.seed,
        ),
    log:
        layout.log("compute_metrics/{experiment}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1500),
        runtime=scaled(15),
    script:
        "../workflow_scripts/compute_metrics.py"


rule write_tables:
    """The experiment's table as CSV, Markdown and LaTeX."""
    input:
        **layout.result_tables(),
        manifest=jobs.tested_manifest,
    output:
        csv=layout.of_experiment("table.csv"),
        markdown=report(layout.of_experiment("table.md"), category="{experiment}"),
        latex=layout.of_experiment("table.tex"),
        summary=layout.of_experiment("summary.md"),
    params:
        settings=lambda w: jobs.settings(
            "write_tables",
            jobs.task_modules(w.experiment),
            view=plan.view(w.experiment),
        ),
    log:
        layout.log("write_tables/{experiment}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(400),
        runtime=scaled(5),
    script:
        "../workflow_scripts/write_tables.py"


rule draw_figures:
    """Each figure as PNG and PDF; and the winner's mistakes, if the report will recommend it."""
    input:
        **layout.result_tables(),
        manifest=jobs.tested_manifest,
        outputs=jobs.outputs,
        models=lambda w: [folder for *_, folder in jobs.illustrated_models(w.experiment)],
        audio=jobs.test_audio_files,
    output:
        figures=report(
            directory(layout.of_experiment("figures")),
            patterns=["{figure}.png"],
            category="{experiment}",
        ),
        diagnosis=layout.diagnosis,
    params:
        settings=lambda w: jobs.settings(
            "draw_figures",
            jobs.figure_modules(w.experiment),
            view=plan.view(w.experiment),
            test_audio=jobs.test_audio(w.experiment),
            recommends=w.experiment in plan.leading(),
            models=jobs.illustrated_models(w.experiment),
        ),
        places=untracked(lambda w: jobs.recording_places(plan.tested_corpus(w.experiment))),
    log:
        layout.log("draw_figures/{experiment}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000),
        runtime=scaled(10, 0.01),
    script:
        "../workflow_scripts/draw_figures.py"
