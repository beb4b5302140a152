"""Values to the JSON of a manifest and back. Anything but a scalar or a list is an object with a type."""

import io
import math
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from evenhand.store.foreign import dump_foreign, load_foreign
from evenhand.store.specification import PARTS, VALUES, require_keys

_TYPES = {cls: name for name, (cls, _) in PARTS.items()}


def write_keys(holder: Any, keys: str, archive: ZipFile) -> dict[str, Any]:
    return {key: write(getattr(holder, key), archive) for key in keys.split()}


def write(value: Any, archive: ZipFile) -> Any:
    """A value as JSON. Arrays and long texts go into the archive."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if isinstance(value, str) and len(value) > 2_000:
        return _add(archive, "text", "txt", value.encode())
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [write(item, archive) for item in value]
    if isinstance(value, tuple | range | pd.Index):
        return {"type": "tuple", "items": write(list(value), archive)}
    if isinstance(value, dict):
        return {"type": "dict", "items": [write(list(pair), archive) for pair in value.items()]}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"type": "objects", "items": write(value.tolist(), archive)}
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        return _add(archive, "array", "npy", buffer.getvalue())
    if name := _TYPES.get(type(value)):
        return {"type": name, **write_keys(value, PARTS[name][1], archive)}
    return _add(archive, "skops", "skops", dump_foreign(value))


def _add(archive: ZipFile, kind: str, ending: str, content: bytes) -> dict[str, str]:
    name = f"data/{len(archive.filelist)}.{ending}"
    archive.writestr(name, content)
    return {"type": kind, "file": name}


def read_keys(entry: dict[str, Any], keys: str, archive: ZipFile, foreign: bool = True) -> dict[str, Any]:
    require_keys(entry, keys)
    return {key: read(item, archive, foreign) for key, item in entry.items()}


def read(entry: Any, archive: ZipFile, foreign: bool = True) -> Any:
    """The value of some JSON. Without ``foreign``, a caller's own objects stay as their bytes."""
    if isinstance(entry, list):
        return [read(item, archive, foreign) for item in entry]
    if not isinstance(entry, dict):
        return entry
    entry = dict(entry)
    kind = entry.pop("type")
    if kind in PARTS:
        cls, keys = PARTS[kind]
        return cls(**read_keys(entry, keys, archive, foreign))
    (content,) = read_keys(entry, VALUES[kind], archive, foreign).values()
    if "file" in entry:
        content = archive.read(content)
    match kind:
        case "skops":
            return load_foreign(content) if foreign else content
        case "array":
            return np.load(io.BytesIO(content), allow_pickle=False)
        case "objects":
            return np.array(content, dtype=object)
    plain: Any = {"float": float, "text": bytes.decode, "tuple": tuple, "dict": dict}[kind]
    return plain(content)
