"""A condition's audio is rendered by each job that uses it. These rules show it to people."""


rule measure_condition:
    """The SNR and RT60 that each clip achieved."""
    input:
        lambda w: rendering_files(w.corpus, w.version),
    output:
        achieved=layout.achieved,
    params:
        settings=lambda w: settings(
            "measure_condition",
            version=rendering(w.corpus, w.version),
        ),
    log:
        layout.log("measure_condition/{corpus}/{version}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(800, 0.1),
        runtime=scaled(5, 0.004),
    script:
        "../workflow_scripts/measure_condition.py"


rule export_condition:
    """A test condition as WAV files: ask for results/<name>/listen/<corpus>/<condition>."""
    input:
        lambda w: rendering_files(w.corpus, version_in(w.condition, "test")),
    output:
        folder=directory(layout.listen),
    params:
        settings=lambda w: settings(
            "export_condition",
            version=rendering(w.corpus, version_in(w.condition, "test")),
        ),
    log:
        layout.log("export_condition/{corpus}/{condition}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(800, 0.1),
        runtime=scaled(5, 0.004),
    script:
        "../workflow_scripts/export_condition.py"


rule clean_audio:
    """Delete exported audio."""
    output:
        temp(touch(f"{layout.work}/audio_cleaned")),
    params:
        folder=f"{layout.root}/listen",
    log:
        layout.log("clean_audio"),
    conda:
        ENVIRONMENT
    localrule: True
    shell:
        "rm -rf {params.folder:q} 2> {log:q}"
