"""One score from the streams' raw scores. Pure: columns in, columns out."""

import numpy as np
from numpy.typing import NDArray

from loredb.v1.storage_pb2 import CandidatesResponse

Scores = NDArray[np.float64]

# With few candidates, stretching a small spread of cosines over 0 to 1 would magnify noise.
MIN_COSINE_SPREAD = 0.3


def fuse(found: CandidatesResponse) -> dict[str, Scores]:
    """Each stage's part of every candidate's score."""
    bm25, cosines = np.array(found.bm25), np.array(found.similarities)
    words = bm25 / (bm25.max(initial=0) or 1)
    embedded = ~np.isnan(cosines)
    if not embedded.any():
        parts = {"words": words}
    else:
        best = cosines[embedded].max()
        spread = max(best - cosines[embedded].min(), MIN_COSINE_SPREAD)
        meaning = np.where(embedded, 1 - (best - cosines) / spread, 0)
        # A memory that has no vector yet is judged by its words alone, not marked down.
        parts = {"words": np.where(embedded, words / 2, words), "meaning": meaning / 2}
    parts["weight"] = sum(parts.values()) * (np.array(found.weights) - 1)
    return parts
