"""Reads a safetensors file one tensor at a time. NumPy has no bfloat16, so the `safetensors` package cannot."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
_TYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


class Weights:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            size = int.from_bytes(file.read(8), "little")
            self._header = json.loads(file.read(size))
        self._start = 8 + size
        self.names = [name for name, entry in self._header.items() if entry.get("dtype") in _TYPES]

    def __getitem__(self, name: str) -> Floats:
        entry = self._header[name]
        offset = self._start + entry["data_offsets"][0]
        stored = np.fromfile(self._path, _TYPES[entry["dtype"]], int(np.prod(entry["shape"])), offset=offset)
        if entry["dtype"] == "BF16":
            stored = (stored.astype(np.uint32) << 16).view(np.float32)
        return stored.astype(np.float32, copy=False).reshape(entry["shape"])
