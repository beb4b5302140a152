"""Saved models: a zip of one JSON manifest and plain data, with no pickle. See docs/model-format.md."""

from __future__ import annotations

import io
import json
import math
import os
import zipfile
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evenhand._version import __version__
from evenhand.errors import InputError, listing
from evenhand.methods.base import FairClassifier
from evenhand.methods.registry import METHODS, method_class
from evenhand.storable import STORABLE
from evenhand.tables import atomic_output, require_small_zip

FORMAT = 1
MAX_UNPACKED_BYTES = 2 * 1024**3
_MANIFEST = "manifest.json"
#: What a caller's estimator may hold, beyond the scikit-learn, NumPy and SciPy types that skops trusts.
_ALSO_TRUSTED = (
    "collections.OrderedDict",
    "collections.defaultdict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "numpy.dtype",
    "sklearn._loss._loss.CyHalfBinomialLoss",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogitLink",
    "sklearn._loss.loss.HalfBinomialLoss",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
)


def save(model: FairClassifier, path: str | os.PathLike[str], *, inputs: Sequence[Any] = ()) -> None:
    """Write a fitted model to one file, atomically, and never over one of ``inputs``."""
    if not _is_method(model):
        raise InputError(f"Only evenhand's own classifiers can be saved; got a {type(model).__name__}.")
    check_is_fitted(model)
    with (
        atomic_output(path, inputs) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        manifest = {"format": FORMAT, "evenhand": __version__, "model": _Writer(archive).write(model)}
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1, allow_nan=False))
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError("The model is over the limit of 2 GB for a model file; use a smaller learner.")


def load(path: str | os.PathLike[str]) -> FairClassifier:
    """Open a saved model."""
    if not os.path.isfile(path):
        raise InputError(f"There is no model file {os.fspath(path)!r}.")
    damaged = InputError(f"{os.fspath(path)!r} is not an evenhand model, or it is damaged.")
    if not zipfile.is_zipfile(path):
        raise damaged
    try:
        require_small_zip(path, MAX_UNPACKED_BYTES, "model file")
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{os.fspath(path)!r} has format {manifest['format']}, from a newer evenhand; "
                    f"this one reads up to format {FORMAT}. Upgrade evenhand."
                )
            model = _read(manifest["model"], archive)
        check_is_fitted(model)
        return model
    except InputError:
        raise
    except Exception as error:  # damage can surface as almost any error of zipfile, json or NumPy
        raise damaged from error


def _is_method(value: Any) -> bool:
    name = getattr(getattr(value, "about", None), "name", None)
    return name in METHODS and type(value) is method_class(name)


class _Writer:
    """Turns objects into JSON. Anything but a scalar or a list is an object with a "type"."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.tags = {cls: name for name, cls in STORABLE.items()}

    def write(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"type": "float", "value": str(value)}
        if isinstance(value, str) and len(value) > 2_000:
            return {"type": "text", "file": self._add("txt", value.encode())}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list):
            return [self.write(item) for item in value]
        if isinstance(value, tuple | range | pd.Index):
            return {"type": "tuple", "items": self.write(list(value))}
        if isinstance(value, dict):
            return {"type": "dict", "items": [self.write(list(pair)) for pair in value.items()]}
        if isinstance(value, np.ndarray) and value.dtype == object:
            return {"type": "objects", "items": self.write(value.tolist())}
        if isinstance(value, np.ndarray):
            buffer = io.BytesIO()
            np.save(buffer, value, allow_pickle=False)
            return {"type": "array", "file": self._add("npy", buffer.getvalue())}
        if _is_method(value):
            return {"type": "method", "name": value.about.name, "state": self._state(value)}
        if type(value) in self.tags:
            return {"type": "part", "name": self.tags[type(value)], "state": self._state(value)}
        return {"type": "skops", "file": self._add("skops", _dump_foreign(value))}

    def _state(self, value: Any) -> dict[str, Any]:
        cached = {
            name for name in vars(value) if isinstance(getattr(type(value), name, None), cached_property)
        }
        return {name: self.write(item) for name, item in vars(value).items() if name not in cached}

    def _add(self, ending: str, content: bytes) -> str:
        name = f"data/{len(self.archive.filelist)}.{ending}"
        self.archive.writestr(name, content)
        return name


def _read(node: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(node, list):
        return [_read(item, archive) for item in node]
    if not isinstance(node, dict):
        return node
    match node["type"]:
        case "float":
            return float(node["value"])
        case "text":
            return archive.read(node["file"]).decode()
        case "tuple":
            return tuple(_read(node["items"], archive))
        case "dict":
            return dict(_read(node["items"], archive))
        case "objects":
            return np.array(_read(node["items"], archive), dtype=object)
        case "array":
            return np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)
        case "skops":
            return _load_foreign(archive.read(node["file"]))
        case "method":
            value: Any = method_class(node["name"])()  # a setting newer than the file keeps its default
        case _:
            value = object.__new__(STORABLE[node["name"]])
    vars(value).update({name: _read(item, archive) for name, item in node["state"].items()})
    return value


def _dump_foreign(value: Any) -> bytes:
    """A caller's own object through skops, proven to load before the file is kept."""
    import skops.io

    try:
        content = skops.io.dumps(value)
        _load_foreign(content)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"This {type(value).__name__} cannot be saved without pickle: {error}") from error
    return content


def _load_foreign(content: bytes) -> Any:
    import skops.io

    require_small_zip(io.BytesIO(content), MAX_UNPACKED_BYTES, "model file")
    needed = skops.io.get_untrusted_types(data=content)
    if refused := [name for name in needed if name not in _ALSO_TRUSTED]:
        raise InputError(
            f"A model file may not hold {listing(refused, 4)}. Use a built-in learner or scikit-learn's own parts."
        )
    return skops.io.loads(content, trusted=needed)
