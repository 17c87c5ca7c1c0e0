"""Ng et al.'s Adaptive MFCC: the statistics of a clip's cepstra behind each of several filters."""

import numpy as np

from earmark.arrays import Array
from earmark.features.front_end import FrontEnd
from earmark.features.spectra import LOG_FLOOR, cosine_basis, deltas, mel_bank

_BLOCKS = 4  # of neighbouring bands; each spans few bins, so most of the bank's zeros are skipped


class AdaptiveMfcc:
    def __init__(
        self, filters: Array, front_end: FrontEnd, compression: str, floor_db: float | None
    ) -> None:
        """`filters` is (filters, bins)."""
        self._count, self._front_end, self._floor_db = len(filters), front_end, floor_db
        self._compress = np.log if compression == "log" else np.cbrt
        # Rescaled to a mean of 1, so that LOG_FLOOR means the same with and without a filter.
        gains = filters / filters.mean(axis=1, keepdims=True)
        self._blocks = []
        for bank in np.array_split(mel_bank(front_end).T, _BLOCKS):
            first, last = np.flatnonzero(bank.any(axis=0))[[0, -1]]
            bins = slice(first, last + 1)
            weights = bank[:, None, bins] * gains[:, bins]
            self._blocks.append((bins, weights.reshape(-1, last + 1 - first)))

    def __call__(self, spectra: Array) -> Array:
        """From (frames, bins) to the mean and deviation of MFCCs and deltas, (filters, 72)."""
        settings, frames = self._front_end, len(spectra)
        bands = np.concatenate([weights @ spectra[:, bins].T for bins, weights in self._blocks])
        bands = bands.reshape(settings.mel_bands, self._count, frames)
        floors = np.full((self._count, frames), LOG_FLOOR, np.float32)
        if self._floor_db is not None:
            loudest = bands.max(axis=0).max(axis=1, keepdims=True)
            np.maximum(floors, loudest * 10 ** (-self._floor_db / 20), out=floors)
        self._compress(np.maximum(bands, floors, out=bands), out=bands)

        basis = cosine_basis(settings.mel_bands, settings.coefficients)
        static = (basis.T @ bands.reshape(len(bands), -1)).reshape(-1, frames).T.copy()
        slope = deltas(static, settings.delta_reach)
        tracks = np.stack([static, slope, deltas(slope, settings.delta_reach)])
        average = np.full(frames, 1 / frames, np.float32)  # a product is quicker than `mean`
        means = average @ tracks
        tracks -= means[:, None]
        deviations = np.sqrt(average @ np.square(tracks, out=tracks))
        return np.concatenate([means, deviations]).reshape(-1, self._count).T
