"""The reasons for decisions as a result, with a what-if and the nearest row that was decided otherwise."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from evenhand._version import __version__
from evenhand.diagnostics.nearest import Space
from evenhand.errors import InputError, suggestion
from evenhand.explaining.factors import Factors
from evenhand.explaining.reasons import REASONS, in_words, stated
from evenhand.results import DictResult, jsonable
from evenhand.rules import find_column
from evenhand.values import key, number, plain


class Explanation(DictResult):
    """Why each row got its decision. A positive contribution leans to the favourable one."""

    kind = "explain"

    @property
    def contributions(self) -> pd.DataFrame:
        """One row for each row explained, numbered from 1, and one column for each factor."""
        rows = self.data["rows"]
        amounts = [{entry["column"]: entry["contribution"] for entry in row["factors"]} for row in rows]
        return pd.DataFrame(amounts, pd.Index([row["row"] for row in rows], name="row"), self.data["factors"])

    @property
    def reasons(self) -> list[list[str]]:
        """For each row, the main factors against it; none if its decision is favourable."""
        return [list(row["reasons"]) for row in self.data["rows"]]


def explain(
    model: Any,
    X: Any,
    *,
    row: int | None = None,
    changes: Mapping[str, Any] | None = None,
    background: Any = None,
    favorable: Any = None,
    samples: int | None = None,
    seed: int = 0,
) -> Explanation:
    """Explain the decision for every row of ``X``, or for one. A row gets the same answer in any batch.

    Parameters
    ----------
    model : one of evenhand's classifiers, or anything with ``predict``. Boosting and logistic models get
        exact contributions, and all others LIME.
    row : explain this row only, counting from 1, and find the most similar row with the other decision.
    changes : new values for that row, such as ``{"hours": 45}``. The result shows the decision after them.
    background : typical rows, such as the training rows. A model from elsewhere needs them.
    favorable : the favourable class, if the model does not know it and its classes are not 0 and 1.
    samples, seed : how many perturbed rows LIME scores (1,000, or ten per column), and which.
    """
    factors = Factors.of(model, background, favorable)
    table = factors.frame(X)
    row = 1 if row is None and len(table) == 1 else row
    if table.empty:
        raise InputError("There are no rows to explain.")
    if row is None and changes:
        raise InputError("Say which row to change, as in row=1.")
    if row is not None and not 1 <= row <= len(table):
        raise InputError(f"There is no row {row}; rows count from 1 to {len(table):,}.")
    frame = table if row is None else table.iloc[[row - 1]]
    rows = _rows(factors, frame, samples, seed)
    notes = [] if row is None else _unseen(factors, rows[0])
    data = {
        "schema": 1,
        "favourable": {"decision": f"the model predicts {factors.scorer.favorable}", "label": None},
        "method": "exact" if factors.is_exact else "lime",
        "unit": "log-odds" if factors.is_exact else "score",
        "factors": factors.encoder.names,
        "rows": rows,
        "what_if": _what_if(factors, frame, changes, notes) if changes else None,
        "similar": None if row is None or len(table) == 1 else _similar(factors, table, row - 1),
        "notes": notes,
        "provenance": {"version": __version__, "model": type(model).__name__, "seed": seed},
    }
    return Explanation({**data, "finding": _finding(data)})


def _decided(factors: Factors, score: float) -> dict[str, Any]:
    return {"decision": factors.scorer.label(score), "favourable": bool(score >= 0.5), "score": float(score)}


def _rows(factors: Factors, frame: pd.DataFrame, samples: int | None, seed: int) -> list[dict[str, Any]]:
    encoded, scores = factors.read(frame)
    found = factors.contributions(encoded, samples, seed)
    names, amounts = factors.encoder.names, found[:, :-1]
    values = np.column_stack([factors.values(frame, position) for position in range(len(names))])
    reasons = in_words(names, lambda position: values[:, position], amounts, REASONS)
    order = np.argsort(-abs(amounts), kind="stable")
    return [
        {
            "row": index + 1,
            **_decided(factors, score),
            "base": own[-1],
            "factors": [{"column": names[i], "value": held[i], "contribution": own[i]} for i in ranks],
            "reasons": [text for text in words if text and score < 0.5],
        }
        for index, score, own, held, words, ranks in zip(
            frame.index,
            scores.tolist(),
            found.tolist(),
            values.tolist(),
            reasons.tolist(),
            order.tolist(),
            strict=True,
        )
    ]


def _unseen(factors: Factors, row: dict[str, Any]) -> list[str]:
    values = {entry["column"]: entry["value"] for entry in row["factors"]}
    return [
        f"The model does not know {stated(f.name, values[f.name])}, and takes it as blank."
        for f in factors.encoder.features
        if f.is_category and values[f.name] is not None and key(values[f.name]) not in map(key, f.levels)
    ]


def _what_if(
    factors: Factors, frame: pd.DataFrame, changes: Mapping[str, Any], notes: list[str]
) -> dict[str, Any]:
    edited, made = frame.copy(), []
    features, used = {key(f.name): f for f in factors.encoder.features}, factors.scorer.columns(frame)
    for name, value in changes.items():
        column, value = find_column(name, frame.columns), plain(value)
        feature = features.get(key(column))
        if value is not None and feature and feature.is_category:
            levels = {key(level): level for level in feature.levels}
            if key(value) not in levels:
                hint = suggestion(str(value), feature.levels)
                raise InputError(f"The model knows no value {value!r} of {column!r}. {hint}")
            value = levels[key(value)]
        elif isinstance(value, str) and frame[column].dtype.kind in "biuf" and number(value) is not None:
            value = plain(number(value))
        edited[column] = np.nan if value is None else value
        made.append({"column": column, "from": plain(frame[column].iloc[0]), "to": value})
        if column not in used:
            notes.append(f"The model does not read {column!r}, so changing it has no effect.")
    factors.encode(edited)  # refuses text where a number or a date belongs
    return jsonable({"changes": made, **_decided(factors, factors.scorer.scores(edited)[0])})


def _similar(factors: Factors, table: pd.DataFrame, position: int) -> dict[str, Any] | None:
    """The nearest row with the other decision, by consistency's distance; the first in a tie."""
    encoded, scores = factors.read(table)
    others = np.flatnonzero((scores >= 0.5) != (scores[position] >= 0.5))
    if not len(others):
        return None
    squared = Space.of(factors.encoder, encoded).squared(others, position)
    twin = int(others[squared.argmin()])
    pair = table.iloc[[position, twin]]
    values = {name: factors.values(pair, place) for place, name in enumerate(factors.encoder.names)}
    return {
        "row": twin + 1,
        **_decided(factors, scores[twin]),
        "distance": float(np.sqrt(squared.min())),
        "differences": [
            {"column": c, "from": a, "to": b} for c, (a, b) in values.items() if key(a) != key(b)
        ],
    }


def _finding(data: dict[str, Any]) -> str:
    rows, what_if = data["rows"], data["what_if"]
    if len(rows) > 1:
        refused = [row["reasons"][0] for row in rows if row["reasons"]]
        commonest = f" The commonest first reason is {pd.Series(refused).mode()[0]}." if refused else ""
        return f"{len(refused):,} of {len(rows):,} decisions are unfavourable.{commonest}"
    row = rows[0]
    side = "favourable" if row["favourable"] else "unfavourable"
    text = f"Row {row['row']:,} gets the {side} decision ({row['decision']})."
    helping = [stated(f["column"], f["value"]) for f in row["factors"] if f["contribution"] > 1e-9][:REASONS]
    if words := helping if row["favourable"] else row["reasons"]:
        text += f" Main reasons: {'; '.join(words)}."
    if what_if:
        turn = "stays" if what_if["favourable"] == row["favourable"] else "becomes"
        edits = " and ".join(stated(change["column"], change["to"]) for change in what_if["changes"])
        text += f" With {edits}, the decision {turn} {what_if['decision']}."
    return text
