"""The requests of ``fit`` and ``compare``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evenhand.errors import InputError
from evenhand.options import option
from evenhand.preparing.request import UNSAID, PeopleRequest

#: The methods' own settings that the command line has flags for.
SETTINGS = (
    "confidence",
    "constraint",
    "strata",
    "false_positive_cost",
    "false_negative_cost",
    "approve_share",
    "no_worse_off",
)


@dataclass(frozen=True, kw_only=True)
class TrainingRequest(PeopleRequest):
    trains = True

    estimator: Any = None
    target: float = 0.8
    random_state: int = 0
    n_jobs: int | None = field(default=-1, metadata=UNSAID)

    def __post_init__(self) -> None:
        if self.y is not None and self.label is not None:
            raise InputError(f"Give the labels once, as y or as {option('label')}.")
        if isinstance(self.y, str):
            vars(self).update(label=self.y, y=None)
        if self.y is None and self.favorable is not None:
            raise InputError(f"A label rule says what is favourable itself; leave out {option('favorable')}.")


@dataclass(frozen=True, kw_only=True)
class FitRequest(TrainingRequest):
    verb = "fit"

    method: str = "auto"
    test_share: float = 0.3
    settings: Mapping[str, Any] = field(default_factory=dict, metadata=UNSAID)

    def options(self) -> dict[str, Any]:
        return super().options() | {name: self.settings[name] for name in SETTINGS if self.settings.get(name)}

    def command(self) -> str | None:
        return super().command() if self.settings.keys() <= set(SETTINGS) else None


@dataclass(frozen=True, kw_only=True)
class CompareRequest(TrainingRequest):
    verb = "compare"

    methods: str | Sequence[str] | None = None
    repeats: int = 5
    blind_only: bool = False
