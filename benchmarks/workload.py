"""What scaling.py times, in the current folder. Usage: workload.py TASK ARGUMENT...

A process of its own, since a child's peak memory starts from its parent's.
"""

import csv
import sys
from pathlib import Path

import numpy as np
import soundfile

RATE = 16_000
SLOT_SECONDS, SHORT_SECONDS = 20, 5  # each slot of the long recording has one sound, as has a file


def write(hours, files, audio):
    """Class folders in `clips`; `long.wav` and the folder `short`, each with a list of sounds."""
    clips, noise = public_sounds(Path(audio)) if audio else synthetic_sounds()
    for number, (label, signal) in enumerate(clips):
        Path("clips", label).mkdir(parents=True, exist_ok=True)
        soundfile.write(f"clips/{label}/{number}.wav", signal, RATE, "FLOAT")
    rng = np.random.default_rng(0)

    def scene(seconds):
        """Babble, and after a second a clip 10 dB above it; that clip's end and label."""
        label, signal = clips[rng.integers(len(clips))]
        signal = signal[: (seconds - 1) * RATE]
        mixed = 0.3 * noise.take(rng.integers(len(noise)) + np.arange(seconds * RATE), mode="wrap")
        mixed[RATE : RATE + len(signal)] += signal
        return np.clip(mixed, -1, 1), 1 + len(signal) / RATE, label

    with soundfile.SoundFile("long.wav", "w", RATE, 1, "PCM_16") as long:
        rows = []
        for start in range(0, round(float(hours) * 3600), SLOT_SECONDS):
            mixed, end, label = scene(SLOT_SECONDS)
            long.write(mixed)
            rows.append(("long.wav", start + 1, start + end, label))
    write_list("long.csv", rows)

    Path("short").mkdir()
    rows = []
    for number in range(int(files)):
        mixed, end, label = scene(SHORT_SECONDS)
        soundfile.write(path := f"short/{number:05}.wav", mixed, RATE, "PCM_16")
        rows.append((path, 1, end, label))
    write_list("short.csv", rows)


def write_list(name, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([("path", "start", "end", "label"), *rows])


def public_sounds(audio):
    """A quarter of the scream corpus."""
    from earmark.audio.stream import read_whole

    with (Path(__file__).parents[1] / "configs/lists/screams.csv").open() as file:
        rows = list(csv.DictReader(file))[::4]
    babble = next(filter(Path.exists, (audio / "noisex/babble.wav", audio / "babble/babble.wav")))
    return [(row["label"], read_whole(audio / row["path"])) for row in rows], read_whole(babble)


def synthetic_sounds():
    from earmark.audio.stream import read_whole
    from earmark.scenes.synthetic.demo_corpora import write_corpus
    from earmark.scenes.synthetic.demo_noises import generate_noise

    write_corpus("screams", Path("synthetic"), seed=0)
    files = sorted(Path("synthetic").glob("*/*.wav"))
    return [(file.parent.name, read_whole(file)) for file in files], generate_noise("babble", 0)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
