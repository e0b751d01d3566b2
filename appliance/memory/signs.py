"""The signs of every vector, a bit each. Comparing them all is rough, but quick, and overlooks none."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from appliance.memory.encoder import Vectors


def packed(vectors: Vectors) -> NDArray[np.uint64]:
    """A column for each vector, so that a comparison runs along whole rows."""
    bits = np.packbits(vectors > 0, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64).T


class Signs:
    def __init__(self, labels: ArrayLike, columns: NDArray[np.uint64]):
        self._labels, self._columns = np.array(labels, np.int64), np.ascontiguousarray(columns)

    def add(self, labels: list[int], vectors: Vectors) -> None:
        self._labels = np.append(self._labels, labels)
        self._columns = np.ascontiguousarray(np.append(self._columns, packed(vectors), axis=1))

    def erase(self, labels: list[int]) -> None:
        kept = ~np.isin(self._labels, labels)
        self._labels, self._columns = self._labels[kept], self._columns.compress(kept, axis=1)

    def nearest(self, vector: Vectors, limit: int, among: list[int] | None) -> list[int]:
        labels, differences = self._labels, np.bitwise_count(self._columns ^ packed(vector[None])).sum(0, np.uint16)
        if among is not None:
            allowed = np.isin(labels, among)
            labels, differences = labels[allowed], differences[allowed]
        found: list[int] = labels[np.argpartition(differences, min(limit, len(labels) - 1))[:limit]].tolist()
        return found
