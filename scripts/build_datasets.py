"""Rebuild the bundled data sets: ``python scripts/build_datasets.py FOLDER_OF_ORIGINALS``."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

# The original writes value k of its n-th column as "A<n><k>". Here: the first k, and the values' names.
GERMAN = {
    "checking_account": (1, "below 0 DM|0 to 200 DM|200 DM or more|no account"),
    "duration_months": None,
    "credit_history": (0, "no credits or all paid|all paid at this bank|paid so far|past delays|critical"),
    "purpose": (
        0,
        "new car|used car|furniture|radio or television|appliances|repairs|education|vacation|retraining|"
        "business|other",
    ),
    "amount": None,
    "savings": (1, "below 100 DM|100 to 500 DM|500 to 1000 DM|1000 DM or more|unknown or no savings"),
    "employed_for": (1, "unemployed|under 1 year|1 to 4 years|4 to 7 years|7 years or more"),
    "instalment_rate": None,
    "sex": (1, "male|female|male|male|female"),
    "other_debtors": (1, "no other|co-applicant|guarantor"),
    "residence_since": None,
    "property": (1, "real estate|savings plan or life insurance|car or other|unknown or no property"),
    "age_group": None,
    "other_instalments": (1, "bank|stores|no other"),
    "housing": (1, "rent|own|free"),
    "existing_credits": None,
    "job": (1, "unskilled non-resident|unskilled resident|skilled|management or self-employed"),
    "dependants": None,
    "telephone": (1, "no|yes"),
    "foreign_worker": (1, "yes|no"),
    "credit": None,
}
ADULT = (
    "age workclass fnlwgt education education-num marital-status occupation relationship race sex "
    "capital-gain capital-loss hours-per-week native-country income"
)
COMPAS = "race sex age age_cat juv_fel_count juv_misd_count juv_other_count priors_count c_charge_degree two_year_recid"


def german(folder: Path) -> pd.DataFrame:
    frame = pd.read_csv(folder / "german.data", sep=" ", names=list(GERMAN))
    for position, (name, coding) in enumerate(GERMAN.items(), 1):
        if coding:
            first, words = coding
            frame[name] = frame[name].map(
                {f"A{position}{k}": w for k, w in enumerate(words.split("|"), first)}
            )
    frame["age_group"] = np.where(frame["age_group"] > 25, "over 25", "25 or under")
    frame["credit"] = frame["credit"].map({1: "good", 2: "bad"})
    return frame


def adult(folder: Path) -> pd.DataFrame:
    options = {"names": ADULT.split(), "skipinitialspace": True, "na_values": "?", "comment": "|"}
    frame = pd.concat(
        [pd.read_csv(folder / name, **options) for name in ("adult.data", "adult.test")]
    ).dropna()
    frame["income"] = frame["income"].str.rstrip(".")
    frame["race"] = np.where(frame["race"] == "White", "White", "Non-White")
    return frame.drop(columns=["fnlwgt", "education-num", "native-country"])


def compas(folder: Path) -> pd.DataFrame:
    frame = pd.read_csv(folder / "compas-scores-two-years.csv")
    timely = frame["days_b_screening_arrest"].abs() <= 30
    kept = timely & frame["race"].isin(["African-American", "Caucasian"]) & frame["c_charge_desc"].notna()
    return frame.loc[kept, COMPAS.split()]


if __name__ == "__main__":
    for build in (german, adult, compas):
        target = Path(__file__).parents[1] / "src/evenhand/datasets" / f"{build.__name__}.csv.gz"
        build(Path(sys.argv[1])).to_csv(target, index=False, compression={"method": "gzip", "mtime": 0})
