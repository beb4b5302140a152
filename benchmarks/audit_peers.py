"""The audit beside fairlearn, Aequitas and each engine's bare grouped count."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
from common import SENSITIVE, header, people, row, seconds
from features import run

import evenhand as eh

RULES = {"sensitive": SENSITIVE, "decision": "hired=1", "label": "good=1"}
KEYS = [*SENSITIVE, "hired", "good"]
#: Aequitas pins libraries that clash with ours, so it runs in an interpreter of its own.
AEQUITAS = """
import sys, timeit, pandas as pd
from aequitas.bias import Bias
from aequitas.group import Group
f = pd.read_parquet(sys.argv[1])
f = pd.DataFrame({"score": f.hired, "label_value": f.good, "group": (f.race + f.sex).astype(object)})
print(min(timeit.repeat(lambda: Bias().get_disparity_major_group(Group().get_crosstabs(f)[0], f), number=1, repeat=5)))
"""


def compare(work, ours, peer, theirs):
    row(work, f"{ours:.3g}", peer, f"{theirs:.3g}", f"{ours / theirs:.3g}")


def in_memory(folder, aequitas):
    from fairlearn import metrics

    frame = people(1_000_000, 3, 10)[KEYS]
    ours, work = seconds(lambda: eh.audit(frame, **RULES), 7), "1M rows in pandas, with intervals"
    compare(work, ours, "`groupby` count of the four columns", seconds(lambda: frame.groupby(KEYS).size(), 7))
    compare(
        work,
        ours,
        "`groupby` count of the two attributes",
        seconds(lambda: frame.groupby(SENSITIVE).size(), 7),
    )
    names = ("selection", "true_positive", "false_positive", "true_negative", "false_negative")
    given = {"y_true": frame["good"], "y_pred": frame["hired"], "sensitive_features": frame[SENSITIVE]}
    rates = {name: getattr(metrics, f"{name}_rate") for name in names}
    compare(
        work, ours, "fairlearn `MetricFrame`", seconds(lambda: metrics.MetricFrame(metrics=rates, **given), 1)
    )
    if aequitas:
        frame.to_parquet(folder / "frame.parquet")
        printed = subprocess.check_output(
            [aequitas, "-W", "ignore", "-c", AEQUITAS, folder / "frame.parquet"]
        )
        joined = frame.assign(group=frame["race"] + frame["sex"])
        ours = seconds(lambda: eh.audit(joined, **{**RULES, "sensitive": "group"}), 7)
        compare("The same with one joined attribute", ours, "Aequitas", float(printed.split()[-1]))


def write_rows(path, size):
    duckdb.sql("SET enable_progress_bar = false")
    columns = "'race ' || hash(i) % 5 AS race, ['F', 'M'][(1 + hash(i, 1) % 2)::INT] AS sex"
    outcomes = "(hash(i, 2) % 2)::INT AS hired, (hash(i, 3) % 2)::INT AS good"
    duckdb.sql(f"SELECT {columns}, {outcomes} FROM range({size}) AS rows(i)").write_parquet(str(path))
    return str(path)


def files(folder):
    path = write_rows(folder / "large.parquet", 100_000_000)
    bare = seconds(lambda: duckdb.read_parquet(path).aggregate(f"{', '.join(KEYS)}, count(*)").fetchall())
    command = [
        "-m",
        "evenhand",
        "audit",
        "--sensitive",
        "race",
        "--sensitive",
        "sex",
        "--decision",
        "hired=1",
        "--label",
        "good=1",
    ]
    memory = run([*command, path], folder)[2]
    compare(
        f"100M rows of Parquet ({memory:.2f} GB as a command)",
        seconds(lambda: eh.audit(path, **RULES)),
        "DuckDB count",
        bare,
    )
    people(1_000).to_csv(folder / "small.csv", index=False)
    ours, theirs = (
        min(run(words, folder)[0] for _ in range(5))
        for words in ([*command, "small.csv"], ["-c", "import pandas"])
    )
    compare("The command on 1,000 rows", ours, "`import pandas`", theirs)


def clusters(folder):
    import dask.dataframe as dd
    from distributed import Client
    from pyspark.sql import SparkSession

    (folder / "parts").mkdir()
    for part in range(8):
        write_rows(folder / "parts" / f"{part}.parquet", 2_500_000)
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
        frame = dd.read_parquet(folder / "parts")
        bare = seconds(lambda: frame.groupby(KEYS).size().compute(), 4)
        compare("20M rows on Dask", seconds(lambda: eh.audit(frame, **RULES), 4), "Dask count", bare)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    quiet = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    with SparkSession.builder.master("local[2]").config(map=quiet).getOrCreate() as spark:
        frame = spark.read.parquet(str(folder / "parts"))
        bare = seconds(lambda: frame.groupBy(*KEYS).count().collect(), 5)
        compare("20M rows on Spark", seconds(lambda: eh.audit(frame, **RULES), 5), "Spark count", bare)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aequitas", metavar="PYTHON", help="an interpreter that has Aequitas")
    header("Work", "evenhand, s", "Beside", "Its time, s", "Our time over its")
    with tempfile.TemporaryDirectory() as name:
        files(Path(name))  # first, because a child process starts with its parent's peak memory
        in_memory(Path(name), parser.parse_args().aequitas)
        clusters(Path(name))
