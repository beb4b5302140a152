"""Every feature through Python and the command line, by size and shape: seconds and peak memory.

Each case runs in a process of its own. Python times leave out imports and loading the frame; command
times hold everything, from start-up to reading the CSV file.
"""

import argparse
import gc
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
from common import SENSITIVE, features_and_label, header, people, row, seconds

import evenhand as eh
from evenhand.tables import write_table

GROUPS = "--sensitive race --sensitive sex"
AUDIT = f"audit data.csv {GROUPS} --decision hired=1 --label good=1"
TRAIN = f"data.csv {GROUPS} --label good=1 --drop points --drop hired"
RULES = {"sensitive": SENSITIVE, "decision": "hired=1", "label": "good=1"}
#: Each feature's command, and the same work in Python from the frame, X, y and a saved model.
FEATURES = {
    "audit": (AUDIT, lambda f, X, y, m: eh.audit(f, **RULES)),
    "report": (
        f"{AUDIT} --score points:high --report out.html",
        lambda f, X, y, m: eh.audit(f, **RULES, score="points:high").to_html(),
    ),
    "coscfair": (
        f"fit {TRAIN} --method coscfair --learner boosting",
        lambda f, X, y, m: eh.fit(X, y, SENSITIVE, method="coscfair", estimator="boosting"),
    ),
    "parity": (f"fit {TRAIN} --method parity", lambda f, X, y, m: eh.fit(X, y, SENSITIVE, method="parity")),
    "auto": (f"fit {TRAIN}", lambda f, X, y, m: eh.fit(X, y, SENSITIVE)),
    "compare": (
        f"compare {TRAIN} --methods reweighing,reject-option --repeats 1",
        lambda f, X, y, m: eh.compare(X, y, SENSITIVE, methods=["reweighing", "reject-option"], repeats=1),
    ),
    "predict": ("predict model.evenhand data.csv --out out.csv", lambda f, X, y, m: m.predict(X)),
    "reasons": (
        "predict model.evenhand data.csv --out out.csv --reasons",
        lambda f, X, y, m: eh.main_reasons(m, X),
    ),
    "explain": ("explain model.evenhand data.csv --row 1", lambda f, X, y, m: eh.explain(m, X, row=1)),
    "examine": (
        f"examine data.csv {GROUPS} --decision hired=1 --label good=1",
        lambda f, X, y, m: eh.examine(f, **RULES),
    ),
}
SHAPES = {"narrow-4": (10, 4), "wide-200": (40, 200), "wide-4": (40, 4), "narrow-200": (10, 200)}


def prepare(size, shape):
    frame = people(int(size), *SHAPES[shape], seed=1)
    frame.to_parquet("data.parquet")
    write_table([pa.table(frame)], "data.csv")
    eh.save(
        eh.UnmitigatedClassifier(sensitive=SENSITIVE).fit(
            *features_and_label(people(20_000, *SHAPES[shape]))
        ),
        "model.evenhand",
    )


def in_python(name):
    frame, model, work = pd.read_parquet("data.parquet"), eh.load("model.evenhand"), FEATURES[name][1]
    few = people(300, frame.shape[1] - 5)
    work(few, *features_and_label(few), model)  # loads whatever is imported lazily
    gc.collect()  # or a sweep of the imports' objects may fall into the one timed call
    print(seconds(lambda: work(frame, *features_and_label(frame), model), 1))


def run(words, folder):
    """A process's time, its output, and its peak memory in GB."""
    done = {}

    def work():
        with subprocess.Popen(
            [sys.executable, *words], cwd=folder, stdout=subprocess.PIPE, text=True
        ) as process:
            done["output"] = process.stdout.read()
            _, status, done["usage"] = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"Failed: {words}")

    return seconds(work, 1), done["output"], done["usage"].ru_maxrss / 2**20


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    options, script = parser.parse_args(arguments), str(Path(__file__).resolve())
    header("Feature", "Shape", "Rows", "Python, s", "GB", "Command, s", "GB")
    for shape, size in itertools.product(options.shapes, options.rows):
        with tempfile.TemporaryDirectory() as folder:
            run([script, "prepare", str(size), shape], folder)
            for name in options.features:
                _, printed, memory = run([script, "in_python", name], folder)
                taken, _, command_memory = run(["-m", "evenhand", *FEATURES[name][0].split()], folder)
                row(
                    name,
                    shape,
                    f"{size:,}",
                    f"{float(printed):.3g}",
                    f"{memory:.1f}",
                    f"{taken:.3g}",
                    f"{command_memory:.1f}",
                )


if __name__ == "__main__":
    step = {"prepare": prepare, "in_python": in_python}.get("".join(sys.argv[1:2]))
    step(*sys.argv[2:]) if step else main()
