"""Long recordings, and the peer's detector. Usage: recordings.py TASK ARGUMENT..."""

import sys
from pathlib import Path

import numpy as np
import soundfile

RATE = 16_000


def write_noise(work, target):
    soundfile.write(target, np.load(Path(work, "noises/babble.npy")), RATE)


def write_scene(work, minutes, target):
    """Babble with a clip every 25 s, 10 dB above it."""
    from earmark.storage.ragged import Ragged

    clips, noise = (
        Ragged(Path(work, "corpora/screams/audio.npy")),
        Ragged(Path(work, "noises/babble.npy"))[0],
    )
    with soundfile.SoundFile(target, "w", RATE, 1, "PCM_16") as file:
        for slot in range(round(int(minutes) * 60 / 25)):
            audio, clip = 0.3 * np.resize(noise, 25 * RATE), clips[slot % len(clips)]
            audio[5 * RATE : 5 * RATE + len(clip)] += clip
            file.write(np.clip(audio, -1, 1))


def train_peer(work, model):
    """A small model is enough: pyAudioAnalysis spends its time on features."""
    from audio_analysis import audioTrainTest

    folders = sorted(Path(work).parent.glob("listen/screams/clean/[!.]*"))
    for folder in folders:
        for file in sorted(folder.iterdir())[30:]:
            file.unlink()
    audioTrainTest.extract_features_and_train(
        list(map(str, folders)), 1, 1, 0.05, 0.05, "svm_rbf", model
    )


def detect_with_peer(model, recording):
    from audio_analysis import audioSegmentation

    audioSegmentation.mid_term_file_classification(recording, model, "svm_rbf")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
