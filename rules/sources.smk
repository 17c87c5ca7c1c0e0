"""Recordings come in: corpora, noises and rooms."""


include: "sources_helpers.smk"


rule fetch_recordings:
    """Download what data_dir lacks. The marker is temporary, so each reading checks again."""
    output:
        marker=temp(layout.fetched),
    wildcard_constraints:
        section="corpora|noises|rooms",
    params:
        settings=settings("fetch_recordings"),
        places=untracked(
            lambda w: {"downloads": list(map(list, plan.inventory.downloads(w.section, w.source)))}
        ),
    log:
        layout.log("fetch_recordings/{section}/{source}"),
    conda:
        ENVIRONMENT
    localrule: True
    threads: 1
    resources:
        mem_mb=scaled(400),
        runtime=scaled(120),
    script:
        "../workflow_scripts/fetch_recordings.py"


rule synthesise_corpus:
    """Generate a demo corpus as WAV files and a CSV."""
    input:
        memory=layout.stamp,
    output:
        folder=directory(layout.synthetic),
    params:
        settings=lambda w: settings(
            "synthesise_corpus",
            kind=study.corpora[w.corpus].generate,
            seed=study.seed,
        ),
    log:
        layout.log("synthesise_corpus/{corpus}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(400),
        runtime=scaled(5),
    script:
        "../workflow_scripts/synthesise_corpus.py"


rule build_manifest:
    """Decode each clip once. Audio is no input: a digest of its content stands for it."""
    input:
        memory=layout.stamp,
        fetched=lambda w: fetched("corpora", w.corpus),
        synthetic=lambda w: [layout.synthetic.format(**w)] if study.corpora[w.corpus].generate else [],
    output:
        manifest=layout.manifest,
        recordings=layout.recordings,
        audio=layout.signals,
    params:
        settings=lambda w: settings(
            "build_manifest",
            source=corpus_reading(w),
            data=fingerprint("corpora", w.corpus),
            folds=study.corpora[w.corpus].folds,
            seed=study.seed,
        ),
        places=untracked(corpus_places),
    log:
        layout.log("build_manifest/{corpus}"),
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=scaled_by_clips(2000, 0.01),
        runtime=scaled_by_clips(5, 0.002),
    script:
        "../workflow_scripts/build_manifest.py"


rule prepare_noise:
    """Decode or generate a noise."""
    input:
        memory=layout.stamp,
        fetched=lambda w: fetched("noises", w.noise),
    output:
        noise=layout.noise,
    params:
        settings=lambda w: settings(
            "prepare_noise",
            generate=study.noises[w.noise].generate,
            seed=study.seed,
            data=fingerprint("noises", w.noise),
        ),
        places=untracked(lambda w: source_places("noises", w.noise)),
    log:
        layout.log("prepare_noise/{noise}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(2500),
        runtime=scaled(5),
    script:
        "../workflow_scripts/prepare_noise.py"


rule simulate_room:
    """Responses of a room calibrated to an RT60, at one side's positions."""
    input:
        memory=layout.stamp,
    output:
        room=layout.room,
    wildcard_constraints:
        room=r"rt60_[\d.]+s",
    params:
        settings=settings("simulate_room", seed=study.seed),
    log:
        layout.log("simulate_room/{room}.{side}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000),
        runtime=scaled(5),
    script:
        "../workflow_scripts/simulate_room.py"


rule measure_room:
    """A measured room's responses for one side, with their RT60."""
    input:
        memory=layout.stamp,
        fetched=lambda w: fetched("rooms", measured_room(w)),
    output:
        room=layout.room,
    wildcard_constraints:
        room=r"room_\w+",
    params:
        settings=lambda w: settings(
            "measure_room",
            data=fingerprint("rooms", measured_room(w)),
        ),
        places=untracked(lambda w: source_places("rooms", measured_room(w))),
    log:
        layout.log("measure_room/{room}.{side}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(600),
        runtime=scaled(5),
    script:
        "../workflow_scripts/measure_room.py"
