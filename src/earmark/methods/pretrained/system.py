"""The method `pretrained`, whose model file holds the encoder and so needs no download."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from earmark.arrays import Array
from earmark.audio.levels import at_standard_level
from earmark.features import pretrained
from earmark.features.whisper import Encoder
from earmark.features.whisper_weights import published_encoder
from earmark.methods.robust.system import Centres, Dimensions, Robust
from earmark.storage.arrays import prefixed, under


@dataclass(eq=False, kw_only=True)
class Pretrained(Robust):
    features = "pretrained"
    describes_proposals = True
    downloadable = ("encoder.",)

    centres: Centres = 3000
    stable_dimensions: Dimensions = 150

    @cached_property
    def encoder(self) -> Encoder:
        return published_encoder()

    def extract(self, signal: Array) -> Array:
        return pretrained.extract(at_standard_level(signal), self.front_end, self.encoder)

    def learned(self) -> dict[str, Array]:
        return super().learned() | prefixed("encoder", self.encoder.weights)

    def restore(self, learned: Mapping[str, Array]) -> None:
        super().restore(learned)
        if weights := under("encoder", learned):
            self.encoder = Encoder(weights)
