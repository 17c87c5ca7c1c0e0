"""The default method, `robust`, and `pretrained`, which adds Whisper's encoder to its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from earmark.arrays import Array, Signal, prefixed, under
from earmark.audio.levels import at_standard_level
from earmark.features import embedding
from earmark.features.whisper import Encoder, published_encoder
from earmark.methods.dataset import Dataset
from earmark.methods.robust.regression import Centres, Dimensions, TwoRegressions
from earmark.methods.system import Adaptation
lazy from earmark.methods.robust.adaptation import adapt_robust  # scoring needs none of it


@dataclass(eq=False, kw_only=True)
class Robust(TwoRegressions):
    features = "descriptor"
    trains_augmented = True
    finder = "network"
    adapts_to = "audio"
    adapts_with_dataset = True

    def adapt(self, unlabelled: Sequence[Signal], dataset: Dataset | None) -> Adaptation:
        assert dataset is not None
        found = adapt_robust(self, dataset, unlabelled)
        if not found.accepted:
            return Adaptation(None, found.reason)
        message = (
            f"learned the noise and {found.pseudo_labels} model-labelled clips; {found.reason}"
        )
        return Adaptation(found.system, message, found.held_out)


@dataclass(eq=False, kw_only=True)
class Pretrained(Robust):
    """Its model file holds the encoder, and so needs no download."""

    features = "pretrained"
    describes_proposals = True
    downloadable = ("encoder.",)

    centres: Centres = 3000
    stable_dimensions: Dimensions = 150

    @cached_property
    def encoder(self) -> Encoder:
        return published_encoder()

    def extract(self, signal: Array) -> Array:
        return embedding.extract(at_standard_level(signal), self.front_end, self.encoder)

    def learned(self) -> dict[str, Array]:
        return super().learned() | prefixed("encoder", self.encoder.weights)

    def restore(self, learned: Mapping[str, Array]) -> None:
        super().restore(learned)
        if weights := under("encoder", learned):
            self.encoder = Encoder(weights)
