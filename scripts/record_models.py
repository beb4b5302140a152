"""Add a saved model of each method and variant to the fixtures of the current file format.

Files and records that exist are never rewritten: they stand for models that users already have.
"""

import json
import sys
from pathlib import Path

import pandas as pd

import evenhand as eh
from evenhand.store import FORMAT

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
from samples import applicants  # noqa: E402
from store.variants import VARIANTS, observe, train  # noqa: E402

folder = TESTS / "store" / f"format-{FORMAT}"
if not folder.exists():
    folder.mkdir()
    applicants(30, seed=1)[0].to_csv(folder / "rows.csv", index=False)
rows = pd.read_csv(folder / "rows.csv")
for name in VARIANTS:
    file = folder / f"{name}.evenhand"
    record = folder / f"{name}.json"
    if record.exists():
        continue
    if file.exists():
        model = eh.load(file)
    else:
        model = train(name)
        eh.save(model, file)
    record.write_text(json.dumps(observe(name, model, rows), allow_nan=False) + "\n")
