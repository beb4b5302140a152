"""LightGBM's trees through its C API, because its Python package imports scikit-learn."""

import ctypes
import functools
import importlib.util
import re
import sys
import weakref
from ctypes import byref, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.errors import InputError

SCORES = 0  #: C_API_PREDICT_NORMAL
CONTRIBUTIONS = 3  #: C_API_PREDICT_CONTRIB
_FLOAT64 = 1
_ROW_MAJOR = 1
_ALL_TREES = (0, -1)


@functools.cache
def _library() -> ctypes.CDLL:
    """The library that the Python package loads: a wheel has it inside, and conda in its prefix."""
    spec: Any = importlib.util.find_spec("lightgbm")
    package = Path(spec.origin).parent
    prefix = Path(sys.prefix)
    for folder in (package.parent, package / "bin", package / "lib", prefix / "lib", prefix / "Library/bin"):
        for ending in ("so", "dylib", "dll"):
            if (path := folder / f"lib_lightgbm.{ending}").is_file():
                return ctypes.CDLL(str(path))
    return importlib.import_module("lightgbm.basic")._LIB


def _call(name: str, *arguments: Any) -> None:
    if getattr(_library(), f"LGBM_Booster{name}")(*arguments):
        last_error = ctypes.CFUNCTYPE(ctypes.c_char_p)(("LGBM_GetLastError", _library()))
        raise InputError(f"LightGBM cannot use the model's trees: {last_error().decode().strip()}")


def without_sizes(text: str) -> str:
    """A model's text without the length of each tree's. LightGBM then reads it in order, on one thread."""
    return re.sub(r"tree_sizes=.*\n", "", text, count=1)


class Booster:
    """Trees in LightGBM's memory. Threads may share one, if all ask it for the same kind of output.

    Each call runs on its caller's thread alone. LightGBM keeps one thread count for the whole process
    and sizes its buffers by it, so calls at the same time must not ask for different counts.
    """

    def __init__(self, text: str) -> None:
        self.handle = c_void_p()
        _call("LoadModelFromString", without_sizes(text).encode(), byref(c_int()), byref(self.handle))
        weakref.finalize(self, _call, "Free", self.handle)

    def predict(self, features: np.ndarray, kind: int = SCORES) -> np.ndarray:
        """One row of output for each row of features."""
        features = np.ascontiguousarray(features, dtype=np.float64)
        size = c_int64()
        _call("CalcNumPredict", self.handle, 1, kind, *_ALL_TREES, byref(size))
        found = np.empty((len(features), size.value))
        matrix = (features.ctypes, _FLOAT64, *features.shape, _ROW_MAJOR)
        settings = (kind, *_ALL_TREES, b"num_threads=1")
        _call("PredictForMat", self.handle, *matrix, *settings, byref(size), found.ctypes)
        return found
