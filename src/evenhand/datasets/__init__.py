"""Three public data sets, prepared as in Hattatoğlu (2021). SOURCES.md gives the credits."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple

from evenhand.errors import require_choice

if TYPE_CHECKING:
    import pandas as pd


class _Source(NamedTuple):
    label: str
    privileged: dict[str, str]
    credit: str


_SOURCES = {
    "german": _Source(
        "credit=good",
        {"age_group": "over 25", "sex": "male"},
        "Statlog German Credit: H. Hofmann, UCI Machine Learning Repository, CC BY 4.0",
    ),
    "adult": _Source(
        "income=>50K",
        {"race": "White", "sex": "Male"},
        "Adult: B. Becker and R. Kohavi, UCI Machine Learning Repository, CC BY 4.0",
    ),
    "compas": _Source(
        "two_year_recid=0",
        {"race": "Caucasian", "sex": "Female"},
        "COMPAS: J. Larson, S. Mattu, L. Kirchner and J. Angwin, ProPublica, from Broward County records",
    ),
}
NAMES = tuple(_SOURCES)


@dataclass
class Dataset:
    """A table, and the rules that go with it. Every verb takes one in place of a table and its rules.

    Parameters
    ----------
    X : pandas.DataFrame
        The features and the sensitive columns.
    y : pandas.Series
        1 for a favourable label, else 0.
    sensitive : list of str
        The sensitive columns of ``X``. Each has two values.
    privileged : dict
        The value of each that the literature takes as privileged.
    frame : pandas.DataFrame
        ``X`` with the label column as it is spelt in the source.
    label : str
        The rule that gives ``y`` from ``frame``.
    credit : str
        Who collected the data, and its licence.
    name : str, optional
        What ``--dataset`` calls it. A sample has no name.
    """

    X: pd.DataFrame
    y: pd.Series
    sensitive: list[str]
    privileged: dict[str, str]
    frame: pd.DataFrame
    label: str
    credit: str
    name: str | None = None

    @property
    def unprivileged(self) -> dict[str, Any]:
        """The other value of each sensitive column."""
        return {name: self.X[name][self.X[name] != value].iloc[0] for name, value in self.privileged.items()}


def load(name: str, *, balanced: bool = False, random_state: int = 0) -> Dataset:
    """Load a data set from the package.

    Parameters
    ----------
    name : {"german", "adult", "compas"}
        Which one.
    balanced : bool, default=False
        Keep a random sample of the larger class, as large as the smaller.
    random_state : int, default=0
        The seed of that sample.

    Returns
    -------
    Dataset
        The table and its rules.

    Examples
    --------
    >>> import evenhand as eh
    >>> eh.datasets.load("german").label
    'credit=good'
    """
    import pandas as pd

    from evenhand.groups import outcome

    require_choice("data set", name, NAMES)
    source = _SOURCES[name]
    with (files(__name__) / f"{name}.csv.gz").open("rb") as file:
        frame = pd.read_csv(file, compression="gzip", keep_default_na=False)
    sides, split = outcome(frame, source.label)
    y = pd.Series(sides, name="favourable")
    if balanced:
        kept = y.groupby(y).sample(y.value_counts().min(), random_state=random_state).index.sort_values()
        frame = frame.loc[kept].reset_index(drop=True)
        y = y.loc[kept].reset_index(drop=True)
    X = frame.drop(columns=split.rule.column)
    privileged = dict(source.privileged)
    return Dataset(
        X, y, list(privileged), privileged, frame, source.label, source.credit, None if balanced else name
    )
