"""One test body over every engine, and work that is spread over a cluster."""

import os

import duckdb
import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from samples import SENSITIVE, applicants, decisions, leaves

import evenhand as eh

pytestmark = pytest.mark.xdist_group("engines")


@pytest.fixture(
    params=["polars", "polars-lazy", "pyarrow", "duckdb", "csv", "parquet", "folder", "dask", "spark"]
)
def convert(request, tmp_path):
    def to_engine(frame):
        # As a NumPy array, a float column keeps its NaN, which engines compare differently from a null.
        table = pa.table(
            {
                name: pa.array(c.to_numpy()) if c.dtype.kind == "f" else pa.array(c)
                for name, c in frame.items()
            }
        )
        parquet, csv = tmp_path / "log.parquet", tmp_path / "log.csv"
        pq.write_table(table, parquet)
        match request.param:
            case "polars" | "polars-lazy":
                return pl.from_arrow(table) if request.param == "polars" else pl.scan_parquet(parquet)
            case "pyarrow":
                return table
            case "duckdb":
                return duckdb.read_parquet(str(parquet))
            case "csv":
                frame.to_csv(csv, index=False)
                return csv
            case "parquet":
                return parquet
            case "folder":
                pq.write_table(table[:100], parquet)
                pq.write_table(table[100:], tmp_path / "more.parquet")
                return tmp_path
            case "dask":
                return request.getfixturevalue("dd").from_pandas(frame, npartitions=3)
        return request.getfixturevalue("spark").read.parquet(str(parquet))

    return to_engine


def figures(data, **rules):
    found = eh.audit(data, **rules).to_dict()
    return leaves(
        [found[name] for name in ("tables", "blank", "finding")] + [found["provenance"]["fingerprint"]]
    )


@pytest.mark.parametrize(
    ("size", "rules"),
    [
        (
            2000,
            {
                "sensitive": SENSITIVE,
                "decision": "hired=yes",
                "label": "good=1",
                "score": "points:high",
                "strata": "role",
            },
        ),
        (2000, {"sensitive": ["age.years>40", "race=white"], "decision": "points>=0.5", "weight": "weight"}),
        (
            52_000,
            {
                "sensitive": "sex",
                "decision": "hired=yes",
                "label": "good=1",
                "score": "points:low",
                "weight": "weight",
            },
        ),
    ],
    ids=["values", "cut-offs", "binned scores"],
)
def test_every_engine_gives_the_audit_that_pandas_gives(convert, size, rules):
    log = decisions(size)
    assert figures(convert(log), **rules) == pytest.approx(figures(log, **rules))


def test_every_engine_gets_the_same_decisions(convert):
    X, y = applicants(400)
    model, new = (
        eh.ParityClassifier(sensitive=SENSITIVE, favorable="yes").fit(X, np.where(y, "yes", "no")),
        X.drop(columns=SENSITIVE),
    )
    scored = eh.predict(model, convert(new.assign(**{"row.id": range(400), "score": 0})))
    if not isinstance(scored, pd.DataFrame):
        scored = scored.toArrow().to_pandas() if hasattr(scored, "toArrow") else scored.compute()
    scored = scored.sort_values("row.id")
    assert scored["decision"].tolist() == model.predict(new).tolist()
    assert scored["evenhand_score"].tolist() == model.predict_proba(new)[:, 1].tolist()


def test_losing_a_dask_worker_in_mid_audit_changes_no_count(dd, tmp_path):
    log, marker, rules = decisions(), tmp_path / "died", {"sensitive": SENSITIVE, "decision": "hired=yes"}

    def die_once(part):
        if part.index[0] >= 2000 and not marker.exists():
            marker.touch()
            os._exit(1)
        return part

    frame = dd.from_pandas(log, npartitions=8)
    assert figures(frame.map_partitions(die_once, meta=frame._meta), **rules) == figures(log, **rules)
    assert marker.exists()


def test_joblib_on_a_dask_cluster_gives_the_local_results(cluster):
    X, y = applicants(500)

    def work(jobs):
        model = eh.COSCFairClassifier("logistic", sensitive=SENSITIVE, n_jobs=jobs).fit(X, y)
        table = eh.compare(X, y, SENSITIVE, methods=["reweighing", "parity"], repeats=2, n_jobs=jobs).table
        return model.predict_proba(X).tolist(), table["accuracy"].tolist()

    local = work(1)
    with (
        joblib.parallel_config(backend="dask"),
        pytest.importorskip("distributed").get_task_stream() as stream,
    ):
        assert work(-1) == local
    names = " ".join(str(task["key"]) for task in stream.data)
    assert "_trial" in names and "fit_cluster" in names
