"""The study on one page, and the record of how it was made."""


include: "report_helpers.smk"


rule render_examples:
    """One clip in each test condition, to hear and to see."""
    input:
        manifest=layout.manifest,
        audio=layout.signals,
        sources=lambda w: condition_files(tests_on(w.corpus), "test"),
    output:
        examples=layout.examples,
    params:
        settings=lambda w: settings(
            "render_examples",
            conditions=[(name, condition_sources(name, "test")) for name in tests_on(w.corpus)],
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
        manifests=expand(layout.manifest, corpus=sorted(USED_CORPORA)),
        sources=used_sources(),
        experiments=[results_of(name) for name in plan.designs],
    output:
        provenance=layout.provenance,
    params:
        settings=settings("record_provenance", config=plan.resolved()),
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
        experiments=[results_of(name) for name in plan.designs],
        result_tables=expand(layout.result_tables().values(), experiment=plan.designs),
        diagnoses=expand(layout.diagnosis, experiment=plan.leading()),
        recordings=expand(layout.recordings, corpus=USED_CORPORA),
        manifests=expand(layout.manifest, corpus=USED_CORPORA),
        examples=expand(layout.examples, corpus=TESTED_CORPORA),
        achieved=achieved_records(),
        provenance=rules.record_provenance.output.provenance,
    output:
        page=report(layout.page, category="Study"),
        headlines=layout.headlines,
    params:
        settings=settings(
            "write_report",
            experiments={name: experiment_files(name) for name in plan.designs},
            order=list(plan.designs),  # the keys of settings are sorted
            builds={name: build_commands(plan, layout, name) for name in plan.leading()},
            glossary=glossary(),
        ),
        places=untracked(lambda _: {"program": program()}),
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
