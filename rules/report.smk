"""The study on one page, and the record of how it was made."""


rule render_examples:
    """One clip in each test condition, to hear and to see."""
    input:
        manifest=layout.manifest,
        audio=layout.clean_audio,
        sources=jobs.example_sources,
    output:
        examples=layout.examples,
    params:
        settings=lambda w: jobs.settings(
            "render_examples",
            conditions=[(name, jobs.condition_sources(name, "test")) for name in jobs.tests_on(w.corpus)],
            target=study.corpora[w.corpus].target,
            seed=study.seed,
        ),
    log:
        layout.log("render_examples/{corpus}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000),
        runtime=scaled(5),
    script:
        "../workflow_scripts/render_examples.py"


rule record_provenance:
    """The resolved config, the versions that computed the results, and data hashes."""
    input:
        manifests=expand(layout.manifest, corpus=sorted(jobs.used_corpora())),
        sources=jobs.used_sources(),
        experiments=[jobs.results(name) for name in plan.designs],
    output:
        provenance=layout.provenance,
    params:
        settings=jobs.settings("record_provenance", config=plan.resolved()),
    log:
        layout.log("record_provenance"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(400),
        runtime=scaled(5),
    script:
        "../workflow_scripts/record_provenance.py"


rule write_report:
    """One self-contained page. It gives the experiments in the config's order."""
    input:
        experiments=[jobs.results(name) for name in plan.designs],
        result_tables=[list(jobs.result_tables(name).values()) for name in plan.designs],
        diagnoses=expand(layout.diagnosis, experiment=plan.leading()),
        recordings=expand(layout.recordings, corpus=jobs.used_corpora()),
        manifests=expand(layout.manifest, corpus=jobs.used_corpora()),
        examples=expand(layout.examples, corpus=jobs.tested_corpora()),
        achieved=jobs.achieved_records(),
        provenance=rules.record_provenance.output.provenance,
    output:
        page=report(layout.page, category="Study"),
        headlines=layout.headlines,
    params:
        settings=jobs.report_settings(),
    log:
        layout.log("write_report"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(800),
        runtime=scaled(5),
    script:
        "../workflow_scripts/write_report.py"
