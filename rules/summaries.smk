"""An experiment's metrics, tables and figures."""


include: "summaries_helpers.smk"


rule compute_metrics:
    """Metrics, a ranking and verdicts on claims, with intervals; and each model's cost."""
    input:
        manifest=tested_manifest,
        outputs=cell_outputs,
        models=lambda w: [folder for *_, own in models_by_row(w.experiment) for folder in own],
    output:
        **layout.result_tables(),
    params:
        settings=lambda w: settings(
            "compute_metrics",
            design=asdict(plan.designs[w.experiment]),
            models=models_by_row(w.experiment),
            files=[file.removeprefix(f"{layout.root}/") for file in cell_outputs(w)],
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
        manifest=tested_manifest,
    output:
        csv=layout.of_experiment("table.csv"),
        markdown=report(layout.of_experiment("table.md"), category="{experiment}"),
        latex=layout.of_experiment("table.tex"),
        summary=layout.of_experiment("summary.md"),
    params:
        settings=lambda w: settings(
            "write_tables",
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
        manifest=tested_manifest,
        outputs=cell_outputs,
        models=lambda w: [folder for *_, folder in illustrated_models(w.experiment)],
        audio=test_audio_files,
    output:
        figures=report(
            directory(layout.of_experiment("figures")),
            patterns=["{figure}.png"],
            category="{experiment}",
        ),
        diagnosis=layout.diagnosis,
    params:
        settings=lambda w: settings(
            "draw_figures",
            [method_figures(system) for system, *_ in illustrated_models(w.experiment)],
            view=plan.view(w.experiment),
            test_audio=test_audio(w.experiment),
            recommends=w.experiment in plan.leading(),
            models=illustrated_models(w.experiment),
        ),
        places=untracked(lambda w: test_audio_places(w.experiment)),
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
