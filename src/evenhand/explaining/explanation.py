"""The reasons for decisions as a result, with a what-if and the nearest row that was decided otherwise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from evenhand.diagnostics.nearest import Space
from evenhand.diagnostics.request import loaded
from evenhand.errors import InputError, suggestion
from evenhand.explaining.factors import Factors
from evenhand.explaining.reasons import REASONS, in_words, stated
from evenhand.options import option
from evenhand.preparing import Request, open_source
from evenhand.preparing.request import names_in
from evenhand.preparing.source import FileSource
from evenhand.results import HIDDEN, Favourable, FrozenDict, Provenance, Record, Result
from evenhand.rules import Rule, find_column
from evenhand.tables import ReadOptions, is_path
from evenhand.values import key, number, plain

Changes = Mapping[str, Any] | Sequence[str]


@dataclass(frozen=True, kw_only=True)
class ExplainRequest(Request):
    """The arguments of ``explain``."""

    model: Any
    row: int | None
    changes: Changes | None
    background: Any
    favorable: Any
    samples: int | None
    seed: int

    def edits(self, columns: Sequence[str]) -> dict[str, Any]:
        """Each column to change, by the table's own name for it, with its new value."""
        if isinstance(self.changes, Mapping):
            return {find_column(name, columns): value for name, value in self.changes.items()}
        return dict(_edit(text, columns) for text in names_in(self.changes))


class Decided(Record):
    """A decision in the model's own labels, and its score."""

    decision: Any
    favourable: bool
    score: float


class Contribution(Record):
    """What one value adds towards the favourable decision."""

    column: str
    value: Any
    contribution: float


class ExplainedRow(Decided):
    """One row's decision, its starting point, and its factors with the largest first."""

    row: int
    base: float
    factors: Sequence[Contribution]
    reasons: Sequence[str]


class Change(Record):
    """A column's value in the row explained, and in another."""

    column: str
    origin: Any = field(metadata={"key": "from"})
    to: Any


class WhatIf(Decided):
    """The decision after some edits."""

    changes: Sequence[Change]


class SimilarRow(Decided):
    """The nearest row that got the other decision."""

    row: int
    distance: float
    differences: Sequence[Change]


@dataclass(frozen=True, eq=False, repr=False)
class ExplainedRows(Sequence[ExplainedRow]):
    """The rows are kept as arrays, and a record is made when one is asked for: there may be millions."""

    names: Sequence[str]
    labels: tuple[Any, Any]  #: the unfavourable and the favourable decision
    numbers: Sequence[int]
    scores: Sequence[float]
    amounts: np.ndarray  #: each factor's contribution, and last the starting point
    values: np.ndarray
    reasons: Sequence[Sequence[str]]

    @classmethod
    def of(cls, factors: Factors, frame: pd.DataFrame, samples: int | None, seed: int) -> Self:
        encoded, scores = factors.read(frame)
        names = factors.encoder.names
        amounts = factors.contributions(encoded, samples, seed)
        values = np.column_stack([factors.values(frame, position) for position in range(len(names))])
        amounts.flags.writeable = values.flags.writeable = False
        words = in_words(names, lambda position: values[:, position], amounts[:, :-1], REASONS)
        words[scores >= 0.5] = ""
        reasons = tuple(tuple(filter(None, row)) for row in words.tolist())
        labels = (factors.scorer.label(0), factors.scorer.label(1))
        return cls(
            tuple(names), labels, tuple(frame.index + 1), tuple(scores.tolist()), amounts, values, reasons
        )

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self[position] for position in range(len(self))[index])
        *amounts, base = self.amounts[index].tolist()
        factors = [
            Contribution(column=name, value=value, contribution=amount)
            for name, value, amount in zip(self.names, self.values[index], amounts, strict=True)
        ]
        factors.sort(key=lambda factor: -abs(factor.contribution))
        decided = self.decided(self.scores[index])
        return ExplainedRow(
            row=self.numbers[index], base=base, factors=factors, reasons=self.reasons[index], **decided
        )

    def decided(self, score: float) -> dict[str, Any]:
        """The fields of ``Decided`` for a score."""
        favourable = bool(score >= 0.5)
        return {"decision": self.labels[favourable], "favourable": favourable, "score": score}


class Explanation(Result):
    """Why each row got its decision. A positive contribution leans to the favourable one.

    Attributes
    ----------
    finding : str
        The decision and its main reasons, or a summary of many, in plain sentences.
    notes : tuple of str
        Values that the model does not know, and edits that it does not read.
    favourable : Favourable
        What was taken as the favourable decision.
    method : {"exact", "lime"}
        How the contributions were found.
    unit : {"log-odds", "score"}
        What they add to.
    factors : tuple of str
        The columns that have a contribution.
    rows : sequence of ExplainedRow
        Each has its number ``row``, ``decision``, ``favourable``, ``score``, the starting point ``base``,
        its ``factors`` and its ``reasons``.
    what_if : WhatIf or None
        The decision after the ``changes``.
    similar : SimilarRow or None
        The nearest row with the other decision, if one row of several was explained.
    provenance : Provenance
        The model's class and the seed.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("german")
    >>> model = eh.UnmitigatedClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> why = eh.explain(model, data.X[:3])
    >>> why.method, [row.favourable for row in why.rows]
    ('exact', [True, False, True])
    """

    favourable: Favourable
    method: str
    unit: str
    factors: Sequence[str]
    rows: ExplainedRows = field(metadata=HIDDEN)  # from the eager conversion only: see ``entries``
    what_if: WhatIf | None
    similar: SimilarRow | None
    provenance: Provenance

    @property
    def entries(self) -> Mapping[str, Any]:
        """The fields under their keys in the JSON."""
        return FrozenDict(super().entries, rows=tuple(self.rows))

    @property
    def contributions(self) -> pd.DataFrame:
        """One row for each row explained, numbered from 1, and one column for each factor."""
        index = pd.Index(self.rows.numbers, name="row")
        return pd.DataFrame(self.rows.amounts[:, :-1], index, list(self.factors), copy=True)

    @property
    def reasons(self) -> list[list[str]]:
        """For each row, the main factors against it; none if its decision is favourable."""
        return [list(words) for words in self.rows.reasons]


def explain(
    model: Any,
    X: Any,
    *,
    row: int | None = None,
    changes: Changes | None = None,
    background: Any = None,
    favorable: Any = None,
    samples: int | None = None,
    seed: int = 0,
    read: ReadOptions | None = None,
    encoding: str | None = None,
) -> Explanation:
    """Explain a model's decision for every row, or for one.

    A row gets the same answer in any batch.

    Parameters
    ----------
    model : estimator or path
        One of evenhand's classifiers, a saved one, or anything with ``predict``. Boosting and logistic
        models get exact contributions, and all others LIME.
    X : table, array, path or Dataset
        The people. A file's columns get the types that an evenhand model was trained on.
    row : int, optional
        Explain this row only, counting from 1, and find the most similar row with the other decision.
    changes : mapping or sequence of str, optional
        New values for that row, as ``{"hours": 45}`` or ``["hours=45"]``. None, or nothing after the
        sign, makes a value blank. The result shows the decision after them.
    background : table, optional
        Typical rows, such as the training rows. A model from elsewhere needs them.
    favorable : object, optional
        The favourable class, if the model does not know it and its classes are not 0 and 1.
    samples : int, optional
        How many perturbed rows LIME scores. By default 1,000, or ten for each column if that is more.
    seed : int, default=0
        The seed of those rows.
    read : ReadOptions, optional
        How to read a file whose layout is ambiguous.
    encoding : str, optional
        The encoding of a text file. By default it is detected.

    Returns
    -------
    Explanation
        The finding, and each row's contributions and main reasons.

    Examples
    --------
    >>> import evenhand as eh
    >>> data = eh.datasets.load("german")
    >>> model = eh.UnmitigatedClassifier("logistic", sensitive=data.sensitive).fit(data.X, data.y)
    >>> why = eh.explain(model, data, row=2, changes={"duration_months": 6})
    >>> why.rows[0].favourable, why.what_if.favourable
    (False, True)
    """
    request = ExplainRequest.of(locals())
    factors = Factors.of(loaded(model), background, favorable)
    table, notes = _read(request, factors)
    if table.empty:
        raise InputError("There are no rows to explain.")
    if row is None and len(table) == 1:
        row = 1
    if row is None and changes:
        raise InputError(f"Say which row to change, as in {option('row', 1)}.")
    if row is not None and not 1 <= row <= len(table):
        raise InputError(f"There is no row {row}; rows count from 1 to {len(table):,}.")
    frame = table if row is None else table.iloc[[row - 1]]
    rows = ExplainedRows.of(factors, frame, samples, seed)
    edits = request.edits(list(frame.columns))
    if row is not None:
        notes += _unseen(factors, rows[0])
    unread = [column for column in edits if column not in factors.scorer.columns(frame)]
    notes += [f"The model does not read {column!r}, so changing it has no effect." for column in unread]
    what_if = _what_if(factors, rows, frame, edits) if edits else None
    return Explanation(
        finding=_summary(rows) if row is None else _finding(rows[0], what_if),
        favourable=Favourable(decision=f"the model predicts {factors.scorer.favorable}"),
        method="exact" if factors.is_exact else "lime",
        unit="log-odds" if factors.is_exact else "score",
        factors=rows.names,
        rows=rows,
        what_if=what_if,
        similar=None if row is None or len(table) == 1 else _similar(factors, rows, table, row - 1),
        notes=notes,
        provenance=Provenance(model=type(factors.scorer.model).__name__, seed=seed),
        inputs=request.inputs,
    )


def _read(request: ExplainRequest, factors: Factors) -> tuple[pd.DataFrame, list[str]]:
    """The rows, and the reader's notes. A model that knows all its columns types a file, as in ``predict``."""
    if not is_path(request.source):
        return factors.frame(request.dataset.X if request.dataset else request.source), []
    predictor = factors.scorer.predictor
    with open_source(request.source, request.reading) as source:
        assert isinstance(source, FileSource)
        needed = factors.scorer.columns(pd.DataFrame(columns=source.columns))
        if not predictor or len(needed) > len(predictor.required_columns):
            return source.frame(source.columns), list(source.notes)
        numeric = [find_column(name, source.columns) for name in predictor.numeric_columns]
        batches = source.table.batches([*needed, *request.edits(source.columns)], numeric)
        return pd.concat([typed for _, typed in batches], ignore_index=True), list(source.notes)


def _edit(text: str, columns: Sequence[str]) -> tuple[str, str]:
    """A column and its new value, from ``COL=VALUE``. Nothing after the sign makes it blank."""
    if text.endswith("="):
        return find_column(text[:-1], columns), ""
    rule = Rule.parse(text, columns)
    if rule.operator != "=":
        raise InputError(
            f"Give a column and its value, as in {option('changes', {'hours': 40})}; got {text!r}."
        )
    return rule.column, rule.operand


def _unseen(factors: Factors, row: ExplainedRow) -> list[str]:
    values = {factor.column: factor.value for factor in row.factors}
    return [
        f"The model does not know {stated(f.name, values[f.name])}, and takes it as blank."
        for f in factors.encoder.features
        if f.is_category and values[f.name] is not None and key(values[f.name]) not in map(key, f.levels)
    ]


def _what_if(factors: Factors, rows: ExplainedRows, frame: pd.DataFrame, edits: dict[str, Any]) -> WhatIf:
    categories = {key(f.name): f.levels for f in factors.encoder.features if f.is_category}
    edited = frame.copy()
    changes = []
    for column, given in edits.items():
        value = plain(given)
        if value is not None and key(column) in categories:
            levels = {key(level): level for level in categories[key(column)]}
            if key(value) not in levels:
                hint = suggestion(str(value), levels.values())
                raise InputError(f"The model knows no value {value!r} of {column!r}. {hint}")
            value = levels[key(value)]
        elif isinstance(value, str) and frame[column].dtype.kind in "biuf" and number(value) is not None:
            value = plain(number(value))
        edited[column] = np.nan if value is None else value
        changes.append(Change(column=column, origin=plain(frame[column].iloc[0]), to=value))
    factors.encode(edited)  # refuses text where a number or a date belongs
    return WhatIf(changes=changes, **rows.decided(factors.scorer.scores(edited)[0]))


def _similar(factors: Factors, rows: ExplainedRows, table: pd.DataFrame, position: int) -> SimilarRow | None:
    """The nearest row with the other decision, by consistency's distance; the first in a tie."""
    encoded, scores = factors.read(table)
    others = np.flatnonzero((scores >= 0.5) != (scores[position] >= 0.5))
    if not len(others):
        return None
    squared = Space.of(factors.encoder, encoded).squared(others, position)
    nearest = others[squared.argmin()]
    pair = table.iloc[[position, nearest]]
    values = {name: factors.values(pair, place) for place, name in enumerate(rows.names)}
    differences = [Change(column=name, origin=a, to=b) for name, (a, b) in values.items() if key(a) != key(b)]
    decided = rows.decided(scores[nearest])
    return SimilarRow(row=nearest + 1, distance=np.sqrt(squared.min()), differences=differences, **decided)


def _summary(rows: ExplainedRows) -> str:
    firsts = [reasons[0] for reasons in rows.reasons if reasons]
    commonest = f" The commonest first reason is {pd.Series(firsts).mode()[0]}." if firsts else ""
    return f"{len(firsts):,} of {len(rows):,} decisions are unfavourable.{commonest}"


def _finding(row: ExplainedRow, what_if: WhatIf | None) -> str:
    text = f"Row {row.row:,} gets the {'favourable' if row.favourable else 'unfavourable'} decision ({row.decision})."
    helping = [stated(factor.column, factor.value) for factor in row.factors if factor.contribution > 1e-9]
    if reasons := helping[:REASONS] if row.favourable else row.reasons:
        text += f" Main reasons: {'; '.join(reasons)}."
    if what_if:
        verb = "stays" if what_if.favourable == row.favourable else "becomes"
        edits = " and ".join(stated(change.column, change.to) for change in what_if.changes)
        text += f" With {edits}, the decision {verb} {what_if.decision}."
    return text
