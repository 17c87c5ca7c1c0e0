"""Features, cached for every system that shares a front end."""


include: "features_helpers.smk"


rule fetch_weights:
    """Download the pretrained encoder here, as a cluster's nodes may be offline."""
    output:
        marker=layout.weights,
    params:
        settings=lambda _: settings("fetch_weights"),
    log:
        layout.log("fetch_weights"),
    conda:
        ENVIRONMENT
    localrule: True
    threads: 1
    resources:
        mem_mb=scaled(600),
        runtime=scaled(60),
    script:
        "../workflow_scripts/fetch_weights.py"


rule extract_features:
    """One kind of features of a corpus: as recorded, in a condition, or as an augmented copy."""
    input:
        audio=lambda w: rendering_files(w.corpus, w.version),
        weights=lambda w: [layout.weights] if kind_of(w.front_end).needs_weights else [],
    output:
        features=layout.features,
    params:
        settings=lambda w: settings(
            "extract_features",
            [kind_of(w.front_end).module],
            version=rendering(w.corpus, w.version),
            **extraction(w.front_end),
        ),
    log:
        layout.log("extract_features/{corpus}/{front_end}/{version}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(900, 0.1),
        runtime=scaled(5, 0.009),
    script:
        "../workflow_scripts/extract_features.py"


rule extract_vectors:
    """One vector a clip, from a user's function or from a front end's frames."""
    input:
        audio=lambda w: rendering_files(w.corpus, w.version),
    output:
        features=layout.features,
    wildcard_constraints:
        front_end=rf"{re.escape(VECTORS)}[^/]+",
    params:
        settings=vector_settings,
    log:
        layout.log("extract_vectors/{corpus}/{front_end}/{version}"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(2000),
        runtime=scaled(30, 0.2),
    script:
        "../workflow_scripts/extract_vectors.py"
