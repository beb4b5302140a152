"""Add a saved model of each method and learner to the fixtures of the current file format.

Files that exist are never rewritten: they stand for models that users already have.
"""

import sys
from pathlib import Path

import pandas as pd

import evenhand as eh
from evenhand.methods.registry import METHODS, make_method
from evenhand.store import FORMAT

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
from samples import SENSITIVE, applicants  # noqa: E402

folder = TESTS / "store" / f"format-{FORMAT}"
if not folder.exists():
    folder.mkdir()
    applicants(30, seed=1)[0].to_csv(folder / "rows.csv", index=False)
scores = pd.read_csv(folder / "scores.csv") if (folder / "scores.csv").exists() else pd.DataFrame()
kinds = {name: (name, {"estimator": "logistic"}) for name in METHODS}
kinds |= {f"none-{learner}": ("none", {"estimator": learner}) for learner in ("forest", "boosting")}
kinds["parity-forest-share"] = ("parity", {"estimator": "forest", "approve_share": 0.4, "target": 0.6})
for name, (method, settings) in kinds.items():
    if name not in scores:
        model = make_method(method, sensitive=SENSITIVE, **settings).fit(*applicants(400))
        scores[name] = model.predict_proba(folder / "rows.csv")[:, 1]
        eh.save(model, folder / f"{name}.evenhand")
scores.to_csv(folder / "scores.csv", index=False)
