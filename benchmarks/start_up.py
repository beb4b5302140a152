"""Short commands from start to exit, beside `python -c "import pandas"`. Compile the bytecode first."""

import subprocess
import sys
import tempfile
from pathlib import Path

from common import SENSITIVE, features_and_label, header, people, row, seconds

import evenhand as eh

COMMANDS = {
    "`predict`, boosting": "predict boosting.evenhand plain.csv --out out.csv",
    "`predict`, logistic": "predict logistic.evenhand plain.csv --out out.csv",
    "`predict`, forest": "predict forest.evenhand plain.csv --out out.csv",
    "`predict --reasons`, boosting": "predict boosting.evenhand plain.csv --out out.csv --reasons",
    "`predict`, boosting, a file with accents": "predict boosting.evenhand accents.csv --out out.csv",
}


def timed(folder, *words):
    return seconds(
        lambda: subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, check=True), 7
    )


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    new = people(1_000, seed=1)
    new.to_csv(folder / "plain.csv", index=False)
    new.assign(city="Besançon").to_csv(folder / "accents.csv", index=False)
    for learner in ("boosting", "logistic", "forest"):
        model = eh.UnmitigatedClassifier(learner, sensitive=SENSITIVE).fit(
            *features_and_label(people(20_000))
        )
        eh.save(model, folder / f"{learner}.evenhand")
    floor = timed(folder, "-c", "import pandas")
    header("On 1,000 rows", "Time over that of `import pandas`")
    for title, command in COMMANDS.items():
        row(title, f"{timed(folder, '-m', 'evenhand', *command.split()) / floor:.2f}")
