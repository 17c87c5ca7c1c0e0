"""A study's audio is prepared at SAMPLE_RATE. For a model of another rate, it is read again.

Generated audio and rooms have no files to go back to, and are sped up into the model's band.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp

from earmark.arrays import SAMPLE_RATE
from earmark.audio.hearing import Hearing
from earmark.corpus.manifest import Clip
from earmark.detection.finder import FinderSpec
from earmark.methods.dataset import Dataset
from earmark.methods.system import Spec, System, build
from earmark.model.model import Model
from earmark.scenes.conditions import AUGMENTED, CLEAN
from earmark.scenes.noise import Noise, Side
from earmark.scenes.recorded import read_noise
from earmark.scenes.render import Renderer
lazy from earmark.model.preparing import chosen_hearing, heard_with, with_features
lazy from earmark.model.training import train_model


@dataclass(frozen=True)
class Originals:
    files: Mapping[str, str]  # of a corpus, by their paths in its manifest; none if it is generated
    noises: Sequence[Sequence[str]]
    condition: str = CLEAN  # of training
    room: Sequence[str] = ()  # that condition's prepared file, if it has a room

    def train(self, spec: Spec, finder: FinderSpec, rate: int | None, dataset: Dataset) -> Model:
        """The rate is chosen from `dataset` alone, and so from one fold's training side."""
        hearing = Hearing(rate or SAMPLE_RATE)
        if self.files:
            hearing = chosen_hearing(dataset, self._locate, rate)
        heard = self.heard_with(hearing, dataset, "train")
        if not heard.copies:
            heard = self._with_features(heard, build(spec), len(dataset.copies) - 1)
        return train_model(spec, finder, heard)

    def heard_with(self, hearing: Hearing, dataset: Dataset, side: Side | None) -> Dataset:
        """Of each noise, one `side`; or without one, the whole."""
        if hearing.rate == SAMPLE_RATE or not self.files:
            return replace(dataset, hearing=hearing)
        noises = list(dataset.noises)
        for number, files in enumerate(self.noises):
            if whole := read_noise(list(map(Path, files)), hearing.rate):
                noises[number] = Noise.for_side(whole, side) if side else Noise(whole)
        scratch = Path(mkdtemp())  # a job's temporary files go when it ends
        return heard_with(hearing, replace(dataset, noises=noises), self._locate, scratch)

    def _with_features(self, heard: Dataset, system: System, copies: int) -> Dataset:
        if self.condition in (CLEAN, AUGMENTED):
            return with_features(heard, system, copies)
        dry = Renderer.load(self.condition, "train", system.seed, [], self.room)
        render = replace(dry, noise=next(iter(heard.noises), None))
        clips = zip(heard.signals, heard.manifest.clips, strict=True)
        features = [system.extract(render(signal, clip.hash).signal) for signal, clip in clips]
        return replace(heard, copies=[features])

    def _locate(self, clip: Clip) -> Path:
        return Path(self.files[clip.path])
