"""Saved models: a zip of one JSON manifest and plain data, with no pickle. See docs/model-format.md."""

import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from evenhand._version import __version__
from evenhand.errors import InputError
from evenhand.methods.registry import method_class
from evenhand.predictor import Predictor
from evenhand.store.coding import read, read_keys, write, write_keys
from evenhand.store.foreign import MAX_UNPACKED_BYTES
from evenhand.store.format_1 import migrate
from evenhand.store.specification import FORMAT, MANIFEST, METHODS, WrongKeys, method_keys, require_keys
from evenhand.tables import atomic_output, require_small_zip

if TYPE_CHECKING:
    from evenhand.methods.base import FairClassifier


def save(model: "FairClassifier", path: str | os.PathLike[str], *, inputs: Sequence[Any] = ()) -> None:
    """Write a fitted model to one file, whole or not at all.

    Parameters
    ----------
    model : classifier
        One of evenhand's own, fitted.
    path : str or path
        Where to write it.
    inputs : sequence of paths, default=()
        Files that it must not replace.

    Examples
    --------
    >>> import tempfile
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.ReweighingClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     eh.save(model, f"{folder}/model.evenhand")
    """
    name = getattr(getattr(model, "about", None), "name", None)
    if name not in METHODS or type(model) is not method_class(name):
        raise InputError(f"Only evenhand's own classifiers can be saved; got a {type(model).__name__}.")
    with (
        atomic_output(path, inputs) as temporary,
        ZipFile(temporary, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        predictor = write(model._predictor, archive)
        sections = {section: write_keys(model, keys, archive) for section, keys in method_keys(name).items()}
        manifest = {
            "format": FORMAT,
            "evenhand": __version__,
            "method": name,
            **sections,
            "predictor": predictor,
        }
        archive.writestr("manifest.json", json.dumps(manifest, indent=1, allow_nan=False))
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError("The model is over the limit of 2 GB for a model file; use a smaller learner.")


def load(path: str | os.PathLike[str]) -> "FairClassifier":
    """Open a saved model, from this release or any earlier one.

    Parameters
    ----------
    path : str or path
        A file that ``save`` or ``evenhand fit --out`` wrote.

    Returns
    -------
    classifier
        The fitted scikit-learn classifier, with its settings and what it found.

    Examples
    --------
    >>> import tempfile
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.RepairClassifier(sensitive=data.sensitive, level=0.5).fit(data.X, data.y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     eh.save(model, f"{folder}/model.evenhand")
    ...     eh.load(f"{folder}/model.evenhand").level
    0.5
    """
    predictor, method, settings, fitted = _open(path, foreign=True)
    model = method_class(method)(**settings)
    model._describe(predictor)
    model.__dict__.update(fitted, predictor_=predictor)
    return model


def load_predictor(path: str | os.PathLike[str]) -> Predictor:
    """Open only the part of a saved model that decides. It is quicker than ``load``, and as strict.

    Parameters
    ----------
    path : str or path
        A file that ``save`` or ``evenhand fit --out`` wrote.

    Returns
    -------
    Predictor
        It gives the model's scores. With a built-in learner, it never imports scikit-learn.

    Examples
    --------
    >>> import tempfile
    >>> import evenhand as eh
    >>> data = eh.datasets.load("compas")
    >>> model = eh.ReweighingClassifier(sensitive=data.sensitive).fit(data.X, data.y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     eh.save(model, f"{folder}/model.evenhand")
    ...     predictor = eh.load_predictor(f"{folder}/model.evenhand")
    >>> bool((predictor.predict(data.X) == model.predict(data.X)).all())
    True
    """
    return _open(path, foreign=False)[0]


def _open(path: str | os.PathLike[str], *, foreign: bool) -> tuple[Any, ...]:
    """The predictor, the method's name, its settings and its fitted attributes. ``foreign`` is for the last two."""
    path = os.fspath(path)
    if not os.path.isfile(path):
        raise InputError(f"There is no model file {path!r}.")
    damaged = f"{path!r} is not an evenhand model, or it is damaged"
    if not is_zipfile(path):
        raise InputError(f"{damaged}.")
    try:
        require_small_zip(path, MAX_UNPACKED_BYTES, "model file")
        with ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{path!r} has format {manifest['format']}, from a newer evenhand; "
                    f"this one reads up to format {FORMAT}. Upgrade evenhand."
                )
            if manifest["format"] != FORMAT:
                manifest = migrate(manifest, archive)
            require_keys(manifest, MANIFEST)
            keys = method_keys(manifest["method"])
            sections = [read_keys(manifest[section], keys[section], archive, foreign) for section in keys]
            return read(manifest["predictor"], archive), manifest["method"], *sections
    except InputError:
        raise
    except Exception as error:  # damage can surface as almost any error of zipfile, json or NumPy
        raise InputError(f"{damaged}: {error}." if isinstance(error, WrongKeys) else f"{damaged}.") from error
