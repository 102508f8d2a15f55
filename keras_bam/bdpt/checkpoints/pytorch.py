"""Reads the tensors of a `pytorch_model.bin`, without PyTorch, and runs no code from it.

The file is a pickle, and a pickle can call any function that it names. Here a name is never
imported: the few that describe tensors get stand-ins that only keep their arguments, and any other
name is an error.
"""

import collections
import pickle
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
from ml_dtypes import bfloat16

_STORAGE_TYPES = {
    "FloatStorage": np.float32,
    "DoubleStorage": np.float64,
    "HalfStorage": np.float16,
    "BFloat16Storage": bfloat16,
    "LongStorage": np.int64,
    "IntStorage": np.int32,
    "ByteStorage": np.uint8,
    "BoolStorage": np.bool_,
}
_HEADERS = 3
"""Before PyTorch 1.6, a file starts with this many small pickles."""


def read_tensors(path: Path) -> dict[str, np.ndarray]:
    """Returns the tensors that `torch.save` wrote, in its present format or in the old one."""
    try:
        with path.open("rb") as file:
            is_archive = file.read(2) == b"PK"
            file.seek(0)
            return _read_archive(file) if is_archive else _read_stream(file)
    except OSError:
        raise
    except Exception as error:  # A damaged pickle can raise anything.
        raise ValueError(f"{path} is not a file of plain tensors ({error!s:.200}).") from error


class _Unpickler(pickle.Unpickler):
    """Gives each tensor as its storage's key, its offset, its shape and its strides."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="utf-8")
        self.types: dict[str, np.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        if module == "torch" and name in _STORAGE_TYPES:
            return name
        match f"{module}.{name}":
            case "collections.OrderedDict":
                return collections.OrderedDict
            case "torch._utils._rebuild_tensor_v2":
                return lambda *arguments: arguments[:4]
            case "torch._utils._rebuild_parameter":
                return lambda tensor, *_: tensor
        raise pickle.UnpicklingError(f"it names {module}.{name}, which could run code")

    def persistent_load(self, storage: Any) -> str:
        _, kind, key, *_ = storage
        self.types[key] = np.dtype(_STORAGE_TYPES[kind])
        return key

    def tensors(self, places: Any, read: Callable[[str], bytes]) -> dict[str, np.ndarray]:
        """Takes what `load` returned, and a function that returns a storage's bytes."""
        tensors = {}
        for name, (key, offset, shape, strides) in places.items():
            dtype, data = self.types[key], read(key)
            steps = [stride * dtype.itemsize for stride in strides]
            # NumPy checks that the tensor lies within a buffer, unless the buffer is empty.
            tensor = np.ndarray(shape, dtype, data or b"\0", offset * dtype.itemsize, steps)
            if tensor.nbytes > len(data):
                raise ValueError(f"{name} is larger than its data")
            tensors[name] = tensor
        return tensors


def _read_archive(file: IO[bytes]) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(file) as archive:
        top = archive.namelist()[0].partition("/")[0]
        with archive.open(f"{top}/data.pkl") as index:
            unpickler = _Unpickler(index)
            places = unpickler.load()
        return unpickler.tensors(places, lambda key: archive.read(f"{top}/data/{key}"))


def _read_stream(file: IO[bytes]) -> dict[str, np.ndarray]:
    for _ in range(_HEADERS):
        _Unpickler(file).load()
    unpickler = _Unpickler(file)
    places, storages = unpickler.load(), {}
    for key in _Unpickler(file).load():
        count = int.from_bytes(file.read(8), "little")
        storages[key] = file.read(count * unpickler.types[key].itemsize)
    return unpickler.tensors(places, storages.__getitem__)
