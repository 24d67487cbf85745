"""Reads a safetensors file one tensor at a time, or a few rows of one, without loading the rest."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
_TYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


class Weights:
    """The tensors of one file, or of all the shards of a model."""

    def __init__(self, *paths: Path) -> None:
        self._tensors: dict[str, tuple[Path, int, dict[str, Any]]] = {}
        for path in paths:
            with path.open("rb") as file:
                size = int.from_bytes(file.read(8), "little")
                header = json.loads(file.read(size))
            for name, entry in header.items():
                if entry.get("dtype") in _TYPES:
                    self._tensors[name] = (path, 8 + size + entry["data_offsets"][0], entry)
        self.names = list(self._tensors)
        self.size = sum(path.stat().st_size for path in paths)
        self.bytes_read = 0

    def __getitem__(self, name: str) -> Floats:
        path, offset, entry = self._tensors[name]
        stored = np.fromfile(path, _TYPES[entry["dtype"]], int(np.prod(entry["shape"])), offset=offset)
        self.bytes_read += stored.nbytes
        return _as_floats(stored).reshape(entry["shape"])

    def table(self, name: str) -> "Table":
        path, offset, entry = self._tensors[name]
        return Table(np.memmap(path, _TYPES[entry["dtype"]], "r", offset, tuple(entry["shape"])))


class Table:
    """A large matrix that stays on disk. Only the rows that are asked for are read."""

    def __init__(self, stored: NDArray[Any]) -> None:
        self._stored = np.asarray(stored)

    def __getitem__(self, rows: Sequence[int]) -> Floats:
        return _as_floats(self._stored[list(rows)])


def _as_floats(stored: NDArray[Any]) -> Floats:
    if stored.dtype == _TYPES["BF16"]:
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float32, copy=False)
