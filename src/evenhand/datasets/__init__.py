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
    """A table, and the rules that go with it."""

    X: pd.DataFrame
    y: pd.Series  #: 1 if favourable
    sensitive: list[str]  #: two-valued columns of ``X``
    privileged: dict[str, str]  #: the value of each that the literature takes as privileged
    frame: pd.DataFrame  #: ``X`` with the label column as it is spelt in the source
    label: str  #: the rule that gives ``y`` from ``frame``
    credit: str

    @property
    def unprivileged(self) -> dict[str, Any]:
        return {name: self.X[name][self.X[name] != value].iloc[0] for name, value in self.privileged.items()}


def load(name: str, *, balanced: bool = False, random_state: int = 0) -> Dataset:
    """Load "german", "adult" or "compas" from the package.

    ``balanced`` keeps a random sample of the larger class, as large as the smaller.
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
        frame, y = frame.loc[kept].reset_index(drop=True), y.loc[kept].reset_index(drop=True)
    X = frame.drop(columns=split.rule.column)
    return Dataset(X, y, list(source.privileged), dict(source.privileged), frame, source.label, source.credit)
