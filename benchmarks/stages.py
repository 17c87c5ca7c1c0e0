"""One contender at one stage, on one core. Usage: stages.py CONTENDER WORK_FOLDER

Prints the best of three timings, after a warm-up. Each runs in its own process, so that its peak
memory is its own.
"""

import sys
import time
from pathlib import Path

import numpy as np

from earmark.arrays import SAMPLE_RATE
from earmark.features.front_end import FrontEnd
from earmark.storage.ragged import Ragged

FRONT_END = FrontEnd()
# The slowest peers hear every nth clip, and their time is scaled up by the audio's length.
SAMPLED = {"gammatone_gfcc": 20, "pyaudioanalysis_features": 5}


def earmark_mfcc():
    from earmark.features.spectra import magnitudes, mfcc, with_deltas

    return lambda signal: with_deltas(mfcc(magnitudes(signal, 512, 128), FRONT_END), FRONT_END)


def earmark_gfcc():
    from earmark.features.gammatone import gfcc
    from earmark.features.spectra import with_deltas

    return lambda signal: with_deltas(gfcc(signal, FRONT_END), FRONT_END)


def earmark_cepstra():
    from earmark.features.cepstra import extract

    every_frame = FrontEnd(vad_noise_share=1e-9)  # the peers detect no activity
    return lambda signal: extract(signal, every_frame)


def earmark_descriptor():
    return lambda signal: FRONT_END.extract("descriptor", signal)


def windowed_fft():
    from scipy.fft import rfft

    window = np.hamming(512).astype(np.float32)
    return lambda signal: rfft(
        np.lib.stride_tricks.sliding_window_view(signal, 512)[::128] * window
    )


def librosa_mfcc():
    from plain_script import mfcc, spectrum

    return lambda signal: mfcc(spectrum(signal))


def librosa_spafe_cepstra():
    from plain_script import cepstra, spectrum

    return lambda signal: cepstra(signal, spectrum(signal))


def _audioflux(bands, scale, style, rectifier):
    import audioflux
    from audioflux import type as kinds

    from earmark.features.spectra import deltas  # quicker than audioflux's own

    transform = audioflux.BFT(
        bands,
        9,
        SAMPLE_RATE,
        80,
        8000,
        window_type=kinds.WindowType.HAMM,
        slide_length=128,
        scale_type=kinds.SpectralFilterBankScaleType[scale],
        style_type=kinds.SpectralFilterBankStyleType[style],
    )
    cepstrum = audioflux.XXCC(bands)

    def extract(signal):
        levels = transform.bft(signal, result_type=1)
        cepstrum.set_time_length(levels.shape[1])
        static = cepstrum.xxcc(levels, 13, kinds.CepstralRectifyType[rectifier])[1:].T
        slope = deltas(static, 2)
        return np.hstack([static, slope, deltas(slope, 2)])

    return extract


def audioflux_mfcc():
    return _audioflux(26, "MEL", "SLANEY", "LOG")


def audioflux_cepstra():
    first, second = audioflux_mfcc(), _audioflux(64, "ERB", "GAMMATONE", "CUBIC_ROOT")
    return lambda signal: np.hstack([first(signal), second(signal)])


def gammatone_gfcc():
    from gammatone.gtgram import gtgram
    from plain_script import with_deltas
    from scipy.fft import dct

    def extract(signal):
        levels = np.cbrt(gtgram(signal, SAMPLE_RATE, 0.032, 0.008, 64, 50))
        return with_deltas(dct(levels.T, norm="ortho")[:, 1:13])

    return extract


def pyaudioanalysis_features():
    from pyAudioAnalysis.MidTermFeatures import mid_feature_extraction

    lengths = SAMPLE_RATE, SAMPLE_RATE, 800, 800  # its usual 1 s and 50 ms windows
    return lambda signal: mid_feature_extraction(signal * 32768, SAMPLE_RATE, *lengths)


def best_of_three(work):
    timings = []
    for _ in range(4):
        start = time.perf_counter()
        work()
        timings.append(time.perf_counter() - start)
    return min(timings[1:])


def time_features(contender, work):
    signals = Ragged(work / "corpora/screams/audio.npy")
    everything = [np.pad(signal, (0, max(0, 1600 - len(signal)))) for signal in list(signals)[::3]]
    heard, extract = everything[:: SAMPLED.get(contender, 1)], globals()[contender]()
    seconds = best_of_three(lambda: sum(len(extract(signal)) for signal in heard))
    return seconds * sum(map(len, everything)) / sum(map(len, heard))


def time_fold(contender, work):
    """Both solvers get the same vectors. Each leaves its scores for the comparison."""
    from earmark.corpus.manifest import Manifest
    from earmark.corpus.splits import cross_validation
    from earmark.features.front_end import Unpacked
    from earmark.methods.dataset import Dataset
    from earmark.methods.sep.svm import fit_svm, kernel_sums
    from earmark.model.model import Model

    manifest = Manifest.load(work / "corpora/screams/manifest.csv")
    features = Unpacked(work / "features/screams/cepstra/clean.npy", "cepstra", FRONT_END)
    data = Dataset(manifest, [features])
    fold = cross_validation(manifest, manifest.column("fold"))[0]
    system = Model.load(work / "models/screams/folds/sep/clean/1of1/fold0001.earmark").system
    (train, counts), (test, _) = (
        system.vectors(data.subset(rows).features()) for rows in (fold.train, fold.test)
    )
    truth, gamma = np.repeat(manifest.labels[fold.train] == "scream", counts), float(system.gamma_)

    def earmark_fold():
        dual, bias = fit_svm(train, truth, gamma, 1.0)
        return kernel_sums(test, train[dual != 0], dual[dual != 0], gamma) + bias

    def svc_fold():
        from sklearn.svm import SVC

        return SVC(gamma=gamma).fit(train, truth).decision_function(test)

    solve = earmark_fold if contender == "earmark_fold" else svc_fold
    np.save(work / f"{contender}.npy", solve())
    return best_of_three(solve)


if __name__ == "__main__":
    name, folder = sys.argv[1], Path(sys.argv[2])
    print((time_fold if name.endswith("_fold") else time_features)(name, folder))
