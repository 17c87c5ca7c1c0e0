"""Functions for features.smk."""

from earmark.features.front_end import FrontEnd
from earmark.study.catalogue import VECTORS
from earmark.usercode import is_reference


def kind_of(features):
    """The built-in front end behind a folder of features; None for vectors."""
    return KINDS.get(features.partition("-")[0])


def extraction(features):
    """The kind of a folder's features, and the front end's settings that they depend on."""
    kind, front_end = features.partition("-")[0], study.front_end
    if kind != features:
        front_end = FrontEnd(**plan.systems.with_features(features).spec["front_end"])
    return {"kind": kind, "front_end": front_end.read_by(kind)}


def users_code(recipe, key):
    digest = recipe.code.get(key)
    return {"users_code": digest, "folders": plan.systems.folders if digest else []}


def vector_settings(w):
    recipe = plan.systems.with_features(w.front_end)
    features = recipe.spec["features"]
    built_in = not is_reference(features)
    return settings(
        "extract_vectors",
        [KINDS[features].module] if built_in else [],
        version=rendering(w.corpus, w.version),
        features=features,
        front_end=FrontEnd(**recipe.spec["front_end"]).read_by(features) if built_in else {},
        seed=study.seed,
        **users_code(recipe, "features"),
    )
