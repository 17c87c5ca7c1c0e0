"""Derived corpora: each is one file of audio and one record of what it achieved."""


rule render_condition:
    """A corpus in a room, a noise or both."""
    input:
        unpack(lambda w: jobs.condition_sources(w.condition, w.side)),
        manifest=layout.manifest,
        audio=layout.clean_audio,
    output:
        audio=layout.audio("{condition}.{side}"),
        achieved=layout.achieved("{condition}.{side}"),
    params:
        settings=jobs.settings("render_condition", seed=study.seed),
    log:
        layout.log("render_condition/{corpus}/{condition}.{side}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(800, 0.1),
        runtime=scaled(5, 0.002),
    script:
        "../workflow_scripts/render_condition.py"


rule augment_corpus:
    """One randomly altered copy of a corpus, for training."""
    input:
        manifest=layout.manifest,
        audio=layout.clean_audio,
        noises=lambda w: jobs.noises(plan.noises_of(w.stem)),
    output:
        audio=layout.audio("{stem}.{number}"),
        achieved=layout.achieved("{stem}.{number}"),
    wildcard_constraints:
        stem=r"augmented[\w+]*",
        number=r"\d+",
    params:
        settings=jobs.settings("augment_corpus", seed=study.seed),
    log:
        layout.log("augment_corpus/{corpus}/{stem}.{number}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(800, 0.1),
        runtime=scaled(5, 0.004),
    script:
        "../workflow_scripts/augment_corpus.py"


rule export_condition:
    """A test condition as WAV files: ask for results/<name>/listen/<corpus>/<condition>."""
    input:
        manifest=layout.manifest,
        audio=lambda w: jobs.audio(w.corpus, version_in(w.condition, "test")),
    output:
        folder=directory(layout.listen),
    params:
        settings=jobs.settings("export_condition"),
    log:
        layout.log("export_condition/{corpus}/{condition}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(400),
        runtime=scaled(5, 0.002),
    script:
        "../workflow_scripts/export_condition.py"


rule clean_audio:
    """Delete derived audio, most of a study's disk. Features and results stay valid."""
    output:
        temp(touch(f"{layout.work}/audio_cleaned")),
    params:
        folders=[f"{layout.work}/audio", f"{layout.root}/listen"],
    log:
        layout.log("clean_audio"),
    conda:
        ENVIRONMENT
    localrule: True
    shell:
        "rm -rf {params.folders:q} 2> {log:q}"
