"""For the jobs that extract features."""

from collections.abc import Iterable

from earmark.features.settings import KINDS, FrontEnd
from earmark.runner.lookups.directives import Settings, Wildcards
from earmark.runner.lookups.sources import SourceLookups
from earmark.study.catalogue import Recipe
from earmark.usercode import is_reference


class FeatureLookups(SourceLookups):
    def weights(self, w: Wildcards) -> list[str]:
        return [self.layout.weights] if KINDS[w.front_end.partition("-")[0]].needs_weights else []

    def feature_settings(self, w: Wildcards) -> Settings:
        extraction, version = self._extraction(w.front_end), self.version(w.corpus, w.version)
        module = KINDS[extraction["kind"]].module
        return self.settings("extract_features", [module], version=version, **extraction)

    def vector_settings(self, w: Wildcards) -> Settings:
        recipe = self._plan.systems.with_features(w.front_end)
        features, modules, front_end = recipe.spec["features"], [], {}
        if not is_reference(features):
            modules = [KINDS[features].module]
            front_end = FrontEnd(**recipe.spec["front_end"]).read_by(features)
        return self.settings(
            "extract_vectors",
            modules,
            version=self.version(w.corpus, w.version),
            features=features,
            front_end=front_end,
            seed=self._study.seed,
            **self._users_code(recipe, "features"),
        )

    def _features(self, corpus: str, system: str, versions: Iterable[str]) -> list[str]:
        recipe = self._plan.systems[system]
        names = {"corpus": corpus, "front_end": recipe.features}
        return [self.layout.features.format(**names, version=version) for version in versions]

    def _extraction(self, features: str) -> Settings:
        """The kind of a folder's features, and the front end's settings that they depend on."""
        kind, front_end = features.partition("-")[0], self._study.front_end
        if kind != features:
            front_end = FrontEnd(**self._plan.systems.with_features(features).spec["front_end"])
        return {"kind": kind, "front_end": front_end.read_by(kind)}

    def _users_code(self, recipe: Recipe, key: str) -> Settings:
        digest = recipe.code.get(key)
        return {"users_code": digest, "folders": self._plan.systems.folders if digest else []}
